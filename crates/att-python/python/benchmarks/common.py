"""What the benchmarks share. They run on Linux, with the package installed."""

import shutil
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path

ATT = [sys.executable, "-m", "att_decoder"]
GFX9_HEADER_BYTES = 8


def largest_trace(capture: Path) -> Path:
    return max(capture.glob("*.att"), key=lambda trace: trace.stat().st_size)


def write_repeated(capture: Path, folder: Path, megabytes: int) -> None:
    """Writes a gfx9 capture's code, and its largest trace repeated up to that size."""
    for code in capture.glob("*.out"):
        shutil.copy(code, folder)
    trace = largest_trace(capture)
    content = trace.read_bytes()
    with (folder / trace.name).open("wb") as file:
        file.write(content)
        while file.tell() < megabytes * 1_000_000:
            file.write(content[GFX9_HEADER_BYTES:])


def race(rounds: int, contenders: Mapping[str, Callable[[], object]]) -> dict[str, float]:
    """The best time of each, in seconds. They take turns, so that all meet the same machine."""
    best = dict.fromkeys(contenders, float("inf"))
    for _ in range(rounds):
        for name, run in contenders.items():
            start = time.perf_counter()
            run()
            best[name] = min(best[name], time.perf_counter() - start)
    return best


def peak_megabytes(process: int | str = "self") -> float:
    """The kernel's high-water mark of resident pages."""
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
    kibibytes = next(int(line.split()[1]) for line in lines if line.startswith("VmHWM"))
    return kibibytes * 1024 / 1e6
