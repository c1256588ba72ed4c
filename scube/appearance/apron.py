"""The apron: the seen ground's texture, carried on a little way under the camera and behind things.

Imagined ground has one colour for each coarse voxel, so cobbles and markings would end in a hard line where
the photo does. They are mirrored across that line instead, and fade into the imagined colour.
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from jaxtyping import Bool, Float, Int64
from scipy import ndimage
from torch import Tensor

from scube.appearance.imagined import in_front, nearest_rows
from scube.core.camera import Camera
from scube.core.evidence import Evidence
from scube.core.gaussians import Gaussians
from scube.core.labels import is_ground
from scube.nn.images import blur, dilate, fill, plot
from scube.nn.plan import Plan

TEXEL_M = 0.06
RANGE_M = 13.0  # From the cameras. Farther off, the seen ground is itself a smear.
WIDTH_M = 3.5
SINK_M = 0.02  # Under the seen ground.
SIGMAS, OPACITY = (0.7, 0.7, 0.15), 0.9  # The first in texels.
RIM_TEXELS = 2  # The last of the seen ground holds the feet and the shadows of what hides the rest.


def with_apron(
    imagined: Gaussians, seen: Gaussians, cameras: Sequence[Camera], evidence: Evidence, plan: Plan
) -> Gaussians:
    """The imagined Gaussians, with fine ones in place of their ground wherever it borders the seen ground."""
    on_ground, positions_m = is_ground(imagined.labels), torch.stack([one.position[:2] for one in cameras])
    # Farther along a drive, earlier photos show the ground under the camera.
    positions_m = positions_m[(positions_m - positions_m[0]).norm(dim=1) < RANGE_M]
    near = seen[is_ground(seen.labels) & (torch.cdist(seen.means_m[:, :2], positions_m).amin(1) < RANGE_M)]
    corner_m = positions_m.amin(0) - RANGE_M
    maps, known = _from_above(near, corner_m, positions_m.amax(0) + RANGE_M + TEXEL_M)
    if not known.any() or not on_ground.any():
        return imagined

    texels, mirrored, distances_m = _mirror(known)
    places_m, ground = F.pad(corner_m + (texels + 0.5) * TEXEL_M, (0, 1)), imagined[on_ground]
    borrowed = torch.cat([maps[tuple(mirrored.T)][:, :3], maps[tuple(texels.T)][:, 3:] - SINK_M], dim=1)
    plain = plan.read(fill(*plan.draw(ground.means_m, _colors_and_heights(ground))), places_m)
    colors, places_m[:, 2:] = borrowed.lerp(plain, (distances_m / WIDTH_M)[:, None]).split([3, 1], dim=1)
    apron = Gaussians(
        means_m=places_m,
        scales_m=TEXEL_M * colors.new_tensor(SIGMAS).repeat(len(colors), 1),
        rotations_wxyz=colors.new_tensor([1, 0, 0, 0]).repeat(len(colors), 1),
        opacities=torch.full_like(distances_m, OPACITY),
        colors=colors,
        labels=ground.labels[nearest_rows(ground.means_m, places_m)],
        seen=torch.zeros_like(distances_m, dtype=torch.bool),
        midground=torch.zeros_like(distances_m, dtype=torch.bool),
    )
    kept = torch.cdist(places_m[:, :2], positions_m).amin(1) < RANGE_M
    for camera, shown in zip(cameras, evidence, strict=True):
        kept &= ~in_front(places_m, camera, shown.depth_m * shown.owned)
    apron = apron[kept]

    # Gaussians are drawn in the order of their centres, so broad ones would veil even what lies on them.
    under_apron = dilate(plan.tops(apron.means_m)[1], 1)
    closed = plan.tops(torch.cat([apron.means_m, near.means_m]))[1]
    replaced = plan.read(under_apron * (1 - dilate(1 - closed, 1)), imagined.means_m) > 0.5
    return Gaussians.concatenate([imagined[~(on_ground & replaced)], apron])


def _colors_and_heights(ground: Gaussians) -> Float[Tensor, "gaussian 4"]:
    return torch.cat([ground.colors, ground.means_m[:, 2:]], dim=1)


def _from_above(
    ground: Gaussians, least_m: Float[Tensor, "2"], most_m: Float[Tensor, "2"]
) -> tuple[Float[Tensor, "x y 4"], Bool[Tensor, "x y"]]:
    """Maps of the ground's colour and height, and of where it was well seen."""
    texels = ((ground.means_m[:, :2] - least_m) / TEXEL_M).long()
    size = ((most_m - least_m) / TEXEL_M).ceil().long().tolist()
    maps, drawn = plot(texels, _colors_and_heights(ground), size)
    return fill(maps, drawn), dilate(1 - dilate(drawn, 2), 2 + RIM_TEXELS) == 0


def _mirror(
    known: Bool[Tensor, "x y"],
) -> tuple[Int64[Tensor, "texel 2"], Int64[Tensor, "texel 2"], Float[Tensor, " texel"]]:
    """The unknown texels near known ones, their images across the nearest, and their distances from it."""
    distances, nearest = (
        torch.from_numpy(one).to(known.device)
        for one in ndimage.distance_transform_edt(~known.cpu().numpy(), return_indices=True)
    )
    near = ~known & (distances * TEXEL_M < WIDTH_M)
    texels = near.nonzero()
    # Smoothed, or the steps of a slanting border would tear the image.
    mirrored = (
        (2 * blur(nearest.movedim(0, -1).float(), 6)[near] - texels)
        .long()
        .clamp(min=0)
        .minimum(texels.new_tensor(known.shape) - 1)
    )
    return texels, mirrored, distances[near].float() * TEXEL_M
