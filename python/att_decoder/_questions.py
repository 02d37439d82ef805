"""A request for a report, as the native module takes it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Question:
    command: str
    by: str = "instruction"
    sort: str = "exposed"
    around: int | None = None
    rows: int | None = None
