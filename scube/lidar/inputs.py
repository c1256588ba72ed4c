"""The user's rays and sensor poses: read from files, and checked."""

import warnings
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from jaxtyping import Float64
from numpy.typing import ArrayLike
from torch import Tensor

from scube.core.errors import ScubeError

RIGID_TOLERANCE = 1e-2  # Passes rotations that were printed with three decimals.


def read_array(path: Path) -> np.ndarray:
    """A `.npy` file, or text with a row of numbers on each line."""
    try:
        if path.suffix.lower() == ".npy":
            return np.load(path, allow_pickle=False).astype(float, casting="same_kind")
        with warnings.catch_warnings(action="error"):  # Of an empty file, NumPy only warns.
            return np.loadtxt(path, ndmin=2)
    except OSError as error:
        raise ScubeError(f"{path} cannot be opened ({error.strerror or 'it is missing'}).") from error
    except (ValueError, TypeError, EOFError, AttributeError, UserWarning) as error:
        raise ScubeError(
            f"{path.name} is not an array of numbers; give a .npy file or plain text."
        ) from error


def as_rays(values: ArrayLike) -> tuple[Float64[Tensor, "ray 3"], Float64[Tensor, "ray 3"]]:
    """Origins and unit directions, from rows of six numbers."""
    rays = _doubles(values)
    if rays.ndim != 2 or rays.shape[1] != 6:
        raise ScubeError(f"Rays must be N x 6, an origin and a direction each, not {_shape(rays)}.")
    origins, directions = rays.split(3, dim=1)
    if len(faulty := (~rays.isfinite().all(1) | (directions == 0).all(1)).nonzero()):
        raise ScubeError(f"Ray {int(faulty[0])} has no direction, or a value that is not a number.")
    return origins, F.normalize(directions, eps=0)


def as_poses(values: ArrayLike) -> Float64[Tensor, "pose 4 4"]:
    """Rigid poses, from one or more 4x4 or 3x4 matrices, or from rows of 16 or 12 numbers as in KITTI."""
    given = _doubles(values)
    matrices = given.unflatten(-1, (-1, 4)) if given.shape[-1:] in ((12,), (16,)) else given
    if matrices.shape[-2:] not in ((3, 4), (4, 4)) or not matrices.numel():
        raise ScubeError(f"Poses must be 4 x 4 matrices or rows of 12 numbers, not {_shape(given)}.")
    tops = matrices[..., :3, :].reshape(-1, 3, 4)
    for index, top in enumerate(tops):
        rotation = top[:, :3]
        rigid = torch.allclose(rotation @ rotation.T, torch.eye(3).double(), atol=RIGID_TOLERANCE)
        if not (rigid and top.isfinite().all() and rotation.det() > 0):
            raise ScubeError(f"Pose {index} is not a rotation and a position; give sensor-to-world matrices.")
    return torch.cat([tops, tops.new_tensor([0, 0, 0, 1]).expand(len(tops), 1, 4)], dim=1)


def _doubles(values: ArrayLike) -> Tensor:
    return torch.from_numpy(np.asarray(values).astype(np.float64))


def _shape(values: Tensor) -> str:
    return " x ".join(map(str, values.shape)) or "one number"
