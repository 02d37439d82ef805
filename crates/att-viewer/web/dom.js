// Making elements. Text from a capture only ever becomes text nodes.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/**
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 * @returns {Kind}
 */
export function byId(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`the page has no ${id}`);
  return element;
}

/**
 * @param {string} className
 * @param {() => unknown} action
 * @param {...(Node | string)} children
 */
export function button(className, action, ...children) {
  const element = make("button", className, ...children);
  element.addEventListener("click", action);
  return element;
}

/**
 * A button that looks like a link.
 * @param {() => unknown} action
 * @param {...(Node | string)} children
 */
export function link(action, ...children) {
  return button("link", action, ...children);
}

/**
 * A sentence of the library's, with what stands between backticks set as code.
 * @param {string} text
 */
export function withCode(text) {
  return text.split("`").map((part, index) => (index % 2 ? make("code", "", part) : part));
}

/**
 * A table whose first row has the `headings`.
 * @param {string[]} headings
 * @param {(Node | string)[][]} rows
 */
export function table(headings, rows) {
  const head = make("tr", "", ...headings.map((heading) => make("th", "", heading)));
  const body = rows.map((cells) => make("tr", "", ...cells.map((cell) => make("td", "", cell))));
  return make("table", "", head, ...body);
}

/**
 * Sets text that may be cut off, with all of it as its tooltip.
 * @param {HTMLElement} element
 * @param {string} text
 */
export function setCutText(element, text) {
  element.textContent = text;
  element.title = text;
}

/** @param {string} name */
export function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/**
 * Calls `draw` whenever the size of `element` or the colours change.
 * @param {HTMLElement} element
 * @param {() => unknown} draw
 */
export function whenLookChanges(element, draw) {
  // Drawing can change sizes again, which the browser does not allow while it reports them.
  new ResizeObserver(() => requestAnimationFrame(draw)).observe(element);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
}

/**
 * Clears a canvas, and makes one unit of its context a pixel of the page.
 * @param {HTMLCanvasElement} canvas
 */
export function clearedContext(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const context = canvas.getContext("2d");
  if (!context) throw new Error("this browser cannot draw");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `10px ${colour("mono")}`;
  context.textBaseline = "middle";
  return context;
}
