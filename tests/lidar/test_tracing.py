from dataclasses import replace

import pytest
import torch
import torch.nn.functional as F
from scipy.spatial.transform import Rotation

from scube.core.camera import Camera, pose_from_angles
from scube.lidar.tracing import MISS, SOLID_ALPHA, Tracer
from tests.scenes import random_gaussians

CAMERA = Camera.from_fov(40, 30, 70, pose_from_angles((0, 0, 1.6)))


def trace_every_pair(gaussians, origins, directions):
    """The slow twin: the least distance at which any Gaussian is both densest and solid."""
    axes = torch.tensor(Rotation.from_quat(gaussians.rotations_wxyz, scalar_first=True).as_matrix())
    whitening = axes / gaussians.scales_m[:, None]
    offsets = torch.einsum("rgi,gij->rgj", (gaussians.means_m - origins[:, None]).double(), whitening)
    steps = torch.einsum("ri,gij->rgj", directions.double(), whitening)
    distances = (offsets * steps).sum(-1) / steps.square().sum(-1)
    alphas = gaussians.opacities * (-(offsets - distances[..., None] * steps).square().sum(-1) / 2).exp()
    return distances.where((alphas > SOLID_ALPHA) & (distances > 0), torch.inf).min(dim=1)


@pytest.mark.parametrize("count", [1, 9, 700])
def test_the_tree_finds_what_trying_every_gaussian_finds(count):
    gaussians = random_gaussians(count, CAMERA, size_px=60 / count**0.5)
    directions = torch.cat([F.normalize(CAMERA.rays().flatten(0, 1)), torch.eye(3), -torch.eye(3)])
    origins = CAMERA.position + torch.randn(len(directions), 3)
    hits = Tracer(gaussians).trace(origins, directions)
    ranges_m, struck = trace_every_pair(gaussians, origins, directions)
    assert torch.equal(hits.gaussians, struck.where(ranges_m.isfinite(), MISS))
    assert torch.allclose(hits.ranges_m.nan_to_num(torch.inf), ranges_m.float(), rtol=1e-4, atol=1e-4)
    assert count < 9 or ranges_m.isfinite().sum() > 100


def test_a_flat_gaussian_is_hit_in_its_plane_at_the_angle_to_its_normal():
    disc = replace(
        random_gaussians(1, CAMERA),
        means_m=torch.tensor([[3.5, 0, 0]]),
        scales_m=torch.tensor([[2.0, 2, 0]]),
        rotations_wxyz=torch.tensor([[1.0, 0, 0, 0]]),
        opacities=torch.ones(1),
    )
    ray = torch.tensor([[0.0, 0, 3]]), torch.tensor([[0.8, 0, -0.6]])
    hits = Tracer(disc).trace(*ray)
    assert (float(hits.ranges_m), float(hits.cosines)) == pytest.approx((5, 0.6), abs=1e-3)
    assert Tracer(disc).trace(*ray, far_m=4.9).ranges_m.isnan().all()
    assert Tracer(disc).trace(*ray, near_m=5.1).ranges_m.isnan().all()


def test_every_ray_misses_an_empty_scene():
    hits = Tracer(random_gaussians(0, CAMERA)).trace(torch.zeros(3, 3), torch.eye(3))
    assert hits.gaussians.tolist() == [MISS] * 3
