// Putting the panels together.

/** @import { CapturePage } from "att/types" */
import { showAdvice } from "att/advice";
import { showComparison } from "att/compare";
import { step } from "att/cursor";
import { byId, isTyping, make, setCutText } from "att/dom";
import { embedded } from "att/embedded";
import { percent } from "att/format";
import { Listing } from "att/listing";
import { showOverview } from "att/overview";
import { served } from "att/served";
import { Source } from "att/source";
import { Page } from "att/state";
import { Timeline } from "att/timeline";

/** The key that leads to each panel. @type {Record<string, string>} */
const PANELS = { a: "advice", t: "timeline", l: "listing", s: "source" };

/** @type {?CapturePage} */
const data = JSON.parse(byId("data", HTMLElement).textContent ?? "null");
const page = new Page(data ? embedded(data) : served());
const status = byId("status", HTMLElement);

function showHeader() {
  const select = byId("dispatch", HTMLSelectElement);
  select.addEventListener("change", () => page.goToDispatch(select.selectedIndex));
  page.watch(["dispatch"], () => {
    const { capture, dispatch } = page;
    select.hidden = !capture;
    select.replaceChildren(
      ...(capture?.dispatches ?? []).map((one) => new Option(one.title, "", false, one === dispatch)),
    );
    select.title = dispatch?.title ?? "";
    document.title = dispatch?.title ?? "att";
    const swatches = (capture?.classes ?? []).flatMap(([name, label]) => {
      const swatch = make("i", "");
      swatch.style.background = `var(--${name})`;
      return [swatch, label.replace(/^(waiting on|at) /, "")];
    });
    byId("legend", HTMLElement).replaceChildren(...swatches);
  });
}

function listenToCommands() {
  /** The key, the button and the action of each. @type {[string, string, () => unknown][]} */
  const commands = [
    ["n", "next", () => step(page, false)],
    ["p", "previous", () => step(page, true)],
    ["w", "choose-wave", () => page.go({ wave: page.state.cursor?.[1] ?? null })],
    ["Escape", "clear", () => page.go({ wave: null, range: null })],
    ["?", "help-button", () => byId("help", HTMLDialogElement).showModal()],
    ["/", "search", () => byId("search", HTMLElement).focus()],
  ];
  for (const [, button, action] of commands) byId(button, HTMLElement).addEventListener("click", action);
  addEventListener("keydown", (event) => {
    if (isTyping(event) || event.ctrlKey || event.metaKey || byId("help", HTMLDialogElement).open) return;
    if (Object.hasOwn(PANELS, event.key)) byId(PANELS[event.key], HTMLElement).focus();
    const command = commands.find(([key]) => key === event.key);
    if (!command) return;
    event.preventDefault();
    command[2]();
  });
  page.watch(["key", "cursor"], () => {
    for (const id of ["next", "previous"]) byId(id, HTMLButtonElement).disabled = !page.state.key;
    byId("choose-wave", HTMLButtonElement).disabled = !page.state.cursor;
  });
}

/**
 * Shows the first trace while the first pass runs.
 * @param {number} progress
 * @param {?number} trace
 */
function meanwhile(progress, trace) {
  setCutText(status, `Reading the capture: ${percent(progress)}`);
  if (page.standIn || trace === null) return;
  page.standIn = {
    trace,
    name: "",
    begin: 0,
    end: 0,
    traced_cu: 0,
    occupancy: { step: 1, units: [] },
    picture: null,
  };
  page.refresh();
}

/** @param {unknown} error */
function complain(error) {
  status.className = "warning";
  setCutText(status, error instanceof Error ? error.message : String(error));
}

addEventListener("unhandledrejection", (event) => complain(event.reason));
showHeader();
showComparison(page);
showAdvice(page);
showOverview(page);
new Timeline(page);
new Source(page, new Listing(page));
listenToCommands();
page.refresh();
page.backend.capture(meanwhile).then((capture) => {
  page.capture = capture;
  setCutText(status, capture.note ?? "");
  page.refresh();
}, complain);
