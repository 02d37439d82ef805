// The executed code of the dispatch, with its figures for the chosen range or wave.

/** @import { Page } from "att/state" */
/** @import { DispatchPage } from "att/types" */
import { addressOf, fileName } from "att/format";

/** @typedef {{hits: number, total: number, stall: number, exposed: ?number}} Figures */
/** @typedef {{file: number, line: number, function: ?string}} Frame */

/**
 * One instruction of the code.
 * @typedef {object} CodeLine
 * @property {string} key
 * @property {string} text
 * @property {string} unit
 * @property {Figures} figures Those of all waves.
 * @property {Frame[]} stack Its source line, and then each call through which it was inlined. A line of 0 is unknown.
 * @property {?number} phase
 * @property {number[]} loops
 * @property {?{key: string, takenShare: number}} branch
 * @property {{key: string, cycles: number, latency: ?number}[]} awaited For a wait, the accesses that it waited for.
 */

const PENDING_POLL_MS = 500;

/**
 * @param {[number, number, number, ?number]} packed
 * @returns {Figures}
 */
function unpackFigures([hits, total, stall, exposed]) {
  return { hits, total, stall, exposed };
}

/** @type {WeakMap<DispatchPage, (string | CodeLine)[]>} */
const unpackedRows = new WeakMap();

/**
 * The rows of a listing. A string is a remark.
 * @param {DispatchPage} dispatch
 */
function rowsOf(dispatch) {
  const known = unpackedRows.get(dispatch);
  if (known) return known;
  const stacks = dispatch.listing.stacks.map((stack) =>
    stack.map(([file, line, name]) => ({ file, line, function: name })),
  );
  const rows = dispatch.listing.rows.map((row) => {
    if (typeof row === "string") return row;
    const [key, text, unit, figures, stack, phase, loops, branch, awaited] = row;
    return {
      key,
      text,
      unit,
      figures: unpackFigures(figures),
      stack: stacks[stack],
      phase,
      loops,
      branch: branch && { key: branch[0], takenShare: branch[1] },
      awaited: awaited.map(([key, cycles, latency]) => ({ key, cycles, latency })),
    };
  });
  unpackedRows.set(dispatch, rows);
  return rows;
}

/**
 * @param {DispatchPage} dispatch
 * @returns {CodeLine[]}
 */
export function linesOf(dispatch) {
  return rowsOf(dispatch).filter((row) => typeof row !== "string");
}

/**
 * The frames of an instruction that have a line, innermost first.
 * @param {CodeLine} line
 */
export function knownFrames(line) {
  return line.stack.filter((frame) => frame.line > 0);
}

export class Code {
  /** @param {Page} page */
  constructor(page) {
    this.page = page;
    /** @type {(string | CodeLine)[]} */
    this.rows = [];
    /** @type {CodeLine[]} */
    this.lines = [];
    /** @type {Map<string, CodeLine>} */
    this.byKey = new Map();
    /** The figures of the chosen range or wave. @type {?Map<string, Figures>} */
    this.part = null;
    /** Why those are missing or incomplete. */
    this.partNote = "";
    /** Whether heat is exposed cycles. Where those are not known, it is the total. */
    this.hasExposed = true;
    /** The heat of all instructions, and the hottest. */
    this.wholeHeat = 1;
    /** @type {CodeLine | undefined} */
    this.hottest = undefined;
    /** Counts the questions about parts, so that a late answer to an old one is dropped. */
    this.asked = 0;
    /** These are called when the rows or their figures have changed. @type {(() => unknown)[]} */
    this.listeners = [];

    page.watch([], () => this.takeDispatch());
    page.watch(["engine", "range", "wave"], () => this.addUp());
  }

  /** The chosen instruction. */
  get chosen() {
    return this.byKey.get(this.page.state.key);
  }

  takeDispatch() {
    const { dispatch } = this.page;
    this.rows = dispatch ? rowsOf(dispatch) : [];
    this.lines = dispatch ? linesOf(dispatch) : [];
    this.byKey = new Map(this.lines.map((line) => [line.key, line]));
    this.takePart(null, "");
  }

  async addUp() {
    const { subject, state, backend } = this.page;
    const asked = ++this.asked;
    if (!subject || (!state.range && state.wave === null)) return this.takePart(null, "");
    const range = state.range ?? [subject.engine.begin, subject.engine.end + 1];
    const totals = await backend.totals(subject, range, state.wave);
    if (asked !== this.asked) return;
    if (totals.is_pending) setTimeout(() => this.addUp(), PENDING_POLL_MS);
    const entries = totals.figures && Object.entries(totals.figures);
    const part = entries && new Map(entries.map(([key, packed]) => [key, unpackFigures(packed)]));
    this.takePart(part, totals.note ?? "");
  }

  /**
   * @param {?Map<string, Figures>} part
   * @param {string} note
   */
  takePart(part, note) {
    this.part = part;
    this.partNote = note;
    const figures = [...(part?.values() ?? [])];
    this.hasExposed = figures.every((own) => own.exposed !== null);
    const ofPart = figures.reduce((sum, own) => sum + (own.exposed ?? own.total), 0);
    this.wholeHeat = Math.max(1, part ? ofPart : (this.page.dispatch?.listing.exposed_cycles ?? 0));
    this.hottest = this.lines.reduce(
      (one, other) => (this.heatOf(other) > this.heatOf(one) ? other : one),
      this.lines[0],
    );
    for (const listener of this.listeners) listener();
  }

  /**
   * @param {CodeLine} line
   * @returns {Figures}
   */
  figuresOf(line) {
    if (!this.part) return line.figures;
    return this.part.get(line.key) ?? { hits: 0, total: 0, stall: 0, exposed: this.hasExposed ? 0 : null };
  }

  /** @param {CodeLine} line */
  heatOf(line) {
    const { exposed, total } = this.figuresOf(line);
    return exposed ?? total;
  }

  /** @param {string} key */
  address(key) {
    return addressOf(key, this.page.dispatch?.summary.code_object);
  }

  /** @param {number} file */
  fileName(file) {
    return fileName(this.page.dispatch?.listing.files[file] ?? "");
  }

  /**
   * The source line that stands for a loop: that of its last instruction that has one, which mostly decides whether
   * to go round again. What comes first in a loop has often been moved there from before it.
   * @param {number} loop
   * @returns {?[number, number]}
   */
  lineOfLoop(loop) {
    const last = this.lines.findLast((line) => line.loops.includes(loop) && line.stack[0]?.line > 0);
    return last ? [last.stack[0].file, last.stack[0].line] : null;
  }
}
