// What the page asks of its data. Times are cycles of a trace's own clock.

/** @import { CapturePage, DispatchPage, EnginePage, IterationBands, Picture } from "att/types" */
/** @import { RangeTotals, SearchResult, SourceText } from "att/types" */

/**
 * The waves of one dispatch on one engine.
 * @typedef {{dispatch: DispatchPage, engine: EnginePage}} Subject
 */

/**
 * Each of the first three fields narrows what is found. The others give the execution to go on from.
 * @typedef {object} Search
 * @property {?string} key
 * @property {?number} wave
 * @property {number} least_stall
 * @property {number} time
 * @property {number} after_wave
 * @property {number} after_ordinal
 * @property {boolean} is_backward
 */

/**
 * Where the page gets its data: from itself, or from its server.
 * @typedef {object} Backend
 * @property {(take: (capture: CapturePage) => Promise<void>, progress: (share: number) => void) => Promise<void>} read
 * Gives `take` any provisional capture, and then the whole.
 * @property {(id: string) => Promise<?DispatchPage>} dispatch Nothing if the page has no room for it.
 * @property {(subject: Subject, view: [number, number], columns: number) => Promise<?Picture>} picture
 * @property {(subject: Subject, range: [number, number], wave: ?number) => Promise<RangeTotals>} totals
 * @property {(subject: Subject, search: Search) => Promise<SearchResult>} find
 * @property {(subject: Subject, loop: number, wave: number, view: [number, number]) => Promise<IterationBands>} iterations
 * @property {(dispatch: DispatchPage, file: number) => Promise<SourceText>} source
 */

export {};
