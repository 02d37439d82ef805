// Saying what is at a point of the timeline, and taking the cursor to an instruction's executions.

/** @import { Picture } from "att/types" */
/** @import { Lane } from "att/lanes" */
/** @import { Page } from "att/state" */
import { CLASSES } from "att/decode";
import { byId, setCutText } from "att/dom";
import { addressOf, grouped, percent } from "att/format";
import { instructionAt, iterationStarts, markersOf, sampleAt, sharesAt, waveAt } from "att/lanes";

/** An execution is shown with at least this many cycles around it. */
const MIN_SHOWN_CYCLES = 600;

/**
 * @param {Page} page
 * @param {Picture} picture
 * @param {Lane} lane
 * @param {number} time
 */
export function describe(page, picture, lane, time) {
  const cycle = `cycle ${grouped(time)}`;
  if (lane.counter) {
    const sample = sampleAt(lane.counter, time);
    const name = `${lane.counter.name} on CU ${lane.counter.cu}`;
    return sample
      ? `${cycle} · ${name}: ${grouped(sample.value)} in the sample at ${grouped(sample.until)}`
      : `${cycle} · ${name}: no sample`;
  }
  if (lane.kind === "markers") {
    const marker = markersOf(picture, lane).find(([begin, end]) => begin <= time && time <= end);
    return marker ? `${cycle} · ${marker[5]}: ${grouped(marker[1] - marker[0])} cycles` : cycle;
  }
  if (!lane.bins) {
    const starts = lane.waves.flatMap((wave) =>
      iterationStarts(picture, wave, page.dispatch?.loops[0]?.head_key),
    );
    const next = starts.findIndex((start) => start > time);
    return next > 0 ? `${cycle} · an iteration of ${grouped(starts[next] - starts[next - 1])} cycles` : cycle;
  }
  const shares = sharesAt(picture, lane.bins, time);
  const bin = `of ${grouped(picture.bins.step)} cycles`;
  if (lane.kind === "unit") {
    return `${cycle} · SIMD ${lane.bins.simd}: ${lane.label} at work, stalls aside, for ${percent(shares[lane.index] ?? 0)} ${bin}`;
  }
  const label = (/** @type {number} */ index) => page.capture?.classes[index][1] ?? CLASSES[index];
  const wave = waveAt(lane, time);
  const found = wave && instructionAt(wave, time);
  const place = wave ? `${cycle} · wave ${wave.id}` : `${cycle} · ${lane.label}`;
  if (!found) {
    const parts = shares.flatMap((share, index) =>
      share > 0 ? [`${label(index)} ${Math.round(100 * share)}%`] : [],
    );
    return `${place} · ${parts.length ? `${parts.join(", ")} ${bin}` : "no wave"}`;
  }
  const { all, index, timeClass } = found;
  const [key, text] = picture.sites[all.site[index]];
  const record = `start ${grouped(all.time[index])} stall ${grouped(all.stall[index])} duration ${grouped(all.duration[index])}`;
  return `${place} · ${label(timeClass)} · ${record} · ${addressOf(key, page.dispatch?.summary.code_object)} ${text}`;
}

/**
 * Moves the cursor to the next or previous execution of the chosen instruction.
 * @param {Page} page
 * @param {boolean} isBackward
 */
export async function step(page, isBackward) {
  const { dispatch, engine } = page;
  const { key, cursor, view, wave } = page.state;
  if (!dispatch || !engine || !key) return;
  const edge = isBackward ? (view?.[1] ?? engine.end) : (view?.[0] ?? engine.begin) - 1;
  const [time, afterWave] = cursor ?? [edge, -1];
  const search = { key, time, after_wave: afterWave, is_backward: isBackward, wave, stall: 0 };
  const found = await page.backend.find(engine, search, dispatch.summary.position);
  if (!found || found.time < engine.begin || found.time > engine.end) {
    const which = isBackward ? "earlier" : "later";
    setCutText(
      byId("readout", HTMLElement),
      `No ${which} execution of it was found in this engine's timeline.`,
    );
    return;
  }
  const cycles = Math.max(MIN_SHOWN_CYCLES, 3 * found.duration);
  const isClose = view && view[1] - view[0] <= 4 * cycles;
  const isInView = isClose && view[0] <= found.time && found.time + found.duration <= view[1];
  page.go({
    cursor: [found.time, found.wave],
    view: isInView ? view : around(found, isClose ? view[1] - view[0] : cycles),
  });
}

/**
 * @param {{time: number, duration: number}} execution
 * @param {number} cycles
 * @returns {[number, number]}
 */
function around({ time, duration }, cycles) {
  const from = Math.round(Math.min(time, time + duration / 2 - cycles / 2));
  return [from, from + cycles];
}

/**
 * Chooses an instruction, and shows a typical execution: one from the middle of the dispatch that stalls at
 * least as long as the mean one.
 * @param {Page} page
 * @param {string} key
 */
export async function showMoment(page, key) {
  const { dispatch, engine } = page;
  if (!dispatch || !engine) return;
  const row = dispatch.listing.rows.find((one) => typeof one !== "string" && one[0] === key);
  const stall = typeof row === "object" ? Math.floor(row[3][2] / Math.max(1, row[3][0])) : 0;
  const shown = { key, tab: "timeline", wave: null, range: null, unit: "", only: false };
  for (const least of [stall, 0]) {
    for (const tried of [
      engine,
      ...dispatch.engines.filter((other) => other !== engine && other.traced_cu !== null),
    ]) {
      const middle = Math.round((tried.begin + tried.end) / 2);
      for (const isBackward of [false, true]) {
        const search = {
          key,
          time: middle,
          after_wave: -1,
          is_backward: isBackward,
          wave: null,
          stall: least,
        };
        const found = await page.backend.find(tried, search, dispatch.summary.position);
        if (!found || found.time < tried.begin || found.time > tried.end) continue;
        const view = around(found, Math.max(MIN_SHOWN_CYCLES, 4 * found.duration));
        page.go({
          ...shown,
          engine: dispatch.engines.indexOf(tried),
          cursor: [found.time, found.wave],
          view,
        });
        return;
      }
    }
  }
  page.go(shown);
}
