"""The sky panorama: what the photos show of it, and the sky decoder's guess all round.

Under the horizon it holds the ground's colours, so that gaps in the street show road rather than sky.
"""

from collections.abc import Sequence

import torch
from jaxtyping import Float
from torch import Tensor

from scube.appearance.layers import Layers, burnt_out
from scube.appearance.sky_decoder import HEIGHT, Coverage, Panorama, SkyDecoder, fill_round, spread
from scube.core.camera import Camera
from scube.core.sky import Sky, panorama_directions, texel_directions
from scube.nn.images import blur, dilate, fill, resize, sample

PANORAMA_HEIGHT, MEETING_HEIGHT = 1024, 256
BEND_RESISTANCE = 0.002  # The weight of no change, which makes a bend die away from the photos.
FEATHER = 0.025  # A photo's sky fades out beyond its border, over this share of the picture.
RIM_PX = 2.5  # A photo's outermost pixels are often dark, and would be drawn out across the feather.
PLAIN_SKY = (0.72, 0.78, 0.85)  # For captures that show none.
LEAST_TEXELS = 0.5
# A burnt-out level is believed this much against one that another photo measured.
BURNT_OUT_TRUST = 0.01


def paint_sky(photos: Sequence[Layers], decoder: SkyDecoder) -> Sky:
    """The panorama of photos whose exposures are already matched."""
    directions = panorama_directions(HEIGHT).to(photos[0].image.device)
    above, below = directions.chunk(2)
    colors, seen = _gather([(photo, photo.pure_sky) for photo in photos], above)
    sky = decoder(colors, seen) if seen.sum() > LEAST_TEXELS else above.new_tensor(PLAIN_SKY).expand_as(above)
    colors, seen = _gather([(photo, photo.ground) for photo in photos], below)
    ground = blur(spread(colors, seen), 1) if seen.sum() > LEAST_TEXELS else sky.flip(0)

    guess = _meeting(_enlarged(torch.cat([sky, ground]), MEETING_HEIGHT), photos, directions)
    panorama = _enlarged(guess, PANORAMA_HEIGHT)
    _paint_details(panorama, photos, directions)
    return Sky(panorama.clamp_(min=0).half())


def _enlarged(panorama: Panorama, height: int) -> Panorama:
    """A column from the other side goes on at either end, so that enlarging leaves no seam."""
    zoom, wrapped = height // len(panorama), torch.cat([panorama[:, -1:], panorama, panorama[:, :1]], dim=1)
    return resize(wrapped, height, wrapped.shape[1] * zoom)[:, zoom:-zoom].contiguous()


def _meeting(guess: Panorama, photos: Sequence[Layers], directions: Tensor) -> Panorama:
    """The guess, bent to meet the photos' sky at their borders, which would otherwise show as a frame."""
    painted = guess.clone()
    cover = _paint_details(painted, photos, directions)
    rim = (cover > 0.3) * dilate((cover <= 0.3).float(), 1)
    misses = (painted - guess) * (rim / cover.clamp(min=0.3))[..., None]
    return guess + fill_round(misses, rim.clamp(min=BEND_RESISTANCE))


def _gather(
    photos: Sequence[tuple[Layers, Float[Tensor, "height width"]]], directions: Float[Tensor, "row column 3"]
) -> tuple[Panorama, Coverage]:
    """The mean of the photos' weighted pixels along each direction, and how much of it they cover."""
    gathered = []
    for photo, weights in photos:
        trust = 1 - (1 - BURNT_OUT_TRUST) * burnt_out(photo.image * photo.exposure)
        maps = [_least(photo.image, photo), photo.image, photo.image * trust, trust, photo.valid[..., None]]
        gathered.append(_along(torch.cat(maps, dim=-1) * weights[..., None], photo.camera, directions))
    least, most, totals, trusts, seen = torch.stack(gathered).split([3, 3, 3, 3, 1], dim=-1)
    # Where a channel is burnt out, it is carried in from where it is not, but no further than to white.
    means, trusts = totals.sum(0) / trusts.sum(0).clamp(min=1e-6), trusts.sum(0).clamp(max=1)
    colors = torch.stack([fill(means[..., channel], trusts[..., channel]) for channel in range(3)], dim=-1)
    bounds = ((bound / seen.clamp(min=1e-6)).amax(0) for bound in (least, most))
    return colors.clamp(*bounds), seen.sum(0)[..., 0].clamp(max=1)


def _least(colors: Float[Tensor, "*pixel 3"], photo: Layers) -> Float[Tensor, "*pixel 3"]:
    """A burnt-out pixel says only that the sky is at least this bright."""
    return colors.minimum(1 / photo.exposure)


def _along(maps: Float[Tensor, "height width channel"], camera: Camera, directions: Tensor) -> Tensor:
    """A photo's maps, averaged over texels of the small panorama. They are 0 outside it."""
    sides = (max(2, round(side * HEIGHT / (3 * camera.fx))) for side in (camera.width, camera.height))
    small = camera.resized(*sides)
    pixels, depth = small.project(camera.position + directions)
    return sample(resize(maps, small.height, small.width), pixels) * small.contains(pixels, depth)[..., None]


def _paint_details(panorama: Panorama, photos: Sequence[Layers], directions: Tensor) -> Coverage:
    """Lay the photos' sky over the panorama, each faded into those beside it. Return what they cover."""
    claims, covers = torch.zeros_like(panorama[..., 0]), torch.zeros_like(panorama[..., 0])
    for photo in photos:
        _paint_detail(panorama, claims, covers, photo, directions)
    return covers


def _paint_detail(
    panorama: Panorama, claims: Coverage, covers: Coverage, photo: Layers, directions: Tensor
) -> None:
    camera = photo.camera
    small = -(-camera.height // 8), -(-camera.width // 8)
    near_sky = (blur(resize(photo.pure_sky, *small), 2) * 8).clamp(max=1)

    def look_along(directions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        pixels, depth = camera.project(camera.position + directions)
        shares = pixels / pixels.new_tensor([camera.width, camera.height])
        inset = (shares.minimum(1 - shares).amin(-1) + FEATHER).clamp(min=0) * (depth > 0)
        cover = (inset / FEATHER).clamp(max=1) * sample(near_sky, shares * shares.new_tensor(small[::-1]))
        return pixels, cover, cover * inset

    touched = dilate(look_along(directions)[1], 1) > 0
    zoom = len(panorama) // len(directions)
    rows, columns = (touched.any(axis).repeat_interleave(zoom).nonzero()[:, 0] for axis in (1, 0))
    if len(rows):
        pixels, cover, claim = look_along(texel_directions(len(panorama), rows, columns))
        patch = rows[:, None], columns
        pixels = pixels.clamp(min=RIM_PX).minimum(pixels.new_tensor([camera.width, camera.height]) - RIM_PX)
        under, colors = panorama[patch], sample(photo.behind, pixels)
        colors = colors.lerp(_least(colors, photo).maximum(under), burnt_out(colors * photo.exposure))
        claim = claim * photo.exposure.mean() ** 2  # An error shows more in a brighter photo.
        claims[patch] += claim
        covers[patch] = covers[patch].maximum(cover)
        panorama[patch] = under.lerp(colors, (cover * claim / claims[patch].clamp(min=1e-9))[..., None])
