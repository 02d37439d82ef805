// Two captures side by side, as `att diff` pairs and aligns them.

/** @import { Cursor } from "att/cursor" */
/** @import { Page } from "att/state" */
/** @import { Change, InstructionPair, Location, Pair } from "att/types" */
import { byId, link, make, table, withCode } from "att/dom";
import { counted, decimal, grouped, keyOf, percent } from "att/format";
import { Rows, markSorted } from "att/rows";
import { colouredInstruction } from "att/syntax";

/** A smaller change of an instruction, against the greatest, is not coloured. */
const NOTABLE_SHARE = 0.05;

/** Each column's name in the address, and its heading. */
const COLUMNS = [
  ["change", "B − A"],
  ["a", "in A"],
  ["b", "in B"],
  ["code", "A's code"],
  ["code-b", "B's code"],
];

/** @param {Change} change */
function differenceOf({ a, b }) {
  return (b ?? 0) - (a ?? 0);
}

/** @param {number} difference */
function signed(difference) {
  return `${difference > 0 ? "+" : ""}${decimal(difference)}`;
}

/**
 * In the order of one side's addresses. What only the other side has follows the instruction before it there.
 * @param {InstructionPair[]} rows
 * @param {"a" | "b"} side
 */
function inCodeOrder(rows, side) {
  const other = side === "a" ? "b" : "a";
  const otherAddress = (/** @type {InstructionPair} */ row) => row[other]?.address ?? 0;
  const byOther = rows.toSorted((one, next) => otherAddress(one) - otherAddress(next));
  let latest = -1;
  const placed = byOther.map((row) => {
    const own = row[side]?.address;
    if (own !== undefined && row[other]) latest = own;
    return { row, place: own ?? latest + 0.5 };
  });
  return placed.sort((one, next) => one.place - next.place).map(({ row }) => row);
}

/**
 * @param {InstructionPair[]} rows They come with those that changed most first.
 * @param {string} sort
 */
function sorted(rows, sort) {
  if (sort === "code" || sort === "code-b") return inCodeOrder(rows, sort === "code" ? "a" : "b");
  if (sort !== "a" && sort !== "b") return rows;
  return rows.toSorted((one, other) => (other.cycles_per_wave[sort] ?? 0) - (one.cycles_per_wave[sort] ?? 0));
}

/** @param {?Location} at */
function textOf(at) {
  return at ? `${at.address.toString(16)} ${at.instruction ?? ""}` : "";
}

/**
 * @param {Page} page
 * @param {Pair} pair
 */
function verdictElements({ capture }, pair) {
  /** @type {[string, Change][]} */
  const figures = [
    ["median of other launches, µs", pair.median_duration_microseconds],
    ["mean of other launches, µs", pair.mean_duration_microseconds],
    ["traced launch, µs", pair.duration_microseconds],
    ["span, cycles", pair.span_cycles],
    ["mean wave, cycles", pair.mean_lifetime_cycles],
    ...(capture?.classes ?? []).map(
      ([name, label]) => /** @type {[string, Change]} */ ([`… ${label}`, pair.time_cycles_per_wave[name]]),
    ),
    ["vector registers", pair.vgprs],
    ["LDS per workgroup, bytes", pair.lds_bytes],
    ["scratch per lane, bytes", pair.scratch_bytes],
  ];
  const rows = figures.flatMap(([label, { a, b }]) => {
    if (a === null || b === null || (a === 0 && b === 0)) return [];
    return [[label, decimal(a), decimal(b), a ? `${signed((100 * (b - a)) / a)}%` : ""]];
  });
  const sides = [
    ["A", capture?.name ?? "", pair.a],
    ["B", pair.variant, pair.b],
  ];
  const names = /** @type {[string, string, Pair["a"]][]} */ (sides).flatMap(([letter, name, side]) => [
    make("dt", "", letter),
    make("dd", "", make("strong", "", name), make("div", "", `dispatch ${side.dispatch}: ${side.kernel}`)),
  ]);
  const advice = pair.advice.flatMap(({ title, change, gain_bound_share: { a, b } }) => {
    const label = change === "gone" ? "Gone: " : "New: ";
    const bound = `, up to ${percent(b ?? a ?? 0)}`;
    return change === "stays" ? [] : [make("p", "", label, ...withCode(title), bound)];
  });
  return [
    make("p", "conclusion", make("strong", "", pair.conclusion.message)),
    make("dl", "", ...names),
    ...pair.warnings.map(({ message }) => make("p", "banner", ...withCode(message))),
    make("h3", "", "Figures"),
    table(["", "A", "B", "change"], rows),
    make("h3", "", "Advice"),
    ...(advice.length ? advice : [make("p", "note", "None went or came.")]),
  ];
}

