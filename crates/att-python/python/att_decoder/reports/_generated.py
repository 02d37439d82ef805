"""The types of the reports. `cargo xtask types` writes this file from their JSON schemas."""

from collections.abc import Callable, Iterator
from typing import Any

from ._record import Record, Row


class DispatchInfo(Row):
    """Which dispatch an answer is about."""

    dispatch: str
    """Its name, which parses as a `DispatchChoice`."""
    number: int | None
    """The profiler's number for it, if the names of its files have one."""
    position: int
    """Its place in those files, from 1. 0 stands for the waves from before the first dispatch."""
    process: int
    """Numbers the capture's processes from 0."""
    agent: int | None
    """The profiler's handle for the GPU."""
    kernel: str
    """The kernel's name, demangled, or else where it is."""
    code_object: int
    """The id of the kernel's code object."""
    address: int
    """The kernel's entry point there."""
    traces: list[str]
    """Its traces, one for each shader engine."""
    run: str | None
    """If the inputs hold several runs, the folder, process, GPU or file that tells its own from the others."""
    window: str | None
    """If the answer is about only a part of it, that part in words."""


class SourceLine(Row):
    """A place in a source file. It prints as `file:line`, without the file's folder."""

    file: str
    """The path that the compiler recorded."""
    line: int
    """From 1. Compilers give 0 to code that they cannot trace to one line."""
    column: int
    """From 1, or 0 if it is not known."""
    function: str | None
    """The function that it is in."""


class Location(Row):
    """An instruction of the code. It prints as `s_barrier at 215c (gemm.py:12)`."""

    code_object: int
    """The id of its code object."""
    address: int
    """Its address there."""
    instruction: str | None
    """Its text."""
    source: list[SourceLine]
    """Its source line, and then that of each call through which it was inlined."""


class Message(Row):
    """One thing that a reader of the report should know."""

    level: str
    """How much it matters."""
    text: str
    """All of it in words. Names in it come from the inputs, and can hold any character."""
    file: str | None
    """The file at fault, if there is one."""
    byte_offset: int | None
    """Where in that file."""


class Health(Row):
    """What was found wrong on the way to a report."""

    status: str
    """How far the report can be trusted."""
    messages: list[Message]
    """Why, in order. Many of one kind are cut short, which `check` does not do."""


class Report(Record):
    """What a command prints with `--format json`."""

    _health: Health
    _text: Callable[[], str | None] | None

    def __init__(self, data: dict[str, Any], health: Health, text: Callable[[], str | None] | None = None) -> None:
        super().__init__(data)
        self.__dict__["_health"] = health
        self.__dict__["_text"] = text

    def __str__(self) -> str:
        """The command's text. A report that has been pickled no longer has its capture, and gives its `repr`."""
        text = None if self._text is None else self._text()
        return text.rstrip("\n") if text else repr(self)

    @property
    def health(self) -> Health:
        """What the command prints on standard error. It is no part of `to_dict`."""
        return self._health

    def __reduce__(self) -> tuple[Any, ...]:
        return (type(self), (self._data, self._health))


class Spread(Row):
    """How numbers of cycles are spread. It prints as `mean 1,200.5, median 1,180, p95 1,400`."""

    count: int
    """How many there are. Without any, the other fields are `None`."""
    mean: float | None
    """Their mean."""
    min: int | None
    """The least."""
    median: int | None
    """The median, rounded as `Distribution` says."""
    p95: int | None
    """The 95th percentile, rounded likewise."""
    max: int | None
    """The greatest."""


class PhaseFigures(Row):
    """One phase of an iteration. Its name is `matrix`, `memory`, `lds`, `vector`, `scalar` or `barrier`."""

    first: int
    """The address of its first instruction."""
    last: int
    """The address of its last."""
    name: str
    """What they have in common."""
    executions: float
    """How many of them an iteration executes."""
    cycles: float
    """Their cycles in an iteration."""


class IterationPart(Row):
    """Some of the instructions of an iteration."""

    name: str
    """What they have in common."""
    executions: float
    """How many of them an iteration executes."""
    cycles: float
    """Their cycles in an iteration."""


class IterationFigures(Row):
    """The mean iteration of a loop, with the loops within it. Cycles are latency and idle cycles."""

    phases: list[PhaseFigures]
    """Its phases, in order from the loop's head."""
    opcodes: list[IterationPart]
    """Its instructions by mnemonic, costliest first. An `s_nop` stands with the instruction whose result it waits for, as in `s_nop after v_cmp_gt_f32`."""
    purposes: list[IterationPart]
    """Its vector and scalar instructions and its `s_nop`s by what they are there for, costliest first."""
    vector_beside_matrix_share: float | None
    """The share of its vector instructions' cycles, after their stalls, in which the matrix unit was at work too. `None` without vector or without matrix instructions."""


