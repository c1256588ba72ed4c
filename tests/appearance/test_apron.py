import torch

from scube.appearance.apron import with_apron
from scube.core.camera import Camera, pose_from_angles
from scube.core.evidence import ViewEvidence
from scube.core.labels import Label
from scube.nn.plan import Plan
from tests.appearance.clouds import cloud, lattice
from tests.scenes import GRID_ORIGIN_M

CAMERA = Camera.from_fov(160, 96, 60, pose_from_angles((0, 0, 1.6), 0))
DEPTH_M = 1.6 / (-CAMERA.rays()[..., 2]).clamp(min=0.01)
EVIDENCE = ViewEvidence(DEPTH_M, 0 * DEPTH_M, DEPTH_M.byte() * 0 + Label.ROAD, 0 * DEPTH_M, DEPTH_M > 0)
PLAIN = cloud(lattice((-4, -8, -0.12), (20, 8, -0.12), 0.4), Label.ROAD, 0.3, seen=False)


def test_a_painted_line_goes_on_towards_the_camera_and_fades():
    road_m = lattice((4.5, -3, 0), (15, 3, 0), 0.03)
    seen = cloud(road_m, Label.ROAD, torch.where((road_m[:, 1:2] - 1).abs() < 0.2, 1.0, 0.3))
    ground = with_apron(PLAIN, seen, [CAMERA], (EVIDENCE,), Plan(GRID_ORIGIN_M))

    def shade(x_m, y_m):
        return ground.colors[(ground.means_m[:, :2] - torch.tensor([x_m, y_m])).norm(dim=1).argmin(), 0]

    assert shade(4.2, 1) > 0.8 > shade(2.5, 1) > 0.4 > shade(0, 1) and shade(4.2, -1) < 0.31
    assert ground.means_m[:, 2].max() < 0 and not ground.seen.any()


def test_without_seen_ground_there_is_no_apron():
    wall = cloud(lattice((5, -3, 0), (5, 3, 3), 0.1), Label.BUILDING)
    assert with_apron(PLAIN, wall, [CAMERA], (EVIDENCE,), Plan(GRID_ORIGIN_M)) is PLAIN
