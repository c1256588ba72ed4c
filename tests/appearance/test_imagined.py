import torch

from scube.appearance.imagined import place_imagined
from scube.core.gaussians import Gaussians
from scube.core.labels import Label
from scube.core.voxels import COARSE_SPAN, FINE_VOXEL_M, VoxelGrid
from tests.appearance.clouds import cloud, lattice
from tests.scenes import GRID_ORIGIN_M


def hidden_pavement(corners_m):
    labels = torch.full((len(corners_m),), Label.SIDEWALK, dtype=torch.uint8)
    indices = ((corners_m - GRID_ORIGIN_M) / FINE_VOXEL_M).round().short()
    colors, spans = labels.new_zeros(len(labels), 3), torch.full_like(labels, COARSE_SPAN)
    return VoxelGrid(GRID_ORIGIN_M, indices, spans, labels, colors, labels == 0)


def test_a_hole_in_the_ground_is_patched_and_its_outline_stays():
    ground_m, middle_m = lattice((0, -8, -0.4), (20, 8, -0.4), 0.4), torch.tensor([10, 0, -0.4])
    voxels = hidden_pavement(ground_m[(ground_m - middle_m).norm(dim=1) > 1.3])
    imagined = place_imagined(voxels, cloud(lattice((0, -2, 0), (4, 2, 0), 0.1), Label.ROAD))
    assert len(imagined) == len(ground_m) and (imagined.means_m - middle_m).norm(dim=1).min() < 0.45


def test_hidden_pavement_lies_in_the_shade_of_the_road_beside_it():
    shady = cloud(lattice((0, -8, 0), (10, -4, 0), 0.1), Label.ROAD, 0.1)
    sunny = cloud(lattice((50, -8, 0), (60, -4, 0), 0.1), Label.SIDEWALK, 0.9)
    voxels = hidden_pavement(lattice((2, -3.6, -0.4), (8, -2, -0.4), 0.4))
    assert place_imagined(voxels, Gaussians.concatenate([shady, sunny])).colors.max() < 0.35
