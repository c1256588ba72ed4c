import shutil

import pycolmap
import pytest
import torch
from scipy.spatial.transform import Rotation

from scube.core.camera import pose_from_angles
from tests.capture.samples import INTRINSICS, clip, names, opengl, photo, read, refusal, says

POSES = {"a.png": pose_from_angles((3, 1, 1.5), 20, 5), "b.png": pose_from_angles((4, 2, 1.5), -30, 0, 4)}
DISTORTION = {"k1": 0.1, "k2": -0.02, "p1": 0.003, "p2": 0.001}
OPENCV = "OPENCV 96 64 80 82 47 33 0.1 -0.02 0.003 0.001"


def project(folder, camera=OPENCV, binary=False):
    """A folder with `images` and `sparse/0`."""
    model = folder / "sparse/0"
    model.mkdir(parents=True)
    lines = []
    for number, (name, pose) in enumerate(POSES.items(), 1):
        photo(folder / "images" / name)
        inverse = pose.double().inverse()
        wxyz = Rotation.from_matrix(inverse[:3, :3].numpy()).as_quat(scalar_first=True)
        lines.append(" ".join(map(str, [number, *wxyz, *inverse[:3, 3].tolist(), 1, name])) + "\n\n")
    (model / "cameras.txt").write_text(f"1 {camera}\n")
    (model / "images.txt").write_text("".join(lines))
    (model / "points3D.txt").touch()
    if binary:
        pycolmap.Reconstruction(model).write_binary(model)
        for text in model.glob("*.txt"):
            text.unlink()
    return folder


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("given", [".", "sparse/0"])
def test_a_model_loads_to_the_cameras_of_its_transforms_json(tmp_path, binary, given):
    frames = [
        {"file_path": f"images/{name}", "transform_matrix": opengl(pose)} for name, pose in POSES.items()
    ]
    expected = read(clip(tmp_path / "nerf", frames, INTRINSICS | DISTORTION))
    capture = read(project(tmp_path / "colmap", binary=binary) / given)
    assert names(capture) == list(POSES) and capture.posed
    assert torch.allclose(capture.world_to_scene, expected.world_to_scene, atol=1e-5)
    for view, twin in zip(capture.views, expected.views, strict=True):
        assert torch.allclose(view.camera.camera_to_scene, twin.camera.camera_to_scene, atol=1e-5)
        assert torch.equal(view.camera.intrinsics, twin.camera.intrinsics) and view.image.equal(twin.image)


@pytest.mark.parametrize("camera", ["SIMPLE_RADIAL 96 64 80 48 32 0.1", "RADIAL_FISHEYE 96 64 80 48 32 0 0"])
def test_a_lens_with_one_focal_length_is_undistorted(tmp_path, camera):
    view = read(project(tmp_path, camera)).views[0]
    assert (view.camera.fx, view.camera.fy) == (80, 80)
    assert not view.image.equal(read(tmp_path / "images/a.png").views[0].image)


def test_files_that_a_browser_scattered_are_one_model(tmp_path):
    files = [file for file in project(tmp_path / "project", binary=True).rglob("*") if file.is_file()]
    copies = [tmp_path / str(number) / file.name for number, file in enumerate(files)]
    for file, copy in zip(files, copies, strict=True):
        copy.parent.mkdir()
        shutil.copy(file, copy)
    capture = read(*copies, confined=True)
    assert capture.posed and names(capture) == list(POSES)


def test_of_several_models_the_first_is_used_and_a_transforms_json_wins(tmp_path):
    shutil.copytree(project(tmp_path) / "sparse/0", tmp_path / "sparse/1")
    assert says(read(tmp_path), "several COLMAP models", "0/cameras.txt")
    assert len(read(clip(tmp_path)).views) == 3


def test_a_model_that_cannot_be_used_is_explained(tmp_path):
    assert "FOV camera of a.png" in refusal(project(tmp_path / "fov", "FOV 96 64 80 80 48 32 0.5"))
    assert "damaged" in refusal(project(tmp_path / "text", "PINHOLE 96"))
    images = project(tmp_path / "cut", binary=True) / "sparse/0/images.bin"
    images.write_bytes(images.read_bytes()[:50])
    assert "cut off" in refusal(tmp_path / "cut")
    images.unlink()
    assert "no images.bin" in refusal(tmp_path / "cut")
