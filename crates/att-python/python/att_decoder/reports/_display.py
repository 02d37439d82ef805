"""A record as text, and as tables for a notebook. Both are bounded, and say what they leave out."""

import html
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ._columns import chosen_columns

if TYPE_CHECKING:
    from ._record import Record

_MAX_SECTIONS = 4
_MAX_ROWS = 10
_MAX_CELL_CHARACTERS = 60
_MAX_SENTENCE_CHARACTERS = 400
_INDENT = "  "
_BAR_PIXELS = 60
_SENTENCES = ("message", "remedy", "text")
_ADDRESSES = ("address", "head", "first", "last", "branch_target")
_SECTIONS = ("dispatches", "pairs", "kernels")
"""The lists whose items are shown whole, rather than as rows."""


def as_text(record: "Record") -> str:
    return "\n".join([type(record).__name__, *(_INDENT + line for line in _lines(record))])


def as_html(record: "Record") -> str:
    return f"<div><strong>{type(record).__name__}</strong>{''.join(_elements(record))}</div>"


def rows_as_text(records: Sequence["Record"]) -> str:
    if not records:
        return "[]"
    rest = [f"and {len(records) - _MAX_ROWS:,} more"] if len(records) > _MAX_ROWS else []
    return "\n".join([*_aligned(list(records[:_MAX_ROWS])), *rest])


def rows_as_html(records: Sequence["Record"]) -> str:
    caption = f"{min(len(records), _MAX_ROWS)} of {len(records):,}"
    return "".join(_html_table(caption, list(records[:_MAX_ROWS]))) if records else "[]"


def _lines(record: "Record") -> Iterator[str]:
    for name, value in _fields(record):
        if not _is_records(value):
            yield f"{name}: {_cell(name, value, _MAX_SENTENCE_CHARACTERS)}"
            continue
        is_sections = _is_sections(name, value)
        shown = value[: _MAX_SECTIONS if is_sections else _MAX_ROWS]
        if is_sections:
            for index, item in enumerate(shown):
                yield f"{name}[{index}]"
                yield from (_INDENT + line for line in _lines(item))
        else:
            yield name
            yield from (_INDENT + line for line in _aligned(shown))
        if len(value) > len(shown):
            yield f"{_INDENT}and {len(value) - len(shown):,} more"


def _aligned(records: list["Record"]) -> Iterator[str]:
    columns = _columns(records)
    rows = [columns, *([_cell(name, getattr(record, name)) for name in columns] for record in records)]
    widths = [max(len(cell) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()


def _elements(record: "Record") -> Iterator[str]:
    fields = list(_fields(record))
    yield "<table>"
    for name, value in fields:
        if not _is_records(value):
            yield f"<tr><th>{name}</th>{_html_cell(name, value, _MAX_SENTENCE_CHARACTERS)}</tr>"
    yield "</table>"
    for name, value in fields:
        if not _is_records(value):
            continue
        is_sections = _is_sections(name, value)
        shown = value[: _MAX_SECTIONS if is_sections else _MAX_ROWS]
        if is_sections:
            for index, item in enumerate(shown):
                yield f"<details open><summary>{name}[{index}]</summary>{''.join(_elements(item))}</details>"
        else:
            yield from _html_table(name, shown)
        if len(value) > len(shown):
            yield f"<p>and {len(value) - len(shown):,} more</p>"


def _html_table(caption: str, records: list["Record"]) -> Iterator[str]:
    columns = _columns(records)
    yield f"<table><caption>{caption}</caption><tr>{''.join(f'<th>{name}</th>' for name in columns)}</tr>"
    for record in records:
        yield f"<tr>{''.join(_html_cell(name, getattr(record, name)) for name in columns)}</tr>"
    yield "</table>"


def _html_cell(name: str, value: Any, most: int = _MAX_CELL_CHARACTERS) -> str:
    bar = ""
    if name.endswith("share") and isinstance(value, float):
        bar = f'<meter value="{value:.3f}" style="width:{_BAR_PIXELS}px"></meter> '
    return f'<td style="text-align:left">{bar}{html.escape(_cell(name, value, most))}</td>'


def _fields(record: "Record") -> Iterator[tuple[str, Any]]:
    """Those that say something."""
    for name in record._data:
        value = getattr(record, name, None)
        if name != "schema" and value is not None and value != []:
            yield name, value


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and hasattr(value[0], "_data")


def _is_sections(name: str, records: list["Record"]) -> bool:
    return name in _SECTIONS and not chosen_columns(records[0])


def _columns(records: list["Record"]) -> list[str]:
    first = records[0]
    names = chosen_columns(first) or [
        name for name, value in first._data.items() if not isinstance(value, list)
    ]
    return [name for name in names if any(getattr(one, name, None) not in (None, []) for one in records)]


def _cell(name: str, value: Any, most: int = _MAX_CELL_CHARACTERS) -> str:
    most = _MAX_SENTENCE_CHARACTERS if name in _SENTENCES else most
    # Names come from traces and ELF files, and must not steer a terminal.
    text = "".join(one if one.isprintable() else repr(one)[1:-1] for one in _spell(name, value))
    return text if len(text) <= most else text[: most - 1] + "…"


def _spell(name: str, value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, str | bool):
        return str(value)
    if isinstance(value, int):
        return hex(value) if name.startswith(_ADDRESSES) else f"{value:,}"
    if isinstance(value, float):
        return f"{value:.1%}" if name.endswith("share") else f"{round(value, 2):,}"
    if isinstance(value, list):
        return ", ".join(_spell(name, item) for item in value[:_MAX_ROWS]) + ", …" * (len(value) > _MAX_ROWS)
    if isinstance(value, dict):
        return ", ".join(f"{key}={_spell(key, item)}" for key, item in value.items())
    if name == "source":
        return f"{value.file.rpartition('/')[2]}:{value.line}"
    names = chosen_columns(value) or value._data
    parts = {one: getattr(value, one, None) for one in names}
    return _spell(name, {one: part for one, part in parts.items() if part not in (None, [])})
