import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from scube.capture import CaptureOptions
from scube.capture.transforms import capture_from_frames, frame_camera, load_view, read_frames
from scube.core.camera import pose_from_angles
from scube.core.errors import ScubeError
from tests.capture.samples import (
    INTRINSICS,
    clip,
    fovs_deg,
    frame,
    names,
    opengl,
    photo,
    quick,
    read,
    refusal,
    save,
    says,
    transforms,
)


def only_view(folder, **options):
    (only,) = read_frames(folder / "transforms.json")
    return load_view(folder, only, **options)


def test_an_opengl_camera_looks_down_its_negative_z(tmp_path):
    path = transforms(tmp_path, [{"file_path": "absent.png", "transform_matrix": np.eye(4)[:3].tolist()}])
    pixel, depth = frame_camera(read_frames(path)[0]).project(torch.tensor([1.0, 1.0, -4.0]))
    assert pixel.tolist() == [47 + 80 / 4, 33 - 82 / 4]
    assert depth == 4


@quick
@given(angles=st.tuples(*[st.floats(-180, 180)] * 3), scale=st.floats(0.01, 100))
def test_a_pose_survives_the_file_and_a_scaled_scene_frame(tmp_path, angles, scale):
    pose = pose_from_angles((1, 2, 3), *angles)
    (parsed,) = read_frames(transforms(tmp_path, [{"file_path": "a", "transform_matrix": opengl(pose)}]))
    camera = frame_camera(parsed, torch.tensor([scale, scale, scale, 1]).diag().double())
    assert torch.allclose(camera.rotation, pose[:3, :3], atol=1e-5)
    assert torch.allclose(camera.position, scale * pose[:3, 3])


def test_a_frames_own_keys_override_the_shared_ones(tmp_path):
    frames = [frame("a.png", fl_x=None), frame("images\\b.png", fl_x=50, camera="front", timestep=3)]
    first, second = read_frames(transforms(tmp_path, frames))
    assert (frame_camera(first).fx, frame_camera(second).fx) == (80, 50)
    assert (second.file_path, second.rig_camera, second.timestep) == ("images/b.png", "front", 3)


def test_an_angle_and_a_path_without_extension_are_enough(tmp_path):
    photo(tmp_path / "train/r_0.png")
    path = transforms(tmp_path, [frame("./train/r_0")], {"camera_angle_x": math.pi / 2})
    camera = only_view(tmp_path).camera
    assert (camera.fx, camera.fy, camera.cx, camera.cy) == pytest.approx((48, 48, 48, 32))
    with pytest.raises(ScubeError, match="r_0 has no image size"):
        frame_camera(read_frames(path)[0])


@pytest.mark.parametrize("size", [(48, 32), (192, 128)])
def test_intrinsics_follow_an_evenly_resized_photo(tmp_path, size):
    transforms(tmp_path, [frame("a.png")])
    photo(tmp_path / "a.png", size)
    camera = only_view(tmp_path, max_side=48).camera
    assert (camera.width, camera.fx, camera.fy, camera.cx, camera.cy) == (48, 40, 41, 23.5, 16.5)


def test_a_photo_of_another_shape_is_refused(tmp_path):
    transforms(tmp_path, [frame("a.png")])
    photo(tmp_path / "a.png", (96, 56))
    assert "a.png is 96x56 pixels but was calibrated at 96x64" in refusal(tmp_path)


@pytest.mark.parametrize("white", [1, 255])
def test_black_in_a_mask_is_ignored(tmp_path, white):
    clip(tmp_path, [frame("a.png", mask_path="mask.png")])
    save(tmp_path / "mask.png", np.uint8([white, 0]).repeat(32)[:, None].repeat(96, 1))
    valid = only_view(tmp_path).valid
    assert valid[:32].all() and not valid[32:].any()


@pytest.mark.parametrize(("keys", "depth_m"), [({}, 2.56), ({"integer_depth_scale": 1 / 256}, 10)])
def test_sparse_depth_is_scaled_and_stays_sparse(tmp_path, keys, depth_m):
    clip(tmp_path, [frame("a.png", depth_file_path="depth.png")], INTRINSICS | keys)
    levels = np.zeros((32, 48), np.uint16)
    levels[10, 20] = 2560
    save(tmp_path / "depth.png", levels)
    expected = torch.zeros(64, 96)
    expected[20:22, 40:42] = depth_m
    assert torch.allclose(only_view(tmp_path).measured_depth_m, expected)

    blind = [replace(each, depth_file_path=None) for each in read_frames(tmp_path / "transforms.json")]
    assert capture_from_frames(tmp_path, blind, CaptureOptions()).views[0].measured_depth_m is None


def test_a_picture_is_not_taken_for_depth(tmp_path):
    clip(tmp_path, [frame("a.png", depth_file_path="a.png")])
    assert "not a depth map" in refusal(tmp_path)


