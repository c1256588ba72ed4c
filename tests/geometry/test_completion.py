"""The shipped geometry networks, on a street that they never saw."""

import pytest
import torch

import scube
from scube.core.labels import Label, is_ground
from scube.evaluation.hidden import holes_from_above
from scube.evaluation.metrics import psnr
from scube.evaluation.procedural import iou
from scube.geometry.completion import GROUND_LAYER, _cut_out
from scube.geometry.vae import CoarseVae, FineVae, Voxels
from scube.nn.sparse import SparseGrid
from tests.streets import daylight_street, write_clip


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clip"), steps=1, cameras=["front"], depth=False)


@pytest.fixture(scope="module")
def preview(clip):
    return scube.reconstruct(clip, quality="preview")


@pytest.fixture(scope="module")
def standard(clip):
    return scube.reconstruct(clip, quality="standard")


def coarse(grid):
    return Voxels(SparseGrid(grid.indices.long()), grid.labels.long()).coarsened()


@pytest.mark.parametrize(("vae", "least_iou"), [(CoarseVae, 0.85), (FineVae, 0.7)])
def test_voxels_survive_a_round_trip(vae, least_iou):
    grid = daylight_street().voxels((-10.24, -51.2, -13.05))
    near = grid[grid.centers_m.norm(dim=1) < (30 if vae is CoarseVae else 12)]
    voxels = coarse(near) if vae is CoarseVae else Voxels(SparseGrid(near.indices.long()), near.labels.long())
    network = vae.load()
    with torch.no_grad():
        decoded = network.decode(network.encode(voxels)[0], voxels.latent_grid)
    assert iou(decoded, voxels) > least_iou


def test_completion_closes_the_holes_and_comes_nearer_the_true_street(preview, standard):
    assert holes_from_above(standard) < min(0.1, holes_from_above(preview) / 3)
    to_world = standard.capture.world_to_scene.inverse()[:3, 3].float()
    truth = coarse(daylight_street().voxels(standard.voxels.origin_m + to_world))
    assert iou(coarse(standard.voxels), truth) > 2 * iou(coarse(preview.voxels), truth)


def test_the_road_goes_on_under_the_camera(standard):
    ground = standard.voxels.centers_m[is_ground(standard.voxels.labels) & ~standard.voxels.seen]
    assert ground.norm(dim=1).min() < 0.5


def test_what_the_photo_shows_is_kept(preview, standard):
    assert torch.equal(standard.voxels.indices[standard.voxels.seen], preview.voxels.indices)
    view = preview.capture.views[0]
    before, after = (
        psnr(scene.render(view.camera).image, view.image / 255, view.valid) for scene in (preview, standard)
    )
    assert after > before - 1.2  # Imagined ground shows faintly through the seen Gaussians.


def test_a_seed_repeats_a_completion_and_another_gives_another(clip, standard):
    again, other = (scube.reconstruct(clip, quality="standard", seed=seed) for seed in (0, 1))
    assert torch.equal(again.voxels.indices, standard.voxels.indices)
    assert 0.15 < iou(coarse(other.voxels), coarse(standard.voxels)) < 0.95


def test_a_house_that_the_edge_of_the_scene_cuts_gets_a_wall_there():
    labels = torch.zeros(20, 20, 50, dtype=torch.uint8)
    labels[..., GROUND_LAYER], labels[5:15, 5:15, 45] = Label.ROAD, Label.BUILDING
    street = Voxels.from_dense(labels)
    cut = _cut_out(street, street.grid.coordinates[:, 0] < 10)
    x, y, z = cut.grid.coordinates.T
    wall = (z > GROUND_LAYER) & (z < 45)
    assert x.max() == 9 and (x[wall] == 9).all() and (cut.labels[wall] == Label.BUILDING).all()
    assert y[wall].unique().tolist() == [*range(5, 15)] and wall.sum() == 10 * (44 - GROUND_LAYER)
