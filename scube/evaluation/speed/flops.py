"""Each network's parameters, and its operations over one scene and one prompt, as fvcore counts them."""

import math
import warnings
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from fvcore.nn import FlopCountAnalysis, parameter_count
from fvcore.nn.jit_handles import get_shape
from torch import Tensor, nn

from scube.evaluation.speed.headline import PROMPT
from scube.evaluation.tables import Table
from scube.generating import draw, load_generator
from scube.models import Models
from scube.pipeline import reconstruct
from scube.text.built_in import BUILT_IN, BuiltInGenerator


def count_networks(inputs: Sequence[Path], models: Models) -> Table:
    """An operation is a multiplication with its addition. Each shape of input is traced once."""
    perceiver, completer, painter = models.perceiver, models.completer, models.painter
    text = load_generator(BUILT_IN, models)
    assert isinstance(text, BuiltInGenerator)
    entries = {
        "Encoder": (perceiver.encoder, "forward"),
        "Perception": (perceiver.decoder, "forward"),
        "Sky matte": (perceiver.matte, "forward"),
        "Vehicle finder": (perceiver.vehicle_finder, "forward"),
        "Coarse diffusion": (completer.coarse, "forward"),
        "Coarse VAE": (completer.coarse_vae, "decode"),
        "Fine diffusion": (completer.fine, "forward"),
        "Fine VAE": (completer.fine_vae, "decode"),
        "Appearance": (painter.voxsplat, "forward"),
        "Sky": (painter.sky_decoder, "forward"),
        "Text sketcher": (text.sketcher, "forward"),
        "Text enlarger": (text.enlarger, "forward"),
    }
    calls: dict[str, list[tuple]] = {name: [] for name in entries}
    with ExitStack() as stack:
        for name, (network, method) in entries.items():
            stack.enter_context(
                patch.object(network, method, _recording(getattr(network, method), calls[name]))
            )
        reconstruct(inputs, device=str(models.device))
        draw(PROMPT, model=BUILT_IN, device=str(models.device))

    table = {}
    for name, (network, method) in entries.items():
        shapes = [getattr(arguments[0], "shape", None) for arguments in calls[name]]
        examples = dict(zip(shapes, calls[name], strict=True))
        counts = {shape: _operations(network, method, arguments) for shape, arguments in examples.items()}
        table[name] = {
            "M parameters": parameter_count(network)[""] / 1e6,
            "Calls": len(shapes),
            "GFLOP": sum(counts[shape] for shape in shapes) / 1e9,
        }
    return table


def _recording(method: Callable, calls: list[tuple]) -> Callable:
    def record(*arguments: Any) -> Any:
        calls.append(arguments)
        return method(*arguments)

    return record


class _Call(nn.Module):
    """One recorded call, since tracing takes no dataclasses. It gives back its layers' outputs."""

    def __init__(self, network: nn.Module, call: Callable[[], object]) -> None:
        super().__init__()
        self.network, self.call = network, call

    def forward(self, _: Tensor) -> list[Tensor]:
        """The tracer drops whatever does not lead to a result."""
        outputs: list[Any] = []
        with ExitStack() as stack:
            for layer in self.network.modules():
                stack.enter_context(layer.register_forward_hook(lambda _, __, output: outputs.append(output)))
            self.call()
        return [output for output in outputs if isinstance(output, Tensor)]


def _operations(network: nn.Module, method: str, arguments: tuple) -> float:
    analysis = FlopCountAnalysis(
        _Call(network, partial(getattr(network, method), *arguments)), torch.zeros(1)
    )
    analysis.set_op_handle(
        "aten::scaled_dot_product_attention", _attention, "prim::PythonOp._Convolve", _sparse
    )
    device = next(network.parameters()).device
    with warnings.catch_warnings(action="ignore"), torch.autocast(device.type, cache_enabled=False):
        return analysis.unsupported_ops_warnings(False).uncalled_modules_warnings(False).total()


def _attention(inputs: list[Any], _: list[Any]) -> int:
    queries, keys = get_shape(inputs[0]), get_shape(inputs[1])
    return 2 * math.prod(queries) * keys[-2]


def _sparse(inputs: list[Any], _: list[Any]) -> int:
    features, weight = get_shape(inputs[0]), get_shape(inputs[1])
    return features[0] * math.prod(weight)