export class Comparison {
  /** @param {Cursor} cursor */
  constructor(cursor) {
    const { page } = cursor;
    this.page = page;
    this.search = byId("change-search", HTMLInputElement);
    /** The rows as they are searched and sorted. @type {InstructionPair[]} */
    this.shown = [];
    this.rows = new Rows(
      byId("changes", HTMLElement),
      (place) => this.element(this.shown[place]),
      (place) => {
        const at = this.shown[place].a;
        if (at) cursor.showMoment(keyOf(at));
      },
    );
    this.headings = COLUMNS.map(([name, text]) => link(() => page.go({ changeSort: name }), text));
    byId("changes-head", HTMLElement).append(...this.headings);
    this.search.addEventListener("input", () => page.nudge({ changeQuery: this.search.value }));
    for (const tab of ["timeline", "compare"])
      byId(`tab-${tab}`, HTMLElement).addEventListener("click", () => page.go({ tab }));
    page.watch(["tab"], () => this.showTab());
    page.watch(["tab", "changeQuery", "changeSort"], () => this.arrange());
  }

  get isShown() {
    return this.page.state.tab === "compare" && Boolean(this.page.capture?.compared_with);
  }

  showTab() {
    const { capture, dispatch, isLoading } = this.page;
    for (const tab of ["timeline", "compare"]) {
      const button = byId(`tab-${tab}`, HTMLElement);
      button.hidden = !capture?.compared_with;
      button.ariaPressed = String(this.isShown === (tab === "compare"));
    }
    byId("compare", HTMLElement).hidden = !this.isShown;
    byId("explore", HTMLElement).hidden = this.isShown;
    const lack = isLoading ? "Measuring…" : `This dispatch has no partner in ${capture?.compared_with}.`;
    const elements = dispatch?.pair ? verdictElements(this.page, dispatch.pair) : [make("p", "", lack)];
    byId("verdict", HTMLElement).replaceChildren(...elements);
  }

  arrange() {
    if (!this.isShown) return;
    const { dispatch, state } = this.page;
    const all = dispatch?.pair?.instructions ?? [];
    const query = state.changeQuery.trim().toLowerCase();
    const matches = (/** @type {InstructionPair} */ { a, b }) =>
      [a, b].some((at) => textOf(at).toLowerCase().includes(query));
    this.shown = sorted(all, state.changeSort).filter(matches);
    this.search.value = state.changeQuery;
    this.headings.forEach((heading, index) => markSorted(heading, COLUMNS[index][0] === state.changeSort));
    const sum = this.shown.reduce((sum, row) => sum + differenceOf(row.cycles_per_wave), 0);
    const leftOut = dispatch?.pair_rows_left_out;
    const rest = leftOut ? ` Left out: the ${grouped(leftOut)} that changed least.` : "";
    const count = `${counted(this.shown.length, "instruction")}, ${signed(sum)} cycles in all.${rest}`;
    byId("change-count", HTMLElement).textContent = count;
    this.rows.scroller.scrollTop = 0;
    this.rows.redraw(this.shown.length);
  }

  /** @param {InstructionPair} row */
  element(row) {
    const [greatest] = this.page.dispatch?.pair?.instructions ?? [row];
    const difference = differenceOf(row.cycles_per_wave);
    const isNotable = Math.abs(difference) > NOTABLE_SHARE * Math.abs(differenceOf(greatest.cycles_per_wave));
    const tone = difference > 0 ? "worse" : "better";
    const { a, b } = row.cycles_per_wave;
    const codeCell = (/** @type {?Location} */ at) => {
      const address = make("span", "address", at ? `${at.address.toString(16)} ` : "");
      const cell = make("span", "", address, ...colouredInstruction(at?.instruction ?? ""));
      cell.title = textOf(at);
      return cell;
    };
    const element = make(
      "div",
      "row",
      make("span", `difference ${isNotable ? tone : ""}`, signed(difference)),
      ...[a, b].map((cycles) => make("span", "", cycles === null ? "–" : decimal(cycles))),
      codeCell(row.a),
      codeCell(row.b),
    );
    element.classList.toggle("related", !row.a || !row.b);
    element.classList.toggle("leads", row.a !== null);
    return element;
  }
}
