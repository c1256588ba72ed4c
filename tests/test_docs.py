"""The manual's commands and programs, run as written and in order, on small photos."""

import glob
import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from scube.cli import app
from scube.models import load_models
from scube.nn.network import SHIPPED_WEIGHTS
from scube.render import paths
from tests.capture.test_colmap import project
from tests.capture.test_video import film
from tests.streets import write_clip

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# They take minutes or need an account, and have tests of their own. Here their arguments are only checked.
LONG = ("train", "evaluate", "evaluate-text", "bench", "deploy")


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """A folder with every file that the manual names."""
    desk = tmp_path_factory.mktemp("desk")
    rig = write_clip(desk / "examples/suburb_with_poses", steps=1, depth=False)
    clip = write_clip(desk / "clip", steps=2, cameras=["front"], depth=False)
    (clip / "images").mkdir()
    shutil.move(clip / "front_0.png", clip / "images/front_000.jpg")
    (clip / "transforms.json").write_text(
        (clip / "transforms.json").read_text().replace("front_0.png", "images/front_000.jpg")
    )
    for folder in "photos", "DATA", "CLIPS", "runs/mine", "clips":
        (desk / folder).mkdir(parents=True)
    copies = {"front_left_0.png": ["left.jpg"], "front_right_0.png": ["right.jpg"], "transforms.json": ["."]}
    copies["front_0.png"] = ["front.jpg", "photo.jpg", "photos/front.jpg", "clips/a.jpg"]
    for source, targets in copies.items():
        for target in targets:
            shutil.copy(rig / source, desk / target)
    for weights in SHIPPED_WEIGHTS.glob("sky.*"):
        shutil.copy(weights, desk / "runs/mine")
    shutil.make_archive(desk / "clip", "zip", clip)
    film(desk / "walk.mp4", [0, 0])
    project(desk / "project")
    return desk


def run_command(line):
    words = shlex.split(re.split(r"scube(?:\.cli)? ", line, maxsplit=1)[1], comments=True)
    words = [found for word in words for found in (glob.glob(word) if "*" in word else [word])]  # noqa: PTH207
    if words[0] in LONG:
        get_command(app).commands[words[0]].make_context(words[0], words[1:])
    else:
        result = CliRunner().invoke(app, words, catch_exceptions=False)
        assert result.exit_code == 0, result.output


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_commands_and_programs_run(page, desk, monkeypatch, few_steps):
    coarse = load_models().completer.coarse
    monkeypatch.setattr(coarse, "config", replace(coarse.config, steps=2, guidance=0))
    monkeypatch.setattr(paths, "FRAMES", 2)
    monkeypatch.chdir(desk)
    names = {}
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE):
        if language == "python" and "gradio_client" not in block:  # The app's tests run that one.
            exec(block, names)
        elif not language:
            for line in re.findall(
                r"^(?:\.venv/bin/|accelerate launch -m )?scube[ .].*", block, re.MULTILINE
            ):
                run_command(line)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "weights/README.md"], ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    for file, section in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if section:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert section in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
