"""What the page shows is what `att dump`, `att summary` and `att stats` say."""

import random
import re

import pytest
from driver import lane_of, number_in, records_of
from playwright.sync_api import expect
from support import ROOT, SAMPLE, att_json, capture, needs_corpus, sample_and

CLASS_LABELS = {
    "issuing": "issuing",
    "stalled": "stalled",
    "memory": "waiting on memory",
    "lds": "waiting on LDS",
    "barrier": "at barriers",
    "other_wait": "other waits",
    "idle": "idle",
}


@pytest.mark.parametrize("name", sample_and("hardware/gfx1201-tinygrad-lds-barrier"))
def test_the_instruction_under_the_pointer_is_that_of_the_dump(show, name):
    driver = show(capture(name))
    engine = driver.engine()
    waves = {wave["wave"]: wave for wave in records_of("wave", capture(name), "--se", engine)}
    instructions = records_of("instruction", capture(name), "--se", engine)
    texts = att_json("stats", capture(name))["dispatches"][0]["instructions"]
    texts = {row["address"]: row["instruction"] for row in texts}
    stalled = [one for one in instructions if one["stall_cycles"] > 20]
    for one in random.Random(1).sample(stalled, 6):
        time = one["time_cycles"] + one["stall_cycles"] - 1
        driver.zoom_to(time)
        tooltip = driver.read(lane_of(waves[one["wave"]]), time)
        assert tooltip.startswith(f"{one['address']:x} {texts[one['address']]}\nwave {one['wave']}: ")
        assert f"stall {one['stall_cycles']:,}, " in tooltip
        assert f"(trace cycle {time:,})" in tooltip


def test_each_kind_of_wait_has_its_own_colour_in_timeline_and_summary(show):
    driver = show(SAMPLE)
    waves = {wave["wave"]: wave for wave in records_of("wave", SAMPLE)}
    texts = {
        row["address"]: row["instruction"]
        for row in att_json("stats", SAMPLE)["dispatches"][0]["instructions"]
    }
    waits = {"s_waitcnt vmcnt(0)": "memory", "s_waitcnt lgkmcnt(0)": "lds", "s_barrier": "barrier"}
    stalled = [one for one in records_of("instruction", SAMPLE) if one["stall_cycles"] > 20]
    colours = set()
    for text, name in waits.items():
        *_, one = (one for one in stalled if texts[one["address"]] == text)
        time = one["time_cycles"] + one["stall_cycles"] - 2
        driver.zoom_to(time)
        assert CLASS_LABELS[name] in driver.read(lane_of(waves[one["wave"]]), time)
        colour = driver.colour(lane_of(waves[one["wave"]]), time)
        expect(driver.page.locator(f'.meter[data-class="{name}"] i')).to_have_css("background-color", colour)
        colours.add(colour)
    assert len(colours) == len(waits)


@needs_corpus
def test_class_shares_of_panel_and_timeline_are_those_of_the_summary(show):
    arguments = [capture("hardware/gfx950-pytorch"), "--dispatch", "2"]
    (summary,) = att_json("summary", *arguments)["dispatches"]
    total = sum(summary["time_cycles"].values())
    driver = show(*arguments)
    for name, cycles in summary["time_cycles"].items():
        assert driver.text(f'.meter[data-class="{name}"]').endswith(f"{cycles / total:.1%}")
    # Captions would cover part of the long waits.
    driver.page.evaluate("void (CanvasRenderingContext2D.prototype.fillText = () => {})")
    driver.follow_link(view="_".join(map(str, driver.view())), folded="wave")
    painted = driver.page.evaluate(
        """() => {
            const canvas = document.querySelector("#lanes canvas");
            const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
            const areas = {};
            for (const row of document.querySelectorAll(".meter[data-class]")) {
                const colour = getComputedStyle(row.querySelector("i")).backgroundColor.match(/\\d+/g);
                areas[row.dataset.class] = 0;
                for (let at = 0; at < data.length; at += 4) {
                    if (colour.every((part, index) => Math.abs(part - data[at + index]) < 4))
                        areas[row.dataset.class] += data[at + 3];
                }
            }
            return areas;
        }"""
    )
    engine = driver.engine()
    (own,) = att_json("summary", *arguments, "--se", engine)["dispatches"]
    for name, cycles in own["time_cycles"].items():
        share = cycles / sum(own["time_cycles"].values())
        assert painted[name] / sum(painted.values()) == pytest.approx(share, abs=0.04), name


@needs_corpus
def test_counters_are_those_of_the_dump_also_between_two_samples(show):
    def assert_sample_at(time):
        tooltip = driver.read("counter-2", time)
        pointed = number_in(r"\(trace cycle ([\d,]+)", tooltip)
        sample = next(one for one in samples if one["time_cycles"] >= pointed)
        assert f": {sample['values'][2]:,}\nsampled at trace cycle {sample['time_cycles']:,}" in tooltip

    folder = capture("hardware/gfx950-counters")
    driver = show(folder)
    begin, end = driver.view()
    cu = number_in(r"CU (\d+)", driver.text("#engine option:checked"))
    samples = records_of("counters", folder, "--se", "0")
    samples = [one for one in samples if one["cu"] == cu and one["bank"] == 0]
    last = min(end, samples[-1]["time_cycles"])
    for time in [*range(begin + 100, last - 20, 500), last - 20]:
        assert_sample_at(time)
    busy = next(index for index, one in enumerate(samples) if one["values"][2])
    between = (samples[busy - 1]["time_cycles"] + samples[busy]["time_cycles"]) // 2
    driver.zoom_to(between)
    assert not any(driver.view()[0] <= one["time_cycles"] <= driver.view()[1] for one in samples)
    assert_sample_at(between)
    assert driver.colour("counter-2", between)


