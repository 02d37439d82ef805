// Moving the cursor: from lane to lane, along its wave, and to the executions of an instruction.

/** @import { Search } from "att/backend" */
/** @import { Code } from "att/code" */
/** @import { Lane } from "att/lanes" */
/** @import { State } from "att/state" */
/** @import { Timeline } from "att/timeline" */
/** @import { Execution } from "att/types" */
import { instructionsOf } from "att/decode";
import { setCutText } from "att/dom";
import { choosing } from "att/filter";
import { instructionAt, waveAt } from "att/lanes";
import { toggled } from "att/state";

/** An execution is shown with at least this many cycles around it, and in a view of so many times its length. */
const MIN_SHOWN_CYCLES = 600;
const SHOWN_LENGTHS = 4;

/** @type {Search} */
const ANY = {
  key: null,
  wave: null,
  least_stall: 0,
  time: 0,
  after_wave: -1,
  after_ordinal: -1,
  is_backward: false,
};

/**
 * A view of so many cycles that has the start of `execution` and, if it can, all of it.
 * @param {Execution} execution
 * @param {number} cycles
 * @returns {[number, number]}
 */
function around({ time, duration }, cycles) {
  const margin = Math.max(cycles / 8, (cycles - duration) / 2);
  const from = Math.round(time - margin);
  return [from, from + cycles];
}

/**
 * @param {Execution} execution
 * @returns {Partial<State>}
 */
function onExecution({ time, wave, ordinal }) {
  return { cursor: time, at: [wave, ordinal], lane: "" };
}

export class Cursor {
  /**
   * @param {Timeline} timeline
   * @param {Code} code
   */
  constructor(timeline, code) {
    this.timeline = timeline;
    this.code = code;
    this.page = timeline.page;
    /** Each step begins where the one before has ended, however fast the keys come. @type {Promise<void>} */
    this.steps = Promise.resolve();
  }

  /** @param {() => Promise<void>} step */
  queue(step) {
    this.steps = this.steps.then(step, step);
    return this.steps;
  }

  /**
   * The changes that put it on a point of a lane.
   * @param {Lane} lane
   * @param {number} time
   * @returns {Partial<State>}
   */
  onPoint(lane, time) {
    const changes = { lane: lane.id, cursor: time };
    const wave = waveAt(lane, time);
    if (!wave) return { ...changes, at: this.page.state.at && [this.page.state.at[0], -1] };
    const index = instructionAt(wave, time);
    if (index === null) return { ...changes, at: [wave.id, -1] };
    const key = this.timeline.picture?.sites[instructionsOf(wave).site[index]][0] ?? "";
    return { ...changes, at: [wave.id, wave.first + index], ...choosing(this.code, key) };
  }

  /**
   * A click on an iteration also chooses it.
   * @param {Lane} lane
   * @param {number} time
   */
  click(lane, time) {
    const { scene } = this.timeline;
    const band = scene?.iterations.find(({ begin, end }) => begin <= time && time < end);
    const changes = this.onPoint(lane, time);
    if (lane.kind !== "iterations" || !scene || !band) return this.page.go(changes);
    this.page.go({ ...changes, range: [band.begin, band.end], wave: scene.followed });
  }

  /** What Enter does: it chooses the iteration or the wave at the cursor. */
  choose() {
    const { cursorLane } = this.timeline;
    const { cursor } = this.page.state;
    if (cursorLane?.kind === "iterations" && cursor !== null) this.click(cursorLane, cursor);
    else this.chooseWave();
  }

  chooseWave() {
    const { at, wave } = this.page.state;
    this.page.go({ wave: at && at[0] !== wave ? at[0] : null });
  }

  togglePinned() {
    const lane = this.timeline.cursorLane;
    if (lane && lane.kind !== "folded") this.page.go({ pinned: toggled(this.page.state.pinned, lane.id) });
  }

  toggleFolded() {
    const lane = this.timeline.cursorLane;
    if (!lane) return;
    this.page.go({ folded: toggled(this.page.state.folded, lane.group.id) });
    const first = this.timeline.others.lanes.find((one) => one.group.id === lane.group.id);
    if (first) this.page.nudge({ lane: first.id, cursor: this.timeInView() });
  }

  /** Its time if that is in view, and otherwise the middle. */
  timeInView() {
    const [from, to] = this.timeline.view;
    const time = this.page.state.cursor ?? -Infinity;
    return from <= time && time < to ? time : Math.floor((from + to) / 2);
  }

  /**
   * Moves it to the next lane up or down.
   * @param {number} direction
   */
  moveAcross(direction) {
    const { lanes, cursorLane } = this.timeline;
    const current = cursorLane ? lanes.indexOf(cursorLane) : -1;
    const lane = lanes.at(current < 0 ? Math.min(0, direction) : (current + direction) % lanes.length);
    if (lane) this.page.nudge(this.onPoint(lane, this.timeInView()));
  }

