import torch

from scube.appearance.overhang import with_overhang
from scube.core.evidence import ViewEvidence
from scube.core.labels import Label
from tests.appearance.clouds import cloud
from tests.perception.readings import street_camera

CAMERA = street_camera(size=(300, 200))


def overhang_of(top_row, *others):
    """Of a crown 10 m away that starts at this row."""
    depth_m, labels = torch.full((200, 300), 10.0), torch.zeros(200, 300, dtype=torch.uint8)
    labels[top_row:80, 100:200] = Label.VEGETATION
    crown = cloud(CAMERA.unproject(depth_m)[labels > 0], Label.VEGETATION)
    maps, cameras = ViewEvidence(depth_m, 0 * depth_m, labels, 0 * depth_m, labels > 0), [CAMERA, *others]
    return with_overhang(crown[:0], [crown, *[crown[:0]] * len(others)], cameras, (maps,) * len(cameras))


def test_a_crown_that_the_frame_cuts_goes_on_above_it():
    overhang = overhang_of(0)
    pixels, depth_m = CAMERA.project(overhang.means_m)
    assert len(overhang) > 1000 and overhang.midground.all() and not overhang.seen.any()
    assert -30 < pixels[:, 1].min() < pixels[:, 1].max() < 0 and torch.allclose(depth_m, torch.tensor(10.0))


def test_a_crown_just_under_the_frame_casts_no_image_into_the_sky():
    assert not len(overhang_of(5))


def test_nothing_hangs_into_another_photo():
    assert not len(overhang_of(0, street_camera(pitch=30, size=(300, 200))))
