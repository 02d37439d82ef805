// What the library sends. `page/*.rs` writes these; times are cycles of a trace's own clock.

/** @typedef {{file: string, line: number}} SourceLine */
/** @typedef {{code_object: number, address: number, instruction: ?string, source: SourceLine[]}} Location */
/** @typedef {{a: ?number, b: ?number, change_percent: ?number}} Change */

/**
 * @typedef {object} Advice
 * @property {string} rule
 * @property {number} gain_bound_share
 * @property {string} message
 * @property {string} remedy
 * @property {Record<string, number>} evidence
 * @property {Location[]} locations
 * @property {string[]} overlaps
 */

/**
 * @typedef {object} Pair
 * @property {string} variant
 * @property {{kernel: string}} b
 * @property {{message: string}} conclusion
 * @property {{message: string}[]} warnings
 * @property {Change} median_duration_microseconds
 * @property {Change} duration_microseconds
 * @property {Change} span_cycles
 * @property {Change} mean_lifetime_cycles
 * @property {Record<string, Change>} time_cycles_per_wave
 * @property {{rule: string, change: string}[]} advice
 * @property {{a: ?Location, b: ?Location, cycles_per_wave: Change}[]} instructions
 */

/** Executions, and total, stall and exposed cycles. @typedef {[number, number, number, ?number]} Figures */

/**
 * An instruction's key, text, unit and figures; its file and line; a branch's target and how often that is
 * taken; and the keys of what a wait waited for.
 * @typedef {[string, string, string, Figures, ?[number, number], ?[string, number], string[]]} InstructionRow
 */

/** @typedef {{simd: number, slot: ?number, cells: string}} BinnedLane */
/** @typedef {{name: string, cu: number, times: number[], values: number[]}} Counter */
/** Its begin, end, SIMD, slot, depth and name. @typedef {[number, number, number, number, number, string]} Marker */
/** Its key, text, unit's lane, and least cycles there. @typedef {[string, string, ?number, number]} Site */

/**
 * @typedef {object} Wave
 * @property {number} id
 * @property {number} simd
 * @property {number} slot
 * @property {number} begin
 * @property {number} end
 * @property {number} first The place in the wave of its first instruction in `data`.
 * @property {number} from When the instruction before that ended.
 * @property {number} count
 * @property {string} data
 * @property {boolean} is_cut_short
 */

/**
 * @typedef {object} Picture
 * @property {{begin: number, step: number, slots: BinnedLane[], units: BinnedLane[]}} bins
 * @property {Wave[]} waves
 * @property {Site[]} sites
 * @property {Counter[]} counters
 * @property {Marker[]} markers
 * @property {?[number, number]} extent
 * @property {?string} note
 * @property {?string} signals_note
 * @property {boolean} is_growing
 */

/**
 * @typedef {object} Engine
 * @property {number} trace
 * @property {string} name
 * @property {number} begin
 * @property {number} end
 * @property {?number} traced_cu
 * @property {{step: number, units: [number, string][]}} occupancy
 * @property {?Picture} picture
 */

/** @typedef {{text: ?string, note: ?string}} SourceText */

/**
 * @typedef {object} Dispatch
 * @property {string} title
 * @property {{code_object: number, position: number, advice: Advice[], outlook: {message: string}, time_cycles: Record<string, number>}} summary
 * @property {[string, string][]} facts
 * @property {{head_key: string, range: string, share: number, iterations_per_wave: number}[]} loops
 * @property {{rows: (string | InstructionRow)[], files: string[], note: ?string, source_note: ?string}} listing
 * @property {Engine[]} engines
 * @property {SourceText[]} sources
 * @property {?Pair} pair
 */

/**
 * @typedef {object} Capture
 * @property {[string, string][]} classes
 * @property {Dispatch[]} dispatches
 * @property {{level: string, text: string}[]} messages
 * @property {?string} note
 * @property {boolean} has_comparison
 */

/** @typedef {{time: number, wave: number, duration: number}} Execution */
/** @typedef {{key: string, time: number, after_wave: number, is_backward: boolean, wave: ?number, stall: number}} Search */
/** @typedef {{figures: Record<string, Figures>, note: ?string, is_pending?: boolean}} RangeTotals */

/**
 * Where the page gets its data: from itself, or from its server.
 * @typedef {object} Backend
 * @property {(meanwhile: (progress: number, trace: ?number) => void) => Promise<Capture>} capture
 * @property {(engine: Engine, view: ?[number, number], columns: number) => Promise<?Picture>} picture
 * @property {(engine: Engine, range: [number, number], wave: ?number, position: number) => Promise<RangeTotals>} totals
 * @property {(engine: Engine, search: Search, position: number) => Promise<?Execution>} find
 * @property {(dispatch: number, file: number) => Promise<SourceText>} source
 */

export {};
