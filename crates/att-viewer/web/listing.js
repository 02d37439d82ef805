// The listing. Only the rows that can be seen exist as elements.

/** @import { Arrow } from "att/arrows" */
/** @import { Page } from "att/state" */
/** @import { PageRow } from "att/types" */
/** @typedef {Exclude<PageRow, string>} InstructionRow */
/** @typedef {InstructionRow[3]} Figures */
import { drawArrows } from "att/arrows";
import { byId, link, make, reveal, setCutText, visibleRows } from "att/dom";
import { addressOf, fileName, grouped, heatBar, percent } from "att/format";

const ROW_HEIGHT = 18;
const PENDING_POLL_MS = 500;

/** The columns of numbers, and where each is among the figures. */
const FIGURES = /** @type {const} */ ([
  ["hits", 0],
  ["exposed", 3],
  ["total", 1],
  ["stall", 2],
]);

/** @type {Figures} */
const NOTHING = [0, 0, 0, 0];

export class Listing {
  /** @param {Page} page */
  constructor(page) {
    this.page = page;
    this.list = byId("listing", HTMLElement);
    this.search = byId("search", HTMLInputElement);
    /** The rows as they are filtered and sorted. @type {(string | InstructionRow)[]} */
    this.rows = [];
    /** The place of each instruction among them. @type {Map<string, number>} */
    this.places = new Map();
    /** Every instruction of the dispatch's listing. @type {Map<string, InstructionRow>} */
    this.byKey = new Map();
    /** The places of each branch and of its target. @type {[number, number][]} */
    this.branches = [];
    /** The figures of the chosen range or wave. @type {?Record<string, Figures>} */
    this.part = null;
    this.greatest = 1;
    /** Called when the figures have changed. */
    this.onFigures = () => {};

    page.watch(["dispatch"], () => this.takeDispatch());
    page.watch(["dispatch", "engine", "range", "wave"], () => this.recompute());
    page.watch(["query", "only", "unit", "sort"], () => this.arrange());
    page.watch(["key", "tab"], () => this.showChosen());
    this.list.addEventListener("scroll", () => this.draw());
    this.list.addEventListener("keydown", (event) => this.takeKey(event));
    this.list.addEventListener("click", (event) => {
      const row =
        this.rows[
          Math.floor(
            (event.clientY - this.list.getBoundingClientRect().top + this.list.scrollTop) / ROW_HEIGHT,
          )
        ];
      if (typeof row === "object") page.go({ key: row[0] });
    });
    new ResizeObserver(() => this.draw()).observe(this.list);
    const only = byId("only", HTMLInputElement);
    const unit = byId("unit", HTMLSelectElement);
    only.addEventListener("change", () => page.go({ only: only.checked }));
    unit.addEventListener("change", () => page.go({ unit: unit.value }));
    this.search.addEventListener("input", () => page.nudge({ query: this.search.value }));
    this.search.addEventListener("keydown", (event) => {
      if (event.key === "Enter") this.goToMatch(event.shiftKey ? -1 : 1);
      if (event.key !== "Escape") return;
      event.preventDefault();
      this.list.focus();
    });
  }

  /**
   * @param {InstructionRow} row
   * @returns {Figures}
   */
  figuresOf(row) {
    return this.part ? (this.part[row[0]] ?? NOTHING) : row[3];
  }

  /**
   * Exposed cycles where they are known, or else the total.
   * @param {InstructionRow} row
   */
  heatOf(row) {
    const figures = this.figuresOf(row);
    return figures[3] ?? figures[1];
  }

  /** @param {string} key */
  address(key) {
    return addressOf(key, this.page.dispatch?.summary.code_object);
  }

  takeDispatch() {
    const instructions = (this.page.dispatch?.listing.rows ?? []).filter((row) => typeof row !== "string");
    this.byKey = new Map(instructions.map((row) => [row[0], row]));
    const units = [...new Set(instructions.map((row) => row[2]))].filter(Boolean).sort();
    const options = units.map((unit) => new Option(unit.replace("_", " "), unit));
    byId("unit", HTMLSelectElement).replaceChildren(new Option("all units", ""), ...options);
  }

