"""Tables, for any library that takes Arrow's PyCapsule interface."""

import html
import json
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from . import _health, _native
from .errors import RequestError
from .reports import Health, Record, Rows
from .reports._record import Row

if TYPE_CHECKING:
    from ._profile import Profile


_PREVIEW_ROWS = 5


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
        self._length: int | None = None

    @property
    def columns(self) -> list[str]:
        """The names of its columns."""
        return _native.table_columns(self.name)

    def head(self, count: int = _PREVIEW_ROWS) -> Rows[Record]:
        """Its first rows. Only as much is decoded as they need."""
        rows: list[list[Any]] = []
        batches = self.batches()
        while len(rows) < count and (batch := next(batches, None)) is not None:
            rows += json.loads(batch._rows.first_rows(count - len(rows)))
        return Rows(Row(dict(zip(self.columns, row, strict=True))) for row in rows)

    def __len__(self) -> int:
        """The first call decodes all of it."""
        if self._length is None:
            self._length = sum(len(batch) for batch in self.batches())
        return self._length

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
        return f"{self._title()}\n{self.head()!r}"

    def _repr_html_(self) -> str:
        return f"<div>{html.escape(self._title())}{self.head()._repr_html_()}</div>"

    def _title(self) -> str:
        return f"<Table {self.name} of {self._profile!r}, for Polars, pandas, PyArrow or DuckDB> begins:"

    def _read(self) -> _native.Reader:
        return self._profile._selected.read_table(self.name, self._end)

    def _end(self, health: str) -> None:
        self.health = _health.parse(health)
        _health.warn(self.health)
