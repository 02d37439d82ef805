"""An opened capture, and all that can be asked of it."""

from __future__ import annotations

import json
import operator
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from . import _health, _native, reports
from ._inputs import (
    CodeObject,
    Content,
    Inputs,
    PathLike,
    Source,
    buffers_of,
    check_unsigned,
    one_or_many,
    path_text,
    paths_of,
)
from ._output import staged
from ._page import Page
from ._selection import Choices, Selection, Window
from ._tables import Table
from .errors import NothingToReportError, RequestError

if sys.version_info >= (3, 11):
    from typing import Unpack
elif TYPE_CHECKING:
    from typing_extensions import Unpack

R = TypeVar("R", bound=reports.Report)

_TABLES_OF_ALL_WAVES = ("occupancy", "counters")


def open(
    source: Source,
    *,
    code_objects: CodeObject | PathLike | Content | Iterable[CodeObject | PathLike | Content] = (),
    isa: PathLike | None = None,
    counter_names: Iterable[str] = (),
    source_roots: PathLike | Iterable[PathLike] = (),
    jobs: int | None = None,
) -> Profile:
    """Finds the traces of a capture and their code. Nothing is decoded until something is asked.

    `source` is any input that `att` takes, a list of such, the bytes of a trace, or files in memory as
    `{name: bytes}`. The keywords are the command's options of the same names.
    """
    given: list[CodeObject | PathLike | Content] = one_or_many(code_objects)
    roots: list[PathLike] = one_or_many(source_roots)
    if jobs is not None and jobs < 1:
        raise RequestError("jobs must be at least 1")
    inputs = Inputs(
        paths=paths_of(source),
        buffers=buffers_of(source),
        code_objects=[one if isinstance(one, CodeObject) else CodeObject(one) for one in given],
        isa=None if isa is None else path_text(isa),
        counter_names=counter_names.split(",") if isinstance(counter_names, str) else list(counter_names),
        source_roots=[path_text(root) for root in roots],
        jobs=jobs,
    )
    if not inputs.paths and not inputs.buffers:
        raise RequestError("there is no input")
    return _reopen(inputs, Choices())


def _reopen(inputs: Inputs, choices: Choices) -> Profile:
    return Profile(inputs, _native.Capture(inputs), choices)


