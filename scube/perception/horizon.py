"""The horizon, from a photo's straight edges.

The decoder can misjudge it by several degrees, and the depth of a whole street hangs on it. Upright edges
meet straight above or below the camera, and level ones meet on the horizon, so wherever there are buildings
or kerbs it can be measured. Where there are none, the decoder's guess stands.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor

from scube.core.capture import View
from scube.nn.images import resize
from scube.perception.ground import tilt_rad

SEARCH_PIXELS = 300_000
SHORTEST_PX, MOST_EDGES = 16, 200
END_ERROR_PX, LEAST_ERROR_RAD = 0.8, 0.006  # How well an edge points: by its ends, and at best.
PITCHES_RAD = torch.linspace(-22, 22, 89).deg2rad()  # From the guess.
ROLLS_RAD = torch.linspace(-8, 8, 33).deg2rad()
HEADINGS_RAD = torch.arange(0, 180, 1.0).deg2rad()
WALL_DIRECTIONS = 2
STRAY_PAVING = 0.003  # The share of it that may be mislabelled.
# The doubt in the decoder's pitch and roll, and the length of agreeing edges that outweighs one unit of it.
PITCH_DOUBT_RAD, ROLL_DOUBT_RAD, CONVINCING_PX = math.radians(2), math.radians(2), 150


@dataclass(frozen=True, eq=False)
class Edges:
    """Straight edges, in the camera's frame."""

    normals: Float[Tensor, "edge 3"]  # Of the planes through them and the camera.
    middles: Float[Tensor, "edge 3"]  # Unit rays.
    lengths_px: Float[Tensor, " edge"]

    def pointing_at(self, directions: Float[Tensor, "*direction 3"]) -> Float[Tensor, "*direction edge"]:
        """The length of each edge, as far as it runs towards a direction's vanishing point."""
        misses = (directions @ self.normals.T).square() / (1.01 - (directions @ self.middles.T).square())
        errors = (2 * END_ERROR_PX / self.lengths_px).square() + LEAST_ERROR_RAD**2
        return self.lengths_px * (1 - misses / (4 * errors)).clamp(min=0)


def level_by_lines(view: View, plane: Float[Tensor, "3"]) -> Float[Tensor, "3"]:
    """A guessed ground plane, turned to agree with the photo's edges."""
    edges, (pitch_rad, roll_rad) = _find_edges(view), tilt_rad(plane)
    pitches, rolls = pitch_rad + PITCHES_RAD[:, None], roll_rad + ROLLS_RAD
    downs = torch.stack(
        torch.broadcast_tensors(pitches.cos() * rolls.sin(), pitches.cos() * rolls.cos(), pitches.sin()), -1
    )
    upright = edges.pointing_at(downs).sum(-1) / CONVINCING_PX - _surprise(ROLLS_RAD / ROLL_DOUBT_RAD)
    scores, best_rolls = upright.max(1)
    downs = downs[torch.arange(len(downs)), best_rolls]
    scores += _level_length_px(edges, downs) / CONVINCING_PX - _surprise(PITCHES_RAD / PITCH_DOUBT_RAD)
    return plane.norm() * F.normalize(scores.softmax(0) @ downs, dim=0)


def over_paving(
    plane: Float[Tensor, "3"], guess: Float[Tensor, "3"], paving: Float[Tensor, "ray 3"]
) -> Float[Tensor, "3"]:
    """The plane, turned back towards the guess until these rays meet it: a street may climb uphill."""
    planes = plane.lerp(guess, torch.linspace(0, 1, 21)[:, None])
    missing = (planes @ paving.T < 0).sum(1)
    return planes[(missing <= missing[-1] + STRAY_PAVING * len(paving)).int().argmax()]


def _find_edges(view: View) -> Edges:
    zoom = math.sqrt(SEARCH_PIXELS / (view.camera.width * view.camera.height))
    camera = view.camera.resized(math.ceil(zoom * view.camera.width), math.ceil(zoom * view.camera.height))
    grey = resize(view.image.float().mean(-1), camera.height, camera.width)
    found = cv2.createLineSegmentDetector().detect(grey.byte().numpy())[0]
    ends = torch.from_numpy(np.zeros((0, 4), np.float32) if found is None else found).view(-1, 2, 2) + 0.5
    lengths_px = (ends[:, 0] - ends[:, 1]).norm(dim=1)
    longest = lengths_px.argsort(descending=True)[: min(MOST_EDGES, int((lengths_px > SHORTEST_PX).sum()))]
    first, last = (F.pad(ends[longest], (0, 1), value=1) @ camera.intrinsics.inverse().T).unbind(1)
    return Edges(F.normalize(first.cross(last, dim=1)), F.normalize(first + last), lengths_px[longest])


def _level_length_px(edges: Edges, downs: Float[Tensor, "tilt 3"]) -> Float[Tensor, " tilt"]:
    """For each tilt, the length of the edges that meet at the few best points of its horizon."""
    across = F.normalize(downs.cross(torch.tensor([[0, 0, 1.0]]), dim=1))
    ahead = across.cross(downs, dim=1)
    directions = across[:, None] * HEADINGS_RAD.cos()[:, None] + ahead[:, None] * HEADINGS_RAD.sin()[:, None]
    votes, claimed = edges.pointing_at(directions), edges.pointing_at(downs)
    upright_px = claimed.sum(1)
    for _ in range(WALL_DIRECTIONS):
        best = torch.maximum(votes, claimed[:, None]).sum(-1).argmax(1)
        claimed = claimed.maximum(votes[torch.arange(len(downs)), best])
    return claimed.sum(1) - upright_px


def _surprise(errors: Tensor) -> Tensor:
    """The negative log of a Student's t, since the decoder is now and then far off."""
    return 2 * (errors.square() / 3).log1p()
