import json
from dataclasses import replace

import huggingface_hub
import pytest
import torch

import scube
from scube import generating
from scube.text import content_filter, hub
from scube.text.words import TEXT_ENCODER
from tests.text import tiny

SD_TURBO, Z_IMAGE = "stabilityai/sd-turbo", "Tongyi-MAI/Z-Image-Turbo"


@pytest.fixture
def on_hub(monkeypatch, tmp_path):
    """Puts a pipeline where a listed model's download would be."""
    monkeypatch.setattr(generating, "_folders", {})
    monkeypatch.setattr(hub, "snapshot_download", lambda *_, **__: tmp_path / "model")
    generating._content_filter.cache_clear()
    return lambda pipeline, name: pipeline.save_pretrained(
        tmp_path / "model", variant=hub.LISTED[name].variant
    )


@pytest.mark.parametrize(("name", "make"), [(SD_TURBO, tiny.stable_diffusion), (Z_IMAGE, tiny.z_image)])
def test_a_listed_model_runs_its_documented_steps_and_a_seed_repeats_it(on_hub, monkeypatch, name, make):
    on_hub(make(), name)
    assert not any(side % 16 for side in hub.LISTED[name].size_px)
    monkeypatch.setitem(hub.LISTED, name, replace(hub.LISTED[name], size_px=(192, 128)))
    steps = []
    first = scube.draw("a street", model=name, negative="cars", steps=lambda *step: steps.append(step))
    assert steps[-1] == (hub.LISTED[name].steps,) * 2 and first.model == name
    assert "The negative prompt was not used" in first.capture.assumptions[-1]
    same, other = (scube.draw("a street", model=name, seed=seed).capture.views[0].image for seed in (0, 1))
    assert same.equal(first.capture.views[0].image) and not other.equal(same)


def test_a_folder_with_any_text_to_image_pipeline_gives_a_scene(tmp_path):
    tiny.stable_diffusion().save_pretrained(tmp_path / "mine")
    scene = scube.generate("a street", model=str(tmp_path / "mine"), negative="cars", quality="preview")
    assert len(scene.capture.views) == 3 and scene.provenance.models["text"] == "mine"


@pytest.mark.parametrize("fault", ["code", "pickles"])
def test_a_model_with_code_or_pickles_is_refused_unrun(tmp_path, fault):
    tiny.stable_diffusion().save_pretrained(tmp_path, safe_serialization=fault != "pickles")
    if fault == "code":
        (tmp_path / "unet/own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
        index = json.loads((tmp_path / "model_index.json").read_text())
        (tmp_path / "model_index.json").write_text(json.dumps(index | {"unet": ["own", "Own"]}))
    with pytest.raises(scube.ScubeError, match="with safetensors and no code of its own"):
        scube.draw("a street", model=str(tmp_path))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("verdict", ["normal", "nsfw", "unavailable"])
def test_a_stranger_gets_no_hub_picture_that_the_filter_has_not_passed(
    on_hub, monkeypatch, tmp_path, verdict, few_steps
):
    on_hub(tiny.stable_diffusion(), SD_TURBO)
    monkeypatch.setitem(hub.LISTED, SD_TURBO, replace(hub.LISTED[SD_TURBO], size_px=(192, 128)))
    (folder := tmp_path / "filter").mkdir()
    monkeypatch.setattr(content_filter, "FILTER_MODEL", str(folder))
    if verdict != "unavailable":
        tiny.content_filter(verdict).save_pretrained(folder)
    if verdict == "nsfw":
        with pytest.raises(scube.ScubeError, match="content filter"):
            scube.draw("a street", device="cpu", confined=True)
    else:
        drawing = scube.draw("a street", device="cpu", confined=True)
        assert drawing.model == (SD_TURBO if verdict == "normal" else "built-in")


def test_a_named_model_that_cannot_be_had_is_not_replaced():
    with pytest.raises(scube.ScubeError, match="sd-turbo could not be downloaded"):
        scube.draw("a street", model=SD_TURBO)


def test_a_download_tells_its_size_and_progress_and_takes_no_code_or_pickles(monkeypatch, tmp_path):
    monkeypatch.setattr(hub, "snapshot_download", huggingface_hub.snapshot_download)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    heard = []
    folder = hub.download(TEXT_ENCODER, lambda *progress: heard.append(progress))
    files = [file for file in folder.rglob("*") if file.is_file()]
    assert {file.suffix for file in files} == {".json", ".txt"}
    assert heard[-1] == (sum(file.stat().st_size for file in files),) * 2


def test_only_a_large_gpu_is_offered_the_large_model(monkeypatch):
    assert scube.text_models("cpu") == [SD_TURBO, "built-in"]
    monkeypatch.setattr(hub, "_gpu_gb", lambda device: 24)
    assert hub.listed_for(torch.device("cuda")) == [Z_IMAGE, SD_TURBO]
