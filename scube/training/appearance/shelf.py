"""The lessons of a run, made once and kept on disk."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from rich.progress import track

from scube.appearance.sky_decoder import SkyDecoder
from scube.core.errors import ScubeError
from scube.geometry.completion import Completer
from scube.perception.perceiver import Perceiver
from scube.training.appearance.lessons import make_lesson
from scube.training.appearance.outings import outings
from scube.training.caching import unfinished


@dataclass
class Shelf:
    run: Path  # The networks that it has trained replace the shipped ones.
    data: Path
    streets: int
    clips: list[Path] = field(default_factory=list)
    procedural: list[Path] = field(default_factory=list)

    def fill(self, device: torch.device) -> None:
        """Write the lessons that the run lacks."""
        makers = outings(self.data, self.streets)
        if not makers:
            raise ScubeError(f"{self.data} holds no clip of three or more steps, and --streets is 0.")
        perceiver, completer = Perceiver(device, self.run), Completer(device, self.run)
        sky_decoder = SkyDecoder.load(self.run).to(device)
        for name, outing in track(makers.items(), "Making lessons"):
            path = self.run / "lessons" / f"{name}.pt"
            if not path.exists():
                with unfinished(path) as part:
                    torch.save(make_lesson(outing(), perceiver, completer, sky_decoder), part)
            (self.clips if name.startswith("clip") else self.procedural).append(path)

    def draw(self, rng: np.random.Generator, clip_share: float) -> Path:
        pool = (self.clips if rng.random() < clip_share else self.procedural) or self.clips or self.procedural
        return pool[rng.integers(len(pool))]
