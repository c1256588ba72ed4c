"""A LiDAR's points, and their files: PLY, and KITTI's `.bin`."""

import os
from dataclasses import dataclass, fields, replace
from pathlib import Path

import torch
from jaxtyping import Float, Float64, Int16, UInt8
from torch import Tensor

from scube.core.errors import ScubeError
from scube.export.folder import replacing
from scube.export.ply import LABEL_COMMENTS, write_ply

SCAN_SUFFIXES = (".ply", ".bin")


@dataclass(frozen=True, eq=False)
class Scan:
    """Points in the frame and units of the user's poses. A miss is NaN, with the class of the sky."""

    points: Float64[Tensor, "point 3"]
    ranges: Float[Tensor, " point"]
    intensities: Float[Tensor, " point"]  # From 0 to 1.
    rings: Int16[Tensor, " point"]  # The beam's place in the sensor's table; 0 for the user's own rays.
    labels: UInt8[Tensor, " point"]

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, selection: Tensor) -> "Scan":
        return Scan(*(getattr(self, field.name)[selection] for field in fields(self)))

    def relative_to(self, sensor_to_world: Float64[Tensor, "4 4"]) -> "Scan":
        """The same points in the frame of a sensor."""
        return replace(self, points=(self.points - sensor_to_world[:3, 3]) @ sensor_to_world[:3, :3])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a PLY or a KITTI `.bin`, as the name says."""
        path = Path(path)
        if path.suffix.lower() not in SCAN_SUFFIXES:
            raise ScubeError(f"{path.name} must end in {' or '.join(SCAN_SUFFIXES)}.")
        with replacing(path) as unfinished:
            if path.suffix.lower() == ".bin":
                rows = torch.column_stack([self.points, self.intensities])
                unfinished.write_bytes(rows.numpy().astype("<f4").tobytes())
            else:
                columns = {"x y z": self.points, "range": self.ranges, "intensity": self.intensities}
                write_ply(unfinished, columns | {"ring": self.rings, "label": self.labels}, LABEL_COMMENTS)
