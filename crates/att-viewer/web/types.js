// What the library sends. `cargo xtask types` writes this file from the JSON schemas.

/**
 * All that a page has inside.
 * @typedef {object} EmbeddedData
 * @property {CapturePage} capture
 * @property {Array<DispatchPage>} dispatches The first of its dispatches.
 */

/**
 *
 * @typedef {object} CapturePage
 * @property {string} name What messages call its inputs.
 * @property {Array<[string, string]>} classes The name and label of each class of time.
 * @property {Array<DispatchEntry>} dispatches Those that matter most first.
 * @property {number} dispatches_left_out How many more there are.
 * @property {Array<Message>} messages
 * @property {number} messages_left_out
 * @property {string | null} provisional If it is of only the beginning of the capture, that in words.
 * @property {string | null} compared_with The name of the capture that it is compared with.
 */

/**
 * A row of the list of dispatches.
 * @typedef {object} DispatchEntry
 * @property {string} id
 * @property {string} name What `--dispatch` calls it.
 * @property {string} title
 * @property {string} trace Its first trace, and its place in that.
 * @property {number} position
 * @property {number | null} span_cycles
 * @property {number} traced_waves Those with instructions.
 */

/**
 * One thing that a reader of the report should know.
 * @typedef {object} Message
 * @property {string} level How much it matters.
 * @property {string} text All of it in words. Names in it come from the inputs, and can hold any character.
 * @property {string | null} file The file at fault, if there is one.
 * @property {number | null} byte_offset Where in that file.
 */

/**
 * How much a `Message` matters.
 * @typedef {string} Level
 */

/**
 *
 * @typedef {object} DispatchPage
 * @property {string} id
 * @property {DispatchSummary} summary
 * @property {Array<[string, string]>} facts
 * @property {string | null} absence Why none of its instructions was traced, and what to capture in its place.
 * @property {number | null} cycles_per_microsecond The mean rate of the shader clock, if the trace has readings of real time.
 * @property {PageListing} listing
 * @property {Array<EnginePage>} engines
 * @property {Array<SourceText>} sources The text of the listing's files, in a page that has its data inside.
 * @property {Pair | null} pair With its partner in another capture.
 * @property {number} pair_rows_left_out How many of that pair's instructions are left out. They are those that changed least.
 */

/**
 * The answer to `Summary`.
 * @typedef {object} DispatchSummary
 * @property {string} dispatch Its name, which parses as a `DispatchChoice`.
 * @property {number | null} number The profiler's number for it, if the names of its files have one.
 * @property {number} position Its place in those files, from 1. 0 stands for the waves from before the first dispatch.
 * @property {number} process Numbers the capture's processes from 0.
 * @property {number | null} agent The profiler's handle for the GPU.
 * @property {string} kernel The kernel's name, demangled, or else where it is.
 * @property {number} code_object The id of the kernel's code object.
 * @property {number} address The kernel's entry point there.
 * @property {Array<string>} traces Its traces, one for each shader engine.
 * @property {string | null} [run] If the inputs hold several runs, the folder, process, GPU or file that tells its own from the others.
 * @property {string | null} [window] If the answer is about only a part of it, that part in words.
 * @property {string} generation The format of its traces, such as `gfx9`.
 * @property {string | null} target The chip, such as `gfx942`, if anything names it or its instructions give it away.
 * @property {Gpu | null} gpu The GPU, if a side file describes it.
 * @property {Launch | null} launch Its grid and real duration, if a side file has them.
 * @property {DispatchHealth} health How far its traces can be trusted.
 * @property {number | null} span_cycles Cycles from its first launch to its last end, on the engine that took longest.
 * @property {number | null} span_microseconds The same in real time, if the traces have readings of a clock.
 * @property {number | null} launched_waves Its waves on all compute units of the traced engines.
 * @property {number} waves Those of them on the traced compute units.
 * @property {number} waves_with_instructions Those of them that have instruction records.
 * @property {Spread} lifetime_cycles The lifetimes of the traced waves that ran from launch to end.
 * @property {Record<string, number | null>} time_cycles Where the time of the waves went.
 * @property {Record<string, number>} executions_by_unit Executions of instructions, by the name of their unit.
 * @property {LoopFigures | null} hottest_loop The loop with the most cycles outside the loops within it.
 * @property {ResourceFigures} resources What the kernel takes of a compute unit.
 * @property {OccupancyFigures} occupancy How many waves were resident, and how many could have been.
 * @property {Array<UnitFigures>} units How each kind of unit was used.
 * @property {Traffic | null} traffic The bytes that were moved, if any instruction has a place.
 * @property {Array<CounterTotal>} counters The streamed counters, if the traces have any.
 * @property {Array<Advice>} advice The causes of lost time, as `Advise` gives them.
 * @property {Outlook} outlook What is left to gain, all in all.
 * @property {PoorSample | null} poor_sample Why the traced waves do not stand for the kernel, if they do not. Only the grid is then judged.
 * @property {Rates | null} rates How fast the whole GPU works, if its size and the time are known.
 */

