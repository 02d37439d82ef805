"""The summary and the advice."""

from ._common import DispatchInfo, Location, LoopFigures, Report, Spread
from ._record import Record


class Advice(Record):
    """A cause of lost time, its remedy, and the most that the remedy can gain."""

    _shown = ("rule", "gain_bound_share", "message", "remedy")
    rule: str
    gain_bound_share: float
    message: str
    remedy: str
    evidence: dict[str, float]
    addresses: list[int]
    locations: list[Location]
    loop: LoopFigures | None
    overlaps: list[str]


class Outlook(Record):
    """Whether anything large is left to gain, and what limits the kernel."""

    has_large_gain: bool | None
    busiest_unit: str | None
    busy_share: float | None
    message: str


class UnitFigures(Record):
    """The use of one unit, and the stalls on it."""

    unit: str
    busy_share: float | None
    stall_cycles: int
    stall_share: float


class Traffic(Record):
    """Bytes moved by a compute unit, with all lanes taken as active."""

    loaded_bytes: float
    stored_bytes: float
    lds_bytes: float
    bytes_per_cycle: float
    bytes_in_flight: float
    assumed_lanes: int
    traced_simds: int
    unsized_accesses: int


class DispatchAdvice(DispatchInfo):
    """The advice for one dispatch, ranked by what it can gain."""

    waves: int
    advice: list[Advice]
    outlook: Outlook
    units: list[UnitFigures]
    traffic: Traffic | None


class Advise(Report):
    """`att advise`."""

    dispatches: list[DispatchAdvice]


class Gpu(Record):
    """The chip, from the profiler's side files."""

    chip: str
    product: str | None
    compute_units: int | None
    simds: int | None
    max_clock_mhz: int | None


class OtherLaunches(Record):
    """The launches of the same kernel and grid that were not traced."""

    count: int
    lower_quartile_nanoseconds: int
    median_nanoseconds: int
    upper_quartile_nanoseconds: int


class Launch(Record):
    """The whole dispatch, from the profiler's side files."""

    duration_nanoseconds: int
    grid: list[int]
    workgroup: list[int]
    others: OtherLaunches | None


class DispatchHealth(Record):
    """How much of a dispatch could be decoded."""

    placed_share: float
    unfinished_waves: int
    problems: list[str]


class ResourceFigures(Record):
    """The registers and memory that a kernel takes."""

    from_code_object: bool
    vgprs: int | None
    allocated_vgprs: int | None
    agprs: int | None
    sgprs: int | None
    lds_bytes: int | None
    scratch_bytes: int | None
    vgpr_spills: int | None
    workgroup_size: int | None


class OccupancyFigures(Record):
    """How many waves were resident, how many could be, and what limits that."""

    mean_waves_per_simd: float | None
    peak_waves_per_simd: int
    possible_waves_per_simd: float | None
    limited_by: str | None
    limits: list[str]


class CounterTotal(Record):
    """The sum of a streamed counter."""

    name: str
    total: int


class Finding(Record):
    """Where a large share of the time went."""

    _shown = ("cause", "share", "message")
    cause: str
    share: float
    message: str
    evidence: list[str]
    at: Location | None


class DispatchSummary(DispatchInfo):
    """Why one dispatch is slow."""

    generation: str
    target: str | None
    gpu: Gpu | None
    launch: Launch | None
    health: DispatchHealth
    span_cycles: int
    span_microseconds: float | None
    launched_waves: int
    waves: int
    waves_with_instructions: int
    lifetime_cycles: Spread
    time_cycles: dict[str, int]
    executions_by_unit: dict[str, int]
    matrix_busy_share: float | None
    hottest_loop: LoopFigures | None
    resources: ResourceFigures
    occupancy: OccupancyFigures
    units: list[UnitFigures]
    traffic: Traffic | None
    counters: list[CounterTotal]
    advice: list[Advice]
    outlook: Outlook
    findings: list[Finding]


class Summary(Report):
    """`att summary`."""

    dispatches: list[DispatchSummary]
