"""Each lane of the timeline shows its own dispatch, and what the command line says of it."""

import subprocess

import pytest
from driver import lane_of, number_in, records_of
from playwright.sync_api import expect
from support import GFX9_HEADER_BYTES, SAMPLE, XTASK, att_json, capture, needs_corpus, repeated_sample

only_served = pytest.mark.parametrize("show", ["view"], indirect=True)


def write(folder, files):
    folder.mkdir()
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return folder


def longest_stall(*arguments):
    """That instruction, and its wave."""
    instruction = max(records_of("instruction", *arguments), key=lambda one: one["stall_cycles"])
    (wave,) = (one for one in records_of("wave", *arguments) if one["wave"] == instruction["wave"])
    return instruction, wave


def instructions_of(wave, *arguments):
    return [one for one in records_of("instruction", *arguments) if one["wave"] == wave]


@needs_corpus
@only_served
def test_where_the_clock_starts_again_each_dispatch_has_lanes_of_its_own(show, tmp_path):
    folder = capture("hardware/gfx950-triton-gemm")
    trace = min(folder.glob("*.att"))
    (code,) = folder.glob("*.out")
    instruction, wave = longest_stall(trace)
    time = instruction["time_cycles"] + 10
    waves = len(records_of("wave", trace))
    once = trace.read_bytes()
    files = {trace.name: once + 4 * once[GFX9_HEADER_BYTES:], code.name: code.read_bytes()}
    driver = show(write(tmp_path / "five", files))
    for position in [1, 3, 5]:
        chosen = driver.choose_dispatch(f"20.{position}:")
        tooltip = driver.zoom_to(time, dispatch=chosen).read(lane_of(wave), time)
        assert tooltip.startswith(f"{instruction['address']:x} ")
        assert f"wave {wave['wave'] + (position - 1) * waves}: " in tooltip


@only_served
def test_every_one_of_many_dispatches_can_be_reached(show, tmp_path):
    driver = show(write(tmp_path / "many", repeated_sample(70)))
    expect(driver.page.locator("#status")).to_contain_text("70 dispatches")
    driver.choose_dispatch("1.70:")
    expect(driver.page.locator(".item").first).to_be_visible()


@needs_corpus
def test_a_wave_of_a_concurrent_dispatch_looks_and_reads_as_one(show):
    folder = capture("synthetic/gfx942-loops")
    driver = show(folder)
    chosen = driver.choose_dispatch("every_class")
    begin, end = driver.view()
    others = [one for one in records_of("wave", folder) if one["dispatch"] == 1]
    wave = next(one for one in others if begin < one["begin_cycles"] and one["end_cycles"] < end)
    time = (wave["begin_cycles"] + wave["end_cycles"]) // 2
    tooltip = driver.zoom_to(time, dispatch=chosen).read(lane_of(wave), time)
    assert tooltip.startswith("a wave of another dispatch\ndispatch 1.2: side_kernel")
    assert "waves of other dispatches" in driver.text("#timeline-note")


@needs_corpus
def test_a_dispatch_without_a_traced_wave_is_listed_and_says_why_it_has_no_advice(show):
    folders = [capture(f"hardware/gfx1100-tinygrad-{name}") for name in ["add", "fill"]]
    (untraced,) = (one for one in att_json("summary", *folders)["dispatches"] if one["waves"] == 0)
    driver = show(*folders)
    assert "1 without a traced wave" in driver.text("#status")
    driver.choose_dispatch(untraced["kernel"])
    assert "There is no advice for this dispatch" in driver.text(".banner")


@needs_corpus
def test_packet_loss_is_marked_and_so_is_what_follows(show):
    folder = capture("synthetic/gfx942-loss")
    check = att_json("check", folder)
    findings = [one for part in check["files"] + check["dispatches"] for one in part["findings"]]
    losses = sorted({one["time_cycles"] for one in findings if one["kind"] == "packet_loss"})
    driver = show(folder)
    assert f"Packets were lost {len(losses)} times" in driver.text("#timeline-note")
    waves = records_of("wave", folder)
    wave = next(
        one for one in waves if one["begin_cycles"] < losses[0] - 50 < losses[0] + 50 < one["end_cycles"]
    )
    driver.zoom_to(losses[0])
    assert "not to be trusted" not in driver.read(lane_of(wave), losses[0] - 50)
    assert "not to be trusted" in driver.read(lane_of(wave), losses[0] + 50)


