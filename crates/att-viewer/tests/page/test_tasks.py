"""Tasks that people come to the page with."""

import shutil

import pytest
from playwright.sync_api import expect
from support import ROOT, SAMPLE, SAMPLE_CODE, SAMPLE_TRACE, att_json, capture, needs_corpus

WITH_SOURCE = [SAMPLE, "--source-root", ROOT / "samples"]


def test_advice_leads_to_its_instruction_and_a_moment_and_the_address_keeps_them(show):
    first = att_json("advise", SAMPLE)["dispatches"][0]["advice"][0]
    text = first["locations"][0]["instruction"]
    driver = show(SAMPLE)
    page = driver.page
    whole = driver.view()
    assert first["message"].replace("`", "") in driver.text(".item")
    page.click(".item > .link")
    expect(page.locator("#readout")).to_contain_text(text)
    expect(page.locator("#listing .chosen")).to_contain_text(text)
    expect(page.locator("#listing .chosen")).to_be_in_viewport()
    moment = driver.view()
    assert moment != whole
    page.reload()
    expect(page.locator("#readout")).to_contain_text(text)
    assert driver.view() == moment
    page.go_back()
    expect(page.locator("#timeline")).to_have_attribute("data-view", f"{whole[0]} {whole[1]}")


def test_the_keyboard_goes_from_a_search_through_executions_to_a_load(show):
    driver = show(SAMPLE)
    page = driver.page
    page.keyboard.press("/")
    page.keyboard.type("vmcnt(0)")
    page.keyboard.press("Enter")
    expect(page.locator("#listing .chosen")).to_contain_text("s_waitcnt vmcnt(0)")
    page.keyboard.press("Escape")
    page.keyboard.press("n")
    expect(page.locator("#readout")).to_contain_text("vmcnt(0)")
    first = driver.text("#readout")
    page.keyboard.press("n")
    expect(page.locator("#readout")).not_to_have_text(first)
    page.keyboard.press("p")
    expect(page.locator("#readout")).to_have_text(first)
    page.keyboard.press("Enter")
    expect(page.locator("#listing .chosen")).to_contain_text("global_load")


def test_the_listing_sorts_as_hotspots_does_and_filters(show):
    driver = show(SAMPLE)
    page = driver.page
    hottest = att_json("hotspots", SAMPLE)["dispatches"][0]["hotspots"][:3]
    page.locator("#listing-head").get_by_text("exposed").click()
    shown = driver.texts("#listing [role=option] .exposed")
    assert shown[:3] == [f"{spot['exposed_cycles']:,}" for spot in hottest]
    page.select_option("#filter", "unit:matrix")
    assert {text[:6] for text in page.locator("#listing .text").all_text_contents()} == {"v_mfma"}


def test_source_listing_and_timeline_follow_one_another_on_screen(show):
    driver = show(*WITH_SOURCE)
    page = driver.page
    page.keyboard.press("4")
    page.keyboard.press("ArrowDown")
    for _ in range(4):
        before = driver.text("#source .chosen")
        page.keyboard.press("ArrowDown")
        expect(page.locator("#source .chosen")).not_to_have_text(before)
        expect(page.locator("#details")).to_contain_text(f"gemm.cpp:{driver.text('#source .chosen .line')}")
        expect(page.locator("#source .chosen")).to_be_in_viewport()
        expect(page.locator("#listing .chosen")).to_be_in_viewport()
    driver.follow_link(view="9000_9200")
    page.mouse.click(*driver.point("slot-1-0", 9100))
    address = driver.text("#listing .chosen .address")
    expect(page.locator("#readout")).to_contain_text(f"{address} ")


@needs_corpus
def test_a_comparison_opens_on_the_greatest_changes_and_can_be_sorted_and_searched(show):
    before, after = (capture(f"hardware/gfx950-triton-gemm-{side}") for side in ["before", "after"])
    (pair,) = att_json("diff", before, after)["pairs"]
    changes = [
        (row["cycles_per_wave"]["b"] or 0) - (row["cycles_per_wave"]["a"] or 0)
        for row in pair["instructions"]
    ]
    driver = show(before, "--compare", after)
    page = driver.page
    page.click("#tab-compare")
    for text in [pair["conclusion"]["message"], str(before), str(after)]:
        expect(page.locator("#verdict")).to_contain_text(text)
    shown = float(driver.text("#changes .difference").replace(",", ""))
    assert shown == pytest.approx(max(changes, key=abs), abs=0.5)
    page.locator("#changes-head").get_by_text("in B").click()
    costliest = max(pair["instructions"], key=lambda row: row["cycles_per_wave"]["b"] or 0)
    assert costliest["b"]["instruction"] in driver.text("#changes .row:not(.head)")
    driver.press("/")
    page.keyboard.type("s_barrier")
    barriers = sum("s_barrier" in str(row) for row in pair["instructions"])
    expect(page.locator("#changes .row:not(.head)")).to_have_count(barriers)


def test_a_renamed_kernel_is_paired_as_diff_pairs_it(show, tmp_path):
    folder = tmp_path / "renamed"
    folder.mkdir()
    shutil.copy(SAMPLE_TRACE, folder)
    (folder / SAMPLE_CODE.name).write_bytes(SAMPLE_CODE.read_bytes().replace(b"gemm\0", b"gem2\0"))
    (pair,) = att_json("diff", SAMPLE, folder)["pairs"]
    driver = show(SAMPLE, "--compare", folder)
    driver.page.click("#tab-compare")
    for text in [pair["conclusion"]["message"], ": gemm", ": gem2"]:
        expect(driver.page.locator("#verdict")).to_contain_text(text)


def test_missing_code_is_not_blamed_on_the_compiler(show, tmp_path):
    driver = show(shutil.copy(SAMPLE_TRACE, tmp_path))
    expect(driver.page.locator("#source-note")).to_contain_text("code")
    assert "-g" not in driver.text("#source-note")


def test_long_and_hostile_names_stay_text_and_widen_nothing(show, tmp_path):
    folder = tmp_path / ("<img src=x onerror=alert(1)>" + "w" * 200)
    folder.mkdir()
    (folder / SAMPLE_TRACE.name).write_bytes(SAMPLE_TRACE.read_bytes()[:-999])
    (folder / SAMPLE_CODE.name).write_bytes(SAMPLE_CODE.read_bytes().replace(b"gemm\0", b"<br>\0"))
    driver = show(folder)
    assert "<img src=x" in driver.text("#advice")
    assert "<br>" in driver.text("#dispatch")
    assert driver.page.locator("img, #advice br").count() == 0
    size = "[document.documentElement.scrollWidth, document.documentElement.scrollHeight]"
    assert driver.page.evaluate(size) == [1280, 720]


@needs_corpus
def test_choosing_an_engine_keeps_the_zoom(show):
    driver = show(capture("hardware/gfx950-counters"))
    driver.page.click("#zoom-in")
    begin, end = driver.settled().view()
    driver.page.select_option("#engine", index=1)
    assert driver.engine() != 0
    assert driver.settled().view()[1] - driver.view()[0] == end - begin
