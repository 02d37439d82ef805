// The arrows beside the listing: along branches, and from the chosen wait to what it waited for.

import { clearedContext, colour } from "att/dom";

const TRACK_PIXELS = 4;
const TRACKS = 6;

/** More branches than this are drawn over each other. */
export const BRANCH_TRACKS = TRACKS - 2;

const HEAD_PIXELS = 4;

/** @typedef {{from: number, to: number, kind: "branch" | "chosen" | "load"}} Arrow */

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Arrow[]} arrows Between heights on the canvas.
 */
export function drawArrows(canvas, arrows) {
  const context = clearedContext(canvas);
  const right = canvas.clientWidth - 1;
  const colours = { branch: colour("faint"), chosen: colour("accent"), load: colour("memory") };
  const height = canvas.clientHeight;
  const clamped = (/** @type {number} */ y) =>
    Math.max(-HEAD_PIXELS - 1, Math.min(height + HEAD_PIXELS + 1, y));
  // Short branches lie innermost. Those to loads share the outermost track, and lie on top.
  const branches = arrows.filter((arrow) => arrow.kind !== "load");
  branches.sort((one, other) => Math.abs(one.to - one.from) - Math.abs(other.to - other.from));
  [...branches, ...arrows.filter((arrow) => arrow.kind === "load")].forEach(({ from, to, kind }, index) => {
    const track = kind === "load" ? TRACKS : 2 + (index % BRANCH_TRACKS);
    const x = Math.round(right - TRACK_PIXELS * track) + 0.5;
    const [start, end] = [from, to].map((y) => Math.round(clamped(y)) + 0.5);
    context.strokeStyle = colours[kind];
    context.lineWidth = kind === "branch" ? 1 : 1.5;
    context.beginPath();
    context.moveTo(right, start);
    context.lineTo(x, start);
    context.lineTo(x, end);
    context.lineTo(right, end);
    context.moveTo(right - HEAD_PIXELS, end - HEAD_PIXELS);
    context.lineTo(right, end);
    context.lineTo(right - HEAD_PIXELS, end + HEAD_PIXELS);
    context.stroke();
  });
}
