import pytest
import torch

from scube.core.camera import Camera, pose_from_angles
from scube.core.labels import Label
from scube.geometry.conditioning import SMALL_AREA_M2, SURFACE_CHANNELS, Glimpse, lift_evidence

CORNER_M, SHAPE = torch.tensor([0, -8.0, 0]), (24, 10, 3)


def lifted_wall(spread):
    """A wall 20 m ahead: the area in each slice along x, and free and hidden space along the axis."""
    camera = Camera.from_fov(60, 12, 30, pose_from_angles((0, 0, 2.4)))
    ones = torch.ones(12, 60)
    glimpse = Glimpse(camera, 20 * ones, spread * ones, (Label.BUILDING * ones).byte(), ones > 0)
    volume = lift_evidence([glimpse], CORNER_M, SHAPE)
    areas = (2 * volume[..., Label.BUILDING - 1]).expm1() * SMALL_AREA_M2
    return areas.sum((1, 2)), *volume[4:, 5, 1, SURFACE_CHANNELS : SURFACE_CHANNELS + 2].T


def test_a_certain_wall_lands_in_one_slice_with_its_true_area():
    areas, free, hidden = lifted_wall(0.0)
    assert areas.nonzero().flatten().tolist() == [12]
    assert areas.sum() == pytest.approx(10.72 * 10.72 / 5, rel=0.01)
    assert (free[:8] == 1).all() and (hidden[9:] == 1).all()


def test_an_uncertain_wall_spreads_along_its_rays_and_frees_less_space():
    areas, free, _ = lifted_wall(0.2)
    assert (areas > 0).sum() == 5
    assert free.sum() < lifted_wall(0.0)[1].sum() - 2