class Profile:
    """A capture, from `att_decoder.open`. It keeps what it has measured, so later reports are quick.

    Threads can share one. It is pickled as its paths and buffers, and opened again from them.
    """

    def __init__(self, inputs: Inputs, capture: _native.Capture, choices: Choices) -> None:
        self._inputs = inputs
        self._choices = choices
        self._selected = capture.select(choices)

    @property
    def traces(self) -> list[str]:
        """The name of every trace, whatever is selected."""
        return self._selected.trace_names()

    def select(self, **window: Unpack[Window]) -> Profile:
        """The same capture, with these keywords given to every request that does not give its own."""
        profile = self._with(window)
        profile._check_choices()
        return profile

    def summary(self, **window: Unpack[Window]) -> reports.Summary:
        """Why each kernel is slow."""
        return self._ask(reports.Summary, window)

    def advise(self, **window: Unpack[Window]) -> reports.Advise:
        """The causes of lost time, their remedies, and what each can gain."""
        return self._ask(reports.Advise, window)

    def hotspots(
        self,
        *,
        by: Literal[
            "instruction", "line", "opcode", "block", "phase", "function", "call_site"
        ] = "instruction",
        sort: Literal["exposed", "total", "stall", "idle"] = "exposed",
        addresses: str | range | Iterable[str | range] = (),
        **window: Unpack[Window],
    ) -> reports.Hotspots:
        """Instructions, source lines, functions, opcodes, blocks or phases, ranked by their cycles.

        `addresses` keeps to some ranges, each as `"20f0..2440"` or as a `range`, and adds a total for each.
        """
        chosen = [addresses] if isinstance(addresses, str | range) else addresses
        ranges = [one if isinstance(one, str) else f"{one.start:x}..{one.stop - 1:x}" for one in chosen]
        return self._ask(reports.Hotspots, window, by=by, sort=sort, addresses=ranges)

    def annotate(
        self, *, around: int | None = None, rows: int | None = None, **window: Unpack[Window]
    ) -> reports.Annotate:
        """The executed code with its cycles: all of it, or at most `rows`, or that `around` an address."""
        check_unsigned(around=around, rows=rows)
        return self._ask(reports.Annotate, window, around=around, rows=rows)

    def loops(self, **window: Unpack[Window]) -> reports.Loops:
        """The loops, with their iterations and cycles."""
        return self._ask(reports.Loops, window)

    def waits(self, **window: Unpack[Window]) -> reports.Waits:
        """What each wait and barrier waited for."""
        return self._ask(reports.Waits, window)

    def schedule(self, **window: Unpack[Window]) -> reports.Schedule:
        """One iteration or wave, instruction by instruction, beside the other waves of its SIMD."""
        return self._ask(reports.Schedule, window)

    def waves(self, **window: Unpack[Window]) -> reports.Waves:
        """Wave lifetimes, outliers and occupancy over time. `table("waves")` has a row for each wave."""
        return self._ask(reports.Waves, window)

    def stats(self, **window: Unpack[Window]) -> reports.Stats:
        """The hits, latency, stall and idle cycles of each instruction."""
        return self._ask(reports.Stats, window)

    def dispatches(self, **selection: Unpack[Selection]) -> reports.Dispatches:
        """The dispatches, with their kernels, lengths and numbers of waves."""
        return self._ask(reports.Dispatches, selection)

    def check(self, **selection: Unpack[Selection]) -> reports.Check:
        """Whether the capture can be trusted, and what to do if not."""
        return self._ask(reports.Check, selection)

    def markers(self, **selection: Unpack[Selection]) -> reports.Markers:
        """The time in the scopes of in-kernel markers."""
        return self._ask(reports.Markers, selection)

    def scan(self, **selection: Unpack[Selection]) -> reports.Scan:
        """Dispatches and pipeline events, without decoding waves."""
        return self._ask(reports.Scan, selection)

    def diff(
        self, later: Profile, /, *more: Profile, same_work: bool = False, **window: Unpack[Window]
    ) -> reports.Diff:
        """Compares later captures with this one. To choose a dispatch of only one, `select` it there.

        With `same_work`, a pair is judged even if its kernels differ in name and code.
        """
        variants = [_checked(variant)._with(window)._selected for variant in (later, *more)]
        question = json.dumps({"ask": "diff", "same_work": same_work})
        selected = self._with(window)._selected
        arguments = ["diff", "--same-work"] if same_work else ["diff"]
        return _report(
            reports.Diff, selected.ask(question, variants), partial(selected.text, arguments, variants)
        )

    def page(
        self,
        *,
        compare: Profile | None = None,
        sources: bool = True,
        **selection: Unpack[Selection],
    ) -> Page:
        """The viewer's page, with any later capture to `compare` side by side.

        With `sources`, it holds the source files that came with the capture or lie under a source root.
        """
        later = None if compare is None else _checked(compare)._with(selection)._selected
        output, health = self._with(selection)._selected.page(later, sources)
        return Page(output.decode(), _health.warn(_health.parse(health)))

    def table(
        self,
        name: Literal["instructions", "waves", "occupancy", "counters", "code", "waits"],
        **window: Unpack[Window],
    ) -> Table:
        """One table of the Parquet export, as an Arrow stream."""
        _native.table_schema(name)
        for keyword in ("wave", "iterations"):
            if name in _TABLES_OF_ALL_WAVES and window.get(keyword) is not None:
                raise RequestError(f"the table {name} is of all waves, so it cannot take {keyword}")
        profile = self._with(window)
        profile._check_choices()
        return Table(profile, name)

    def instructions(self, **window: Unpack[Window]) -> Table:
        """A row for each executed instruction."""
        return self.table("instructions", **window)

    def occupancy(self, **window: Unpack[Window]) -> Table:
        """A row for each start and end of a wave, on every compute unit."""
        return self.table("occupancy", **window)

    def counters(self, **window: Unpack[Window]) -> Table:
        """A row for each sample of each streamed counter."""
        return self.table("counters", **window)

    def code(self, **window: Unpack[Window]) -> Table:
        """A row for each instruction of the code that ran, with its text, source line and totals."""
        return self.table("code", **window)

    def write_parquet(self, folder: PathLike, **window: Unpack[Window]) -> reports.Health:
        """Writes all tables into a new folder."""
        return self._with(window)._export("parquet", folder, is_detailed=False)

    def write_compute_viewer(
        self, folder: PathLike, *, sources: bool = True, **selection: Unpack[Selection]
    ) -> reports.Health:
        """Writes a new folder for ROCprof Compute Viewer, with or without copies of the `sources`."""
        return self._with(selection)._export("viewer", folder, is_detailed=sources)

    def write_perfetto(
        self, file: PathLike, *, instructions: bool = False, **selection: Unpack[Selection]
    ) -> reports.Health:
        """Writes a new timeline for ui.perfetto.dev, with or without a slice for all `instructions`."""
        return self._with(selection)._export("perfetto", file, is_detailed=instructions)

    def __reduce__(self) -> tuple[Any, ...]:
        return (_reopen, (self._inputs, self._choices))

    def __repr__(self) -> str:
        name = repr(self._inputs.paths[0]) if self._inputs.paths else "in memory"
        count = len(self.traces)
        chosen = [f", {words}" for words in self._choices.in_words()]
        return f"<Profile {name}: {count:,} {'trace' if count == 1 else 'traces'}{''.join(chosen)}>"

    def _with(self, keywords: Mapping[str, Any]) -> Profile:
        return Profile(self._inputs, self._selected, self._choices.updated(keywords))

    def _check_choices(self) -> None:
        """Fails if they match nothing. Whether waves or iterations do, only a whole pass can tell."""
        self._selected.check_selection()
        if not self._choices.wave and not self._choices.iterations:
            return
        output, _ = self._selected.ask(json.dumps({"ask": "stats"}), [])
        if not any(one["waves"] for one in json.loads(output)["dispatches"]):
            raise NothingToReportError(f"no instruction matches {', '.join(self._choices.in_words())}")

    def _ask(self, kind: type[R], keywords: Mapping[str, Any], **options: object) -> R:
        """Each report is named after its question."""
        name = kind.__name__.lower()
        question = json.dumps({"ask": name, **options}, default=operator.index)
        selected = self._with(keywords)._selected
        # No command lists the dispatches alone.
        text = None if kind is reports.Dispatches else partial(selected.text, [name, *_flags(options)], [])
        return _report(kind, selected.ask(question, []), text)

    def _export(self, format: str, path: PathLike, is_detailed: bool) -> reports.Health:
        with staged(path) as unfinished:
            if format != "perfetto":
                os.mkdir(unfinished)
            _, health = self._selected.export(format, unfinished, is_detailed)
        return _health.warn(_health.parse(health))


def _checked(other: Profile) -> Profile:
    if not isinstance(other, Profile):
        raise TypeError(f"expected a profile from att_decoder.open, not {type(other).__name__}")
    return other


def _flags(options: Mapping[str, Any]) -> list[str]:
    """The command's spelling of the options of a request."""
    given = {name: value for name, value in options.items() if value is not None and value != []}
    return [f"--{name}={_flag_value(name, value)}" for name, value in given.items()]


def _flag_value(name: str, value: Any) -> str:
    if name == "around":
        return f"{value:x}"
    if isinstance(value, list):
        return ",".join(value)
    return str(value).replace("_", "-")


def _report(kind: type[R], answer: tuple[bytes, str], text: Callable[[], str | None] | None) -> R:
    output, health_text = answer
    data = json.loads(output)
    health = _health.parse(health_text)
    # A check always names its files, so it reports even a capture of which nothing can be read.
    if not any(value for value in data.values() if isinstance(value, list)):
        _health.raise_first_error(health)
    return kind(data, _health.warn(health), text)
