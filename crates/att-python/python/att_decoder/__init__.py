"""Says why an AMD GPU kernel is slow, from its thread trace and without ROCm.

import att_decoder

profile = att_decoder.open("capture")
print(profile.advise().dispatches[0].advice[0].message)
"""

from . import reports
from ._inputs import CodeObject
from ._layers import Token, disassemble, tokens
from ._native import VERSION as __version__
from ._page import Page
from ._profile import Profile, open
from ._selection import Selection, Window
from ._tables import Batch, Table
from .errors import (
    DamagedError,
    DamageWarning,
    Error,
    InternalError,
    NothingToReportError,
    OutputError,
    RequestError,
    UnreadableError,
)

__all__ = [
    "Batch",
    "CodeObject",
    "DamageWarning",
    "DamagedError",
    "Error",
    "InternalError",
    "NothingToReportError",
    "OutputError",
    "Page",
    "Profile",
    "RequestError",
    "Selection",
    "Table",
    "Token",
    "UnreadableError",
    "Window",
    "__version__",
    "disassemble",
    "open",
    "reports",
    "tokens",
]
