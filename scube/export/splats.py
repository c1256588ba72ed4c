"""`scene.ply` and `scene.spz`: the Gaussians in the two standard formats, each turned to its own axes."""

from pathlib import Path
from typing import NamedTuple

import gsply
import torch
import torch.nn.functional as F
from jaxtyping import Float
from scipy.spatial.transform import Rotation
from torch import Tensor

from scube.core.gaussians import Gaussians
from scube.core.scene import SceneData
from scube.export.dome import sky_dome
from scube.export.ply import write_ply

# Each row is one of the file's axes in the scene frame, where x is forward, y left and z up.
SCENE_TO_PLY = torch.tensor([[0.0, -1, 0], [0, 0, -1], [1, 0, 0]])  # Right, down, forward.
SCENE_TO_SPZ = torch.tensor([[0.0, -1, 0], [0, 0, 1], [-1, 0, 0]])  # Right, up, back.

SPZ_VERSION = 3  # The newest that all the common viewers open.
# These keep the logarithm of a flat Gaussian's scale and the logit of a solid one's opacity finite.
MIN_SCALE_M = 1e-7
OPACITY_MARGIN = 1e-6


class _Stored(NamedTuple):
    """Gaussians as both formats define them, under gsply's names."""

    means: Float[Tensor, "gaussian 3"]
    scales: Float[Tensor, "gaussian 3"]  # Logarithms.
    quats: Float[Tensor, "gaussian 4"]
    opacities: Float[Tensor, " gaussian"]  # Logits.
    sh0: Float[Tensor, "gaussian 3"]  # The constant spherical harmonic.


def exported_gaussians(scene: SceneData, sky: bool) -> Gaussians:
    """The scene with its sky as a dome or, without `sky`, only what lies in the voxel grid."""
    if sky:
        return Gaussians.concatenate([scene.gaussians, sky_dome(scene)])
    return scene.gaussians[~scene.gaussians.midground]


def write_splat_ply(gaussians: Gaussians, path: Path) -> None:
    """Write the PLY of the original 3D Gaussian splatting."""
    stored = _stored(gaussians, SCENE_TO_PLY)
    columns = {
        "x y z": stored.means,
        "f_dc_0 f_dc_1 f_dc_2": stored.sh0,
        "opacity": stored.opacities,
        "scale_0 scale_1 scale_2": stored.scales,
        "rot_0 rot_1 rot_2 rot_3": stored.quats,
    }
    write_ply(path, columns)


def write_spz(gaussians: Gaussians, path: Path) -> None:
    """Write Niantic's compressed format."""
    stored = _stored(gaussians, SCENE_TO_SPZ)
    arrays = {name: column.numpy(force=True) for name, column in stored._asdict().items()}
    gsply.write_spz(path, gsply.GSData.from_arrays(**arrays, format="ply"), version=SPZ_VERSION)


def _stored(gaussians: Gaussians, scene_to_file: Float[Tensor, "3 3"]) -> _Stored:
    x, y, z, w = Rotation.from_matrix(scene_to_file.numpy()).as_quat().tolist()
    multiply_from_left = torch.tensor([[w, -x, -y, -z], [x, w, -z, y], [y, z, w, -x], [z, -y, x, w]])
    return _Stored(
        means=gaussians.means_m @ scene_to_file.T,
        scales=gaussians.scales_m.clamp(min=MIN_SCALE_M).log_(),
        quats=F.normalize(gaussians.rotations_wxyz) @ multiply_from_left.T,
        opacities=gaussians.opacities.logit(OPACITY_MARGIN),
        sh0=(gaussians.colors - 0.5) / gsply.SH_C0,
    )
