// The figures of a dispatch: its rates, wave time, loops, phases and facts.

/** @import { Cursor } from "att/cursor" */
/** @import { CapturePage, DispatchPage } from "att/types" */
import { link, make, withCode } from "att/dom";
import { counted, grouped, percent } from "att/format";

/** Further loops and phases stand behind a fold. */
const SHOWN_ROWS = 6;
const MAX_PHASES = 100;

/** The timeline shows so many iterations of a loop that is chosen. */
const SHOWN_ITERATIONS = 4;

/**
 * With three digits or more, as `att summary` prints it.
 * @param {number} rate
 */
function rateInWords(rate) {
  if (rate >= 100) return grouped(Math.round(rate));
  return rate > 0 && rate < 0.01 ? "under 0.01" : rate.toFixed(rate >= 10 ? 1 : 2);
}

/**
 * A label with a share and its bar.
 * @param {Node | string} label
 * @param {?number} share
 * @param {string} colour
 */
function meter(label, share, colour) {
  const bar = make("i", "");
  bar.style.width = percent(Math.min(1, share ?? 0));
  bar.style.background = `var(--${colour})`;
  const figure = make("span", "", share === null ? "unknown" : percent(share));
  return make("div", "meter", make("span", "", label), figure, make("span", "", bar));
}

/**
 * @param {HTMLElement[]} rows
 * @param {number} leftOut How many more there are.
 * @param {string} noun
 */
function folded(rows, leftOut, noun) {
  const rest = rows.slice(SHOWN_ROWS);
  const more = make("details", "", make("summary", "", counted(rest.length, `more ${noun}`)), ...rest);
  if (leftOut) more.append(make("p", "note", `Left out: ${counted(leftOut, `cheaper ${noun}`)}.`));
  return [...rows.slice(0, SHOWN_ROWS), rest.length ? more : ""];
}

/**
 * How far the whole GPU is from its peaks.
 * @param {DispatchPage} dispatch
 */
export function rateElements({ summary: { rates } }) {
  if (!rates) return [];
  /** @type {(rate: ?number, peak: ?number, unit: string) => string} */
  const words = (rate, peak, unit) => {
    const ofPeak = peak === null ? "" : ` of ${rateInWords(peak)}`;
    return `${rate === null ? "unknown" : rateInWords(rate)}${ofPeak} ${unit}`;
  };
  const bandwidth = words(rates.terabytes_per_second, rates.peak_terabytes_per_second, "TB/s");
  const arithmetic = words(rates.teraflops, rates.peak_teraflops, `${rates.arithmetic_unit} TFLOP/s`);
  const element = make(
    "div",
    "",
    meter(bandwidth, rates.bandwidth_share, "memory"),
    meter(arithmetic, rates.arithmetic_share, "issuing"),
    make("details", "", make("summary", "", "For the whole GPU, if…"), rates.assumptions),
  );
  element.id = "rates";
  return [element];
}

/**
 * @param {CapturePage} capture
 * @param {DispatchPage} dispatch
 */
function classElements(capture, { summary: { time_cycles: cycles } }) {
  let total = 0;
  for (const own of Object.values(cycles)) total += own ?? 0;
  if (total === 0) return [];
  const rows = capture.classes.map(([name, label]) => {
    const own = cycles[name];
    const row = meter(label, own === null ? null : own / total, name);
    row.dataset.class = name;
    return row;
  });
  return [make("h3", "", "Wave time"), ...rows];
}

/**
 * @param {Cursor} cursor
 * @param {DispatchPage} dispatch
 */
function loopElements(cursor, { listing }) {
  const rows = listing.loops.map((loop, index) => {
    const show = () => {
      const changes = { filter: `loop:${index}`, line: cursor.code.lineOfLoop(index) };
      return cursor.showMoment(loop.head_key, changes, SHOWN_ITERATIONS * (loop.iteration_cycles.mean ?? 0));
    };
    const label = make("span", "", link(show, loop.range), `, ${grouped(loop.iterations_per_wave)} times`);
    const row = meter(label, loop.share, "unit");
    row.classList.add("loop");
    return row;
  });
  if (!rows.length) return [];
  return [make("h3", "", "Loops, by wave time"), ...folded(rows, listing.loops_left_out, "loop")];
}

/**
 * @param {Cursor} cursor
 * @param {DispatchPage} dispatch
 */
function phaseElements({ page }, { listing: { phases } }) {
  const costliest = [...phases.entries()].sort(([, one], [, other]) => other.share - one.share);
  const rows = costliest.slice(0, MAX_PHASES).map(([index, phase]) => {
    const label = link(() => page.go({ filter: `phase:${index}`, key: "" }), `${phase.kind} ${phase.range}`);
    const row = meter(label, phase.share, "unit");
    row.classList.add("phase");
    return row;
  });
  if (!rows.length) return [];
  return [make("h3", "", "Phases, by exposed cycles"), ...folded(rows, phases.length - rows.length, "phase")];
}

/** @param {CapturePage} capture */
function messageElements({ messages, messages_left_out: leftOut }) {
  const rows = messages.map(({ level, text }) =>
    make("p", level === "note" ? "note" : "warning", `${level}: `, ...withCode(text)),
  );
  if (leftOut)
    rows.push(make("p", "note", ...withCode(`And ${grouped(leftOut)} more, which \`att check\` has.`)));
  return rows.length ? [make("h3", "", "Messages"), ...rows] : [];
}

/**
 * @param {Cursor} cursor
 * @param {CapturePage} capture
 * @param {DispatchPage} dispatch
 */
export function summaryElements(cursor, capture, dispatch) {
  const facts = [["capture", capture.name], ["kernel", dispatch.summary.kernel], ...dispatch.facts];
  return [
    ...classElements(capture, dispatch),
    ...loopElements(cursor, dispatch),
    ...phaseElements(cursor, dispatch),
    make("h3", "", "Summary"),
    make("dl", "", ...facts.flatMap(([label, fact]) => [make("dt", "", label), make("dd", "", fact)])),
    ...messageElements(capture),
  ];
}
