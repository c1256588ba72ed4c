"""Headless Chromium, with every page watched for console errors and outside requests."""

import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

SOFTWARE_WEBGL = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
PATIENCE_MS = 120_000  # Software WebGL and a first reconstruction, on a small and busy machine.


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")  # Without one, Playwright's own.
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=SOFTWARE_WEBGL)


@pytest.fixture
def faults():
    """Console errors and outside requests. A test that expects one removes it."""
    faults = []
    yield faults
    assert faults == []


@pytest.fixture
def page(browser, faults):
    def watch_request(request):
        if urlsplit(request.url).hostname not in ("127.0.0.1", None):
            faults.append(request.url)

    with browser.new_context(viewport={"width": 480, "height": 288}, has_touch=True) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("request", watch_request)
        context.on("weberror", lambda failure: faults.append(failure.error.message))
        context.on(
            "console", lambda message: faults.append(message.text) if message.type == "error" else None
        )
        yield context.new_page()
