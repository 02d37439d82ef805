// The strip of all compute units of all engines, and the choice of engine.

/** @import { Page } from "att/state" */
/** @import { EnginePage } from "att/types" */
import { Clock } from "att/clock";
import { cellsOf } from "att/decode";
import { byId, clearedContext, colour, whenLookChanges } from "att/dom";
import { counted, grouped } from "att/format";
import { hideTooltip, showTooltip } from "att/tooltip";

/** A mean number of waves comes as a byte, in quarters. */
const PARTS_PER_WAVE = 4;

/** A click on the strip of a timeline that shows all zooms in by this factor. */
const CLICK_ZOOM = 8;

/** The strip is this part of its panel's height, within limits. */
const HEIGHT_SHARE = 0.06;
const MIN_HEIGHT = 18;
const MAX_HEIGHT = 64;

/**
 * A row for each compute unit that got a wave, and the cycles of the engine that took longest.
 * @param {Page} page
 */
function layOut(page) {
  const engines = page.dispatch?.engines ?? [];
  const rows = engines.flatMap((engine) =>
    engine.occupancy.units.map((unit) => ({ engine, cu: unit[0], cells: cellsOf(unit, unit[1]) })),
  );
  return { rows, cycles: Math.max(1, ...engines.map((engine) => engine.end - engine.begin)) };
}

/** @param {Page} page */
function draw(page) {
  const canvas = byId("overview", HTMLCanvasElement);
  const wanted = Math.round(HEIGHT_SHARE * byId("timeline-panel", HTMLElement).clientHeight);
  canvas.style.height = `${Math.max(MIN_HEIGHT, Math.min(MAX_HEIGHT, wanted))}px`;
  const context = clearedContext(canvas);
  const { rows, cycles } = layOut(page);
  const label = rows.length ? `waves on ${counted(rows.length, "CU")}` : "no launch is known";
  byId("overview-label", HTMLElement).textContent = page.dispatch ? label : "";
  const height = canvas.clientHeight / rows.length;
  const scale = canvas.clientWidth / cycles;
  const most = Math.max(1, ...rows.map((row) => Math.max(...row.cells)));
  const [chosenColour, otherColour] = ["accent", "unit"].map(colour);
  rows.forEach(({ engine, cells }, row) => {
    const x = (/** @type {number} */ bin) =>
      Math.round(Math.min(bin * engine.occupancy.step, engine.end - engine.begin) * scale);
    context.fillStyle = engine === page.engine ? chosenColour : otherColour;
    cells.forEach((parts, bin) => {
      context.globalAlpha = (0.6 * parts) / most;
      context.fillRect(x(bin), row * height, x(bin + 1) - x(bin), height);
    });
  });
}

/**
 * The frame around what the timeline shows is an element, so that zooming need not draw the strip again.
 * @param {Page} page
 */
function frameView(page) {
  const frame = byId("overview-view", HTMLElement);
  const { view } = page.state;
  frame.hidden = !view || !page.engine;
  if (!view || !page.engine) return;
  const { cycles } = layOut(page);
  frame.style.left = `${(100 * (view[0] - page.engine.begin)) / cycles}%`;
  frame.style.width = `${(100 * (view[1] - view[0])) / cycles}%`;
}

/** @param {Page} page */
function listEngines(page) {
  const select = byId("engine", HTMLSelectElement);
  const engines = page.dispatch?.engines ?? [];
  const name = (/** @type {EnginePage} */ engine) =>
    `${engine.name}, ${engine.traced_cu === null ? "no traced wave" : `CU ${engine.traced_cu}`}`;
  select.replaceChildren(
    ...engines.map((engine) => new Option(name(engine), "", false, engine === page.engine)),
  );
  select.hidden = !engines.length;
  select.title = "The timeline shows the traced compute unit of one shader engine.";
}

/** @param {Page} page */
export function showOverview(page) {
  const canvas = byId("overview", HTMLCanvasElement);
  const select = byId("engine", HTMLSelectElement);
  page.watch(["engine", "tab"], () => draw(page));
  page.watch(["engine", "view"], () => frameView(page));
  page.watch(["engine"], () => listEngines(page));
  whenLookChanges(byId("timeline-panel", HTMLElement), () => draw(page));
  select.addEventListener("change", () => page.go(page.changesForEngine(select.selectedIndex)));

  const pointed = (/** @type {MouseEvent} */ event) => {
    const { rows, cycles } = layOut(page);
    const row = rows[Math.floor((event.offsetY / canvas.clientHeight) * rows.length)];
    return row && { ...row, since: Math.floor((event.offsetX / canvas.clientWidth) * cycles) };
  };
  canvas.addEventListener("pointermove", (event) => {
    const at = pointed(event);
    if (!at) return hideTooltip();
    const waves = (at.cells[Math.floor(at.since / at.engine.occupancy.step)] ?? 0) / PARTS_PER_WAVE;
    const place = `${at.engine.name} CU ${at.cu} at ${new Clock(page).length(at.since)}`;
    showTooltip(event, [`${grouped(waves)} resident waves`, place]);
  });
  canvas.addEventListener("pointerleave", hideTooltip);
  canvas.addEventListener("click", (event) => {
    const at = pointed(event);
    if (!at || !page.dispatch) return;
    const { view } = page.state;
    const length = view ? view[1] - view[0] : Math.ceil((at.engine.end - at.engine.begin) / CLICK_ZOOM) + 1;
    const from = at.engine.begin + Math.max(0, at.since - Math.floor(length / 2));
    // An engine without a traced wave has nothing to show, so the timeline then stays on its own.
    const engine = at.engine.traced_cu === null ? (page.engine ?? at.engine) : at.engine;
    const shift = engine.begin - at.engine.begin;
    page.go({
      ...page.changesForEngine(page.dispatch.engines.indexOf(engine)),
      view: [from + shift, from + shift + length],
    });
  });
}
