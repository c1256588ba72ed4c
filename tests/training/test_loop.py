from dataclasses import dataclass

import torch

from scube.perception.matte import FEATURES, Matte, MatteConfig
from scube.training import loop


@dataclass
class SumRecipe:
    """Learn to add the first two inputs."""

    network: Matte
    learning_rate: float = 0.01

    def prepare(self, device):
        self.device = device

    def losses(self, model, rng, progress):
        inputs = torch.from_numpy(rng.normal(size=(64, FEATURES))).float().to(self.device)
        return {"error": (model(inputs) - inputs[:, :2].sum(1)).square().mean()}


def train(folder, steps, monkeypatch):
    """A run on a clock that ticks a second each step."""
    ticks = iter(range(10**6))
    monkeypatch.setattr(loop, "monotonic", lambda: next(ticks))
    return loop.train(SumRecipe(Matte(MatteConfig())), folder, steps / 60)


def error(folder):
    inputs = torch.randn(500, FEATURES)
    with torch.no_grad():
        return float((Matte.load(folder)(inputs) - inputs[:, :2].sum(1)).square().mean())


def test_a_run_keeps_to_its_time_and_leaves_weights_that_have_learnt(tmp_path, monkeypatch):
    assert train(tmp_path, 300, monkeypatch).steps == 300
    assert error(tmp_path) < 0.05


def test_a_second_sitting_goes_on_from_the_first(tmp_path, monkeypatch):
    train(tmp_path, 300, monkeypatch)
    assert train(tmp_path, 303, monkeypatch).steps == 303
    assert error(tmp_path) < 0.05
