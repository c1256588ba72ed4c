"""Runs the networks where the host wants them.

ZeroGPU lends its GPU to one decorated call, in another process, and pickles what goes in and out. Callbacks
cannot go in, so their arguments are yielded and the callbacks are made out here. Everywhere else the call is
a plain one.
"""

import queue
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import partial
from typing import Any, Literal

import spaces
from spaces.config import Config

import scube

ON_ZERO_GPU = Config.zero_gpu
# Outside the lent call, torch reports a GPU that cannot be used.
DRAWING_DEVICE = "cpu" if ON_ZERO_GPU else None

# The time that is asked for, not the time used, must fit in what is left of a visitor's two minutes a day.
LEAST_SECONDS, MOST_SECONDS = 12, 60
SECONDS_PER_PHOTO = 2
SECONDS = {"draw": 15, "generate": 18, "edit": 24}
PHOTOS_IN_A_BUNDLE = 12  # A zip or a video, unopened.
BUNDLE_SUFFIXES = (".zip", ".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm")

Task = Literal["reconstruct", "draw", "generate", "edit"]
Message = tuple[str | None, Any]  # A callback's name and its arguments, or None and the outcome.


def run(task: Task, subject: Any, **keywords: Any) -> Any:
    """Call the function of `scube` that has this name."""
    if not ON_ZERO_GPU:
        return getattr(scube, task)(subject, **keywords)
    callbacks = [name for name, value in keywords.items() if callable(value)]
    options = {name: value for name, value in keywords.items() if name not in callbacks}
    for callback, content in _on_lent_gpu(task, subject, options, callbacks):
        if callback:
            keywords[callback](*content)
    if isinstance(content, scube.ScubeError):
        raise content
    return content


def requested_seconds(task: Task, subject: Any, options: dict[str, Any], callbacks: list[str]) -> int:
    if options.get("quality") == "best":
        return MOST_SECONDS
    if task in SECONDS:
        return SECONDS[task]
    photos = sum(PHOTOS_IN_A_BUNDLE if file.suffix.lower() in BUNDLE_SUFFIXES else 1 for file in subject)
    return min(LEAST_SECONDS + SECONDS_PER_PHOTO * photos, MOST_SECONDS)


@spaces.GPU(duration=requested_seconds)
def _on_lent_gpu(
    task: Task, subject: Any, options: dict[str, Any], callbacks: list[str]
) -> Iterator[Message]:
    messages: queue.SimpleQueue[Message | None] = queue.SimpleQueue()
    abandoned = threading.Event()

    def send(callback: str, *arguments: Any) -> None:
        if abandoned.is_set():
            raise CancelledError
        messages.put((callback, arguments))

    with ThreadPoolExecutor(max_workers=1) as thread:
        senders = {callback: partial(send, callback) for callback in callbacks}
        outcome = thread.submit(getattr(scube, task), subject, **senders, **options)
        outcome.add_done_callback(lambda _: messages.put(None))
        try:
            yield from iter(messages.get, None)
            yield None, outcome.result()
        except scube.ScubeError as error:
            yield None, error  # Raised, it would reach the visitor as its class name alone.
        finally:
            abandoned.set()
