"""Whether a scene from a file holds together. Kernels trust their arrays, and a checksum can be forged."""

from dataclasses import fields

from jaxtyping import AbstractArray, jaxtyped

from scube.core.evidence import vehicles_of
from scube.core.labels import Label
from scube.core.scene import SceneData

FARTHEST_M = 1e5


def is_sound(scene: SceneData) -> bool:
    views, gaussians = scene.capture.views, scene.gaussians
    wholes = [scene, scene.capture, scene.voxels, gaussians, scene.sky]
    labels = [gaussians.labels, scene.voxels.labels, *(maps.labels for maps in scene.evidence)]
    return (
        0 < len(views) == len(scene.evidence) == len(scene.exposures)
        and all(_shapes_agree(whole) for whole in wholes)
        and all(
            _shapes_agree(view, view.camera, maps) for view, maps in zip(views, scene.evidence, strict=True)
        )
        and all(view.valid.shape == (view.camera.height, view.camera.width) for view in views)
        and all((values < len(Label)).all() for values in labels)
        and all((metres.abs() < FARTHEST_M).all() for metres in (gaussians.means_m, gaussians.scales_m))
        and all(vehicle.is_plausible for vehicle in vehicles_of(scene.evidence))
    )


def _shapes_agree(*parts: object) -> bool:
    """Whether the dataclasses' tensors fit their annotations, with one size for each name of an axis."""
    with jaxtyped("context"):  # type: ignore[attr-defined]
        return all(
            isinstance(getattr(part, field.name), field.type)
            for part in parts
            for field in fields(part)  # type: ignore[arg-type]
            if isinstance(field.type, type) and issubclass(field.type, AbstractArray)
        )
