// Which lanes the timeline has, and what is under a point of one.

/** @import { State } from "att/state" */
/** @import { BinnedLane, CounterCurve, IterationBands, PageWave, Picture, SlotSpan } from "att/types" */
import { CLASSES, IDLE, ISSUING, SHARED_UNITS, SIMD_UNITS, cellsOf, instructionsOf } from "att/decode";

/**
 * A slot's lane has the waves that ran there. The wave that is *followed*, which is the one at the cursor, also has
 * lanes of its own.
 * @typedef {object} Lane
 * @property {string} id
 * @property {"slot" | "wave" | "unit" | "shared" | "iterations" | "markers" | "counter" | "folded"} kind
 * @property {Group} group
 * @property {string} label What tells it from the others of its group.
 * @property {number} top
 * @property {number} height
 * @property {PageWave[]} waves
 * @property {BinnedLane[]} bins
 * @property {number} index That of its unit or counter, or the depth of its markers.
 * @property {?{simd: number, slot: number}} seat
 */

/** @typedef {{id: string, label: string}} Group */

/**
 * All that is drawn.
 * @typedef {object} Scene
 * @property {Picture} picture
 * @property {?number} followed The id of the wave that is followed.
 * @property {IterationBands["bands"]} iterations Those of that wave.
 */

const FIXED_HEIGHTS = { wave: 18, iterations: 14, markers: 14, counter: 30, folded: 14 };

/** The lanes of slots take the room that is left, within these heights. */
const MIN_SLOT_HEIGHT = 4;
const MAX_SLOT_HEIGHT = 40;
const TALL_SLOT_HEIGHT = 18;

/** The lane of a SIMD's unit, against that of a slot. */
const UNIT_PART = 0.7;
const MIN_SHARED_HEIGHT = 10;

/** Counters are left below the edge before they squeeze slots to less. */
const ROOMY_SLOT_HEIGHT = 9;

export const MAX_MARKER_DEPTH = 8;

/** A share of a bin comes as a byte. */
export const FULL_CELL = 255;

/**
 * @param {Group} group
 * @param {Lane["kind"]} kind
 * @param {string} id
 * @param {string} label
 * @param {Partial<Lane>} more
 * @returns {Lane}
 */
function newLane(group, kind, id, label, more) {
  return { id, kind, group, label, top: 0, height: 0, waves: [], bins: [], index: 0, seat: null, ...more };
}

/** @param {{simd: number, slot: ?number}} seat */
export function slotLaneId({ simd, slot }) {
  return `slot-${simd}-${slot}`;
}

/**
 * @param {Scene} scene
 * @param {boolean} hasLoop
 * @param {string} cursorLane
 */
function followedLanes({ picture, followed }, hasLoop, cursorLane) {
  const group = { id: "wave", label: followed === null ? "Wave" : `Wave ${followed}` };
  const waves = picture.waves.filter((wave) => wave.id === followed);
  // Without single instructions there are no waves, and the markers are those of a slot.
  const [, , simd, slot] = picture.markers[0] ?? [];
  const seat = waves[0] ?? picture.bins.slots.find((one) => slotLaneId(one) === cursorLane) ?? { simd, slot };
  const lanes = [newLane(group, "wave", "wave", "instructions", { waves, seat: waves[0] ?? null })];
  if (hasLoop) lanes.push(newLane(group, "iterations", "iterations", "iterations", {}));
  const depths = picture.markers.reduce((most, marker) => Math.max(most, marker[4] + 1), 0);
  for (let index = 0; index < Math.min(depths, MAX_MARKER_DEPTH); index++) {
    const own = { simd: seat.simd, slot: seat.slot ?? 0 };
    lanes.push(newLane(group, "markers", `markers-${index}`, "markers", { index, seat: own }));
  }
  return lanes;
}

