from dataclasses import replace

import torch

from scube.nn.images import resize
from scube.perception.pixels import to_pixels
from tests.perception.readings import read_street, street_camera

SIZE = 256, 384
NO_SKY, ALL = torch.zeros(SIZE), torch.ones(SIZE, dtype=torch.bool)


def test_a_depth_edge_lands_on_the_photos_edge_with_nothing_in_between():
    image = torch.zeros(*SIZE, 3)
    image[:, 190:] = 0.8
    cells = read_street(street_camera(pitch=60))
    cells = replace(cells, depth_m=5 + 25 * resize(image[..., 0] / 0.8, 64, 96))
    depth_m = to_pixels(cells, image, NO_SKY, ALL).depth_m
    assert (depth_m[:, :190] < 5.5).all() and (depth_m[:, 190:] > 28).all()


def test_a_road_stays_smooth():
    depth_m = to_pixels(read_street(street_camera()), torch.rand(*SIZE, 3), NO_SKY, ALL).depth_m
    exact_m = read_street(street_camera(size=SIZE[::-1])).depth_m
    assert torch.allclose(depth_m[165:-4], exact_m[165:-4], rtol=0.002)
