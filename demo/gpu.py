"""Runs a reconstruction where the host wants it.

ZeroGPU lends its GPU to one decorated call, in another process, and pickles what goes in and out. Callbacks
cannot go in, so their arguments are yielded and the callbacks are made out here. Everywhere else the call is
a plain one.
"""

import queue
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import spaces
from spaces.config import Config

import scube

ON_ZERO_GPU = Config.zero_gpu
# Outside the lent call, torch reports a GPU that cannot be used.
DRAWING_DEVICE = "cpu" if ON_ZERO_GPU else None

# The time that is asked for, not the time used, must fit in what is left of a visitor's two minutes a day.
LEAST_SECONDS, MOST_SECONDS = 12, 60
SECONDS_PER_PHOTO = 2
PHOTOS_IN_A_BUNDLE = 12  # A zip or a video, unopened.
BUNDLE_SUFFIXES = (".zip", ".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm")

# A stage's name, the steps of `best` that are done and in all, a scene, or why there is none.
Message = str | tuple[int, int] | scube.Scene | scube.ScubeError


def reconstruct(
    files: list[Path],
    progress: Callable[[str], None],
    steps: Callable[[int, int], None],
    preview: Callable[[scube.Scene], None] | None,
    **options: Any,
) -> scube.Scene:
    """As `scube.reconstruct`."""
    if not ON_ZERO_GPU:
        return scube.reconstruct(files, progress=progress, steps=steps, preview=preview, **options)
    for message in _on_lent_gpu(files, options, with_preview=preview is not None):
        if isinstance(message, scube.ScubeError):
            raise message
        if isinstance(message, str):
            progress(message)
        elif isinstance(message, tuple):
            steps(*message)
        elif preview and message.provenance.quality != options["quality"]:
            preview(message)
        else:
            scene = message
    return scene


def edit(saved_scene: Path, **changes: Any) -> scube.Scene:
    """As `scube.edit`."""
    outcome = _edit_on_lent_gpu(saved_scene, changes)
    if isinstance(outcome, scube.ScubeError):
        raise outcome
    return outcome


@spaces.GPU(duration=2 * LEAST_SECONDS)
def _edit_on_lent_gpu(saved_scene: Path, changes: dict[str, Any]) -> scube.Scene | scube.ScubeError:
    try:
        return scube.edit(saved_scene, **changes)
    except scube.ScubeError as error:
        return error


def requested_seconds(files: list[Path], options: dict[str, Any], with_preview: bool) -> int:
    if options["quality"] == "best":
        return MOST_SECONDS
    photos = sum(PHOTOS_IN_A_BUNDLE if file.suffix.lower() in BUNDLE_SUFFIXES else 1 for file in files)
    return min(LEAST_SECONDS + SECONDS_PER_PHOTO * photos, MOST_SECONDS)


@spaces.GPU(duration=requested_seconds)
def _on_lent_gpu(files: list[Path], options: dict[str, Any], with_preview: bool) -> Iterator[Message]:
    messages: queue.SimpleQueue[Message | None] = queue.SimpleQueue()
    abandoned = threading.Event()

    def send(message: Message) -> None:
        if abandoned.is_set():
            raise CancelledError
        messages.put(message)

    with ThreadPoolExecutor(max_workers=1) as thread:
        preview = send if with_preview else None
        outcome = thread.submit(
            scube.reconstruct,
            files,
            progress=send,
            steps=lambda *counts: send(counts),
            preview=preview,
            **options,
        )
        outcome.add_done_callback(lambda _: messages.put(None))
        try:
            yield from iter(messages.get, None)
            yield outcome.result()
        except scube.ScubeError as error:
            yield error  # Raised, it would reach the visitor as its class name alone.
        finally:
            abandoned.set()
