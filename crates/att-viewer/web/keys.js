// The commands, with their keys and buttons. The help is made from the same list.

/** @import { Comparison } from "att/compare" */
/** @import { Cursor } from "att/cursor" */
/** @import { Listing } from "att/listing" */
/** @import { Picker } from "att/picker" */
/** @import { Pointer } from "att/pointer" */
/** @import { Source } from "att/source" */
import { byId, make } from "att/dom";
import { focusInPanel, focusedPanel, toggleFolded, toggleMaximised } from "att/panels";

/**
 * One row of the help. It has a key and any button for each action. Without actions, others answer what it names.
 * @typedef {{shown: string, help: string, actions: [keys: string[], action: () => unknown, button?: string][]}} Command
 */

/** @typedef {{cursor: Cursor, pointer: Pointer, listing: Listing, source: Source, picker: Picker, comparison: Comparison}} Parts */

const ZOOM_STEP = 1.5;
const PAN_STEP = 0.2;

/** The element that each of the keys 1 to 5 leads to. */
const PANEL_IDS = ["advice", "timeline", "listing", "source", "details"];

/** A list, a menu or a button that has the focus has its own use for these. */
const FOCUS_KEYS = ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown", "Enter"];

/**
 * @param {string} shown
 * @param {string} help
 * @param {...Command["actions"][number]} actions
 * @returns {Command}
 */
function command(shown, help, ...actions) {
  return { shown, help, actions };
}

/** @param {Parts} parts */
function timelineCommands({ cursor, pointer }) {
  const { timeline, page } = cursor;
  /** @type {(name: "clock" | "height", one: string, other: string) => () => void} */
  const toggle = (name, one, other) => () => page.go({ [name]: page.state[name] === one ? other : one });
  return [
    command(
      "W S, Ctrl wheel",
      "zoom in and out, at the pointer",
      [["w", "W", "+", "="], () => timeline.zoom(1 / ZOOM_STEP, pointer.time), "zoom-in"],
      [["s", "S", "-"], () => timeline.zoom(ZOOM_STEP, pointer.time), "zoom-out"],
    ),
    command(
      "A D, drag",
      "pan",
      [["a", "A", "ArrowLeft"], () => timeline.pan(-PAN_STEP)],
      [["d", "D", "ArrowRight"], () => timeline.pan(PAN_STEP)],
    ),
    command(
      "0 z",
      "show the whole dispatch, or the range",
      [["0"], () => page.go({ view: null }), "zoom-all"],
      [["z"], () => page.go({ view: page.state.range ?? page.state.view }), "zoom-range"],
    ),
    command(
      "↑ ↓, click",
      "move the cursor to another lane",
      [["ArrowUp"], () => cursor.moveAcross(-1)],
      [["ArrowDown"], () => cursor.moveAcross(1)],
    ),
    command(
      ", .",
      "go to the wave's previous or next instruction",
      [[","], () => cursor.moveAlong(true)],
      [["."], () => cursor.moveAlong(false)],
    ),
    command(
      "x c",
      "pin the cursor's lane; fold its group",
      [["x"], () => cursor.togglePinned()],
      [["c"], () => cursor.toggleFolded()],
    ),
    command("t", "make lanes tall enough for text", [["t"], toggle("height", "tall", "fit"), "tall"]),
    command("u", "count in cycles or microseconds", [["u"], toggle("clock", "microseconds", "cycles")]),
  ];
}

/** @param {Parts} parts */
function partCommands({ cursor }) {
  return [
    command(
      "[ ], Shift drag",
      "a range of time; or drag along the axis",
      [["["], () => cursor.markRange(0)],
      [["]"], () => cursor.markRange(1)],
    ),
    command("v, double click", "the wave at the cursor", [["v"], () => cursor.chooseWave(), "choose-wave"]),
    command("Enter, click", "an iteration, in its lane", [["Enter"], () => cursor.choose()]),
    command("Esc", "all waves again", [
      ["Escape"],
      () => cursor.page.go({ wave: null, range: null }),
      "clear",
    ]),
  ];
}

