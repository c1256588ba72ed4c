import torch

from scube.appearance.specks import specks_to_midground
from scube.core.labels import Label
from scube.nn.plan import Plan
from tests.appearance.clouds import cloud, lattice
from tests.scenes import GRID_ORIGIN_M


def test_a_sliver_of_far_ground_is_midground_and_a_far_road_is_not():
    road_m, sliver_m = lattice((30, -4, 0), (45, 4, 0), 0.25), lattice((30, 15, 0), (45, 15, 0), 0.25)
    ground = cloud(torch.cat([road_m, sliver_m]), Label.ROAD, scales_m=(0.2, 0.15, 0.02))
    midground = specks_to_midground(ground, 500_000, Plan(GRID_ORIGIN_M)).midground
    assert midground[len(road_m) :].all() and midground[: len(road_m)].float().mean() < 0.01
