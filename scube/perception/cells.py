"""The decoder's reading of one photo, at the resolution of its cells."""

from dataclasses import dataclass, replace

import torch
from jaxtyping import Bool, Float
from torch import Tensor

from scube.core.camera import Camera
from scube.core.labels import GROUND, Label
from scube.core.vehicles import Vehicle


@dataclass(frozen=True, eq=False)
class Cells:
    camera: Camera  # One pixel per cell, on the device of the maps.
    depth_m: Float[Tensor, "row column"]
    depth_spread: Float[Tensor, "row column"]
    classes: Float[Tensor, "row column label"]  # Probabilities.
    valid: Float[Tensor, "row column"]  # The share of the cell that is not masked.
    matched: Bool[Tensor, "row column"] | None = None  # Where other photos have measured the depth.
    vehicles: tuple[Vehicle, ...] = ()

    @property
    def solid(self) -> Float[Tensor, "row column"]:
        """How likely each cell is to show a surface."""
        return (1 - self.classes[..., Label.SKY]) * self.valid

    @property
    def ground(self) -> Float[Tensor, "row column"]:
        """How much each cell says about the ground plane. Kerbs are a little raised, and verges roll."""
        road, sidewalk, terrain = self.classes[..., GROUND].unbind(-1)
        return (road + 0.6 * sidewalk + 0.25 * terrain) * self.valid

    @property
    def guessed(self) -> Bool[Tensor, "row column"]:
        """Where the depth comes from this photo alone."""
        return torch.ones_like(self.valid, dtype=torch.bool) if self.matched is None else ~self.matched

    def scaled(self, factor: Tensor | float) -> "Cells":
        return replace(self, depth_m=self.depth_m * factor)
