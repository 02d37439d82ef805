// The timeline of one engine: getting its picture, drawing it, and moving the view.

/** @import { Lane, Scene } from "att/lanes" */
/** @import { Page } from "att/state" */
/** @import { IterationBands, Picture } from "att/types" */
import { Clock } from "att/clock";
import { describeCursor } from "att/describe";
import { byId, make, setCutText, whenLookChanges } from "att/dom";
import { Painter } from "att/draw";
import { counted } from "att/format";
import { MAX_MARKER_DEPTH, layOut } from "att/lanes";
import { LaneStack } from "att/stack";

const MIN_VIEW_CYCLES = 16;
const GROWING_POLL_MS = 300;
const RANGE_OPACITY = 0.2;
const LOSS_PIXELS = 2;
const PINNED_BORDER_PIXELS = 2;

export class Timeline {
  /** @param {Page} page */
  constructor(page) {
    this.page = page;
    this.panel = byId("timeline", HTMLElement);
    this.axis = byId("axis", HTMLCanvasElement);
    this.readout = byId("readout", HTMLElement);
    this.pinned = new LaneStack(page, "pinned");
    this.others = new LaneStack(page, "lanes");
    /** @type {?Picture} */
    this.picture = null;
    /** The view that it was asked for. @type {[number, number]} */
    this.pictureView = [0, 0];
    /** The iterations of the followed wave, and which wave and loop they are of. @type {IterationBands} */
    this.iterations = { bands: [], note: null };
    this.iterationsOf = "";
    /** The range that is being dragged. @type {?[number, number]} */
    this.dragged = null;
    this.wantsCursorShown = false;
    /** The engine whose picture it has. */
    this.engine = page.engine;
    this.timer = 0;
    this.isDrawDue = false;
    this.fetchPicture = oneAtATime(() => this.askForPicture());
    this.fetchIterations = oneAtATime(() => this.askForIterations());

    page.watch(["cursor", "lane", "at"], () => {
      this.wantsCursorShown = true;
      setCutText(this.readout, "");
    });
    page.watch(["engine", "view", "tab"], () => this.fetch());
    page.watch(["at", "wave", "filter"], () => this.fetchIterations());
    page.watch(["range", "cursor", "lane", "at", "wave", "key", "clock", "pinned", "folded", "height"], () =>
      this.drawSoon(),
    );
    page.watch(["clock", "height", "range"], () => this.showControls());
    whenLookChanges(this.panel, () => this.fetch());
    const clock = byId("clock", HTMLSelectElement);
    clock.addEventListener("change", () => page.go({ clock: clock.value }));
  }

  /** @returns {[number, number]} */
  get whole() {
    const { begin, end } = this.page.engine ?? { begin: 0, end: 0 };
    return [begin, Math.max(end, begin + MIN_VIEW_CYCLES)];
  }

  /** @returns {[number, number]} */
  get view() {
    return this.page.state.view ?? this.whole;
  }

  /** All lanes, from the top down. */
  get lanes() {
    return [...this.pinned.lanes, ...this.others.lanes];
  }

  /** The id of the wave at the cursor, or else of the first in view. */
  get followed() {
    const { at, wave } = this.page.state;
    const [from, to] = this.view;
    const first = this.picture?.waves.find((one) => one.count > 0 && one.begin < to && one.end > from);
    return at?.[0] ?? wave ?? first?.id ?? null;
  }

  /** The index of the loop whose iterations are shown: the one that the listing keeps to, or else the hottest. */
  get loop() {
    const [kind, index] = this.page.state.filter.split(":");
    const loops = this.page.dispatch?.listing.loops ?? [];
    if (kind === "loop" && index in loops) return Number(index);
    return loops.length ? 0 : null;
  }

  /** @returns {?Scene} */
  get scene() {
    const { picture, followed } = this;
    const isCurrent = this.iterationsOf === `${followed} ${this.loop}`;
    return picture && { picture, followed, iterations: isCurrent ? this.iterations.bands : [] };
  }

  /** Asks for a new picture, and meanwhile draws the last one in its new place. */
  async fetch() {
    if (this.engine !== this.page.engine) {
      this.engine = this.page.engine;
      this.picture = null;
      this.iterationsOf = "";
      setCutText(this.readout, "");
    }
    this.panel.ariaBusy = "true";
    clearTimeout(this.timer);
    this.drawSoon();
    if (!(await this.fetchPicture())) return;
    this.fetchIterations();
    if (this.picture?.is_growing) this.timer = setTimeout(() => this.fetch(), GROWING_POLL_MS);
    else this.panel.ariaBusy = String(this.page.isLoading);
  }

  async askForPicture() {
    const { subject, backend } = this.page;
    const { view } = this;
    const picture = subject && (await backend.picture(subject, view, Math.max(1, this.axis.clientWidth)));
    if (subject?.engine !== this.page.subject?.engine) return;
    this.picture = picture;
    this.pictureView = view;
    this.draw();
  }

  async askForIterations() {
    const { subject, backend } = this.page;
    const { followed, loop } = this;
    if (!subject || followed === null || loop === null) return;
    const iterations = await backend.iterations(subject, loop, followed, this.view);
    if (subject.engine !== this.page.engine) return;
    this.iterations = iterations;
    this.iterationsOf = `${followed} ${loop}`;
    this.draw();
  }

