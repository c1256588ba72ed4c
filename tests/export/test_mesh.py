from dataclasses import replace

import numpy as np
import pytest
import torch
import trimesh

import scube
from scube.core.voxels import VoxelGrid
from tests.scenes import make_scene


def scene_of(indices, spans, labels):
    count = len(spans)
    voxels = VoxelGrid(
        torch.tensor([10.0, 20, 0]),
        torch.tensor(indices, dtype=torch.int16).view(-1, 3),
        torch.tensor(spans, dtype=torch.uint8),
        torch.tensor(labels, dtype=torch.uint8),
        torch.zeros(count, 3, dtype=torch.uint8),
        torch.ones(count, dtype=torch.bool),
    )
    return replace(scube.Scene(**vars(make_scene())), voxels=voxels)


def test_each_class_is_a_named_closed_surface_that_stands_upright(tmp_path):
    pole, road = scube.Label.POLE, scube.Label.ROAD
    scene = scene_of([[0, 0, 0], [0, 0, 1], [0, 0, 2], [-8, 4, 0]], [1, 1, 1, 4], [pole, pole, pole, road])
    scene.save_mesh(tmp_path / "voxels.glb")
    meshes = trimesh.load(tmp_path / "voxels.glb").geometry
    assert {name: mesh.metadata["label"] for name, mesh in meshes.items()} == {"pole": pole, "road": road}
    assert all(mesh.is_volume for mesh in meshes.values())
    assert (meshes["pole"].area, meshes["road"].volume) == pytest.approx((0.14, 0.064), rel=1e-3)
    assert np.allclose(meshes["pole"].bounds, [[-20.1, 0, -10.1], [-20, 0.3, -10]], atol=1e-4)


def test_a_scene_without_voxels_says_so_and_keeps_an_earlier_file(tmp_path):
    (tmp_path / "voxels.glb").write_text("earlier")
    with pytest.raises(scube.ScubeError, match="no voxels"):
        scene_of([], [], []).save_mesh(tmp_path / "voxels.glb")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
