// The source beside the listing. Each follows the other.

/** @import { Listing } from "att/listing" */
/** @import { Page } from "att/state" */
import { byId, make, reveal, setCutText, visibleRows } from "att/dom";
import { fileName, grouped, heatBar } from "att/format";

const ROW_HEIGHT = 18;

export class Source {
  /**
   * @param {Page} page
   * @param {Listing} listing
   */
  constructor(page, listing) {
    this.page = page;
    this.listing = listing;
    this.list = byId("source", HTMLElement);
    this.select = byId("file", HTMLSelectElement);
    this.file = 0;
    /** The number and text of each line that is listed. @type {[number, string][]} */
    this.lines = [];
    /** For each line with code, its cycles and its costliest instruction. @type {Map<number, {cycles: number, key: string, most: number}>} */
    this.costs = new Map();
    /** Which dispatch and file `text` is of. */
    this.loaded = "";
    /** @type {?string} */
    this.text = null;

    listing.onFigures = () => this.follow();
    page.watch(["key"], () => this.follow());
    this.select.addEventListener("change", () => this.open(this.select.selectedIndex));
    this.list.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(this.list);
    this.list.addEventListener("click", (event) => {
      const place = Math.floor(
        (event.clientY - this.list.getBoundingClientRect().top + this.list.scrollTop) / ROW_HEIGHT,
      );
      this.choose(this.lines[place]?.[0]);
    });
    this.list.addEventListener("keydown", (event) => {
      if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
      event.preventDefault();
      const numbers = [...this.costs.keys()].sort((one, other) => one - other);
      const current = this.chosenLine ?? 0;
      this.choose(
        event.key === "ArrowDown"
          ? numbers.find((number) => number > current)
          : numbers.findLast((number) => number < current),
      );
    });
  }

  get chosenLine() {
    const source = this.listing.byKey.get(this.page.state.key ?? "")?.[4];
    return source?.[0] === this.file ? source[1] : undefined;
  }

  /** @param {number | undefined} line */
  choose(line) {
    const cost = this.costs.get(line ?? 0);
    if (cost) this.listing.follow(cost.key);
  }

  /** Opens the file of the chosen instruction or, without one, of the costliest. */
  follow() {
    const { listing } = this;
    const all = [...listing.byKey.values()];
    const withSource = all.filter((row) => row[4]);
    const costliest = withSource.reduce(
      (one, other) => (listing.heatOf(other) > listing.heatOf(one) ? other : one),
      withSource[0],
    );
    const row = listing.byKey.get(this.page.state.key ?? "") ?? costliest;
    // What the compiler added, such as a wait, has no line. The code before it is the next best.
    const near = all.slice(0, all.indexOf(row) + 1).findLast((one) => one[4]);
    const lineless = all.reduce((sum, one) => sum + (one[4] ? 0 : listing.heatOf(one)), 0);
    const note = lineless && withSource.length ? `${grouped(lineless)} cycles have no line` : "";
    setCutText(byId("lineless", HTMLElement), note);
    return this.open(near?.[4]?.[0] ?? this.file, near?.[4]?.[1]);
  }

  /**
   * @param {number} index
   * @param {number} [line] The line to bring into view.
   */
  async open(index, line) {
    const { dispatch, dispatchIndex, backend } = this.page;
    const files = dispatch?.listing.files ?? [];
    const file = index < files.length ? index : 0;
    this.file = file;
    this.select.replaceChildren(
      ...files.map((path, place) => new Option(fileName(path), path, false, place === file)),
    );
    this.select.title = files[file] ?? "";
    this.select.hidden = !files.length;
    const note = byId("source-note", HTMLElement);
    const wanted = `${dispatchIndex} ${file}`;
    if (!files.length) {
      this.loaded = "";
      this.text = null;
      note.textContent = dispatch
        ? `No source (${dispatch.listing.source_note ?? "no instruction has a source line"})`
        : "";
    } else if (this.loaded !== wanted) {
      const source = await backend.source(dispatchIndex, file);
      if (dispatch !== this.page.dispatch || file !== this.file) return;
      this.loaded = wanted;
      this.text = source.text;
      note.textContent = [source.note && `${files[file]}: ${source.note}`, dispatch?.listing.source_note]
        .filter(Boolean)
        .join(" ");
    }

    this.costs = new Map();
    for (const row of this.listing.byKey.values()) {
      if (row[4]?.[0] !== file) continue;
      const heat = this.listing.heatOf(row);
      const known = this.costs.get(row[4][1]) ?? { cycles: 0, key: row[0], most: heat };
      this.costs.set(row[4][1], {
        cycles: known.cycles + heat,
        key: heat > known.most ? row[0] : known.key,
        most: Math.max(heat, known.most),
      });
    }
    // Without its text, the lines that have code are still worth their cycles.
    const bare = [...this.costs].sort(([one], [other]) => one - other);
    this.lines =
      this.text?.split(/\r?\n/).map((text, place) => [place + 1, text]) ??
      bare.map(([number, cost]) => [number, `${grouped(cost.cycles)} cycles`]);
    this.draw();
    const place = this.lines.findIndex(([number]) => number === line);
    if (place >= 0) reveal(this.list, place, ROW_HEIGHT);
  }

  draw() {
    const greatest = [...this.costs.values()].reduce((most, cost) => Math.max(most, cost.cycles), 1);
    const rows = visibleRows(this.list, this.lines.length, ROW_HEIGHT).map((place) => {
      const [number, text] = this.lines[place];
      const cost = this.costs.get(number);
      const gutter = make("span", "", String(number));
      const row = make("div", "source-line", gutter, text.replaceAll("\t", "    "));
      row.style.top = `${place * ROW_HEIGHT}px`;
      row.classList.toggle("has-code", cost !== undefined);
      row.classList.toggle("chosen", number === this.chosenLine);
      if (cost) {
        gutter.style.background = heatBar(Math.max(0.05, cost.cycles / greatest));
        row.title = `${grouped(cost.cycles)} cycles`;
      }
      return row;
    });
    const sheet = this.list.firstElementChild ?? this.list.appendChild(make("div", ""));
    /** @type {HTMLElement} */ (sheet).style.height = `${this.lines.length * ROW_HEIGHT}px`;
    sheet.replaceChildren(...rows);
  }
}
