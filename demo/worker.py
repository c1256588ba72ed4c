"""Runs jobs one at a time on one thread, so that the server stays responsive and jobs can be cancelled."""

import asyncio
import logging
import shutil
import tempfile
import threading
from collections.abc import AsyncIterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from pathlib import Path

import scube
from demo import job

# A job uses every core, and a cancelled one must have stopped before the next starts.
_thread = ThreadPoolExecutor(max_workers=1)


def warm_up() -> None:
    """Start loading the models. If that fails, the first job meets the same fault and reports it."""
    _thread.submit(scube.warm_up)


async def events_of(order: job.Order) -> AsyncIterator[job.Event]:
    """A job's events as they happen. Every failure is raised as a `ScubeError`.

    When the listener leaves or the events end, the job stops at its next event and its files are deleted.
    """
    loop = asyncio.get_running_loop()
    events: asyncio.Queue[job.Event | None] = asyncio.Queue()
    abandoned = threading.Event()

    def report(event: job.Event) -> None:
        if abandoned.is_set():
            raise CancelledError
        loop.call_soon_threadsafe(events.put_nowait, event)

    folder = Path(tempfile.mkdtemp(prefix="scube-job-"))
    outcome = loop.run_in_executor(_thread, job.run, order, folder, report)
    outcome.add_done_callback(lambda _: events.put_nowait(None))
    try:
        while event := await events.get():
            yield event
        await outcome
    except scube.ScubeError:
        raise
    except Exception as error:
        logging.getLogger(__name__).exception("A job failed.")
        raise scube.ScubeError("Something went wrong on the server; its log has the details.") from error
    finally:
        abandoned.set()
        outcome.cancel()
        _thread.submit(shutil.rmtree, folder)
