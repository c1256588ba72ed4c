"""How alike two pictures are, with gradients."""

import torch
import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor

Picture = Float[Tensor, "height width 3"]

SSIM_MARGIN, SSIM_SIGMA = 5, 1.5  # An 11-pixel Gaussian window.
SSIM_SHARE = 0.2


def structural_similarity(picture: Picture, truth: Picture) -> Float[Tensor, "row column"]:
    """SSIM around each pixel that lies `SSIM_MARGIN` or more from the border."""
    steps = torch.arange(-SSIM_MARGIN, SSIM_MARGIN + 1, device=picture.device)
    window = (-(steps**2) / (2 * SSIM_SIGMA**2)).softmax(0)
    moments = torch.cat([picture, truth, picture**2 + truth**2, picture * truth], dim=-1)[None].movedim(-1, 1)
    for shape in ((-1, 1), (1, -1)):
        moments = F.conv2d(moments, window.view(1, 1, *shape).expand(12, -1, -1, -1), groups=12)
    x, y, squares, xy = moments[0].split(3)
    brightness = (2 * x * y + 0.01**2) / (x * x + y * y + 0.01**2)
    structure = (2 * (xy - x * y) + 0.03**2) / (squares - x * x - y * y + 0.03**2)
    return (brightness * structure).mean(0)


def photo_loss(picture: Picture, truth: Picture, weights: Float[Tensor, "height width"]) -> Float[Tensor, ""]:
    """The blend of L1 and SSIM that Gaussians are usually fitted with."""
    picture = truth.lerp(picture, weights[..., None])
    dissimilarity = 1 - structural_similarity(picture, truth).mean()
    return (1 - SSIM_SHARE) * (picture - truth).abs().mean() + SSIM_SHARE * dissimilarity
