"""The sky panorama: what the photos show of it, carried on all round.

Under the horizon it holds the ground's colours, so that gaps in the street show road rather than sky.
"""

from collections.abc import Sequence

import torch
from jaxtyping import Float
from torch import Tensor

from scube.appearance.layers import Layers, burnt_out
from scube.core.sky import Sky, panorama_directions, texel_directions
from scube.nn.images import blur, dilate, fill, resize, sample

PANORAMA_HEIGHT = 1024
SKETCH_HEIGHT = 128  # Unseen parts are filled in at this size.
FEATHER = 0.025  # A photo's sky fades out over this share of the picture, towards its border.
HORIZON_BLEND = 0.02  # The sky turns into ground over this much of the sine of the elevation.
PLAIN_SKY = (0.72, 0.78, 0.85)  # For captures that show none.


def paint_sky(photos: Sequence[Layers]) -> Sky:
    """The panorama of photos whose exposures are already matched."""
    device = photos[0].image.device
    sketch_directions = panorama_directions(SKETCH_HEIGHT).to(device)
    plain = sketch_directions.new_tensor(PLAIN_SKY).expand_as(sketch_directions)
    sky = _sketch([(photo, photo.pure_sky) for photo in photos], sketch_directions, plain)
    ground = _sketch([(photo, photo.ground) for photo in photos], sketch_directions, sky)
    above = (sketch_directions[..., 2:] / HORIZON_BLEND).clamp(-1, 1) / 2 + 0.5
    panorama = resize(
        torch.lerp(blur(ground, 1), sky, above), PANORAMA_HEIGHT, 2 * PANORAMA_HEIGHT
    ).contiguous()

    # The brightest photo goes on top, as any error would show most in it.
    for photo in sorted(photos, key=lambda photo: float(photo.exposure.mean())):
        _paint_detail(panorama, photo, sketch_directions)
    return Sky(panorama.clamp_(min=0).half())


def _sketch(
    photos: Sequence[tuple[Layers, Float[Tensor, "row column"]]],
    directions: Float[Tensor, "height width 3"],
    otherwise: Float[Tensor, "height width 3"],
) -> Float[Tensor, "height width 3"]:
    """A small, complete panorama of the weighted pixels of some photos, or `otherwise` if there are none."""
    sums = directions.new_zeros(*directions.shape[:2], 4)
    for photo, weights in photos:
        camera, image = photo.camera, photo.image
        weighted = torch.cat([image * weights[..., None], weights[..., None]], dim=-1)
        small = camera.resized(
            *(max(2, round(side * SKETCH_HEIGHT / (3 * camera.fx))) for side in (camera.width, camera.height))
        )
        pixels, depth = small.project(camera.position + directions)
        sums += (
            sample(resize(weighted, small.height, small.width), pixels)
            * small.contains(pixels, depth)[..., None]
        )
    weights = sums[..., 3].clamp(max=1)
    if not weights.any():
        return otherwise
    colors = sums[..., :3] / sums[..., 3:].clamp(min=1e-6)

    # A sky varies with height more than with heading: each ring has its own mean, and the rest fades out.
    ring_weights = weights.sum(1, keepdim=True)
    rings = (colors * weights[..., None]).sum(1, keepdim=True) / ring_weights[..., None].clamp(min=1e-6)
    rings = blur(fill(rings, (ring_weights / 30).clamp(max=1)), 3)
    width = directions.shape[1]
    wrapped = fill(
        (colors - rings).repeat(1, 2, 1).roll(width // 2, 1), weights.repeat(1, 2).roll(width // 2, 1)
    )
    towards_poles = directions[..., 2:].abs() ** 4
    return rings + wrapped[:, width // 2 : -width // 2] * torch.maximum(1 - towards_poles, weights[..., None])


def _paint_detail(
    panorama: Float[Tensor, "height width 3"], photo: Layers, sketch_directions: Float[Tensor, "row column 3"]
) -> None:
    """Lay a photo's sky over the sketch, at full resolution."""
    camera, enlargement = photo.camera, len(panorama) // len(sketch_directions)
    small = -(-camera.height // 8), -(-camera.width // 8)
    near_sky = (blur(resize(photo.pure_sky, *small), 2) * 8).clamp(max=1)

    def weights_along(directions: Tensor) -> tuple[Tensor, Tensor]:
        pixels, depth = camera.project(camera.position + directions)
        shares = pixels / pixels.new_tensor([camera.width, camera.height])
        inside = (shares.minimum(1 - shares).amin(-1) / FEATHER).clamp(0, 1) * (depth > 0)
        return pixels, inside * sample(near_sky, shares * shares.new_tensor(small[::-1]))

    touched = dilate(weights_along(sketch_directions)[1], 1) > 0
    rows, columns = (touched.any(axis).repeat_interleave(enlargement).nonzero()[:, 0] for axis in (1, 0))
    if len(rows):
        pixels, weights = weights_along(texel_directions(len(panorama), rows, columns))
        patch = rows[:, None], columns
        under, colors = panorama[patch], sample(photo.behind, pixels)
        # A burnt-out pixel says only that the sky is at least that bright.
        colors = torch.lerp(colors, colors.maximum(under), burnt_out(colors * photo.exposure))
        panorama[patch] = torch.lerp(under, colors, weights[..., None])