/**
 * A GPU, as a side file or a container describes it.
 * @typedef {object} Gpu
 * @property {string} chip Its chip, such as `gfx942`.
 * @property {string | null} product What it is sold as.
 * @property {number | null} compute_units Its compute units.
 * @property {number | null} shader_engines The shader engines that those are spread over.
 * @property {number | null} simds Their SIMDs.
 * @property {number | null} max_clock_mhz Its highest shader clock. It mostly runs slower.
 */

/**
 * A dispatch as the profiler's kernel trace has it.
 * @typedef {object} Launch
 * @property {number} duration_nanoseconds How long it took on the whole GPU.
 * @property {[number, number, number]} grid Work-items in x, y and z.
 * @property {[number, number, number]} workgroup Work-items of one workgroup in x, y and z.
 * @property {OtherLaunches | null} others The launches of the same kernel with the same grid on the same GPU that were not traced.
 */

/**
 * The durations of launches that are like a traced one. That one is usually the first, and so cold.
 * @typedef {object} OtherLaunches
 * @property {number} count How many there are.
 * @property {number} lower_quartile_nanoseconds A quarter of them take no longer than this.
 * @property {number} median_nanoseconds Half of them take no longer than this.
 * @property {number} upper_quartile_nanoseconds Three quarters of them take no longer than this.
 * @property {number} mean_nanoseconds Their mean.
 * @property {number} deviation_nanoseconds Their standard deviation.
 */

/**
 * How far the traces of one dispatch can be trusted.
 * @typedef {object} DispatchHealth
 * @property {number | null} placed_share The share of the instruction records that have a place in the code.
 * @property {number} unfinished_waves The traced waves whose end the trace lacks.
 * @property {Array<string>} problems The kinds of what `check` would find.
 */

/**
 * How numbers of cycles are spread. It prints as `mean 1,200.5, median 1,180, p95 1,400`.
 * @typedef {object} Spread
 * @property {number} count How many there are. Without any, the other fields are `None`.
 * @property {number | null} mean Their mean.
 * @property {number | null} min The least.
 * @property {number | null} median The median, rounded as `Distribution` says.
 * @property {number | null} p95 The 95th percentile, rounded likewise.
 * @property {number | null} max The greatest.
 */

/**
 * Cycles for each class of time.
 * @typedef {Record<string, number | null>} TimeSplit
 */

