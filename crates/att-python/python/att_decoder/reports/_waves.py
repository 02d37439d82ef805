"""The reports on what waves did."""

from ._common import DispatchInfo, Location, Report, Spread
from ._record import Record


class Awaited(Location):
    """An access that a wait waited for."""

    total_cycles: int
    share: float
    latency_cycles: Spread
    distance_cycles: Spread


class Wait(Location):
    """A wait instruction."""

    _shown = ("share", "total_cycles", "address", "instruction", "waited_for")
    total_cycles: int
    share: float
    executions: int
    lds_cycles: int
    waited_for: list[Awaited]


class LastArrival(Record):
    """How often the wave in a slot came last to a barrier."""

    simd: int
    slot: int
    count: int


class Barrier(Location):
    """A barrier instruction."""

    _shown = ("share", "total_cycles", "address", "instruction", "skew_cycles")
    total_cycles: int
    share: float
    executions: int
    skew_cycles: Spread
    last_arrivals: list[LastArrival]


class DispatchWaits(DispatchInfo):
    """The waits and barriers of one dispatch."""

    waves: int
    time_cycles: dict[str, int]
    waits: list[Wait]
    barriers: list[Barrier]


class Waits(Report):
    """`att waits`."""

    dispatches: list[DispatchWaits]


class ScheduledStretch(Record):
    """Which iteration or wave a schedule shows."""

    engine: int | None
    wave: int
    simd: int
    slot: int
    iteration: int | None
    begin_cycles: int
    length_cycles: int
    median_of: int
    other_waves: list[int]


class ScheduledAccess(Record):
    """The execution of an access that a wait waited for."""

    position: int
    code_object: int
    address: int
    issue_cycles: int


class Beside(Record):
    """What another wave of the SIMD was doing."""

    address: int | None
    mnemonic: str
    is_stalled: bool


class ScheduledInstruction(Record):
    """One execution in a schedule."""

    _shown = ("start_cycles", "stall_cycles", "unit", "at")
    position: int
    at: Location | None
    unit: str
    start_cycles: int
    stall_cycles: int
    duration_cycles: int
    waited_for: list[ScheduledAccess]
    beside: list[Beside | None]


class DispatchSchedule(DispatchInfo):
    """The schedule of one dispatch."""

    stretch: ScheduledStretch | None
    instructions: list[ScheduledInstruction]
    instructions_left_out: int


class Schedule(Report):
    """`att schedule`."""

    dispatches: list[DispatchSchedule]


class LifetimeBin(Record):
    """How many waves lived so long."""

    from_cycles: int
    below_cycles: int
    waves: int


class CostlyInstruction(Location):
    """An instruction that took much of a wave's time."""

    total_cycles: int


class LongWave(Record):
    """One of the waves that lived longest."""

    engine: int | None
    wave: int
    cu: int
    simd: int
    slot: int
    begin_cycles: int
    lifetime_cycles: int
    is_outlier: bool
    time_cycles: dict[str, int] | None
    costliest: list[CostlyInstruction]


class Residency(Record):
    """Resident waves over time."""

    launched_waves: int
    simds: int
    mean_waves_per_simd: float | None
    peak_waves_per_simd: int
    step_cycles: int
    resident_waves: list[float]


class DispatchWaves(DispatchInfo):
    """The waves of one dispatch."""

    waves: int
    lifetime_cycles: Spread
    histogram: list[LifetimeBin]
    longest: list[LongWave]
    occupancy: Residency


class Waves(Report):
    """`att waves`."""

    dispatches: list[DispatchWaves]


class MarkerRow(Record):
    """A marker, at one place in the tree of scopes."""

    id: int
    kind: str
    name: str
    location: str
    depth: int
    count: int
    endings: dict[str, int]
    total_cycles: int
    self_cycles: int
    max_cycles: int


class KernelMarkers(Record):
    """The markers of one kernel."""

    kernel: str
    process: int
    code_object: int
    address: int
    markers: list[MarkerRow]


class Markers(Report):
    """`att markers`."""

    kernels: list[KernelMarkers]
    foreign_words: int
