// The timeline of one engine: getting its picture, and answering the pointer and the keys.

/** @import { Picture, PageWave } from "att/types" */
/** @import { Lane } from "att/lanes" */
/** @import { Page, State } from "att/state" */
import { describe } from "att/cursor";
import { instructionsOf } from "att/decode";
import { byId, isTyping, make, setCutText } from "att/dom";
import { Painter } from "att/draw";
import { grouped } from "att/format";
import { instructionAt, layOut, waveAt } from "att/lanes";

const MIN_VIEW_CYCLES = 16;
const ZOOM_STEP = 2;
const PAN_STEP = 0.25;
const WHEEL_PIXELS_PER_STEP = 200;
const DRAG_PIXELS = 4;
const GROWING_POLL_MS = 400;

export class Timeline {
  /** @param {Page} page */
  constructor(page) {
    this.page = page;
    this.panel = byId("timeline", HTMLElement);
    this.canvas = byId("lanes", HTMLCanvasElement);
    this.readout = byId("readout", HTMLElement);
    /** @type {?Picture} */
    this.picture = null;
    /** @type {Lane[]} */
    this.lanes = [];
    /** Where the pointer went down, and the range since. @type {?{x: number, range: ?[number, number]}} */
    this.drag = null;
    this.isFetching = false;
    this.isStale = false;
    this.timer = 0;
    this.wantsCursorShown = false;

    page.watch(["dispatch", "engine"], () => (this.picture = null));
    page.watch(["dispatch", "engine", "cursor"], () => setCutText(this.readout, ""));
    page.watch(["cursor"], () => (this.wantsCursorShown = true));
    page.watch(["dispatch", "engine", "view", "tab"], () => this.fetch());
    page.watch(["range", "cursor", "wave", "key"], () => this.draw());
    new ResizeObserver(() => this.fetch()).observe(this.panel);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw());
    this.listenToPointer();
    addEventListener("keydown", (event) => this.takeKey(event));
    byId("zoom-in", HTMLElement).addEventListener("click", () => this.zoom(1 / ZOOM_STEP));
    byId("zoom-out", HTMLElement).addEventListener("click", () => this.zoom(ZOOM_STEP));
    byId("zoom-all", HTMLElement).addEventListener("click", () => page.go({ view: null }));
    byId("zoom-range", HTMLElement).addEventListener("click", () => page.go({ view: page.state.range }));
  }

  /** @returns {[number, number]} */
  get whole() {
    const { engine, standIn } = this.page;
    const [begin, end] =
      engine && engine !== standIn ? [engine.begin, engine.end] : (this.picture?.extent ?? [0, 1]);
    return [begin, Math.max(end, begin + MIN_VIEW_CYCLES)];
  }

  /** @returns {[number, number]} */
  get view() {
    return this.page.state.view ?? this.whole;
  }

  /** Asks for one picture at a time, and meanwhile draws the last one in its new place. */
  async fetch() {
    this.isStale = true;
    this.panel.ariaBusy = "true";
    this.draw();
    if (this.isFetching) return;
    this.isFetching = true;
    clearTimeout(this.timer);
    try {
      while (this.isStale) {
        this.isStale = false;
        const { engine, standIn, state } = this.page;
        const view = engine === standIn ? state.view : this.view;
        const picture =
          engine && (await this.page.backend.picture(engine, view, Math.max(1, this.canvas.clientWidth)));
        if (engine === this.page.engine) this.picture = picture;
        this.draw();
      }
    } finally {
      this.isFetching = false;
    }
    if (this.picture?.is_growing) this.timer = setTimeout(() => this.fetch(), GROWING_POLL_MS);
    else this.panel.ariaBusy = "false";
  }

  /** @returns {PageWave | undefined} */
  get cursorWave() {
    return this.picture?.waves.find((wave) => wave.id === this.page.state.cursor?.[1]);
  }

  draw() {
    const { picture, page, view } = this;
    const { range, cursor, key } = page.state;
    const loopHead = page.dispatch?.loops[0]?.head_key;
    const isShown = (/** @type {PageWave} */ wave) =>
      wave.count > 0 && wave.begin < view[1] && wave.end > view[0];
    const followed = this.cursorWave ?? picture?.waves.find(isShown);
    this.lanes = picture ? layOut(picture, followed, loopHead !== undefined, this.panel.clientHeight) : [];
    const labels = this.lanes.map((lane) => {
      const label = make("div", lane.kind);
      setCutText(label, lane.label);
      label.classList.toggle(
        "chosen",
        lane.kind === "slot" && lane.waves.some((one) => one.id === cursor?.[1]),
      );
      label.style.height = `${lane.height}px`;
      return label;
    });
    byId("lane-labels", HTMLElement).replaceChildren(...labels);
    this.canvas.style.height = `${this.lanes.reduce((height, lane) => height + lane.height, 0)}px`;
    this.canvas.dataset.view = view.join(" ");
    byId("zoom-range", HTMLButtonElement).disabled = !range;
    setCutText(byId("timeline-note", HTMLElement), this.note());

    new Painter(byId("axis", HTMLCanvasElement), view).axis();
    const painter = new Painter(this.canvas, view);
    if (!picture || painter.width === 0) return;
    for (const lane of this.lanes) painter.lane(picture, lane, key, loopHead);
    const measured = this.drag?.range ?? range;
    if (measured) painter.shade(measured, 0.2);
    if (cursor) painter.shade([cursor[0], cursor[0]], 1);
    this.describeCursor();
  }

  note() {
    const { picture, page } = this;
    if (page.engine?.traced_cu === null && page.dispatch) {
      return "No wave of this dispatch ran on this engine's traced compute unit, so it has no instructions.";
    }
    const measured = this.drag?.range ?? page.state.range;
    const length =
      measured && `Range: ${grouped(measured[1] - measured[0])} cycles from ${grouped(measured[0])}.`;
    const hint =
      picture && !picture.sites.length && !picture.note && "Zoom in for single instructions and iterations.";
    const notes = [
      length,
      picture?.note,
      hint,
      picture?.signals_note,
      picture?.counters.length && "Counters are the last lanes.",
    ].filter(Boolean);
    return notes.join(" ") || "Drag to measure, Ctrl and wheel to zoom, ? for keys.";
  }

  describeCursor() {
    const { picture, cursorWave } = this;
    const { cursor } = this.page.state;
    const lane = this.lanes.find(
      (one) => one.kind === "slot" && cursorWave && one.waves.includes(cursorWave),
    );
    if (!picture || !cursor || !lane) return;
    setCutText(this.readout, describe(this.page, picture, lane, cursor[0]));
    const isHidden =
      lane.top < this.panel.scrollTop ||
      lane.top + lane.height > this.panel.scrollTop + this.panel.clientHeight;
    if (this.wantsCursorShown && isHidden) this.panel.scrollTop = lane.top - this.panel.clientHeight / 2;
    this.wantsCursorShown = false;
  }

  /** @param {number} x */
  timeAt(x) {
    const [from, to] = this.view;
    const { left, width } = this.canvas.getBoundingClientRect();
    return Math.floor(from + (Math.max(0, Math.min(width, x - left)) / width) * (to - from));
  }

  /** @param {MouseEvent} event */
  laneAt(event) {
    const y = event.clientY - this.canvas.getBoundingClientRect().top;
    return this.lanes.find((lane) => lane.top <= y && y < lane.top + lane.height);
  }

  /**
   * @param {number} from
   * @param {number} cycles
   */
  show(from, cycles) {
    const [begin, end] = this.whole;
    const length = Math.round(Math.max(MIN_VIEW_CYCLES, cycles));
    const first = Math.round(Math.max(begin, Math.min(from, end - length)));
    this.page.nudge({ view: length >= end - begin ? null : [first, first + length] });
  }

  /**
   * @param {number} factor
   * @param {number} [fixed] The time that stays in its place: by default the cursor's, or else the middle.
   */
  zoom(factor, fixed) {
    const [from, to] = this.view;
    const cursor = this.page.state.cursor?.[0] ?? -Infinity;
    const centre = fixed ?? (from <= cursor && cursor < to ? cursor : (from + to) / 2);
    this.show(centre - (centre - from) * factor, (to - from) * factor);
  }

  /** @param {number} share */
  pan(share) {
    const [from, to] = this.view;
    this.show(from + Math.sign(share) * Math.max(1, Math.abs(share) * (to - from)), to - from);
  }

  /**
   * @param {PageWave} wave
   * @param {number} time
   * @returns {Partial<State>}
   */
  cursorOn(wave, time) {
    const found = instructionAt(wave, time);
    if (!found) return { cursor: [time, wave.id] };
    const key = this.picture?.sites[found.all.site[found.index]][0] || null;
    return { cursor: [found.all.start[found.index], wave.id], key };
  }

  listenToPointer() {
    const { canvas, page } = this;
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      this.drag = { x: event.clientX, range: null };
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      const time = this.timeAt(event.clientX);
      if (this.drag && (this.drag.range || Math.abs(event.clientX - this.drag.x) >= DRAG_PIXELS)) {
        const start = this.timeAt(this.drag.x);
        this.drag.range = [Math.min(start, time), Math.max(start, time, Math.min(start, time) + 1)];
        this.draw();
      }
      const lane = this.laneAt(event);
      if (lane && this.picture) setCutText(this.readout, describe(page, this.picture, lane, time));
    });
    canvas.addEventListener("pointercancel", () => (this.drag = null));
    canvas.addEventListener("pointerup", (event) => {
      const { drag } = this;
      this.drag = null;
      const lane = this.laneAt(event);
      const time = this.timeAt(event.clientX);
      const wave = lane?.kind === "slot" && waveAt(lane, time);
      if (drag?.range) page.go({ range: drag.range });
      else if (drag && wave) page.go(this.cursorOn(wave, time));
    });
    canvas.addEventListener("dblclick", () => page.go({ wave: page.state.cursor?.[1] ?? null }));
    // The wheel by itself scrolls, as everywhere else.
    canvas.addEventListener(
      "wheel",
      (event) => {
        const isSideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
        if (event.ctrlKey || event.metaKey)
          this.zoom(ZOOM_STEP ** (event.deltaY / WHEEL_PIXELS_PER_STEP), this.timeAt(event.clientX));
        else if (isSideways) this.pan((event.deltaX || event.deltaY) / canvas.clientWidth);
        else return;
        event.preventDefault();
      },
      { passive: false },
    );
  }

  /**
   * Moves the cursor to the wave that runs in the next lane up or down.
   * @param {number} direction
   */
  moveAcross(direction) {
    const [from, to] = this.view;
    const known = this.page.state.cursor?.[0] ?? -Infinity;
    const time = from <= known && known < to ? known : Math.floor((from + to) / 2);
    const waves = this.lanes.flatMap((lane) => (lane.kind === "slot" && waveAt(lane, time)) || []);
    const current = waves.findIndex((one) => one === this.cursorWave);
    const wave = waves.at(current < 0 ? Math.min(0, direction) : (current + direction) % waves.length);
    if (wave) this.page.nudge({ ...this.cursorOn(wave, time), cursor: [time, wave.id] });
  }

  /**
   * Moves the cursor to its wave's next or previous instruction.
   * @param {number} direction
   */
  moveAlong(direction) {
    const wave = this.cursorWave;
    const { cursor } = this.page.state;
    if (!wave || !cursor) return this.moveAcross(1);
    const all = instructionsOf(wave);
    const current = all.indexAt(cursor[0]);
    const time = direction > 0 ? all.start[current + 1] : all.before(current) - 1;
    if (time !== undefined && time >= all.from) this.page.nudge(this.cursorOn(wave, time));
    const [from, to] = this.view;
    if (time === undefined || time < from || time >= to) this.pan(direction * PAN_STEP);
  }

  /**
   * Puts one end of the range at the cursor.
   * @param {0 | 1} end
   */
  markRange(end) {
    const time = this.page.state.cursor?.[0] ?? this.view[end];
    const [from, to] = this.page.state.range ?? this.view;
    this.page.go({ range: end === 0 ? [time, Math.max(to, time + 1)] : [Math.min(from, time - 1), time] });
  }

  /** @param {KeyboardEvent} event */
  takeKey(event) {
    /** @type {Record<string, () => void>} */
    const actions = {
      "+": () => this.zoom(1 / ZOOM_STEP),
      "=": () => this.zoom(1 / ZOOM_STEP),
      "-": () => this.zoom(ZOOM_STEP),
      0: () => this.page.go({ view: null }),
      z: () => this.page.go({ view: this.page.state.range ?? this.page.state.view }),
      ArrowLeft: () => this.pan(-PAN_STEP),
      ArrowRight: () => this.pan(PAN_STEP),
      ArrowUp: () => this.moveAcross(-1),
      ArrowDown: () => this.moveAcross(1),
      ",": () => this.moveAlong(-1),
      ".": () => this.moveAlong(1),
      "[": () => this.markRange(0),
      "]": () => this.markRange(1),
    };
    const action = actions[event.key];
    // Other panels have their own use for the arrows.
    const isMeant = event.key.startsWith("Arrow") ? event.target === this.panel : !isTyping(event);
    if (!action || !isMeant || event.metaKey || event.ctrlKey !== event.altKey) return;
    event.preventDefault();
    action();
  }
}
