"""`scube train`, for a few steps of each recipe."""

import socket
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file
from typer.testing import CliRunner

from scube.cli import app
from scube.nn.network import SHIPPED_WEIGHTS
from tests.streets import write_clip

FILES = {
    "perception": "perception",
    "sky-matte": "sky_matte",
    "bonnet": "bonnet",
    "vehicles": "vehicles",
    "coarse-vae": "coarse_vae",
    "fine-vae": "fine_vae",
    "coarse-diffusion": "coarse_diffusion",
    "fine-diffusion": "fine_diffusion",
    "sky": "sky",
    "appearance": "appearance",
    "refiner": "refiner",
    "text-sketcher": "text_sketcher",
    "text-enlarger": "text_enlarger",
}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    write_clip(folder / "drive", steps=2, cameras=["front"])
    return folder


def arguments(model, data, run):
    options = {"--data": data, "-o": run, "--minutes": 0.03, "--streets": 1, "--start-from": SHIPPED_WEIGHTS}
    return ["train", model, *(str(word) for option in options.items() for word in option)]


def assert_trained_on(run, name):
    before, after = (load_file(folder / f"{name}.safetensors") for folder in (SHIPPED_WEIGHTS, run))
    assert all(weights.isfinite().all() for weights in after.values())
    assert any(not torch.equal(before[key], after[key]) for key in before)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return tmp_path_factory.mktemp("run")


@pytest.mark.parametrize("model", FILES)
def test_each_model_trains_on_from_the_shipped_weights(model, data, run):
    CliRunner().invoke(app, arguments(model, data, run), catch_exceptions=False)
    assert_trained_on(run, FILES[model])


def test_two_processes_train_on_a_users_lidar_clip(data, tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    monkeypatch.setenv("ACCELERATE_USE_CPU", "true")
    launch = (
        f"--multi_gpu --num_processes 2 --main_process_ip 127.0.0.1 --main_process_port {port} -m scube.cli"
    )
    command = [sys.executable, "-m", "accelerate.commands.launch", *launch.split()]
    subprocess.run([*command, *arguments("coarse-diffusion", data, tmp_path)], check=True, timeout=300)
    assert (tmp_path / "truth/clip-drive-0.safetensors").exists()
    assert len(list(tmp_path.glob("coarse_diffusion-checkpoint/random_states_*"))) == 2
    assert_trained_on(tmp_path, "coarse_diffusion")
