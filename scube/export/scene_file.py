"""`scene.safetensors`: the whole scene, without loss.

The metadata holds the scene's tree of dataclasses as JSON, in which a tensor is a reference to the entry
named by its path, such as `scene.gaussians.means_m`. The fields of the core types are thus the format, and
any change to them needs a new `FORMAT_VERSION`. A new field needs a default, which older files then take.
"""

import json
import zlib
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import torch
from safetensors import SafetensorError, safe_open

from scube.core.camera import Camera
from scube.core.capture import Capture, View
from scube.core.errors import ScubeError
from scube.core.evidence import ViewEvidence
from scube.core.gaussians import Gaussians
from scube.core.scene import Provenance, SceneData
from scube.core.sky import Sky
from scube.core.vehicles import Vehicle
from scube.core.voxels import VoxelGrid
from scube.export.soundness import is_sound

FORMAT_NAME = "scube-scene"
FORMAT_VERSION = 2

_STORED = (SceneData, Capture, View, Camera, ViewEvidence, Vehicle, VoxelGrid, Gaussians, Sky, Provenance)
_STORED_BY_NAME = {stored.__name__: stored for stored in _STORED}

Arrays = dict[str, np.ndarray]


def save_scene(scene: SceneData, path: Path) -> None:
    """Write the file in place. `write_result` is what guards against interruption."""
    arrays: Arrays = {}
    tree = json.dumps(_encode(scene, "scene", arrays))
    metadata = {
        "format": FORMAT_NAME,
        "version": str(FORMAT_VERSION),
        "tree": tree,
        "crc32": _checksum(tree, arrays),
    }
    # `save_file` would make the file private to its owner, and hide the cause of a failure.
    path.write_bytes(safetensors.numpy.save(arrays, metadata))


def load_scene(path: Path) -> SceneData:
    """Read a scene that this release or an earlier one saved."""
    try:
        with path.open("rb"), safe_open(path, "numpy") as file:  # `open` words its errors better.
            metadata = file.metadata() or {}
            _check_format(metadata, path)
            arrays = {name: file.get_tensor(name) for name in file.offset_keys()}
        if metadata["crc32"] != _checksum(metadata["tree"], arrays):
            raise ScubeError(f"{path} is damaged: its content does not match its checksum.")
        scene = _decode(json.loads(metadata["tree"]), arrays)
        if not is_sound(scene):
            raise ScubeError(f"{path} is damaged: its parts do not fit together.")
        return scene
    except OSError as error:
        raise ScubeError(f"{path} cannot be opened ({error.strerror}).") from error
    except (SafetensorError, AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
        raise ScubeError(f"{path} is damaged or is not a SCube scene.") from error


def is_scene_file(path: Path) -> bool:
    """Whether any release of SCube wrote this file. Only its header is read."""
    try:
        with safe_open(path, "numpy") as file:
            return (file.metadata() or {}).get("format") == FORMAT_NAME
    except (OSError, SafetensorError):
        return False


def _check_format(metadata: dict[str, str], path: Path) -> None:
    if metadata.get("format") != FORMAT_NAME:
        raise ScubeError(f"{path} is not a SCube scene.")
    if int(metadata["version"]) > FORMAT_VERSION:
        raise ScubeError(
            f"{path} was saved by a newer SCube (format {metadata['version']}); upgrade to open it."
        )


def _checksum(tree: str, arrays: Arrays) -> str:
    crc = zlib.crc32(tree.encode())
    for name in sorted(arrays):
        crc = zlib.crc32(arrays[name].data, crc)
    return f"{crc:08x}"


def _encode(value: Any, name: str, arrays: Arrays) -> Any:
    """The value as JSON, with its tensors moved to `arrays`."""
    if isinstance(value, torch.Tensor):
        arrays[name] = np.ascontiguousarray(value.numpy(force=True))
        return {"tensor": name}
    if isinstance(value, _STORED):
        stored = next(stored for stored in _STORED if isinstance(value, stored))  # Never a subclass.
        names = [field.name for field in fields(stored)]
        members = {member: _encode(getattr(value, member), f"{name}.{member}", arrays) for member in names}
        return {"type": stored.__name__, "fields": members}
    if isinstance(value, tuple | list):
        return [_encode(item, f"{name}.{index}", arrays) for index, item in enumerate(value)]
    if isinstance(value, dict):
        return {"mapping": value}
    return value.item() if isinstance(value, np.generic) else value


def _decode(node: Any, arrays: Arrays) -> Any:
    match node:
        case {"tensor": name}:
            return torch.from_numpy(arrays[name])
        case {"type": name, "fields": members}:
            return _STORED_BY_NAME[name](**{key: _decode(member, arrays) for key, member in members.items()})
        case [*items]:
            return tuple(_decode(item, arrays) for item in items)
        case {"mapping": mapping}:
            return mapping
        case _:
            return node
