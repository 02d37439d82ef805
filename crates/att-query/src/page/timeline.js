// The canvas: a lane for each wave slot, and under them the plots, on one time axis.

const STATES = [["issuing", "issuing"], ["stalled", "stalled"], ["memory", "waiting"], ["idle", "starting"]];
const GUTTER = 112, AXIS = 22, PLOT = 52, NARROWEST = 32;

/** @param {number} number */
const grouped = number => Math.round(number).toLocaleString("en-US");

/**
 * Unpacks a lane's steps of gap, length and mix.
 * @param {number[]} steps
 * @returns {{begin: number, end: number, parts: number[]}[]}
 */
function unpack(steps) {
  const cells = [];
  for (let index = 0, end = 0; index < steps.length; index += 3) {
    const begin = end + steps[index], mix = steps[index + 2];
    end = begin + steps[index + 1];
    cells.push({ begin, end, parts: [1000, 100, 10, 1].map(place => Math.floor(mix / place) % 10) });
  }
  return cells;
}

class Timeline {
  /** @param {HTMLCanvasElement} canvas @param {HTMLElement} probe */
  constructor(canvas, probe) {
    Object.assign(this, { canvas, probe, lanes: [], plots: [], cycles: 1, from: 0, span: 1 });
    canvas.addEventListener("wheel", event => {
      if (event.offsetX < GUTTER) return;
      event.preventDefault();
      this.zoom(Math.exp(event.deltaY / 400), (event.offsetX - GUTTER) / this.width);
    }, { passive: false });
    canvas.addEventListener("pointermove", event => {
      if (event.buttons) this.look(this.from - event.movementX * this.span / this.width, this.span);
      this.describe(event.offsetX, event.offsetY);
    });
    canvas.addEventListener("pointerleave", () => this.look(this.from, this.span));
    addEventListener("resize", () => this.draw());
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw());
  }

  get width() { return Math.max(1, this.canvas.clientWidth - GUTTER); }
  get laneHeight() { return this.lanes.length > 16 ? 13 : 22; }

  /** @param {object | undefined} engine @param {object} occupancy */
  show(engine, occupancy) {
    this.lanes = (engine?.lanes ?? []).map(lane => ({ ...lane, cells: unpack(lane.cells) }));
    this.plots = [occupancy, ...(engine?.counters ?? []).map(plot => ({ ...plot, name: plot.name + ", per sample and CU", colour: "barrier" }))];
    this.cycles = Math.max(NARROWEST, engine?.cycles ?? 0, occupancy.step * occupancy.values.length);
    this.look(0, this.cycles);
  }

  /** @param {number} factor @param {number} anchor The fraction of the width that stays in place. */
  zoom(factor, anchor = 0.5) {
    const span = Math.min(this.cycles, Math.max(NARROWEST, this.span * factor));
    this.look(this.from + (this.span - span) * anchor, span);
  }

  /** @param {number} from @param {number} span */
  look(from, span) {
    this.span = span;
    this.from = Math.max(0, Math.min(from, this.cycles - span));
    this.probe.textContent = `cycles ${grouped(this.from)} to ${grouped(this.from + span)}; scroll to zoom, drag to pan`;
    this.draw();
  }

  /** @param {number} x @param {number} y */
  describe(x, y) {
    if (x < GUTTER) return;
    const time = this.from + (x - GUTTER) * this.span / this.width;
    const lane = this.lanes[Math.floor((y - AXIS) / this.laneHeight)];
    const plot = this.plots[Math.floor((y - AXIS - this.lanes.length * this.laneHeight) / PLOT)];
    const wave = lane?.waves.find(([begin, end]) => begin <= time && time < end);
    const cell = lane?.cells.find(({ begin, end }) => begin <= time && time < end);
    this.probe.textContent = [
      `cycle ${grouped(time)}`,
      wave && `wave ${wave[2]} of ${grouped(wave[1] - wave[0])} cycles`,
      cell && `${STATES[cell.parts.indexOf(9)]?.[1] ?? "mixed"} for ${grouped(cell.end - cell.begin)}`,
      plot && `${plot.name}: ${(plot.values[Math.floor(time / plot.step)] ?? 0).toFixed(2)}`,
    ].filter(Boolean).join(" · ");
  }

  draw() {
    const { canvas } = this, style = getComputedStyle(canvas), pen = canvas.getContext("2d");
    const height = AXIS + this.lanes.length * this.laneHeight + this.plots.length * PLOT;
    canvas.style.height = height + "px";
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px system-ui, sans-serif";
    pen.textBaseline = "middle";
    this.colour = name => style.getPropertyValue("--" + name);
    this.drawAxis(pen, height);
    this.lanes.forEach((lane, index) => this.drawLane(pen, lane, AXIS + index * this.laneHeight));
    this.plots.forEach((plot, index) => this.drawPlot(pen, plot, height - (this.plots.length - index) * PLOT));
  }

  /** @param {number} time @returns {number} Its column, which can lie outside the canvas. */
  column(time) { return (time - this.from) * this.width / this.span; }

  /** @param {CanvasRenderingContext2D} pen @param {number} height */
  drawAxis(pen, height) {
    const least = this.span * 100 / this.width, power = 10 ** Math.floor(Math.log10(least));
    const step = Math.max(1, [1, 2, 5, 10].find(factor => factor * power >= least) * power);
    for (let time = Math.ceil(this.from / step) * step; time < this.from + this.span; time += step) {
      const x = GUTTER + Math.round(this.column(time));
      pen.fillStyle = this.colour("rule");
      pen.fillRect(x, 4, 1, height);
      pen.fillStyle = this.colour("muted");
      if (x + 4 + pen.measureText(grouped(time)).width < GUTTER + this.width) pen.fillText(grouped(time), x + 4, 10);
    }
  }

  /**
   * Each column stacks the shares of the states within it.
   * @param {CanvasRenderingContext2D} pen @param {object} lane @param {number} top
   */
  drawLane(pen, lane, top) {
    const { width } = this, height = this.laneHeight - 2, shares = STATES.map(() => new Float32Array(width));
    for (const { begin, end, parts } of lane.cells) {
      const left = Math.max(0, this.column(begin)), right = Math.min(width, this.column(end));
      for (let x = Math.floor(left); x < right; x++) {
        const cover = Math.min(right, x + 1) - Math.max(left, x);
        parts.forEach((part, state) => shares[state][x] += cover * part / 9);
      }
    }
    const stacked = new Float32Array(width);
    shares.forEach((columns, state) => {
      pen.fillStyle = this.colour(STATES[state][0]);
      columns.forEach((share, x) => {
        stacked[x] = Math.min(1, stacked[x] + share);
        if (share > 0) pen.fillRect(GUTTER + x, top + height * (1 - stacked[x]), 1, height * Math.min(1, share));
      });
    });
    pen.fillStyle = this.colour("ink");
    for (const [begin, end] of lane.waves) {
      const x = this.column(begin);
      if (x >= 0 && this.column(end) - x > 8) pen.fillRect(GUTTER + Math.floor(x), top, 1, height);
    }
    pen.fillStyle = this.colour("muted");
    pen.fillText(lane.name, 0, top + height / 2);
  }

  /** @param {CanvasRenderingContext2D} pen @param {object} plot @param {number} top */
  drawPlot(pen, plot, top) {
    const most = Math.max(...plot.values, 1e-9), height = PLOT - 20;
    pen.fillStyle = this.colour(plot.colour ?? "lds");
    plot.values.forEach((value, index) => {
      const [left, right] = [index, index + 1].map(edge => Math.round(Math.max(0, this.column(edge * plot.step))));
      pen.fillRect(GUTTER + left, top + PLOT - height * value / most, right - left, height * value / most);
    });
    pen.fillStyle = this.colour("muted");
    pen.fillText(plot.name, GUTTER + 4, top + 12);
    pen.fillText(`peak ${most >= 10 ? grouped(most) : most.toFixed(1)}`, 0, top + PLOT - height + 4);
  }
}