/**
 * A loop that waves went round. Its cycles are totals over all waves.
 * @typedef {object} LoopFigures
 * @property {number} code_object The id of its code object.
 * @property {number} head The address at which it is mostly entered.
 * @property {number} first The address of its first instruction.
 * @property {number} last The address of its last.
 * @property {number} depth How many loops are around it.
 * @property {number} instructions How many instructions it has.
 * @property {number} waves The waves that entered it.
 * @property {number} entries How often they did.
 * @property {number} iterations How often they executed its head.
 * @property {number} iterations_per_wave The same for the mean wave.
 * @property {Spread} iteration_cycles The cycles from one execution of the head to the next.
 * @property {number} total_cycles The cycles in it, and in what it calls.
 * @property {number} self_cycles Those of them outside the loops within it.
 * @property {number} share Its share of wave time.
 * @property {number} prologue_share The share before its waves first reached it.
 * @property {number} epilogue_share The share outside it from then on.
 * @property {number} matrix_instructions How many of its instructions are matrix instructions.
 * @property {number | null} matrix_busy_share How much of the time they held a SIMD's matrix unit, if that is known.
 * @property {IterationFigures | null} [iteration] What its mean iteration is made of. Only the report of loops has it.
 */

/**
 * The mean iteration of a loop, with the loops within it. Cycles are latency and idle cycles.
 * @typedef {object} IterationFigures
 * @property {Array<PhaseFigures>} phases Its phases, in order from the loop's head.
 * @property {Array<IterationPart>} opcodes Its instructions by mnemonic, costliest first. An `s_nop` stands with the instruction whose result it waits for, as in `s_nop after v_cmp_gt_f32`.
 * @property {Array<IterationPart>} purposes Its vector and scalar instructions and its `s_nop`s by what they are there for, costliest first.
 * @property {number | null} vector_beside_matrix_share The share of its vector instructions' cycles, after their stalls, in which the matrix unit was at work too. `None` without vector or without matrix instructions.
 */

/**
 * One phase of an iteration. Its name is `matrix`, `memory`, `lds`, `vector`, `scalar` or `barrier`.
 * @typedef {object} PhaseFigures
 * @property {number} first The address of its first instruction.
 * @property {number} last The address of its last.
 * @property {string} name What they have in common.
 * @property {number} executions How many of them an iteration executes.
 * @property {number} cycles Their cycles in an iteration.
 */

/**
 * Some of the instructions of an iteration.
 * @typedef {object} IterationPart
 * @property {string} name What they have in common.
 * @property {number} executions How many of them an iteration executes.
 * @property {number} cycles Their cycles in an iteration.
 */

/**
 * What a kernel takes of a compute unit. `None` means that neither its code object nor the trace says.
 * @typedef {object} ResourceFigures
 * @property {boolean} from_code_object Whether the figures are from its code object. The dispatch record's are rougher.
 * @property {number | null} vgprs Vector registers per lane that it uses, accumulation registers included.
 * @property {number | null} allocated_vgprs Those that each wave is given.
 * @property {number | null} agprs Accumulation registers per lane.
 * @property {number | null} sgprs Scalar registers per wave.
 * @property {number | null} lds_bytes LDS per workgroup.
 * @property {number | null} scratch_bytes Scratch memory per lane.
 * @property {number | null} vgpr_spills Spills of vector registers, as the compiler counted them.
 * @property {number | null} workgroup_size Work-items per workgroup.
 */

/**
 * How many waves were resident, and how many could have been.
 * @typedef {object} OccupancyFigures
 * @property {number | null} mean_waves_per_simd The mean number of waves that a SIMD held while it held any.
 * @property {number | null} peak_waves_per_simd The most that one held.
 * @property {number | null} possible_waves_per_simd The most that the kernel's resources allow.
 * @property {Array<string>} limits The name of every limit that by itself allows no more.
 * @property {number | null} possible_by_vgprs The most that its vector registers alone allow.
 * @property {NextOccupancy | null} next What it would take to hold more.
 */

/**
 * What a kernel has to give up for one more workgroup to fit. It has to give up all of it.
 * @typedef {object} NextOccupancy
 * @property {number} waves_per_simd The waves that a SIMD could then hold.
 * @property {number} fewer_vgprs Vector registers per lane.
 * @property {number | null} fewer_sgprs Scalar registers per wave, if it is known how many the kernel has.
 * @property {number | null} fewer_lds_bytes LDS per workgroup. If the kernel's LDS or workgroup is not known, this is not either, and the rest is for one more wave by registers alone.
 */