@needs_corpus
def test_a_wait_lists_all_its_loads(show):
    folder = capture("hardware/gfx950-triton-gemm")
    (wait,) = (one for one in att_json("waits", folder)["dispatches"][0]["waits"] if one["address"] == 0x1F50)
    driver = show(folder).follow_link(key="4:1f50")
    rows = driver.page.locator("#awaited tr:has(td)").all()
    assert len(rows) == 20
    assert [row.locator("td").all_text_contents() for row in rows] == [
        [
            f"{load['address']:x} {load['instruction']}",
            f"{load['total_cycles']:,}",
            f"{int(load['latency_cycles']['mean'] + 0.5):,}",
        ]
        for load in wait["waited_for"]
    ]


def test_a_line_has_the_heat_of_the_code_that_is_inlined_there_and_leads_to_it(show):
    spots = att_json("hotspots", SAMPLE, "--top", "1000")["dispatches"][0]["hotspots"]
    driver = show(SAMPLE, "--source-root", ROOT / "samples")
    for line in [33, 34, 35]:
        own = [spot for spot in spots if any(frame["line"] == line for frame in spot["source"])]
        driver.follow_link(line=f"0_{line}")
        expect(driver.page.locator("#source .chosen .line")).to_have_text(str(line))
        assert driver.text("#source .chosen .share") == f"{sum(spot['share'] for spot in own):.1%}"
        driver.page.click("#source .chosen")
        expect(driver.page.locator("#listing .chosen .address")).to_have_text(f"{own[0]['address']:x}")
        assert f", inlined at gemm.cpp:{line} in gemm" in driver.text("#details .stack")
        driver.press("o")
        assert set(driver.texts("#listing [role=option] .address")) == {f"{one['address']:x}" for one in own}


def test_the_link_of_a_loop_opens_a_line_and_the_instructions_of_that_loop(show):
    (loop,) = att_json("loops", SAMPLE)["dispatches"][0]["loops"]
    driver = show(SAMPLE, "--source-root", ROOT / "samples")
    assert driver.text(".meter.loop").endswith(f"{loop['share']:.1%}")
    driver.page.click(".meter.loop .link")
    expect(driver.page.locator("#filter")).to_have_value("loop:0")
    # The lines of the `for` statement of the sample.
    expect(driver.page.locator("#source .chosen .line")).to_have_text(re.compile("^3[0-6]$"))
    driver.press("3 m")
    expect(driver.page.locator("#listing [role=option]")).to_have_count(loop["instructions"])


@needs_corpus
def test_rates_and_advice_are_those_of_the_summary(show):
    folder = capture("hardware/gfx950-triton-gemm")
    (summary,) = att_json("summary", folder)["dispatches"]
    driver = show(folder)
    bandwidth, arithmetic = driver.texts("#rates .meter")
    assert bandwidth.startswith(f"{summary['rates']['terabytes_per_second']:.2f} of ")
    assert bandwidth.endswith(f"{summary['rates']['bandwidth_share']:.1%}")
    assert arithmetic.endswith(f"{summary['rates']['arithmetic_share']:.1%}")
    assert driver.texts(".item .title") == [item["title"].replace("`", "") for item in summary["advice"]]
    assert "`" not in driver.text("#advice")
    assert driver.page.locator(".item code").count() > 0


def test_a_dragged_range_and_a_chosen_wave_recompute_the_listing(show):
    def assert_chosen_row(*flags):
        address = int(driver.text("#listing .chosen .address"), 16)
        rows = att_json("annotate", SAMPLE, *flags)["dispatches"][0]["rows"]
        (row,) = (row for row in rows if row["kind"] == "instruction" and row["address"] == address)
        expect(driver.page.locator("#listing .chosen .hits")).to_have_text(f"{row['executions']:,}")
        expect(driver.page.locator("#listing .chosen .stall")).to_have_text(f"{row['stall_cycles']:,}")

    driver = show(SAMPLE)
    driver.page.click(".item > .link")
    expect(driver.page.locator("#choose-wave")).to_be_enabled()
    assert_chosen_row()
    driver.page.click("#choose-wave")
    assert_chosen_row("--wave", driver.address()["wave"])
    driver.page.click("#clear")
    driver.page.click("#zoom-all")
    driver.settled()
    driver.page.keyboard.down("Shift")
    driver.drag(driver.point("slot-0-0", 5_000), driver.point("slot-0-0", 11_000))
    begin, end = map(int, driver.address()["range"].split("_"))
    assert end - begin == pytest.approx(6_000, abs=100)
    expect(driver.page.locator("#scope")).to_contain_text(f"(--time {begin}..{end - 1})")
    assert_chosen_row("--time", f"{begin}..{end - 1}")


@needs_corpus
@pytest.mark.parametrize("show", ["view"], indirect=True)
def test_a_range_leaves_out_a_dispatch_that_overlaps(show):
    folder = capture("synthetic/gfx942-loops")
    driver = show(folder)
    chosen = driver.choose_dispatch("side_kernel")
    begin, end = driver.view()
    driver.follow_link(dispatch=chosen, sort="exposed", range=f"{begin}_{end}")
    expect(driver.page.locator("#scope")).to_contain_text("cycles")
    (answer,) = att_json("hotspots", folder, "--dispatch", "1.2", "--time", f"{begin}..{end - 1}")[
        "dispatches"
    ]
    shown = driver.texts("#listing [role=option] .exposed")
    assert shown[:3] == [f"{spot['exposed_cycles']:,}" for spot in answer["hotspots"][:3]]
