"""The types of the reports. Their fields are those of the commands' JSON, which `docs/metrics.md` defines."""

from collections.abc import Sequence as _Sequence

from . import _generated, _stored
from ._generated import *  # noqa: F403
from ._record import Record as Record
from ._record import Row as Row
from ._record import Rows as Rows

# Pickles then name this module, and outlast any move between the private ones.
for _kind in (Record, Row, Rows, *(getattr(_generated, _name) for _name in _generated.__all__)):
    _kind.__module__ = __name__

# Polars and pandas then take it as a table.
_Sequence.register(_generated.Dispatches)

_stored.let_old_pickles_load(__name__)