/** @param {Picture} picture */
function simdLanes(picture) {
  // A slot that only other dispatches have used has no bins.
  const seats = new Map([...picture.other_waves, ...picture.bins.slots].map((one) => [slotLaneId(one), one]));
  return picture.bins.units.flatMap((units) => {
    const { simd } = units;
    const group = { id: `simd-${simd}`, label: `SIMD ${simd}` };
    const waves = picture.waves.filter((wave) => wave.simd === simd);
    const numbers = [...seats.values()].flatMap((seat) => (seat.simd === simd ? [seat.slot ?? 0] : []));
    const slots = numbers
      .sort((one, other) => one - other)
      .map((slot) =>
        newLane(group, "slot", slotLaneId({ simd, slot }), `slot ${slot}`, {
          bins: picture.bins.slots.filter((one) => one.simd === simd && one.slot === slot),
          waves: waves.filter((wave) => wave.slot === slot),
          seat: { simd, slot },
        }),
      );
    const unitLane = (/** @type {string} */ name, /** @type {number} */ index) =>
      newLane(group, "unit", `${name}-${simd}`, name, { bins: [units], waves, index });
    return [...slots, ...SIMD_UNITS.map(unitLane)];
  });
}

/** @param {Picture} picture */
function sharedLanes({ bins, waves, counters }) {
  const shared = { id: "shared", label: "All SIMDs" };
  const counted = { id: "counters", label: "Counters" };
  const unitLane = (/** @type {string} */ name, /** @type {number} */ index) =>
    newLane(shared, "shared", name.toLowerCase(), name, { bins: [bins.shared_units], waves, index });
  return [
    ...(bins.units.length ? SHARED_UNITS.map(unitLane) : []),
    ...counters.map(({ name }, index) => newLane(counted, "counter", `counter-${index}`, name, { index })),
  ];
}

/**
 * Replaces each folded group by one lane, which has the mix of its slots.
 * @param {Lane[]} lanes
 * @param {string[]} folded
 */
function fold(lanes, folded) {
  return lanes.flatMap((lane, place) => {
    const { group } = lane;
    if (!folded.includes(group.id)) return [lane];
    if (lanes[place - 1]?.group === group) return [];
    const slots = lanes.filter((one) => one.group === group && one.kind === "slot");
    return [newLane(group, "folded", group.id, "", { bins: slots.flatMap((one) => one.bins) })];
  });
}

/**
 * The height that lets all `lanes` fit into `room`.
 * @param {Lane[]} lanes
 * @param {number} room
 */
function fittingSlotHeight(lanes, room) {
  let height = MAX_SLOT_HEIGHT;
  while (height > MIN_SLOT_HEIGHT && stack(lanes, height) > room) height--;
  return height;
}

/**
 * The lanes that are pinned, and the others. Each list begins at a top of 0.
 * @param {Scene} scene
 * @param {State} state
 * @param {boolean} hasLoop
 * @param {number} room The pixels that both have.
 */
export function layOut(scene, state, hasLoop, room) {
  const { picture } = scene;
  const own = picture.bins.units.length ? followedLanes(scene, hasLoop, state.lane) : [];
  const all = [...own, ...simdLanes(picture), ...sharedLanes(picture)];
  const pinnedIds = state.pinned.split(",");
  const pinned = all.filter((lane) => pinnedIds.includes(lane.id));
  const others = fold(
    all.filter((lane) => !pinned.includes(lane)),
    state.folded.split(","),
  );
  // A pinned lane is one to be read.
  const pinnedRoom = stack(pinned, TALL_SLOT_HEIGHT);
  const withoutCounters = others.filter((lane) => lane.kind !== "counter");
  const fitting = Math.max(
    fittingSlotHeight(others, room - pinnedRoom),
    Math.min(ROOMY_SLOT_HEIGHT, fittingSlotHeight(withoutCounters, room - pinnedRoom)),
  );
  stack(others, state.height === "tall" ? Math.max(fitting, TALL_SLOT_HEIGHT) : fitting);
  return { pinned, others };
}

