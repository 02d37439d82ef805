// The list of all dispatches, from which one is chosen.

/** @import { Page } from "att/state" */
/** @import { DispatchEntry } from "att/types" */
import { byId, make, setCutText } from "att/dom";
import { counted, grouped } from "att/format";
import { Rows } from "att/rows";

export class Picker {
  /** @param {Page} page */
  constructor(page) {
    this.page = page;
    this.dialog = byId("picker", HTMLDialogElement);
    this.search = byId("picker-search", HTMLInputElement);
    /** Those that match the search. @type {DispatchEntry[]} */
    this.shown = [];
    /** The place of the one that Enter would choose. */
    this.marked = 0;
    this.rows = new Rows(
      byId("picker-rows", HTMLElement),
      (place) => this.element(place),
      (place) => this.choose(place),
    );
    this.search.addEventListener("input", () => this.list());
    this.dialog.addEventListener("keydown", (event) => {
      const step = event.key === "Home" || event.key === "End" ? undefined : this.rows.stepOf(event.key);
      if (event.key === "Enter") this.choose(this.marked);
      else if (step !== undefined) this.mark(this.marked + step);
      else return;
      event.preventDefault();
    });
    page.watch([], () => this.showTitle());
  }

  showTitle() {
    const { entry } = this.page;
    const button = byId("dispatch", HTMLElement);
    button.hidden = !entry;
    setCutText(button, entry?.title ?? "");
    document.title = entry?.title ?? "att";
    if (this.dialog.open) this.list();
  }

  open() {
    this.search.value = "";
    this.dialog.showModal();
    this.list();
  }

  list() {
    const { capture, entry } = this.page;
    const query = this.search.value.trim().toLowerCase();
    this.shown = (capture?.dispatches ?? []).filter((one) => one.title.toLowerCase().includes(query));
    const leftOut = capture?.dispatches_left_out;
    const rest = leftOut ? `; ${grouped(leftOut)} lighter ones are not listed` : "";
    const count = `${counted(this.shown.length, "dispatch")}, those with the most wave time first${rest}`;
    byId("picker-count", HTMLElement).textContent = count;
    this.mark(entry ? this.shown.indexOf(entry) : 0);
  }

  /** @param {number} place */
  mark(place) {
    this.marked = Math.max(0, Math.min(this.shown.length - 1, place));
    this.rows.redraw(this.shown.length);
    this.rows.reveal(this.marked);
  }

  /** @param {number} place */
  choose(place) {
    const entry = this.shown[place];
    this.dialog.close();
    if (entry) this.page.goToDispatch(entry.id);
  }

  /** @param {number} place */
  element(place) {
    const { title, span_cycles: cycles, traced_waves: waves } = this.shown[place];
    const name = make("span", "one-line");
    setCutText(name, title);
    const span = make("span", "", cycles === null ? "unknown" : grouped(cycles));
    const row = make(
      "div",
      "row",
      span,
      make("span", waves ? "" : "warning", waves ? grouped(waves) : "none"),
      name,
    );
    row.role = "option";
    row.classList.toggle("chosen", place === this.marked);
    return row;
  }
}