class LoopFigures(Row):
    """A loop that waves went round. Its cycles are totals over all waves."""

    code_object: int
    """The id of its code object."""
    head: int
    """The address at which it is mostly entered."""
    first: int
    """The address of its first instruction."""
    last: int
    """The address of its last."""
    depth: int
    """How many loops are around it."""
    instructions: int
    """How many instructions it has."""
    waves: int
    """The waves that entered it."""
    entries: int
    """How often they did."""
    iterations: int
    """How often they executed its head."""
    iterations_per_wave: float
    """The same for the mean wave."""
    iteration_cycles: Spread
    """The cycles from one execution of the head to the next."""
    total_cycles: int
    """The cycles in it, and in what it calls."""
    self_cycles: int
    """Those of them outside the loops within it."""
    share: float
    """Its share of wave time."""
    prologue_share: float
    """The share before its waves first reached it."""
    epilogue_share: float
    """The share outside it from then on."""
    matrix_instructions: int
    """How many of its instructions are matrix instructions."""
    matrix_busy_share: float | None
    """How much of the time they held a SIMD's matrix unit, if that is known."""
    iteration: IterationFigures | None
    """What its mean iteration is made of. Only the report of loops has it."""


class Advice(Row):
    """One cause of lost time."""

    rule: str
    """The name of the rule that found it, such as `late_refill`."""
    title: str
    """The cause in a few words."""
    gain_bound_share: float
    """The most of the kernel's time that the remedy can save."""
    message: str
    """What was seen, in a sentence or two. Code stands between backticks, here and in the remedy."""
    remedy: str
    """What to change, in the terms of the kernel's language if its source lines tell that."""
    evidence: dict[str, float]
    """The numbers that the message is made from, by name."""
    locations: list[Location]
    """The instructions that show it, costliest first."""
    loop: LoopFigures | None
    """The innermost loop around the first of them."""
    overlaps: list[str]
    """The rules of other items whose bounds count some of the same cycles."""


class Outlook(Row):
    """What is left to gain, all in all."""

    has_large_gain: bool | None
    """Whether any item can gain a tenth of the time. `None` if the trace cannot tell."""
    is_finished: bool
    """Whether the kernel is at a limit of the chip with nothing large left, so that only less work can help."""
    busiest_unit: str | None
    """The unit that is in use for most of the time."""
    busy_share: float | None
    """How much of the time that is."""
    message: str
    """The same in a sentence."""


class PoorSample(Row):
    """Says that the traced waves are not typical of their kernel."""

    message: str
    """How they differ."""
    remedy: str
    """What to capture in their place. `att-query` fills it in, since that depends on the tool that captures."""
    busier_unit: int | None
    """A compute unit of the traced engines that had real work, if there is one."""


class Rates(Row):
    """The rates of the whole GPU over a dispatch. `None` is unknown."""

    megabytes: float | None
    """What its waves load and store."""
    terabytes_per_second: float | None
    """The same as a rate. Caches can answer, so it can be above the peak."""
    peak_terabytes_per_second: float | None
    """The peak of its memory."""
    bandwidth_share: float | None
    """The rate as a share of that."""
    teraflops: float
    """The operations of its matrix instructions or, without any, of its vector instructions on floats."""
    peak_teraflops: float | None
    """The peak at the highest clock: for those same matrix instructions, or for 32-bit floats."""
    arithmetic_share: float | None
    """The rate as a share of that."""
    arithmetic_unit: str
    """Which of the two that is, `matrix` or `vector`."""
    assumptions: str
    """What the figures rest on, in a sentence."""


class UnitFigures(Row):
    """How one kind of unit was used."""

    unit: str
    """Its name, such as `vector_memory`."""
    busy_share: float | None
    """How much of the time it was in use, if that is known."""
    stall_cycles: int | None
    """The cycles in which waves stalled to issue to it. Without code, those of the matrix unit count for the vector unit."""
    stall_share: float | None
    """Their share of wave time."""


class Traffic(Row):
    """The bytes that the traced waves of the mean compute unit moved. A trace does not say which lanes were active, so all count. A figure is unknown if any of its instructions does not say how wide it is."""

    loaded_bytes: float | None
    """By loads from vector memory."""
    stored_bytes: float | None
    """By stores and atomics."""
    lds_bytes: float | None
    """By LDS instructions."""
    bytes_per_cycle: float | None
    """Loaded and stored bytes, over the cycles in which the compute unit held a traced wave."""
    bytes_in_flight: float | None
    """The mean bytes of the loads that had been issued and not yet been waited for. Those really in flight are no more."""
    assumed_lanes: int
    """The lanes that each access was taken to have."""
    traced_simds: int
    """How many of a compute unit's four SIMDs are traced, and so are in these figures."""
    unsized_accesses: int
    """Executions whose width is not known."""


class DispatchAdvice(DispatchInfo):
    """The answer to `Advise`."""

    waves: int
    """The waves that have instruction records."""
    advice: list[Advice]
    """The items, ranked by their bounds."""
    outlook: Outlook
    """What is left to gain, all in all."""
    poor_sample: PoorSample | None
    """Why the traced waves do not stand for the kernel, if they do not. Only the grid is then judged."""
    rates: Rates | None
    """How fast the whole GPU works, if its size and the time are known."""
    units: list[UnitFigures]
    """How each kind of unit was used."""
    traffic: Traffic | None
    """The bytes that were moved, if any instruction has a place."""


class Advise(Report):
    """The answer to `advise`."""

    schema: int
    """The version of the JSON's layout."""
    dispatches: list[DispatchAdvice]
    """An answer for each dispatch, in order."""


