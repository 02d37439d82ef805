"""The exceptions and the warning."""

__all__ = [
    "DamageWarning",
    "DamagedError",
    "Error",
    "InternalError",
    "NothingToReportError",
    "OutputError",
    "RequestError",
    "UnreadableError",
]


class _Located(Exception):
    file: str | None
    """The file at fault, if there is one."""
    byte_offset: int | None
    """Where in that file."""

    def __init__(self, message: str, file: str | None = None, byte_offset: int | None = None) -> None:
        super().__init__(message)
        self.file = file
        self.byte_offset = byte_offset


class Error(_Located):
    """Why there is no result. Every exception of this package is one."""


class UnreadableError(Error):
    """An input cannot be read."""


class DamagedError(Error):
    """An input is not what it was given as, or so damaged that nothing of it can be decoded."""


class NothingToReportError(Error):
    """The inputs, or what is selected of them, hold nothing to report."""


class RequestError(Error, ValueError):
    """The request is wrong, or does not suit the inputs."""


class OutputError(Error):
    """The output exists already, or cannot be written."""


class InternalError(Error):
    """A fault in this package."""


class DamageWarning(_Located, UserWarning):
    """Part of a result is missing or in doubt. The result's `health` says the same as data."""
