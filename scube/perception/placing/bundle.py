"""Bundle adjustment: the cameras that best explain the matches, the ground, and how people hold cameras."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float

from scube.perception.placing.geometry import (
    LENS,
    LOG_DEPTH,
    LOG_ZOOM,
    POSITION,
    SHIFT,
    UNKNOWNS,
    misses,
    rotations,
    widest_turn_deg,
)
from scube.perception.placing.keypoints import Keypoints, Matches
from scube.perception.placing.solver import Term, Unknowns, minimize, total_cost

KEYPOINT_NOISE_PX = 0.7
MATCH_TOLERANCE = 1.5  # In standard deviations. Traffic moves, and some matches are wrong.
MATCHES_PER_LINK = 64
WORTH_OF_A_LINK = 24  # In independent matches. The errors of neighbours in a photo go together.

# Standard deviations of what is known beforehand.
GROUND_TILT_RAD = 0.035
ROLL_RAD, PITCH_RAD = 0.025, 0.35
DEPTH_SCALE = 0.1
GUESSED_ZOOM = 0.2
CROP = 0.07
ONE_LENS = 0.004  # Between photos of one size, unless they show that they come from different cameras.
ON_THE_SPOT_M = (0.35, 0.35, 0.05)  # Between linked photos: the reach of an arm, or the width of a rig.
ARM_M = 0.5  # A camera that is turned, by hand or on a rig, stands this far in front of the pivot.
ON_THE_MOVE_M = (50, 50, 2)
SURPRISE = 3.0  # From so many standard deviations on, such knowledge gives way.

WIDE_TURN_DEG = 25.0
LEAST_TURN_DEG = 12.0  # Going straight, a longer lens looks just like a longer street.


@dataclass(frozen=True, eq=False)
class Photo:
    keypoints: Keypoints
    ground: Float[np.ndarray, "3"] | None  # The plane, in the frame of the camera that it was read with.
    focal_guessed: bool

    def shares_lens(self, other: "Photo") -> bool:
        mine, theirs = self.keypoints.camera, other.keypoints.camera
        alike = sorted((mine.width, mine.height)) == sorted((theirs.width, theirs.height))
        return alike and self.focal_guessed and other.focal_guessed


@dataclass(frozen=True, eq=False)
class Link:
    """Two photos that show the same things, with cameras that explain it."""

    photos: tuple[int, int]
    matches: Matches
    cameras: Float[np.ndarray, "2 unknown"]

    @property
    def distance_m(self) -> float:
        return float(np.linalg.norm(np.diff(self.cameras[:, POSITION], axis=0)))

    @property
    def turned(self) -> bool:
        """Photos that are turned this far overlap too little to tell a step from a further turn."""
        return widest_turn_deg(self.cameras) > WIDE_TURN_DEG


def sights_of(photos: Sequence[Photo], link: Link) -> Float[np.ndarray, "2 match 4"]:
    sights = []
    for index, chosen in zip(link.photos, link.matches.T, strict=True):
        points = photos[index].keypoints
        noise = np.full(len(chosen), KEYPOINT_NOISE_PX / points.camera.fx)
        sights.append(np.column_stack([points.rays[chosen, :2], points.depth_m[chosen], noise]))
    return np.stack(sights)


def adjust(
    photos: Sequence[Photo],
    links: Sequence[Link],
    cameras: Unknowns,
    slack: Sequence[float],
    cropped: bool = True,
) -> Unknowns:
    """Refine the linked cameras, in one pass for each factor by which the matches' tolerance is widened."""
    linked = np.unique([link.photos for link in links])
    free = np.zeros((len(photos), UNKNOWNS), dtype=bool)
    free[linked] = True
    turned = widest_turn_deg(cameras[linked]) > LEAST_TURN_DEG
    free[:, LOG_ZOOM] &= [turned and photo.focal_guessed for photo in photos]
    free[:, SHIFT] = free[:, LOG_ZOOM] & cropped
    cameras = np.where(free, cameras, 0)
    for factor in slack:
        cameras = minimize(_terms(photos, links, factor), cameras, free)
    return cameras


def cost(photos: Sequence[Photo], links: Sequence[Link], cameras: Unknowns) -> float:
    return total_cost(_terms(photos, links, 1), cameras)


def _terms(photos: Sequence[Photo], links: Sequence[Link], slack: float) -> list[Term]:
    linked = np.unique([link.photos for link in links])
    return [_matches(photos, links, slack), _own_beliefs(photos, linked), _shared_beliefs(photos, links)]


def _matches(photos: Sequence[Photo], links: Sequence[Link], slack: float) -> Term:
    """The same number of matches from every link, repeated where it has fewer."""
    counts = np.array([len(link.matches) for link in links])
    chosen = np.linspace(0, counts - 1, MATCHES_PER_LINK, axis=1).round().astype(int)
    sights = np.stack([sights_of(photos, link)[:, some] for link, some in zip(links, chosen, strict=True)])
    weights = np.minimum(counts, WORTH_OF_A_LINK)[:, None] / MATCHES_PER_LINK / slack
    members = np.array([link.photos for link in links])
    return Term(members, lambda pairs: misses(pairs, sights), MATCH_TOLERANCE * slack, weights)


def _own_beliefs(photos: Sequence[Photo], linked: np.ndarray) -> Term:
    grounds = [photos[index].ground for index in linked]
    planes = np.array([(0, 1, 0) if ground is None else ground for ground in grounds])
    tilt_rad = np.array([[PITCH_RAD if ground is None else GROUND_TILT_RAD] for ground in grounds])

    def errors(groups: np.ndarray) -> np.ndarray:
        cameras = groups[..., 0, :]
        rotation = rotations(cameras)
        down = np.broadcast_to(planes, rotation.shape[:-1]).copy()
        # The horizon stays on its pixels when the lens changes.
        down[..., 2] = (down[..., 2] + down[..., 1] * cameras[..., SHIFT]) / np.exp(cameras[..., LOG_ZOOM])
        down = (rotation @ down[..., None])[..., 0] / np.linalg.norm(down, axis=-1, keepdims=True)
        others = (
            rotation[..., 2, 0] / ROLL_RAD,
            cameras[..., LOG_DEPTH] / DEPTH_SCALE,
            # Photos mostly share a lens, so together they count as one guess at it.
            cameras[..., LOG_ZOOM] / (GUESSED_ZOOM * len(linked) ** 0.5),
            cameras[..., SHIFT] / (CROP * len(linked) ** 0.5),
        )
        return np.concatenate([down[..., :2] / tilt_rad, np.stack(others, -1)], -1)[..., None]

    return Term(linked[:, None], errors, SURPRISE)


def _shared_beliefs(photos: Sequence[Photo], links: Sequence[Link]) -> Term:
    travel_m = np.array([ON_THE_SPOT_M if link.turned else ON_THE_MOVE_M for link in links])
    one_lens = np.array([[photos[link.photos[0]].shares_lens(photos[link.photos[1]])] for link in links])

    def errors(pairs: np.ndarray) -> np.ndarray:
        change = pairs[..., 1, :] - pairs[..., 0, :]
        lens = change[..., LENS] * one_lens / ONE_LENS
        swing_m = ARM_M * np.diff(rotations(pairs)[..., 2], axis=-2)[..., 0, :] * (1, 1, 0)
        return np.concatenate([(change[..., POSITION] - swing_m) / travel_m, lens], -1)[..., None]

    return Term(np.array([link.photos for link in links]), errors, SURPRISE)
