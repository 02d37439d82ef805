"""Turning what was found wrong into data, warnings and exceptions."""

import json
import os
import sys
import warnings
from types import FrameType

from .errors import DamagedError, DamageWarning, NothingToReportError, UnreadableError
from .reports import Health

_PACKAGE_FOLDER = os.path.dirname(__file__) + os.sep


def parse(text: str) -> Health:
    return Health(json.loads(text))


def warn(health: Health) -> Health:
    """Issues a warning for each message that is more than a note."""
    for message in health.messages:
        if message.level != "note":
            warning = DamageWarning(message.text, message.file, message.byte_offset)
            warnings.warn(warning, stacklevel=_depth_of_caller())
    return health


def raise_first_error(health: Health) -> None:
    """For a report that is empty: an error in its health is then the reason."""
    for message in health.messages:
        if message.level != "error":
            continue
        if health.status == "unusable":
            raise UnreadableError(message.text, message.file, message.byte_offset)
        if message.file is not None:
            raise DamagedError(message.text, message.file, message.byte_offset)
        raise NothingToReportError(message.text)


def _depth_of_caller() -> int:
    """A warning should name the user's line, however deep in the package it is issued."""
    depth = 1
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE_FOLDER):
        frame = frame.f_back
        depth += 1
    return depth
