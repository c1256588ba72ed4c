from dataclasses import replace

import torch

from scube.core.labels import Label
from scube.perception.placing import Glance
from scube.perception.street import shows_street, without_paving
from tests.perception.readings import capture_of, read_street, street_camera

CAMERA = street_camera()
GRAINY = torch.randint(256, (64, 96, 3), generator=torch.Generator().manual_seed(0), dtype=torch.uint8)


def glance(cells, image=GRAINY):
    return Glance(replace(capture_of(CAMERA).views[0], image=image), torch.zeros(1, 1, 1), cells)


def test_one_photo_of_a_road_makes_a_street():
    wall, road = glance(read_street(CAMERA, wall_m=1)), glance(read_street(CAMERA))
    assert shows_street([wall, road]) and not shows_street([wall])


def test_a_flat_backdrop_is_no_road():
    assert not shows_street([glance(read_street(CAMERA), torch.zeros_like(GRAINY))])


def test_what_is_no_street_keeps_no_road():
    classes = without_paving(read_street(CAMERA)).classes
    assert set(classes.argmax(-1).unique().tolist()) == {Label.BUILDING, Label.OTHER}
    assert torch.allclose(classes.sum(-1), torch.tensor(1.0))
