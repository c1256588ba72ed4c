"""`scube bench`: times as ratios to a baseline timed in the same run.

The baseline is an *encoder pass*: `dinov2-small` in float32 on a 3x3x448x798 batch.
"""

import tempfile
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import torch

from scube.evaluation.speed.headline import time_encoder_pass, time_headline
from scube.evaluation.speed.interfaces import time_interfaces
from scube.evaluation.speed.photos import write_drive
from scube.evaluation.tables import Table
from scube.models import load_models

HEADLINE_PHOTOS, HEADLINE_WIDTH_PX = 3, 800


@torch.no_grad()
def benchmark(
    inputs: Sequence[Path], parts: Collection[str], device: str | None
) -> Iterator[tuple[str, Table]]:
    """Each table and its title, as it is measured. With no inputs, the headline is of a procedural street."""
    models = load_models(device)
    pass_s = time_encoder_pass(models)
    with tempfile.TemporaryDirectory() as scratch:
        inputs = inputs or [write_drive(Path(scratch, "headline"), HEADLINE_PHOTOS, HEADLINE_WIDTH_PX)]
        if "headline" in parts:
            seconds = {"Encoder pass": pass_s} | time_headline(inputs, models, Path(scratch))
            rows = {
                name: {"Seconds": value, "Encoder passes": value / pass_s} for name, value in seconds.items()
            }
            yield f"On {models.device}", rows
        if "networks" in parts:
            from scube.evaluation.speed.flops import count_networks  # Only this part needs fvcore.

            yield "Network", count_networks(inputs, models)
        if "interfaces" in parts:
            yield (
                f"In encoder passes of {pass_s:.3g} s",
                time_interfaces(models.device, pass_s, Path(scratch)),
            )
