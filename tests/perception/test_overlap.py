from dataclasses import replace

import torch

from scube.core.camera import Camera, pose_from_angles
from scube.perception.overlap import owned_cells, reconcile_depths
from tests.perception.readings import read_street, street_camera

FRONT, LEFT = read_street(street_camera()), read_street(street_camera(yaw=50))


def test_overlapping_views_meet_halfway_and_keep_their_far_sides():
    front, left = reconcile_depths([FRONT, LEFT.scaled(1.2)])
    assert torch.allclose(
        front.depth_m[:25, :15] / FRONT.depth_m[:25, :15], torch.tensor(1.2**0.5), atol=0.02
    )
    assert torch.allclose(
        left.depth_m[:25, -15:] / LEFT.depth_m[:25, -15:], torch.tensor(1.2**0.5), atol=0.02
    )
    assert torch.equal(front.depth_m[:, -20:], FRONT.depth_m[:, -20:])


def test_each_direction_has_one_owner():
    yaws = []
    for index, cells in enumerate([FRONT, LEFT]):
        rays = cells.camera.rays()[20][owned_cells([FRONT, LEFT])[index][20]]
        yaws.append(torch.atan2(rays[:, 1], rays[:, 0]).rad2deg())
    assert 0 < yaws[0].max() - yaws[1].min() < 2.5


def test_a_masked_view_claims_nothing():
    assert owned_cells([replace(LEFT, valid=0 * LEFT.valid), FRONT])[1].all()


def test_what_another_view_cannot_see_stays_owned():
    assert owned_cells([read_street(street_camera(yaw=50), wall_m=1), FRONT])[1].all()


def test_views_from_far_apart_keep_their_depths():
    ahead = replace(FRONT.camera, camera_to_scene=pose_from_angles((5, 0, 1.6)))
    views = [FRONT, read_street(ahead)]
    assert reconcile_depths(views) == views


def test_every_part_of_a_wall_keeps_an_owner_along_a_drive_of_small_steps():
    views = []
    for step in range(12):
        camera = Camera.from_fov(96, 64, 70, pose_from_angles((step, 0, 1.6)))
        views.append(replace(read_street(camera), depth_m=torch.full((64, 96), 40.0 - step)))
    assert sum(owned[32, 48] for owned in owned_cells(views)) == 1


def test_along_a_walk_the_nearer_photo_keeps_its_sides():
    ahead = replace(FRONT.camera, camera_to_scene=pose_from_angles((5, 0, 1.6)))
    assert owned_cells([FRONT, read_street(ahead)])[1][40:, 2:-2].all()
