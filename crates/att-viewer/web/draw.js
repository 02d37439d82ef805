// Drawing the lanes of the timeline.

/** @import { Clock } from "att/clock" */
/** @import { Lane, Scene } from "att/lanes" */
/** @import { PageWave, Picture } from "att/types" */
import { CLASSES, IDLE, ISSUING, SIMD_UNITS, cellsOf, instructionsOf } from "att/decode";
import { clearedContext, colour } from "att/dom";
import { grouped } from "att/format";
import { FULL_CELL, cellsPerBin, hasLoss, markersOf, spansOf } from "att/lanes";
import { ShareImage } from "att/shares";

/** Bins that are no wider than this say all that single instructions would. */
const FINE_BIN_PIXELS = 2;

/** With more cycles in a pixel, instructions are drawn as their mix. */
const MIXED_CYCLES_PER_PIXEL = 8;

const CHARACTER_PIXELS = 6.1;
const MIN_TEXT_CHARACTERS = 4;
const MIN_TEXT_HEIGHT = 11;
const TICK_PIXELS = 100;
const HATCH_PIXELS = 6;

/** The colours of the classes are light in both themes, apart from that of idle time. */
const CAPTION_COLOUR = "#000";

/** A matrix instruction holds its unit while so many later ones can issue. */
const LOOK_BACK = 16;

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
    this.faintColour = colour("faint");
    this.backColour = colour("back");
    this.otherHatch = this.hatch(this.faintColour);
    this.lossHatch = this.hatch(colour("loss"));
  }

  /** @param {string} stroke */
  hatch(stroke) {
    const tile = new OffscreenCanvas(HATCH_PIXELS, HATCH_PIXELS);
    const context = tile.getContext("2d");
    if (!context) return stroke;
    context.strokeStyle = stroke;
    context.moveTo(0, HATCH_PIXELS);
    context.lineTo(HATCH_PIXELS, 0);
    context.stroke();
    return this.context.createPattern(tile, "repeat") ?? stroke;
  }

  /** @param {number} time */
  x(time) {
    return Math.max(-1, Math.min(this.width + 1, (time - this.from) * this.scale));
  }

  /**
   * Each lane leaves its last row of pixels empty.
   * @param {Lane} lane
   * @param {string | CanvasPattern} fill
   * @param {number} begin
   * @param {number} end
   */
  box(lane, fill, begin, end) {
    this.context.fillStyle = fill;
    this.context.fillRect(this.x(begin), lane.top, this.x(end) - this.x(begin), lane.height - 1);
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
    if (room < Math.min(text.length, MIN_TEXT_CHARACTERS) || lane.height < MIN_TEXT_HEIGHT) return;
    this.context.fillStyle = fill;
    // Without a mark, `s_wait_loadcnt 0x4` could be read as a wait for 0.
    const shown = text.length > room ? `${text.slice(0, room - 1)}…` : text;
    this.context.fillText(shown, this.x(begin) + 3, lane.top + lane.height / 2);
  }

  /**
   * @param {Lane} lane
   * @param {number} kind
   */
  fillOf(lane, kind) {
    const isOfUnit = lane.kind === "unit" || lane.kind === "shared";
    return isOfUnit ? this.unitColour : this.classColours[kind];
  }

  /**
   * @param {Lane} lane
   * @param {number} width
   */
  shareImage(lane, width) {
    const colours = CLASSES.map((_, kind) => this.fillOf(lane, kind));
    return new ShareImage(width, lane.height - 1, colours);
  }

  /**
   * @param {Picture} picture
   * @param {Lane} lane
   */
  bins({ bins: { begin, step } }, lane) {
    const sources = lane.bins.map((bins) => cellsOf(bins, bins.cells));
    const kinds = cellsPerBin(lane);
    const end = Math.min((sources[0]?.length ?? 0) / kinds, Math.ceil((this.to - begin) / step));
    const together = Math.max(1, Math.round(1 / (step * this.scale)));
    const image = this.shareImage(lane, this.width);
    const sums = new Uint32Array(kinds);
    const shown = kinds === CLASSES.length ? sums : sums.subarray(lane.index, lane.index + 1);
    for (let first = Math.max(0, Math.floor((this.from - begin) / step)); first < end; first += together) {
      sums.fill(0);
      for (const cells of sources) {
        for (let cell = first * kinds; cell < Math.min(end, first + together) * kinds; cell++)
          sums[cell % kinds] += cells[cell];
      }
      const left = Math.round(this.x(begin + first * step));
      const right = Math.round(this.x(begin + (first + together) * step));
      image.column(left, right, shown, FULL_CELL * together * sources.length);
    }
    image.put(this.context, lane.top);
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
    const isOfWaves = lane.kind === "slot" || lane.kind === "wave";
    let index = Math.max(0, all.indexAt(this.from) - LOOK_BACK);
    for (; index < all.count && all.before(index) < this.to; index++) {
      const [, , unit, cycles] = picture.sites[all.site[index]];
      const end = all.time[index] + all.duration[index];
      if (isOfWaves) {
        take(IDLE, all.before(index), all.start[index]);
        take(all.class[index], all.start[index], all.held[index]);
        take(ISSUING, all.held[index], all.end[index]);
      } else if (lane.kind === "shared" && unit === SIMD_UNITS.length + lane.index) {
        take(0, all.time[index], end);
      } else if (lane.kind === "unit" && unit === lane.index) {
        const issue = all.time[index] + all.stall[index];
        take(0, issue, Math.max(end, issue + cycles));
      }
    }
    if (isOfWaves && index === all.count && !wave.is_cut_short) take(IDLE, all.before(index), wave.end);
  }

  /** @param {Lane} lane */
  visibleWaves(lane) {
    return lane.waves.filter((wave) => wave.begin < this.to && wave.end > this.from);
  }

  /**
   * Draws over the bins, wherever single instructions are known.
   * @param {Picture} picture
   * @param {Lane} lane
   */
  instructions(picture, lane) {
    const visible = this.visibleWaves(lane);
    const knownUntil = (/** @type {PageWave} */ wave) =>
      wave.count ? instructionsOf(wave).before(wave.count) : wave.begin;
    // From the first wave that is cut short on, the bins stay.
    const until = Math.min(this.to, ...visible.filter((wave) => wave.is_cut_short).map(knownUntil));
    const last = Math.max(this.from, ...visible.map((wave) => wave.end));
    const width = Math.floor(this.x(picture.note ? Math.min(until, last) : until));
    if (width <= 0 || !picture.sites.length) return;
    // The uses of a shared unit overlap, so they must be drawn over each other and not be added up.
    if (1 / this.scale > MIXED_CYCLES_PER_PIXEL && lane.kind !== "shared")
      return this.mix(picture, lane, visible, width);
    this.context.clearRect(0, lane.top, width, lane.height);
    const limit = this.from + width / this.scale;
    for (const wave of visible) {
      this.stretches(picture, lane, wave, (kind, begin, ownEnd) => {
        const end = Math.min(ownEnd, limit);
        if (end > begin) this.box(lane, this.fillOf(lane, kind), begin, end);
      });
    }
  }

  /**
   * Draws the shares of the classes in each column of pixels.
   * @param {Picture} picture
   * @param {Lane} lane
   * @param {PageWave[]} waves
   * @param {number} width
   */
  mix(picture, lane, waves, width) {
    const kinds = lane.kind === "unit" ? 1 : CLASSES.length;
    const columns = new Float32Array(width * kinds);
    for (const wave of waves) {
      this.stretches(picture, lane, wave, (kind, begin, end) => {
        const right = Math.min(width, this.x(end));
        for (let left = Math.max(0, this.x(begin)); left < right; left = Math.floor(left) + 1) {
          columns[Math.floor(left) * kinds + kind] += Math.min(right, Math.floor(left) + 1) - left;
        }
      });
    }
    const image = this.shareImage(lane, width);
    for (let x = 0; x < width; x++) image.column(x, x + 1, columns.subarray(x * kinds, (x + 1) * kinds), 1);
    image.put(this.context, lane.top);
  }

  /**
   * Writes the instructions' texts, and marks each execution of the chosen one.
   * @param {Picture} picture
   * @param {Lane} lane
   * @param {string} chosen
   */
  captions(picture, lane, chosen) {
    const { context } = this;
    for (const wave of this.visibleWaves(lane)) {
      const all = instructionsOf(wave);
      for (let index = all.indexAt(this.from); index < all.count && all.start[index] < this.to; index++) {
        const [key, text] = picture.sites[all.site[index]];
        const left = this.x(all.start[index]);
        const width = this.x(all.end[index]) - left;
        if (width >= CHARACTER_PIXELS) {
          context.fillStyle = this.backColour;
          context.fillRect(left, lane.top, 1, lane.height);
          const fill = all.class[index] === IDLE ? this.textColour : CAPTION_COLOUR;
          this.label(lane, text, all.start[index], all.end[index], fill);
        }
        if (
          key &&
          key === chosen &&
          (width >= CHARACTER_PIXELS || 1 / this.scale <= MIXED_CYCLES_PER_PIXEL)
        ) {
          context.strokeStyle = this.textColour;
          context.strokeRect(left + 0.5, lane.top + 0.5, Math.max(1, width - 1), lane.height - 2);
        }
      }
    }
  }

  /**
   * Blanks each gap between two instructions in which packets were lost, and hatches what cannot be trusted.
   * @param {Picture} picture
   * @param {Lane} lane
   */
  damage(picture, lane) {
    if (!picture.losses.length) return;
    for (const wave of this.visibleWaves(lane)) {
      this.stretches(picture, lane, wave, (kind, begin, end) => {
        if (kind !== IDLE || !hasLoss(picture, begin, end)) return;
        this.box(lane, this.backColour, begin, end);
        this.box(lane, this.lossHatch, begin, end);
      });
    }
    for (const { begin, end } of spansOf(picture.untrusted, lane)) this.box(lane, this.lossHatch, begin, end);
  }

  /**
   * @param {Lane} lane
   * @param {{begin: number, end: number, name: string}[]} bands
   */
  bands(lane, bands) {
    const fill = colour("chosen");
    for (const { begin, end, name } of bands) {
      if (end < this.from || begin > this.to) continue;
      // A gap of a pixel parts it from the next.
      this.box(lane, fill, begin, Math.max(end - 1 / this.scale, begin + 1 / this.scale));
      this.label(lane, name, begin, end, this.textColour);
    }
  }

  /**
   * @param {Scene} scene
   * @param {Lane} lane
   * @param {Clock} clock
   */
  iterations({ iterations }, lane, clock) {
    const named = iterations.map(({ first, last, begin, end }) => {
      const number = first === last ? `${first}` : `${first}..${last}`;
      // A number that is cut off would read as another.
      const room = (this.x(end) - this.x(begin) - 3) / CHARACTER_PIXELS;
      const name = [`${number}: ${clock.length(end - begin)}`, number].find((text) => text.length <= room);
      return { begin, end, name: name ?? "" };
    });
    this.bands(lane, named);
  }

  /**
   * @param {Picture} picture
   * @param {Lane} lane
   */
  counter(picture, lane) {
    const { context } = this;
    const { from, times, values, peak } = picture.counters[lane.index];
    const room = lane.height - 1;
    context.globalAlpha = 0.6;
    context.fillStyle = this.unitColour;
    times.forEach((time, index) => {
      const left = Math.round(this.x(times[index - 1] ?? from));
      const height = room * Math.min(1, values[index] / Math.max(1, peak));
      context.fillRect(left, lane.top + room - height, Math.round(this.x(time)) - left, height);
    });
    context.globalAlpha = 1;
    context.fillStyle = colour("line");
    context.fillRect(0, lane.top + lane.height - 1, this.width, 1);
    context.fillStyle = this.textColour;
    context.fillText(grouped(peak), 2, lane.top + 6);
    context.fillText("0", 2, lane.top + lane.height - 6);
  }

  /**
   * @param {Scene} scene
   * @param {Lane} lane
   * @param {string} chosen
   * @param {Clock} clock
   */
  lane(scene, lane, chosen, clock) {
    const { picture } = scene;
    if (lane.kind === "counter") return this.counter(picture, lane);
    if (lane.kind === "markers") return this.bands(lane, markersOf(picture, lane));
    if (lane.kind === "iterations") return this.iterations(scene, lane, clock);
    this.bins(picture, lane);
    if (lane.kind === "folded") return;
    const isCoarse = picture.bins.step * this.scale > FINE_BIN_PIXELS || lane.kind === "wave";
    if (isCoarse || 1 / this.scale <= MIXED_CYCLES_PER_PIXEL) this.instructions(picture, lane);
    if (lane.kind === "unit" || lane.kind === "shared") return;
    this.damage(picture, lane);
    this.captions(picture, lane, chosen);
    if (lane.kind === "slot") {
      for (const { begin, end } of spansOf(picture.other_waves, lane))
        this.box(lane, this.otherHatch, begin, end);
    } else if (!this.visibleWaves(lane).some((wave) => wave.count)) {
      const hint = picture.sites.length ? "Click a wave to follow it." : "Zoom in for single instructions.";
      this.label(lane, hint, this.from, this.to, this.faintColour);
    }
  }

  /**
   * Shades a stretch of time over the whole height. It is at least `pixels` wide.
   * @param {[number, number]} times
   * @param {string} name That of its colour.
   * @param {number} opacity
   * @param {number} pixels
   */
  shade([begin, end], name, opacity, pixels) {
    if (end < this.from || begin > this.to) return;
    this.context.fillStyle = colour(name);
    this.context.globalAlpha = opacity;
    this.context.fillRect(this.x(begin), 0, Math.max(pixels, this.x(end) - this.x(begin)), this.height);
    this.context.globalAlpha = 1;
  }

  /** @param {Clock} clock */
  axis(clock) {
    this.context.fillStyle = this.faintColour;
    for (const { time, label } of clock.ticks([this.from, this.to], TICK_PIXELS / this.scale)) {
      this.context.fillRect(this.x(time), 4, 1, this.height);
      const fits = this.x(time) + (label.length + 1) * CHARACTER_PIXELS <= this.width;
      if (fits) this.context.fillText(label, this.x(time) + 3, this.height / 2 + 1);
    }
  }
}
