"""What is asked of a generator of views, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import torch
from jaxtyping import UInt8
from torch import Tensor

from scube.core.camera import Camera
from scube.core.capture import DRAWN_VIEWS, Capture, View
from scube.core.errors import ScubeError

MAX_PROMPT_CHARACTERS = 300  # About the most that sd-turbo's text encoder reads.

Steps = Callable[[int, int], None]  # Hears how much is done, of how much.


def unheard(done: int, total: int) -> None:
    """The `Steps` of a caller who is not listening."""


@dataclass(frozen=True)
class Wish:
    prompt: str
    negative: str = ""  # What to steer away from.
    seed: int = 0

    def __post_init__(self) -> None:
        if not any(map(str.isalnum, self.prompt)):
            raise ScubeError('The prompt is empty; describe a street, such as "a snowy avenue at dusk".')
        for name, text in ("prompt", self.prompt), ("negative prompt", self.negative):
            if len(text) > MAX_PROMPT_CHARACTERS:
                raise ScubeError(
                    f"The {name} has {len(text):,} characters; shorten it to {MAX_PROMPT_CHARACTERS}."
                )


@dataclass(frozen=True, eq=False)
class Drawing:
    """Generated views, before any scene is made of them."""

    capture: Capture
    wish: Wish
    model: str
    seconds: float


class Generator(Protocol):
    def draw(self, wish: Wish, steps: Steps) -> Capture:
        """Three views of one street from one spot."""


def capture_of(
    cameras: Sequence[Camera],
    images: Sequence[UInt8[Tensor, "height width 3"]],
    height_known: bool,
    notes: Sequence[str],
) -> Capture:
    """The capture of level views that are given from left to right. The middle one comes first in it."""
    left, front, right = (
        View(name, camera, image, torch.ones(image.shape[:2], dtype=torch.bool), tilt_known=True)
        for name, camera, image in zip(DRAWN_VIEWS, cameras, images, strict=True)
    )
    return Capture(
        views=(front, left, right),
        world_to_scene=torch.eye(4, dtype=torch.float64),
        posed=False,
        height_known=height_known,
        assumptions=tuple(notes),
        yaw_known=True,
    )
