"""What a person does on the page."""

import re
from urllib.parse import parse_qsl, urlencode, urlsplit

from support import att_lines

ZOOMED_CYCLES = 200
POLLS = 100
POLL_MS = 100


def lane_of(wave):
    return f"slot-{wave['simd']}-{wave['slot']}"


def records_of(kind, *arguments):
    return [record for record in att_lines("dump", *arguments) if record["type"] == kind]


def number_in(pattern, text):
    found = re.search(pattern, text)
    assert found, text
    return int(found[1].replace(",", ""))


class Driver:
    def __init__(self, page):
        self.page = page

    def settled(self):
        """Waits until the timeline shows what was asked for."""
        self.page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        self.page.locator('#timeline[aria-busy="false"]').wait_for(state="attached")
        return self

    def text(self, selector):
        return self.page.locator(selector).first.text_content()

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def box(self, selector):
        return self.page.locator(selector).first.bounding_box()

    def press(self, keys):
        for key in keys.split():
            self.page.keyboard.press(key)
        return self.settled()

    def view(self):
        return [int(time) for time in self.page.get_attribute("#timeline", "data-view").split()]

    def engine(self):
        return number_in(r"SE (\d+)", self.text("#engine option:checked"))

    def address(self):
        return dict(parse_qsl(urlsplit(self.page.evaluate("location.href")).fragment))

    def follow_link(self, **state):
        self.page.evaluate("(hash) => (location.hash = hash)", urlencode(state))
        return self.settled()

    def zoom_to(self, time, **state):
        return self.follow_link(view=f"{time - ZOOMED_CYCLES // 2}_{time + ZOOMED_CYCLES // 2}", **state)

    def choose_dispatch(self, text):
        """Picks the first dispatch whose title has this text, and returns its id."""
        self.page.click("#dispatch")
        self.page.keyboard.type(text)
        self.press("Enter")
        assert text in self.text("#dispatch")
        return self.address().get("dispatch", "")

    def label(self, lane):
        return self.page.locator(f'.lane-label[data-lane="{lane}"]')

    def point(self, lane, time):
        """Where on the screen a cycle of a lane is."""
        self.label(lane).scroll_into_view_if_needed()
        row = self.label(lane).bounding_box()
        axis = self.box("#axis")
        begin, end = self.view()
        share = (time + 0.5 - begin) / (end - begin)
        return axis["x"] + share * axis["width"], row["y"] + row["height"] / 2

    def read(self, lane, time):
        """The tooltip at a cycle of a lane."""
        self.page.mouse.move(0, 0)
        self.page.mouse.move(*self.point(lane, time))
        return self.page.inner_text("#tooltip")

    def wait_until_it_reads(self, lane, time, text):
        for _ in range(POLLS):
            if text in self.read(lane, time):
                return
            self.page.wait_for_timeout(POLL_MS)
        assert text in self.read(lane, time)

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=3)
        self.page.mouse.up()
        return self.settled()

    def colour(self, lane, time):
        """The colour of the lane's lowest pixels, below any caption, or `None` if nothing is painted."""
        x, _ = self.point(lane, time)
        row = self.label(lane).bounding_box()
        *parts, opacity = self.page.evaluate(
            """([x, y]) => {
                const canvas = document.querySelector("#lanes canvas");
                const { left, top } = canvas.getBoundingClientRect();
                return [...canvas.getContext("2d").getImageData(x - left, y - top, 1, 1).data];
            }""",
            [x, row["y"] + row["height"] - 3],
        )
        return "rgb({}, {}, {})".format(*parts) if opacity else None