class ListingRow(Row):
    """A row of a listing."""

    kind: str
    name: str | None
    """Its name, demangled."""
    code_object: int | None
    """The id of the code object."""
    address: int | None
    """The address there."""
    instructions: int | None
    """How many instructions it has."""
    executions: int | None
    """How often it was executed."""
    total_cycles: int | None
    """Latency and idle cycles."""
    stall_cycles: int | None
    """Stall cycles."""
    idle_cycles: int | None
    """Idle cycles."""
    branch_target: int | None
    """Where it goes, if it is a branch."""
    taken_share: float | None
    """How often it went there."""
    instruction: str | None
    """Its text."""
    source: list[SourceLine] | None
    """Its source line, and then that of each call through which it was inlined."""


class DispatchListing(DispatchInfo):
    """The answer to `Annotate`."""

    rows_left_out: int
    """How many rows did not fit."""
    rows: list[ListingRow]
    """The code, in order of address."""


class Annotate(Report):
    """The answer to `annotate`."""

    schema: int
    """The version of the JSON's layout."""
    dispatches: list[DispatchListing]
    """An answer for each dispatch, in order."""


class DispatchEntry(DispatchInfo):
    """The answer to `Dispatches`."""

    span_cycles: int | None
    """Cycles from its first launch to its last end, on the engine that took longest."""
    launched_waves: int | None
    """Its waves on all compute units of the traced engines."""
    waves: int
    """Those of them on the traced compute units."""


class Dispatches(Report):
    """The answer to `dispatches`."""

    schema: int
    """The version of the JSON's layout."""
    dispatches: list[DispatchEntry]
    """An answer for each dispatch, in order."""

    def __iter__(self) -> Iterator[DispatchEntry]:
        return iter(self.dispatches)

    def __len__(self) -> int:
        return len(self.dispatches)

    def __getitem__(self, index: int) -> DispatchEntry:
        return self.dispatches[index]


class Hotspot(Row):
    """The totals of an instruction or a group of them."""

    instructions: int
    """How many instructions of the code it has."""
    executions: int
    """How often they were executed, or for a block how often it was. A table of totals has only the records, of which a gfx9 `s_barrier` leaves two."""
    share: float
    """Its share of what the hotspots are ranked by."""
    exposed_cycles: int | None
    """The cycles that other work on the SIMD did not hide. A table of totals does not say, and its hotspots are then ranked by their total."""
    total_cycles: int
    """Latency and idle cycles."""
    own_cycles: int
    """The part of those that is not of code inlined into the function or line."""
    stall_cycles: int
    """Stall cycles."""
    idle_cycles: int
    """Idle cycles."""
    last_address: int
    """The address of its last instruction."""
    phase: str | None
    """Its kind: `matrix`, `memory`, `lds`, `vector`, `scalar` or `barrier`."""
    code_object: int | None
    """The id of its code object."""
    address: int | None
    """Its address there."""
    instruction: str | None
    """Its text."""
    source: list[SourceLine] | None
    """Its source line, and then that of each call through which it was inlined."""
    opcode: str | None
    """The mnemonic."""
    function: str | None
    """Its name."""
    addresses: str | None
    """That range."""


class DispatchHotspots(DispatchInfo):
    """The answer to `Hotspots`."""

    instructions_with_source_share: float
    """The share of the executed instructions that have a source line."""
    cycles_with_source_share: float
    """The share of the cycles that are theirs."""
    source_flaw: str | None
    """What is wrong with the source lines: `absent`, `unreadable`, `collapsed` or `patchy`."""
    hotspots: list[Hotspot]
    """Costliest first."""
    ranges: list[Hotspot]
    """The totals of each range of addresses that was asked for."""


class Hotspots(Report):
    """The answer to `hotspots`."""

    schema: int
    """The version of the JSON's layout."""
    dispatches: list[DispatchHotspots]
    """An answer for each dispatch, in order."""


class SimdFigures(Row):
    """How one SIMD was used, added up over engines."""

    simd: int
    """Its number."""
    occupied_cycles: int
    """The cycles in which it held any traced wave."""
    matrix_busy_share: float | None
    """The share of them in which its matrix unit was held, if that is known."""


class DispatchLoops(DispatchInfo):
    """The answer to `Loops`."""

    waves: int
    """The waves that have instruction records."""
    loops: list[LoopFigures]
    """The loops, each followed by those within it."""
    simds: list[SimdFigures]
    """The use of each SIMD over the whole kernel."""
    has_code: bool
    """Whether any instruction has a place in the code. Otherwise loops cannot be found."""


class Loops(Report):
    """The answer to `loops`."""

    schema: int
    """The version of the JSON's layout."""
    dispatches: list[DispatchLoops]
    """An answer for each dispatch, in order."""


class ScheduledStretch(Row):
    """The part of a wave that a schedule shows."""

    engine: int | None
    """The shader engine, if the name of its trace has one."""
    wave: int
    """The wave's number in that trace."""
    simd: int
    """Its SIMD."""
    slot: int
    """Its slot."""
    iteration: int | None
    """The iteration of the hottest loop, from 0, if the stretch was chosen as one."""
    begin_cycles: int
    """When its first instruction began, on the clock of its trace."""
    length_cycles: int
    """From then until the instruction after its last, or the end of the wave."""
    median_of: int
    """Of how many stretches it is the median."""
    other_waves: list[int]
    """The numbers of the other waves that the SIMD ran meanwhile."""


