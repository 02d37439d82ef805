// The strip of all compute units of all engines, and the choice of engine.

/** @import { EnginePage } from "att/types" */
/** @import { Page } from "att/state" */
import { cellsOf } from "att/decode";
import { byId, clearedContext, colour, setCutText } from "att/dom";
import { grouped } from "att/format";

/** A mean number of waves comes as a byte, in quarters. */
const PARTS_PER_WAVE = 4;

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
  const context = clearedContext(canvas);
  const { rows, cycles } = layOut(page);
  const label =
    page.dispatch &&
    (rows.length ? `whole dispatch: waves on each of ${rows.length} CUs` : "no launches are known");
  byId("overview-label", HTMLElement).textContent = label ?? "";
  const height = canvas.clientHeight / rows.length;
  const scale = canvas.clientWidth / cycles;
  const most = Math.max(1, ...rows.map((row) => Math.max(...row.cells)));
  const [chosenColour, otherColour] = ["accent", "unit"].map(colour);
  rows.forEach(({ engine, cells }, row) => {
    const top = Math.floor(row * height);
    const x = (/** @type {number} */ bin) =>
      Math.round(Math.min(bin * engine.occupancy.step, engine.end - engine.begin) * scale);
    context.fillStyle = engine === page.engine ? chosenColour : otherColour;
    cells.forEach((parts, bin) => {
      context.globalAlpha = (0.7 * parts) / most;
      context.fillRect(x(bin), top, x(bin + 1) - x(bin), Math.max(1, Math.floor((row + 1) * height) - top));
    });
  });
  const { view } = page.state;
  if (!view || !page.engine) return;
  context.globalAlpha = 1;
  context.strokeStyle = colour("text");
  context.strokeRect(
    (view[0] - page.engine.begin) * scale,
    0.5,
    Math.max(2, (view[1] - view[0]) * scale),
    canvas.clientHeight - 1,
  );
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
  if (!page.dispatch) select.append(new Option("the first trace"));
  select.title = "An engine is listed if its trace is in the capture and has this dispatch.";
}

/** @param {Page} page */
export function showOverview(page) {
  const canvas = byId("overview", HTMLCanvasElement);
  const select = byId("engine", HTMLSelectElement);
  page.watch(["dispatch", "engine", "view", "tab"], () => draw(page));
  page.watch(["dispatch", "engine"], () => listEngines(page));
  new ResizeObserver(() => draw(page)).observe(canvas);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => draw(page));
  select.addEventListener("change", () => page.go(page.changesForEngine(select.selectedIndex)));

  const pointed = (/** @type {MouseEvent} */ event) => {
    const { rows, cycles } = layOut(page);
    const row = rows[Math.floor((event.offsetY / canvas.clientHeight) * rows.length)];
    return row && { ...row, since: Math.floor((event.offsetX / canvas.clientWidth) * cycles) };
  };
  canvas.addEventListener("pointermove", (event) => {
    const at = pointed(event);
    if (!at) return;
    const waves = (at.cells[Math.floor(at.since / at.engine.occupancy.step)] ?? 0) / PARTS_PER_WAVE;
    const place = `cycle ${grouped(at.engine.begin + at.since)} · ${at.engine.name} CU ${at.cu}`;
    setCutText(byId("readout", HTMLElement), `${place}: ${grouped(waves)} resident waves`);
  });
  canvas.addEventListener("click", (event) => {
    const at = pointed(event);
    if (!at || !page.dispatch) return;
    const { view } = page.state;
    const length = view ? view[1] - view[0] : Math.ceil((at.engine.end - at.engine.begin) / 8) + 1;
    const from = at.engine.begin + Math.max(0, at.since - Math.floor(length / 2));
    page.go({
      ...page.changesForEngine(page.dispatch.engines.indexOf(at.engine)),
      view: [from, from + length],
    });
  });
}
