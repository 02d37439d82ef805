"""Each report is the command's JSON, with declared fields."""

import pickle
import types
import typing

import att_decoder
import numpy
import pytest
from att_decoder import reports
from att_decoder.reports._record import declared_fields
from support import SAMPLE, SAMPLE_CODE, SAMPLE_TRACE, att_json, att_lines, capture, sample_and

pytestmark = pytest.mark.filterwarnings("ignore::att_decoder.DamageWarning")

COMMANDS = [
    *("summary", "advise", "hotspots", "annotate", "loops", "waits"),
    *("schedule", "waves", "stats", "check", "markers", "scan"),
]
CAPTURES = sample_and(
    "hardware/gfx950-counters",
    "hardware/gfx1201-tinygrad-lds-barrier",
    "hardware/gfx9-attention-no-code",
    "synthetic/gfx942-loss",
    "synthetic/gfx942-data",
)


def assert_declared(value, hint, path):
    """The stubs are complete and true: every field is declared, and has its declared type."""
    origin = typing.get_origin(hint)
    if origin in (types.UnionType, typing.Union):
        if value is not None:
            assert_declared(value, typing.get_args(hint)[0], path)
    elif origin in (list, dict):
        assert isinstance(value, origin), path
        for item in value.values() if origin is dict else value:
            assert_declared(item, typing.get_args(hint)[-1], path)
    elif issubclass(hint, reports.Record):
        assert type(value) is hint, path
        fields = declared_fields(hint)
        if hint is not reports.CheckFinding:
            assert set(value._data) <= set(fields), path
        for name, inner in fields.items():
            assert_declared(getattr(value, name), inner, f"{path}.{name}")
    else:
        assert isinstance(value, (int, float) if hint is float else hint), path


def assert_usable(report):
    assert_declared(report, type(report), type(report).__name__)
    copy = pickle.loads(pickle.dumps(report))
    assert copy == report
    assert copy.health == report.health
    assert len(repr(report).splitlines()) < 300
    assert "<table>" in report._repr_html_()


@pytest.mark.parametrize("name", CAPTURES)
@pytest.mark.parametrize("command", COMMANDS)
def test_a_report_is_what_its_command_prints(name, command):
    expected = att_json(command, capture(name))
    if command == "markers" and not expected["kernels"]:
        with pytest.raises(att_decoder.NothingToReportError):
            att_decoder.open(capture(name)).markers()
        return
    report = getattr(att_decoder.open(capture(name)), command)()
    assert report.to_dict() == expected
    assert_usable(report)


@pytest.mark.parametrize(
    ("command", "keywords", "flags"),
    [
        ("hotspots", {"by": "line", "sort": "stall"}, "--by line --sort stall"),
        ("hotspots", {"by": "opcode", "sort": "idle"}, "--by opcode --sort idle"),
        ("hotspots", {"by": "block", "sort": "total"}, "--by block --sort total"),
        ("annotate", {"around": 0x1688}, "--around 1688"),
        ("annotate", {"rows": 7}, "--rows 7"),
        ("stats", {"wave": [1, range(4, 7)]}, "--wave 1,4-6"),
        ("stats", {"wave": range(0, 6, 2)}, "--wave 0,2,4"),
        ("summary", {"time": range(5000, 9000), "dispatch": 1}, "--time 5000..8999 --dispatch 1"),
        ("schedule", {"iterations": "2..3", "kernel": "gem"}, "--iterations 2..3 --kernel gem"),
        ("stats", {"wave": numpy.array([0, 1]), "dispatch": numpy.int64(1)}, "--wave 0,1"),
        ("waits", {"engine": 0, "wave": None}, "--se 0"),
    ],
)
def test_keywords_are_the_flags(command, keywords, flags):
    report = getattr(att_decoder.open(SAMPLE), command)(**keywords)
    assert report.to_dict() == att_json(command, SAMPLE, *flags.split())
    assert_usable(report)


def test_a_diff_is_what_the_command_prints():
    profile = att_decoder.open(SAMPLE)
    report = profile.diff(profile, profile)
    assert report.to_dict() == att_json("diff", SAMPLE, SAMPLE, SAMPLE)
    assert_usable(report)


def test_a_selection_stays_until_it_is_replaced():
    chosen = att_decoder.open(SAMPLE).select(wave=3)
    assert pickle.loads(pickle.dumps(chosen)).stats().dispatches[0].waves == 1
    assert chosen.stats(wave=None).to_dict() == att_json("stats", SAMPLE)
    assert "wave=3" in repr(chosen)


def test_dispatches_are_listed():
    report = att_decoder.open(SAMPLE).dispatches()
    assert [one.kernel for one in report.dispatches] == ["gemm"]
    assert_usable(report)


def test_the_disassembler_takes_paths_and_bytes():
    report = att_decoder.disassemble(SAMPLE_CODE)
    assert report.to_dict() == att_json("disasm", SAMPLE_CODE)
    from_bytes = att_decoder.disassemble(SAMPLE_CODE.read_bytes())
    assert [row.instruction for row in from_bytes.instructions] == [
        row.instruction for row in report.instructions
    ]
    assert_usable(report)


def test_the_lexer_gives_the_tokens_of_the_command():
    _, *expected = att_lines("tokens", SAMPLE_TRACE)
    assert list(att_decoder.tokens(SAMPLE_TRACE.read_bytes())) == [
        att_decoder.Token(**token) for token in expected
    ]


def test_names_stay_text():
    name = "<img src=x>\x1b[2J.att"
    report = att_decoder.open({name: SAMPLE_TRACE.read_bytes()}, code_objects=SAMPLE_CODE).summary()
    assert report.dispatches[0].traces == [name]
    assert "<img" not in report._repr_html_()
    assert "\x1b" not in repr(report)


def test_a_report_cannot_be_changed_or_misspelt():
    report = att_decoder.open(SAMPLE).stats()
    report.to_dict()["dispatches"].clear()
    assert len(report.dispatches) == 1
    with pytest.raises(AttributeError):
        report.schema = 2
    with pytest.raises(AttributeError):
        _ = report.dispatch
