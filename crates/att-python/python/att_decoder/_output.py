"""Putting output in place only when it is whole."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from ._inputs import PathLike, path_text
from .errors import OutputError


@contextmanager
def staged(path: PathLike) -> Iterator[str]:
    """Yields a path to write to, and then renames it to `path`, which must not exist."""
    target = os.path.abspath(path_text(path))
    _refuse_existing(target)
    try:
        with tempfile.TemporaryDirectory(prefix=".att-", dir=os.path.dirname(target)) as folder:
            unfinished = os.path.join(folder, "output")
            yield unfinished
            _refuse_existing(target)
            os.rename(unfinished, target)
    except OSError as error:
        raise OutputError(f"{target}: {error.strerror}", target) from error


def _refuse_existing(target: str) -> None:
    if os.path.lexists(target):
        raise OutputError(f"{target} exists; remove it, or choose another name", target)
