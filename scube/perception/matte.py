"""The sky matte, sharp to the pixel.

The decoder knows where the sky is to within a cell or two. Near that outline, a small network decides
each pixel by comparing its colour with the sky's and the foreground's around it. It sees one pixel at a
time, so it works at any resolution and costs nothing away from the outline.
"""

from dataclasses import dataclass

import torch
from jaxtyping import Bool, Float, Int64
from torch import Tensor, nn

from scube.core.labels import Label
from scube.nn.images import blur, dilate, fill, resize, sample
from scube.nn.network import Network

FEATURES = 24
OUTLINE_CELLS = 3  # The decoder's outline is at most this far off.
GAP_CELLS = 12  # Gaps in a tree are looked for this far from any sky.
GLOW_FROM, GLOW_TO = 0.2, 0.95  # On the way from the foreground's colour to the sky's.
SURELY_MIXED = 0.7  # Less far on that way, a pixel is not all sky...
PLAIN_CONTRAST = 0.2  # ...provided that the two colours differ by more than this.


@dataclass(frozen=True)
class MatteConfig:
    channels: int = 48


class Matte(Network):
    name = "sky_matte"
    config_type = MatteConfig

    def __init__(self, config: MatteConfig) -> None:
        super().__init__(config)
        width = config.channels
        self.layers = nn.Sequential(
            nn.Linear(FEATURES, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1)
        )

    def forward(self, features: Float[Tensor, "pixel feature"]) -> Float[Tensor, " pixel"]:
        """The logit of each pixel's share of sky."""
        return self.layers(features)[:, 0].float()

    def predict(
        self, image: Float[Tensor, "height width 3"], classes: Float[Tensor, "row column label"]
    ) -> Float[Tensor, "height width"]:
        """The matte of a photo, given its cells' class probabilities."""
        sky = resize(classes[..., Label.SKY], *image.shape[:2]).round()
        pixels = doubtful_pixels(image, classes).nonzero()
        features, least, most = describe_pixels(image, classes, pixels)
        # Stretching the sigmoid a little lets clear cases reach exactly 0 and 1.
        shares = (self(features).sigmoid() * 1.3 - 0.15).clamp(least, most)
        return sky.index_put(tuple(pixels.T), shares)


def doubtful_pixels(
    image: Float[Tensor, "height width 3"], classes: Float[Tensor, "row column label"]
) -> Bool[Tensor, "height width"]:
    """The pixels along the sky's outline, and those of trees near the sky."""
    sky = classes[..., Label.SKY]
    in_tree = (dilate(sky, GAP_CELLS) > 0.3) & (classes[..., Label.VEGETATION] > 0.2)
    near_sky, near_solid = dilate(sky, OUTLINE_CELLS) > 0.1, dilate(1 - sky, OUTLINE_CELLS) > 0.3
    return resize((near_sky & near_solid | in_tree).float(), *image.shape[:2]) > 0.5


def describe_pixels(
    image: Float[Tensor, "height width 3"],
    classes: Float[Tensor, "row column label"],
    pixels: Int64[Tensor, "pixel 2"],
) -> tuple[Float[Tensor, "pixel feature"], Float[Tensor, " pixel"], Float[Tensor, " pixel"]]:
    """For pixels given as (row, column), the network's input, and their least and most share of sky."""
    cells = resize(image, *classes.shape[:2])
    sky = classes[..., Label.SKY]
    sky_colors = fill(cells, (1 - dilate(1 - sky, 1)) ** 6)
    unlike_sky = ((cells - sky_colors).norm(dim=-1) * 3).clamp(0.05, 1)
    solid_colors = fill(cells, ((1 - sky) * unlike_sky) ** 4)
    hints = [blur(sky, 1), blur(sky, 3), blur(sky, 8)]
    hints += [blur(classes[..., label], 1) for label in (Label.VEGETATION, Label.BUILDING, Label.POLE)]
    maps = torch.cat([sky_colors, solid_colors, cells, torch.stack(hints, dim=-1)], dim=-1)
    where = (pixels.flip(-1) + 0.5) * (
        maps.new_tensor(maps.shape[:2]) / maps.new_tensor(image.shape[:2])
    ).flip(0)
    sky_color, solid_color, local_color, hint = sample(maps, where).split([3, 3, 3, len(hints)], dim=-1)

    color = image[pixels[:, 0], pixels[:, 1]]
    axis = sky_color - solid_color
    share = ((color - solid_color) * axis).sum(-1, keepdim=True) / (
        axis.square().sum(-1, keepdim=True) + 0.003
    )
    differences = [
        color - sky_color,
        color - solid_color,
        color - solid_color - share * axis,
        axis,
        color - local_color,
    ]
    distances = [(difference.norm(dim=-1, keepdim=True) + 0.02).log() / 2 + 1 for difference in differences]
    columns = [
        color * 2 - 1,
        sky_color * 2 - 1,
        4 * differences[0],
        2 * differences[1],
        2 * share.clamp(-1, 2) - 1,
    ]

    # A bright sky glows over twigs and leaf edges. Whatever they are, such pixels would make a white fringe.
    in_sky, near_sky, _, in_tree, _, on_pole = hint.unbind(-1)
    is_airy = (4 * (in_sky + in_tree + on_pole) - 2.6).clamp(0, 1)
    is_blue = (10 * (color[:, 2] - color[:, 0]) - 1).clamp(0, 1)  # Deep in a crown, white may be a wall.
    glows = (4 * sky_color.mean(-1) - 2).clamp(0, 1) * (10 * near_sky + is_blue).clamp(max=1) * is_airy
    least = glows * ((share[:, 0] - GLOW_FROM) / (GLOW_TO - GLOW_FROM)).clamp(0, 1)
    # Against a bluer sky than it has met, the network gives whole tree tops away.
    is_plain = (axis.norm(dim=-1) / PLAIN_CONTRAST - 1).clamp(0, 1)
    most = 1 - is_plain * (1 - share[:, 0] / SURELY_MIXED).clamp(0, 1)
    return torch.cat([*columns, *distances, hint * 2 - 1], dim=-1), least, most
