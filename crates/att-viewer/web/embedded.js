// The data of `att report`, from the page itself. It has single instructions for some waves only.

/** @import { Backend, Search } from "att/backend" */
/** @import { CapturePage, EnginePage, Execution, RangeTotals } from "att/types" */
import { instructionsOf } from "att/decode";

/**
 * Adds up as `att annotate` does. Exposed cycles need every wave of a SIMD, which the page may lack.
 * @param {EnginePage} engine
 * @param {[number, number]} range
 * @param {?number} id
 * @returns {RangeTotals}
 */
function totals({ picture }, [from, to], id) {
  /** @type {RangeTotals["figures"]} */
  const figures = {};
  let isPartial = false;
  const within = (/** @type {number} */ start, /** @type {number} */ end) =>
    Math.max(0, Math.min(end, to) - Math.max(start, from));
  for (const wave of picture?.waves ?? []) {
    if ((id !== null && wave.id !== id) || wave.begin >= to || wave.end < from) continue;
    const all = instructionsOf(wave);
    isPartial ||= wave.is_cut_short && all.before(all.count) < to;
    let isFirst = true;
    for (let index = 0; index < all.count; index++) {
      if (all.before(index + 1) <= from && all.time[index] < from) continue;
      if (all.before(index) >= to) break;
      const [key, text] = picture?.sites[all.site[index]] ?? ["", ""];
      const sums = (figures[key] ??= [0, 0, 0, null]);
      // A gfx9 barrier has two records.
      const isSecondRecord = !isFirst && all.site[index - 1] === all.site[index] && text === "s_barrier";
      const time = all.time[index];
      sums[0] += isSecondRecord ? 0 : 1;
      sums[1] += within(all.before(index), time) + within(time, time + all.duration[index]);
      sums[2] += within(time, time + all.stall[index]);
      isFirst = false;
    }
  }
  const lack = isPartial ? "This file lacks some of these instructions. " : "";
  return { figures, is_pending: false, note: `${lack}Exposed cycles for a part need \`att view\`.` };
}

/**
 * @param {EnginePage} engine
 * @param {Search} search
 * @returns {?Execution}
 */
function find({ picture }, search) {
  const direction = search.is_backward ? -1 : 1;
  /** @type {(one: {time: number, wave: number}, other: {time: number, wave: number}) => boolean} */
  const isPast = (one, other) => direction * (one.time - other.time || one.wave - other.wave) > 0;
  const origin = { time: search.time, wave: search.after_wave };
  const site = picture?.sites.findIndex(([key]) => key === search.key);
  /** @type {?Execution} */
  let nearest = null;
  for (const wave of picture?.waves ?? []) {
    if (search.wave !== null && wave.id !== search.wave) continue;
    const all = instructionsOf(wave);
    for (let index = 0; index < all.count; index++) {
      if (all.site[index] !== site || all.stall[index] < search.stall) continue;
      const one = { time: all.time[index], wave: wave.id, duration: all.duration[index] };
      if (isPast(one, origin) && (!nearest || isPast(nearest, one))) nearest = one;
    }
  }
  return nearest;
}

/**
 * @param {CapturePage} capture
 * @returns {Backend}
 */
export function embedded(capture) {
  return {
    capture: async () => capture,
    picture: async (engine) => engine.picture,
    totals: async (engine, range, wave) => totals(engine, range, wave),
    find: async (engine, search) => find(engine, search),
    source: async (dispatch, file) => capture.dispatches[dispatch].sources[file],
  };
}
