"""The comparison of captures."""

from ._common import DispatchInfo, Location, LoopFigures, Report
from ._record import Record
from ._summary import Launch


class Change(Record):
    """A figure in the earlier capture, `a`, and in the later one, `b`."""

    a: float | None
    b: float | None
    change_percent: float | None


class Side(DispatchInfo):
    """One dispatch of a pair."""

    _shown = ("dispatch", "waves", "kernel")
    waves: int
    launch: Launch | None


class Conclusion(Record):
    """Which of the two is faster, and by which figure."""

    kind: str
    basis: str | None
    change_percent: float | None
    spread_percent: float | None
    message: str


class PairWarning(Record):
    """A reason to doubt the comparison."""

    kind: str
    message: str


class AdviceChange(Record):
    """Advice that is gone, new or still there."""

    rule: str
    change: str
    gain_bound_share: Change


class LoopPair(Record):
    """A loop in both captures, or in only one."""

    a: LoopFigures | None
    b: LoopFigures | None
    iteration_cycles: Change


class InstructionPair(Record):
    """An instruction in both captures, or in only one."""

    a: Location | None
    b: Location | None
    cycles_per_wave: Change


class Pair(Record):
    """Two dispatches, compared."""

    a: Side
    b: Side
    variant: str
    conclusion: Conclusion
    warnings: list[PairWarning]
    median_duration_microseconds: Change
    duration_microseconds: Change
    span_cycles: Change
    span_microseconds: Change
    executions_per_iteration: dict[str, Change]
    advice: list[AdviceChange]
    mean_lifetime_cycles: Change
    executions_per_wave: Change
    time_cycles_per_wave: dict[str, Change]
    loops: list[LoopPair]
    instructions: list[InstructionPair]


class KernelChange(Record):
    """A kernel's time over all its launches, in both captures."""

    a: str | None
    b: str | None
    kind: str
    launches_a: int
    launches_b: int
    share: float | None
    change_percent: float | None
    spread_percent: float | None
    effect_percent: float | None


class CaptureVerdict(Record):
    """Whether a later capture is faster as a whole."""

    variant: str
    kind: str
    lost_percent: float
    gained_percent: float
    message: str
    kernels: list[KernelChange]


class Diff(Report):
    """`att diff`."""

    verdicts: list[CaptureVerdict]
    pairs: list[Pair]
    unpaired_dispatches: int
