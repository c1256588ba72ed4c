import numpy as np
import pytest
import torch
from PIL import Image

import scube
from scube.core.camera import pose_from_angles
from tests.scenes import make_scene

STREET = scube.Scene(**vars(make_scene()))
PLACES = {
    "VEHICLE": (10, -3, 1.2),
    "ROAD": (7, 0, 0),
    "BUILDING": (12, 6.5, 4),
    "VEGETATION": (26, -3.5, 3.5),
}


@pytest.mark.parametrize("pose", [pose_from_angles((0, 0, 1.6)), pose_from_angles((-15, 0, 30), 0, -45)])
def test_each_pixel_has_the_class_of_its_surface_and_sky_where_there_is_no_depth(pose):
    camera = scube.Camera.from_fov(240, 160, 70, pose)
    labels = STREET.render_classes(camera)
    columns, rows = camera.project(torch.tensor(list(PLACES.values())))[0].long().T
    assert [scube.Label(label).name for label in labels[rows, columns].tolist()] == list(PLACES)
    assert torch.equal(labels == scube.Label.SKY, STREET.render(camera).depth_m.isinf())


def test_class_files_hold_the_numbers_and_show_the_legends_colours(tmp_path):
    STREET.save(tmp_path, video=False)
    STREET.save_renders(tmp_path / "cameras.json", tmp_path / "views", classes=True)
    picture = Image.open(tmp_path / "views/front.classes.png")
    assert (np.array(picture) == STREET.render_classes(STREET.capture.views[0].camera).numpy()).mean() > 0.999
    assert picture.convert("RGB").getpixel((80, 95)) == scube.LABEL_COLORS[scube.Label.ROAD]