  async recompute() {
    const { dispatch, engine, state, backend } = this.page;
    const { range, wave } = state;
    let scope = dispatch
      ? "All traced waves of all engines."
      : "The listing follows when the first pass is done.";
    let part = null;
    if (dispatch && engine && (range || wave !== null)) {
      const totals = await backend.totals(
        engine,
        range ?? [engine.begin, engine.end + 1],
        wave,
        dispatch.summary.position,
      );
      const now = this.page.state;
      if (now.range !== range || now.wave !== wave || this.page.engine !== engine) return;
      const cycles = range ? `, cycles ${grouped(range[0])} to ${grouped(range[1])}` : "";
      part = totals.figures;
      if (totals.is_pending) setTimeout(() => this.recompute(), PENDING_POLL_MS);
      scope = `${engine.name}, ${wave === null ? "all waves" : `wave ${wave}`}${cycles}. ${totals.note ?? ""}`;
    }
    this.part = part;
    setCutText(byId("scope", HTMLElement), `${scope} ${dispatch?.listing.note ?? ""}`);
    byId("clear", HTMLButtonElement).disabled = !part;
    this.greatest = 1;
    for (const row of this.byKey.values()) this.greatest = Math.max(this.greatest, this.heatOf(row));
    this.arrange();
    this.onFigures();
  }

  /** @param {InstructionRow} row */
  matches(row) {
    const query = this.page.state.query.trim().toLowerCase();
    return (
      query !== "" &&
      (row[1].toLowerCase().includes(query) || row[0].endsWith(`:${query.replace(/^0x/, "")}`))
    );
  }

  arrange() {
    const { query, only, unit, sort } = this.page.state;
    this.search.value = query;
    byId("only", HTMLInputElement).checked = only;
    byId("unit", HTMLSelectElement).value = unit;
    const figure = FIGURES.find(([name]) => name === sort)?.[1];
    const isFiltered = only && query.trim() !== "";
    this.rows = this.page.dispatch?.listing.rows ?? [];
    if (isFiltered || unit || figure !== undefined) {
      const kept = [...this.byKey.values()].filter(
        (row) => (!unit || row[2] === unit) && (!isFiltered || this.matches(row)),
      );
      const size = (/** @type {InstructionRow} */ row) =>
        figure === undefined ? 0 : (this.figuresOf(row)[figure] ?? this.heatOf(row));
      this.rows = kept.sort((one, other) => size(other) - size(one));
    }
    this.places = new Map();
    this.rows.forEach((row, place) => typeof row === "object" && this.places.set(row[0], place));
    this.branches = this.rows.flatMap((row, place) => {
      const target =
        typeof row === "object" && figure === undefined ? this.places.get(row[5]?.[0] ?? "") : undefined;
      return target === undefined ? [] : [/** @type {[number, number]} */ ([place, target])];
    });

    const head = byId("listing-head", HTMLElement);
    const focused = [...head.children].indexOf(document.activeElement ?? head);
    const heading = (/** @type {string} */ name) =>
      link(() => this.page.go({ sort: name }), name === sort ? `▾${name}` : name);
    head.replaceChildren(
      heading("address"),
      make("span", "", "instruction"),
      ...FIGURES.map(([name]) => heading(name)),
    );
    /** @type {HTMLElement | undefined} */ (head.children[focused])?.focus();
    byId("listing-rows", HTMLElement).style.height = `${Math.max(1, this.rows.length) * ROW_HEIGHT}px`;
    if (!this.places.has(this.page.state.key ?? "") || figure !== undefined) this.list.scrollTop = 0;
    if (figure === undefined) this.showChosen();
    else this.draw();
  }

  showChosen() {
    const { dispatch, state } = this.page;
    const hottest = () => [...this.byKey.values()].find((row) => this.heatOf(row) === this.greatest)?.[0];
    const place = this.places.get(state.key ?? hottest() ?? "");
    if (place !== undefined) reveal(this.list, place, ROW_HEIGHT);
    this.draw();

    const details = byId("chosen", HTMLElement);
    const row = this.byKey.get(state.key ?? "");
    if (!row || !dispatch) {
      details.replaceChildren(
        state.key
          ? "That instruction is not in this listing."
          : "Choose an instruction for all of its text and its links.",
      );
      return;
    }
    const [key, text, , , source, branch, loads] = row;
    const goTo = (/** @type {string} */ target) =>
      this.byKey.has(target)
        ? link(() => this.follow(target), this.address(target))
        : `${this.address(target)} (never ran)`;
    details.replaceChildren(`${this.address(key)} ${text}`);
    if (source) details.append(` · ${fileName(dispatch.listing.files[source[0]])}:${source[1]}`);
    if (branch) details.append(` · ${percent(branch[1])} taken, to `, goTo(branch[0]));
    if (loads.length) details.append(" · waits for", ...loads.flatMap((load) => [" ", goTo(load)]));
  }

  /**
   * Chooses an instruction, and lifts any filter that hides it.
   * @param {string} key
   */
  follow(key) {
    this.page.go(this.places.has(key) ? { key } : { key, unit: "", only: false });
  }

