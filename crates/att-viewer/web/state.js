// What is being looked at. It lives in the address, so that reload, Back and a shared link work.

/** @import { Backend } from "att/backend" */
/** @import { CapturePage, DispatchPage, EnginePage } from "att/types" */

/**
 * @typedef {object} State
 * @property {number} dispatch
 * @property {?number} engine Without one, the first that has instructions.
 * @property {?[number, number]} view The cycles that the timeline shows, unless it shows all.
 * @property {?[number, number]} range The cycles that are measured.
 * @property {?[number, number]} cursor A cycle, and the wave that it is on.
 * @property {?number} wave The wave that the listing is about.
 * @property {?string} key The chosen instruction.
 * @property {string} query
 * @property {boolean} only Whether the listing has only what matches the query.
 * @property {string} unit
 * @property {string} sort
 * @property {string} tab
 */

/** @type {State} */
const START = {
  dispatch: 0,
  engine: null,
  view: null,
  range: null,
  cursor: null,
  wave: null,
  key: null,
  query: "",
  only: false,
  unit: "",
  sort: "address",
  tab: "timeline",
};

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
  return {
    dispatch: number("dispatch") ?? START.dispatch,
    engine: number("engine"),
    view: pair("view", true),
    range: pair("range", true),
    cursor: pair("cursor", false),
    wave: number("wave"),
    key: given.get("key"),
    query: given.get("query") ?? START.query,
    only: given.has("only"),
    unit: given.get("unit") ?? START.unit,
    sort: given.get("sort") ?? START.sort,
    tab: given.get("tab") ?? START.tab,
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
    /** Stands in for an engine until the first pass has found the dispatches. @type {?EnginePage} */
    this.standIn = null;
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

  /** @returns {DispatchPage | undefined} */
  get dispatch() {
    return this.capture?.dispatches[this.dispatchIndex];
  }

  get dispatchIndex() {
    return this.capture?.dispatches[this.state.dispatch] ? this.state.dispatch : 0;
  }

  /** @returns {?EnginePage} */
  get engine() {
    const engines = this.dispatch?.engines ?? [];
    const traced = engines.find((engine) => engine.traced_cu !== null);
    return engines[this.state.engine ?? -1] ?? traced ?? engines[0] ?? this.standIn;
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

  /**
   * A step that Back undoes.
   * @param {Partial<State>} changes
   */
  go(changes) {
    if (this.timer) this.replaceAddress();
    if (this.adopt({ ...this.state, ...changes })) this.record("pushState");
  }

  /**
   * One of many small steps, such as those of zooming.
   * @param {Partial<State>} changes
   */
  nudge(changes) {
    this.adopt({ ...this.state, ...changes });
    this.timer ||= setTimeout(() => this.replaceAddress(), REPLACE_DELAY_MS);
  }

  /** @param {number} dispatch */
  goToDispatch(dispatch) {
    this.go({ ...START, dispatch, tab: this.state.tab });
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
    for (const name of /** @type {(keyof State)[]} */ (Object.keys(START))) {
      if (this.state[name] !== START[name]) given.set(name, inWords(this.state[name]));
    }
    return `#${given}`;
  }

  /**
   * Returns whether anything has changed.
   * @param {State} state
   */
  adopt(state) {
    const names = /** @type {(keyof State)[]} */ (Object.keys(START));
    /** @type {string[]} */
    const changed = names.filter((name) => inWords(state[name]) !== inWords(this.state[name]));
    this.state = state;
    for (const { names: watched, listener } of this.listeners) {
      if (watched.some((name) => changed.includes(name))) listener();
    }
    return changed.length > 0;
  }
}
