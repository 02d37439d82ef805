"""`att view` on a trace of 2 GB, and the scrolling of a long listing, in Chromium.

python viewer.py GFX9_CAPTURE
"""

import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import att_decoder
from common import ATT, peak_megabytes, write_repeated
from playwright.sync_api import Page, sync_playwright

MEGABYTES = 2000
VIEWS = 100
LISTING_ROWS = 100_000
PATIENCE_MS = 600_000
SETTLING_MS = 1500

# From a change of the address until the answer is drawn.
TIME_VIEW = """async ([from, to]) => {
  const start = performance.now();
  location.hash = `view=${from}_${to}`;
  const isDone = () => lanes.dataset.view === `${from} ${to}` && timeline.ariaBusy === "false";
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


def describe(milliseconds: list[float]) -> str:
    return f"median {statistics.median(milliseconds):.0f} ms, at most {max(milliseconds):.0f} ms"


def explore(page: Page, folder: Path) -> None:
    # Neither writing the trace nor starting the browser should count.
    os.sync()
    page.wait_for_timeout(SETTLING_MS)
    start = time.perf_counter()
    with subprocess.Popen([*ATT, "view", "--no-open", folder], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            address = server.stdout.readline().strip()
            page.goto(address)
            for event, selector in [
                ("the page", "#advice h2"),
                ("the first lanes", "#lane-labels .slot"),
                ("the advice", ".class-share"),
            ]:
                page.locator(selector).first.wait_for(timeout=PATIENCE_MS)
                print(f"{event}: after {time.perf_counter() - start:.2f} s")
            begin, end = page.request.get(f"{address}timeline?trace=0&columns=1").json()["extent"]
            chance = random.Random(1)
            times = []
            for _ in range(VIEWS):
                # Every scale is as likely, from a few instructions to the whole trace.
                cycles = int(100 * ((end - begin) / 100) ** chance.random())
                first = chance.randint(begin, end - cycles)
                times.append(page.evaluate(TIME_VIEW, [first, first + cycles]))
            print(f"{VIEWS} zooms and pans: {describe(times)}")
            print(f"the server's peak: {peak_megabytes(server.pid):.0f} MB")
        finally:
            server.kill()


def scroll(page: Page, capture: Path, file: Path) -> None:
    """No capture has so much code, so a real listing's rows are repeated at new addresses."""
    html = att_decoder.open(capture).page().html
    before, text, after = re.split(r'(?<=type="application/json">)(.*?)(?=</script>)', html, flags=re.DOTALL)
    data = json.loads(text)
    listing = data["dispatches"][0]["listing"]
    rows = [row for row in listing["rows"] if isinstance(row, list)]
    listing["rows"] = [[f"1:{4 * index:x}", *rows[index % len(rows)][1:]] for index in range(LISTING_ROWS)]
    file.write_text(before + json.dumps(data).replace("<", "\\u003c") + after)
    page.goto(file.as_uri())
    page.locator("#listing .row").first.wait_for()
    print(f"frames in scrolling {LISTING_ROWS:,} rows: {describe(page.evaluate(TIME_FRAMES))}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        write_repeated(Path(sys.argv[1]), Path(scratch), MEGABYTES)
        explore(browser.new_page(), Path(scratch))
        scroll(browser.new_page(), Path(sys.argv[1]), Path(scratch) / "long.html")
