"""Class maps: for each pixel, the class that shows most."""

from dataclasses import replace

import torch
import torch.nn.functional as F
from jaxtyping import UInt8
from torch import Tensor

from scube.core.camera import Camera
from scube.core.labels import Label
from scube.core.scene import SceneData
from scube.core.sky import Sky
from scube.render.view import BACKDROP_SRGB, SceneRenderer


class ClassRenderer:
    """Draws the classes three at a time as red, green and blue, so that they follow a picture's rules."""

    def __init__(self, scene: SceneData, device: torch.device | str = "cpu") -> None:
        surfaces = F.one_hot(scene.gaussians.labels.long(), len(Label))[:, Label.SKY + 1 :].float()
        plain = replace(scene, sky=Sky(torch.tensor(BACKDROP_SRGB).expand(1, 2, 3)))
        self._renderers = [
            SceneRenderer(
                replace(plain, gaussians=replace(scene.gaussians, colors=three.contiguous())), device
            )
            for three in surfaces.split(3, dim=1)
        ]

    def render(self, camera: Camera) -> UInt8[Tensor, "height width"]:
        """Each pixel's `Label`, on the CPU. It is the sky wherever the picture has no depth."""
        frames = [renderer.render(camera) for renderer in self._renderers]
        background = (1 - frames[0].alpha[..., None]) * frames[0].image.new_tensor(BACKDROP_SRGB)
        labels = Label.SKY + 1 + torch.cat([frame.image - background for frame in frames], dim=-1).argmax(-1)
        return labels.masked_fill(frames[0].depth_m.isinf(), Label.SKY).byte().cpu()
