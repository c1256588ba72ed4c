import pytest
import torch

from scube.core.errors import ScubeError
from scube.perception.placing.given import FLIP
from tests.capture.samples import says
from tests.perception.placing.outings import WALK, perceived, positions_m, shoot_with_poses

STANDS = {stem: WALK[stem] for stem in "bdc"}
Y_UP = torch.tensor([[0, -1, 0, 7], [0, 0, 1, -3], [-1, 0, 0, 5], [0, 0, 0, 1]]).double()


def in_units(units_per_m):
    def write_pose(pose):
        written = Y_UP @ pose @ FLIP
        written[:3, 3] *= units_per_m
        return written

    return write_pose


@pytest.mark.parametrize("units_per_m", [0.13, 1000])
def test_poses_of_any_scale_and_up_become_metres_and_keep_their_world(tmp_path, units_per_m):
    capture = perceived(shoot_with_poses(tmp_path, STANDS, in_units(units_per_m)))
    assert positions_m(capture)[:, 0].tolist() == pytest.approx([0, 2, 6.5], rel=0.12, abs=1e-5)
    assert says(capture, "not seem to be in metres")
    in_world = capture.world_to_scene.inverse() @ capture.views[1].camera.camera_to_scene.double()
    assert float(in_world[2, 3]) == pytest.approx(3 * units_per_m, rel=1e-4)


def test_metric_poses_stay_exactly_metric(tmp_path):
    capture = perceived(shoot_with_poses(tmp_path, STANDS, in_units(1)))
    assert float(capture.world_to_scene.det()) == pytest.approx(1, abs=1e-6)
    assert says(capture, "taken to be in metres")


@pytest.mark.parametrize(
    ("write_pose", "advice"),
    [(lambda pose: pose, "y and z axes flipped"), (lambda pose: (pose @ FLIP).inverse(), "world-to-camera;")],
)
def test_poses_in_another_convention_are_refused_with_the_fix(tmp_path, write_pose, advice):
    with pytest.raises(ScubeError, match=advice):
        perceived(shoot_with_poses(tmp_path, STANDS, write_pose))
