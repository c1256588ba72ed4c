"""From a sentence to a result folder."""

import json

import pytest
from typer.testing import CliRunner

import scube
from scube.cli import app
from scube.core.labels import Label, is_ground
from tests.scenes import make_scene

PROMPT = 'a "sunny" country road; $(ls) ../..'


def test_without_the_hub_model_the_built_in_one_makes_the_scene_and_the_result_says_so(tmp_path, few_steps):
    CliRunner().invoke(app, ["generate", PROMPT, "-o", str(tmp_path), "--no-video"], catch_exceptions=False)
    report, scene = json.loads((tmp_path / "report.json").read_text()), scube.load(tmp_path)
    assert (report["prompt"], report["models"]["text"]) == (PROMPT, "built-in")
    assert "The built-in model stood in" in report["assumptions"][0]
    assert all((tmp_path / name).is_file() for name in scube.DRAWN_VIEWS)
    labels = scene.evidence[0].labels
    assert is_ground(labels[-100:]).float().mean() > 0.9 and (labels[:200] == Label.SKY).any()
    assert not scene.voxels.seen.all()
    assert scube.edit(scene, remove="people").provenance.prompt == PROMPT


@pytest.mark.parametrize(
    ("prompt", "options", "sentence"),
    [
        (" \n", {}, "The prompt is empty"),
        ("road " * 100, {}, "The prompt has 499 characters"),
        ("road", {"negative": "x" * 301}, "The negative prompt has 301"),
        ("road", {"seed": 10**30}, "The seed is too large"),
    ],
)
def test_a_senseless_wish_is_refused(prompt, options, sentence):
    with pytest.raises(scube.ScubeError, match=sentence):
        scube.generate(prompt, **options)


def test_a_later_result_takes_the_generated_views_away_but_never_the_users_own(tmp_path, few_steps):
    generated, other = scube.generate("a road", quality="preview"), scube.Scene(**vars(make_scene()))
    for scene in generated, generated, other:
        scene.save(tmp_path, video=False)
    assert not (tmp_path / "views").exists()

    (own := tmp_path / scube.DRAWN_VIEWS[0]).parent.mkdir()
    own.write_text("mine")
    other.save(tmp_path, video=False)
    with pytest.raises(scube.ScubeError, match="not from an earlier result"):
        generated.save(tmp_path, video=False)
    assert own.read_text() == "mine"
