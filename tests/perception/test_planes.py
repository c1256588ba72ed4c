import torch

from scube.core.labels import Label
from scube.perception.planes import flatten_surfaces
from tests.perception.readings import read_street, street_camera

CAMERA = street_camera(size=(140, 90))
RIPPLES = 1 + 0.03 * torch.sin(torch.arange(90.0) / 1.5)[:, None] * torch.cos(torch.arange(140.0) / 2)


def test_ripples_leave_roads_and_walls():
    exact = read_street(CAMERA, wall_m=12)
    before, after = RIPPLES - 1, flatten_surfaces(exact.scaled(RIPPLES)).depth_m / exact.depth_m - 1
    for label in Label.ROAD, Label.BUILDING:
        cells = exact.classes[..., label] == 1
        assert after[cells].std() < 0.5 * before[cells].std()


def test_the_step_between_two_houses_stays():
    exact = read_street(street_camera(pitch=30, size=(140, 90)), wall_m=12)
    stepped = exact.scaled(1 + (torch.arange(140) > 70))
    assert torch.allclose(flatten_surfaces(stepped).depth_m, stepped.depth_m, rtol=0.06)
