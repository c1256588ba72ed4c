"""A vehicle as one solid: a rounded lower body, and on it a cabin with sloping glass."""

import math
from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor

Points = Float[Tensor, "*point 3"]

CLEARANCE_M = 0.12
ROUNDING_M = 0.07
NOSE_DROP = 0.2  # Of the waist's height, from the foot of the windscreen to the nose.
CORNER_CUT_M = 0.16  # Seen from above.
SILL_INSET_M, EAVE_INSET_M = 0.05, 0.2  # From the side to the foot and the top of its windows.
LEAST_SIZE_M, MOST_SIZE_M = (1.5, 0.9, 0.8), (22.0, 4.0, 5.5)


@dataclass(frozen=True)
class Vehicle:
    """Its own frame has x forward, y left and z up, from the ground under its middle."""

    position_m: tuple[float, ...]
    yaw: float
    length_m: float
    width_m: float
    height_m: float
    waist_m: float  # Where the windows begin.
    # The foot and top of the rear window, then the top and foot of the windscreen, in lengths from the tail.
    cabin: tuple[float, ...]
    glazed_from: float  # Behind this the cabin has no windows.

    @property
    def size_m(self) -> tuple[float, float, float]:
        return self.length_m, self.width_m, self.height_m

    @property
    def is_plausible(self) -> bool:
        sizes_m = zip(LEAST_SIZE_M, self.size_m, MOST_SIZE_M, strict=True)
        return (
            all(least < size < most for least, size, most in sizes_m)
            and 0 < self.waist_m < self.height_m
            and (len(self.position_m), len(self.cabin)) == (3, 4)
            and math.isfinite(sum(self.position_m) + sum(self.cabin) + self.yaw + self.glazed_from)
        )

    def scaled(self, factor: float, about_m: Float[Tensor, "3"]) -> "Vehicle":
        """It looks the same from the point that it is scaled about."""
        position_m = about_m + factor * (about_m.new_tensor(self.position_m) - about_m)
        sizes = {
            name: factor * getattr(self, name) for name in ("length_m", "width_m", "height_m", "waist_m")
        }
        return replace(self, position_m=tuple(position_m.tolist()), **sizes)

    def box_m(self, like: Tensor) -> Float[Tensor, "2 3"]:
        """Its least and greatest corner, in its own frame."""
        return like.new_tensor(self.size_m) * like.new_tensor([[-0.5, -0.5, 0], [0.5, 0.5, 1]])

    def stretched(self, box_m: Float[Tensor, "2 3"]) -> "Vehicle":
        """Made to fill another box of its own frame."""
        length_m, width_m, height_m = (box_m[1] - box_m[0]).tolist()
        return replace(
            self,
            position_m=tuple(
                self.to_scene(box_m[0].lerp(box_m[1], box_m.new_tensor([0.5, 0.5, 0]))).tolist()
            ),
            length_m=length_m,
            width_m=width_m,
            height_m=height_m,
            waist_m=self.waist_m * height_m / self.height_m,
        )

    def axes(self, like: Tensor) -> Float[Tensor, "3 3"]:
        """Columns are its own axes in the scene frame."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return like.new_tensor([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])

    def from_scene(self, points_m: Points) -> Points:
        return (points_m - points_m.new_tensor(self.position_m)) @ self.axes(points_m)

    def to_scene(self, own_m: Points) -> Points:
        return own_m @ self.axes(own_m).T + own_m.new_tensor(self.position_m)

    def outside_box_m(self, points_m: Points) -> Float[Tensor, "*point"]:
        """How far scene points lie outside its bounding box; negative within."""
        own_m, (least_m, most_m) = self.from_scene(points_m), self.box_m(points_m)
        return torch.maximum(least_m - own_m, own_m - most_m).amax(-1)

    def collides_with(self, other: "Vehicle") -> bool:
        """Whether it overlaps the other by more than a bumper or a mirror."""
        if math.dist(self.position_m, other.position_m) > (self.length_m + other.length_m) / 2:
            return False
        axis_m = torch.linspace(-0.25, 0.25, 5)[:, None] * torch.tensor([self.length_m, 0, 0])
        gaps_m = other.outside_box_m(self.to_scene(axis_m + torch.tensor([0, 0, self.waist_m])))
        return bool(gaps_m.min() < 0.4 * self.width_m)

    def surface(self, step_m: float, like: Tensor) -> tuple[Points, Points]:
        """Points about a step apart on all but its underside, and their normals, in its own frame."""
        x, y, z = (
            torch.arange(-step_m, side_m + step_m, step_m, device=like.device) for side_m in self.size_m
        )
        lattice_m = torch.cartesian_prod(x - self.length_m / 2, y - self.width_m / 2, z)
        distances_m = self.distances_m(lattice_m)
        near = distances_m.abs() < 0.55 * step_m
        normals = self.normals(lattice_m[near])
        points_m, outer = lattice_m[near] - distances_m[near, None] * normals, normals[:, 2] > -0.7
        return points_m[outer], normals[outer]

    def normals(self, own_m: Points) -> Points:
        nudges_m = 0.01 * torch.eye(3, device=own_m.device)
        slopes = self.distances_m(own_m[..., None, :] + nudges_m) - self.distances_m(own_m)[..., None]
        return F.normalize(slopes, dim=-1)

    def distances_m(self, own_m: Points) -> Float[Tensor, "*point"]:
        """About the signed distance from its surface, of points in its own frame."""
        x, y, z = own_m[..., 0], own_m[..., 1].abs(), own_m[..., 2]
        nose, side, waist, top = self.length_m / 2, self.width_m / 2, self.waist_m, self.height_m
        back, roof_back, roof_front, front = ((station - 0.5) * self.length_m for station in self.cabin)
        body = (
            x.abs() - nose,
            y - side,
            (x.abs() - nose + y - side + CORNER_CUT_M) / math.sqrt(2),
            CLEARANCE_M - z,
            z - waist,
            _left_of(x, z, (front, waist), (nose + 0.5, (1 - NOSE_DROP) * waist)),
        )
        cabin = (
            _left_of(x, z, (back, waist), (roof_back, top)),
            z - top,
            _left_of(x, z, (roof_front, top), (front, waist)),
            _left_of(y, z, (side - EAVE_INSET_M, top), (side - SILL_INSET_M, waist)),
            0.7 * waist - z,
            x.abs() - nose,
        )
        return torch.minimum(_within_all(body), _within_all(cabin))


def _left_of(a: Tensor, b: Tensor, start: tuple[float, float], end: tuple[float, float]) -> Tensor:
    run, rise = end[0] - start[0], end[1] - start[1]
    return (run * (b - start[1]) - rise * (a - start[0])) / math.hypot(run, rise)


def _within_all(faces_m: tuple[Tensor, ...]) -> Tensor:
    """The distance from a convex solid with rounded edges, given the distances from its faces' planes."""
    inset_m = torch.stack(faces_m) + ROUNDING_M
    return inset_m.clamp(min=0).square().sum(0).sqrt() + inset_m.amax(0).clamp(max=0) - ROUNDING_M