class ScheduledAccess(Row):
    """An execution of a memory instruction that a wait waited for."""

    position: int
    """Its place among the records of its wave."""
    code_object: int
    """The id of its code object."""
    address: int
    """Its address there."""
    issue_cycles: int
    """When it was issued. That is negative if it was before the stretch."""


class Beside(Row):
    """The latest instruction that another wave had begun."""

    address: int | None
    """Its address, if it has a place."""
    mnemonic: str
    """Its mnemonic or, without a place, its record's category."""
    is_stalled: bool
    """Whether it had yet to issue."""


class ScheduledInstruction(Row):
    """One execution of an instruction."""

    position: int
    """Its place among the records of its wave, from 0."""
    at: Location | None
    """The instruction, if it has a place in the code."""
    unit: str
    """The name of its unit or, without a place, of its record's category."""
    start_cycles: int
    """Its first attempt to issue, from the beginning of the stretch."""
    stall_cycles: int
    """From then until the issue."""
    duration_cycles: int
    """From then until its end."""
    waited_for: list[ScheduledAccess]
    """For a wait, the memory instructions that it waited for, oldest first."""
    beside: list[Beside | None]
    """For each of the other waves, what that was doing at the issue."""


class DispatchSchedule(DispatchInfo):
    """The answer to `Schedule`."""

    stretch: ScheduledStretch | None
    """`None` if no wave has an instruction to show."""
    instructions: list[ScheduledInstruction]
    """Its instructions, in order."""
    instructions_left_out: int
    """How many more it has than can be listed."""


class Schedule(Report):
    """The answer to `schedule`."""

    schema: int
    """The version of the JSON's layout."""
    dispatches: list[DispatchSchedule]
    """An answer for each dispatch, in order."""


class InstructionStats(Location):
    """The totals of one instruction."""

    hits: int
    """Records. A gfx9 `s_barrier` leaves two for each execution."""
    latency_cycles: int
    """Cycles from the first attempt to issue until the end, the stall included."""
    stall_cycles: int
    """Cycles from the first attempt to issue until the issue."""
    idle_cycles: int
    """Cycles between the end of the wave's earlier instructions and that first attempt."""


class UnplacedStats(Row):
    """The totals of the records of one category that have no place."""

    category: str
    """The name of the category."""
    hits: int
    """Records. A gfx9 `s_barrier` leaves two for each execution."""
    latency_cycles: int
    """Cycles from the first attempt to issue until the end, the stall included."""
    stall_cycles: int
    """Cycles from the first attempt to issue until the issue."""
    idle_cycles: int
    """Cycles between the end of the wave's earlier instructions and that first attempt."""


class DispatchStats(DispatchInfo):
    """The answer to `Stats`."""

    waves: int | None
    """The waves that have instruction records. A table of totals does not say."""
    instructions: list[InstructionStats]
    """The executed instructions, in order of address."""
    unplaced: list[UnplacedStats]
    """The records that have no place in the code, by category."""


class Stats(Report):
    """The answer to `stats`."""

    schema: int
    """The version of the JSON's layout."""
    dispatches: list[DispatchStats]
    """An answer for each dispatch, in order."""


class Gpu(Row):
    """A GPU, as a side file or a container describes it."""

    chip: str
    """Its chip, such as `gfx942`."""
    product: str | None
    """What it is sold as."""
    compute_units: int | None
    """Its compute units."""
    shader_engines: int | None
    """The shader engines that those are spread over."""
    simds: int | None
    """Their SIMDs."""
    max_clock_mhz: int | None
    """Its highest shader clock. It mostly runs slower."""


class OtherLaunches(Row):
    """The durations of launches that are like a traced one. That one is usually the first, and so cold."""

    count: int
    """How many there are."""
    lower_quartile_nanoseconds: int
    """A quarter of them take no longer than this."""
    median_nanoseconds: int
    """Half of them take no longer than this."""
    upper_quartile_nanoseconds: int
    """Three quarters of them take no longer than this."""
    mean_nanoseconds: int
    """Their mean."""
    deviation_nanoseconds: int
    """Their standard deviation."""


class Launch(Row):
    """A dispatch as the profiler's kernel trace has it."""

    duration_nanoseconds: int
    """How long it took on the whole GPU."""
    grid: list[int]
    """Work-items in x, y and z."""
    workgroup: list[int]
    """Work-items of one workgroup in x, y and z."""
    others: OtherLaunches | None
    """The launches of the same kernel with the same grid on the same GPU that were not traced."""


class DispatchHealth(Row):
    """How far the traces of one dispatch can be trusted."""

    placed_share: float | None
    """The share of the instruction records that have a place in the code."""
    unfinished_waves: int
    """The traced waves whose end the trace lacks."""
    problems: list[str]
    """The kinds of what `check` would find."""


