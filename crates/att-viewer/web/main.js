// Putting the panels together.

/** @import { EmbeddedData } from "att/types" */
import { showAdvice } from "att/advice";
import { Code } from "att/code";
import { Comparison } from "att/compare";
import { Cursor } from "att/cursor";
import { showDetails } from "att/details";
import { byId, setCutText } from "att/dom";
import { embedded } from "att/embedded";
import { counted, percent } from "att/format";
import { listenToCommands } from "att/keys";
import { Listing } from "att/listing";
import { showOverview } from "att/overview";
import { arrangePanels } from "att/panels";
import { Picker } from "att/picker";
import { Pointer } from "att/pointer";
import { served } from "att/served";
import { Source } from "att/source";
import { Page } from "att/state";
import { Timeline } from "att/timeline";

/** @type {?EmbeddedData} */
const data = JSON.parse(byId("data", HTMLElement).textContent ?? "null");
const page = new Page(data ? embedded(data) : served());

/**
 * @param {string} text
 * @param {boolean} isWarning
 */
function setStatus(text, isWarning) {
  const status = byId("status", HTMLElement);
  status.className = isWarning ? "warning" : "note";
  setCutText(status, text);
}

/** @param {number} share */
function showProgress(share) {
  const provisional = page.capture?.provisional;
  setStatus(`${provisional ?? ""} Reading the capture: ${percent(share)}`.trim(), Boolean(provisional));
}

function describeCapture() {
  const { capture } = page;
  if (!capture) return;
  const count = counted(capture.dispatches.length + capture.dispatches_left_out, "dispatch");
  const untraced = capture.dispatches.filter((entry) => entry.traced_waves === 0).length;
  const lack = untraced ? `, ${untraced} without a traced wave` : "";
  setStatus(`${count} in ${capture.name}${lack}`, false);
}

/** @param {unknown} error */
function complain(error) {
  setStatus(error instanceof Error ? error.message : String(error), true);
}

addEventListener("unhandledrejection", (event) => complain(event.reason));
arrangePanels();
const picker = new Picker(page);
const code = new Code(page);
const timeline = new Timeline(page);
const cursor = new Cursor(timeline, code);
const comparison = new Comparison(cursor);
const pointer = new Pointer(timeline, cursor);
const listing = new Listing(code);
const source = new Source(code);
showDetails(code);
showAdvice(cursor);
showOverview(page);
listenToCommands({ cursor, pointer, listing, source, picker, comparison });
page.refresh();
page.backend.read((capture) => page.takeCapture(capture), showProgress).then(describeCapture, complain);
