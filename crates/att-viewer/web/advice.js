// The panel of advice, with the rest of the summary below it.

/** @import { Page } from "att/state" */
/** @import { Advice, CapturePage, DispatchPage } from "att/types" */
import { showMoment } from "att/cursor";
import { byId, link, make } from "att/dom";
import { addressOf, fileName, grouped, keyOf, percent } from "att/format";

const SHOWN_PLACES = 3;

/**
 * Shows what an item without instructions is about: a wave's life, or the whole dispatch.
 * @param {Page} page
 * @param {Advice} item
 */
function showWhole(page, item) {
  const begin = page.engine?.begin ?? 0;
  const lifetime = item.rule === "short_waves" ? item.evidence.lifetime_cycles : 0;
  page.go({
    tab: "timeline",
    key: null,
    cursor: null,
    view: lifetime ? [begin, begin + 2 * lifetime] : null,
  });
}

/**
 * @param {Page} page
 * @param {DispatchPage} dispatch
 * @param {Advice} item
 */
function itemElement(page, dispatch, item) {
  const [first] = item.locations;
  const heading = link(
    () => (first ? showMoment(page, keyOf(first)) : showWhole(page, item)),
    make("span", "rule", item.rule),
    make("span", "bound", `at most ${percent(item.gain_bound_share)}`),
  );
  const places = item.locations.slice(0, SHOWN_PLACES).map((at) => {
    const line = at.source.length ? ` (${fileName(at.source[0].file)}:${at.source[0].line || "?"})` : "";
    const mnemonic = at.instruction?.split(" ")[0] ?? "";
    const place = link(
      () => showMoment(page, keyOf(at)),
      `${addressOf(keyOf(at), dispatch.summary.code_object)} ${mnemonic}${line}`,
    );
    place.classList.add("place");
    return place;
  });
  const shared = item.overlaps.length ? ` It shares cycles with ${item.overlaps.join(", ")}.` : "";
  const remedy = make("details", "note", make("summary", "", "Remedy"), item.remedy);
  remedy.open = item === dispatch.summary.advice[0];
  return make(
    "div",
    "item",
    heading,
    make("p", "", item.message + shared),
    make("div", "", ...places),
    remedy,
  );
}

/**
 * @param {CapturePage} capture
 * @param {DispatchPage} dispatch
 */
function classElements(capture, { summary: { time_cycles: cycles } }) {
  let total = 0;
  for (const own of Object.values(cycles)) total += own ?? 0;
  if (total === 0) return [make("p", "note", "No instruction was traced.")];
  return capture.classes.map(([name, label]) => {
    const own = cycles[name];
    const bar = make("i", "");
    bar.style.width = percent((own ?? 0) / total);
    bar.style.background = `var(--${name})`;
    const row = make(
      "div",
      "class-share",
      make("span", "", label),
      make("span", "", own === null ? "unknown" : percent(own / total)),
      bar,
    );
    row.dataset.class = name;
    return row;
  });
}

/** @param {Page} page */
function draw(page) {
  const panel = byId("advice", HTMLElement);
  const { capture, dispatch } = page;
  if (!capture || !dispatch) {
    panel.replaceChildren(
      make("h2", "", "Advice"),
      make("p", "note", "It follows when the first pass is done."),
    );
    return;
  }
  const messages = capture.messages.map(({ level, text }) =>
    make("p", level === "note" ? "note" : "warning", `${level}: ${text}`),
  );
  const loops = dispatch.loops.map((loop) => {
    const figures = `: ${percent(loop.share)} of wave time, ${grouped(loop.iterations_per_wave)} iterations`;
    return make(
      "p",
      "",
      link(() => showMoment(page, loop.head_key), loop.range),
      figures,
    );
  });
  const facts = [["dispatch", dispatch.title], ...dispatch.facts].flatMap(([label, fact]) => [
    make("dt", "", label),
    make("dd", "", fact),
  ]);
  const isFlawed = capture.messages.some(({ level }) => level !== "note");
  panel.replaceChildren(
    make("h2", "", "Advice, from all engines"),
    isFlawed ? make("p", "warning", "The capture has flaws; see the end of this panel.") : "",
    ...dispatch.summary.advice.map((item) => itemElement(page, dispatch, item)),
    make("p", "", dispatch.summary.outlook.message),
    make("h2", "", "Wave time"),
    ...classElements(capture, dispatch),
    make("h2", "", "Loops"),
    ...(loops.length ? loops : [make("p", "note", "No wave was seen to go round a loop.")]),
    make("h2", "", "Summary"),
    make("dl", "", ...facts),
    ...(messages.length ? [make("h2", "", "Messages"), ...messages] : []),
  );
}

/** @param {Page} page */
export function showAdvice(page) {
  page.watch(["dispatch"], () => draw(page));
}
