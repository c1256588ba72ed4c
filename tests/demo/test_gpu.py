"""The path that ZeroGPU takes, with its pickling but without its GPU."""

import pickle
import threading
from dataclasses import replace
from pathlib import Path

import pytest

import scube
from demo import gpu, worker
from tests.scenes import make_scene

PREVIEW = scube.Scene(**vars(make_scene()))
FULL = replace(PREVIEW, provenance=replace(PREVIEW.provenance, quality="standard"))


@pytest.fixture(autouse=True)
def zero_gpu(monkeypatch):
    lent = gpu._on_lent_gpu

    def across_processes(*arguments, **keywords):
        arguments, keywords = pickle.loads(pickle.dumps((arguments, keywords)))
        return (pickle.loads(pickle.dumps(message)) for message in lent(*arguments, **keywords))

    monkeypatch.setattr(gpu, "ON_ZERO_GPU", True)
    monkeypatch.setattr(gpu, "_on_lent_gpu", across_processes)


def test_stages_and_the_preview_come_out_of_the_lent_call_in_order(monkeypatch):
    def reconstruct(files, progress, steps, preview, quality):
        progress("perception")
        preview(PREVIEW)
        progress("geometry")
        steps(1, 20)
        return FULL

    monkeypatch.setattr(scube, "reconstruct", reconstruct)
    heard = []
    scene = gpu.run(
        "reconstruct",
        [],
        progress=heard.append,
        steps=lambda *step: heard.append(step),
        preview=lambda early: heard.append(len(early.voxels)),
        quality="standard",
    )
    assert heard == ["perception", len(PREVIEW.voxels), "geometry", (1, 20)]
    assert scene.provenance == FULL.provenance


def test_a_fault_keeps_its_sentence():
    with pytest.raises(scube.ScubeError, match=r"gone\.jpg does not exist"):
        gpu.run("reconstruct", [Path("gone.jpg")], progress=print, quality="standard")


def test_a_visitor_gets_several_scenes_from_two_minutes_and_no_job_asks_for_more_than_one():
    assert gpu.requested_seconds("reconstruct", [Path("a.jpg")] * 3, {"quality": "standard"}, []) <= 20
    assert gpu.requested_seconds("reconstruct", [Path("a.zip")] * 100, {"quality": "standard"}, []) <= 60


def test_the_models_load_before_the_launch_on_the_thread_where_a_gpu_is_feigned(monkeypatch):
    threads = []
    for name in ("warm_up", "warm_up_text"):
        monkeypatch.setattr(scube, name, lambda: threads.append(threading.current_thread()))
    worker.warm_up()
    assert threads == 2 * [threading.main_thread()]
