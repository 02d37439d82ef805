"""What a person does on the page."""

from urllib.parse import parse_qsl, urlencode, urlsplit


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

    def view(self):
        return [int(time) for time in self.page.get_attribute("#lanes", "data-view").split()]

    def address(self):
        return dict(parse_qsl(urlsplit(self.page.evaluate("location.href")).fragment))

    def follow_link(self, **state):
        self.page.evaluate("(hash) => (location.hash = hash)", urlencode(state))
        self.settled()

    def point(self, lane, time):
        """Where on the screen a cycle of a lane is."""
        label = self.page.locator("#lane-labels").get_by_text(lane, exact=True).first
        label.scroll_into_view_if_needed()
        row = label.bounding_box()
        canvas = self.page.locator("#lanes").bounding_box()
        begin, end = self.view()
        share = (time + 0.5 - begin) / (end - begin)
        return canvas["x"] + share * canvas["width"], row["y"] + row["height"] / 2

    def read(self, lane, time):
        self.page.mouse.move(*self.point(lane, time))
        return self.text("#readout")

    def colour(self, lane, time):
        """The colour of the lane's lowest pixels, below any caption."""
        return self.page.evaluate(
            """([x, y, name]) => {
                const canvas = document.getElementById("lanes");
                const label = [...document.querySelectorAll("#lane-labels div")].find(
                    (one) => one.textContent === name);
                const box = canvas.getBoundingClientRect();
                const bottom = label.getBoundingClientRect().bottom - 2;
                const pixel = canvas.getContext("2d").getImageData(x - box.left, bottom - box.top, 1, 1);
                return `rgb(${pixel.data.slice(0, 3).join(", ")})`;
            }""",
            [*self.point(lane, time), lane],
        )
