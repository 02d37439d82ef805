// The one tooltip, which follows the pointer.

import { byId, make } from "att/dom";

const DISTANCE_PIXELS = 14;

export function hideTooltip() {
  byId("tooltip", HTMLElement).hidden = true;
}

/**
 * @param {MouseEvent} event
 * @param {string[]} lines
 */
export function showTooltip({ clientX, clientY }, lines) {
  const tooltip = byId("tooltip", HTMLElement);
  tooltip.replaceChildren(...lines.map((line) => make("div", "", line)));
  tooltip.hidden = lines.length === 0;
  // At the left edge it has its full width, which is then measured.
  tooltip.style.left = "0";
  /** @type {(pointer: number, size: number, room: number) => string} */
  const beside = (pointer, size, room) => {
    const fits = pointer + DISTANCE_PIXELS + size <= room;
    return `${Math.max(0, fits ? pointer + DISTANCE_PIXELS : pointer - DISTANCE_PIXELS - size)}px`;
  };
  tooltip.style.top = beside(clientY, tooltip.offsetHeight, innerHeight);
  tooltip.style.left = beside(clientX, tooltip.offsetWidth, innerWidth);
}
