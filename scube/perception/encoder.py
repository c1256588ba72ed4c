"""The frozen DINOv2 encoder, which carries what we learn from few cameras over to all others."""

import math

import torch
from einops import rearrange
from jaxtyping import Float
from torch import Tensor, nn

from scube.core.camera import Camera
from scube.nn.device import fast_dtype
from scube.nn.hub import fetching

PATCH_PIXELS = 14
PATCHES_PER_PHOTO = 900  # Three photos then cost a third of an encoder pass, even in float32.
LAYERS = (4, 7, 10, 12)  # Early layers know where edges are; late ones know what things are.
IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)


def encoder_camera(camera: Camera) -> Camera:
    """The camera of a photo resized for the encoder: a fixed number of whole patches."""
    patch = math.sqrt(camera.width * camera.height / PATCHES_PER_PHOTO)
    columns, rows = (max(2, round(side / patch)) for side in (camera.width, camera.height))
    return camera.resized(columns * PATCH_PIXELS, rows * PATCH_PIXELS)


class Encoder(nn.Module):
    """Patch features of several layers, each normalised, side by side."""

    def __init__(self, model_id: str, device: torch.device) -> None:
        from transformers import Dinov2Model  # Takes seconds, which only this class should cost.

        super().__init__()
        with fetching(model_id):
            self.model = Dinov2Model.from_pretrained(model_id, use_safetensors=True)
        # Given a dtype, the loader would change the default of every thread while it works.
        self.model.to(device, fast_dtype(device)).requires_grad_(False)

    def forward(
        self, images: Float[Tensor, "photo 3 height width"]
    ) -> Float[Tensor, "photo feature row column"]:
        """Encode sRGB images from 0 to 1 whose sides are whole patches."""
        mean, std = (images.new_tensor(values)[:, None, None] for values in (IMAGENET_MEAN, IMAGENET_STD))
        states = self.model(
            ((images - mean) / std).to(self.model.dtype), output_hidden_states=True
        ).hidden_states
        patches = [
            nn.functional.layer_norm(states[layer][:, 1:], states[layer].shape[-1:]) for layer in LAYERS
        ]
        rows = images.shape[2] // PATCH_PIXELS
        return rearrange(
            torch.cat(patches, -1), "photo (row column) feature -> photo feature row column", row=rows
        )


def feature_distance(first: Float[Tensor, "photo feature row column"], second: Tensor) -> Float[Tensor, ""]:
    """How unlike two encoded pictures look: one less the cosine of their features, over all patches."""
    return 1 - torch.cosine_similarity(first.float(), second.float(), dim=1).mean()
