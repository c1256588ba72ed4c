"""The check that a Hub model's pictures pass before a stranger gets them."""

from collections.abc import Sequence

import torch
from jaxtyping import UInt8
from torch import Tensor

from scube.core.errors import ScubeError
from scube.nn.hub import fetching
from scube.nn.images import resize

FILTER_MODEL = "Falconsai/nsfw_image_detection"
MOST_DOUBT = 0.5


class ContentFilter:
    def __init__(self, device: torch.device) -> None:
        from transformers import ViTForImageClassification

        with fetching(FILTER_MODEL):
            self.model = ViTForImageClassification.from_pretrained(FILTER_MODEL, use_safetensors=True)
        self.model.to(device)

    @torch.no_grad()
    def check(self, images: Sequence[UInt8[Tensor, "height width 3"]]) -> None:
        config = self.model.config
        small = torch.stack(
            [resize(image / 127.5 - 1, config.image_size, config.image_size) for image in images]
        )
        shares = self.model(small.permute(0, 3, 1, 2).to(self.model.device)).logits.softmax(-1)
        if shares[:, int(config.label2id["nsfw"])].max() > MOST_DOUBT:
            raise ScubeError("The content filter held these pictures back; try another prompt or seed.")
