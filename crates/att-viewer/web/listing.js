// The listing: its order, its search, and its rows.

/** @import { Arrow } from "att/arrows" */
/** @import { Code, CodeLine } from "att/code" */
import { BRANCH_TRACKS, drawArrows } from "att/arrows";
import { Clock } from "att/clock";
import { knownFrames } from "att/code";
import { byId, link, make, setCutText } from "att/dom";
import { choosing, filterOptions, matchesQuery, passesFilter } from "att/filter";
import { grouped, heatBar, percent } from "att/format";
import { ROW_HEIGHT, Rows, markSorted } from "att/rows";
import { colouredInstruction } from "att/syntax";

/** The columns of cycles and executions, with what each means. */
const FIGURES = /** @type {const} */ ([
  ["exposed", "Cycles that no other work on the SIMD hid"],
  ["total", "Latency and idle cycles"],
  ["stall", "Cycles from the first attempt to issue until the issue"],
  ["hits", "Executions"],
]);

const MAX_FILE_CHARACTERS = 18;

/** The arrows and the column of shares, in characters. */
const FIXED_CHARACTERS = 14;

export class Listing {
  /** @param {Code} code */
  constructor(code) {
    const { page } = code;
    this.code = code;
    this.page = page;
    this.search = byId("search", HTMLInputElement);
    this.filter = byId("filter", HTMLSelectElement);
    this.list = byId("listing", HTMLElement);
    /** The rows as they are filtered and sorted. @type {(string | CodeLine)[]} */
    this.shown = [];
    /** The place of each instruction among them. @type {Map<string, number>} */
    this.places = new Map();
    /** The places of those that match the query. @type {number[]} */
    this.matches = [];
    /** The places of each branch and of its target. @type {[number, number][]} */
    this.branches = [];
    this.rows = new Rows(
      this.list,
      (place) => this.element(this.shown[place]),
      (place) => this.choosePlace(place),
    );
    this.rows.onMove = () => this.drawArrows();
    this.headings = this.makeHeadings();

    code.listeners.push(() => this.takeFigures());
    page.watch(["query", "filter", "sort"], () => this.arrange());
    page.watch(["key", "tab"], () => this.showChosen());
    page.watch(["clock"], () => this.describeScope());
    this.list.addEventListener("keydown", (event) => this.takeKey(event));
    this.filter.addEventListener("change", () => page.go({ filter: this.filter.value }));
    this.search.addEventListener("input", () => page.nudge({ query: this.search.value }));
    this.search.addEventListener("keydown", (event) => {
      if (event.key === "Enter") this.goToMatch(event.shiftKey ? -1 : 1);
      if (event.key !== "Escape") return;
      event.preventDefault();
      this.list.focus();
    });
  }

  makeHeadings() {
    const columns = [
      ["address", "Sort by address"],
      ["share", "Its share of the exposed cycles, or of the total where those are not known"],
      ...FIGURES,
    ];
    const headings = columns.map(([name, meaning]) => {
      const heading = link(() => this.page.go({ sort: name }), name === "address" ? "addr" : name);
      heading.classList.add(name);
      heading.title = meaning;
      return { name, heading };
    });
    const held = make(
      "span",
      "held",
      ...headings.map(({ heading }) => heading),
      make("span", "line", "line"),
    );
    byId("listing-head", HTMLElement).append(held, "instruction");
    return headings;
  }

  takeFigures() {
    this.list.classList.toggle("without-exposed", !this.code.hasExposed);
    this.list.classList.toggle("without-lines", !this.page.dispatch?.listing.files.length);
    this.describeScope();
    this.sizeColumns();
    this.arrange();
  }

  describeScope() {
    const { dispatch, engine, state } = this.page;
    const { range, wave } = state;
    const hasPart = range !== null || wave !== null;
    const parts = [engine?.name, wave === null ? "all waves" : `wave ${wave}`];
    if (range) parts.push(new Clock(this.page).range(range));
    const scope = this.code.part ? `Only ${parts.join(", ")}.` : "These figures are of all waves.";
    const notes = [hasPart && scope, this.code.partNote, dispatch?.listing.note].filter(Boolean);
    setCutText(byId("scope", HTMLElement), notes.join(" "));
    byId("clear", HTMLElement).hidden = !hasPart;
    byId("scope-line", HTMLElement).hidden = notes.length === 0;
  }

