"""The reports on a capture as a whole."""

from ._common import DispatchInfo, Report
from ._record import Record


class DispatchEntry(DispatchInfo):
    """A dispatch in brief."""

    _shown = ("dispatch", "span_cycles", "launched_waves", "waves", "kernel")
    span_cycles: int
    launched_waves: int
    waves: int


class Dispatches(Report):
    """The dispatches of a capture."""

    dispatches: list[DispatchEntry]


class CheckFinding(Record):
    """Something that is wrong. `to_dict` also has the details of its kind."""

    _shown = ("severity", "message", "remedy")
    kind: str
    severity: str
    message: str
    remedy: str | None
    byte_offset: int | None


class DispatchVerdict(DispatchInfo):
    """Whether a dispatch can be trusted."""

    _shown = ("dispatch", "verdict", "waves", "placed_share", "kernel", "findings")
    verdict: str
    waves: int
    instructions: int
    placed_instructions: int
    placed_share: float | None
    findings: list[CheckFinding]


class FileVerdict(Record):
    """Whether a trace can be trusted."""

    _shown = ("trace", "verdict", "waves", "placed_share", "findings")
    trace: str
    generation: str | None
    engine: int | None
    bytes: int | None
    omitted_findings: int | None
    verdict: str
    waves: int
    instructions: int
    placed_instructions: int
    placed_share: float | None
    findings: list[CheckFinding]


class Check(Report):
    """`att check`."""

    ok: bool
    dispatches: list[DispatchVerdict]
    files: list[FileVerdict]
    code_warnings: list[str]


class ScannedDispatch(Record):
    """The launch of a kernel in one trace."""

    _shown = ("dispatch", "engine", "byte_offset", "threads", "vgprs", "lds_bytes", "kernel")
    trace: str
    dispatch: str
    number: int | None
    position: int
    engine: int | None
    byte_offset: int
    bit_offset: int
    me: int
    pipe: int
    kernel: str
    code_object: int
    address: int
    threads: list[int]
    vgprs: int
    sgprs: int
    user_sgprs: int
    lds_bytes: int


class ScannedEvent(Record):
    """A pipeline event."""

    trace: str
    kind: str
    byte_offset: int
    bit_offset: int
    me: int
    pipe: int


class Scan(Report):
    """`att scan`."""

    dispatches: list[ScannedDispatch]
    events: list[ScannedEvent]
