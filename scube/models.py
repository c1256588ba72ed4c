"""The networks that a reconstruction runs, loaded once and kept."""

import functools
import os
from dataclasses import dataclass
from pathlib import Path

import torch

from scube.appearance.painter import Painter
from scube.core.errors import ScubeError
from scube.geometry.completion import Completer
from scube.nn.device import choose_device
from scube.perception.other_depth import HubDepth
from scube.perception.perceiver import Perceiver
from scube.render.rasterize import rasterize

_perceiver = functools.lru_cache(maxsize=2)(Perceiver)
_completer = functools.lru_cache(maxsize=2)(Completer)
_painter = functools.lru_cache(maxsize=2)(Painter)
_hub_depth = functools.lru_cache(maxsize=1)(HubDepth)


@dataclass(frozen=True)
class Models:
    device: torch.device
    perceiver: Perceiver
    hub_depth: HubDepth | None
    weights: Path | None  # A training run whose networks replace the shipped ones.
    names: dict[str, str]  # By role, for the report.

    @property
    def completer(self) -> Completer:
        return _completer(self.device, self.weights)

    @property
    def painter(self) -> Painter:
        return _painter(self.device, rasterize, self.weights)


def load_models(
    device: str | None = None, weights: str | os.PathLike[str] | None = None, depth_model: str | None = None
) -> Models:
    where, run = choose_device(device), Path(weights).resolve() if weights else None
    if run and not any(run.glob("*.safetensors")):
        raise ScubeError(f"{weights} holds no trained weights; name the folder that `scube train` wrote.")
    perceiver = _perceiver(where, run)
    names = {"encoder": perceiver.decoder.config.encoder, "weights": run.name if run else "shipped"}
    if depth_model:
        return Models(where, perceiver, _hub_depth(depth_model, where), run, names | {"depth": depth_model})
    return Models(where, perceiver, None, run, names)


def warm_up(device: str | None = None) -> None:
    """Load the shipped networks now, so that the first scene does not wait for them."""
    models = load_models(device)
    _completer(models.device, None)
    _painter(models.device, rasterize, None)
