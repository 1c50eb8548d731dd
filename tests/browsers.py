"""The browsers, as fixtures for the tests of the explorer and of the book."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
FIREFOX = next(filter(None, map(shutil.which, ["firefox-esr", "firefox"])), None)


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    if not (program := {"chromium": CHROMIUM, "firefox": FIREFOX}[request.param]):
        pytest.skip(f"no {request.param} on PATH")
    with sync_playwright() as playwright:
        channel = {"channel": "moz-firefox"} if request.param == "firefox" else {}
        yield getattr(playwright, request.param).launch(executable_path=program, **channel)


@pytest.fixture
def visit(browser):
    """Open a file. The test fails if the page logs an error or asks for anything outside its folder."""
    faults, contexts = [], []

    def visit(file, fragment="", **options):
        if options and browser.browser_type.name == "firefox":
            pytest.skip("a stock Firefox cannot emulate a device")
        options = {"viewport": {"width": 1280, "height": 800}} | options
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        inside = (file.parent.as_uri() + "/", "data:")
        page.on("request", lambda request: request.url.startswith(inside) or faults.append(request.url))
        page.on("requestfailed", lambda request: "ABORTED" in request.failure or faults.append(request.url))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.goto(file.as_uri() + fragment)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == [], faults
