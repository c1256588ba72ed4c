"""The voxels as a GLB mesh for simulators, with one named node for each class."""

from pathlib import Path

import numpy as np
import trimesh
from jaxtyping import Int64

from scube.core.errors import ScubeError
from scube.core.labels import LABEL_COLORS, Label
from scube.core.voxels import FINE_VOXEL_M, VoxelGrid
from scube.export.splats import SCENE_TO_SPZ

SCENE_TO_GLTF = SCENE_TO_SPZ.numpy()  # Both are right, up, back.
SRGB_GAMMA = 2.2  # glTF's colour factors are linear.
LATTICE = (2**18,) * 3  # Numbers the corners of any grid with 16-bit indices, and their neighbours.
SQUARE = np.array([[0, 0, 0], [0, 1, 0], [0, 1, 1], [0, 0, 1]])  # Anticlockwise as seen from +x.


def write_voxel_mesh(voxels: VoxelGrid, path: Path) -> None:
    """Write each class as a closed surface, in its legend colour."""
    if not len(voxels):
        raise ScubeError(f"The scene has no voxels, so {path.name} would be empty.")
    meshes: dict[str, trimesh.Geometry] = {
        label.name.lower(): _mesh(members, label)
        for label in Label
        if len(members := voxels[voxels.labels == label])
    }
    path.write_bytes(trimesh.exchange.gltf.export_glb(trimesh.Scene(meshes), include_normals=False))


def _mesh(voxels: VoxelGrid, label: Label) -> trimesh.Trimesh:
    corners = np.concatenate(
        [
            _open_faces(voxels.indices[voxels.spans == span].long().numpy(), span)
            for span in voxels.spans.unique().tolist()
        ]
    ).reshape(-1, 3)
    _, firsts, quads = np.unique(_numbers(corners), return_index=True, return_inverse=True)
    material = trimesh.visual.material.PBRMaterial(
        name=label.name.lower(),
        baseColorFactor=(np.array([*LABEL_COLORS[label], 255]) / 255) ** SRGB_GAMMA,
        metallicFactor=0.0,
    )
    return trimesh.Trimesh(
        vertices=(voxels.origin_m.numpy() + corners[firsts] * FINE_VOXEL_M) @ SCENE_TO_GLTF.T,
        faces=trimesh.geometry.triangulate_quads(quads.reshape(-1, 4)),
        visual=trimesh.visual.TextureVisuals(material=material),
        metadata={"label": label.value},
        process=False,
    )


def _open_faces(indices: Int64[np.ndarray, "voxel 3"], span: int) -> Int64[np.ndarray, "face 4 3"]:
    """The corners of the faces that no other of these equal voxels covers, anticlockwise from outside."""
    occupied, faces = _numbers(indices), []
    for axis, step in enumerate(span * np.eye(3, dtype=int)):
        square = span * np.roll(SQUARE, axis, axis=1)
        for outwards, corners in (step, square + step), (-step, square[::-1]):
            faces.append(indices[~np.isin(_numbers(indices + outwards), occupied), None] + corners)
    return np.concatenate(faces)


def _numbers(points: Int64[np.ndarray, "point 3"]) -> Int64[np.ndarray, " point"]:
    return np.asarray(np.ravel_multi_index(tuple(points.T), LATTICE, mode="wrap"))
