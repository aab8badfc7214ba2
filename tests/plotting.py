"""Handles the interactive plot as a user does, and reads back what the browser drew."""

from playwright.sync_api import expect

# The rows, from 1, of the drawn points that have at least this opacity.
_ROWS = """(least) => {
  const rows = document.querySelector("neuroplane-plot").points.data.rows;
  return [...document.querySelectorAll(".scatterlayer .trace")].flatMap((trace) => {
    const points = trace.__data__[0].trace.customdata;
    return [...trace.querySelectorAll(".point")]
      .filter((point) => points && +point.style.opacity >= least)
      .map((point) => rows[points[point.__data__.i]] + 1);
  }).sort((a, b) => a - b);
}"""


class Graph:
    def __init__(self, page):
        self.page, self.area = page, page.locator(".nsewdrag")
        expect(page.locator(".main-svg[viewBox]").first).to_be_visible()

    def _pixel(self, share):
        self.area.scroll_into_view_if_needed()
        box = self.area.bounding_box()
        return box["x"] + share[0] * box["width"], box["y"] + share[1] * box["height"]

    def drag(self, *corners, shift=False):
        """Corners are shares of the plot, from its top left."""
        if shift:
            self.page.keyboard.down("Shift")
        self.page.mouse.move(*self._pixel(corners[0]))
        self.page.mouse.down()
        for corner in corners[1:]:
            self.page.mouse.move(*self._pixel(corner), steps=4)
        self.page.mouse.up()
        # Plotly reports a selection a moment after its end, and the page then drops the outline.
        expect(self.page.locator(".select-outline, .selectionlayer path")).to_have_count(0)
        self.page.keyboard.up("Shift")

    def click(self, x, y):
        """At a place on the axes."""
        (left, right), (low, high) = self.ranges
        self.page.mouse.click(
            *self._pixel(((x - left) / (right - left), (high - y) / (high - low)))
        )

    def double_click(self):
        self.page.mouse.dblclick(*self._pixel((0.5, 0.5)))

    def tool(self, title):
        self.page.locator(f"[data-title='{title}']").click()

    def shows(self, name):
        return self.page.locator(".key").get_by_role("checkbox", name=name)

    def highlights(self, rows):
        """Fails unless just these rows come to be highlighted."""
        self.page.wait_for_function(f"(rows) => `${{({_ROWS})(1)}}` === `${{rows}}`", arg=rows)

    @property
    def ranges(self):
        return self.page.locator(".graph").evaluate(
            "({layout}) => [layout.xaxis.range, layout.yaxis.range]"
        )

    @property
    def drawn(self):
        return self.page.evaluate(_ROWS, 0)

    @property
    def highlighted(self):
        return self.page.evaluate(_ROWS, 1)

    @property
    def rings(self):
        return self.page.locator(".scatterlayer .trace").evaluate_all(
            "(traces) => traces.filter((each) => !each.__data__[0].trace.customdata)"
            ".flatMap((each) => [...each.querySelectorAll('.point')]).length"
        )
