import json
from dataclasses import replace

import numpy as np
from plyfile import PlyData
from scipy.spatial.transform import Rotation
from torch import tensor

from scube.export.splats import write_splat_ply
from scube.export.world import write_cameras, write_voxels
from tests.scenes import make_scene

# A tilted world in feet, with its origin as far away as a map grid's.
FEET_PER_M = 3.28
TURN = Rotation.from_euler("zx", [70, 20], degrees=True).as_matrix()
SCENE_TO_WORLD = np.block([[FEET_PER_M * TURN, np.array([[5e5], [4e6], [30]])], [np.array([0, 0, 0, 1])]])
SCENE = make_scene()
SCENE = replace(SCENE, capture=replace(SCENE.capture, world_to_scene=tensor(np.linalg.inv(SCENE_TO_WORLD))))


def transformed(matrix, points):
    return np.asarray(points) @ matrix[:3, :3].T + matrix[:3, 3]


def positions(ply):
    return np.column_stack([ply["vertex"][axis] for axis in "xyz"])


def test_cameras_are_rigid_opengl_poses_in_the_world(tmp_path):
    write_cameras(SCENE.capture, tmp_path / "cameras.json")
    front, left = json.loads((tmp_path / "cameras.json").read_text())["frames"]
    pose = np.array(front["transform_matrix"])
    right_up_back = np.array([[0, -1, 0], [0, 0, 1], [-1, 0, 0]]).T
    assert np.allclose(pose[:3, :3], TURN @ right_up_back, atol=1e-6)
    assert np.abs(pose[:3, 3] - transformed(SCENE_TO_WORLD, [0, 0, 1.6])).max() < 1e-5
    assert (left["file_path"], left["camera"]) == ("front_left.jpg", "front_left")
    assert (left["w"], left["h"], left["cx"], left["cy"], round(left["fl_x"])) == (160, 96, 80, 48, 139)


def test_world_to_splat_leads_from_the_world_into_the_ply(tmp_path):
    write_cameras(SCENE.capture, tmp_path / "cameras.json")
    write_splat_ply(SCENE.gaussians, tmp_path / "scene.ply")
    world_to_splat = np.array(json.loads((tmp_path / "cameras.json").read_text())["world_to_splat"])
    expected = transformed(world_to_splat, transformed(SCENE_TO_WORLD, SCENE.gaussians.means_m))
    assert np.abs(positions(PlyData.read(tmp_path / "scene.ply")) - expected).max() < 1e-4


def test_voxels_are_labelled_and_in_world_units(tmp_path):
    write_voxels(SCENE, tmp_path / "voxels.ply")
    ply = PlyData.read(tmp_path / "voxels.ply")
    assert np.abs(positions(ply) - transformed(SCENE_TO_WORLD, SCENE.voxels.centers_m)).max() < 1e-4
    assert np.allclose(ply["vertex"]["size"], 0.4 * FEET_PER_M)
    assert np.array_equal(ply["vertex"]["blue"], SCENE.voxels.colors[:, 2])
    assert np.array_equal(ply["vertex"]["label"], SCENE.voxels.labels)
    assert np.array_equal(ply["vertex"]["seen"], SCENE.voxels.seen)
    assert "label 7 vehicle" in ply.comments
