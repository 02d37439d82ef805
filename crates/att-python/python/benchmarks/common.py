"""What the benchmarks share. They run on Linux, with the package installed."""

import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path

ATT = [sys.executable, "-m", "att_decoder"]


def largest_trace(capture: Path) -> Path:
    return max(capture.glob("*.att"), key=lambda trace: trace.stat().st_size)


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