class ResourceFigures(Row):
    """What a kernel takes of a compute unit. `None` means that neither its code object nor the trace says."""

    from_code_object: bool
    """Whether the figures are from its code object. The dispatch record's are rougher."""
    vgprs: int | None
    """Vector registers per lane that it uses, accumulation registers included."""
    allocated_vgprs: int | None
    """Those that each wave is given."""
    agprs: int | None
    """Accumulation registers per lane."""
    sgprs: int | None
    """Scalar registers per wave."""
    lds_bytes: int | None
    """LDS per workgroup."""
    scratch_bytes: int | None
    """Scratch memory per lane."""
    vgpr_spills: int | None
    """Spills of vector registers, as the compiler counted them."""
    workgroup_size: int | None
    """Work-items per workgroup."""


class NextOccupancy(Row):
    """What a kernel has to give up for one more workgroup to fit. It has to give up all of it."""

    waves_per_simd: float
    """The waves that a SIMD could then hold."""
    fewer_vgprs: int
    """Vector registers per lane."""
    fewer_sgprs: int | None
    """Scalar registers per wave, if it is known how many the kernel has."""
    fewer_lds_bytes: int | None
    """LDS per workgroup. If the kernel's LDS or workgroup is not known, this is not either, and the rest is for one more wave by registers alone."""


class OccupancyFigures(Row):
    """How many waves were resident, and how many could have been."""

    mean_waves_per_simd: float | None
    """The mean number of waves that a SIMD held while it held any."""
    peak_waves_per_simd: int | None
    """The most that one held."""
    possible_waves_per_simd: float | None
    """The most that the kernel's resources allow."""
    limits: list[str]
    """The name of every limit that by itself allows no more."""
    possible_by_vgprs: int | None
    """The most that its vector registers alone allow."""
    next: NextOccupancy | None
    """What it would take to hold more."""


class CounterTotal(Row):
    """A streamed counter, over all samples from the dispatch to the next, on all traced engines."""

    name: str
    """Its name, or `counter 0` and so on."""
    total: int
    """The sum of its samples."""


class DispatchSummary(DispatchInfo):
    """The answer to `Summary`."""

    generation: str
    """The format of its traces, such as `gfx9`."""
    target: str | None
    """The chip, such as `gfx942`, if anything names it or its instructions give it away."""
    gpu: Gpu | None
    """The GPU, if a side file describes it."""
    launch: Launch | None
    """Its grid and real duration, if a side file has them."""
    health: DispatchHealth
    """How far its traces can be trusted."""
    span_cycles: int | None
    """Cycles from its first launch to its last end, on the engine that took longest."""
    span_microseconds: float | None
    """The same in real time, if the traces have readings of a clock."""
    launched_waves: int | None
    """Its waves on all compute units of the traced engines."""
    waves: int
    """Those of them on the traced compute units."""
    waves_with_instructions: int
    """Those of them that have instruction records."""
    lifetime_cycles: Spread
    """The lifetimes of the traced waves that ran from launch to end."""
    time_cycles: dict[str, int | None]
    """Where the time of the waves went."""
    executions_by_unit: dict[str, int]
    """Executions of instructions, by the name of their unit."""
    hottest_loop: LoopFigures | None
    """The loop with the most cycles outside the loops within it."""
    resources: ResourceFigures
    """What the kernel takes of a compute unit."""
    occupancy: OccupancyFigures
    """How many waves were resident, and how many could have been."""
    units: list[UnitFigures]
    """How each kind of unit was used."""
    traffic: Traffic | None
    """The bytes that were moved, if any instruction has a place."""
    counters: list[CounterTotal]
    """The streamed counters, if the traces have any."""
    advice: list[Advice]
    """The causes of lost time, as `Advise` gives them."""
    outlook: Outlook
    """What is left to gain, all in all."""
    poor_sample: PoorSample | None
    """Why the traced waves do not stand for the kernel, if they do not. Only the grid is then judged."""
    rates: Rates | None
    """How fast the whole GPU works, if its size and the time are known."""


class Summary(Report):
    """The answer to `summary`."""

    schema: int
    """The version of the JSON's layout."""
    dispatches: list[DispatchSummary]
    """An answer for each dispatch, in order."""


class Awaited(Location):
    """A memory instruction that a wait waited for."""

    total_cycles: int
    """Its part of the wait's cycles, which are split evenly among the accesses that it waited for."""
    share: float
    """Their share of wave time."""
    latency_cycles: Spread
    """From its issue to the end of the wait."""
    distance_cycles: Spread
    """From its issue to the start of the wait."""


class Wait(Location):
    """The totals of one wait instruction."""

    total_cycles: int
    """The cycles that it stalled."""
    share: float
    """Their share of wave time."""
    executions: int
    """How often it was executed."""
    lds_cycles: int
    """The cycles in which it waited for the local data share alone."""
    waited_for: list[Awaited]
    """What it waited for, costliest first."""


class LastArrival(Row):
    """How often the wave in one slot was the last at a barrier. It prints as `SIMD 1 slot 0 (62.5%)`."""

    simd: int
    """The SIMD."""
    slot: int
    """The slot on it."""
    count: int
    """At how many meetings."""


class Barrier(Location):
    """The totals of one barrier instruction."""

    total_cycles: int
    """The cycles that waves waited there."""
    share: float
    """Their share of wave time."""
    executions: int
    """How often it was executed."""
    skew_cycles: Spread
    """From the first arrival to the last, at each meeting of two or more traced waves."""
    last_arrivals: list[LastArrival]
    """Whose waves came last, most often first."""


