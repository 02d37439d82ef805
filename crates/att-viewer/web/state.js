// What is being looked at. It lives in the address, so that reload, Back and a shared link work.

/** @import { Backend, Subject } from "att/backend" */
/** @import { CapturePage, DispatchPage, EnginePage } from "att/types" */

/**
 * @typedef {object} State
 * @property {string} dispatch Its id. Without one, the first.
 * @property {?number} engine Without one, the first that has instructions.
 * @property {?[number, number]} view The cycles that the timeline shows, unless it shows all.
 * @property {?[number, number]} range The cycles that are measured.
 * @property {?number} cursor The cycle at the cursor.
 * @property {string} lane The lane at the cursor.
 * @property {?[number, number]} at The wave at the cursor, and which of its instructions that is, or -1.
 * @property {?number} wave The wave that the listing is about.
 * @property {string} key The chosen instruction.
 * @property {?[number, number]} line The chosen file and source line, unless they follow from the instruction.
 * @property {string} query
 * @property {string} filter Which instructions are listed, as `att/filter` spells it.
 * @property {string} sort
 * @property {string} tab
 * @property {string} clock The unit of time.
 * @property {string} pinned The ids of some lanes, with commas between them.
 * @property {string} folded Those of some groups of lanes, likewise.
 * @property {string} height Of the lanes: `fit` or `tall`.
 * @property {string} changeQuery
 * @property {string} changeSort
 */

/** @type {State} */
const START = {
  dispatch: "",
  engine: null,
  view: null,
  range: null,
  cursor: null,
  lane: "",
  at: null,
  wave: null,
  key: "",
  line: null,
  query: "",
  filter: "",
  sort: "address",
  tab: "timeline",
  clock: "cycles",
  pinned: "",
  folded: "",
  height: "fit",
  changeQuery: "",
  changeSort: "change",
};

const NAMES = /** @type {(keyof State)[]} */ (Object.keys(START));

/** Browsers refuse to replace the address many times a second. */
const REPLACE_DELAY_MS = 150;

/** @returns {State} */
function fromAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  /** @param {string} name */
  const numbers = (name) => (given.get(name) ?? "x").split("_").map(Number);
  /** @param {string} name */
  const number = (name) => numbers(name).find((one) => Number.isSafeInteger(one) && one >= 0) ?? null;
  /** @type {(name: string, isOrdered: boolean) => ?[number, number]} */
  const pair = (name, isOrdered) => {
    const [first, second] = numbers(name);
    const isPair = Number.isSafeInteger(first) && Number.isSafeInteger(second);
    return isPair && (first < second || !isOrdered) ? [first, second] : null;
  };
  const texts = [...given].filter(([name]) => typeof START[/** @type {keyof State} */ (name)] === "string");
  return {
    ...START,
    ...Object.fromEntries(texts),
    engine: number("engine"),
    view: pair("view", true),
    range: pair("range", true),
    cursor: number("cursor"),
    at: pair("at", false),
    wave: number("wave"),
    line: pair("line", false),
  };
}

/** @param {unknown} value */
function inWords(value) {
  return Array.isArray(value) ? value.join("_") : String(value);
}

/** The data, and the part of it that is being looked at. */
export class Page {
  /** @param {Backend} backend */
  constructor(backend) {
    this.backend = backend;
    /** @type {?CapturePage} */
    this.capture = null;
    /** @type {?DispatchPage} */
    this.dispatch = null;
    /** The id of the dispatch that was last asked for, and whether that is still on its way. */
    this.askedId = "";
    this.isLoading = true;
    this.state = fromAddress();
    /** @type {{names: string[], listener: () => unknown}[]} */
    this.listeners = [];
    this.timer = 0;
    addEventListener("popstate", () => {
      clearTimeout(this.timer);
      this.timer = 0;
      this.adopt(fromAddress());
    });
  }

  /** The row of the list of dispatches that is meant. */
  get entry() {
    const entries = this.capture?.dispatches ?? [];
    return entries.find((entry) => entry.id === this.state.dispatch) ?? entries.at(0);
  }

  /** @returns {?EnginePage} */
  get engine() {
    const engines = this.dispatch?.engines ?? [];
    const traced = engines.find((engine) => engine.traced_cu !== null);
    return engines[this.state.engine ?? -1] ?? traced ?? engines[0] ?? null;
  }

