"""`att view` on one long dispatch, and the scrolling of a long listing, in Chromium.

python viewer.py LONG_CAPTURE

LONG_CAPTURE is a folder that `cargo xtask long-trace` has made.
"""

import json
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import att_decoder
import polars
from common import ATT, peak_megabytes
from playwright.sync_api import Page, sync_playwright

SAMPLE = Path(__file__).resolve().parents[4] / "samples" / "gemm"
ZOOMS = 100
CLOSEST_CYCLES = 200
LEAST_STALL_CYCLES = 20
LISTING_ROWS = 100_000
PATIENCE_MS = 600_000
SETTLING_MS = 1500

# From a change of the address until the answer is drawn.
TIME_VIEW = """async ([from, to, rest]) => {
  const start = performance.now();
  location.hash = `view=${from}_${to}&${rest}`;
  const isDone = () => timeline.dataset.view === `${from} ${to}` && timeline.ariaBusy === "false";
  while (!isDone()) await new Promise((resume) => setTimeout(resume));
  return performance.now() - start;
}"""

TIME_FRAMES = """async () => {
  const times = [];
  for (let frame = 0; frame < 200; frame++) {
    listing.scrollTop = (frame / 200) * listing.scrollHeight;
    times.push(await new Promise(requestAnimationFrame));
  }
  return times.slice(1).map((time, index) => time - times[index]);
}"""


class Stall(NamedTuple):
    """A cycle in which a wave stalled, and the instruction at which it did."""

    cycle: int
    lane: str
    wave: int
    address: int


def describe(milliseconds: list[float]) -> str:
    ordered = sorted(milliseconds)
    nearly_all = ordered[len(ordered) * 95 // 100]
    return (
        f"median {statistics.median(ordered):.0f} ms, p95 {nearly_all:.0f} ms, at most {ordered[-1]:.0f} ms"
    )


def sample_stalls(capture: Path, chance: random.Random) -> list[Stall]:
    """From all over the trace. They come from the tables, which use neither the index nor the server."""
    profile = att_decoder.open(capture)
    chosen = []
    for batch in profile.instructions().batches():
        rows = polars.DataFrame(batch).filter(polars.col("stall_cycles") > LEAST_STALL_CYCLES)
        if rows.height:
            chosen.append(rows.row(chance.randrange(rows.height), named=True))
    waves = polars.DataFrame(profile.table("waves")).select("wave", "simd", "slot")
    lanes = {wave: f"slot-{simd}-{slot}" for wave, simd, slot in waves.iter_rows()}
    return [
        Stall(row["time_cycles"] + row["stall_cycles"] - 1, lanes[row["wave"]], row["wave"], row["address"])
        for row in chance.choices(chosen, k=ZOOMS)
    ]


def zoom(page: Page, stalls: list[Stall], chance: random.Random) -> None:
    """Goes to each stall by way of a view of any size, and checks what the page says there."""
    begin, end = map(int, (page.get_attribute("#timeline", "data-view") or "").split())
    wide_times: list[float] = []
    close_times: list[float] = []
    for stall in stalls:
        # Every scale is as likely, from a few instructions to the whole trace.
        wide_cycles = int(CLOSEST_CYCLES * ((end - begin) / CLOSEST_CYCLES) ** chance.random())
        for cycles, times in [(wide_cycles + 1, wide_times), (CLOSEST_CYCLES, close_times)]:
            first = max(begin, stall.cycle - cycles // 2)
            cursor = f"cursor={stall.cycle}&lane={stall.lane}"
            times.append(page.evaluate(TIME_VIEW, [first, first + cycles, cursor]))
        readout = page.text_content("#readout") or ""
        assert readout.startswith(f"{stall.address:x} "), (stall, readout)
        assert f"wave {stall.wave}: " in readout, (stall, readout)
    print(f"{len(stalls)} views of any scale: {describe(wide_times)}")
    print(f"{len(stalls)} zooms from there, each to the right instruction: {describe(close_times)}")


def explore(page: Page, capture: Path) -> None:
    chance = random.Random(1)
    stalls = sample_stalls(capture, chance)
    page.wait_for_timeout(SETTLING_MS)
    start = time.perf_counter()
    with subprocess.Popen([*ATT, "view", "--no-open", capture], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            page.goto(server.stdout.readline().strip())
            for event, selector in [
                ("the page", "#advice-panel"),
                ("provisional advice", "#advice:has(.banner) .item"),
                ("the first lanes", ".lane-label"),
                ("the final advice", "#advice:not(:has(.banner)) .item"),
                ("the whole timeline", '#timeline[aria-busy="false"]'),
            ]:
                page.locator(selector).first.wait_for(timeout=PATIENCE_MS)
                print(f"{event}: after {time.perf_counter() - start:.2f} s")
            zoom(page, stalls, chance)
            print(f"the server's peak: {peak_megabytes(server.pid):.0f} MB")
        finally:
            server.kill()


def scroll(page: Page, file: Path) -> None:
    """No capture has so much code, so a real listing's rows are repeated at new addresses."""
    html = att_decoder.open(SAMPLE).page().html
    before, text, after = re.split(r'(?<=type="application/json">)(.*?)(?=</script>)', html, flags=re.DOTALL)
    data = json.loads(text)
    listing = data["dispatches"][0]["listing"]
    rows = [row for row in listing["rows"] if isinstance(row, list)]
    listing["rows"] = [[f"1:{4 * index:x}", *rows[index % len(rows)][1:]] for index in range(LISTING_ROWS)]
    file.write_text(before + json.dumps(data).replace("<", "\\u003c") + after)
    page.goto(file.as_uri())
    page.locator("#listing [role=option]").first.wait_for()
    print(f"frames in scrolling {LISTING_ROWS:,} rows: {describe(page.evaluate(TIME_FRAMES))}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        explore(browser.new_page(), Path(sys.argv[1]))
        scroll(browser.new_page(), Path(scratch) / "long.html")