class DispatchWaits(DispatchInfo):
    """The answer to `Waits`."""

    waves: int
    """The waves that have instruction records."""
    time_cycles: dict[str, int | None]
    """Where their time went."""
    waits: list[Wait]
    """The instructions that wait on counters, costliest first."""
    barriers: list[Barrier]
    """The barriers, costliest first."""


class Waits(Report):
    """The answer to `waits`."""

    schema: int
    """The version of the JSON's layout."""
    dispatches: list[DispatchWaits]
    """An answer for each dispatch, in order."""


class LifetimeBin(Row):
    """A bin of the histogram of lifetimes."""

    from_cycles: int
    """The least lifetime in it."""
    below_cycles: int
    """The least that is beyond it."""
    waves: int
    """How many waves it has."""


class CostlyInstruction(Location):
    """An instruction at which one wave was delayed for 128 cycles or more at a time."""

    total_cycles: int
    """The sum of those delays."""


class LongWave(Row):
    """One of the longest waves. It prints as `wave 3 on SE 0 SIMD 1 slot 0`."""

    engine: int | None
    """Its shader engine."""
    wave: int
    """Its number among the traced waves of that engine's stream."""
    cu: int
    """Its compute unit."""
    simd: int
    """Its SIMD."""
    slot: int
    """Its slot."""
    begin_cycles: int
    """When it was launched."""
    lifetime_cycles: int
    """How long it lived."""
    is_outlier: bool
    """Whether that is far longer than the others did."""
    time_cycles: dict[str, int | None] | None
    """Where its time went, if it has instruction records."""
    costliest: list[CostlyInstruction]
    """The instructions with most of its long delays."""


class Residency(Row):
    """How many waves were resident, on all compute units of the traced engines."""

    launched_waves: int | None
    """The waves whose launch is in the trace."""
    simds: int
    """The SIMDs that ran any."""
    mean_waves_per_simd: float | None
    """The mean number of waves that a SIMD held while it held any."""
    peak_waves_per_simd: int | None
    """The most that one held."""
    step_cycles: int
    """The length of the steps of `resident_waves`."""
    resident_waves: list[float]
    """The mean number of waves in each step. Each engine's time counts from its first launch."""


class DispatchWaves(DispatchInfo):
    """The answer to `Waves`."""

    waves: int
    """The waves on the traced compute units."""
    lifetime_cycles: Spread
    """The lifetimes of those whose launch and end are both in the trace."""
    histogram: list[LifetimeBin]
    """The same in bins of equal width."""
    longest: list[LongWave]
    """The ten longest, longest first."""
    occupancy: Residency
    """The waves on all compute units."""


class Waves(Report):
    """The answer to `waves`."""

    schema: int
    """The version of the JSON's layout."""
    dispatches: list[DispatchWaves]
    """An answer for each dispatch, in order."""


class CheckFinding(Row):
    """Something that is wrong with a dispatch or a file, or deserves a remark."""

    kind: str
    """A short name in snake case, such as `packet_loss`."""
    severity: str
    """How much it matters."""
    message: str
    """What was found."""
    remedy: str | None
    """What to do about it."""
    byte_offset: int | None
    """Where in the stream it was found."""


class DispatchVerdict(DispatchInfo):
    """What is said about a dispatch."""

    verdict: str
    """The verdict."""
    waves: int
    """Traced waves."""
    instructions: int
    """Their instruction records."""
    placed_instructions: int
    """Those that have a place in the code."""
    placed_share: float | None
    """Their share, if there are any records."""
    findings: list[CheckFinding]
    """What was found."""


class FileVerdict(Row):
    """What is said about a file."""

    trace: str
    """Its name."""
    generation: str | None
    """Its format, if it has a valid header."""
    engine: int | None
    """Its shader engine."""
    bytes: int | None
    """Its length."""
    omitted_findings: int | None
    """How many findings were left out, because many of their kind came before."""
    verdict: str
    """The verdict."""
    waves: int
    """Traced waves."""
    instructions: int
    """Their instruction records."""
    placed_instructions: int
    """Those that have a place in the code."""
    placed_share: float | None
    """Their share, if there are any records."""
    findings: list[CheckFinding]
    """What was found."""


class Check(Report):
    """The answer to `check`."""

    schema: int
    """The version of the JSON's layout."""
    ok: bool
    """Whether instructions were traced, and nothing is wrong with any dispatch or file."""
    dispatches: list[DispatchVerdict]
    """A verdict on each dispatch."""
    files: list[FileVerdict]
    """A verdict on each file."""
    code_warnings: list[str]
    """The flaws of the code objects and side files that were read."""


class MarkerRow(Row):
    """The totals of one marker under one stack of scopes."""

    id: int
    """The id."""
    kind: str
    """The name of its kind."""
    name: str
    """Its name, demangled."""
    location: str
    """`file:line`, or nothing."""
    depth: int
    """How many scopes are around it."""
    count: int
    """How often it occurred."""
    endings: dict[str, int]
    """The same by the name of how it ended."""
    total_cycles: int
    """Cycles from enter to exit."""
    self_cycles: int
    """Those of them outside inner scopes."""
    max_cycles: int
    """The length of the longest."""


