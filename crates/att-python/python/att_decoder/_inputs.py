"""What a profile is opened from."""

import operator
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

from .errors import RequestError

PathLike: TypeAlias = str | os.PathLike[str]
Content: TypeAlias = bytes | bytearray | memoryview
Source: TypeAlias = PathLike | Content | Mapping[str, Content] | Iterable[PathLike]

T = TypeVar("T")

_LONE_TRACE_NAME = "trace.att"


@dataclass(frozen=True)
class CodeObject:
    """An ELF file or offload bundle, with the address it was loaded at or the id the profiler gave it.

    With neither, the place that fits the trace is inferred.
    """

    source: PathLike | Content
    address: int | None = None
    id: int | None = None

    def __post_init__(self) -> None:
        if self.address is not None and self.id is not None:
            raise RequestError("a code object has an address or an id, not both")
        check_unsigned(address=self.address, id=self.id)
        object.__setattr__(self, "source", path_or_bytes(self.source))

    def __repr__(self) -> str:
        source = f"<{len(self.source):,} bytes>" if isinstance(self.source, bytes) else repr(self.source)
        return f"CodeObject({source}, address={self.address}, id={self.id})"


@dataclass(frozen=True)
class Inputs:
    """The arguments of `open`, as the native module takes them and as a profile is pickled."""

    paths: list[str]
    buffers: list[tuple[str, bytes]]
    code_objects: list[CodeObject]
    isa: str | None
    counter_names: list[str]
    source_roots: list[str]
    jobs: int | None


def path_text(path: PathLike) -> str:
    """No shell stands before a notebook, so `~` is expanded here. And the working folder can change."""
    text = os.fspath(path)
    if not isinstance(text, str):
        raise TypeError("expected a path; give several files in memory as {name: bytes}")
    return os.path.join(os.getcwd(), os.path.expanduser(text))


def check_unsigned(**numbers: int | None) -> None:
    for name, number in numbers.items():
        if number is not None and not 0 <= operator.index(number) < 2**64:
            raise RequestError(f"{name}={number} is out of range")


def path_or_bytes(source: PathLike | Content) -> str | bytes:
    # Decoding runs without the GIL, so it needs bytes that cannot change.
    return bytes(source) if isinstance(source, Content) else path_text(source)


def one_or_many(value: T | Iterable[T] | None) -> list[T]:
    """Text and bytes count as one thing, though they can be iterated."""
    if value is None:
        return []
    if isinstance(value, Iterable) and not isinstance(value, str | Content):
        return list(value)
    return [value]


def paths_of(source: Source) -> list[str]:
    if isinstance(source, Mapping | Content):
        return []
    if isinstance(source, str | os.PathLike):
        return [path_text(source)]
    return [path_text(path) for path in source]


def buffers_of(source: Source) -> list[tuple[str, bytes]]:
    if isinstance(source, Content):
        return [(_LONE_TRACE_NAME, bytes(source))]
    if not isinstance(source, Mapping):
        return []
    for name, content in source.items():
        if not isinstance(content, Content):
            raise TypeError(f"the content of {name} must be bytes, not {type(content).__name__}")
    return [(os.fspath(name), bytes(content)) for name, content in source.items()]
