// Some lanes below each other: their labels, and the canvas that they are drawn on.

/** @import { Group, Lane } from "att/lanes" */
/** @import { Page } from "att/state" */
import { button, byId, make } from "att/dom";
import { toggled } from "att/state";

/** A lower lane has no room for its label. Its tooltip names it. */
const MIN_LABEL_HEIGHT = 7;

export class LaneStack {
  /**
   * @param {Page} page
   * @param {string} id
   */
  constructor(page, id) {
    this.page = page;
    this.element = byId(id, HTMLElement);
    this.gutter = /** @type {HTMLElement} */ (this.element.firstElementChild);
    this.canvas = /** @type {HTMLCanvasElement} */ (this.element.lastElementChild);
    /** @type {Lane[]} */
    this.lanes = [];
    /** What the labels were made from. They are kept while that stays, so that none loses the focus. */
    this.labelled = "";
  }

  /** @param {Lane[]} lanes */
  take(lanes) {
    this.lanes = lanes;
    const last = lanes.at(-1);
    this.canvas.style.height = `${last ? last.top + last.height : 0}px`;
    const signature = lanes.map((lane) => [lane.id, lane.height, lane.group.label, lane.label]).join();
    if (signature !== this.labelled) {
      this.labelled = signature;
      const groups = [...new Set(lanes.map((lane) => lane.group))];
      this.gutter.replaceChildren(...groups.map((group) => this.groupElement(group)));
    }
    for (const label of this.gutter.querySelectorAll(".lane-label"))
      label.classList.toggle("chosen", label.getAttribute("data-lane") === this.page.state.lane);
  }

  /** @param {Group} group */
  groupElement(group) {
    const { page } = this;
    const lanes = this.lanes.filter((lane) => lane.group === group);
    const isFolded = lanes[0].kind === "folded";
    const fold = () => page.go({ folded: toggled(page.state.folded, group.id) });
    const name = button("", fold, `${isFolded ? "▸" : "▾"} ${group.label}`);
    name.title = `Fold or unfold ${group.label} (c)`;
    name.ariaExpanded = String(!isFolded);
    const element = make("div", "group", name, make("div", "", ...lanes.map((lane) => this.label(lane))));
    element.style.height = `${lanes.reduce((sum, lane) => sum + lane.height, 0)}px`;
    return element;
  }

  /** @param {Lane} lane */
  label(lane) {
    const { page } = this;
    const isPinned = page.state.pinned.split(",").includes(lane.id);
    const pin = () => page.go({ pinned: toggled(page.state.pinned, lane.id) });
    const label = make("div", "lane-label", make("span", "", lane.label));
    if (lane.kind !== "folded") {
      label.append(make("button", "", isPinned ? "unpin" : "pin"));
      label.addEventListener("click", pin);
      label.title = `${lane.group.label} ${lane.label}. Click to ${isPinned ? "unpin" : "pin"} it (x).`;
    }
    label.classList.toggle("thin", lane.height < MIN_LABEL_HEIGHT);
    label.dataset.lane = lane.id;
    label.style.height = `${lane.height}px`;
    return label;
  }

  /** @param {MouseEvent} event */
  laneAt(event) {
    const y = event.clientY - this.canvas.getBoundingClientRect().top;
    return this.lanes.find((lane) => lane.top <= y && y < lane.top + lane.height);
  }

  /** @param {Lane} lane */
  reveal(lane) {
    const { scrollTop, clientHeight } = this.element;
    const isHidden = lane.top < scrollTop || lane.top + lane.height > scrollTop + clientHeight;
    if (this.lanes.includes(lane) && isHidden) this.element.scrollTop = lane.top - clientHeight / 2;
  }
}
