// Saying what is at a point of the timeline.

/** @import { Lane, Scene } from "att/lanes" */
/** @import { Page } from "att/state" */
/** @import { PageWave, Picture } from "att/types" */
import { Clock } from "att/clock";
import { CLASSES, IDLE, instructionsOf } from "att/decode";
import { addressOf, counted, grouped, percent } from "att/format";
import { classAt, hasLoss, instructionAt, markersOf, sampleAt, sharesAt, spansOf, waveAt } from "att/lanes";

/**
 * @param {Page} page
 * @param {number} timeClass
 */
function classLabel(page, timeClass) {
  return page.capture?.classes[timeClass][1] ?? CLASSES[timeClass];
}

/**
 * @param {{begin: number, end: number}} span
 * @param {number} time
 */
function holds({ begin, end }, time) {
  return begin <= time && time < Math.max(end, begin + 1);
}

/**
 * @param {Page} page
 * @param {Picture} picture
 * @param {PageWave} wave
 * @param {number} index That of one of its instructions.
 * @param {number} time
 */
function instructionLines(page, picture, wave, index, time) {
  const all = instructionsOf(wave);
  const [key, text] = picture.sites[all.site[index]];
  // A record can begin while those before it are still under way.
  const timeClass = classAt(wave, index, time >= all.time[index] ? Math.max(time, all.start[index]) : time);
  const isLost = timeClass === IDLE && hasLoss(picture, all.before(index), all.start[index]);
  const state = isLost ? "packets were lost here" : classLabel(page, timeClass);
  return [
    `${addressOf(key, page.dispatch?.summary.code_object)} ${text}`.trim(),
    `wave ${wave.id}: ${state}${timeClass === IDLE ? ", before this instruction" : ""}`,
    `stall ${grouped(all.stall[index])}, duration ${counted(all.duration[index], "cycle")}`,
  ];
}

/**
 * @param {Page} page
 * @param {Picture} picture
 * @param {Lane} lane
 * @param {number} time
 */
function mixLines(page, picture, lane, time) {
  const parts = sharesAt(picture, lane, time).flatMap((share, index) =>
    share > 0 ? [`${classLabel(page, index)} ${Math.round(100 * share)}%`] : [],
  );
  return parts.length ? [`${parts.join(", ")} of ${counted(picture.bins.step, "cycle")}`] : [];
}

/**
 * @param {Page} page
 * @param {Picture} picture
 * @param {Lane} lane
 * @param {number} time
 */
function slotLines(page, picture, lane, time) {
  const other = spansOf(picture.other_waves, lane).find((span) => holds(span, time));
  const wave = waveAt(lane, time);
  if (other && !wave && lane.kind === "slot") {
    const trace = page.entry?.trace;
    const entry = page.capture?.dispatches.find(
      (one) => one.trace === trace && one.position === other.position,
    );
    return ["a wave of another dispatch", entry?.title ?? `number ${other.position} in this trace`];
  }
  const index = wave ? instructionAt(wave, time) : null;
  if (wave && index !== null) return instructionLines(page, picture, wave, index, time);
  const lines = [...(wave ? [`wave ${wave.id}`] : []), ...mixLines(page, picture, lane, time)];
  return lines.length ? lines : ["no wave"];
}

/**
 * @param {Page} page
 * @param {Scene} scene
 * @param {Lane} lane
 * @param {number} time
 */
function laneLines(page, scene, lane, time) {
  const { picture } = scene;
  const clock = new Clock(page);
  const bin = `of ${counted(picture.bins.step, "cycle")}`;
  switch (lane.kind) {
    case "counter": {
      const counter = picture.counters[lane.index];
      const sample = sampleAt(counter, time);
      const name = `${counter.name} on CU ${counter.cu}`;
      if (!sample) return [`${name}: no sample`];
      return [`${name}: ${grouped(sample.value)}`, `sampled at trace cycle ${grouped(sample.until)}`];
    }
    case "markers": {
      const marker = markersOf(picture, lane).find((one) => holds(one, time));
      return [marker ? `${marker.name}: ${clock.length(marker.end - marker.begin)}` : "no marker"];
    }
    case "iterations": {
      const band = scene.iterations.find((one) => holds(one, time));
      if (!band) return [scene.followed === null ? "no wave is followed" : "outside the loop"];
      const name =
        band.first === band.last ? `iteration ${band.first}` : `iterations ${band.first}..${band.last}`;
      return [`${name} of wave ${scene.followed}: ${clock.length(band.end - band.begin)}`];
    }
    case "unit":
      return [`at work, stalls aside, for ${percent(sharesAt(picture, lane, time)[lane.index])} ${bin}`];
    case "shared":
      return [`in use, stalls included, for ${percent(sharesAt(picture, lane, time)[lane.index])} ${bin}`];
    case "folded":
      return mixLines(page, picture, lane, time);
    default:
      return slotLines(page, picture, lane, time);
  }
}

/**
 * @param {Page} page
 * @param {Picture} picture
 * @param {Lane} lane
 * @param {number} time
 */
function whereAndWhen(page, picture, lane, time) {
  const isUntrusted = spansOf(picture.untrusted, lane).some((span) => holds(span, time));
  return [
    ...(isUntrusted ? ["not to be trusted: packets were lost while this wave ran"] : []),
    `${lane.group.label} ${lane.label} ${new Clock(page).moment(time)}`,
  ];
}

/**
 * @param {Page} page
 * @param {Scene} scene
 * @param {Lane} lane
 * @param {number} time
 */
export function describePoint(page, scene, lane, time) {
  return [...laneLines(page, scene, lane, time), ...whereAndWhen(page, scene.picture, lane, time)];
}

/**
 * The same for the cursor, which can be on one of several instructions of the same cycle.
 * @param {Page} page
 * @param {Scene} scene
 * @param {Lane} lane
 * @param {number} time
 */
export function describeCursor(page, scene, lane, time) {
  const { picture } = scene;
  const [id, ordinal] = page.state.at ?? [];
  const wave = lane.kind === "slot" || lane.kind === "wave" ? lane.waves.find((one) => one.id === id) : null;
  const index = wave && ordinal !== undefined ? ordinal - wave.first : -1;
  if (!wave || index < 0 || index >= wave.count) return describePoint(page, scene, lane, time);
  return [...instructionLines(page, picture, wave, index, time), ...whereAndWhen(page, picture, lane, time)];
}
