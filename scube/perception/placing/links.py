"""Whether two photos show the same things, and from where: a turn on the spot, or a move."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from jaxtyping import Bool, Float

from scube.perception.placing.bundle import Link, Photo, adjust, sights_of
from scube.perception.placing.geometry import (
    LEVEL,
    LOG_ZOOM,
    UNKNOWNS,
    local_points,
    misses,
    rotations,
    with_pose,
)
from scube.perception.placing.keypoints import match

Pair = Float[np.ndarray, "2 unknown"]
PairSights = Float[np.ndarray, "2 match 4"]

ONE_SPOT_M = 1.5  # The cameras of a rig are closer together than this.
LEAST_MATCHES = 12
LEAST_MATCHES_MOVED = 40  # Photos that do not overlap agree on some move in up to 30 matches by chance.
ROUNDS = 2
MOST_MISS = 4.0  # In standard deviations.
ROUGH_MISS = 8.5  # Before a pair is adjusted.
TURN_TRIALS, TURN_MATCHES = 600, 200
ZOOMS_TRIED = 0.3  # The spread of the log focal lengths that are tried where they are unknown.
MOST_LEAN_DEG = 25.0
DOUBT = 0.5  # Of a move beside a wide turn: 6 m must explain twice the matches.
MOVES_M, SWAYS_M = np.geomspace(0.2, 40, 14), np.array([0.1, 0.3, 0.6])  # The distances that are tried.
ESSENTIAL_CONFIDENCE, ESSENTIAL_TRIALS = 0.999, 500
EPIPOLAR_NOISE = 3.0  # In standard deviations.


def find_link(photos: Sequence[Photo], first: int, second: int) -> Link | None:
    """The link between two photos, or None if too few matches agree on one."""
    pair = photos[first], photos[second]
    matches = match(pair[0].keypoints.descriptors, pair[1].keypoints.descriptors)
    if len(matches) < LEAST_MATCHES:
        return None
    link = Link((0, 1), matches, np.zeros((2, UNKNOWNS)))
    sights = sights_of(pair, link)
    guesses = [replace(link, cameras=_turn(pair, sights))]
    if motion := _motion(sights):
        guesses.append(replace(link, cameras=_travelled(*motion, MOVES_M)))
        if guesses[-1].turned:
            guesses.append(replace(link, cameras=_travelled(*motion, SWAYS_M)))
    links = [refined for guess in guesses if (refined := _refined(pair, guess, sights))]
    return replace(max(links, key=_credit), photos=(first, second)) if links else None


def _explained(pair: Pair, sights: PairSights, most: float) -> Bool[np.ndarray, " match"]:
    return np.square(misses(pair, sights)).sum(-1) < most**2


def _credit(link: Link) -> float:
    """A narrow overlap can be explained by many a move, so there a turn has the benefit of the doubt."""
    return len(link.matches) / (1 + link.turned * DOUBT * np.log1p(link.distance_m))


def _refined(pair: Sequence[Photo], guess: Link, sights: PairSights) -> Link | None:
    """The guess, adjusted to the matches that it explains, if they are enough and it is plausible."""
    cameras = guess.cameras
    for _ in range(ROUNDS):
        link = replace(guess, matches=guess.matches[_explained(cameras, sights, ROUGH_MISS)], cameras=cameras)
        if not _convincing(link):
            return None
        cameras = adjust(pair, [link], cameras, [ROUGH_MISS / MOST_MISS])
    link = replace(guess, matches=guess.matches[_explained(cameras, sights, MOST_MISS)], cameras=cameras)
    upright = np.abs(rotations(cameras)[:, 2, 0]).max() < np.sin(np.radians(MOST_LEAN_DEG))
    return link if upright and _convincing(link) else None


def _convincing(link: Link) -> bool:
    return len(link.matches) >= (LEAST_MATCHES_MOVED if link.distance_m > ONE_SPOT_M else LEAST_MATCHES)


def _turn(pair: Sequence[Photo], sights: PairSights) -> Pair:
    """The best of many turns, each through two matches, with focal lengths drawn at random."""
    random = np.random.default_rng(0)
    zooms = random.normal(0, ZOOMS_TRIED, (TURN_TRIALS, 2))
    if pair[0].shares_lens(pair[1]):
        zooms[::2] = zooms[::2, :1] / 2  # Half of the trials take one lens for both, and a likely one.
    cameras = np.zeros((TURN_TRIALS, 2, UNKNOWNS))
    cameras[..., LOG_ZOOM] = zooms * [photo.focal_guessed for photo in pair]
    rays = _unit(local_points(cameras, sights[:, :TURN_MATCHES]))

    # The surest matches come first, and are drawn the most.
    drawn = (random.random((2, TURN_TRIALS)) ** 3 * (rays.shape[2] - 1)).astype(int)
    drawn[1] += drawn[1] >= drawn[0]
    one, other = rays[np.arange(TURN_TRIALS), :, drawn]
    middle, across = _unit(one + other), _unit(one - other)
    axes = np.stack([middle, across, np.cross(middle, across)], -1)
    turns = axes[:, 0] @ axes[:, 1].swapaxes(1, 2)  # From the second camera to the first.

    misses_rad = np.linalg.norm(rays[:, 0] - rays[:, 1] @ turns.swapaxes(1, 2), axis=-1)
    most_rad = ROUGH_MISS * sights[0, 0, 3] / np.exp(cameras[:, :1, LOG_ZOOM])
    best = (1 - (misses_rad / most_rad) ** 2).clip(0).sum(1).argmax()
    return with_pose(cameras[best], LEVEL @ np.stack([np.eye(3), turns[best]]), np.zeros(3))


def _motion(sights: PairSights) -> tuple[Float[np.ndarray, "3 3"], PairSights] | None:
    """The essential matrix, and the matches that it explains."""
    first, second = sights[..., :2].copy()
    threshold = EPIPOLAR_NOISE * sights[0, 0, 3]
    essential, agree = cv2.findEssentialMat(
        first, second, np.eye(3), cv2.USAC_DEFAULT, ESSENTIAL_CONFIDENCE, threshold, ESSENTIAL_TRIALS
    )
    return None if essential is None else (essential[:3], sights[:, agree[:, 0] > 0])


def _travelled(essential: np.ndarray, sights: PairSights, distances_m: np.ndarray) -> Pair:
    """The essential matrix gives the turn and the line of travel, and depth gives the distance."""
    *turns, direction = cv2.decomposeEssentialMat(essential)
    trials = [
        (turn.T, -turn.T @ direction[:, 0] * distance_m)
        for turn in turns
        for distance_m in (*distances_m, *-distances_m)
    ]
    turn, position = map(np.array, zip(*trials, strict=True))
    cameras = np.zeros((len(trials), 2, UNKNOWNS))
    cameras[:, 1] = with_pose(cameras[:, 1], LEVEL @ turn, position @ LEVEL.T)
    return cameras[np.log1p(np.square(misses(cameras, sights)).sum(-1)).sum(1).argmin()]


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
