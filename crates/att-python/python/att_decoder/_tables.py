"""Tables, for any library that takes Arrow's PyCapsule interface."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from . import _health, _native
from .errors import RequestError
from .reports import Health

if TYPE_CHECKING:
    from ._profile import Profile


class Batch:
    """Some rows of a table, in memory. Give it to Polars, pandas, PyArrow or DuckDB."""

    def __init__(self, rows: _native.Batch) -> None:
        self._rows = rows

    def __len__(self) -> int:
        return self._rows.rows()

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object:
        return self._rows.stream()

    def __repr__(self) -> str:
        return f"<Batch of {len(self):,} rows>"


class Table:
    """The rows that the Parquet export has in one file. Give it to Polars, pandas, PyArrow or DuckDB.

    It holds no rows: each reading decodes the traces again, only as far as the reader goes.
    """

    name: str
    health: Health | None
    """What was found wrong, once the table has been read to its end."""

    def __init__(self, profile: "Profile", name: str) -> None:
        self._profile = profile
        self.name = name
        self.health = None

    def batches(self) -> Iterator[Batch]:
        """The rows in order, some 130,000 at a time."""
        reader = self._read()
        process = os.getpid()
        while (rows := reader.next_batch()) is not None:
            yield Batch(rows)
            # The thread that decodes stays with the parent.
            if os.getpid() != process:
                raise RequestError("a table that was begun before a fork cannot be read on; begin again")

    def __arrow_c_schema__(self) -> object:
        return _native.table_schema(self.name)

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object:
        return self._read().stream()

    def __repr__(self) -> str:
        return f"<Table {self.name} of {self._profile!r}, for Polars, pandas, PyArrow or DuckDB>"

    def _read(self) -> _native.Reader:
        return self._profile._selected.read_table(self.name, self._end)

    def _end(self, health: str) -> None:
        self.health = _health.parse(health)
        _health.warn(self.health)
