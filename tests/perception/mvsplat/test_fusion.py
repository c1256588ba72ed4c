import math
from dataclasses import replace

import pytest
import torch
import torch.nn.functional as F

from scube.core.labels import Label
from scube.perception.mvsplat.fusion import fuse_depths
from tests.perception.mvsplat.photos import camera_at, median_error, reading, shipped, shot

HERE, BESIDE, AHEAD = (0.0, 0.0, 0.0), (0.0, 0.5, 0.0), (3.0, 0.0, 0.0)
TOO_FAR = 1.25


def fused(places, factor=TOO_FAR, retouch=lambda view: view):
    views = [shot(*places[0])[0], *(retouch(shot(*place)[0]) for place in places[1:])]
    readings = [reading(*place).scaled(factor) for place in places]
    readings = [
        replace(cells, camera=view.camera.resized(108, 64))
        for cells, view in zip(readings, views, strict=True)
    ]
    return fuse_depths(shipped(), views, readings)[0]


@pytest.mark.parametrize(("other", "share_left"), [(BESIDE, 0.25), (AHEAD, 0.5)])
def test_a_baseline_corrects_the_depth_and_narrows_its_spread(other, share_left):
    cells, truth = fused([HERE, other]), reading(*HERE)
    assert median_error(cells.depth_m, truth.depth_m) < share_left * math.log(TOO_FAR)
    assert cells.depth_spread[truth.solid > 0].quantile(0.25) < 0.1


def test_the_correction_reaches_what_no_neighbour_sees():
    truth = reading(*HERE)
    other = camera_at(*AHEAD)
    unseen = ~other.contains(*other.project(truth.camera.unproject(TOO_FAR * truth.depth_m)))
    cells = fused([HERE, AHEAD])
    assert median_error(cells.depth_m, truth.depth_m, unseen) < 0.7 * math.log(TOO_FAR)
    assert torch.equal(cells.depth_spread[unseen], truth.depth_spread[unseen])


@pytest.mark.parametrize("others", [[], [(0.0, 0.0, 20.0)], [(-0.2, 0.5, 55.0)]])
def test_views_without_a_useful_baseline_are_left_alone(others):
    places = [HERE, *others]
    readings = [reading(*place) for place in places]
    assert fuse_depths(shipped(), [shot(*place)[0] for place in places], readings) == readings


def test_a_blank_neighbour_changes_little():
    cells = fused([HERE, BESIDE], 1, lambda view: replace(view, image=torch.full_like(view.image, 128)))
    assert median_error(cells.depth_m, reading(*HERE).depth_m) < 0.04


def test_a_slightly_wrong_pose_changes_little():
    cells = fused([HERE, AHEAD], 1, lambda view: replace(view, camera=camera_at(3, 0, 0.4)))
    assert median_error(cells.depth_m, reading(*HERE).depth_m) < 0.05


def test_a_vehicle_that_keeps_pace_with_the_camera_keeps_its_depth():
    """It looks the same in both photos, which matches at infinity."""
    pixels, cells = (slice(128, 208), slice(280, 400)), (slice(32, 52), slice(70, 100))
    views, readings = [], []
    for place in (HERE, AHEAD):
        view, truth = shot(*place)[0], reading(*place)
        image, depth_m, classes = view.image.clone(), truth.depth_m.clone(), truth.classes.clone()
        image[pixels] = shot(*HERE)[0].image[80:160, :120]
        depth_m[cells], classes[cells] = 5, F.one_hot(torch.tensor(Label.VEHICLE), len(Label))
        views.append(replace(view, image=image))
        readings.append(replace(truth, depth_m=depth_m, classes=classes))
    assert abs(fuse_depths(shipped(), views, readings)[0].depth_m[cells].median() - 5) < 0.5


def test_a_misaimed_stereo_pair_is_not_believed():
    cells = fused([HERE, BESIDE], 1, lambda view: replace(view, camera=camera_at(0, 0.5, 0.8)))
    assert median_error(cells.depth_m, reading(*HERE).depth_m) < 0.03
