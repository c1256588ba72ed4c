"""The same inputs through the library, a cold command line and the app. None of them makes the video."""

import itertools
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psutil
import torch
from gradio_client import Client, handle_file

from scube.core.errors import ScubeError
from scube.evaluation.speed.headline import PROMPT, timed
from scube.evaluation.speed.photos import write_drive
from scube.evaluation.tables import Table
from scube.generating import generate
from scube.pipeline import reconstruct
from scube.scene import Scene
from scube.text.built_in import BUILT_IN

PHOTO_COUNTS, WIDTHS_PX = (1, 3, 6, 30), (1024, 4000)
POLL_S = 0.05


@dataclass(frozen=True)
class Case:
    """One input, as each interface is asked for it."""

    library: Callable[[], Scene]
    arguments: Sequence[str]
    api: Callable[[], object]


def time_interfaces(device: torch.device, pass_s: float, scratch: Path) -> Table:
    """Times are in encoder passes, each of one run. Memory is the command line's peak."""
    with _app(device, scratch) as client:
        cases = {}
        for photos, width_px in itertools.product(PHOTO_COUNTS, WIDTHS_PX):
            folder = write_drive(scratch / f"{photos}-{width_px}", photos, width_px)
            files = [*map(handle_file, sorted(folder.iterdir()))]
            cases[f"{photos} x {width_px} px"] = Case(
                partial(reconstruct, folder, device=str(device)),
                ["reconstruct", str(folder)],
                partial(client.predict, files, video=False, api_name="/reconstruct"),
            )
        cases["A prompt"] = Case(
            partial(generate, PROMPT, model=BUILT_IN, device=str(device)),
            ["generate", PROMPT, "--model", BUILT_IN],
            partial(client.predict, PROMPT, model=BUILT_IN, video=False, api_name="/generate"),
        )
        cases["A prompt"].library()  # Between them, the two warm every network.
        cases["A prompt"].api()
        return {name: _time_case(case, device, pass_s, scratch / "result") for name, case in cases.items()}


def _time_case(case: Case, device: torch.device, pass_s: float, result: Path) -> dict[str, float]:
    seconds, memory = {}, {}

    def through_library() -> None:
        scene = case.library()
        seconds.update({stage.capitalize(): value for stage, value in scene.provenance.seconds.items()})
        scene.save(result, video=False)

    def through_command_line() -> None:
        options = ["-o", str(result), "--no-video", "--device", str(device)]
        memory["Peak GB"] = _peak_bytes([sys.executable, "-m", "scube.cli", *case.arguments, *options]) / 1e9

    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats(device)
    ways = {"Library": through_library, "Cold CLI": through_command_line, "App": case.api}
    totals = {name: timed(way, repeats=1) for name, way in ways.items()}
    if device.type == "cuda":
        memory["Peak GB on the GPU"] = torch.cuda.max_memory_allocated(device) / 1e9
    return {name: value / pass_s for name, value in (seconds | totals).items()} | memory


def _peak_bytes(command: Sequence[str]) -> int:
    peak = 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(POLL_S)
    if process.returncode:
        raise ScubeError(f"The benchmark's command failed: {' '.join(command)}")
    return peak


@contextmanager
def _app(device: torch.device, scratch: Path) -> Iterator[Client]:
    """A client of the app, which runs in a process of its own."""
    settings = {"GRADIO_TEMP_DIR": str(scratch / "cache"), "GRADIO_SERVER_NAME": "127.0.0.1"}
    settings |= {"CUDA_VISIBLE_DEVICES": ""} if device.type == "cpu" else {}
    command = [sys.executable, "-u", "-m", "demo.app"]
    with subprocess.Popen(command, env=os.environ | settings, stdout=subprocess.PIPE, text=True) as app:
        try:
            address = next((line.split()[-1] for line in app.stdout or () if "http://" in line), None)
            if address is None:
                raise ScubeError("The app did not start; run scube-demo to see why.")
            yield Client(
                address, verbose=False, analytics_enabled=False, download_files=scratch / "downloads"
            )
        finally:
            app.terminate()
