from dataclasses import replace

import torch

from scube.core.labels import Label, is_ground
from scube.perception.street import with_flat_things_paved
from tests.perception.readings import read_street, street_camera


def test_a_person_class_lying_in_the_road_becomes_paving_and_one_standing_stays():
    street = read_street(street_camera(), wall_m=10)
    mistaken = replace(street, classes=torch.eye(len(Label))[Label.PERSON].expand_as(street.classes))
    labels = with_flat_things_paved(mistaken, torch.tensor([0, 0, -1 / 1.6])).classes.argmax(-1)
    assert is_ground(labels[-12:]).all() and (labels[:38] == Label.PERSON).all()
