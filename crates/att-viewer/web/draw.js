// Drawing the lanes of the timeline.

/** @import { Picture, PageWave } from "att/types" */
/** @import { Lane } from "att/lanes" */
import { CLASSES, IDLE, ISSUING, UNITS, cellsOf, instructionsOf } from "att/decode";
import { clearedContext, colour } from "att/dom";
import { grouped } from "att/format";
import { iterationStarts, markersOf } from "att/lanes";

/** Bins that are no wider than this say all that single instructions would. */
const FINE_BIN_PIXELS = 2;

/** With more cycles in a pixel, instructions are drawn as their mix. */
const MIXED_CYCLES_PER_PIXEL = 8;

const CHARACTER_PIXELS = 6;
const MIN_TEXT_CHARACTERS = 3;
const TICK_PIXELS = 110;

/** Draws one stretch of time on one canvas. */
export class Painter {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {[number, number]} view
   */
  constructor(canvas, [from, to]) {
    this.context = clearedContext(canvas);
    this.width = canvas.clientWidth;
    this.height = canvas.clientHeight;
    this.from = from;
    this.to = to;
    this.scale = this.width / (to - from);
    this.classColours = CLASSES.map(colour);
    this.unitColour = colour("unit");
    this.textColour = colour("text");
  }

  /** @param {number} time */
  x(time) {
    return Math.max(-1, Math.min(this.width + 1, (time - this.from) * this.scale));
  }

  /**
   * @param {Lane} lane
   * @param {string} fill
   * @param {number} begin
   * @param {number} end
   */
  box(lane, fill, begin, end) {
    this.context.fillStyle = fill;
    this.context.fillRect(this.x(begin), lane.top + 1, this.x(end) - this.x(begin), lane.height - 2);
  }

  /**
   * Writes as much of `text` as fits between two times.
   * @param {Lane} lane
   * @param {string} text
   * @param {number} begin
   * @param {number} end
   * @param {string} fill
   */
  label(lane, text, begin, end, fill) {
    const room = Math.floor((this.x(end) - this.x(begin) - 3) / CHARACTER_PIXELS);
    if (room < MIN_TEXT_CHARACTERS) return;
    this.context.fillStyle = fill;
    this.context.fillText(text.slice(0, room), this.x(begin) + 2, lane.top + lane.height / 2);
  }

  /**
   * One column of shares, each above the one before.
   * @param {Lane} lane
   * @param {number} left
   * @param {number} right
   * @param {ArrayLike<number>} amounts
   * @param {number} whole
   */
  stack(lane, left, right, amounts, whole) {
    const room = lane.height - 2;
    let bottom = lane.top + 1 + room;
    for (let kind = 0; kind < amounts.length; kind++) {
      const height = Math.min(bottom - lane.top - 1, (amounts[kind] / whole) * room);
      if (height <= 0) continue;
      bottom -= height;
      this.context.fillStyle = lane.kind === "unit" ? this.unitColour : this.classColours[kind];
      this.context.fillRect(left, bottom, right - left, height);
    }
  }

  /**
   * @param {Picture} picture
   * @param {Lane} lane
   */
  bins({ bins: { begin, step } }, lane) {
    if (!lane.bins) return;
    const cells = cellsOf(lane.bins, lane.bins.cells);
    const kinds = lane.kind === "unit" ? UNITS.length : CLASSES.length;
    const end = Math.min(cells.length / kinds, Math.ceil((this.to - begin) / step));
    const together = Math.max(1, Math.round(1 / (step * this.scale)));
    for (let first = Math.max(0, Math.floor((this.from - begin) / step)); first < end; first += together) {
      const sums = new Array(kinds).fill(0);
      for (let cell = first * kinds; cell < Math.min(end, first + together) * kinds; cell++)
        sums[cell % kinds] += cells[cell];
      const left = Math.round(this.x(begin + first * step));
      const right = Math.round(this.x(begin + (first + together) * step));
      this.stack(lane, left, right, lane.kind === "unit" ? [sums[lane.index]] : sums, 255 * together);
    }
  }

  /**
   * Calls `take` with each stretch of one class that the view has of a wave, or of its use of a unit.
   * @param {Picture} picture
   * @param {Lane} lane
   * @param {PageWave} wave
   * @param {(kind: number, begin: number, end: number) => void} take
   */
  stretches(picture, lane, wave, take) {
    const all = instructionsOf(wave);
    // A matrix instruction holds its unit while some later ones issue.
    const LOOK_BACK = 16;
    let index = Math.max(0, all.indexAt(this.from) - LOOK_BACK);
    for (; index < all.count && all.before(index) < this.to; index++) {
      const [, , unit, cycles] = picture.sites[all.site[index]];
      if (lane.kind === "slot") {
        take(IDLE, all.before(index), all.start[index]);
        take(all.class[index], all.start[index], all.held[index]);
        take(ISSUING, all.held[index], all.end[index]);
      } else if (unit === lane.index) {
        const issue = all.time[index] + all.stall[index];
        take(0, issue, Math.max(all.time[index] + all.duration[index], issue + cycles));
      }
    }
    if (lane.kind === "slot" && index === all.count && !wave.is_cut_short)
      take(IDLE, all.before(index), wave.end);
  }

