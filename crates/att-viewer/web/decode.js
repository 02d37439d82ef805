// Unpacking bins and instructions. `lanes.rs` and `detail.rs` pack them.

/** @import { PageWave } from "att/types" */

/** The classes of time, in the library's order. */
export const CLASSES = [
  "issuing",
  "stalled",
  "memory",
  "lds",
  "barrier",
  "other_wait",
  "idle",
  "unknown_wait",
];
export const ISSUING = 0;
export const IDLE = 6;

/** The lanes of units, in the library's order: those of each SIMD, and then those that the SIMDs share. */
export const SIMD_UNITS = ["matrix", "vector", "scalar"];
export const SHARED_UNITS = ["memory", "LDS"];

/** Beside an instruction's class: all of its cycles are in that class, and not only its stall. */
const WHOLLY_HELD = 8;

/** A number is written seven bits at a time, with this bit in all bytes but the last. */
const MORE = 0x80;

/** @param {string} base64 */
function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes;
}

/** @type {WeakMap<object, Uint8Array>} */
const unpackedCells = new WeakMap();

/**
 * @param {object} owner
 * @param {string} base64
 */
export function cellsOf(owner, base64) {
  const cells = unpackedCells.get(owner) ?? bytesOf(base64);
  unpackedCells.set(owner, cells);
  return cells;
}

/**
 * A wave's instructions. Before each the wave is idle until `start`, then in its `class` until `held`, and
 * then issuing until `end`. `time`, `stall` and `duration` are those of its record.
 */
export class Instructions {
  /** @param {PageWave} wave */
  constructor(wave) {
    const { count } = wave;
    this.count = count;
    this.from = wave.from;
    this.site = new Uint32Array(count);
    this.time = new Float64Array(count);
    this.stall = new Uint32Array(count);
    this.duration = new Int32Array(count);
    this.class = new Uint8Array(count);
    this.start = new Float64Array(count);
    this.held = new Float64Array(count);
    this.end = new Float64Array(count);

    const bytes = bytesOf(wave.data);
    let offset = 0;
    // Times pass 32 bits, so this multiplies where it might shift.
    const unsigned = () => {
      let number = 0;
      for (let scale = 1; ; scale *= MORE) {
        const byte = bytes[offset++];
        number += (byte & ~MORE) * scale;
        if (!(byte & MORE)) return number;
      }
    };
    const signed = () => {
      const number = unsigned();
      return number % 2 ? -(number + 1) / 2 : number / 2;
    };
    let time = wave.from;
    for (let index = 0; index < count; index++) {
      this.site[index] = unsigned();
      time += signed();
      this.time[index] = time;
      this.stall[index] = unsigned();
      this.duration[index] = signed();
      const flags = unsigned();
      this.class[index] = flags & ~WHOLLY_HELD;
      const start = Math.max(time, this.before(index));
      const end = Math.max(time + this.duration[index], start);
      this.start[index] = start;
      this.end[index] = end;
      this.held[index] = flags & WHOLLY_HELD ? end : Math.min(end, Math.max(start, time + this.stall[index]));
    }
  }

  /**
   * When the instructions before this one had ended.
   * @param {number} index
   */
  before(index) {
    return index > 0 ? this.end[index - 1] : this.from;
  }

  /**
   * A gfx9 barrier has two records for each execution.
   * @param {number} index
   * @param {string} text That of its instruction.
   */
  isSecondRecord(index, text) {
    return text === "s_barrier" && this.site[index - 1] === this.site[index];
  }

  /**
   * The first that ends after `time`, or else `count`.
   * @param {number} time
   */
  indexAt(time) {
    let low = 0;
    let high = this.count;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.end[middle] <= time) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

/** @type {WeakMap<PageWave, Instructions>} */
const unpackedWaves = new WeakMap();

/** @param {PageWave} wave */
export function instructionsOf(wave) {
  const instructions = unpackedWaves.get(wave) ?? new Instructions(wave);
  unpackedWaves.set(wave, instructions);
  return instructions;
}