  /**
   * @param {string | InstructionRow} row
   * @param {InstructionRow | undefined} chosen
   */
  element(row, chosen) {
    if (typeof row === "string") {
      const remark = make("div", "row remark");
      setCutText(remark, row);
      return remark;
    }
    const figures = this.figuresOf(row);
    const text = make("span", "text");
    setCutText(text, row[5] ? `${row[1].split(" ")[0]} → ${this.address(row[5][0])}` : row[1]);
    const cells = FIGURES.map(([name, index]) =>
      make("span", name, figures[index] === null ? "–" : figures[index] ? grouped(figures[index]) : ""),
    );
    cells[figures[3] === null ? 2 : 1].style.background = heatBar(this.heatOf(row) / this.greatest);
    const element = make("div", "row", make("span", "address", this.address(row[0])), text, ...cells);
    element.role = "option";
    element.ariaSelected = String(row === chosen);
    element.classList.toggle("chosen", row === chosen);
    element.classList.toggle("related", row[4] !== null && String(row[4]) === String(chosen?.[4]));
    element.classList.toggle("match", this.matches(row));
    element.classList.toggle("unused", figures[0] === 0);
    return element;
  }

  draw() {
    const chosen = this.byKey.get(this.page.state.key ?? "");
    const visible = visibleRows(this.list, this.rows.length, ROW_HEIGHT);
    const elements = visible.map((place) => {
      const element = this.element(this.rows[place], chosen);
      element.style.top = `${place * ROW_HEIGHT}px`;
      return element;
    });
    const isEmpty = this.page.dispatch && !this.rows.length;
    const why = this.byKey.size
      ? "No instruction passes the filter."
      : (this.page.dispatch?.listing.note ?? "");
    byId("listing-rows", HTMLElement).replaceChildren(...(isEmpty ? [make("p", "note", why)] : elements));

    const own = this.places.get(chosen?.[0] ?? "") ?? -1;
    const y = (/** @type {number} */ place) => (place + 0.5) * ROW_HEIGHT - this.list.scrollTop;
    const isSeen = (/** @type {number} */ place) =>
      place >= visible[0] && place <= visible[visible.length - 1];
    const passes = (/** @type {number[]} */ [from, to]) =>
      from === own || isSeen(from) || isSeen(to) || (to < visible[0] && from > visible[0]);
    /** @type {Arrow[]} */
    const arrows = this.branches
      .filter(passes)
      .map(([from, to]) => ({ from: y(from), to: y(to), kind: from === own ? "chosen" : "branch" }));
    for (const load of own < 0 ? [] : (chosen?.[6] ?? [])) {
      const place = this.places.get(load);
      if (place !== undefined) arrows.push({ from: y(own), to: y(place), kind: "load" });
    }
    const canvas = byId("arrows", HTMLCanvasElement);
    canvas.style.top = `${Math.min(this.list.scrollTop, Math.max(0, this.rows.length * ROW_HEIGHT - this.list.clientHeight))}px`;
    canvas.style.height = `${this.list.clientHeight}px`;
    drawArrows(canvas, arrows);
  }

  /** @param {number} direction */
  goToMatch(direction) {
    const count = this.rows.length;
    const start = this.places.get(this.page.state.key ?? "") ?? -1;
    for (let offset = 1; offset <= count; offset++) {
      const row = this.rows[(start + direction * offset + 2 * count) % count];
      if (typeof row === "object" && this.matches(row)) return this.page.go({ key: row[0] });
    }
  }

  /** @param {KeyboardEvent} event */
  takeKey(event) {
    const { key } = this.page.state;
    const chosen = this.byKey.get(key ?? "");
    const target = chosen?.[5]?.[0] ?? chosen?.[6][0];
    if (event.key === "Enter" && target && this.byKey.has(target)) return this.follow(target);
    const screen = Math.floor(this.list.clientHeight / ROW_HEIGHT);
    /** @type {Record<string, number>} */
    const steps = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: screen,
      PageUp: -screen,
      End: Infinity,
      Home: -Infinity,
    };
    const step = steps[event.key];
    if (step === undefined) return;
    event.preventDefault();
    const current = this.places.get(key ?? "") ?? Math.floor(this.list.scrollTop / ROW_HEIGHT);
    const aim = Math.max(0, Math.min(this.rows.length - 1, current + step));
    // Remarks are passed over, and at an end of the listing that is done in the other direction.
    for (const direction of [Math.sign(step), -Math.sign(step)]) {
      for (let place = aim; place >= 0 && place < this.rows.length; place += direction) {
        const row = this.rows[place];
        if (typeof row === "object") return this.page.nudge({ key: row[0] });
      }
    }
  }
}