/**
 * How one kind of unit was used.
 * @typedef {object} UnitFigures
 * @property {string} unit Its name, such as `vector_memory`.
 * @property {number | null} busy_share How much of the time it was in use, if that is known.
 * @property {number | null} stall_cycles The cycles in which waves stalled to issue to it. Without code, those of the matrix unit count for the vector unit.
 * @property {number | null} stall_share Their share of wave time.
 */

/**
 * The bytes that the traced waves of the mean compute unit moved. A trace does not say which lanes were active, so all count. A figure is unknown if any of its instructions does not say how wide it is.
 * @typedef {object} Traffic
 * @property {number | null} loaded_bytes By loads from vector memory.
 * @property {number | null} stored_bytes By stores and atomics.
 * @property {number | null} lds_bytes By LDS instructions.
 * @property {number | null} bytes_per_cycle Loaded and stored bytes, over the cycles in which the compute unit held a traced wave.
 * @property {number | null} bytes_in_flight The mean bytes of the loads that had been issued and not yet been waited for. Those really in flight are no more.
 * @property {number} assumed_lanes The lanes that each access was taken to have.
 * @property {number} traced_simds How many of a compute unit's four SIMDs are traced, and so are in these figures.
 * @property {number} unsized_accesses Executions whose width is not known.
 */

/**
 * A streamed counter, over all samples from the dispatch to the next, on all traced engines.
 * @typedef {object} CounterTotal
 * @property {string} name Its name, or `counter 0` and so on.
 * @property {number} total The sum of its samples.
 */

/**
 * One cause of lost time.
 * @typedef {object} Advice
 * @property {string} rule The name of the rule that found it, such as `late_refill`.
 * @property {string} title The cause in a few words.
 * @property {number} gain_bound_share The most of the kernel's time that the remedy can save.
 * @property {string} message What was seen, in a sentence or two. Code stands between backticks, here and in the remedy.
 * @property {string} remedy What to change, in the terms of the kernel's language if its source lines tell that.
 * @property {Record<string, number>} evidence The numbers that the message is made from, by name.
 * @property {Array<Location>} locations The instructions that show it, costliest first.
 * @property {LoopFigures | null} loop The innermost loop around the first of them.
 * @property {Array<string>} overlaps The rules of other items whose bounds count some of the same cycles.
 */

/**
 * An instruction of the code. It prints as `s_barrier at 215c (gemm.py:12)`.
 * @typedef {object} Location
 * @property {number} code_object The id of its code object.
 * @property {number} address Its address there.
 * @property {string | null} instruction Its text.
 * @property {Array<SourceLine>} source Its source line, and then that of each call through which it was inlined.
 */

/**
 * A place in a source file. It prints as `file:line`, without the file's folder.
 * @typedef {object} SourceLine
 * @property {string} file The path that the compiler recorded.
 * @property {number} line From 1. Compilers give 0 to code that they cannot trace to one line.
 * @property {number} column From 1, or 0 if it is not known.
 * @property {string | null} function The function that it is in.
 */

/**
 * What is left to gain, all in all.
 * @typedef {object} Outlook
 * @property {boolean | null} has_large_gain Whether any item can gain a tenth of the time. `None` if the trace cannot tell.
 * @property {boolean} is_finished Whether the kernel is at a limit of the chip with nothing large left, so that only less work can help.
 * @property {string | null} busiest_unit The unit that is in use for most of the time.
 * @property {number | null} busy_share How much of the time that is.
 * @property {string} message The same in a sentence.
 */

/**
 * Says that the traced waves are not typical of their kernel.
 * @typedef {object} PoorSample
 * @property {string} message How they differ.
 * @property {string} remedy What to capture in their place. `att-query` fills it in, since that depends on the tool that captures.
 * @property {number | null} busier_unit A compute unit of the traced engines that had real work, if there is one.
 */

