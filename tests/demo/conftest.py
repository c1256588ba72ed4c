"""The running app, and headless Chromium with every page watched for console errors and outside requests."""

import shutil
import tempfile
from urllib.parse import urlsplit

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import scube
from demo.app import launch
from demo.photo_form import EXAMPLES_FOLDER
from scube.render import paths
from tests.scenes import make_scene

PHOTO_WIDTH = 192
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


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADIO_TEMP_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setattr(paths, "FRAMES", 6)
        app = launch()
        yield app.local_url
        app.close()


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """Two photos of an example, made small."""
    folder = tmp_path_factory.mktemp("photos")
    for source, name in zip(sorted(EXAMPLES_FOLDER.rglob("*.jpg")), ["left.jpg", "right.png"], strict=False):
        photo = Image.open(source)
        photo.thumbnail((PHOTO_WIDTH, PHOTO_WIDTH))
        photo.save(folder / name)
    return sorted(folder.iterdir())


@pytest.fixture
def street():
    return scube.Scene(**vars(make_scene()))


@pytest.fixture
def calls(monkeypatch, street):
    """The files and options of each reconstruction, which gives the street at once."""
    calls = []
    monkeypatch.setattr(
        scube, "reconstruct", lambda files, **options: calls.append((files, options)) or street
    )
    return calls


@pytest.fixture
def job_folders(monkeypatch, tmp_path):
    """Lists the folders that jobs are working in."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return lambda: list(tmp_path.glob("scube-job-*"))