class KernelMarkers(Row):
    """The markers of one kernel."""

    kernel: str
    """The kernel's name."""
    process: int
    """The number of its process."""
    code_object: int
    """The id of its code object."""
    address: int
    """Its entry point there."""
    markers: list[MarkerRow]
    """Each marker, followed by those within it. Longer ones come first."""


class Markers(Report):
    """The answer to `markers`."""

    schema: int
    """The version of the JSON's layout."""
    kernels: list[KernelMarkers]
    """The kernels that wrote markers, each over all its selected dispatches."""
    foreign_words: int
    """How many words of shader data were no markers."""


class ScannedDispatch(Row):
    """The record of a dispatch in one trace."""

    trace: str
    """The name of the trace."""
    dispatch: str
    """The name of the dispatch."""
    number: int | None
    """The number in the name of the file."""
    position: int
    """Its place in the file, from 1."""
    engine: int | None
    """The shader engine."""
    byte_offset: int
    """Where its token starts."""
    bit_offset: int
    """The same in bits."""
    me: int
    """The micro engine."""
    pipe: int
    """The pipe."""
    kernel: str
    """The kernel's name."""
    code_object: int
    """The id of its code object."""
    address: int
    """Its entry point there."""
    threads: list[int]
    """The registers with the size of a workgroup, as `Dispatch::threads` has them."""
    vgprs: int
    """Vector registers per lane."""
    sgprs: int
    """Scalar registers per wave."""
    user_sgprs: int
    """Scalar registers that are filled at launch."""
    lds_bytes: int
    """Local data share per workgroup."""


class ScannedEvent(Row):
    """An event of the pipeline."""

    trace: str
    """The name of the trace."""
    kind: str
    """The name of its kind."""
    byte_offset: int
    """Where its token starts."""
    bit_offset: int
    """The same in bits."""
    me: int
    """The micro engine."""
    pipe: int
    """The pipe."""


class Scan(Report):
    """The answer to `scan`."""

    schema: int
    """The version of the JSON's layout."""
    dispatches: list[ScannedDispatch]
    """The dispatch records, trace by trace. Each engine has its own."""
    events: list[ScannedEvent]
    """The pipeline events, likewise."""


class KernelChange(Row):
    """A kernel's time over all its launches, in A and in B."""

    a: str | None
    """Its name in A, if it is there."""
    b: str | None
    """Its name in B."""
    kind: str
    """`faster`, `slower`, `within_spread`, `new`, `gone` or `not_comparable`."""
    is_of_other_grids: bool
    """Whether these are launches that only side files have: those with grids that were never traced, or those of all the kernels that only one side launched, under the name of the heaviest. They count where they lose time, and have no share and no number."""
    is_benchmark: bool
    """Whether the numbers of launches count as equal, because they look like those of a benchmark."""
    launches_a: int
    """Its launches in A. Those in side files count too, if both captures have them."""
    launches_b: int
    """The same in B."""
    share: float | None
    """Its part of A's time. The runtime's own kernels are left out of that, and have none."""
    change_percent: float | None
    """By how much its time is greater in B."""
    spread_percent: float | None
    """The change that chance alone can bring about."""
    effect_percent: float | None
    """The change in percent of A's whole time, or 0 if it is within the spread."""


class CaptureVerdict(Row):
    """Whether a capture, B, is faster than another, A."""

    variant: str
    """What the caller calls B."""
    kind: str
    """`faster` or `slower`, said of B; `mixed`, if some kernels are slower and others gain as much; `within_spread`; or `not_comparable`."""
    lost_percent: float
    """What the kernels that are slower or new add, in percent of A's time."""
    gained_percent: float
    """What those that are faster or gone save."""
    message: str
    """The same in words."""
    kernels: list[KernelChange]
    """The kernels of both, those that matter most first."""


class Side(DispatchInfo):
    """One dispatch of a pair."""

    waves: int
    """Its traced waves."""
    launch: Launch | None
    """What a side file says of it, and of the launches like it."""


class Conclusion(Row):
    """What a pair of dispatches comes to."""

    kind: str
    """`faster` or `slower`, said of B; `within_spread`; or `not_comparable`."""
    basis: str | None
    """The field of the pair that this goes by, unless it is not comparable."""
    change_percent: float | None
    """By how much that figure is greater in B."""
    spread_percent: float | None
    """The change that chance alone can bring about."""
    message: str
    """The same in words."""


class PairWarning(Row):
    """A reason to distrust the figures of a pair of dispatches."""

    kind: str
    """`same_code`, `different_chips`, `different_clocks`, `different_residency`, `different_work`, `few_waves`, `not_traced`, `missing_code` or `untypical_launch`."""
    message: str
    """What was seen, and what follows from it."""


class Change(Row):
    """A figure of A and of B."""

    a: float | None
    """In A, if it has one."""
    b: float | None
    """In B."""
    change_percent: float | None
    """By how much B's is greater, if A's is above 0."""


class AdviceChange(Row):
    """A rule that gave advice for either dispatch."""

    rule: str
    """Its name."""
    title: str
    """What it finds, in a few words."""
    change: str
    """`gone`, `new` or `stays`."""
    gain_bound_share: Change
    """Its bound, where it gave any."""


