from dataclasses import replace

import torch

from scube.appearance.bodywork import stray_pixels, with_bodywork, with_shadows
from scube.core.evidence import ViewEvidence
from scube.core.gaussians import Gaussians
from scube.core.labels import Label
from tests.appearance.clouds import cloud, lattice
from tests.perception.readings import street_camera
from tests.vehicles import SALOON, read_vehicles

CAMERA = street_camera(size=(480, 320))
CELLS = read_vehicles(CAMERA, SALOON)
LABELS = CELLS.classes.argmax(-1).byte()
EVIDENCE = (ViewEvidence(CELLS.depth_m, CELLS.depth_spread, LABELS, 0 * CELLS.valid, LABELS > 0, (SALOON,)),)
RED, WHITE = torch.tensor([0.8, 0.1, 0.1]), torch.ones(3)
SEEN_M = CAMERA.unproject(CELLS.depth_m)[LABELS == Label.VEHICLE]
ON_STRIPE = SALOON.from_scene(SEEN_M)[:, :1].abs() < 0.3
SEEN = cloud(SEEN_M, Label.VEHICLE, WHITE.where(ON_STRIPE, RED))
ROAD = cloud(lattice((0, -8, -0.12), (20, 8, -0.12), 0.4), Label.ROAD, seen=False)
LUMP = cloud(
    SALOON.to_scene(lattice((-2, -1, 0), (2, 1, 1), 0.4)), Label.VEHICLE, (0.0, 1.0, 0.0), seen=False
)
SKINNED = with_bodywork(Gaussians.concatenate([ROAD, LUMP]), SEEN, [CAMERA], EVIDENCE)


def color_at(*own_m):
    return SKINNED.colors[(SALOON.from_scene(SKINNED.means_m) - torch.tensor(own_m)).norm(dim=1).argmin()]


def test_the_far_side_mirrors_the_near_one():
    assert color_at(0, -0.9, 0.7).equal(WHITE) and color_at(-0.8, -0.9, 0.7).equal(RED)


def test_the_roof_has_the_paint_and_the_hidden_windscreen_is_dark():
    red, green, _ = color_at(-0.5, 0, 1.45)
    assert red > 0.7 > 0.3 > green and color_at(0.75, 0, 1.2).max() < 0.3


def test_the_skin_replaces_the_lump_and_the_road_goes_on_under_it():
    assert (SKINNED.labels == Label.ROAD).sum() == len(ROAD) and not SKINNED.seen.any()
    assert (SKINNED.colors[:, 1] <= SKINNED.colors[:, 0] + 0.1).all()


def test_a_solid_that_is_too_large_stays_behind_the_photo():
    swollen = replace(SALOON, width_m=2.05, height_m=1.6)
    skin = with_bodywork(ROAD[:0], SEEN, [CAMERA], (replace(EVIDENCE[0], vehicles=(swollen,)),))
    pixels, depth_m = CAMERA.project(skin.means_m)
    columns, rows = pixels.long().T
    assert len(skin) > 0.8 * (len(SKINNED) - len(ROAD)) and (depth_m >= CELLS.depth_m[rows, columns]).all()


def test_a_shadow_lies_under_the_vehicle_and_goes_with_it():
    shadow = with_shadows(ROAD, [CAMERA], EVIDENCE)[len(ROAD) :]
    assert len(shadow) and (shadow.labels == Label.VEHICLE).all() and not shadow.colors.any()
    assert SALOON.outside_box_m(shadow.means_m).max() < 0.01


def test_slivers_of_the_roof_and_scraps_beside_it_are_stray():
    own_m = torch.tensor([[-0.5, 0, 1.45], [0, 1.3, 0.7], [0, 0.9, 0.7], [9, 0, 0.7]])
    pixels = cloud(SALOON.to_scene(own_m), Label.VEHICLE)
    assert stray_pixels(pixels, EVIDENCE).tolist() == [True, True, False, False]