/**
 * The rates of the whole GPU over a dispatch. `None` is unknown.
 * @typedef {object} Rates
 * @property {number | null} megabytes What its waves load and store.
 * @property {number | null} terabytes_per_second The same as a rate. Caches can answer, so it can be above the peak.
 * @property {number | null} peak_terabytes_per_second The peak of its memory.
 * @property {number | null} bandwidth_share The rate as a share of that.
 * @property {number} teraflops The operations of its matrix instructions or, without any, of its vector instructions on floats.
 * @property {number | null} peak_teraflops The peak at the highest clock: for those same matrix instructions, or for 32-bit floats.
 * @property {number | null} arithmetic_share The rate as a share of that.
 * @property {string} arithmetic_unit Which of the two that is, `matrix` or `vector`.
 * @property {string} assumptions What the figures rest on, in a sentence.
 */

/**
 *
 * @typedef {object} PageListing
 * @property {Array<string | [string, string, string, [number, number, number, number | null], number, number | null, Array<number>, [string, number] | null, Array<[string, number, number | null]>]>} rows
 * @property {number} rows_left_out How many more there are.
 * @property {number} exposed_cycles Those of all instructions, with or without a row.
 * @property {Array<string>} files The source files that the rows name.
 * @property {Array<Array<[number, number, string | null]>>} stacks Source lines, each followed by the calls through which it was inlined.
 * @property {Array<LoopRow>} loops Those with the most cycles outside the loops within them first.
 * @property {number} loops_left_out
 * @property {Array<PhaseRow>} phases Those that have any row, in order of address.
 * @property {string | null} note Why rows are missing.
 * @property {string | null} source_note Why source lines are missing.
 */

/**
 * An array, since there can be a hundred thousand.
 * @typedef {string | [string, string, string, [number, number, number, number | null], number, number | null, Array<number>, [string, number] | null, Array<[string, number, number | null]>]} PageRow
 */

/**
 * A loop that waves went round. Its cycles are totals over all waves.
 * @typedef {object} LoopRow
 * @property {string} head_key
 * @property {string} range
 * @property {number} code_object The id of its code object.
 * @property {number} head The address at which it is mostly entered.
 * @property {number} first The address of its first instruction.
 * @property {number} last The address of its last.
 * @property {number} depth How many loops are around it.
 * @property {number} instructions How many instructions it has.
 * @property {number} waves The waves that entered it.
 * @property {number} entries How often they did.
 * @property {number} iterations How often they executed its head.
 * @property {number} iterations_per_wave The same for the mean wave.
 * @property {Spread} iteration_cycles The cycles from one execution of the head to the next.
 * @property {number} total_cycles The cycles in it, and in what it calls.
 * @property {number} self_cycles Those of them outside the loops within it.
 * @property {number} share Its share of wave time.
 * @property {number} prologue_share The share before its waves first reached it.
 * @property {number} epilogue_share The share outside it from then on.
 * @property {number} matrix_instructions How many of its instructions are matrix instructions.
 * @property {number | null} matrix_busy_share How much of the time they held a SIMD's matrix unit, if that is known.
 * @property {IterationFigures | null} [iteration] What its mean iteration is made of. Only the report of loops has it.
 */

/**
 *
 * @typedef {object} PhaseRow
 * @property {string} kind
 * @property {string} range
 * @property {number} instructions
 * @property {number} share Its share of the exposed cycles.
 */

/**
 *
 * @typedef {object} EnginePage
 * @property {number} trace The index of its trace in the capture.
 * @property {string} name
 * @property {number} begin From the first launch to the last end.
 * @property {number} end
 * @property {number | null} traced_cu `None` if no wave of it has instructions.
 * @property {UnitBins} occupancy
 * @property {Picture | null} picture Only in a page that has its data inside.
 */

/**
 * Each compute unit's number and its bins, from the first launch.
 * @typedef {object} UnitBins
 * @property {number} step
 * @property {Array<[number, string]>} units
 */

