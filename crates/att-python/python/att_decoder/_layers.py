"""The lexer and the disassembler."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from . import _health, _native
from ._inputs import Content, PathLike, one_or_many, path_or_bytes
from .errors import RequestError
from .reports import Disassembly

_PIECE_BYTES = 1 << 14


@dataclass(frozen=True, slots=True)
class Token:
    """One line of `att tokens --format json`."""

    bit_offset: int
    time_cycles: int
    name: str
    fields: dict[str, int]


def tokens(trace: Content) -> Iterator[Token]:
    """Lexes the bytes of one trace, of any generation, as they are asked for."""
    lexer = _native.Lexer()
    content = memoryview(trace).cast("B")
    # The last piece is empty, which ends the trace.
    for start in range(0, len(content) + _PIECE_BYTES, _PIECE_BYTES):
        for bit_offset, time, name, fields in lexer.push(bytes(content[start : start + _PIECE_BYTES])):
            yield Token(bit_offset, time, name, dict(fields))


def disassemble(
    code: PathLike | Content,
    *,
    target: str | None = None,
    wave_size: Literal[32, 64] | None = None,
    kernel: str | Iterable[str] | None = None,
) -> Disassembly:
    """`att disasm`, of a code object, offload bundle or `.rgp` file. `target` chooses among processors."""
    if wave_size not in (None, 32, 64):
        raise RequestError("wave_size is 32 or 64")
    is_wave64 = None if wave_size is None else wave_size == 64
    output, health = _native.disassemble(path_or_bytes(code), target, is_wave64, one_or_many(kernel))
    return Disassembly(json.loads(output), _health.warn(_health.parse(health)))
