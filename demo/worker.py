"""Runs jobs one at a time on one thread, so that the server stays responsive and jobs can be cancelled."""

import asyncio
import contextvars
import logging
import shutil
import tempfile
import threading
from collections.abc import AsyncIterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from pathlib import Path

import gradio as gr
import torch

import scube
from demo import gpu
from demo.events import Event, Job

LINE = "jobs"  # The page's jobs and the API's wait in Gradio's queue under this one name.

# A job uses every core, and a cancelled one must have stopped before the next starts.
_thread = ThreadPoolExecutor(max_workers=1)


def warm_up() -> None:
    """Start loading the models. If that fails, the first job meets the same fault and reports it."""
    if gpu.ON_ZERO_GPU:
        scube.warm_up()  # It feigns a GPU on the main thread alone, and collects the weights at launch.
        scube.warm_up_text()
    else:
        _thread.submit(scube.warm_up)


async def events_of(job: Job) -> AsyncIterator[Event]:
    """A job's events as they happen. Every failure is raised as a `ScubeError`.

    When the listener leaves or the events end, the job stops at its next event and its files are deleted.
    """
    loop = asyncio.get_running_loop()
    events: asyncio.Queue[Event | None] = asyncio.Queue()
    abandoned = threading.Event()

    def report(event: Event) -> None:
        if abandoned.is_set():
            raise CancelledError
        loop.call_soon_threadsafe(events.put_nowait, event)

    folder = Path(tempfile.mkdtemp(prefix="scube-job-"))
    # The context holds the visitor's request, which tells ZeroGPU whose quota to use.
    outcome = loop.run_in_executor(_thread, contextvars.copy_context().run, job, folder, report)
    outcome.add_done_callback(lambda _: events.put_nowait(None))
    try:
        while event := await events.get():
            yield event
        await outcome
    except scube.ScubeError:
        raise
    except gr.Error as error:  # ZeroGPU's refusals, such as a quota that is used up.
        raise scube.ScubeError(f"{error.title}: {error.message}") from error
    except (torch.OutOfMemoryError, MemoryError) as error:
        raise scube.ScubeError(
            "The server ran out of memory; try fewer photos or a lower quality."
        ) from error
    except Exception as error:
        logging.getLogger(__name__).exception("A job failed.")
        raise scube.ScubeError("Something went wrong on the server; its log has the details.") from error
    finally:
        abandoned.set()
        outcome.cancel()
        _thread.submit(shutil.rmtree, folder)
