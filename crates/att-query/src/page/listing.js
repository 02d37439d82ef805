
// The listing, and the loops and source lines that lead into it. Names are only ever set as text.

/** @param {string} id @returns {HTMLElement} */
const part = id => document.getElementById(id);

/**
 * @param {string} tag @param {string} className @param {...(Node | string)} children
 * @returns {HTMLElement}
 */
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/** @param {string} text @param {() => void} onclick */
const link = (text, onclick) => Object.assign(element("button", "link", text), { onclick, title: text });

/** @param {string} text @param {number} share */
function heat(text, share) {
  const cell = element("span", "number heat", text);
  cell.style.setProperty("--share", 100 * share + "%");
  return cell;
}

/** @param {HTMLElement} box @param {HTMLElement[]} rows @param {HTMLElement | undefined} shown */
function mark(box, rows, shown = rows[0]) {
  box.querySelectorAll(".marked").forEach(row => row.classList.remove("marked"));
  rows.forEach(row => row.classList.add("marked"));
  if (shown) box.scrollTop = shown.offsetTop - box.clientHeight / 3;
}

class Listing {
  /** @param {object} dispatch */
  constructor({ rows, lines, loops }) {
    const instructions = rows.filter(Array.isArray), most = column => instructions.reduce((a, row) => Math.max(a, column(row)), 1);
    this.hottest = most(row => row[3]);
    this.lines = new Map(lines.map(([index, name, text]) => [index, { name, text, cycles: 0, rows: [], hottest: -1 }]));
    this.byAddress = new Map();
    const head = ["hits", "cycles", "stall", "address"].map(name => element("span", "number", name));
    part("listing").replaceChildren(element("div", "row head", ...head, "instruction"));
    part("listing").style.setProperty("--address", Math.max(7, most(row => row[0].length)) + "ch");
    part("listing").style.setProperty("--source", lines.length ? "24ch" : "0");
    rows.forEach(row => part("listing").append(row.remark ? element("div", "row", element("span", "remark", row.remark)) : this.row(row)));
    if (!rows.length) part("listing").replaceChildren(element("p", "muted", "No instruction was placed."));
    this.showLoops(loops);
    this.showSource(instructions.reduce((sum, row) => sum + row[3], 0));
    const costliest = instructions.find(row => row[3] === this.hottest);
    if (costliest) this.select(costliest[0]);
  }

  /** @param {Array} row @returns {HTMLElement} */
  row([address, text, hits, cycles, stall, source, target, taken]) {
    const line = this.lines.get(source), figure = number => hits ? grouped(number) : "";
    const branch = target ? ["  ", link(`to .L${target}`, () => this.select(target)), taken ?? ""] : [];
    const node = element("div", hits ? "row" : "row muted",
      element("span", "number", figure(hits)), heat(figure(cycles), cycles / this.hottest), element("span", "number", figure(stall)),
      element("span", "number muted", address), Object.assign(element("span", "", "  " + text, ...branch), { title: text }),
      line ? link(line.name, () => this.select(address)) : "");
    this.byAddress.set(address, { node, line });
    if (line) {
      line.cycles += cycles;
      line.rows.push(node);
      if (cycles > line.hottest) Object.assign(line, { hottest: cycles, costliest: node });
    }
    return node;
  }

  /** Marks the rows from `first` to `last`, and the source line of a single one. @param {string} first @param {string} last */
  select(first, last = first) {
    const addresses = [...this.byAddress.keys()], [from, to] = [first, last].map(address => addresses.indexOf(address));
    const chosen = from < 0 ? [] : addresses.slice(from, to < 0 ? undefined : to + 1).map(address => this.byAddress.get(address));
    mark(part("listing"), chosen.map(({ node }) => node));
    mark(part("source"), chosen.flatMap(({ line }) => line?.node ?? []));
  }

  /** @param {object[]} loops */
  showLoops(loops) {
    const row = ({ first, last, share, figures }) => element("div", "row",
      heat(share, parseFloat(share) / 100), link(`${first} to ${last}`, () => this.select(first, last)), element("span", "muted", figures));
    part("loops").replaceChildren(...loops.length ? loops.map(row) : [element("p", "muted", "None was found.")]);
  }

  /** @param {number} total */
  showSource(total) {
    const lines = [...this.lines.values()], most = lines.reduce((a, line) => Math.max(a, line.cycles), 1);
    part("source").replaceChildren(lines.length ? "" : element("p", "muted", "The code has no debug information. Compile with -g."));
    for (const line of lines) {
      const choose = () => {
        mark(part("listing"), line.rows, line.costliest);
        mark(part("source"), [line.node], null);
      };
      line.node = element("div", "row", heat((100 * line.cycles / (total || 1)).toFixed(1) + "%", line.cycles / most),
        link(line.name, choose), element("span", "", line.text));
      part("source").append(line.node);
    }
  }
}
