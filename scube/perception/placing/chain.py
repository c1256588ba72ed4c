"""From links between pairs of photos to the cameras of the largest group that hangs together."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from scube.perception.placing.bundle import Link, Photo, adjust, cost
from scube.perception.placing.geometry import LENS, POSITION, SHIFT, UNKNOWNS, Cameras, rotations, with_pose
from scube.perception.placing.solver import Unknowns

# How far a link may be from what the stronger links say. A ring gathers the error of the focal length.
MOST_TWIST_DEG, MOST_RING_GAP_DEG = 12.0, 50.0
MOST_OFFSET_M, MOST_OFFSET_SHARE = 2.5, 0.5
LEAST_CROP = 0.1  # A smaller shift of the principal point is noise.
CROP_EVIDENCE = 9.0  # In log likelihood. Near things in a narrow overlap can feign a crop, but weakly.
SLACK, LOOP_SLACK = (8, 1), (64, 8, 1)  # The ends of a loop start far apart.


def solve(photos: Sequence[Photo], links: Sequence[Link]) -> dict[int, Cameras]:
    """The cameras by photo: adjusted along the strongest links, then with every other that roughly agrees."""
    if not (tree := _strongest_tree(links)):
        return {}
    group = sorted({photo for link in tree for photo in link.photos})
    cameras = adjust(photos, tree, _chain(photos, tree), SLACK)
    agreeing = [
        link for link in links if link in tree or (link.photos[0] in group and _agrees(link, cameras))
    ]
    if len(agreeing) > len(tree):
        cameras = adjust(photos, agreeing, cameras, LOOP_SLACK)
    if shift := np.median(np.abs(cameras[group, SHIFT])):
        centred = adjust(photos, agreeing, cameras, SLACK, cropped=False)
        evidence = cost(photos, agreeing, centred) - cost(photos, agreeing, cameras)
        if shift < LEAST_CROP or evidence < CROP_EVIDENCE:
            cameras = centred
    cameras[:, POSITION] -= cameras[group[0], POSITION].copy()  # Nothing held the group as a whole in place.
    return {photo: cameras[photo] for photo in group}


def _strongest_tree(links: Sequence[Link]) -> list[Link]:
    """The strongest links that join the largest group, each reaching one photo beyond those before it."""
    remaining, trees = sorted(links, key=lambda link: -len(link.matches)), []
    while remaining:
        tree, reached = [], {remaining[0].photos[0]}
        while link := next((link for link in remaining if len(reached & set(link.photos)) == 1), None):
            tree.append(link)
            reached |= set(link.photos)
        remaining = [link for link in remaining if link.photos[0] not in reached]
        trees.append(tree)
    return max(trees, key=len, default=[])


def _chain(photos: Sequence[Photo], tree: Sequence[Link]) -> Unknowns:
    """Cameras that follow the tree link by link."""
    cameras = np.zeros((len(photos), UNKNOWNS))
    reached = {tree[0].photos[0]}
    cameras[tree[0].photos[0]] = tree[0].cameras[0]
    for link in tree:
        side = int(link.photos[1] in reached)
        known, new, pair = link.photos[side], link.photos[1 - side], link.cameras[[side, 1 - side]]
        turn, step = _relative(pair)
        rotation = rotations(cameras[known])
        cameras[new] = with_pose(pair[1], rotation @ turn, cameras[known, POSITION] + rotation @ step)
        if photos[new].shares_lens(photos[known]):
            cameras[new, LENS] += cameras[known, LENS] - pair[0, LENS]
        reached.add(new)
    return cameras


def _relative(pair: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The second camera's rotation and position in the frame of the first."""
    first, second = rotations(pair)
    return first.T @ second, (pair[1, POSITION] - pair[0, POSITION]) @ first


def _agrees(link: Link, cameras: Unknowns) -> bool:
    (turn, step), (own_turn, own_step) = _relative(cameras[list(link.photos)]), _relative(link.cameras)
    twist_deg = np.degrees(Rotation.from_matrix(turn.T @ own_turn).magnitude())
    leeway_m = MOST_OFFSET_M + MOST_OFFSET_SHARE * np.linalg.norm(own_step)
    most_deg = MOST_RING_GAP_DEG if link.turned else MOST_TWIST_DEG
    return bool(twist_deg < most_deg and np.linalg.norm(step - own_step) < leeway_m)