/**
 * What the page gets for a stretch of time.
 * @typedef {object} Picture
 * @property {Bins} bins
 * @property {Array<PageWave>} waves
 * @property {Array<[string, string, number | null, number]>} sites
 * @property {Array<CounterCurve>} counters
 * @property {Array<[number, number, number, number, number, string]>} markers
 * @property {Array<SlotSpan>} other_waves When waves of other dispatches held a slot.
 * @property {Array<number>} losses When packets were lost.
 * @property {Array<SlotSpan>} untrusted From each loss to the end of the waves that were running, whose instructions then cannot be trusted.
 * @property {string | null} signals_note What is merged or left out of them.
 * @property {string | null} note What it leaves out.
 * @property {boolean} is_growing Whether asking again later gives more.
 */

/**
 *
 * @typedef {object} Bins
 * @property {number} begin
 * @property {number} step
 * @property {Array<BinnedLane>} slots
 * @property {Array<BinnedLane>} units
 * @property {BinnedLane} shared_units
 */

/**
 * The bins of one lane, each with a byte for every class or unit, in base64.
 * @typedef {object} BinnedLane
 * @property {number} simd
 * @property {number | null} slot
 * @property {string} cells
 */

/**
 *
 * @typedef {object} PageWave
 * @property {number} id
 * @property {number} simd
 * @property {number} slot
 * @property {number} begin
 * @property {number} end
 * @property {number} first
 * @property {number} from
 * @property {number} count
 * @property {string} data
 * @property {boolean} is_cut_short
 */

/**
 * A sample counts what happened since the one before. So each value holds up to its time.
 * @typedef {object} CounterCurve
 * @property {string} name
 * @property {number} cu
 * @property {number} from When the first value begins to hold.
 * @property {Array<number>} times
 * @property {Array<number>} values
 * @property {number} peak Its greatest sample at any time.
 */

/**
 * A stretch of time in one slot.
 * @typedef {object} SlotSpan
 * @property {number} simd
 * @property {number} slot
 * @property {number} begin
 * @property {number} end
 * @property {number} position That of the dispatch whose waves held the slot.
 */

/**
 * The text of a source file, or why there is none.
 * @typedef {object} SourceText
 * @property {string | null} text
 * @property {string | null} note
 */

/**
 * A dispatch of A and its partner in B.
 * @typedef {object} Pair
 * @property {Side} a The dispatch to compare with.
 * @property {Side} b The dispatch to judge.
 * @property {string} variant What the caller calls the capture that B is from.
 * @property {Conclusion} conclusion What it all comes to.
 * @property {Array<PairWarning>} warnings The reasons to distrust the figures.
 * @property {Change} median_duration_microseconds The median duration of the launches like it that were not traced, where a side file has any.
 * @property {Change} mean_duration_microseconds Their mean, which counts only where some launches changed and the median did not follow.
 * @property {Change} duration_microseconds How long the dispatch took on the whole GPU, where a side file says.
 * @property {Change} span_cycles From its first launch to its last end, unless the trace ends before that.
 * @property {Change} span_microseconds The same in real time, where the trace has a clock.
 * @property {Record<string, Change>} executions_per_iteration The executions in the mean iteration of the hottest loop, by the name of their unit.
 * @property {Change} vgprs The kernel's vector registers per lane. If only one side has the kernel's metadata, the other has no figure.
 * @property {Change} lds_bytes Its LDS per workgroup, likewise.
 * @property {Change} scratch_bytes Its scratch memory per lane, likewise. Spilled registers go there.
 * @property {Array<AdviceChange>} advice The advice for either. This, the loops and the instructions are there only if both have their code.
 * @property {Change} mean_lifetime_cycles The mean lifetime of a wave.
 * @property {Change} executions_per_wave The instructions that it executed.
 * @property {Record<string, Change>} time_cycles_per_wave Its cycles, by the name of their class, in the order of `TimeClass::ALL`.
 * @property {Array<LoopPair>} loops The loops.
 * @property {Array<InstructionPair>} instructions The executed instructions, those that changed most first.
 */