  /** Makes each column as wide as its widest cell. */
  sizeColumns() {
    const { code } = this;
    /** @type {(size: (line: CodeLine) => number) => number} */
    const greatest = (size) => code.lines.reduce((most, line) => Math.max(most, size(line)), 0);
    const files = this.page.dispatch?.listing.files ?? [];
    const longestFile = files.reduce((most, _, file) => Math.max(most, code.fileName(file).length), 0);
    const widths = {
      address: Math.max(
        "addr".length,
        greatest((line) => code.address(line.key).length),
      ),
      cycles: Math.max("exposed".length, grouped(greatest((line) => code.figuresOf(line).total)).length),
      hits: Math.max("hits".length, grouped(greatest((line) => code.figuresOf(line).hits)).length),
      line: Math.min(longestFile, MAX_FILE_CHARACTERS) + ":9999".length,
    };
    for (const [name, width] of Object.entries(widths))
      this.list.style.setProperty(`--${name}-width`, `${width + 1.5}ch`);
    // Rows are at least so wide, so that the list scrolls sideways alike wherever it stands.
    const figures = widths.address + 2 * widths.cycles + widths.hits + FIXED_CHARACTERS;
    this.list.style.setProperty("--row-width", `${figures + greatest((line) => line.text.length) + 12}ch`);
  }

  arrange() {
    const { code } = this;
    const { query, filter, sort } = this.page.state;
    this.search.value = query;
    this.filter.replaceChildren(...filterOptions(code));
    this.filter.value = filter;
    for (const { name, heading } of this.headings) markSorted(heading, name === sort);

    const figure = FIGURES.find(([name]) => name === sort)?.[0];
    const isSorted = figure !== undefined || sort === "share";
    const size = (/** @type {CodeLine} */ line) =>
      (figure && code.figuresOf(line)[figure]) ?? code.heatOf(line);
    const kept = code.lines.filter((line) => passesFilter(code, line));
    if (isSorted) kept.sort((one, other) => size(other) - size(one));
    this.shown = filter || isSorted ? kept : code.rows;

    this.places = new Map();
    this.matches = [];
    this.shown.forEach((row, place) => {
      if (typeof row === "string") return;
      this.places.set(row.key, place);
      if (matchesQuery(code, row)) this.matches.push(place);
    });
    this.branches = [];
    for (const { key, branch } of isSorted ? [] : kept) {
      const target = this.places.get(branch?.key ?? "");
      if (target !== undefined) this.branches.push([this.places.get(key) ?? 0, target]);
    }
    if (isSorted) this.list.scrollTop = 0;
    this.showChosen(!isSorted);
  }

  /** @param {boolean} scrolls */
  showChosen(scrolls = true) {
    const { key, query } = this.page.state;
    this.rows.redraw(this.shown.length);
    const place = this.places.get(key) ?? this.matches[0] ?? this.places.get(this.code.hottest?.key ?? "");
    if (place !== undefined && scrolls) this.rows.reveal(place);

    const match = this.matches.indexOf(this.places.get(key) ?? -1);
    const count = grouped(this.matches.length);
    const found = match < 0 ? `${count} found` : `${grouped(match + 1)} of ${count}`;
    byId("matches", HTMLElement).textContent = query.trim() ? found : "";
    for (const id of ["next-match", "previous-match"]) byId(id, HTMLElement).hidden = !this.matches.length;
  }

  /** @param {number} place */
  choosePlace(place) {
    const row = this.shown[place];
    if (typeof row === "object") this.page.go({ key: row.key });
  }

  /**
   * Its text, with a branch's target in place of its distance.
   * @param {CodeLine} line
   */
  textOf({ text, branch }) {
    return branch ? `${text.split(" ")[0]} → ${this.code.address(branch.key)}` : text;
  }

