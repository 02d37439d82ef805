// Times as the page shows them: from the dispatch's first launch on the engine, in cycles or microseconds.

/** @import { Page } from "att/state" */
import { grouped } from "att/format";

/** A cycle is about a two-thousandth of a microsecond. */
const MICROSECONDS = new Intl.NumberFormat("en-US", { maximumFractionDigits: 4 });

export class Clock {
  /** @param {Page} page */
  constructor({ dispatch, engine, state }) {
    const rate = state.clock === "microseconds" ? dispatch?.cycles_per_microsecond : null;
    /** The cycle of the trace that is shown as 0. */
    this.origin = engine?.begin ?? 0;
    this.cyclesPerUnit = rate ?? 1;
    this.unit = rate ? "µs" : "cycles";
  }

  /**
   * A number of cycles in the unit, without its name.
   * @param {number} cycles
   */
  amount(cycles) {
    return this.unit === "cycles" ? grouped(cycles) : MICROSECONDS.format(cycles / this.cyclesPerUnit);
  }

  /** @param {number} cycles */
  length(cycles) {
    return `${this.amount(cycles)} ${this.unit}`;
  }

  /**
   * With the trace's own cycle, which is what `--time` takes and `att dump` prints.
   * @param {number} time
   */
  moment(time) {
    return `at ${this.length(time - this.origin)} (trace cycle ${grouped(time)})`;
  }

  /** @param {[number, number]} range */
  range([from, to]) {
    return `${this.length(to - from)} from ${this.amount(from - this.origin)} (--time ${from}..${to - 1})`;
  }

  /**
   * Round times within `view`, at least `cycles` apart.
   * @param {[number, number]} view
   * @param {number} cycles
   */
  ticks([from, to], cycles) {
    const least = Math.max(1, cycles) / this.cyclesPerUnit;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = this.cyclesPerUnit * power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
    const first = Math.ceil((from - this.origin) / step);
    const count = Math.max(0, Math.ceil((to - this.origin) / step) - first);
    return Array.from({ length: count }, (_, index) => {
      const since = (first + index) * step || 0;
      return { time: this.origin + since, label: this.amount(since) };
    });
  }
}
