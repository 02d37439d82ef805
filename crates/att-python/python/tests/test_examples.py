"""The examples, run as their users would."""

import shutil
import subprocess
import sys

import polars
import pytest
from support import ROOT, SAMPLE, att_json, capture, sample_and


def run_example(name, *arguments):
    command = [sys.executable, ROOT / "crates" / "att-python" / "python" / "examples" / name, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("name", sample_and("hardware/gfx1201-tinygrad-gemm"))
def test_blobs_in_memory_give_the_hotspots_of_their_folder(name):
    (elf,) = (file for file in capture(name).iterdir() if file.suffix != ".att")
    printed = run_example("in_memory.py", elf, *sorted(capture(name).glob("*.att")))
    expected = att_json("hotspots", capture(name))["dispatches"][0]["hotspots"][:5]
    assert printed.splitlines() == [f"{spot['share']:6.1%}  {spot['instruction']}" for spot in expected]


def test_a_fleet_on_a_local_cluster_becomes_one_dataset(tmp_path):
    copy = shutil.copytree(SAMPLE, tmp_path / "copy")
    run_example("fleet.py", tmp_path / "dataset", SAMPLE, copy, tmp_path / "absent")
    rows = polars.read_parquet(tmp_path / "dataset").select("capture", "status", "span_cycles").rows()
    span = att_json("summary", SAMPLE)["dispatches"][0]["span_cycles"]
    assert set(rows) == {
        (str(SAMPLE), "done", span),
        (str(copy), "done", span),
        (str(tmp_path / "absent"), "unusable", None),
    }


@pytest.mark.parametrize("name", sample_and("hardware/gfx950-triton-gemm"))
def test_the_live_back_end_gives_the_stalls_of_hotspots_by_line(name):
    command = [ROOT / "target" / "debug" / "examples" / "live_chunks", capture(name)]
    rows = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    spots = att_json("hotspots", capture(name), "--by", "line")["dispatches"][0]["hotspots"]
    expected = {
        " < ".join(f"{at['file']}:{at['line']}" for at in spot["source"]): spot["stall_cycles"]
        for spot in spots
    }
    assert {row[13:]: int(row[:12]) for row in rows} == expected