  /** @param {string | CodeLine} row */
  element(row) {
    if (typeof row === "string") return make("div", "row remark", make("span", "held", row));
    const { code } = this;
    const { chosen, hottest } = code;
    const figures = code.figuresOf(row);
    const heat = code.heatOf(row);
    const share = make("span", "share", heat ? percent(heat / code.wholeHeat) : "");
    share.style.background = heatBar(heat / Math.max(1, hottest ? code.heatOf(hottest) : 0));
    const cells = FIGURES.map(([name]) => make("span", name, figures[name] ? grouped(figures[name]) : ""));
    const [frame] = knownFrames(row);
    const source = make("span", "line");
    if (frame) {
      const file = code.fileName(frame.file);
      source.append(make("span", "", `${file.slice(-MAX_FILE_CHARACTERS)}:`), String(frame.line));
      source.title = `${file}:${frame.line}`;
    }
    const held = make(
      "span",
      "held",
      make("span", "address", code.address(row.key)),
      share,
      ...cells,
      source,
    );
    const text = make(
      matchesQuery(code, row) ? "mark" : "span",
      "text",
      ...colouredInstruction(this.textOf(row)),
    );
    const element = make("div", "row", held, text);
    element.role = "option";
    element.ariaSelected = String(row === chosen);
    element.classList.toggle("chosen", row === chosen);
    element.classList.toggle("related", frame !== undefined && row.stack === chosen?.stack);
    element.classList.toggle("unused", figures.hits === 0);
    return element;
  }

  drawArrows() {
    const { chosen } = this.code;
    const { top, screenful, headHeight } = this.rows;
    const own = this.places.get(chosen?.key ?? "") ?? -1;
    const { scrollTop } = this.list;
    const y = (/** @type {number} */ place) => (place + 0.5) * ROW_HEIGHT - scrollTop;
    const isSeen = (/** @type {number} */ place) => place >= top && place <= top + screenful;
    const hasEndHere = (/** @type {number[]} */ [from, to]) => from === own || isSeen(from) || isSeen(to);
    const loopsAround = this.branches.filter(
      ([from, to]) => to < top && from > top + screenful && from !== own,
    );
    /** @type {Arrow[]} */
    const arrows = [...this.branches.filter(hasEndHere), ...loopsAround.slice(0, BRANCH_TRACKS)].map(
      ([from, to]) => ({ from: y(from), to: y(to), kind: from === own ? "chosen" : "branch" }),
    );
    for (const access of own < 0 ? [] : (chosen?.awaited ?? [])) {
      const place = this.places.get(access.key);
      if (place !== undefined) arrows.push({ from: y(own), to: y(place), kind: "load" });
    }
    const canvas = byId("arrows", HTMLCanvasElement);
    canvas.style.height = `${Math.max(0, this.list.clientHeight - headHeight)}px`;
    drawArrows(canvas, arrows);
  }

  /** @param {number} direction */
  goToMatch(direction) {
    const { matches } = this;
    const current = this.places.get(this.page.state.key) ?? -1;
    const place =
      direction > 0
        ? (matches.find((match) => match > current) ?? matches.at(0))
        : (matches.findLast((match) => match < current) ?? matches.at(-1));
    if (place !== undefined) this.choosePlace(place);
  }

  /** Puts the listed rows on the clipboard, with tabs between their cells. */
  copy() {
    const { code } = this;
    const cellsOf = (/** @type {CodeLine} */ line) => {
      const source = knownFrames(line).map((frame) => `${code.fileName(frame.file)}:${frame.line}`);
      const figures = FIGURES.map(([name]) => code.figuresOf(line)[name] ?? "");
      return [code.address(line.key), ...figures, source.join(" in "), line.text];
    };
    const head = ["address", ...FIGURES.map(([name]) => name), "source", "instruction"];
    const lines = this.shown.filter((row) => typeof row !== "string").map(cellsOf);
    return navigator.clipboard.writeText([head, ...lines].map((cells) => `${cells.join("\t")}\n`).join(""));
  }

  /** @param {KeyboardEvent} event */
  takeKey(event) {
    const { chosen } = this.code;
    if (event.key === "Enter" && event.target === this.list) {
      event.preventDefault();
      const target = chosen?.branch?.key ?? chosen?.awaited[0]?.key ?? "";
      if (this.code.byKey.has(target)) this.page.go(choosing(this.code, target));
    }
    const step = this.rows.stepOf(event.key);
    if (step === undefined) return;
    event.preventDefault();
    const current = this.places.get(chosen?.key ?? "") ?? this.rows.top;
    const aim = Math.max(0, Math.min(this.shown.length - 1, current + step));
    // Remarks are passed over, and at an end of the listing that is done in the other direction.
    for (const direction of [Math.sign(step), -Math.sign(step)]) {
      for (let place = aim; place >= 0 && place < this.shown.length; place += direction) {
        const row = this.shown[place];
        if (typeof row === "object") return this.page.nudge({ key: row.key });
      }
    }
  }
}
