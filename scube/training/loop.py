"""The one training loop: time-boxed, resumable, in mixed precision, with an average of the weights.

Started plainly it uses the CPU or one GPU; under `accelerate launch`, several GPUs or nodes.
"""

import copy
import os
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Protocol

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn
from torch.optim.swa_utils import get_ema_multi_avg_fn

from scube.nn.device import choose_device, fast_dtype
from scube.nn.network import Network
from scube.training.optimizer import Muon

WARMUP_STEPS = 60
EMA_DECAY = 0.997
CHECKPOINT_SECONDS = 120
# oneDNN keeps a kernel for each shape that it meets. Sparse batches never repeat one, and at the default
# sizes of its caches they fragment the heap by gigabytes.
KERNEL_CACHES = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "64", "LRU_CACHE_CAPACITY": "64"}


class Recipe(Protocol):
    """What one model brings to the loop."""

    learning_rate: float

    @property
    def network(self) -> Network: ...

    def prepare(self, device: torch.device) -> None:
        """Build what the steps read. It runs in the main process first, then in the others."""

    def losses(self, model: nn.Module, rng: np.random.Generator, progress: float) -> dict[str, Tensor]:
        """Draw a batch and return its weighted losses. Progress runs from 0 to 1."""


@dataclass
class Clock:
    """How far a run has come, over all its sittings."""

    steps: int = 0
    seconds: float = 0.0

    def state_dict(self) -> dict[str, float]:
        return dict(vars(self))

    def load_state_dict(self, state: dict[str, float]) -> None:
        vars(self).update(state)


def train(recipe: Recipe, run: Path, minutes: float, seed: int = 0) -> Clock:
    """Train until the run has had this many minutes, and leave the averaged weights in its folder."""
    os.environ.update(KERNEL_CACHES)
    accelerator = Accelerator(
        mixed_precision="bf16" if fast_dtype(choose_device(None)) == torch.bfloat16 else "no"
    )
    with accelerator.main_process_first():
        recipe.prepare(accelerator.device)
    network = recipe.network.to(accelerator.device)
    average, clock = copy.deepcopy(network).requires_grad_(False), Clock()
    optimizer = Muon(network.parameters())
    model, optimizer = accelerator.prepare(network.train(), optimizer)
    accelerator.register_for_checkpointing(average, clock)
    checkpoint = run / f"{network.name}-checkpoint"
    if checkpoint.exists():
        accelerator.load_state(checkpoint)

    rng = np.random.default_rng([seed, accelerator.process_index, clock.steps])
    started = monotonic() - clock.seconds
    while clock.seconds < minutes * 60:
        pause_at = min(clock.seconds + CHECKPOINT_SECONDS, minutes * 60)
        history = defaultdict(list)
        while clock.seconds < pause_at:
            progress = clock.seconds / (minutes * 60)
            clock.steps += 1
            optimizer.param_groups[0]["lr"] = recipe.learning_rate * _schedule(clock.steps, progress)
            losses = recipe.losses(model, rng, progress)
            accelerator.backward(sum(losses.values()))
            accelerator.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
            update_average = get_ema_multi_avg_fn(min(EMA_DECAY, clock.steps / (clock.steps + 20)))
            update_average(list(average.parameters()), list(network.parameters()), None)
            for name, loss in losses.items():
                history[name].append(loss.item())
            # All processes must agree on the time, or one would stop while the others wait for it.
            elapsed = torch.tensor(monotonic() - started, device=accelerator.device)
            clock.seconds = accelerator.reduce(elapsed, "mean").item()

        _save(accelerator, average, checkpoint)
        means = "  ".join(f"{name} {np.mean(values):.4f}" for name, values in history.items())
        accelerator.print(f"{clock.seconds / 60:5.1f} min  step {clock.steps}  {means}", flush=True)
    return clock


def _schedule(step: int, progress: float) -> float:
    """A short warm-up, a plateau, and a straight fall over the last two thirds."""
    return min(step / WARMUP_STEPS, 1.0, 1.5 * (1 - progress))


def _save(accelerator: Accelerator, average: Network, checkpoint: Path) -> None:
    """Write beside the last checkpoint first, so that being stopped here does not lose the run."""
    staged = checkpoint.with_suffix(".part")
    accelerator.save_state(staged)
    accelerator.wait_for_everyone()
    if accelerator.is_main_process:
        checkpoint.mkdir(exist_ok=True)
        for path in staged.iterdir():
            path.replace(checkpoint / path.name)
        average.save(checkpoint.parent)
    accelerator.wait_for_everyone()