  /**
   * Draws over the bins, wherever single instructions are known.
   * @param {Picture} picture
   * @param {Lane} lane
   */
  instructions(picture, lane) {
    const visible = lane.waves.filter((wave) => wave.begin < this.to && wave.end > this.from);
    const knownUntil = (/** @type {PageWave} */ wave) =>
      wave.count ? instructionsOf(wave).before(wave.count) : wave.begin;
    // From the first wave that is cut short on, the bins stay.
    const until = Math.min(this.to, ...visible.filter((wave) => wave.is_cut_short).map(knownUntil));
    const last = Math.max(this.from, ...visible.map((wave) => wave.end));
    const width = Math.floor(this.x(picture.note ? Math.min(until, last) : until));
    if (width <= 0 || !picture.sites.length) return;
    const { context } = this;
    context.save();
    context.beginPath();
    context.rect(0, lane.top, width, lane.height);
    context.clip();
    context.clearRect(0, lane.top, width, lane.height);
    if (1 / this.scale > MIXED_CYCLES_PER_PIXEL) {
      const kinds = lane.kind === "unit" ? 1 : CLASSES.length;
      const columns = new Float32Array(width * kinds);
      for (const wave of visible) {
        this.stretches(picture, lane, wave, (kind, begin, end) => {
          const right = Math.min(width, this.x(end));
          for (let left = Math.max(0, this.x(begin)); left < right; left = Math.floor(left) + 1) {
            columns[Math.floor(left) * kinds + kind] += Math.min(right, Math.floor(left) + 1) - left;
          }
        });
      }
      for (let x = 0; x < width; x++)
        this.stack(lane, x, x + 1, columns.subarray(x * kinds, (x + 1) * kinds), 1);
    } else {
      for (const wave of visible) {
        this.stretches(picture, lane, wave, (kind, begin, end) => {
          if (end > begin)
            this.box(lane, lane.kind === "unit" ? this.unitColour : this.classColours[kind], begin, end);
        });
      }
    }
    context.restore();
  }

  /**
   * Writes the instructions' texts, and marks each execution of the chosen one.
   * @param {Picture} picture
   * @param {Lane} lane
   * @param {?string} chosen
   */
  captions(picture, lane, chosen) {
    const { context } = this;
    const background = colour("back");
    for (const wave of lane.waves.filter((one) => one.count && one.begin < this.to && one.end > this.from)) {
      const all = instructionsOf(wave);
      for (let index = all.indexAt(this.from); index < all.count && all.start[index] < this.to; index++) {
        const [key, text] = picture.sites[all.site[index]];
        const left = this.x(all.start[index]);
        const width = this.x(all.end[index]) - left;
        if (width >= CHARACTER_PIXELS) {
          context.fillStyle = background;
          context.fillRect(left, lane.top, 1, lane.height);
          this.label(lane, text, all.start[index], all.end[index], "#000");
        }
        if (key === chosen && (width >= CHARACTER_PIXELS || 1 / this.scale <= MIXED_CYCLES_PER_PIXEL)) {
          context.strokeStyle = this.textColour;
          context.strokeRect(left + 0.5, lane.top + 0.5, Math.max(1, width - 1), lane.height - 1);
        }
      }
    }
  }

  /**
   * @param {Lane} lane
   * @param {[number, number, string][]} bands
   */
  bands(lane, bands) {
    const fills = [colour("chosen"), colour("line")];
    bands.forEach(([begin, end, text], index) => {
      if (end < this.from || begin > this.to) return;
      this.box(lane, fills[index % 2], begin, Math.max(end, begin + 1 / this.scale));
      this.label(lane, text, begin, end, this.textColour);
    });
  }

  /** @param {Lane} lane */
  counter(lane) {
    if (!lane.counter) return;
    const { times, values } = lane.counter;
    const most = values.reduce((greatest, value) => Math.max(greatest, value), 1);
    times.forEach((time, index) => {
      // The first sample is taken to cover as much as the second.
      const since = times[index - 1] ?? 2 * time - (times[1] ?? time + 1);
      this.stack(
        { ...lane, kind: "unit" },
        Math.round(this.x(since)),
        Math.round(this.x(time)),
        [values[index]],
        most,
      );
    });
  }

  /**
   * @param {Picture} picture
   * @param {Lane} lane
   * @param {?string} chosen
   * @param {string | undefined} loopHead
   */
  lane(picture, lane, chosen, loopHead) {
    if (lane.kind === "counter") {
      this.counter(lane);
    } else if (lane.kind === "markers") {
      this.bands(
        lane,
        markersOf(picture, lane).map((marker) => [marker[0], marker[1], marker[5]]),
      );
    } else if (lane.kind === "iterations") {
      const starts = lane.waves.flatMap((wave) => iterationStarts(picture, wave, loopHead));
      this.bands(
        lane,
        starts.slice(1).map((end, index) => [starts[index], end, `${grouped(end - starts[index])} cycles`]),
      );
    } else {
      this.bins(picture, lane);
      const isCoarse = picture.bins.step * this.scale > FINE_BIN_PIXELS;
      if (isCoarse || 1 / this.scale <= MIXED_CYCLES_PER_PIXEL) {
        this.instructions(picture, lane);
      }
      if (lane.kind === "slot") this.captions(picture, lane, chosen);
    }
  }

  /**
   * Shades a stretch of time over the whole height.
   * @param {[number, number]} times
   * @param {number} opacity
   */
  shade([begin, end], opacity) {
    this.context.fillStyle = colour("accent");
    this.context.globalAlpha = opacity;
    this.context.fillRect(this.x(begin), 0, Math.max(1, this.x(end) - this.x(begin)), this.height);
    this.context.globalAlpha = 1;
  }

  axis() {
    const least = Math.max(1, TICK_PIXELS / this.scale);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
    this.context.fillStyle = colour("faint");
    for (let time = Math.ceil(this.from / step) * step; time < this.to; time += step) {
      this.context.fillRect(this.x(time), 4, 1, this.height);
      const fits = this.x(time) + (grouped(time).length + 1) * CHARACTER_PIXELS <= this.width;
      if (fits) this.context.fillText(grouped(time), this.x(time) + 3, this.height / 2);
    }
  }
}
