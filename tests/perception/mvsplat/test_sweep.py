import pytest
import torch

from scube.core.camera import Camera, pose_from_angles
from scube.perception.mvsplat import correlation
from scube.perception.mvsplat.correlation import correlate, correlate_in_torch
from scube.perception.mvsplat.features import ZOOM_LEVELS
from scube.perception.mvsplat.sweep import land

HERE = Camera.from_fov(20, 12, 70, pose_from_angles((0, 0, 1.6)))
AHEAD = Camera.from_fov(20, 12, 60, pose_from_angles((3, 0.5, 1.6), 8))
PLANES = torch.linspace(0.01, 0.5, 24)


def test_cells_land_where_their_points_project():
    landings = land(HERE, AHEAD, PLANES)
    pixels, _ = AHEAD.project(HERE.unproject(torch.full((12, 20), 1 / PLANES[4])))
    inside = ((pixels > 0.5) & (pixels < torch.tensor([19.4, 11.4]))).all(-1)
    landed = torch.stack([landings.x[..., 4], landings.y[..., 4]], dim=-1) + 0.5
    assert inside.sum() > 50 and landings.seen[..., 4][inside].all()
    assert torch.allclose(landed[inside], pixels[inside], atol=1e-3)
    assert not landings.seen[..., -1].any()  # Those points are behind the other camera.


@pytest.mark.parametrize("cameras", [(HERE, AHEAD), (AHEAD, HERE)])
def test_the_kernel_matches_torch_in_values_and_gradients(cameras, monkeypatch):
    monkeypatch.setattr(correlation, "NEGLIGIBLE", 0)
    features = [torch.randn(ZOOM_LEVELS, 12, 20, 32, requires_grad=True) for _ in cameras]
    landings, weights = land(*cameras, PLANES), torch.randn(12, 20, len(PLANES))
    assert len(landings.zoom[landings.seen].unique()) > 1
    results = []
    for function in (correlate, correlate_in_torch):
        cosines = function(*features, landings)
        results.append((cosines, *torch.autograd.grad(cosines, features, weights)))
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)
