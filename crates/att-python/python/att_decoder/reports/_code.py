"""The reports on the code."""

from ._common import DispatchInfo, Location, LoopFigures, Report, SourceLine
from ._record import Record


class Hotspot(Record):
    """An instruction, source line, opcode or block. Which fields name it depends on that."""

    _shown = (
        "share",
        "exposed_cycles",
        "total_cycles",
        "executions",
        "address",
        "instruction",
        "opcode",
        "source",
    )
    code_object: int | None
    address: int | None
    instruction: str | None
    opcode: str | None
    source: list[SourceLine] | None
    instructions: int
    executions: int
    share: float
    exposed_cycles: int
    total_cycles: int
    stall_cycles: int
    idle_cycles: int


class DispatchHotspots(DispatchInfo):
    """The hotspots of one dispatch, in the order asked for."""

    instructions_with_source_share: float
    cycles_with_source_share: float
    source_flaw: str | None
    hotspots: list[Hotspot]


class Hotspots(Report):
    """`att hotspots`."""

    dispatches: list[DispatchHotspots]


class ListingRow(Record):
    """`kind` is "function", "label", "folded" or "instruction", and decides which fields it has."""

    _shown = ("kind", "address", "executions", "total_cycles", "instruction", "name", "source")
    kind: str
    name: str | None
    code_object: int | None
    address: int | None
    instructions: int | None
    instruction: str | None
    source: list[SourceLine] | None
    executions: int | None
    total_cycles: int | None
    stall_cycles: int | None
    idle_cycles: int | None
    branch_target: int | None
    taken_share: float | None


class DispatchListing(DispatchInfo):
    """The executed code of one dispatch."""

    rows_left_out: int
    rows: list[ListingRow]


class Annotate(Report):
    """`att annotate`."""

    dispatches: list[DispatchListing]


class InstructionStats(Location):
    """The totals of one instruction."""

    _shown = ("address", "hits", "latency_cycles", "stall_cycles", "idle_cycles", "instruction")
    hits: int
    latency_cycles: int
    stall_cycles: int
    idle_cycles: int


class UnplacedStats(Record):
    """The totals of the executions of one category that have no address."""

    category: str
    hits: int
    latency_cycles: int
    stall_cycles: int
    idle_cycles: int


class DispatchStats(DispatchInfo):
    """The totals of one dispatch."""

    waves: int
    instructions: list[InstructionStats]
    unplaced: list[UnplacedStats]


class Stats(Report):
    """`att stats`."""

    dispatches: list[DispatchStats]


class SimdFigures(Record):
    """The use of one SIMD."""

    simd: int
    occupied_cycles: int
    matrix_busy_share: float | None


class DispatchLoops(DispatchInfo):
    """The loops of one dispatch."""

    waves: int
    loops: list[LoopFigures]
    simds: list[SimdFigures]


class Loops(Report):
    """`att loops`."""

    dispatches: list[DispatchLoops]


class DisassemblyRow(Record):
    """An instruction of a code object."""

    _shown = ("address", "instruction", "labels", "source")
    code_object: int
    address: int
    size_bytes: int
    instruction: str
    target: str
    labels: list[str]
    source: list[SourceLine]


class Disassembly(Report):
    """`att disasm`."""

    instructions: list[DisassemblyRow]
