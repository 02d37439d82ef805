// The data of `att report`, from the page itself. It has single instructions for some waves only.

/** @import { Backend, Search, Subject } from "att/backend" */
/** @import { EmbeddedData, Execution, IterationBands, RangeTotals, SearchResult } from "att/types" */
import { linesOf } from "att/code";
import { instructionsOf } from "att/decode";

const LACK = "This file lacks some of these instructions, and `att view` has all.";

/**
 * Adds up as `att annotate` does. Exposed cycles need every wave of a SIMD, which the page may lack.
 * @param {Subject} subject
 * @param {[number, number]} range
 * @param {?number} id
 * @returns {RangeTotals}
 */
function totals({ engine: { picture } }, [from, to], id) {
  /** @type {NonNullable<RangeTotals["figures"]>} */
  const figures = {};
  // Waves beyond the last that the file has are missing whole.
  let isPartial = id === null && Boolean(picture?.note) && (picture?.waves.at(-1)?.begin ?? 0) < to;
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
      const time = all.time[index];
      sums[0] += !isFirst && all.isSecondRecord(index, text) ? 0 : 1;
      sums[1] += within(all.before(index), time) + within(time, time + all.duration[index]);
      sums[2] += within(time, time + all.stall[index]);
      isFirst = false;
    }
  }
  delete figures[""];
  const note = isPartial ? LACK : "Exposed cycles for a part need `att view`.";
  return { figures, is_pending: false, note };
}

/**
 * @param {Subject} subject
 * @param {Search} search
 * @returns {SearchResult}
 */
function find({ engine: { picture } }, search) {
  /** @typedef {Pick<Execution, "time" | "wave" | "ordinal">} Place */
  const direction = search.is_backward ? -1 : 1;
  /** @type {(one: Place, other: Place) => boolean} */
  const isPast = (one, other) =>
    direction * (one.time - other.time || one.wave - other.wave || one.ordinal - other.ordinal) > 0;
  const origin = { time: search.time, wave: search.after_wave, ordinal: search.after_ordinal };
  /** @type {?Execution} */
  let nearest = null;
  for (const wave of picture?.waves ?? []) {
    if (search.wave !== null && wave.id !== search.wave) continue;
    const all = instructionsOf(wave);
    for (let index = 0; index < all.count; index++) {
      const key = picture?.sites[all.site[index]][0] || null;
      if ((search.key !== null && key !== search.key) || all.stall[index] < search.least_stall) continue;
      const place = { time: all.time[index], wave: wave.id, ordinal: wave.first + index };
      if (isPast(place, origin) && (!nearest || isPast(nearest, place)))
        nearest = { ...place, duration: all.duration[index], key };
    }
  }
  return { execution: nearest, note: !nearest && picture?.note ? LACK : null };
}

/**
 * Numbers them as the server does.
 * @param {Subject} subject
 * @param {number} loop
 * @param {number} id
 * @returns {IterationBands}
 */
function iterations({ dispatch, engine: { picture } }, loop, id) {
  const wave = picture?.waves.find((one) => one.id === id);
  if (!picture || !wave) return { bands: [], note: null };
  const body = new Set(linesOf(dispatch).flatMap((line) => (line.loops.includes(loop) ? [line.key] : [])));
  const all = instructionsOf(wave);
  /** @type {IterationBands["bands"]} */
  const bands = [];
  let begun = 0;
  let wasInLoop = false;
  for (let index = 0; index < all.count; index++) {
    const [key, text] = picture.sites[all.site[index]];
    if (key === dispatch.listing.loops[loop].head_key && !all.isSecondRecord(index, text)) begun++;
    const number = Math.max(0, begun - 1);
    const begin = all.time[index];
    const end = begin + all.duration[index];
    if (body.has(key) && bands[number]) {
      bands[number].end = Math.max(bands[number].end, end);
    } else if (body.has(key)) {
      if (wasInLoop) bands[number - 1].end = begin;
      bands.push({ first: number, last: number, begin, end });
    }
    wasInLoop = body.has(key);
  }
  // The file may end in the middle of an iteration.
  if (wave.is_cut_short) bands.pop();
  return { bands, note: null };
}

/**
 * @param {EmbeddedData} data
 * @returns {Backend}
 */
export function embedded({ capture, dispatches }) {
  return {
    read: (take) => take(capture),
    dispatch: async (id) => dispatches.find((one) => one.id === id) ?? null,
    picture: async ({ engine }) => engine.picture,
    totals: async (subject, range, wave) => totals(subject, range, wave),
    find: async (subject, search) => find(subject, search),
    iterations: async (subject, loop, wave) => iterations(subject, loop, wave),
    source: async (dispatch, file) => dispatch.sources[file],
  };
}
