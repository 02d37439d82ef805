// The source beside the listing. Each follows the other.

/** @import { Code, CodeLine } from "att/code" */
/** @import { DispatchPage } from "att/types" */
import { knownFrames } from "att/code";
import { byId, make, setCutText } from "att/dom";
import { choosing } from "att/filter";
import { fileName, grouped, heatBar, percent } from "att/format";
import { Rows } from "att/rows";
import { colouredSource } from "att/syntax";

/**
 * @typedef {object} LineCost
 * @property {number} cycles With those of all that was inlined there.
 * @property {number} ownCycles Without.
 * @property {CodeLine} costliest
 */

/** The columns of shares and numbers. */
const HELD_CHARACTERS = 13;
const TAB = "    ";

export class Source {
  /** @param {Code} code */
  constructor(code) {
    this.code = code;
    this.page = code.page;
    this.list = byId("source", HTMLElement);
    this.select = byId("file", HTMLSelectElement);
    /** The file that is open, and the dispatch that it is of. */
    this.file = -1;
    /** @type {?DispatchPage} */
    this.dispatch = null;
    /** @type {?string} */
    this.text = null;
    /** The number and text of each line that is listed. @type {[number, string][]} */
    this.lines = [];
    /** For each line with code. @type {Map<number, LineCost>} */
    this.costs = new Map();
    this.greatest = 1;
    /** The line that is marked as chosen, or 0. */
    this.chosenLine = 0;
    /** Counts the files that have been asked for, so that a late one is dropped. */
    this.asked = 0;
    this.rows = new Rows(
      this.list,
      (place) => this.element(place),
      (place) => this.choose(this.lines[place][0]),
    );

    code.listeners.push(() => this.follow());
    this.page.watch(["key", "line"], () => this.follow());
    this.page.watch(["filter"], () => this.markFilter());
    this.select.addEventListener("change", () => this.open(this.select.selectedIndex, 0));
    this.list.addEventListener("keydown", (event) => {
      if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
      event.preventDefault();
      const numbers = [...this.costs.keys()].sort((one, other) => one - other);
      const next = numbers.find((number) => number > this.chosenLine);
      const previous = numbers.findLast((number) => number < this.chosenLine);
      this.choose((event.key === "ArrowDown" ? next : previous) ?? 0);
    });
  }

  /** @param {number} line */
  choose(line) {
    const cost = this.costs.get(line);
    if (!cost) return;
    const { key } = cost.costliest;
    // A filter by line moves along.
    const isFiltered = this.page.state.filter.startsWith("line:");
    const changes = isFiltered ? { key, filter: `line:${this.file}:${line}` } : choosing(this.code, key);
    this.page.go({ ...changes, line: [this.file, line] });
  }

  /** Lists only the instructions of the chosen line, or all again. */
  toggleFilter() {
    const isFiltered = this.page.state.filter.startsWith("line:");
    if (isFiltered) this.page.go({ filter: "" });
    else if (this.chosenLine) this.page.go({ filter: `line:${this.file}:${this.chosenLine}` });
  }

  markFilter() {
    const button = byId("only-line", HTMLButtonElement);
    const isFiltered = this.page.state.filter.startsWith("line:");
    button.ariaPressed = String(isFiltered);
    button.disabled = !isFiltered && !this.chosenLine;
  }

  /**
   * What the compiler added, such as a wait, has no line. The nearest instruction of the same loops is the next best.
   * @param {CodeLine} line
   */
  withSource(line) {
    const { lines } = this.code;
    const fits = (/** @type {CodeLine} */ other) =>
      knownFrames(other).length > 0 && String(other.loops) === String(line.loops);
    const place = lines.indexOf(line);
    return lines.slice(0, place + 1).findLast(fits) ?? lines.slice(place).find(fits);
  }

  /** Opens the chosen line, or that of the chosen instruction, or else that of the costliest. */
  follow() {
    const { code } = this;
    const { line } = this.page.state;
    if (line) return this.open(...line);
    const instruction = code.chosen ?? code.hottest;
    const near = instruction && this.withSource(instruction);
    const frames = near ? knownFrames(near) : [];
    // It stays in the open file if it can. At first that is the kernel's own, which is the outermost.
    const open = this.dispatch === this.page.dispatch ? this.file : frames.at(-1)?.file;
    const frame = frames.find((one) => one.file === open) ?? frames.at(-1);
    return this.open(frame?.file ?? Math.max(0, open ?? 0), frame?.line ?? 0);
  }

