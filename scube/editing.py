"""Editing a finished scene. A scene remembers its edits, so that completing it again does not undo them."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import torch
from jaxtyping import Bool, Float
from torch import Tensor

from scube.core.errors import ScubeError
from scube.core.gaussians import Gaussians
from scube.core.labels import Label
from scube.export.world import scene_to_world, transformed
from scube.models import load_models
from scube.nn.images import dilate, sample
from scube.pipeline import check_choices, raise_scene
from scube.scene import PathLike, Scene, load

REMOVABLE = {"vehicles": Label.VEHICLE, "people": Label.PERSON}
RIM_SHARE = 0.006  # Of a photo's width. Outlines are inexact, and would leave a ghost of each thing.
OWN_DEPTH = 0.1  # In log depth: a Gaussian this near to a pixel's surface comes from that pixel.


@torch.no_grad()
def edit(
    scene: Scene | PathLike,
    *,
    remove: str | Collection[str] = (),
    crop: Sequence[float] | None = None,
    seed: int | None = None,
    device: str | None = None,
) -> Scene:
    """A new scene: without some of `REMOVABLE`, cut to a box, or completed again with another seed.

    The box is its least x, y and z and then its greatest, in world.
    """
    scene = scene if isinstance(scene, Scene) else load(scene)
    before, names = scene.provenance, [remove] if isinstance(remove, str) else list(remove)
    if unknown := [name for name in names if name not in REMOVABLE]:
        raise ScubeError(f"'{unknown[0]}' cannot be removed: choose {' or '.join(REMOVABLE)}.")
    if crop is not None and (len(crop) != 6 or not all(crop[axis] < crop[axis + 3] for axis in range(3))):
        raise ScubeError("A crop is six numbers: the least x, y and z, and then the greatest.")

    # A preview has no ground behind what is removed.
    if seed is not None or (names and before.quality == "preview"):
        quality, seed = (
            "best" if before.quality == "best" else "standard",
            before.seed if seed is None else seed,
        )
        check_choices(seed=seed)
        scene = raise_scene(scene.capture, scene.evidence, load_models(device), quality, seed)
    removed = tuple(dict.fromkeys([*before.removed, *names]))
    crops = (*before.crops, tuple(map(float, crop))) if crop is not None else before.crops
    for name in removed:
        scene = _without(scene, REMOVABLE[name])
    for box in crops:
        scene = _cropped(scene, box)
    now = scene.provenance
    history = replace(before, quality=now.quality, seed=now.seed, device=now.device, seconds=now.seconds)
    return replace(scene, provenance=replace(history, removed=removed, crops=crops))


def _without(scene: Scene, label: Label) -> Scene:
    gaussians = scene.gaussians
    # The backing has the class of what hides it, and the colour of what lies behind that.
    is_backing, labelled = gaussians.midground & ~gaussians.seen, gaussians.labels == label
    gaussians = replace(gaussians, labels=gaussians.labels.masked_fill(labelled, Label.OTHER))
    gone = labelled & ~is_backing | _on_rim(gaussians, scene, label)
    return replace(scene, gaussians=gaussians[~gone], voxels=scene.voxels[scene.voxels.labels != label])


def _on_rim(gaussians: Gaussians, scene: Scene, label: Label) -> Bool[Tensor, " gaussian"]:
    on_rim = torch.zeros_like(gaussians.seen)
    for view, maps in zip(scene.capture.views, scene.evidence, strict=True):
        rim = dilate((maps.labels == label).float(), round(RIM_SHARE * view.camera.width)) * maps.owned
        pixels, depth_m = view.camera.project(gaussians.means_m)
        rows = (view.camera.contains(pixels, depth_m) & gaussians.seen).nonzero()[:, 0]
        near_thing, surface_m = sample(torch.stack([rim, maps.depth_m], dim=-1), pixels[rows]).T
        on_rim[rows] |= (near_thing > 0.5) & ((depth_m[rows] / surface_m).log().abs() < OWN_DEPTH)
    return on_rim


def _cropped(scene: Scene, box: Sequence[float]) -> Scene:
    to_world, (least, most) = (
        scene_to_world(scene.capture)[0],
        torch.tensor(box, dtype=torch.float64).chunk(2),
    )

    def inside(points_m: Float[Tensor, "point 3"]) -> Bool[Tensor, " point"]:
        points = transformed(points_m, to_world)
        return ((points >= least) & (points <= most)).all(1)

    gaussians = scene.gaussians[inside(scene.gaussians.means_m)]
    if not len(gaussians):
        raise ScubeError("Nothing of the scene lies inside the crop; cameras.json shows where it is.")
    return replace(scene, gaussians=gaussians, voxels=scene.voxels[inside(scene.voxels.centers_m)])