  showControls() {
    const { dispatch, capture, state } = this.page;
    const select = byId("clock", HTMLSelectElement);
    select.disabled = !dispatch?.cycles_per_microsecond;
    select.value = select.disabled ? "cycles" : state.clock;
    select.title = select.disabled ? "This trace has no readings of real time." : "Unit of time (u)";
    byId("axis-label", HTMLElement).textContent = `${new Clock(this.page).unit} from the start`;
    byId("tall", HTMLElement).ariaPressed = String(state.height === "tall");
    byId("zoom-range", HTMLButtonElement).disabled = !state.range;
    const classes = (capture?.classes ?? []).filter(([name]) => dispatch?.summary.time_cycles[name]);
    const swatches = classes.flatMap(([name, label]) => {
      const swatch = make("i", "");
      swatch.style.background = `var(--${name})`;
      return [swatch, label.replace(/^(waiting on|at) /, "")];
    });
    byId("legend", HTMLElement).replaceChildren(...swatches);
  }

  /** Draws once for all the changes of one step, and only after any question to the server is on its way. */
  drawSoon() {
    this.isDrawDue = true;
    queueMicrotask(() => this.isDrawDue && this.draw());
  }

  draw() {
    this.isDrawDue = false;
    const { page, view, scene } = this;
    const clock = new Clock(page);
    // The note takes room from the lanes, so it comes first.
    setCutText(byId("timeline-note", HTMLElement), this.note(clock));
    const room = this.panel.clientHeight - (page.state.pinned ? PINNED_BORDER_PIXELS : 0);
    const lanes = scene && layOut(scene, page.state, this.loop !== null, room);
    this.pinned.take(lanes?.pinned ?? []);
    this.pinned.element.hidden = !lanes?.pinned.length;
    this.others.take(lanes?.others ?? []);
    this.panel.dataset.view = view.join(" ");

    if (this.axis.clientWidth === 0) return;
    const axis = new Painter(this.axis, view);
    if (page.engine) axis.axis(clock);
    this.drawMarks(axis);
    for (const stack of [this.pinned, this.others]) {
      if (!scene || !stack.lanes.length) continue;
      const painter = new Painter(stack.canvas, view);
      for (const lane of stack.lanes) painter.lane(scene, lane, page.state.key, clock);
      this.drawMarks(painter);
    }
    this.describeCursor();
  }

  /** @param {Painter} painter */
  drawMarks(painter) {
    const { range, cursor } = this.page.state;
    const measured = this.dragged ?? range;
    if (measured) painter.shade(measured, "accent", RANGE_OPACITY, 1);
    for (const time of this.picture?.losses ?? []) painter.shade([time, time], "loss", 1, LOSS_PIXELS);
    if (cursor !== null) painter.shade([cursor, cursor], "accent", 1, 1);
  }

  /** @param {Clock} clock */
  note(clock) {
    const { picture, page } = this;
    if (page.engine?.traced_cu === null) {
      return "No wave of this dispatch ran on this engine's traced compute unit, so it has no instructions.";
    }
    const losses = picture?.losses.length;
    const notes = [
      this.dragged && clock.range(this.dragged),
      losses &&
        `Packets were lost ${counted(losses, "time")}, at the red lines. Red hatching is not to be trusted.`,
      picture?.other_waves.length && "Grey hatching marks waves of other dispatches.",
      picture?.note,
      picture?.signals_note,
      picture?.markers.some((marker) => marker[4] >= MAX_MARKER_DEPTH) &&
        `Markers within more than ${MAX_MARKER_DEPTH} others have no lane.`,
      this.iterations.note,
    ];
    return notes.filter(Boolean).join(" ");
  }

  /** @returns {Lane | undefined} */
  get cursorLane() {
    const { lane, at } = this.page.state;
    const { lanes } = this;
    const hasWave = (/** @type {Lane} */ one) => one.waves.some((wave) => wave.id === at?.[0]);
    return (
      lanes.find((one) => one.id === lane) ??
      lanes.find((one) => one.kind === "slot" && hasWave(one)) ??
      lanes.find((one) => one.kind === "wave" && hasWave(one))
    );
  }

  /** What has been said of the cursor stays while the picture is of other times. */
  describeCursor() {
    const { scene, cursorLane, page } = this;
    const { cursor } = page.state;
    const [from, to] = this.pictureView;
    if (!scene || cursor === null || !cursorLane || cursor < from || cursor >= to) return;
    const hasInstruction = page.state.at && page.state.at[1] >= 0;
    if (hasInstruction && !scene.picture.sites.length && this.readout.textContent) return;
    setCutText(this.readout, describeCursor(page, scene, cursorLane, cursor).join(" · "));
    if (this.wantsCursorShown) this.others.reveal(cursorLane);
    this.wantsCursorShown = false;
  }

  /** @param {number} x On the screen. */
  timeAt(x) {
    const [from, to] = this.view;
    const { left, width } = this.axis.getBoundingClientRect();
    return Math.floor(from + (Math.max(0, Math.min(width, x - left)) / width) * (to - from));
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
   * @param {?number} fixed The time that stays in its place. Without one it is the cursor's, or else the middle.
   */
  zoom(factor, fixed) {
    const [from, to] = this.view;
    const cursor = this.page.state.cursor ?? -Infinity;
    const centre = fixed ?? (from <= cursor && cursor < to ? cursor : (from + to) / 2);
    this.show(centre - (centre - from) * factor, (to - from) * factor);
  }

  /** @param {number} share Of the view. */
  pan(share) {
    const [from, to] = this.view;
    this.show(from + Math.sign(share) * Math.max(1, Math.abs(share) * (to - from)), to - from);
  }
}

/**
 * A function that runs `work` unless that is under way, and otherwise has it run once more afterwards. Only the call
 * that did the running returns true.
 * @param {() => Promise<void>} work
 */
function oneAtATime(work) {
  let isRunning = false;
  let isStale = false;
  return async () => {
    isStale = true;
    if (isRunning) return false;
    isRunning = true;
    try {
      while (isStale) {
        isStale = false;
        await work();
      }
    } finally {
      isRunning = false;
    }
    return true;
  };
}
