// Which lanes the timeline has, and what is under a point of one.

/** @import { BinnedLane, CounterCurve, Picture, PageWave } from "att/types" */
import { CLASSES, IDLE, ISSUING, UNITS, cellsOf, instructionsOf } from "att/decode";

/**
 * @typedef {object} Lane
 * @property {"slot" | "unit" | "iterations" | "markers" | "counter"} kind
 * @property {string} label
 * @property {number} top
 * @property {number} height
 * @property {PageWave[]} waves Those of its slot, or of its SIMD.
 * @property {BinnedLane} [bins]
 * @property {number} index That of its unit, or the depth of its markers.
 * @property {CounterCurve} [counter]
 */

const HEIGHTS = { slot: 15, unit: 9, iterations: 14, markers: 14, counter: 26 };
const MAX_MARKER_DEPTH = 4;
const MAX_GROWTH = 2;

/**
 * Those for iterations and markers follow one wave.
 * @param {Picture} picture
 * @param {PageWave | undefined} followed
 * @param {boolean} hasLoop
 * @param {number} room The pixels that few lanes may grow to fill.
 * @returns {Lane[]}
 */
export function layOut(picture, followed, hasLoop, room) {
  /** @type {Lane[]} */
  const lanes = [];
  let top = 0;
  /** @type {(kind: Lane["kind"], label: string, more: Partial<Lane>) => void} */
  const add = (kind, label, more) => {
    lanes.push({ kind, label, top, height: HEIGHTS[kind], waves: [], index: 0, ...more });
    top += HEIGHTS[kind];
  };
  const waves = followed ? [followed] : [];
  if (hasLoop) add("iterations", followed ? `wave ${followed.id} iterations` : "iterations", { waves });
  const depths = picture.markers.reduce((most, marker) => Math.max(most, marker[4] + 1), 0);
  for (let index = 0; index < Math.min(depths, MAX_MARKER_DEPTH); index++) {
    add("markers", followed ? `wave ${followed.id} markers` : "markers", { waves, index });
  }
  for (const units of picture.bins.units) {
    const ofSimd = picture.waves.filter((wave) => wave.simd === units.simd);
    for (const bins of picture.bins.slots.filter((slot) => slot.simd === units.simd)) {
      add("slot", `SIMD ${bins.simd} slot ${bins.slot}`, {
        bins,
        waves: ofSimd.filter((wave) => wave.slot === bins.slot),
      });
    }
    UNITS.forEach((name, index) => add("unit", name, { bins: units, waves: ofSimd, index }));
  }
  for (const counter of picture.counters) add("counter", counter.name, { counter });
  const factor = top * MAX_GROWTH <= room ? MAX_GROWTH : 1;
  return lanes.map((lane) => ({ ...lane, top: lane.top * factor, height: lane.height * factor }));
}

/**
 * @param {Lane} lane
 * @param {number} time
 */
export function waveAt(lane, time) {
  return lane.waves.find((wave) => wave.begin <= time && time < wave.end);
}

/**
 * The instruction that a wave is at or on its way to, and the class of that cycle.
 * @param {PageWave} wave
 * @param {number} time
 */
export function instructionAt(wave, time) {
  const all = instructionsOf(wave);
  const index = all.indexAt(time);
  if (index === all.count || time < all.from) return null;
  const held = time < all.held[index] ? all.class[index] : ISSUING;
  return { all, index, timeClass: time < all.start[index] ? IDLE : held };
}

/**
 * The shares of the bin that `time` is in: of each class for a slot, and of each unit otherwise.
 * @param {Picture} picture
 * @param {BinnedLane} bins
 * @param {number} time
 */
export function sharesAt(picture, bins, time) {
  const kinds = bins.slot === null ? UNITS.length : CLASSES.length;
  const first = Math.floor((time - picture.bins.begin) / picture.bins.step) * kinds;
  const bytes = first < 0 ? [] : cellsOf(bins, bins.cells).slice(first, first + kinds);
  return Array.from(bytes, (byte) => byte / 255);
}

/**
 * A sample counts what happened since the one before, so the first one at or after `time` is meant.
 * @param {CounterCurve} counter
 * @param {number} time
 */
export function sampleAt(counter, time) {
  const index = counter.times.findIndex((own) => own >= time);
  return index < 0 ? null : { value: counter.values[index], until: counter.times[index] };
}

/**
 * @param {Picture} picture
 * @param {Lane} lane
 * @returns {Picture["markers"]}
 */
export function markersOf(picture, { waves: [wave], index }) {
  // Without a wave to follow, those of one slot.
  const [, , simd, slot] = wave ? [0, 0, wave.simd, wave.slot] : (picture.markers[0] ?? []);
  return picture.markers.filter((marker) => marker[2] === simd && marker[3] === slot && marker[4] === index);
}

/**
 * When a wave began each iteration of the loop with this head.
 * @param {Picture} picture
 * @param {PageWave} wave
 * @param {string | undefined} head
 */
export function iterationStarts(picture, wave, head) {
  const site = picture.sites.findIndex(([key]) => key === head);
  const all = instructionsOf(wave);
  const starts = [];
  for (let index = 0; index < all.count; index++) {
    // A gfx9 barrier has two records.
    const isSecondRecord = all.site[index - 1] === site && picture.sites[site][1] === "s_barrier";
    if (all.site[index] === site && !isSecondRecord) starts.push(all.time[index]);
  }
  return starts;
}
