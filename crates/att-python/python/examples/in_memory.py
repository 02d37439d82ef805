"""Decodes traces and an ELF file that are held in memory, as tinygrad has them after a profiled run.

python in_memory.py KERNEL.elf ENGINE0.att [ENGINE1.att ...]
"""

import sys
from pathlib import Path

import att_decoder
from att_decoder.reports import Hotspot

SHOWN = 5


def hottest(elf: bytes, blobs: list[bytes], base: int | None = None) -> list[Hotspot]:
    """`blobs` has the trace of each shader engine. Without `base`, the ELF's address is inferred."""
    # rocprofv3's names say that the traces are the engines of one dispatch.
    files = {f"0_0_shader_engine_{engine}_1.att": blob for engine, blob in enumerate(blobs)}
    profile = att_decoder.open(files, code_objects=att_decoder.CodeObject(elf, address=base))
    return profile.hotspots().dispatches[0].hotspots[:SHOWN]


if __name__ == "__main__":
    contents = [Path(name).read_bytes() for name in sys.argv[1:]]
    for spot in hottest(contents[0], contents[1:]):
        print(f"{spot.share:6.1%}  {spot.instruction}")
