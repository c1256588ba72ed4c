import numpy as np
import pytest
import torch

from scube.nn.images import sample
from scube.perception.mvsplat.network import MVSplat, MVSplatConfig
from scube.training.mvsplat import recipe
from scube.training.mvsplat.augment import mirrored
from scube.training.mvsplat.recipe import MVSplatRecipe
from tests.streets import write_clip


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mvsplat")
    write_clip(folder / "data/drive", steps=2, cameras=["front"])
    made = MVSplatRecipe(MVSplat(MVSplatConfig()), folder / "data", folder, streets=1)
    made.prepare(torch.device("cpu"))
    yield made
    torch.set_flush_denormal(False)


@pytest.mark.parametrize("mirror", [False, True])
def test_a_clips_crops_keep_their_cameras_true(prepared, mirror):
    views, height_m = prepared.clips[0].draw_track(np.random.default_rng(0))
    first, second, _ = map(mirrored, views) if mirror else views
    pixels, depth_m = second.camera.project(first.camera.unproject(first.measured_depth_m))
    shown = second.camera.contains(pixels, depth_m) & (first.measured_depth_m > 0)
    assert height_m == pytest.approx(1.6)
    assert first.camera.rotation.det() == pytest.approx(1)
    assert (sample(second.image.float(), pixels) - first.image)[shown].abs().median() < 3


@pytest.mark.parametrize(("real_share", "render_share"), [(0, 1), (1, 0)])
def test_every_weight_gets_a_gradient_with_or_without_a_render(
    prepared, real_share, render_share, monkeypatch
):
    monkeypatch.setattr(recipe, "REAL_SHARE", real_share)
    monkeypatch.setattr(recipe, "RENDER_SHARES", (render_share, render_share))
    prepared.network.zero_grad()
    losses = prepared.losses(prepared.network, np.random.default_rng(0), 0.5)
    sum(losses.values()).backward()
    assert ("render" in losses) == bool(render_share)
    assert all(weight.grad.isfinite().all() for weight in prepared.network.parameters())
    assert prepared.network.features.to_matching.weight.grad.any()
    assert prepared.network.splat_head[-1].weight.grad.any() == bool(render_share)
