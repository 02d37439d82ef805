// A lane as columns of stacked shares, drawn pixel by pixel.
//
// A picture has tens of thousands of shares. A browser without a GPU takes far longer over a rectangle for each.

/** Red, green, blue and opacity. */
const CHANNELS = 4;
const OPAQUE = 255;

/**
 * @param {string} colour Such as `#45b072`.
 * @returns {number[]}
 */
function channelsOf(colour) {
  return (colour.match(/[\da-f]{2}/gi) ?? []).map((digits) => parseInt(digits, 16));
}

export class ShareImage {
  /**
   * Sizes and places are in pixels of the page.
   * @param {number} width
   * @param {number} height
   * @param {string[]} colours One for each kind of share, from the bottom up.
   */
  constructor(width, height, colours) {
    const [columns, rows] = [width, height].map((size) => Math.max(1, Math.round(size * devicePixelRatio)));
    this.image = new ImageData(columns, rows);
    this.pixels = new Uint32Array(this.image.data.buffer);
    this.colours = colours.map(channelsOf);
    /** Each colour as a whole pixel. */
    this.solids = new Uint32Array(Uint8Array.from(this.colours.flatMap((own) => [...own, OPAQUE])).buffer);
    // Reading these from the browser's own objects takes longer than drawing a column.
    this.bytes = this.image.data;
    this.columns = columns;
    this.rows = rows;
    this.ratio = devicePixelRatio;
  }

  /**
   * A pixel that several shares meet in gets their mix, so that a small share is never lost.
   * @param {number} left
   * @param {number} right
   * @param {ArrayLike<number>} amounts
   * @param {number} whole
   */
  column(left, right, amounts, whole) {
    const { columns, rows, bytes, pixels, ratio } = this;
    const first = Math.max(0, Math.round(left * ratio));
    const count = Math.min(columns, Math.round(right * ratio)) - first;
    let kind = -1;
    /** The pixels that the share of that kind has yet to get. */
    let rest = 0;
    for (let pixel = (rows - 1) * columns + first; pixel >= 0 && count > 0; pixel -= columns) {
      if (rest >= 1) {
        pixels[pixel] = this.solids[kind];
        rest--;
      } else {
        let red = 0;
        let green = 0;
        let blue = 0;
        let filled = 0;
        while (filled < 1 && (rest > 0 || ++kind < amounts.length)) {
          if (rest <= 0) rest = (amounts[kind] / whole) * rows;
          const part = Math.min(rest, 1 - filled);
          const colour = this.colours[kind];
          red += part * colour[0];
          green += part * colour[1];
          blue += part * colour[2];
          filled += part;
          rest -= part;
        }
        if (filled <= 0) return;
        bytes[CHANNELS * pixel] = red / filled;
        bytes[CHANNELS * pixel + 1] = green / filled;
        bytes[CHANNELS * pixel + 2] = blue / filled;
        bytes[CHANNELS * pixel + 3] = OPAQUE * filled;
      }
      for (let next = 1; next < count; next++) pixels[pixel + next] = pixels[pixel];
    }
  }

  /**
   * Replaces what was there.
   * @param {CanvasRenderingContext2D} context
   * @param {number} top
   */
  put(context, top) {
    context.putImageData(this.image, 0, Math.round(top * this.ratio));
  }
}
