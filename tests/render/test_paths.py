from dataclasses import replace

import pytest
import torch

from scube.core.camera import Camera, pose_from_angles
from scube.core.voxels import VoxelGrid
from scube.render.paths import DRIVE_M, FLIGHTS, birds_eye_path, drive_path, orbit_path
from scube.render.view import FADE_END_M
from tests.scenes import make_scene

SCENE = make_scene()
RIGS = {"single": [0], "front": [55, 0, -55], "rear": [170, -140], "surround": [0, 55, 110, 180, -110, -55]}


def with_cameras(*cameras):
    views = tuple(replace(SCENE.capture.views[0], camera=camera) for camera in cameras)
    return replace(SCENE, capture=replace(SCENE.capture, views=views))


def with_rig(name):
    return with_cameras(
        *(Camera.from_fov(160, 90, 65, pose_from_angles((0, 0, 1.6), yaw)) for yaw in RIGS[name])
    )


def yaw_range_deg(path):
    forward = torch.stack([torch.complex(*camera.forward[:2]) for camera in path])
    yaws = (forward[1:] / forward[:-1]).angle().cumsum(dim=0).rad2deg()
    return float(yaws.max() - yaws.min())


@pytest.mark.parametrize("size", [(320, 180), (200, 300)])
def test_the_flight_starts_on_a_crop_of_the_first_photo(size):
    photo = Camera(*size, 250, 240, 110, 95, pose_from_angles((1, 2, 1.5), 40, 8, -6))
    path = birds_eye_path(with_cameras(photo))
    assert (len(path), path[0].width, path[0].height) == (144, 960, 540)
    assert torch.allclose(path[0].camera_to_scene, photo.camera_to_scene, atol=1e-5)
    middle_row = photo.unproject(torch.ones(photo.height, photo.width))[photo.height // 2]
    pixels, _ = path[0].project(middle_row[[0, -1]])
    assert torch.allclose(pixels, torch.tensor([[0.0, 270], [960, 270]]), atol=3)


@pytest.mark.parametrize("rig", RIGS)
def test_the_flight_is_smooth_and_climbs_above_the_fade(rig):
    path = birds_eye_path(with_rig(rig))
    poses = torch.stack([camera.camera_to_scene for camera in path])
    assert poses[:, :3, 3].diff(n=2, dim=0).norm(dim=1).max() < 0.4
    assert poses[:, :3, :3].diff(dim=0).abs().max() < 0.1
    assert poses[:60, 2, 3].diff().min() > 0
    assert poses[65:, 2, 3].min() > 1.6 + FADE_END_M - 1e-3


@pytest.mark.parametrize("rig", RIGS)
def test_the_orbit_keeps_the_street_in_frame(rig):
    for camera in birds_eye_path(with_rig(rig))[70::10]:
        pixels, _ = camera.project(SCENE.voxels.centers_m)
        assert ((pixels > 0) & (pixels < torch.tensor([960, 540]))).all(dim=1).float().mean() > 0.85


def test_only_a_scene_with_all_its_sides_is_circled():
    front = with_rig("front")
    completed = replace(front, voxels=replace(front.voxels, seen=~front.voxels.seen))
    assert 60 < yaw_range_deg(birds_eye_path(front)) < 120
    assert yaw_range_deg(birds_eye_path(with_rig("surround"))) > 350
    assert yaw_range_deg(birds_eye_path(completed)) > 350


def test_the_orbit_loops_round_the_street_at_one_height():
    path = orbit_path(SCENE)
    steps_m = torch.stack([camera.position for camera in [*path, path[0]]]).diff(dim=0)
    assert steps_m.norm(dim=1).std() < 1e-3 and steps_m[:, 2].abs().max() < 1e-4
    for camera in path[::12]:
        assert camera.contains(*camera.project(SCENE.voxels.centers_m)).float().mean() > 0.85


def test_the_drive_leaves_from_the_front_camera_of_a_rig():
    path = drive_path(with_rig("front"))
    assert path[0].forward.tolist() == pytest.approx([1, 0, 0], abs=1e-5)
    assert path[-1].position.tolist() == pytest.approx([DRIVE_M, 0, 1.6], abs=1e-4)


def test_the_drive_passes_where_the_photos_were_taken_and_stops_before_a_wall():
    stops = [((0, 0, 1.6), 0), ((10, 0, 1.6), 30), ((16, 1, 1.6), 90)]
    path = drive_path(
        with_cameras(*(Camera.from_fov(160, 90, 65, pose_from_angles(*stop)) for stop in stops))
    )
    positions_m = torch.stack([camera.position for camera in path])
    assert torch.cdist(torch.tensor([position for position, _ in stops]), positions_m).amin(1).max() < 0.2
    assert positions_m.diff(dim=0).norm(dim=1).max() < 0.4
    assert 1.5 < positions_m[-1, 1] < 4  # The house begins at y = 6.


@pytest.mark.parametrize("flight", FLIGHTS)
def test_a_scene_without_voxels_still_has_a_flight(flight):
    origin_m, *columns = vars(SCENE.voxels).values()
    empty = replace(SCENE, voxels=VoxelGrid(origin_m, *(column[:0] for column in columns)))
    assert all(camera.camera_to_scene.isfinite().all() for camera in FLIGHTS[flight](empty))
