"""Opening the page in Chromium, in both of its forms."""

import shutil
import subprocess

import pytest
from driver import Driver
from playwright.sync_api import expect, sync_playwright
from support import ATT, att

PATIENCE_MS = 30_000

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(params=["view", "report"])
def show(request, browser, tmp_path):
    """Takes the command's arguments, and gives a driver of the page. No error may reach the console."""
    servers = []
    errors = []
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    page.set_default_timeout(PATIENCE_MS)
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error))

    def open_page(*arguments):
        if request.param == "view":
            servers.append(subprocess.Popen([ATT, "view", "--no-open", *arguments], stdout=subprocess.PIPE))
            address = servers[-1].stdout.readline().decode().strip()
        else:
            att("report", *arguments, "-o", tmp_path / "page.html")
            address = (tmp_path / "page.html").as_uri()
        page.goto(address)
        page.locator("#dispatch").wait_for()
        return Driver(page).settled()

    yield open_page
    page.close()
    for server in servers:
        server.kill()
        server.communicate()
    assert errors == []