def test_a_missing_mask_is_named(tmp_path):
    clip(tmp_path, [frame("a.png", mask_path="lost.png")])
    assert says(read(tmp_path), "lost.png")
    with pytest.raises(ScubeError, match=r"lost\.png is missing"):
        only_view(tmp_path)


def brown(x, y):
    radius2 = x * x + y * y
    radial = 1 + 0.2 * radius2
    return x * radial + 2 * 0.02 * x * y, y * radial + 0.02 * (radius2 + 2 * y * y)


def equidistant(x, y):
    radius = math.hypot(x, y)
    angle = math.atan(radius)
    stretch = angle * (1 + 0.2 * angle**2) / radius
    return x * stretch, y * stretch


@pytest.mark.parametrize(("model", "distort"), [("OPENCV", brown), ("OPENCV_FISHEYE", equidistant)])
def test_undistortion_puts_a_point_where_the_pinhole_projects_it(tmp_path, model, distort):
    x, y = distort(0.45, -0.25)
    rows, columns = np.mgrid[:64, :96] + 0.5
    spot = np.exp(-((columns - 47 - 80 * x) ** 2 + (rows - 33 - 82 * y) ** 2) / 6)
    save(tmp_path / "a.png", np.uint8(255 * spot))
    transforms(tmp_path, [frame("a.png")], INTRINSICS | {"camera_model": model, "k1": 0.2, "p1": 0.02})
    view = only_view(tmp_path)
    center = [np.average(axis, weights=view.image[..., 0].numpy()) for axis in (columns, rows)]
    assert center == pytest.approx([47 + 80 * 0.45, 33 - 82 * 0.25], abs=0.1)
    assert view.valid[0, 0] == (model == "OPENCV_FISHEYE")


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"transform_matrix": np.full((4, 4), np.nan).tolist()}, "NaN"),
        ({"transform_matrix": np.zeros((4, 4)).tolist()}, "singular"),
        ({"transform_matrix": np.diag([1, 1, -1, 1]).tolist()}, "mirrored"),
        ({"transform_matrix": np.transpose(frame("")["transform_matrix"]).tolist()}, "transposed"),
        ({"fl_x": 0}, "focal length"),
        ({"cx": math.nan}, "NaN"),
    ],
)
def test_a_bad_frame_is_named_and_is_fatal_only_alone(tmp_path, keys, cause):
    bad = frame("bad.png") | keys
    message = refusal(clip(tmp_path, [bad]))
    assert "bad.png" in message and cause in message
    capture = read(clip(tmp_path, [bad, frame("good.png")]))
    assert names(capture) == ["good.png"]
    assert says(capture, "bad.png", cause)


def test_a_frame_without_a_pose_among_posed_ones_is_left_out(tmp_path):
    capture = read(clip(tmp_path, [{"file_path": "a.png"}, frame("b.png")]))
    assert names(capture) == ["b.png"]
    assert says(capture, "a.png has no transform_matrix")


def test_a_file_without_poses_gives_intrinsics_only(tmp_path):
    frames = [{"file_path": "a.png", "camera": "front"}, {"file_path": "b.png", "camera": "front_left"}]
    capture = read(clip(tmp_path, frames, {"fl_x": 48}))
    assert not capture.posed
    assert fovs_deg(capture) == [90, 90] and not any(view.focal_guessed for view in capture.views)


def test_a_file_without_intrinsics_gives_poses_only(tmp_path):
    capture = read(clip(tmp_path, shared={}))
    assert capture.posed and capture.views[0].focal_guessed and fovs_deg(capture)[0] == 62


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"frames": [', "transforms.json is not valid JSON"),
        ("[]", "transforms.json is not a transforms.json"),
        ('{"frames": []}', "transforms.json is not a transforms.json"),
        ('{"frames": [{"file_path": "a"}, {}]}', "Frame 2 of transforms.json has no usable file_path"),
        ('{"camera_model": "EQUIRECTANGULAR", "frames": [{"file_path": "a"}]}', "no usable camera_model"),
    ],
)
def test_a_malformed_file_is_explained(tmp_path, text, message):
    (tmp_path / "transforms.json").write_text(text)
    assert message in refusal(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    path = clip(tmp_path) / "transforms.json"
    path.write_text(path.read_text(), encoding=encoding)
    assert len(read(path).views) == 3


JUNK = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(), st.lists, max_leaves=4
)


@pytest.mark.parametrize("key", ["file_path", "transform_matrix", "mask_path", "w", "fl_x", "cx", "k1"])
@quick
@given(junk=JUNK)
def test_any_value_gives_a_sound_camera_or_a_sentence(tmp_path, key, junk):
    photo(tmp_path / "a.png")
    try:
        (view,) = read(transforms(tmp_path, [frame("a.png") | {key: junk}])).views
    except ScubeError as error:
        assert str(error).endswith(".")
    else:
        assert view.camera.rays().isfinite().all()