/**
 * Puts each lane below the one before, and returns the height of all.
 * @param {Lane[]} lanes
 * @param {number} slotHeight
 */
function stack(lanes, slotHeight) {
  const unit = Math.max(MIN_SLOT_HEIGHT - 1, Math.floor(UNIT_PART * slotHeight));
  const heights = { ...FIXED_HEIGHTS, slot: slotHeight, unit, shared: Math.max(unit, MIN_SHARED_HEIGHT) };
  let top = 0;
  for (const lane of lanes) {
    lane.top = top;
    lane.height = heights[lane.kind];
    top += lane.height;
  }
  return top;
}

/**
 * How many cells each bin of a lane has.
 * @param {Lane} lane
 */
export function cellsPerBin({ kind }) {
  if (kind === "unit") return SIMD_UNITS.length;
  return kind === "shared" ? SHARED_UNITS.length : CLASSES.length;
}

/**
 * The wave of a slot's lane, or the followed one, if it is running at `time`.
 * @param {Lane} lane
 * @param {number} time
 */
export function waveAt(lane, time) {
  if (lane.kind !== "slot" && lane.kind !== "wave") return undefined;
  return lane.waves.find((wave) => wave.begin <= time && time < wave.end);
}

/**
 * The index of the instruction that a wave is at or on its way to, if the page has that.
 * @param {PageWave} wave
 * @param {number} time
 */
export function instructionAt(wave, time) {
  const all = instructionsOf(wave);
  const index = all.indexAt(time);
  return index === all.count || time < all.from ? null : index;
}

/**
 * The class of a cycle in or before one of a wave's instructions.
 * @param {PageWave} wave
 * @param {number} index
 * @param {number} time
 */
export function classAt(wave, index, time) {
  const all = instructionsOf(wave);
  if (time < all.start[index]) return IDLE;
  return time < all.held[index] ? all.class[index] : ISSUING;
}

/**
 * The shares of the bin that `time` is in: of each class for slots, and of each unit otherwise.
 * @param {Picture} picture
 * @param {Lane} lane
 * @param {number} time
 */
export function sharesAt(picture, lane, time) {
  const kinds = cellsPerBin(lane);
  const first = Math.floor((time - picture.bins.begin) / picture.bins.step) * kinds;
  return Array.from({ length: kinds }, (_, kind) => {
    const sum = lane.bins.reduce((sum, bins) => sum + (cellsOf(bins, bins.cells)[first + kind] ?? 0), 0);
    return sum / FULL_CELL / Math.max(1, lane.bins.length);
  });
}

/**
 * A sample counts what happened since the one before, so the first one at or after `time` is meant.
 * @param {CounterCurve} counter
 * @param {number} time
 */
export function sampleAt(counter, time) {
  const index = time < counter.from ? -1 : counter.times.findIndex((own) => own >= time);
  return index < 0 ? null : { value: counter.values[index], until: counter.times[index] };
}

/**
 * @param {Picture} picture
 * @param {Lane} lane
 */
export function markersOf(picture, { seat, index }) {
  const isOwn = (/** @type {Picture["markers"][number]} */ [, , simd, slot, depth]) =>
    simd === seat?.simd && slot === seat.slot && depth === index;
  return picture.markers.filter(isOwn).map(([begin, end, , , , name]) => ({ begin, end, name }));
}

/**
 * Those of `spans` that are in a lane's slot.
 * @param {SlotSpan[]} spans
 * @param {Lane} lane
 */
export function spansOf(spans, { seat }) {
  return spans.filter((span) => span.simd === seat?.simd && span.slot === seat.slot);
}

/**
 * Whether packets were lost within these times, so that the trace does not say what a wave did.
 * @param {Picture} picture
 * @param {number} begin
 * @param {number} end
 */
export function hasLoss(picture, begin, end) {
  return picture.losses.some((time) => begin <= time && time <= end);
}
