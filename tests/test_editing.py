import math

import pytest
import torch

import scube
from scube.core.labels import Label, is_ground
from tests.streets import write_clip


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    clip = write_clip(tmp_path_factory.mktemp("clip"), steps=1, cameras=["front"], depth=False)
    return scube.reconstruct(clip, quality="preview")


@pytest.fixture(scope="module")
def emptied(scene):
    return scube.edit(scene, remove=["vehicles", "people"])


def test_vehicles_go_and_leave_ground_where_they_stood(scene, emptied):
    camera = scene.capture.views[0].camera
    was_car = (scene.render_classes(camera) == Label.VEHICLE) & (camera.rays()[..., 2] < -0.04)
    assert was_car.sum() > 100
    assert Label.VEHICLE not in emptied.gaussians.labels and Label.VEHICLE not in emptied.voxels.labels
    assert is_ground(emptied.render_classes(camera)[was_car]).float().mean() > 0.7
    assert emptied.render(camera).alpha[was_car].mean() > 0.9


def test_completing_again_changes_what_is_imagined_and_keeps_earlier_edits(emptied, tmp_path):
    scube.edit(emptied, crop=(0, -20, -math.inf, 30, 20, math.inf)).save(tmp_path, video=False)
    before, again = scube.load(tmp_path), scube.edit(tmp_path, seed=7)
    assert again.provenance.seed == 7 and len(again.voxels) != len(before.voxels)
    assert torch.equal(again.voxels.indices[again.voxels.seen], before.voxels.indices[before.voxels.seen])
    assert Label.VEHICLE not in again.voxels.labels
    assert 29 < again.gaussians.means_m[:, 0].max() <= 30


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"remove": "trees"}, "'trees' cannot"),
        ({"crop": (5, 0, 0, 1, 1, 1)}, "six numbers"),
        ({"crop": (900, 0, 0, 901, 1, 1)}, "Nothing of the scene"),
    ],
)
def test_an_impossible_edit_is_explained(scene, changes, cause):
    with pytest.raises(scube.ScubeError, match=cause):
        scube.edit(scene, **changes)
