"""Swatches of the walls that the photos show, seen square on. Imagined walls are papered with them."""

from dataclasses import dataclass

import torch
from jaxtyping import Bool, Float
from torch import Tensor

from scube.core.gaussians import Gaussians
from scube.nn.images import dilate, fill, plot, sample

TEXEL_M = 0.12
REACH_M = 7.0  # A swatch is cut from the wall within this distance of a place.
RELIEF_M = 0.7  # What stands farther off the wall's line is another wall.
LEAST_SIDE_M = 2.5  # Less holds no whole window.
LEAST_COVER = 0.8  # Of the outermost rows and columns of a swatch.
MOST_SWATCHES = 12
TRIED_PLACES, VOTING_PLACES = 50, 500

Places = Float[Tensor, "place 2"]  # Seen from above.


@dataclass(frozen=True, eq=False)
class Swatch:
    colors: Float[Tensor, "along up 3"]
    corner_m: Float[Tensor, "3"]  # Where it was cut from, so that its storeys line up with the wall's own.
    along: Float[Tensor, "2"]

    def read(self, points_m: Float[Tensor, "point 3"]) -> Float[Tensor, "point 3"]:
        """Its colours, mirrored again and again, on walls that run along it or square to it."""
        offsets_m = points_m - self.corner_m
        runs_m = offsets_m[:, :2] @ (self.along + square_to(self.along))
        size = offsets_m.new_tensor(self.colors.shape[1::-1])
        texels = torch.stack([offsets_m[:, 2], runs_m], dim=1) / TEXEL_M
        return sample(self.colors, size - (texels % (2 * size) - size).abs())


def square_to(direction: Float[Tensor, "2"]) -> Float[Tensor, "2"]:
    return torch.stack([-direction[1], direction[0]])


def cut_swatches(walls: Gaussians) -> list[Swatch]:
    """From the places where the photos show most of a wall."""
    swatches, left, places_m = [], torch.ones_like(walls.seen), walls.means_m[:, :2]
    for _ in range(MOST_SWATCHES):
        if not left.any():
            break
        tried_m, voters_m = _some(places_m[left], TRIED_PLACES), _some(places_m[left], VOTING_PLACES)
        busiest_m = tried_m[(torch.cdist(tried_m, voters_m) < REACH_M / 2).sum(1).argmax()]
        near = (places_m - busiest_m).norm(dim=1) < REACH_M
        on_line, along = _fit_line(places_m[near & left], places_m)
        if swatch := _cut(walls[near & on_line], along):
            swatches.append(swatch)
        left &= ~(near & on_line)
    return swatches


def _some(places_m: Places, most: int) -> Places:
    return places_m[:: len(places_m) // most + 1]


def _fit_line(fitted_m: Places, all_m: Places) -> tuple[Bool[Tensor, " place"], Float[Tensor, "2"]]:
    """The line that most of some places lie on: which of all the places do, and its direction."""
    angles = torch.linspace(0, torch.pi, 60, device=all_m.device)
    normals = torch.stack([angles.cos(), angles.sin()], dim=1)
    tried_m, voters_m = (normals @ _some(fitted_m, most).T for most in (TRIED_PLACES, VOTING_PLACES))
    votes = (1 - (tried_m[..., None] - voters_m[:, None]).abs() / RELIEF_M).clamp(min=0).sum(-1)
    angle, place = divmod(int(votes.argmax()), votes.shape[1])
    return (all_m @ normals[angle] - tried_m[angle, place]).abs() < RELIEF_M, square_to(normals[angle])


def _cut(wall: Gaussians, along: Float[Tensor, "2"]) -> Swatch | None:
    """The well-covered middle of a wall, or None if that is small."""
    flat_m = torch.stack([wall.means_m[:, :2] @ along, wall.means_m[:, 2]], dim=1)
    if (flat_m.amax(0) - flat_m.amin(0)).min() < LEAST_SIDE_M:
        return None
    texels = ((flat_m - flat_m.amin(0)) / TEXEL_M).long()
    colors, drawn = plot(texels, wall.colors.clamp(0, 1), (texels.amax(0) + 1).tolist())
    box = _covered_box(-dilate(-dilate(drawn, 2), 2).cpu())
    if not box:
        return None
    start_m = flat_m.amin(0) + TEXEL_M * flat_m.new_tensor([side.start for side in box])
    middle_m = wall.means_m[:, :2].mean(0)
    corner_m = torch.cat([middle_m + along * (start_m[0] - middle_m @ along), start_m[1:]])
    return Swatch(fill(colors, drawn)[box], corner_m, along)


def _covered_box(covered: Float[Tensor, "along up"]) -> tuple[slice, ...] | None:
    """Trim the barest side until none is bare."""
    bounds = [[0, size] for size in covered.shape]
    while min(stop - start for start, stop in bounds) * TEXEL_M >= LEAST_SIDE_M:
        box = tuple(slice(*pair) for pair in bounds)
        part = covered[box]
        covers = [float(side.mean()) for side in (part[0], part[-1], part[:, 0], part[:, -1])]
        if min(covers) >= LEAST_COVER:
            return box
        axis, end = divmod(covers.index(min(covers)), 2)
        bounds[axis][end] += -2 if end else 2
    return None
