"""Editing a finished scene. A scene remembers its edits, so that completing it again does not undo them."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import torch
from jaxtyping import Bool, Float
from torch import Tensor

from scube.appearance.backing import back_gaps
from scube.appearance.layers import separate
from scube.core.capture import View
from scube.core.errors import ScubeError
from scube.core.evidence import ViewEvidence
from scube.core.gaussians import Gaussians
from scube.core.labels import Label
from scube.export.world import scene_to_world, transformed
from scube.models import load_models
from scube.nn.images import dilate, fill, sample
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
    if not (labelled := gaussians.labels == label).any():
        return scene
    photos = zip(scene.capture.views, scene.evidence, scene.exposures, strict=True)
    backings = [_backing_without(label, *photo) for photo in photos]
    gaussians = Gaussians.concatenate([gaussians[~(labelled | _on_rim(gaussians, scene, label))], *backings])
    return replace(scene, gaussians=gaussians, voxels=scene.voxels[scene.voxels.labels != label])


def _backing_without(label: Label, view: View, maps: ViewEvidence, exposure: Float[Tensor, "3"]) -> Gaussians:
    """The backing behind a class, made of what is around it. The old one may have a lorry's own colour."""
    photo, around = separate(view, maps, exposure), 1 - _with_rim(maps, label, 2 * RIM_SHARE)
    scenery = around * photo.opacity * (maps.labels < Label.VEHICLE)
    photo = replace(photo, front=fill(photo.front, scenery), opacity=fill(photo.opacity, around))
    backing = back_gaps(photo, replace(maps, depth_m=fill(maps.depth_m, scenery).clamp(min=maps.depth_m)))
    backing = backing[backing.labels == label]
    return replace(backing, labels=torch.full_like(backing.labels, Label.OTHER))


def _with_rim(maps: ViewEvidence, label: Label, share: float = RIM_SHARE) -> Float[Tensor, "height width"]:
    return dilate((maps.labels == label).float(), round(share * maps.labels.shape[1]))


def _on_rim(gaussians: Gaussians, scene: Scene, label: Label) -> Bool[Tensor, " gaussian"]:
    on_rim = torch.zeros_like(gaussians.seen)
    for view, maps in zip(scene.capture.views, scene.evidence, strict=True):
        rim = _with_rim(maps, label) * maps.owned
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
