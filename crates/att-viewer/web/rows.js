// A long list of equal rows. Only those in view exist as elements.

import { make, whenLookChanges } from "att/dom";

/** The style sheet has the same. */
export const ROW_HEIGHT = 17;

/** So many rows exist beyond each edge. */
const SPARE_ROWS = 4;

export class Rows {
  /**
   * @param {HTMLElement} scroller Any child that it has is the row of headings.
   * @param {(index: number) => HTMLElement} render
   * @param {(index: number, event: MouseEvent) => void} choose Takes a click on a row.
   */
  constructor(scroller, render, choose) {
    this.scroller = scroller;
    this.render = render;
    this.headHeight = scroller.children.length * ROW_HEIGHT;
    this.sheet = scroller.appendChild(make("div", "sheet"));
    this.count = 0;
    /** The index of the first row that exists. */
    this.first = 0;
    /** Called when the rows have moved or changed. */
    this.onMove = () => {};

    scroller.addEventListener("scroll", () => this.update());
    whenLookChanges(scroller, () => this.update());
    this.sheet.addEventListener("click", (event) => {
      // One who selects text to copy has not chosen a row.
      if (getSelection()?.containsNode(this.sheet, true) && !getSelection()?.isCollapsed) return;
      const index = Math.floor((event.clientY - this.sheet.getBoundingClientRect().top) / ROW_HEIGHT);
      if (index < this.count) choose(index, event);
    });
  }

  /** How many rows there is room for. */
  get screenful() {
    return Math.max(1, Math.floor((this.scroller.clientHeight - this.headHeight) / ROW_HEIGHT));
  }

  /** The index of the topmost row in view. */
  get top() {
    return Math.floor(this.scroller.scrollTop / ROW_HEIGHT);
  }

  /**
   * Makes all rows anew.
   * @param {number} [count] How many there are from now on.
   */
  redraw(count = this.count) {
    this.count = count;
    this.sheet.replaceChildren();
    this.sheet.style.paddingTop = "0";
    this.sheet.style.height = `${count * ROW_HEIGHT}px`;
    this.update();
  }

  /** Rows that stay in view keep their elements, so that a selection of text survives scrolling. */
  update() {
    const { sheet } = this;
    const first = Math.min(this.count, Math.max(0, this.top - SPARE_ROWS));
    const end = Math.min(this.count, this.top + this.screenful + SPARE_ROWS);
    const knownEnd = () => this.first + sheet.children.length;
    if (first >= knownEnd() || end <= this.first) {
      sheet.replaceChildren();
      this.first = first;
    }
    for (; this.first < first; this.first++) sheet.firstElementChild?.remove();
    while (knownEnd() > end && sheet.lastElementChild) sheet.lastElementChild.remove();
    while (this.first > first) sheet.prepend(this.render(--this.first));
    while (knownEnd() < end) sheet.append(this.render(knownEnd()));
    sheet.style.paddingTop = `${first * ROW_HEIGHT}px`;
    this.onMove();
  }

  /**
   * Scrolls this list, and nothing around it, so that a row can be seen.
   * @param {number} index
   */
  reveal(index) {
    const { scroller } = this;
    const top = index * ROW_HEIGHT;
    const room = scroller.clientHeight - this.headHeight - ROW_HEIGHT;
    const beyond = Math.min(0, top - scroller.scrollTop) + Math.max(0, top - scroller.scrollTop - room);
    // A step to the next row scrolls by a row, and a jump brings its target to the middle.
    if (Math.abs(beyond) <= ROW_HEIGHT) scroller.scrollTop += beyond;
    else scroller.scrollTop = top - Math.floor(this.screenful / 2) * ROW_HEIGHT;
    this.update();
  }

  /**
   * By how many rows a key moves, if it is one that does.
   * @param {string} key
   * @returns {number | undefined}
   */
  stepOf(key) {
    const { screenful, count } = this;
    return { ArrowDown: 1, ArrowUp: -1, PageDown: screenful, PageUp: -screenful, End: count, Home: -count }[
      key
    ];
  }
}

/**
 * The heading of a column that can be sorted by.
 * @param {HTMLElement} heading
 * @param {boolean} isSortedBy
 */
export function markSorted(heading, isSortedBy) {
  heading.style.fontWeight = isSortedBy ? "700" : "";
  heading.style.textDecoration = isSortedBy ? "underline" : "";
  heading.ariaSort = isSortedBy ? "other" : null;
}
