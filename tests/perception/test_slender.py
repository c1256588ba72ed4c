from dataclasses import replace

import pytest
import torch

from scube.core.labels import Label
from scube.perception.slender import gather_slender_things
from tests.perception.readings import read_street, street_camera


@pytest.mark.parametrize(("columns", "is_one_person"), [(4, True), (40, False)])
def test_a_person_who_trails_into_the_background_stands_at_one_depth_and_a_crowd_stays(
    columns, is_one_person
):
    street, place = read_street(street_camera()), (slice(25, 40), slice(40, 40 + columns))
    depth_m, classes = street.depth_m.clone(), street.classes.clone()
    depth_m[place], classes[place] = torch.linspace(8, 12, columns), torch.eye(len(Label))[Label.PERSON]
    gathered_m = gather_slender_things(replace(street, depth_m=depth_m, classes=classes)).depth_m
    assert (gathered_m[place].max() - gathered_m[place].min() < 0.5) == is_one_person
    assert gathered_m[:, :40].equal(depth_m[:, :40])
