"""A critic that learns to tell a denoiser's estimates from true pictures, and says how to close the gap.

A squared error alone asks for the mean of all likely pictures, which a small network draws as a smear. This
is the adversarial term of Sauer et al. (2023, arXiv 2311.17042): small heads judge the patches of a frozen
network's features. That network is a ResNet, so that it shares nothing with the judges of `evaluate-text`.
"""

import torch
import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm

from scube.nn.device import fast_dtype, mixed_precision
from scube.nn.hub import fetching

BACKBONE, STAGES = "microsoft/resnet-18", 3
PIXEL_PATCH = 4  # One head sees the pixels themselves, for the patterns that the backbone is blind to.
HEAD_CHANNELS = 64
LEARNING_RATE = 1e-3
LIKENESS_WEIGHT = 2.0  # Of the distance between the two pictures' features, beside the heads' verdicts.
WARMUP_STEPS = 150  # Until then its advice is little better than noise.

Pictures = Float[Tensor, "picture row column 3"]  # Standardised.
Tags = Float[Tensor, "picture tag"]  # What each picture should show.


class Head(nn.Module):
    def __init__(self, channels: int, tags: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            spectral_norm(nn.Conv2d(channels, HEAD_CHANNELS, 1)),
            nn.LeakyReLU(0.2),
            spectral_norm(nn.Conv2d(HEAD_CHANNELS, HEAD_CHANNELS, 3, padding=1)),
            nn.LeakyReLU(0.2),
        )
        self.expected = nn.Linear(tags, HEAD_CHANNELS)

    def forward(self, features: Tensor, tags: Tags) -> Float[Tensor, "picture row column"]:
        return (self.layers(features) * self.expected(tags)[..., None, None]).sum(1).float()


class Critic:
    """It trains itself as it is asked. Each process has its own, and a resumed run starts a new one."""

    def __init__(self, tags: int, device: torch.device) -> None:
        from transformers import ResNetModel  # Takes seconds, which only this class should cost.

        with fetching(BACKBONE):
            resnet = ResNetModel.from_pretrained(BACKBONE, use_safetensors=True).requires_grad_(False)
        self.stem, self.stages = resnet.embedder, resnet.encoder.stages[:STAGES]
        resnet.to(device, fast_dtype(device), memory_format=torch.channels_last)
        widths = [3 * PIXEL_PATCH**2, *resnet.config.hidden_sizes[:STAGES]]
        self.heads = nn.ModuleList(Head(width, tags) for width in widths).to(device)
        self.optimizer = torch.optim.Adam(self.heads.parameters(), LEARNING_RATE, betas=(0.5, 0.99))
        self.device, self.steps = device, 0

    def advise(self, drawn: Pictures, true: Pictures, tags: Tags) -> tuple[Pictures, Float[Tensor, ""]]:
        """The change, of about 1 a pixel, that would make each picture truer, and the critic's own loss."""
        drawn = drawn.detach().requires_grad_()
        ours, theirs = self._features(drawn), self._features(true)
        verdicts, true_verdicts = self._verdicts(ours, tags), self._verdicts(theirs, tags)
        faults = [F.softplus(-verdict).mean() for verdict in verdicts] + [
            LIKENESS_WEIGHT * (1 - F.cosine_similarity(one.float(), other.float())).mean()
            for one, other in zip(ours[1:], theirs[1:], strict=True)
        ]
        (slope,) = torch.autograd.grad(faults, drawn, retain_graph=True)

        pairs = zip(verdicts, true_verdicts, strict=True)
        loss = torch.stack([(F.relu(1 + fake) + F.relu(1 - real)).mean() for fake, real in pairs]).mean()
        self.optimizer.zero_grad()
        loss.backward(inputs=[*self.heads.parameters()])
        self.optimizer.step()
        self.steps += 1
        advice = -F.rms_norm(slope, slope.shape[1:], eps=1e-20)
        return min(1, self.steps / WARMUP_STEPS) * advice, loss.detach()

    def _features(self, pictures: Pictures) -> list[Tensor]:
        planes = pictures.permute(0, 3, 1, 2).to(fast_dtype(self.device))
        features = [self.stem(planes)]
        for stage in self.stages:
            features.append(stage(features[-1]))
        detail = planes - F.avg_pool2d(planes, 3, 1, 1, count_include_pad=False)
        return [F.pixel_unshuffle(8 * detail, PIXEL_PATCH), *(2 * one for one in features[1:])]

    def _verdicts(self, features: list[Tensor], tags: Tags) -> list[Tensor]:
        with mixed_precision(self.device):
            return [head(one, tags) for head, one in zip(self.heads, features, strict=True)]
