"""What a user of a notebook expects of reports and tables."""

import pickle
import shutil

import att_decoder
import pandas
import polars
import pytest
from support import SAMPLE, att, att_json


@pytest.fixture(scope="module")
def profile():
    return att_decoder.open(SAMPLE)


@pytest.mark.parametrize("frame", [polars.DataFrame, pandas.DataFrame])
def test_rows_of_a_report_make_a_table(profile, frame):
    spots = profile.hotspots().dispatches[0].hotspots
    expected = att_json("hotspots", SAMPLE)["dispatches"][0]["hotspots"]
    assert list(frame(spots)["total_cycles"]) == [spot["total_cycles"] for spot in expected]
    assert list(frame([spot for spot in spots[:5] if spot.share > 0]).columns) == list(expected[0])
    assert len(repr(spots)) < 2000
    assert len(spots._repr_html_()) < 10_000


def test_a_report_prints_as_the_command_does(profile):
    assert str(profile.summary()) == att("summary", SAMPLE).stdout.rstrip()
    by_line = profile.hotspots(by="line", iterations=range(2, 4))
    assert str(by_line) == att("hotspots", SAMPLE, "--by", "line", "--iterations", "2..3").stdout.rstrip()
    calls = profile.hotspots(by="call_site", addresses=["1650..1688", range(0x1690, 0x16E9)])
    flags = ["--by", "call-site", "--addresses", "1650..1688,1690..16e8"]
    assert str(calls) == att("hotspots", SAMPLE, *flags).stdout.rstrip()
    assert str(profile.diff(profile)) == att("diff", SAMPLE, SAMPLE).stdout.rstrip()
    assert str(pickle.loads(pickle.dumps(by_line))) == repr(by_line)


def test_a_table_has_a_length_columns_and_a_preview(profile):
    table = profile.instructions()
    frame = polars.DataFrame(table)
    assert (len(table), table.columns) == (frame.height, frame.columns)
    assert [row.to_dict() for row in table.head(3)] == frame.head(3).to_dicts()
    assert "stall_cycles" in repr(table)


def test_a_table_takes_a_window(profile):
    whole = polars.DataFrame(profile.instructions())
    part = polars.DataFrame(profile.instructions(wave=1, iterations=range(2, 4)))
    assert part.height > 0
    assert part.equals(whole.filter((polars.col("wave") == 1) & polars.col("iteration").is_between(2, 3)))
    span = range(part["time_cycles"][0], part["time_cycles"][-1])
    within = whole.filter(polars.col("time_cycles").is_between(span.start, span.stop - 1))
    assert polars.DataFrame(profile.instructions(time=span)).equals(within)
    totals = profile.stats(time=span).dispatches[0].instructions
    assert list(polars.DataFrame(profile.code(time=span))["stall_cycles"]) == [
        row.stall_cycles for row in totals
    ]
    waits = polars.DataFrame(profile.table("waits", wave=1, iterations=range(2, 4)))
    assert waits.height > 0
    assert set(waits["position"]) <= set(part["position"])


@pytest.mark.parametrize(
    "wrong", [{"dispatch": 99}, {"kernel": "absent"}, {"engine": 7}, {"wave": 999}, {"iterations": 999}]
)
def test_a_wrong_selection_fails_at_the_call(profile, wrong):
    with pytest.raises(att_decoder.NothingToReportError):
        profile.instructions(**wrong)
    with pytest.raises(att_decoder.NothingToReportError):
        profile.select(**wrong)


@pytest.mark.filterwarnings("error")
def test_a_table_of_one_wave_gives_no_warning_unless_it_cannot_keep_to_one(profile):
    assert len(profile.instructions(wave=3)) == 460
    with pytest.raises(att_decoder.RequestError, match="of all waves"):
        profile.occupancy(wave=3)


def test_the_items_of_dispatches_select(tmp_path):
    for run in "ab":
        shutil.copytree(SAMPLE, tmp_path / run)
    profile = att_decoder.open(tmp_path)
    runs = [[one.run for one in profile.summary(dispatch=item).dispatches] for item in profile.dispatches()]
    assert runs == [[item.run] for item in profile.dispatches()]
    assert len(set(map(tuple, runs))) == 2
    assert polars.DataFrame(profile.dispatches())["run"].to_list() == [run for (run,) in runs]


def test_a_relative_path_survives_a_change_of_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(SAMPLE.parent)
    profile = att_decoder.open(SAMPLE.name)
    monkeypatch.chdir(tmp_path)
    assert pickle.loads(pickle.dumps(profile)).summary() == profile.summary()
    assert profile.summary().dispatches[0].waves > 0
