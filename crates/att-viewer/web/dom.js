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
 * A button that looks like a link.
 * @param {() => unknown} action
 * @param {...(Node | string)} children
 */
export function link(action, ...children) {
  const button = make("button", "link", ...children);
  button.addEventListener("click", action);
  return button;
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
 * Clears a canvas, and makes one unit of its context a pixel of the page.
 * @param {HTMLCanvasElement} canvas
 */
export function clearedContext(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const context = canvas.getContext("2d");
  if (!context) throw new Error("this browser cannot draw");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "10px ui-monospace, monospace";
  context.textBaseline = "middle";
  return context;
}

/**
 * Scrolls a list of equal rows, and nothing around it, so that one of them can be seen.
 * @param {HTMLElement} list
 * @param {number} index
 * @param {number} rowHeight
 */
export function reveal(list, index, rowHeight) {
  const top = index * rowHeight;
  const bottom = list.scrollTop + list.clientHeight - rowHeight;
  if (top >= list.scrollTop && top <= bottom) return;
  const isNear = top >= list.scrollTop - rowHeight && top <= bottom + rowHeight;
  if (isNear) list.scrollTop += top < list.scrollTop ? top - list.scrollTop : top - bottom;
  else list.scrollTop = top - list.clientHeight / 2;
}

/**
 * The indices of the rows that can be seen, and a few more.
 * @param {HTMLElement} list
 * @param {number} count
 * @param {number} rowHeight
 */
export function visibleRows(list, count, rowHeight) {
  const SPARE = 4;
  const first = Math.max(0, Math.floor(list.scrollTop / rowHeight) - SPARE);
  const end = Math.min(count, Math.ceil((list.scrollTop + list.clientHeight) / rowHeight) + SPARE);
  return Array.from({ length: Math.max(0, end - first) }, (_, offset) => first + offset);
}

/** @param {KeyboardEvent} event */
export function isTyping({ target }) {
  return target instanceof HTMLInputElement || target instanceof HTMLSelectElement;
}