/**
 * One dispatch of a pair.
 * @typedef {object} Side
 * @property {string} dispatch Its name, which parses as a `DispatchChoice`.
 * @property {number | null} number The profiler's number for it, if the names of its files have one.
 * @property {number} position Its place in those files, from 1. 0 stands for the waves from before the first dispatch.
 * @property {number} process Numbers the capture's processes from 0.
 * @property {number | null} agent The profiler's handle for the GPU.
 * @property {string} kernel The kernel's name, demangled, or else where it is.
 * @property {number} code_object The id of the kernel's code object.
 * @property {number} address The kernel's entry point there.
 * @property {Array<string>} traces Its traces, one for each shader engine.
 * @property {string | null} [run] If the inputs hold several runs, the folder, process, GPU or file that tells its own from the others.
 * @property {string | null} [window] If the answer is about only a part of it, that part in words.
 * @property {number} waves Its traced waves.
 * @property {Launch | null} launch What a side file says of it, and of the launches like it.
 */

/**
 * What a pair of dispatches comes to.
 * @typedef {object} Conclusion
 * @property {string} kind `faster` or `slower`, said of B; `within_spread`; or `not_comparable`.
 * @property {string | null} basis The field of the pair that this goes by, unless it is not comparable.
 * @property {number | null} change_percent By how much that figure is greater in B.
 * @property {number | null} spread_percent The change that chance alone can bring about.
 * @property {string} message The same in words.
 */

/**
 * A reason to distrust the figures of a pair of dispatches.
 * @typedef {object} PairWarning
 * @property {string} kind `same_code`, `different_chips`, `different_clocks`, `different_residency`, `different_work`, `few_waves`, `not_traced`, `missing_code` or `untypical_launch`.
 * @property {string} message What was seen, and what follows from it.
 */

/**
 * A figure of A and of B.
 * @typedef {object} Change
 * @property {number | null} a In A, if it has one.
 * @property {number | null} b In B.
 * @property {number | null} change_percent By how much B's is greater, if A's is above 0.
 */

/**
 * A rule that gave advice for either dispatch.
 * @typedef {object} AdviceChange
 * @property {string} rule Its name.
 * @property {string} title What it finds, in a few words.
 * @property {string} change `gone`, `new` or `stays`.
 * @property {Change} gain_bound_share Its bound, where it gave any.
 */

/**
 * A loop and its partner. `None` marks what only the other has.
 * @typedef {object} LoopPair
 * @property {LoopFigures | null} a In A.
 * @property {LoopFigures | null} b In B.
 * @property {Change} iteration_cycles The mean cycles of an iteration.
 */

/**
 * An instruction and its partner. `None` marks what only the other has.
 * @typedef {object} InstructionPair
 * @property {Location | null} a In A.
 * @property {Location | null} b In B.
 * @property {Change} cycles_per_wave Its latency and idle cycles in the mean wave.
 */

/**
 *
 * @typedef {object} ServerStatus
 * @property {boolean} has_capture Whether there is a capture to ask for, and whether that is the whole.
 * @property {boolean} is_ready
 * @property {number} progress
 * @property {string | null} error
 */

/**
 *
 * @typedef {object} RangeTotals
 * @property {Record<string, [number, number, number, number | null]> | null} figures `None` if they could not be added up.
 * @property {string | null} note What is missing, and why.
 * @property {boolean} is_pending Whether there will be some later.
 */

/**
 *
 * @typedef {object} SearchResult
 * @property {Execution | null} execution
 * @property {string | null} note Why there may be one all the same.
 */

/**
 * Executions are in the order of the first three fields.
 * @typedef {object} Execution
 * @property {number} time
 * @property {number} wave
 * @property {number} ordinal Its place among the instructions of its wave.
 * @property {number} duration
 * @property {string | null} key `None` if it has no place in the code.
 */

/**
 *
 * @typedef {object} IterationBands
 * @property {Array<IterationBand>} bands
 * @property {string | null} note What is missing.
 */

/**
 * One iteration, or several in a row.
 * @typedef {object} IterationBand
 * @property {number} first
 * @property {number} last
 * @property {number} begin
 * @property {number} end
 */

export {};
