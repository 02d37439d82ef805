"""What the page shows is what `att dump`, `att summary` and `att stats` say."""

import random
import re

import pytest
from playwright.sync_api import expect
from support import SAMPLE, att_json, att_lines, capture, needs_corpus, sample_and

ZOOMED_CYCLES = 200
CLASS_LABELS = {
    "issuing": "issuing",
    "stalled": "stalled",
    "memory": "waiting on memory",
    "lds": "waiting on LDS",
    "barrier": "at barriers",
    "other_wait": "other waits",
    "idle": "idle",
}


def zoom_to(driver, time):
    driver.follow_link(view=f"{time - ZOOMED_CYCLES // 2}_{time + ZOOMED_CYCLES // 2}")


def lane_of(wave):
    return f"SIMD {wave['simd']} slot {wave['slot']}"


def records_of(kind, *arguments):
    return [record for record in att_lines("dump", *arguments) if record["type"] == kind]


@pytest.mark.parametrize("name", sample_and("hardware/gfx1201-tinygrad-lds-barrier"))
def test_the_instruction_under_the_pointer_is_that_of_the_dump(show, name):
    driver = show(capture(name))
    engine = re.search(r"SE (\d+)", driver.text("#engine option:checked"))[1]
    waves = {wave["wave"]: wave for wave in records_of("wave", capture(name), "--se", engine)}
    instructions = records_of("instruction", capture(name), "--se", engine)
    texts = att_json("stats", capture(name))["dispatches"][0]["instructions"]
    texts = {row["address"]: row["instruction"] for row in texts}
    stalled = [one for one in instructions if one["stall_cycles"] > 20]
    for one in random.Random(1).sample(stalled, 6):
        time = one["time_cycles"] + one["stall_cycles"] - 1
        zoom_to(driver, time)
        readout = driver.read(lane_of(waves[one["wave"]]), time)
        assert f"cycle {time:,} · wave {one['wave']} ·" in readout
        assert f"start {one['time_cycles']:,} stall {one['stall_cycles']:,} " in readout
        assert readout.endswith(f"{one['address']:x} {texts[one['address']]}")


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
        zoom_to(driver, time)
        assert CLASS_LABELS[name] in driver.read(lane_of(waves[one["wave"]]), time)
        colour = driver.colour(lane_of(waves[one["wave"]]), time)
        expect(driver.page.locator(f'.class-share[data-class="{name}"] i')).to_have_css(
            "background-color", colour
        )
        colours.add(colour)
    assert len(colours) == len(waits)


@needs_corpus
def test_class_shares_of_panel_and_timeline_are_those_of_the_summary(show):
    arguments = [capture("hardware/gfx950-pytorch"), "--dispatch", "2"]
    (summary,) = att_json("summary", *arguments)["dispatches"]
    total = sum(summary["time_cycles"].values())
    driver = show(*arguments)
    for name, cycles in summary["time_cycles"].items():
        assert driver.text(f'.class-share[data-class="{name}"]').endswith(f"{cycles / total:.1%}")
    # Captions would cover part of the long waits.
    driver.page.evaluate("void (CanvasRenderingContext2D.prototype.fillText = () => {})")
    driver.follow_link(view="_".join(map(str, driver.view())))
    painted = driver.page.evaluate(
        """() => {
            const canvas = document.getElementById("lanes");
            const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
            const areas = {};
            for (const row of document.querySelectorAll(".class-share")) {
                const colour = getComputedStyle(row.lastChild).backgroundColor.match(/\\d+/g);
                areas[row.dataset.class] = 0;
                for (let at = 0; at < data.length; at += 4) {
                    if (colour.every((part, index) => Math.abs(part - data[at + index]) < 4))
                        areas[row.dataset.class] += data[at + 3];
                }
            }
            return areas;
        }"""
    )
    engine = re.search(r"SE (\d+)", driver.text("#engine option:checked"))[1]
    (own,) = att_json("summary", *arguments, "--se", engine)["dispatches"]
    for name, cycles in own["time_cycles"].items():
        share = cycles / sum(own["time_cycles"].values())
        assert painted[name] / sum(painted.values()) == pytest.approx(share, abs=0.04), name


@needs_corpus
def test_counters_are_those_of_the_dump_up_to_the_last_sample(show):
    folder = capture("hardware/gfx950-counters")
    driver = show(folder)
    begin, end = driver.view()
    cu = int(re.search(r"CU (\d+)", driver.text("#engine option:checked"))[1])
    samples = records_of("counters", folder, "--se", "0")
    samples = [one for one in samples if one["cu"] == cu and one["bank"] == 0]
    last = min(end, samples[-1]["time_cycles"])
    assert driver.read("counter 2", begin + 900).split(": ")[1].startswith("256 ")
    for time in [*range(begin + 100, last - 20, 500), last - 20]:
        readout = driver.read("counter 2", time)
        pointed = int(re.match(r"cycle ([\d,]+)", readout)[1].replace(",", ""))
        sample = next(one for one in samples if one["time_cycles"] >= pointed)
        assert readout.endswith(f": {sample['values'][2]:,} in the sample at {sample['time_cycles']:,}")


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
    driver.page.mouse.move(*driver.point("SIMD 0 slot 0", 5_000))
    driver.page.mouse.down()
    driver.page.mouse.move(*driver.point("SIMD 0 slot 0", 11_000))
    driver.page.mouse.up()
    begin, end = map(int, driver.address()["range"].split("_"))
    assert end - begin == pytest.approx(6_000, abs=100)
    assert f"Range: {end - begin:,} cycles" in driver.text("#timeline-note")
    assert_chosen_row("--time", f"{begin}..{end - 1}")


@needs_corpus
@pytest.mark.parametrize("show", ["view"], indirect=True)
def test_a_range_leaves_out_a_dispatch_that_overlaps(show):
    folder = capture("synthetic/gfx942-loops")
    driver = show(folder)
    driver.page.select_option("#dispatch", index=1)
    name = re.match(r"dispatch ([\d.]+)", driver.text("#dispatch option:checked"))[1]
    begin, end = driver.settled().view()
    driver.follow_link(dispatch=1, sort="exposed", range=f"{begin}_{end}")
    expect(driver.page.locator("#scope")).to_contain_text("cycles")
    (answer,) = att_json("hotspots", folder, "--dispatch", name, "--time", f"{begin}..{end - 1}")[
        "dispatches"
    ]
    shown = driver.page.locator("#listing .exposed").all_text_contents()
    assert shown[:3] == [f"{spot['exposed_cycles']:,}" for spot in answer["hotspots"][:3]]
