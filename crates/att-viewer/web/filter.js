// Which instructions the listing has. A filter is spelled as its kind and then its values, with colons between them.

/** @import { Code, CodeLine } from "att/code" */
/** @import { State } from "att/state" */
import { make } from "att/dom";
import { percent } from "att/format";

/** A menu of more phases is slow to open. The advice panel leads to the costliest. */
const MAX_PHASES = 500;

/**
 * @param {Code} code
 * @param {CodeLine} line
 */
export function matchesQuery(code, line) {
  const query = code.page.state.query.trim().toLowerCase();
  if (query === "") return false;
  return line.text.toLowerCase().includes(query) || line.key.endsWith(`:${query.replace(/^0x/, "")}`);
}

/**
 * @param {Code} code
 * @param {CodeLine} line
 */
export function passesFilter(code, line) {
  const [kind, value, second] = code.page.state.filter.split(":");
  switch (kind) {
    case "matches":
      return matchesQuery(code, line) || code.page.state.query.trim() === "";
    case "unit":
      return line.unit === value;
    case "loop":
      return line.loops.includes(Number(value));
    case "phase":
      return line.phase === Number(value);
    case "line":
      return line.stack.some((frame) => frame.file === Number(value) && frame.line === Number(second));
    default:
      return true;
  }
}

/**
 * The changes that choose an instruction, and lift any filter that hides it.
 * @param {Code} code
 * @param {string} key
 * @returns {Partial<State>}
 */
export function choosing(code, key) {
  const line = code.byKey.get(key);
  return line && passesFilter(code, line) ? { key } : { key, filter: "" };
}

/**
 * The entries of the menu of filters.
 * @param {Code} code
 */
export function filterOptions(code) {
  const { dispatch, state } = code.page;
  /** @type {(label: string, options: HTMLOptionElement[]) => HTMLElement[]} */
  const group = (label, options) => {
    const element = make("optgroup", "", ...options);
    element.label = label;
    return options.length ? [element] : [];
  };
  const units = [...new Set(code.lines.map((line) => line.unit))].filter(Boolean).sort();
  const loops = (dispatch?.listing.loops ?? []).map(
    (loop, index) => new Option(`loop ${loop.range}`, `loop:${index}`),
  );
  const phases = (dispatch?.listing.phases ?? []).flatMap((phase, index) => {
    const filter = `phase:${index}`;
    const label = `${phase.kind} ${phase.range}, ${percent(phase.share)}`;
    return index < MAX_PHASES || filter === state.filter ? [new Option(label, filter)] : [];
  });
  const [kind, file, line] = state.filter.split(":");
  const lines = kind === "line" ? [new Option(`${code.fileName(Number(file))}:${line}`, state.filter)] : [];
  const isCut = (dispatch?.listing.phases.length ?? 0) > MAX_PHASES;
  return [
    new Option("all instructions", ""),
    new Option("only matches", "matches"),
    ...group("Source line", lines),
    ...group(
      "Unit",
      units.map((unit) => new Option(unit.replace("_", " "), `unit:${unit}`)),
    ),
    ...group("Loop", loops),
    ...group(isCut ? `The first ${MAX_PHASES} phases` : "Phase", phases),
  ];
}
