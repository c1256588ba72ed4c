"""Flat Gaussians laid on the surface that a photo shows: one a pixel, or one a block where all is plain."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from jaxtyping import Float, Int64
from torch import Tensor

from scube.core.camera import Camera
from scube.core.labels import is_ground
from scube.nn.images import blur, dilate

SIGMA_PIXELS = 0.58  # Narrower is sharper, but lets the background through when one steps closer.
THICKNESS = 1.0  # Against its width, so that a surface seen edge-on does not vanish.
# The most that depth may change per unit of sideways travel. Only the ground is truly seen so flat.
STEEPEST_GROUND, STEEPEST_OTHER = 40.0, 5.0
BLOCK_SIZES = (4, 2)
PLAIN_COLOR = 0.016  # A block is plain when blurring changes none of its pixels by more than this.
PLAIN_DEPTH = 0.01


@dataclass(frozen=True, eq=False)
class Blocks:
    """Squares of pixels that get one Gaussian each."""

    corners: Int64[Tensor, "block 2"]  # Row and column of the top left pixel.
    sizes: Int64[Tensor, " block"]

    @property
    def centres(self) -> Float[Tensor, "block 2"]:
        """As (x, y)."""
        return self.corners.flip(-1) + self.sizes[:, None] / 2


def split_into_blocks(
    image: Float[Tensor, "height width 3"],
    depth_m: Float[Tensor, "height width"],
    opacity: Float[Tensor, "height width"],
) -> Blocks:
    """Cover the pixels that have any opacity, with blocks as large as their detail allows."""
    bend = (blur(1 / depth_m, 1) * depth_m - 1).abs() / PLAIN_DEPTH
    remaining, corners, sizes = opacity > 0, [], []
    for size in BLOCK_SIZES:
        detail = (blur(image, size // 2) - image).abs().amax(-1) / PLAIN_COLOR
        # A large Gaussian spills over its block, so its surroundings must be plain too.
        rough = dilate(((detail > 1) | (bend > 1) | (opacity < 1)).float(), size // 2)
        plain = F.max_pool2d(rough.maximum(~remaining)[None], size)[0] == 0
        corners.append(plain.nonzero() * size)
        sizes.append(torch.full_like(corners[-1][:, 0], size))
        taken = plain.repeat_interleave(size, 0).repeat_interleave(size, 1)
        remaining[: taken.shape[0], : taken.shape[1]] &= ~taken
    corners.append(remaining.nonzero())
    sizes.append(torch.ones_like(corners[-1][:, 0]))
    return Blocks(torch.cat(corners), torch.cat(sizes))


def surface_slopes(
    depth_m: Float[Tensor, "height width"], labels: Tensor, camera: Camera
) -> Float[Tensor, "height width 2"]:
    """The change of log depth per pixel, across and down, taken on the side away from any edge."""
    log_depth = F.pad(depth_m.log()[None], (1, 1, 1, 1), mode="replicate")[0]
    across, down = log_depth[1:-1].diff(dim=1), log_depth[:, 1:-1].diff(dim=0)
    before, after = torch.stack([across[:, :-1], down[:-1]], -1), torch.stack([across[:, 1:], down[1:]], -1)
    slopes = before.where(before.abs() < after.abs(), after)
    steepest = torch.where(is_ground(labels), STEEPEST_GROUND, STEEPEST_OTHER)[..., None] / camera.fx
    return slopes.clamp(-steepest, steepest)


def surfel_shapes(
    camera: Camera,
    offsets_m: Float[Tensor, "block 3"],
    slopes: Float[Tensor, "block 2"],
    widths_px: Float[Tensor, " block"],
) -> tuple[Float[Tensor, "block 3"], Float[Tensor, "block 4"]]:
    """Scales and rotations of Gaussians that lie in the surface and look round from the camera.

    `offsets_m` run from the camera to each Gaussian. Its second axis is square to that ray.
    """
    offsets_m, slopes = offsets_m.T.contiguous(), slopes.T
    depth_m, ray = camera.forward @ offsets_m, _unit(offsets_m)
    across = camera.rotation[:, :1] / camera.fx + offsets_m / depth_m * slopes[0]
    down = camera.rotation[:, 1:2] / camera.fy + offsets_m / depth_m * slopes[1]
    normal = _unit(_cross(across, down))
    # The level direction breaks the tie where a surface faces the camera squarely.
    level = _unit(_cross(ray, normal + 1e-4 * camera.rotation[:, 1:2]))
    sideways = _cross(level, ray)
    footprint_m = SIGMA_PIXELS * widths_px * depth_m / camera.fx
    widths_m = footprint_m * (1 - (camera.forward @ torch.stack([sideways, level])).square()).sqrt()
    receding = sideways - ray * (normal * sideways).sum(0) / (normal * ray).sum(0)
    length = receding.square().sum(0).sqrt()
    flat_m = torch.stack([widths_m[0] * length, widths_m[1], torch.zeros_like(length)], dim=1)
    return thickened(flat_m, _quaternions(receding / length, level), ray.T, THICKNESS * footprint_m)


def thickened(
    scales_m: Float[Tensor, "block 3"],
    rotations_wxyz: Float[Tensor, "block 4"],
    rays: Float[Tensor, "block 3"],
    thickness_m: Float[Tensor, " block"],
) -> tuple[Float[Tensor, "block 3"], Float[Tensor, "block 4"]]:
    """Spread surfels along their unit rays. Their own photo cannot tell, and from aside they close up.

    The ray lies in the plane of the first and third axes, so this is an ellipse turned about the second.
    """
    w, x, y, z = rotations_wxyz.T.contiguous()
    ray_x, ray_y, ray_z = rays.T * thickness_m
    first = ray_x * (1 - 2 * (y * y + z * z)) + 2 * (ray_y * (x * y + w * z) + ray_z * (x * z - w * y))
    third = ray_z * (1 - 2 * (x * x + y * y)) + 2 * (ray_x * (x * z + w * y) + ray_y * (y * z - w * x))
    first_m, second_m, third_m = scales_m.T
    a, b, c = first_m**2 + first**2, first * third, third_m**2 + third**2
    # The small constant keeps gradients finite where the ellipse is a circle.
    stretch, skew = (a - c) / (a + c) + 1e-4, 2 * b / (a + c)
    longer = (a + c) * (1 + torch.hypot(stretch, skew)) / 2
    determinant = (first_m * third) ** 2 + third_m**2 * a
    half_turn = torch.atan2(-skew, stretch) / 4
    cos, sin = half_turn.cos(), half_turn.sin()
    turned = [w * cos - y * sin, x * cos - z * sin, y * cos + w * sin, z * cos + x * sin]
    return torch.stack([longer.sqrt(), second_m, (determinant / longer).sqrt()], 1), torch.stack(turned, 1)


def _cross(a: Float[Tensor, "3 block"], b: Float[Tensor, "3 block"]) -> Float[Tensor, "3 block"]:
    """Several times faster than torch's own, with the components in rows."""
    return torch.stack([a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]])


def _unit(vectors: Float[Tensor, "3 block"]) -> Float[Tensor, "3 block"]:
    return vectors * vectors.square().sum(0).rsqrt()


def _quaternions(x: Float[Tensor, "3 block"], y: Float[Tensor, "3 block"]) -> Float[Tensor, "block 4"]:
    """wxyz of the frames with these first two axes, or of the same frames turned half round an axis.

    A Gaussian looks the same after such a turn, so the one with the largest w is taken: it divides safely.
    """
    z = _cross(x, y)
    flip_x = torch.where(x[0] + (y[1] + z[2]).abs() >= (y[1] - z[2]).abs() - x[0], 1.0, -1.0)
    flip_y = torch.where(y[1] + flip_x * z[2] >= 0, 1.0, -1.0)
    x, y, z = x * flip_x, y * flip_y, z * (flip_x * flip_y)
    unscaled = torch.stack([1 + x[0] + y[1] + z[2], y[2] - z[1], z[0] - x[2], x[1] - y[0]], dim=-1)
    return unscaled / (2 * unscaled[:, :1].sqrt())