  /** @returns {?Subject} */
  get subject() {
    const { dispatch, engine } = this;
    return dispatch && engine && { dispatch, engine };
  }

  /**
   * Calls `listener` whenever the data or one of these fields changes.
   * @param {(keyof State)[]} names
   * @param {() => unknown} listener
   */
  watch(names, listener) {
    this.listeners.push({ names, listener });
  }

  /** Tells every listener that the data has changed. */
  refresh() {
    for (const { listener } of this.listeners) listener();
  }

  /** @param {CapturePage} capture */
  takeCapture(capture) {
    this.capture = capture;
    return this.load();
  }

  /** Gets the dispatch that is meant. A provisional page of the same dispatch stays until then. */
  async load() {
    const id = this.entry?.id ?? "";
    this.askedId = id;
    if (this.dispatch?.id !== id) {
      this.dispatch = null;
      this.isLoading = true;
      this.refresh();
    }
    const dispatch = await this.backend.dispatch(id);
    if (id !== this.askedId) return;
    this.dispatch = dispatch;
    this.isLoading = false;
    this.refresh();
  }

  /**
   * A step that Back undoes.
   * @param {Partial<State>} changes
   */
  go(changes) {
    if (this.timer) this.replaceAddress();
    if (this.adopt(this.stateWith(changes))) this.record("pushState");
  }

  /**
   * One of many small steps, such as those of zooming.
   * @param {Partial<State>} changes
   */
  nudge(changes) {
    this.adopt(this.stateWith(changes));
    this.timer ||= setTimeout(() => this.replaceAddress(), REPLACE_DELAY_MS);
  }

  /**
   * @param {Partial<State>} changes
   * @returns {State}
   */
  stateWith(changes) {
    // The first dispatch of a provisional capture need not be the first of the whole.
    const dispatch = this.state.dispatch || this.askedId;
    const line = "key" in changes ? null : this.state.line;
    return { ...this.state, dispatch, line, ...changes };
  }

  /** @param {string} dispatch */
  goToDispatch(dispatch) {
    const { tab, clock, height } = this.state;
    this.go({ ...START, dispatch, tab, clock, height });
  }

  /**
   * Each engine has a clock of its own, so the zoom is kept as a time since the first launch.
   * @param {number} index
   * @returns {Partial<State>}
   */
  changesForEngine(index) {
    const shift = (this.dispatch?.engines[index].begin ?? 0) - (this.engine?.begin ?? 0);
    /** @type {(times: ?[number, number]) => ?[number, number]} */
    const moved = (times) => times && [times[0] + shift, times[1] + shift];
    return {
      engine: index,
      view: moved(this.state.view),
      range: moved(this.state.range),
      cursor: null,
      at: null,
      wave: null,
    };
  }

  replaceAddress() {
    clearTimeout(this.timer);
    this.timer = 0;
    this.record("replaceState");
  }

  /** @param {"pushState" | "replaceState"} method */
  record(method) {
    // A page inside a notebook has no address of its own.
    if (location.protocol !== "about:") history[method](null, "", this.address());
  }

  address() {
    const given = new URLSearchParams();
    for (const name of NAMES) {
      if (this.state[name] !== START[name]) given.set(name, inWords(this.state[name]));
    }
    return `#${given}`;
  }

  /**
   * Returns whether anything has changed.
   * @param {State} state
   */
  adopt(state) {
    /** @type {string[]} */
    const changed = NAMES.filter((name) => inWords(state[name]) !== inWords(this.state[name]));
    this.state = state;
    if (this.capture && this.entry?.id !== this.askedId) {
      this.load();
      return true;
    }
    for (const { names: watched, listener } of this.listeners) {
      if (watched.some((name) => changed.includes(name))) listener();
    }
    return changed.length > 0;
  }
}

/**
 * A list with commas between its ids, with `id` added or else taken out.
 * @param {string} list
 * @param {string} id
 */
export function toggled(list, id) {
  const ids = list.split(",").filter(Boolean);
  return (ids.includes(id) ? ids.filter((other) => other !== id) : [...ids, id]).join(",");
}