  /**
   * Puts one end of the range at it.
   * @param {0 | 1} end
   */
  markRange(end) {
    const time = this.page.state.cursor ?? this.timeline.view[end];
    const [from, to] = this.page.state.range ?? this.timeline.view;
    this.page.go({ range: end === 0 ? [time, Math.max(to, time + 1)] : [Math.min(from, time - 1), time] });
  }

  /**
   * The place from which a search goes on. The cursor can be anywhere within its instruction, or in the gap before it.
   * @param {boolean} isBackward
   * @returns {Search}
   */
  origin(isBackward) {
    const { cursor, at } = this.page.state;
    const [from, to] = this.timeline.view;
    const [id, ordinal] = at ?? [-1, -1];
    const wave = this.timeline.picture?.waves.find((one) => one.id === id);
    const start = wave && ordinal >= 0 ? instructionsOf(wave).time[ordinal - wave.first] : undefined;
    const time = start ?? cursor ?? (isBackward ? to : from - 1);
    return { ...ANY, time, after_wave: id, after_ordinal: ordinal, is_backward: isBackward };
  }

  /**
   * Moves it to its wave's next or previous instruction. The view follows, at the same zoom.
   * @param {boolean} isBackward
   */
  moveAlong(isBackward) {
    return this.queue(async () => {
      const { subject, backend, state } = this.page;
      const wave = this.timeline.followed;
      if (!subject || wave === null) return;
      const { execution, note } = await backend.find(subject, { ...this.origin(isBackward), wave });
      const lack = `Wave ${wave} has no ${isBackward ? "earlier" : "later"} instruction.`;
      if (!execution) return setCutText(this.timeline.readout, note ?? lack);
      const [from, to] = this.timeline.view;
      const isInView = from <= execution.time && execution.time < to;
      this.page.nudge({
        ...onExecution(execution),
        ...choosing(this.code, execution.key ?? ""),
        view: isInView ? state.view : around(execution, to - from),
      });
    });
  }

  /**
   * Moves it to the next or previous execution of the chosen instruction.
   * @param {boolean} isBackward
   */
  moveToExecution(isBackward) {
    return this.queue(async () => {
      const { subject, backend, state } = this.page;
      const { key, wave, view } = state;
      if (!subject || !key) return;
      const { execution, note } = await backend.find(subject, { ...this.origin(isBackward), key, wave });
      const lack = `This engine has no ${isBackward ? "earlier" : "later"} execution of it.`;
      if (!execution) return setCutText(this.timeline.readout, note ?? lack);
      const cycles = Math.max(MIN_SHOWN_CYCLES, SHOWN_LENGTHS * execution.duration);
      const isClose = view && view[1] - view[0] <= SHOWN_LENGTHS * cycles;
      const isInView = isClose && view[0] <= execution.time && execution.time + execution.duration <= view[1];
      this.page.go({
        ...onExecution(execution),
        view: isInView ? view : around(execution, isClose ? view[1] - view[0] : cycles),
      });
    });
  }

  /**
   * Chooses an instruction, and shows a typical execution: one from the middle of the dispatch that stalls at
   * least as long as the mean one.
   * @param {string} key
   * @param {Partial<State>} more Further changes.
   * @param {number} leastCycles How much of the timeline to show around it.
   */
  async showMoment(key, more = {}, leastCycles = MIN_SHOWN_CYCLES) {
    const { page } = this;
    const { dispatch, engine } = page;
    if (!dispatch || !engine) return;
    const figures = this.code.byKey.get(key)?.figures;
    const meanStall = figures ? Math.floor(figures.stall / Math.max(1, figures.hits)) : 0;
    const shown = { ...choosing(this.code, key), tab: "timeline", wave: null, range: null, ...more };
    const engines = [
      engine,
      ...dispatch.engines.filter((other) => other !== engine && other.traced_cu !== null),
    ];
    for (const stall of [meanStall, 0]) {
      for (const tried of engines) {
        const middle = Math.round((tried.begin + tried.end) / 2);
        for (const isBackward of [false, true]) {
          const search = { ...ANY, key, least_stall: stall, time: middle, is_backward: isBackward };
          const { execution } = await page.backend.find({ dispatch, engine: tried }, search);
          if (dispatch !== page.dispatch) return;
          if (!execution) continue;
          const view = around(
            execution,
            Math.round(Math.max(leastCycles, SHOWN_LENGTHS * execution.duration)),
          );
          return page.go({
            ...onExecution(execution),
            engine: dispatch.engines.indexOf(tried),
            view,
            ...shown,
          });
        }
      }
    }
    page.go(shown);
  }
}