def test_iterations_are_numbered_to_the_last_and_select_when_clicked(show):
    (loop,) = att_json("loops", SAMPLE)["dispatches"][0]["loops"]
    own = instructions_of(3, SAMPLE)
    starts = [one["time_cycles"] for one in own if one["address"] == loop["head"]]
    assert len(starts) == loop["iterations_per_wave"]
    driver = show(SAMPLE)
    for number in [0, 7, len(starts) - 1]:
        # The view lies wholly within the iteration.
        time = starts[number] + 200
        driver.zoom_to(time, at="3_-1")
        # Iterations are asked for only when the picture has come.
        driver.wait_until_it_reads("iterations", time, f"iteration {number} of wave 3: ")
        driver.page.mouse.click(*driver.point("iterations", time))
        expect(driver.page.locator("#scope")).to_contain_text("wave 3")
        assert driver.address()["range"].startswith(f"{starts[number]}_")
        driver.page.click("#listing-head .stall")
        asked = att_json("hotspots", SAMPLE, "--wave", "3", "--iterations", number, "--sort", "stall")
        costliest = asked["dispatches"][0]["hotspots"][0]
        first_row = driver.page.locator("#listing [role=option] .address").first
        expect(first_row).to_have_text(f"{costliest['address']:x}")


def test_stepping_passes_a_long_stall_and_the_readout_outlasts_the_view(show):
    stall, wave = longest_stall(SAMPLE)
    own = instructions_of(wave["wave"], SAMPLE)
    driver = show(SAMPLE).zoom_to(stall["time_cycles"])
    driver.page.mouse.click(*driver.point(lane_of(wave), stall["time_cycles"] + 50))
    readout = driver.page.locator("#readout")
    for key, step in [(".", 1), (".", 2), (",", 1), (",", 0), (",", -1)]:
        driver.press(key)
        expect(readout).to_contain_text(f"{own[stall['index'] + step]['address']:x} ")
    said = driver.text("#readout")
    driver.press("d d d d d d d d")
    assert driver.view()[0] > number_in(r"trace cycle ([\d,]+)", said)
    assert driver.text("#readout") == said


@needs_corpus
def test_the_memory_lane_is_as_full_as_the_summary_says(show):
    arguments = [capture("hardware/gfx942-loads-four-waves")]
    (summary,) = att_json("summary", *arguments)["dispatches"]
    (unit,) = (one for one in summary["units"] if one["unit"] == "vector_memory")
    driver = show(*arguments)
    begin, end = driver.view()
    times = range(begin + (end - begin) // 100, end, (end - begin) // 50)
    shares = [number_in(r"for (\d+)", driver.read("memory", time)) / 100 for time in times]
    assert unit["busy_share"] > 0.5
    assert sum(shares) / len(shares) == pytest.approx(unit["busy_share"], abs=0.1)


def test_markers_have_the_names_of_the_function_map_and_the_times_of_the_command(show, tmp_path):
    folder = tmp_path / "marked"
    folder.mkdir()
    subprocess.run([XTASK, "marked-sample", folder], check=True)
    inner = next(
        one for one in att_json("markers", folder)["kernels"][0]["markers"] if "inner" in one["name"]
    )
    wave = records_of("wave", folder)[0]
    own = instructions_of(wave["wave"], folder, "--isa", folder / "isa.tsv")
    wait = max(own, key=lambda one: one["stall_cycles"])
    time = wait["time_cycles"] + 50
    driver = show(folder, "--isa", folder / "isa.tsv").zoom_to(time, at=f"{wave['wave']}_-1")
    assert driver.read("markers-0", time).startswith("outer: ")
    tooltip = driver.read("markers-1", time)
    assert tooltip.startswith(f"{inner['name']}: ")
    cycles = number_in(r": ([\d,]+) cycles", tooltip)
    assert wait["stall_cycles"] < cycles < wait["stall_cycles"] + 100
    assert cycles <= inner["max_cycles"]


def test_time_counts_from_the_start_in_cycles_or_microseconds(show):
    (summary,) = att_json("summary", SAMPLE)["dispatches"]
    driver = show(SAMPLE)
    begin, end = driver.view()
    assert end - begin == summary["span_cycles"]
    time = begin + 10_000
    assert "at 10,000 cycles" in driver.zoom_to(time).read("slot-0-0", time)
    tooltip = driver.press("u").read("slot-0-0", time)
    shown = float(tooltip.rsplit(" at ", 1)[1].split(" µs")[0])
    assert shown == pytest.approx(10_000 * summary["span_microseconds"] / summary["span_cycles"], rel=0.001)
