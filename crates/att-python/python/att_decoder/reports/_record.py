"""Attributes over the JSON of a report.

A subclass only declares its fields, so `to_dict` cannot differ from what the command prints.
"""

import copy
import functools
import inspect
import types
import typing
from collections.abc import Iterator, Mapping
from typing import Any, SupportsIndex, TypeVar, overload

from . import _display


class Record:
    """Part of a report. Its fields cannot be changed, and one that the JSON leaves out is `None`."""

    _data: dict[str, Any]

    def __init__(self, data: dict[str, Any]) -> None:
        self.__dict__["_data"] = data

    def to_dict(self) -> dict[str, Any]:
        """A copy of it as JSON's dictionaries and lists."""
        return copy.deepcopy(self._data)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and type(other) is type(self) and other._data == self._data

    def __reduce__(self) -> tuple[Any, ...]:
        return (type(self), (self._data,))

    def __dir__(self) -> list[str]:
        kind: type = type(self)
        return sorted({*super().__dir__(), *declared_fields(kind)})

    def __repr__(self) -> str:
        return _display.as_text(self)

    def _repr_html_(self) -> str:
        return _display.as_html(self)

    # Hidden from type checkers, so that they know the declared fields and no others.
    if not typing.TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            fields = declared_fields(type(self))
            # A report that an earlier release stored can have fields that are declared no more.
            if name not in fields and name not in self.__dict__.get("_data", ()):
                raise AttributeError(f"{type(self).__name__} has no field {name!r}", name=name, obj=self)
            value = self.__dict__[name] = _wrap(self._data.get(name), fields.get(name))
            return value

        def __setattr__(self, name: str, value: Any) -> None:
            raise AttributeError("a report cannot be changed; use to_dict()")


class Row(Record, Mapping[str, Any]):
    """A record that is also a mapping, so that Polars and pandas take a list of them as a table."""

    def __getitem__(self, name: str) -> Any:
        return copy.deepcopy(self._data[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._data)

    def __len__(self) -> int:
        return len(self._data)


T = TypeVar("T", bound=Record)


class Rows(list[T]):
    """A list of records, of which only the first are shown."""

    @overload
    def __getitem__(self, index: SupportsIndex) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> "Rows[T]": ...
    def __getitem__(self, index: SupportsIndex | slice) -> "T | Rows[T]":
        return Rows(super().__getitem__(index)) if isinstance(index, slice) else super().__getitem__(index)

    def __repr__(self) -> str:
        return _display.rows_as_text(self)

    def _repr_html_(self) -> str:
        return _display.rows_as_html(self)


@functools.cache
def declared_fields(kind: type) -> dict[str, Any]:
    """The type of each field, by its name."""
    fields = {}
    for base in reversed(kind.__mro__):
        fields.update(inspect.get_annotations(base))
    return {name: hint for name, hint in fields.items() if not name.startswith("_")}


def _wrap(value: Any, hint: Any) -> Any:
    if not isinstance(value, dict | list):
        return value
    if hint is None:
        return Row(value) if isinstance(value, dict) else _wrap_all(value, None)
    if typing.get_origin(hint) in (types.UnionType, typing.Union):
        hint = typing.get_args(hint)[0]
    if typing.get_origin(hint) is None:
        return hint(value)
    inner = typing.get_args(hint)[-1]
    if isinstance(value, list):
        return _wrap_all(value, inner)
    return {key: _wrap(item, inner) for key, item in value.items()}


def _wrap_all(values: list[Any], hint: Any) -> list[Any]:
    wrapped = [_wrap(value, hint) for value in values]
    return Rows(wrapped) if wrapped and isinstance(wrapped[0], Record) else wrapped
