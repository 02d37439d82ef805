"""What the analyses and exports cost on one thread, against `stats`.

python commands.py GFX9_CAPTURE
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from att_decoder._native import run_command
from common import race, write_repeated

MEGABYTES = 20
ROUNDS = 5
COMMANDS = ["stats", "summary", "export --format parquet", "export --format viewer", "report"]


def runner(command: str, folder: Path, outputs: Path) -> Callable[[], None]:
    """The command runs in this process, so that starting Python does not count."""

    def run() -> None:
        # Each run has a folder of its own, so that deleting the last one's files does not count either.
        output = Path(tempfile.mkdtemp(dir=outputs)) / "new"
        destination = [] if command in ("stats", "summary") else ["--output", str(output)]
        if run_command(["att", *command.split(), "--jobs", "1", *destination, str(folder)]) != 0:
            raise SystemExit(f"att {command} failed")

    return run


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as inputs, tempfile.TemporaryDirectory() as outputs:
        write_repeated(Path(sys.argv[1]), Path(inputs), MEGABYTES)
        times = race(ROUNDS, {one: runner(one, Path(inputs), Path(outputs)) for one in COMMANDS})
    for name, seconds in times.items():
        print(f"{name}: {seconds:.3f} s, {seconds / times['stats']:.1f} times", file=sys.stderr)
