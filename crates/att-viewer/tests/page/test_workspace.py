"""Arranging the page, and moving about in it."""

import pytest
from playwright.sync_api import expect
from support import SAMPLE, att_json, capture, needs_corpus

# Nothing here depends on where the data comes from.
pytestmark = pytest.mark.parametrize("show", ["view"], indirect=True)


def test_panels_are_resized_folded_and_maximised(show):
    driver = show(SAMPLE)
    height = driver.box("#listing-panel")["height"]
    splitter = driver.box("#explore > .splitter")
    driver.drag((600, splitter["y"] + 1), (600, splitter["y"] - 99))
    assert driver.box("#listing-panel")["height"] == pytest.approx(height + 100, abs=6)
    width = driver.box("#axis")["width"]
    driver.page.click("#advice-panel .fold")
    assert driver.box("#axis")["width"] > width + 200
    driver.press("3 m")
    assert driver.box("#listing-panel")["height"] > 660
    expect(driver.page.locator("#timeline")).to_be_hidden()
    driver.press("m")
    expect(driver.page.locator("#timeline")).to_be_visible()


@needs_corpus
def test_a_laptop_shows_all_wave_slots(show):
    driver = show(capture("hardware/gfx950-pytorch"))
    slots = driver.page.locator('.lane-label[data-lane^="slot"]')
    expect(slots).to_have_count(32)
    expect(slots.last).to_be_in_viewport()


def test_lanes_are_pinned_and_folded_and_the_keyboard_reaches_each(show):
    driver = show(SAMPLE)
    page = driver.page
    lanes = [label.get_attribute("data-lane") for label in page.locator(".lane-label").all()]
    for lane in lanes:
        driver.press("ArrowDown")
        assert page.get_attribute(".lane-label.chosen", "data-lane") == lane
    driver.label("slot-2-1").click()
    expect(page.locator("#pinned .lane-label")).to_have_attribute("data-lane", "slot-2-1")
    page.get_by_text("SIMD 3").click()
    expect(driver.label("slot-3-0")).to_have_count(0)
    page.reload()
    expect(page.locator("#pinned .lane-label")).to_have_count(1)
    expect(driver.label("simd-3")).to_have_count(1)


def test_keys_and_dragging_move_the_view_wherever_the_focus_is(show):
    driver = show(SAMPLE)
    for panel in "12345":
        driver.follow_link(view="9000_12000")
        assert driver.press(f"{panel} w").view() == [9500, 11500]
        assert driver.press("d").view() == [9900, 11900]
        assert driver.press("a s").view() == [9000, 12000]
    driver.drag(driver.point("slot-0-0", 11_000), driver.point("slot-0-0", 10_000))
    assert driver.view() == pytest.approx([10_000, 13_000], abs=10)


def test_a_search_counts_its_matches_and_the_listing_is_copied(show):
    rows = att_json("stats", SAMPLE)["dispatches"][0]["instructions"]
    waits = [row for row in rows if "s_waitcnt" in row["instruction"]]
    driver = show(SAMPLE)
    page = driver.page
    driver.press("/")
    page.keyboard.type("s_waitcnt")
    expect(page.locator("#matches")).to_have_text(f"{len(waits)} found")
    driver.press("Enter Escape g")
    expect(page.locator("#matches")).to_have_text(f"2 of {len(waits)}")
    assert driver.text("#listing .chosen .address") == f"{waits[1]['address']:x}"
    page.select_option("#filter", "matches")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.click("#copy")
    _, *copied = (line.split("\t") for line in page.evaluate("navigator.clipboard.readText()").splitlines())
    assert [(cells[0], int(cells[3]), cells[-1]) for cells in copied] == [
        (f"{row['address']:x}", row["stall_cycles"], row["instruction"]) for row in waits
    ]
