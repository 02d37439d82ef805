"""Which part of a capture a request is about."""

import operator
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeAlias, TypedDict

from ._inputs import one_or_many
from .errors import RequestError
from .reports import DispatchInfo

Span: TypeAlias = int | range | str
"""A number, a `range`, or text as the command line takes it, such as "100..200", which includes its end."""

Numbers: TypeAlias = Span | Iterable[Span]


class Selection(TypedDict, total=False):
    """The keywords that choose dispatches, as `--dispatch`, `--kernel` and `--se` do."""

    dispatch: Numbers | DispatchInfo | Iterable[DispatchInfo] | None
    kernel: str | Iterable[str] | None
    engine: Numbers | None


class Window(Selection, total=False):
    """Those, and the keywords that stand for `--wave`, `--time` and `--iterations`."""

    wave: Numbers | None
    time: Span | None
    iterations: Span | None


_SINGLE_SPANS = ("time", "iterations")


@dataclass(frozen=True)
class Choices:
    """Each keyword's values, as the command line spells them."""

    dispatch: list[str] = field(default_factory=list)
    kernel: list[str] = field(default_factory=list)
    engine: list[str] = field(default_factory=list)
    wave: list[str] = field(default_factory=list)
    time: list[str] = field(default_factory=list)
    iterations: list[str] = field(default_factory=list)
    reported: tuple[tuple[list[str], int], ...] = ()
    """The dispatches that were given as items of a report, each as its traces and its position in them."""

    def updated(self, keywords: Mapping[str, Any]) -> "Choices":
        """A keyword replaces what was chosen for it before."""
        known = [one.name for one in fields(self) if one.name != "reported"]
        for name in keywords.keys() - known:
            raise TypeError(f"unexpected keyword {name!r}; a selection has {', '.join(known)}")
        chosen: dict[str, Any] = {}
        for name, value in keywords.items():
            values = _values_of(name, value)
            if name == "dispatch":
                items = [one for one in values if isinstance(one, DispatchInfo)]
                chosen["reported"] = tuple((one.traces, one.position) for one in items)
                values = [one for one in values if not isinstance(one, DispatchInfo)]
            chosen[name] = [_spell(one) for one in values]
        return replace(self, **chosen)

    def in_words(self) -> list[str]:
        words = [
            f"{name}={','.join(values)}"
            for name, values in vars(self).items()
            if values and name != "reported"
        ]
        return words + [f"{len(self.reported)} chosen from a report"] * bool(self.reported)


def _values_of(name: str, value: Any) -> list[Any]:
    if value is None:
        return []
    is_unbroken = isinstance(value, range) and value.step == 1
    values = [value] if is_unbroken or isinstance(value, DispatchInfo) else one_or_many(value)
    # No values would mean everything, which is the opposite of what was asked.
    if not values or any(isinstance(one, range) and not one for one in values):
        raise RequestError(f"{name}={value!r} selects nothing")
    if name in _SINGLE_SPANS and len(values) > 1:
        raise RequestError(f'{name} takes one span, such as range(10, 20) or "10..19"')
    if name == "kernel" and not all(isinstance(one, str) for one in values):
        raise TypeError(f"kernel={value!r} is no part of a name; give text")
    return values


def _spell(value: Span) -> str:
    if isinstance(value, str):
        return value
    if not isinstance(value, range):
        return str(operator.index(value))
    if value.step != 1:
        raise RequestError(f"{value!r} has gaps; give it by itself, or as a list")
    return f"{value.start}..{value.stop - 1}"