/** @param {Parts} parts */
function codeCommands({ cursor, listing, source, comparison }) {
  const search = () => {
    const id = comparison.isShown ? "change-search" : "search";
    focusInPanel(id);
    byId(id, HTMLInputElement).select();
  };
  return [
    command("↑ ↓ PgUp PgDn", "move, in the list that has the focus"),
    command("Enter", "follow a branch, or go from a wait to its load"),
    command(
      "n p",
      "go to the instruction's next or previous execution",
      [["n"], () => cursor.moveToExecution(false), "next"],
      [["p"], () => cursor.moveToExecution(true), "previous"],
    ),
    command(
      "/ g G",
      "search; go to the next or previous match",
      [["/"], search],
      [["g"], () => listing.goToMatch(1), "next-match"],
      [["G"], () => listing.goToMatch(-1), "previous-match"],
    ),
    command("o", "list only the chosen source line", [["o"], () => source.toggleFilter(), "only-line"]),
    command("y", "copy the listed rows", [["y"], () => listing.copy(), "copy"]),
  ];
}

/** @param {Parts} parts */
function pageCommands({ picker }) {
  /** @type {Command["actions"]} */
  const toPanels = PANEL_IDS.map((id, index) => [[String(index + 1)], () => focusInPanel(id)]);
  return [
    command("1 to 5", "go to advice, timeline, listing, source, instruction", ...toPanels),
    command(
      "m f",
      "maximise or fold the panel that has the focus",
      [["m"], () => toggleMaximised(focusedPanel())],
      [["f"], () => toggleFolded(focusedPanel())],
    ),
    command("k", "choose another dispatch", [["k"], () => picker.open(), "dispatch"]),
    command("?", "show these keys", [
      ["?"],
      () => byId("help", HTMLDialogElement).showModal(),
      "help-button",
    ]),
  ];
}

/** @param {KeyboardEvent} event */
function isForPage(event) {
  const { target } = event;
  // AltGr, which some keyboards need for brackets, counts as both Ctrl and Alt.
  const isShortcut = event.metaKey || event.ctrlKey !== event.altKey;
  if (event.defaultPrevented || isShortcut || target instanceof HTMLInputElement) return false;
  if (document.querySelector("dialog[open]")) return false;
  return (
    !FOCUS_KEYS.includes(event.key) || target === document.body || target === byId("timeline", HTMLElement)
  );
}

/** @param {Parts} parts */
export function listenToCommands(parts) {
  /** @type {[string, Command[]][]} */
  const sections = [
    ["Timeline", timelineCommands(parts)],
    ["Add up the listing for", partCommands(parts)],
    ["Listing and source", codeCommands(parts)],
    ["Panels", pageCommands(parts)],
  ];
  for (const [title, commands] of sections) {
    const rows = commands.flatMap(({ shown, help }) => [make("dt", "", shown), make("dd", "", help)]);
    byId("help-keys", HTMLElement).append(
      make("section", "", make("h3", "", title), make("dl", "", ...rows)),
    );
  }
  const actions = sections.flatMap(([, commands]) => commands).flatMap((one) => one.actions);
  for (const [, action, button] of actions) {
    if (button) byId(button, HTMLElement).addEventListener("click", action);
  }
  addEventListener("keydown", (event) => {
    const action = actions.find(([keys]) => keys.includes(event.key))?.[1];
    if (!action || !isForPage(event)) return;
    event.preventDefault();
    action();
  });

  const { page } = parts.cursor;
  page.watch(["key", "at", "wave"], () => {
    const { key, at, wave } = page.state;
    for (const id of ["next", "previous"]) byId(id, HTMLButtonElement).disabled = !key;
    byId("choose-wave", HTMLButtonElement).disabled = !at && wave === null;
    byId("choose-wave", HTMLElement).ariaPressed = String(wave !== null);
  });
}
