// Resizing, folding and maximising the panels. Each `.split` has two parts, which share its room by their `--size`.

import { button, byId, make } from "att/dom";

/** Neither part of a split gets less of its room. */
const MIN_SHARE = 0.1;
const KEY_STEP_SHARE = 0.04;

/** The sizes of both parts of a split add up to this. */
const WHOLE_SIZE = 100;

/** @param {HTMLElement} split */
function addSplitter(split) {
  const [first, second] = /** @type {HTMLElement[]} */ ([...split.children]);
  const isDown = split.classList.contains("down");
  const splitter = make("div", "splitter");
  splitter.role = "separator";
  splitter.tabIndex = 0;
  splitter.ariaLabel = "Drag, or use the arrow keys, to resize";
  splitter.ariaOrientation = isDown ? "horizontal" : "vertical";
  first.after(splitter);

  const setShare = (/** @type {number} */ wanted) => {
    const share = Math.max(MIN_SHARE, Math.min(1 - MIN_SHARE, wanted));
    first.style.setProperty("--size", String(WHOLE_SIZE * share));
    second.style.setProperty("--size", String(WHOLE_SIZE * (1 - share)));
  };
  splitter.addEventListener("pointerdown", (event) => {
    event.preventDefault();
    splitter.setPointerCapture(event.pointerId);
  });
  splitter.addEventListener("pointermove", (event) => {
    if (!splitter.hasPointerCapture(event.pointerId)) return;
    const { top, left, width, height } = split.getBoundingClientRect();
    setShare(isDown ? (event.clientY - top) / height : (event.clientX - left) / width);
  });
  splitter.addEventListener("keydown", (event) => {
    const direction = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
    if (!direction) return;
    event.preventDefault();
    const size = Number(getComputedStyle(first).getPropertyValue("--size"));
    setShare(size / WHOLE_SIZE + direction * KEY_STEP_SHARE);
  });
}

/** Makes the splits and the buttons agree with the classes of the panels. */
function settle() {
  for (const id of ["upper", "lower"]) {
    const split = byId(id, HTMLElement);
    split.classList.toggle("folded", !split.querySelector(".panel:not(.folded)"));
  }
  // With `:has` in the style sheet instead, each new row of a list would make the browser style the whole page again.
  for (const split of document.querySelectorAll(".split")) {
    split.classList.toggle("has-folded", split.querySelector(":scope > .folded") !== null);
    split.classList.toggle("has-maximised", split.querySelector(".maximised") !== null);
  }
  for (const panel of document.querySelectorAll(".panel")) {
    const fold = panel.querySelector(".fold");
    const maximise = panel.querySelector(".maximise");
    if (!fold || !maximise) continue;
    fold.textContent = panel.classList.contains("folded") ? "▸" : "▾";
    fold.ariaExpanded = String(!panel.classList.contains("folded"));
    maximise.ariaPressed = String(panel.classList.contains("maximised"));
  }
}

/** @param {?Element} panel */
export function toggleFolded(panel) {
  panel?.classList.remove("maximised");
  panel?.classList.toggle("folded");
  settle();
  /** @type {?HTMLElement | undefined} */ (panel?.querySelector(".fold"))?.focus();
}

/** @param {?Element} panel */
export function toggleMaximised(panel) {
  const maximised = document.querySelector(".maximised");
  maximised?.classList.remove("maximised");
  if (panel !== maximised)
    panel?.classList.replace("folded", "maximised") || panel?.classList.add("maximised");
  settle();
}

/** The panel that has the focus, or else the timeline. */
export function focusedPanel() {
  return document.activeElement?.closest(".panel") ?? byId("timeline-panel", HTMLElement);
}

/**
 * Gives an element the focus, and brings its panel into view.
 * @param {string} id
 */
export function focusInPanel(id) {
  const element = byId(id, HTMLElement);
  const panel = element.closest(".panel");
  panel?.classList.remove("folded");
  if (document.querySelector(".maximised") && !panel?.classList.contains("maximised")) toggleMaximised(panel);
  settle();
  element.focus();
}

export function arrangePanels() {
  for (const split of document.querySelectorAll(".split")) addSplitter(/** @type {HTMLElement} */ (split));
  for (const panel of document.querySelectorAll(".panel")) {
    const fold = button("panel-button fold", () => toggleFolded(panel));
    fold.title = "Fold or unfold (f)";
    const maximise = button("panel-button maximise", () => toggleMaximised(panel), "□");
    maximise.title = "Maximise or restore (m)";
    panel.querySelector("header")?.prepend(fold);
    panel.querySelector("header")?.append(maximise);
    panel.querySelector("h2")?.addEventListener("dblclick", () => toggleMaximised(panel));
  }
  settle();
}
