// All that is known of the chosen instruction.

/** @import { Code, CodeLine } from "att/code" */
import { knownFrames } from "att/code";
import { byId, link, make, table, withCode } from "att/dom";
import { choosing } from "att/filter";
import { counted, grouped, percent } from "att/format";
import { colouredInstruction } from "att/syntax";

const NO_RECORD =
  "The trace has no record of it. Either no traced wave ran it, or it leaves none, as `s_wait_alu` and `s_delay_alu` " +
  "do. Its time then counts as idle cycles of the next instruction.";

/**
 * @param {Code} code
 * @param {string} key
 * @param {string} text
 */
function linkTo(code, key, text) {
  if (!code.byKey.has(key)) return `${code.address(key)} (not in the listing)`;
  return link(() => code.page.go(choosing(code, key)), make("code", "", `${code.address(key)} ${text}`));
}

/**
 * @param {Code} code
 * @param {CodeLine} line
 */
function figuresLine(code, line) {
  if (line.figures.hits === 0) return NO_RECORD;
  const { hits, total, stall, exposed } = code.figuresOf(line);
  const cycles = [exposed !== null && `${grouped(exposed)} exposed`, `${grouped(stall)} stalled`];
  const each = hits ? `, ${grouped(total / hits)} on average` : "";
  return `${counted(hits, "execution")}, ${counted(total, "cycle")}${each}: ${cycles.filter(Boolean).join(", ")}`;
}

/**
 * Its source line, and the calls through which it was inlined.
 * @param {Code} code
 * @param {CodeLine} line
 */
function stackLine(code, line) {
  return knownFrames(line).flatMap((frame, depth) => [
    depth ? ", inlined at " : "",
    link(
      () => code.page.go({ line: [frame.file, frame.line] }),
      `${code.fileName(frame.file)}:${frame.line}`,
    ),
    frame.function ? ` in ${frame.function}` : "",
  ]);
}

/**
 * @param {Code} code
 * @param {CodeLine} line
 */
function awaitedTable(code, { awaited }) {
  const rows = awaited.map(({ key, cycles, latency }) => [
    linkTo(code, key, code.byKey.get(key)?.text ?? ""),
    grouped(cycles),
    latency === null ? "unknown" : grouped(Math.round(latency)),
  ]);
  const scope = code.part ? ", in all waves" : "";
  const element = table(
    [`waits for ${counted(awaited.length, "instruction")}${scope}`, "cycles", "mean latency"],
    rows,
  );
  element.id = "awaited";
  element.title =
    "Each one's part of the wait's cycles, and the mean cycles from its issue to the end of the wait";
  return element;
}

/** @param {Code} code */
function draw(code) {
  const panel = byId("details", HTMLElement);
  const line = code.chosen;
  if (!line) {
    const text = code.page.state.key ? "That instruction is not in this listing." : "Choose an instruction.";
    return panel.replaceChildren(make("p", "note", text));
  }
  const { branch } = line;
  panel.replaceChildren(
    make("p", "", make("code", "", `${code.address(line.key)} `, ...colouredInstruction(line.text))),
    make("p", "figures", ...withCode(figuresLine(code, line))),
    make("p", "stack", ...stackLine(code, line)),
    branch ? make("p", "", `${percent(branch.takenShare)} taken, to `, linkTo(code, branch.key, "")) : "",
    line.awaited.length ? awaitedTable(code, line) : "",
  );
}

/** @param {Code} code */
export function showDetails(code) {
  code.listeners.push(() => draw(code));
  code.page.watch(["key"], () => draw(code));
}
