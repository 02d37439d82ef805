// What the page asks of its data. Times are cycles of a trace's own clock.

/** @import { CapturePage, EnginePage, Execution, Picture, RangeTotals, SourceText } from "att/types" */

/** @typedef {{key: string, time: number, after_wave: number, is_backward: boolean, wave: ?number, stall: number}} Search */

/**
 * Where the page gets its data: from itself, or from its server.
 * @typedef {object} Backend
 * @property {(meanwhile: (progress: number, trace: ?number) => void) => Promise<CapturePage>} capture
 * @property {(engine: EnginePage, view: ?[number, number], columns: number) => Promise<?Picture>} picture
 * @property {(engine: EnginePage, range: [number, number], wave: ?number, position: number) => Promise<RangeTotals>} totals
 * @property {(engine: EnginePage, search: Search, position: number) => Promise<?Execution>} find
 * @property {(dispatch: number, file: number) => Promise<SourceText>} source
 */

export {};
