// Two captures side by side, as `att diff` aligns them.

/** @import { Page } from "att/state" */
/** @import { Change, Location, Pair } from "att/types" */
import { showMoment } from "att/cursor";
import { byId, link, make } from "att/dom";
import { grouped, keyOf } from "att/format";

/** A table of more rows is slow to lay out. */
const MAX_ROWS = 5000;

/** A smaller change of an instruction, against the greatest, is not coloured. */
const NOTABLE_SHARE = 0.05;

/**
 * @param {Change} change
 * @param {number} notable
 */
function figureCells({ a, b }, notable) {
  const difference = (b ?? 0) - (a ?? 0);
  const tone = difference > 0 ? "worse" : "better";
  return {
    a: make("td", "", a === null ? "–" : grouped(a)),
    b: make("td", "", b === null ? "–" : grouped(b)),
    difference: make(
      "td",
      Math.abs(difference) > notable ? tone : "",
      `${difference > 0 ? "+" : ""}${grouped(difference)}`,
    ),
  };
}

/**
 * In the order of A's addresses, with what only B has after the instruction before it in B.
 * @param {Pair["instructions"]} rows
 */
function inOrder(rows) {
  /** @type {Map<object, number>} */
  const places = new Map(rows.flatMap((row) => (row.a ? [[row, row.a.address]] : [])));
  let latest = -1;
  for (const row of rows
    .filter(({ b }) => b)
    .sort((one, other) => (one.b?.address ?? 0) - (other.b?.address ?? 0))) {
    latest = row.a?.address ?? latest;
    places.set(row, row.a ? latest : latest + 0.5);
  }
  return rows.toSorted(
    (one, other) =>
      (places.get(one) ?? 0) - (places.get(other) ?? 0) || (one.b?.address ?? 0) - (other.b?.address ?? 0),
  );
}

/** @param {string[]} names */
function headings(names) {
  return make(
    "tr",
    "",
    ...names.map((name) => make("th", name.length === 1 && names.length > 4 ? "text" : "", name)),
  );
}

/**
 * @param {Page} page
 * @param {Pair} pair
 */
function elements(page, pair) {
  /** @type {[string, Change][]} */
  const figures = [
    ["mean of other launches, µs", pair.mean_duration_microseconds],
    ["median of other launches, µs", pair.median_duration_microseconds],
    ["real duration, µs", pair.duration_microseconds],
    ["span, cycles", pair.span_cycles],
    ["mean wave lifetime, cycles", pair.mean_lifetime_cycles],
    ...(page.capture?.classes ?? []).map(
      ([name, label]) => /** @type {[string, Change]} */ ([`… ${label}`, pair.time_cycles_per_wave[name]]),
    ),
  ];
  const figureRows = figures
    .filter(([, { a, b }]) => a !== null && b !== null)
    .map(([label, change]) => {
      const { a, b, difference } = figureCells(change, Infinity);
      return make("tr", "", make("td", "text", label), a, b, difference);
    });

  // They come with those that changed most first.
  const shown = pair.instructions.slice(0, MAX_ROWS);
  const greatest = shown.length
    ? Math.abs((shown[0].cycles_per_wave.b ?? 0) - (shown[0].cycles_per_wave.a ?? 0))
    : 0;
  const text = (/** @type {Location} */ at) => `${at.address.toString(16)} ${at.instruction ?? ""}`;
  const instructionRows = inOrder(shown).map((row) => {
    const { a, b, difference } = figureCells(row.cycles_per_wave, NOTABLE_SHARE * greatest);
    const own = row.a;
    const before = make("td", "text", own ? link(() => showMoment(page, keyOf(own)), text(own)) : "");
    return make(
      "tr",
      row.a && row.b ? "" : "one-sided",
      before,
      a,
      difference,
      b,
      make("td", "text", row.b ? text(row.b) : ""),
    );
  });
  const advice = pair.advice
    .filter(({ change }) => change !== "stays")
    .map(({ rule, change }) => `${rule} is ${change}`);
  const leftOut = pair.instructions.length - shown.length;
  return [
    make("h2", "", "A is this capture"),
    make("p", "", `B is ${pair.variant}: ${pair.b.kernel}`),
    make("p", "", make("strong", "", pair.conclusion.message)),
    ...pair.warnings.map(({ message }) => make("p", "warning", message)),
    make("p", "", advice.length ? `Advice: ${advice.join(", ")}.` : "No advice went or came."),
    make("table", "", headings(["", "A", "B", "difference"]), ...figureRows),
    make("h2", "", "Instructions, with their cycles in the mean wave"),
    leftOut ? make("p", "note", `The ${grouped(leftOut)} that changed least are left out.`) : "",
    make("table", "aligned", headings(["A", "cycles", "difference", "cycles", "B"]), ...instructionRows),
  ];
}

/** @param {Page} page */
export function showComparison(page) {
  const panel = byId("compare", HTMLElement);
  const tabs = ["timeline", "compare"].map((tab) => ({ tab, button: byId(`tab-${tab}`, HTMLElement) }));
  for (const { tab, button } of tabs) button.addEventListener("click", () => page.go({ tab }));
  page.watch(["dispatch", "tab"], () => {
    const isShown = page.state.tab === "compare" && page.capture?.has_comparison === true;
    for (const { tab, button } of tabs) {
      button.hidden = !page.capture?.has_comparison;
      button.ariaPressed = String(isShown === (tab === "compare"));
    }
    panel.hidden = !isShown;
    byId("explore", HTMLElement).hidden = isShown;
    const pair = page.dispatch?.pair;
    if (isShown)
      panel.replaceChildren(
        ...(pair
          ? elements(page, pair)
          : [make("p", "", "This dispatch has no partner in the other capture.")]),
      );
  });
}
