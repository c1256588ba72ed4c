"""`--method mvsplat`: depth and Gaussians from MVSplat alone.

The perception lends only what MVSplat does not predict: the cameras, the classes and the sky's outline.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import torch
from jaxtyping import Float
from torch import Tensor

from scube.core.capture import Capture, View
from scube.core.errors import ScubeError
from scube.core.evidence import Evidence, ViewEvidence
from scube.core.gaussians import Gaussians
from scube.core.labels import Label
from scube.core.scene import MIDGROUND_RANGE_M
from scube.core.tiles import lay_tiles
from scube.core.voxels import grid_contains
from scube.nn.images import dilate, resize, sample
from scube.perception.mvsplat.matcher import match_views
from scube.perception.mvsplat.neighbours import GOOD_WORTH, Neighbours, choose_neighbours
from scube.perception.mvsplat.network import MVSplat, Prediction
from scube.perception.mvsplat.splats import pixel_gaussians

LEAST_OPACITY = 0.02
# A guess that is too near blocks the view after a few steps, so unsure pixels go this many spreads back.
SETBACK, SURE_SPREAD = 0.7, 0.1
SEEN_THROUGH = 0.25  # In log depth: so far behind a Gaussian, another view's surface contradicts it.
CONTRADICTED_OPACITY = 0.1
OUTLINE_PIXELS = 3  # Sky this near to an outline contradicts nothing.
DEVIATION_PER_MEAN_ERROR = 2**0.5  # Of a Laplace density.


def splat_photos(
    network: MVSplat, capture: Capture, evidence: Evidence, colors: Iterable[Float[Tensor, "height width 3"]]
) -> tuple[Capture, Evidence, Gaussians]:
    """The capture with notes on what could not be matched, its evidence with MVSplat's depth, and Gaussians.

    `colors` are the photos in the scene's exposure.
    """
    views, cameras = capture.views, [view.camera for view in capture.views]
    if len(views) < 2:
        raise ScubeError(
            f"MVSplat measures depth between photos, and {views[0].name} is the only one: add another that "
            "overlaps it from a step aside, or use the method scube."
        )
    neighbours = choose_neighbours(cameras)
    predictions = list(map(_set_back, match_views(network, views, neighbours, range(len(views)))))
    splatted = map(_splat_photo, views, _faded(predictions, evidence, neighbours), evidence, colors)
    evidence, parts = zip(*splatted, strict=True)
    for tile in lay_tiles(cameras):
        for part in tile.pick(parts):
            part.midground.logical_and_(~grid_contains(tile.origin_m.to(part.means_m.device), part.means_m))
    capture = replace(capture, assumptions=(*capture.assumptions, *_notes(views)))
    return capture, evidence, Gaussians.concatenate(parts)


def _set_back(prediction: Prediction) -> Prediction:
    doubt = (prediction.depth_spread - SURE_SPREAD).clamp(0, 1)
    return replace(prediction, depth_m=prediction.depth_m * (SETBACK * doubt).exp())


def _faded(predictions: Sequence[Prediction], evidence: Evidence, neighbours: Neighbours) -> list[Prediction]:
    """Fade the pixels through which a neighbour sees the sky, or a surface that it is surer of."""
    sights = []
    for prediction, maps in zip(predictions, evidence, strict=True):
        solid = dilate(resize(1 - maps.sky, *prediction.depth_m.shape), OUTLINE_PIXELS)
        sights.append(torch.stack([prediction.depth_m, prediction.depth_spread, solid], dim=-1))
    opacities = [prediction.opacities for prediction in predictions]
    pairs = {(index, other) for index, others in enumerate(neighbours) for other in others}
    for index, other in sorted(pairs | {pair[::-1] for pair in pairs}):
        ours, camera = predictions[index], predictions[other].camera
        pixels, depth_m = camera.project(ours.camera.unproject(ours.depth_m))
        their_depth_m, spread, solid = sample(sights[other], pixels).unbind(-1)
        beyond = ((their_depth_m / depth_m).log() > SEEN_THROUGH) & (spread < ours.depth_spread)
        contradicted = camera.contains(pixels, depth_m) & (beyond | (solid < 0.5))
        opacities[index] = opacities[index] * torch.where(contradicted, CONTRADICTED_OPACITY, 1)
    return [replace(one, opacities=faded) for one, faded in zip(predictions, opacities, strict=True)]


def _splat_photo(
    view: View, prediction: Prediction, maps: ViewEvidence, colors: Float[Tensor, "height width 3"]
) -> tuple[ViewEvidence, Gaussians]:
    size, camera = view.valid.shape, view.camera.to(colors.device)
    farthest_m = MIDGROUND_RANGE_M / camera.local_rays().norm(dim=-1)
    valid = view.valid.to(colors.device)
    enlarged = replace(
        prediction,
        camera=camera,
        depth_m=(1 / resize(1 / prediction.depth_m, *size)).minimum(farthest_m),
        opacities=resize(prediction.opacities, *size) * (1 - maps.sky) * valid,
        splats=resize(prediction.splats.float(), *size),
    )
    # What is mostly sky is mostly twigs.
    labels = maps.labels.masked_fill(maps.labels == Label.SKY, Label.VEGETATION).flatten()
    gaussians = replace(pixel_gaussians(enlarged, colors), labels=labels)
    spread = DEVIATION_PER_MEAN_ERROR * resize(prediction.depth_spread, *size)
    maps = replace(maps, depth_m=enlarged.depth_m, depth_spread=spread, owned=valid)
    return maps, gaussians[gaussians.opacities > LEAST_OPACITY]


def _notes(views: Sequence[View]) -> list[str]:
    neighbours = choose_neighbours([view.camera for view in views], GOOD_WORTH)
    names = [view.name for view, others in zip(views, neighbours, strict=True) if not others]
    if not names:
        return []
    return [
        f"No other photo shows much of {', '.join(names)} from another place, so MVSplat had to guess most "
        "of the depth there. The method scube does that better."
    ]