  /**
   * @param {number} index
   * @param {number} line The line to mark and to bring into view, or 0.
   */
  async open(index, line) {
    const { dispatch, backend } = this.page;
    const files = dispatch?.listing.files ?? [];
    const file = index in files ? index : 0;
    const asked = ++this.asked;
    if (dispatch !== this.dispatch || file !== this.file) {
      const source = dispatch && files.length ? await backend.source(dispatch, file) : null;
      if (asked !== this.asked) return;
      this.dispatch = dispatch;
      this.file = file;
      this.text = source?.text ?? null;
      this.describeFile(source?.note ?? null);
    }
    this.chosenLine = line;
    this.addUp();
    // Without its text, the lines that have code are still worth their cycles.
    const bare = [...this.costs.keys()].sort((one, other) => one - other);
    this.lines =
      this.text?.split(/\r?\n/).map((text, place) => [place + 1, text.replaceAll("\t", TAB)]) ??
      bare.map((number) => [number, `has ${grouped(this.costs.get(number)?.cycles ?? 0)} cycles`]);
    const widest = this.lines.reduce((most, [, text]) => Math.max(most, text.length), 0);
    this.list.style.setProperty("--row-width", `${HELD_CHARACTERS + widest}ch`);
    this.rows.redraw(this.lines.length);
    const place = this.lines.findIndex(([number]) => number === line);
    if (place >= 0) this.rows.reveal(place);
    this.markFilter();
  }

  /** @param {?string} lack Why it has no text. */
  describeFile(lack) {
    const listing = this.dispatch?.listing;
    const files = listing?.files ?? [];
    const options = files.map((path, place) => new Option(fileName(path), path, false, place === this.file));
    this.select.replaceChildren(...options);
    this.select.title = files[this.file] ?? "";
    this.select.hidden = !files.length;
    byId("only-line", HTMLElement).hidden = !files.length;
    // Without any source, the instruction's panel has better use for the room.
    byId("lower", HTMLElement).classList.toggle("without-source", listing !== undefined && !files.length);
    const notes = [lack && `${files[this.file]}: ${lack}`, listing?.source_note];
    const none = listing ? `No source: ${listing.source_note ?? "no instruction has a source line"}.` : "";
    byId("source-note", HTMLElement).textContent = files.length ? notes.filter(Boolean).join(" ") : none;
  }

  addUp() {
    const { code } = this;
    this.costs = new Map();
    let lineless = 0;
    for (const instruction of code.lines) {
      const heat = code.heatOf(instruction);
      const frames = knownFrames(instruction);
      if (!frames.length) lineless += heat;
      // A line that is inlined into itself counts once.
      for (const line of new Set(frames.flatMap((frame) => (frame.file === this.file ? [frame.line] : [])))) {
        const cost = this.costs.get(line) ?? { cycles: 0, ownCycles: 0, costliest: instruction };
        const [innermost] = instruction.stack;
        cost.cycles += heat;
        if (innermost.file === this.file && innermost.line === line) cost.ownCycles += heat;
        if (heat > code.heatOf(cost.costliest)) cost.costliest = instruction;
        this.costs.set(line, cost);
      }
    }
    this.greatest = [...this.costs.values()].reduce((most, cost) => Math.max(most, cost.cycles), 1);
    const note = lineless && this.costs.size ? `${percent(lineless / code.wholeHeat)} has no line` : "";
    setCutText(byId("lineless", HTMLElement), note);
  }

  /** @param {number} place */
  element(place) {
    const { code } = this;
    const [number, text] = this.lines[place];
    const cost = this.costs.get(number);
    const share = make("span", "share", cost ? percent(cost.cycles / code.wholeHeat) : "");
    const held = make("span", "held", share, make("span", "line", String(number)));
    const row = make("div", "row", held, ...(this.text === null ? [text] : colouredSource(text)));
    const isInStack = code.chosen?.stack.some((frame) => frame.file === this.file && frame.line === number);
    row.classList.toggle("has-code", cost !== undefined);
    row.classList.toggle("related", isInStack === true);
    row.classList.toggle("chosen", number === this.chosenLine);
    if (cost) {
      share.style.background = heatBar(cost.ownCycles / this.greatest, cost.cycles / this.greatest);
      const cycles = `${grouped(cost.cycles)} ${code.hasExposed ? "exposed " : ""}cycles`;
      const inlined = cost.cycles - cost.ownCycles;
      row.title = inlined ? `${cycles}, of which ${grouped(inlined)} are of code inlined here` : cycles;
    }
    return row;
  }
}
