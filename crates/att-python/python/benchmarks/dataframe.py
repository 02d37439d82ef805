"""Three ways from a trace to a DataFrame of its instructions, and the memory of a stream.

python dataframe.py GFX9_CAPTURE LIBRARY LONG_CAPTURE

LONG_CAPTURE is a folder that `cargo xtask long-trace` has made.
LIBRARY has the C interface of rocprof-trace-decoder. It is given the disassembly ready-made, and the
viewer's folder is written beforehand, so neither of those counts against them.
"""

import ctypes
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import att_decoder
import numpy
import polars
from common import largest_trace, race

ROUNDS = 10
WAVE_RECORD = 3
INVALID_ARGUMENT = 3
OUT_OF_RESOURCES = 2
CATEGORY_BITS = 8

INSTRUCTION = numpy.dtype(
    [("packed", "u4"), ("duration", "i4"), ("time", "i8"), ("address", "u8"), ("code_object", "u8")]
)
SIZE_POINTER = ctypes.POINTER(ctypes.c_uint64)


class Pc(ctypes.Structure):
    _fields_ = (("address", ctypes.c_uint64), ("code_object", ctypes.c_uint64))


class Wave(ctypes.Structure):
    _fields_ = (
        ("head", ctypes.c_uint64 * 5),
        ("count", ctypes.c_uint64),
        ("timeline", ctypes.c_void_p),
        ("instructions", ctypes.c_void_p),
    )


ServeTrace = ctypes.CFUNCTYPE(ctypes.c_uint64, ctypes.POINTER(ctypes.c_char_p), SIZE_POINTER, ctypes.c_void_p)
TakeRecords = ctypes.CFUNCTYPE(
    ctypes.c_uint32, ctypes.c_uint32, ctypes.POINTER(Wave), ctypes.c_uint64, ctypes.c_void_p
)
ServeLine = ctypes.CFUNCTYPE(
    ctypes.c_uint32, ctypes.c_void_p, SIZE_POINTER, SIZE_POINTER, Pc, ctypes.c_void_p
)

Lines = dict[tuple[int, int], tuple[bytes, int]]


def through_library(library: ctypes.CDLL, trace: Path, lines: Lines) -> polars.DataFrame:
    content = trace.read_bytes()
    pieces = [b"", content]
    waves = []

    def serve_trace(buffer: Any, size: Any, _: Any) -> int:
        buffer[0] = piece = pieces.pop() if pieces else b""
        size[0] = len(piece)
        return len(piece)

    def take_records(kind: int, records: Any, count: int, _: Any) -> int:
        for wave in records[:count] if kind == WAVE_RECORD else []:
            copy = ctypes.string_at(wave.instructions, wave.count * INSTRUCTION.itemsize)
            waves.append(numpy.frombuffer(copy, INSTRUCTION))
        return 0

    def serve_line(text: int, size: Any, room: Any, pc: Pc, _: Any) -> int:
        line, length = lines.get((pc.code_object, pc.address), (b"", 0))
        has_room = room[0] >= len(line)
        room[0] = len(line)
        if not line or not has_room:
            return OUT_OF_RESOURCES if line else INVALID_ARGUMENT
        ctypes.memmove(text, line, len(line))
        size[0] = length
        return 0

    callbacks = (ServeTrace(serve_trace), TakeRecords(take_records), ServeLine(serve_line))
    library.rocprof_trace_decoder_parse_data(*callbacks, None)
    rows = numpy.concatenate(waves)
    columns = {name: rows[name] for name in ("time", "duration", "address", "code_object")}
    columns["wave"] = numpy.repeat(numpy.arange(len(waves)), [len(wave) for wave in waves])
    columns["category"] = rows["packed"] & (1 << CATEGORY_BITS) - 1
    columns["stall_cycles"] = rows["packed"] >> CATEGORY_BITS
    return polars.DataFrame(columns)


def through_json(folder: Path) -> polars.DataFrame:
    files = folder.glob("*/se*_sm*_sl*_wv*.json")
    waves = [numpy.array(json.loads(file.read_bytes())["wave"]["instructions"]) for file in files]
    return polars.from_numpy(
        numpy.concatenate(waves), ["time", "category", "stall_cycles", "duration", "line"]
    )


def compare(capture: Path, library: ctypes.CDLL, scratch: Path) -> None:
    trace = largest_trace(capture)
    att_decoder.open(trace).write_compute_viewer(scratch / "viewer")
    lines = {
        (row.code_object, row.address): (row.instruction.encode(), row.size_bytes)
        for code in capture.glob("*.out")
        for row in att_decoder.disassemble(code).instructions
    }
    ways = {
        "att_decoder": lambda: polars.DataFrame(att_decoder.open(trace).instructions()),
        "the library, ctypes and NumPy": lambda: through_library(library, trace, lines),
        "the viewer's JSON": lambda: through_json(scratch / "viewer"),
    }
    times = race(ROUNDS, ways)
    for name, seconds in times.items():
        frame = ways[name]()
        facts = f"{len(frame):,} rows with {frame['stall_cycles'].sum():,} stall cycles"
        print(f"{name}: {facts}, {seconds * 1e3:.1f} ms, {seconds / times['att_decoder']:.1f} times")


def stream(capture: Path) -> None:
    """In a process of its own, since a peak cannot be reset."""
    folder = str(capture.resolve())
    program = f"""if True:
        import att_decoder, common
        rows = sum(len(batch) for batch in att_decoder.open({folder!r}).instructions().batches())
        print(f"{{rows:,}} rows in at most {{common.peak_megabytes():.0f}} MB")"""
    subprocess.run([sys.executable, "-c", program], cwd=Path(__file__).parent, check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        compare(Path(sys.argv[1]), ctypes.CDLL(str(Path(sys.argv[2]).resolve())), Path(temporary))
    stream(Path(sys.argv[3]))
