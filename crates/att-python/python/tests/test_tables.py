"""The Arrow streams, in the libraries that take them."""

import warnings

import att_decoder
import duckdb
import pandas
import polars
import pyarrow
import pytest
from support import SAMPLE, SAMPLE_CODE, SAMPLE_TRACE, att, att_json, capture, repeated_sample, sample_and

TABLES = ["instructions", "waves", "occupancy", "counters", "code", "waits"]


def totals_of_stats(folder):
    """Latency, stall and idle cycles, by instruction."""
    totals = {}
    for dispatch in att_json("stats", folder)["dispatches"]:
        for row in dispatch["instructions"]:
            key = (row["code_object"], row["address"])
            own = (row["latency_cycles"], row["stall_cycles"], row["idle_cycles"])
            totals[key] = tuple(map(sum, zip(totals.get(key, (0, 0, 0)), own, strict=True)))
    return totals


@pytest.mark.parametrize("name", sample_and("hardware/gfx950-triton-gemm", "hardware/gfx1201-tinygrad-gemm"))
def test_totals_in_polars_and_duckdb_are_those_of_stats(name):
    instructions = att_decoder.open(capture(name)).instructions()
    frame = polars.DataFrame(instructions).drop_nulls("address").group_by("code_object", "address")
    in_polars = frame.agg(polars.col("duration_cycles", "stall_cycles", "idle_cycles").sum()).rows()
    in_duckdb = duckdb.sql(
        """SELECT code_object, address, sum(duration_cycles), sum(stall_cycles), sum(idle_cycles)
           FROM instructions WHERE address IS NOT NULL GROUP BY ALL"""
    ).fetchall()
    for rows in (in_polars, in_duckdb):
        assert {row[:2]: row[2:] for row in rows} == totals_of_stats(capture(name))


@pytest.mark.parametrize("name", sample_and("hardware/gfx950-counters"))
def test_the_tables_are_those_of_the_parquet_export(name, tmp_path):
    assert att("export", capture(name), "--format", "parquet", "-o", tmp_path / "tables").returncode == 0
    profile = att_decoder.open(capture(name))
    for table in TABLES:
        expected = polars.read_parquet(tmp_path / "tables" / f"{table}.parquet")
        assert polars.DataFrame(profile.table(table)).equals(expected), table
        pyarrow.table(profile.table(table)).validate(full=True)
        assert pandas.DataFrame.from_arrow(profile.table(table)).shape == expected.shape


def test_a_long_trace_comes_in_batches_and_can_be_left_early():
    once = len(polars.DataFrame(att_decoder.open(SAMPLE).instructions()))
    table = att_decoder.open(repeated_sample(20)).instructions()
    assert len(polars.DataFrame(next(table.batches()))) < 20 * once
    assert table.health is None
    assert sum(len(batch) for batch in table.batches()) == 20 * once
    assert table.health.status == "done"


def test_a_selection_keeps_to_its_dispatch():
    profile = att_decoder.open(repeated_sample(3))
    assert polars.DataFrame(profile.table("waves", dispatch="1.2"))["dispatch"].n_unique() == 1
    with pytest.raises(att_decoder.NothingToReportError):
        polars.DataFrame(profile.instructions(dispatch="1.9"))


def test_damage_in_a_stream_is_a_warning_and_data():
    trace = SAMPLE_TRACE.read_bytes()
    table = att_decoder.open(trace[: len(trace) // 2], code_objects=SAMPLE_CODE).instructions()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert len(polars.DataFrame(table)) > 0
    assert [str(one.message) for one in caught] == [one.text for one in table.health.messages] != []
