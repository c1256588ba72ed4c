"""Scenes from a sentence: a generator draws the views, and the ordinary pipeline does the rest."""

import contextlib
import functools
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from scube.core.errors import ScubeError
from scube.core.stopwatch import Stopwatch
from scube.models import Models, load_models
from scube.nn.device import choose_device
from scube.nn.hub import UnavailableError
from scube.pipeline import build_scene, check_choices
from scube.scene import PathLike, Scene
from scube.text import hub
from scube.text.built_in import BUILT_IN, BuiltInGenerator
from scube.text.content_filter import ContentFilter
from scube.text.drawing import Drawing, Generator, Steps, Wish, unheard

TEXT_STAGE = "text"

_built_in = functools.lru_cache(maxsize=1)(BuiltInGenerator)
_hub_generator = functools.lru_cache(maxsize=len(hub.LISTED))(hub.HubGenerator)
_content_filter = functools.lru_cache(maxsize=1)(ContentFilter)
_folders: dict[str, Path] = {}  # Of the models that this process has downloaded or found.


def text_models(device: str | None = None) -> list[str]:
    """The listed models that fit the device. The first is the default."""
    return [*hub.listed_for(choose_device(device)), BUILT_IN]


def generate(
    prompt: str | Drawing,
    *,
    model: str | None = None,
    negative: str = "",
    seed: int = 0,
    quality: str = "standard",
    weights: PathLike | None = None,
    device: str | None = None,
    confined: bool = False,
    progress: Callable[[str], None] | None = None,
    preview: Callable[[Scene], None] | None = None,
    steps: Steps | None = None,
) -> Scene:
    """Turn a sentence, or what `draw` made of one, into a scene. docs/text.md explains the options."""
    check_choices(quality, seed)
    stage = Stopwatch(progress)
    if isinstance(prompt, str):
        with stage(TEXT_STAGE):
            prompt = draw(
                prompt,
                model=model,
                negative=negative,
                seed=seed,
                weights=weights,
                device=device,
                confined=confined,
            )
    wish, stage.seconds[TEXT_STAGE] = prompt.wish, prompt.seconds
    models = load_models(device, weights)
    models = replace(models, names=models.names | {"text": prompt.model})
    scene = build_scene(prompt.capture, models, quality, wish.seed, stage, preview, steps)
    return replace(scene, provenance=replace(scene.provenance, prompt=wish.prompt, negative=wish.negative))


def draw(
    prompt: str,
    *,
    model: str | None = None,
    negative: str = "",
    seed: int = 0,
    weights: PathLike | None = None,
    device: str | None = None,
    confined: bool = False,
    downloading: Steps = unheard,
    steps: Steps = unheard,
) -> Drawing:
    """The views alone, to look at before `generate` makes a scene of them."""
    check_choices(seed=seed)
    wish, listed = Wish(prompt.strip(), negative.strip(), seed), text_models(device)
    if confined and model and model not in listed:
        raise ScubeError(f"That model is not offered here: choose from {', '.join(listed)}.")
    models, name, notes = load_models(device, weights), model or listed[0], []
    try:
        generator = load_generator(name, models, confined, downloading)
    except UnavailableError as error:
        if model:
            raise
        name, notes = BUILT_IN, [f"{error} The built-in model stood in."]
        generator = load_generator(name, models, confined, downloading)

    stage = Stopwatch()
    with stage(TEXT_STAGE):
        capture = generator.draw(wish, steps)
        if confined and name != BUILT_IN:
            _content_filter(models.device).check([view.image for view in capture.views])
    capture = replace(capture, assumptions=(*notes, *capture.assumptions))
    return Drawing(capture, wish, Path(name).name if Path(name).is_dir() else name, stage.seconds[TEXT_STAGE])


def load_generator(
    name: str, models: Models, confined: bool = False, downloading: Steps = unheard
) -> Generator:
    """For a stranger, a Hub model counts as unavailable unless its content filter is there too."""
    if name == BUILT_IN:
        return _built_in(models.device, models.weights)
    if name not in _folders:
        _folders[name] = hub.download(name, downloading)
    if confined:
        _content_filter(models.device)
    return _hub_generator(name, _folders[name], models.device, models.perceiver.find_horizon_px)


def warm_up_text(device: str | None = None) -> None:
    """Download and load all of `text_models` that can be had, as for strangers."""
    for name in text_models(device):
        with contextlib.suppress(UnavailableError):
            load_generator(name, load_models(device), confined=True)
