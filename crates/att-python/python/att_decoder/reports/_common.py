"""The parts that several reports have."""

from typing import Any, ClassVar

from ._record import Record


class Message(Record):
    """One thing that a reader of the report should know. `level` is "note", "warning" or "error"."""

    level: str
    text: str
    file: str | None
    byte_offset: int | None


class Health(Record):
    """What was found wrong. `status` is "done", "damaged" or "unusable", for exit status 0, 1 or 2."""

    status: str
    messages: list[Message]


class Report(Record):
    """What a command prints with `--format json`."""

    schema: int
    _health: Health

    def __init__(self, data: dict[str, Any], health: Health) -> None:
        super().__init__(data)
        self.__dict__["_health"] = health

    @property
    def health(self) -> Health:
        """What the command prints on standard error. It is no part of `to_dict`."""
        return self._health

    def __reduce__(self) -> tuple[Any, ...]:
        return (type(self), (self._data, self._health))


class DispatchInfo(Record):
    """Which dispatch an answer is about. `dispatch` is its name, which selects it."""

    dispatch: str
    number: int | None
    position: int
    process: int
    agent: int | None
    dispatch_count: int
    kernel: str
    code_object: int
    address: int
    traces: list[str]
    run: str | None
    window: str | None


class SourceLine(Record):
    """A place in the source. In a list, the innermost of inlined functions comes first."""

    file: str
    line: int
    column: int
    function: str | None


class Location(Record):
    """An instruction of the code."""

    _shown: ClassVar[tuple[str, ...]] = ("address", "instruction")
    code_object: int
    address: int
    instruction: str | None
    source: list[SourceLine]


class Spread(Record):
    """How some numbers of cycles are distributed."""

    _shown = ("median", "p95", "max")
    count: int
    mean: float | None
    min: int | None
    median: int | None
    p95: int | None
    max: int | None


class LoopFigures(Record):
    """A loop, and the time in it."""

    _shown = ("head", "share", "iterations_per_wave", "iteration_cycles", "matrix_busy_share")
    code_object: int
    head: int
    first: int
    last: int
    depth: int
    instructions: int
    waves: int
    entries: int
    iterations: int
    iterations_per_wave: float
    iteration_cycles: Spread
    total_cycles: int
    self_cycles: int
    share: float
    prologue_share: float
    epilogue_share: float
    matrix_instructions: int
    matrix_busy_share: float | None