class LoopPair(Row):
    """A loop and its partner. `None` marks what only the other has."""

    a: LoopFigures | None
    """In A."""
    b: LoopFigures | None
    """In B."""
    iteration_cycles: Change
    """The mean cycles of an iteration."""


class InstructionPair(Row):
    """An instruction and its partner. `None` marks what only the other has."""

    a: Location | None
    """In A."""
    b: Location | None
    """In B."""
    cycles_per_wave: Change
    """Its latency and idle cycles in the mean wave."""


class Pair(Row):
    """A dispatch of A and its partner in B."""

    a: Side
    """The dispatch to compare with."""
    b: Side
    """The dispatch to judge."""
    variant: str
    """What the caller calls the capture that B is from."""
    conclusion: Conclusion
    """What it all comes to."""
    warnings: list[PairWarning]
    """The reasons to distrust the figures."""
    median_duration_microseconds: Change
    """The median duration of the launches like it that were not traced, where a side file has any."""
    mean_duration_microseconds: Change
    """Their mean, which counts only where some launches changed and the median did not follow."""
    duration_microseconds: Change
    """How long the dispatch took on the whole GPU, where a side file says."""
    span_cycles: Change
    """From its first launch to its last end, unless the trace ends before that."""
    span_microseconds: Change
    """The same in real time, where the trace has a clock."""
    executions_per_iteration: dict[str, Change]
    """The executions in the mean iteration of the hottest loop, by the name of their unit."""
    vgprs: Change
    """The kernel's vector registers per lane. If only one side has the kernel's metadata, the other has no figure."""
    lds_bytes: Change
    """Its LDS per workgroup, likewise."""
    scratch_bytes: Change
    """Its scratch memory per lane, likewise. Spilled registers go there."""
    advice: list[AdviceChange]
    """The advice for either. This, the loops and the instructions are there only if both have their code."""
    mean_lifetime_cycles: Change
    """The mean lifetime of a wave."""
    executions_per_wave: Change
    """The instructions that it executed."""
    time_cycles_per_wave: dict[str, Change]
    """Its cycles, by the name of their class, in the order of `TimeClass::ALL`."""
    loops: list[LoopPair]
    """The loops."""
    instructions: list[InstructionPair]
    """The executed instructions, those that changed most first."""


class Diff(Report):
    """The answer to `diff`."""

    schema: int
    """The version of the JSON's layout."""
    verdicts: list[CaptureVerdict]
    """What each variant comes to as a whole."""
    pairs: list[Pair]
    """The pairs of dispatches, in the order of A and then of the variants."""
    unpaired_dispatches: int
    """How many dispatches have no partner."""


class DisassemblyRow(Row):
    """One instruction of a code object."""

    code_object: int
    """The id in the name of the file, or 0."""
    address: int
    """Its address, as a trace would have it."""
    size_bytes: int
    """Its size."""
    instruction: str
    """Its text."""
    target: str
    """The processor that it is decoded for."""
    labels: list[str]
    """The symbols that stand before it."""
    source: list[SourceLine]
    """Its source line, and then that of each call through which it was inlined."""


class Disassembly(Report):
    """The answer to `disassembly`."""

    schema: int
    """The version of the JSON."""
    instructions: list[DisassemblyRow]
    """In order of address."""


__all__ = [
    "Advice",
    "AdviceChange",
    "Advise",
    "Annotate",
    "Awaited",
    "Barrier",
    "Beside",
    "CaptureVerdict",
    "Change",
    "Check",
    "CheckFinding",
    "Conclusion",
    "CostlyInstruction",
    "CounterTotal",
    "Diff",
    "Disassembly",
    "DisassemblyRow",
    "DispatchAdvice",
    "DispatchEntry",
    "DispatchHealth",
    "DispatchHotspots",
    "DispatchInfo",
    "DispatchListing",
    "DispatchLoops",
    "DispatchSchedule",
    "DispatchStats",
    "DispatchSummary",
    "DispatchVerdict",
    "DispatchWaits",
    "DispatchWaves",
    "Dispatches",
    "FileVerdict",
    "Gpu",
    "Health",
    "Hotspot",
    "Hotspots",
    "InstructionPair",
    "InstructionStats",
    "IterationFigures",
    "IterationPart",
    "KernelChange",
    "KernelMarkers",
    "LastArrival",
    "Launch",
    "LifetimeBin",
    "ListingRow",
    "Location",
    "LongWave",
    "LoopFigures",
    "LoopPair",
    "Loops",
    "MarkerRow",
    "Markers",
    "Message",
    "NextOccupancy",
    "OccupancyFigures",
    "OtherLaunches",
    "Outlook",
    "Pair",
    "PairWarning",
    "PhaseFigures",
    "PoorSample",
    "Rates",
    "Report",
    "Residency",
    "ResourceFigures",
    "Scan",
    "ScannedDispatch",
    "ScannedEvent",
    "Schedule",
    "ScheduledAccess",
    "ScheduledInstruction",
    "ScheduledStretch",
    "Side",
    "SimdFigures",
    "SourceLine",
    "Spread",
    "Stats",
    "Summary",
    "Traffic",
    "UnitFigures",
    "UnplacedStats",
    "Wait",
    "Waits",
    "Waves",
]
