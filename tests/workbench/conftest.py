"""The workbench in Chromium. Set SCREENSHOTS to a folder to keep a picture of each screen."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

expect.set_options(timeout=120_000)


@pytest.fixture
def serving(tmp_path):
    """Gives a server's address, and then kills it."""

    @contextmanager
    def serve():
        command = [sys.executable, "-m", "neuroplane", "ui", "--port", "0", "--no-browser"]
        with (
            (tmp_path / "log").open("a") as log,
            subprocess.Popen(
                command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=log, text=True
            ) as server,
        ):
            try:
                yield re.search(r"http://\S+", server.stdout.readline())[0]
            finally:
                server.kill()
        assert "Traceback" not in (tmp_path / "log").read_text()

    return serve


@pytest.fixture
def address(serving):
    with serving() as address:
        yield address


class Workbench:
    def __init__(self, page, address):
        self.page = page
        page.goto(address)
        page.wait_for_function("window.socket?.connected && window.did_handshake")

    def shot(self, name):
        if folder := os.environ.get("SCREENSHOTS"):
            self.page.wait_for_timeout(700)
            self.page.screenshot(path=Path(folder) / f"{name}.png")

    def second_tab(self):
        return Workbench(self.page.context.new_page(), self.page.url.partition("?")[0])

    def reload(self):
        self.page.reload()
        self.page.wait_for_function("window.socket?.connected && window.did_handshake")

    def fits_a_telephone(self):
        """Fails if the page scrolls sideways there."""
        before = self.page.viewport_size
        self.page.set_viewport_size({"width": 390, "height": 800})
        try:
            self.page.wait_for_function("document.documentElement.scrollWidth <= innerWidth")
        finally:
            self.page.set_viewport_size(before)

    def fetch(self, name, folder):
        """One of a run's files."""
        self.press("All files")
        with self.page.expect_download() as download:
            self.page.locator(".q-menu").get_by_text(name, exact=True).click()
        download.value.save_as(folder / name)
        expect(self.page.locator(".q-menu")).to_have_count(0)
        return folder / name

    def tab(self, name):
        self.page.bring_to_front()
        self.page.get_by_role("tab", name=name).click()

    def press(self, name):
        self.page.bring_to_front()
        self.page.get_by_role("button", name=name, exact=True).click()

    def upload(self, button, path):
        with self.page.expect_file_chooser() as chooser:
            self.press(button)
        chooser.value.set_files(path)

    def download(self, button, path):
        with self.page.expect_download() as download:
            self.press(button)
        download.value.save_as(path)
        return path

    def choose(self, label, option):
        """`label` is that of a list, or the flag of its option."""
        # In a tab that is behind another, a list closes at once.
        self.page.bring_to_front()
        self._unfold(label)
        labelled = self.page.locator(".q-select", has=self.page.get_by_text(label, exact=True))
        labelled.or_(self.page.locator(f'[class~="option-{label}"]')).locator(
            ".q-field__control"
        ).first.click()
        self.page.get_by_role("listbox").get_by_role("option", name=option).first.click()
        expect(self.page.get_by_role("listbox")).to_have_count(0)

    def method(self, name):
        """Waits for its settings, which arrive with its name."""
        self.tab("Train")
        self.choose("Method", name)
        expect(self.page.locator(".method")).to_contain_text(name)

    def _unfold(self, flag):
        folded = self.page.locator(".more-settings.q-expansion-item--collapsed")
        if folded.locator(f'[class~="option-{flag}"]').count():
            folded.get_by_text("More settings").click()

    def fill(self, flag, value):
        self.page.locator(f".option-{flag.replace('_', '-')}").wait_for(state="attached")
        self._unfold(flag.replace("_", "-"))
        self.page.locator(f".option-{flag.replace('_', '-')} input").fill(str(value))

    def _opened(self, title):
        """Agrees to drop the edits and roles of the table before."""
        summary = self.page.locator(".summary:not(.stale)", has_text=title)
        question = self.page.locator(".question")
        expect(summary.or_(question).first).to_be_visible()
        if question.is_visible():
            self.press("Discard and go on")
        expect(summary).to_be_visible()
        expect(question).to_be_hidden()

    def open(self, path):
        self.upload("Open a file", path)
        self._opened(Path(path).name)

    def example(self, name):
        self.choose("or an example", name)
        self._opened(f"example:{name}")

    def role(self, column, role):
        self.page.get_by_label("Find columns").fill(column)
        self.page.get_by_label(f"Role of {column}", exact=True).select_option(role)
        expect(self.page.locator(f'[data-column="{column}"] .given')).to_have_count(
            int(role != "automatic")
        )
        self.page.get_by_label("Find columns").fill("")

    def cell(self, row, column):
        """By the row's place on the screen and the column's in the file, both from 0."""
        return self.page.locator(f'.rows .ag-row[row-index="{row}"] [col-id="{column}"]')

    def edit(self, row, column, text, enter=True):
        expect(self.cell(row, -1)).not_to_be_empty()
        self.cell(row, column).dblclick()
        self.cell(row, column).locator("input").fill(text)
        if enter:
            self.page.keyboard.press("Enter")

    def tick(self, row, **how):
        self.cell(row, "tick").locator("input").click(**how)

    def train(self, **settings):
        self.tab("Train")
        for name, value in settings.items():
            self.fill(name, value)
        self.press("Start")
        expect(self.page.get_by_role("tab", name="Results")).to_have_attribute(
            "aria-selected", "true"
        )

    def drag(self, selector, start, end):
        self.page.locator(selector).first.scroll_into_view_if_needed()
        box = self.page.locator(selector).first.bounding_box()
        places = [
            (box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in (start, end)
        ]
        self.page.mouse.move(*places[0])
        self.page.mouse.down()
        self.page.mouse.move(*places[1], steps=5)
        self.page.mouse.up()

    def text(self, selector):
        return self.page.locator(selector).first.inner_text()


@pytest.fixture
def bench(page, address):
    return Workbench(page, address)


@pytest.fixture
def visit(page):
    return lambda address: Workbench(page, address)
