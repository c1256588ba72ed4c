import os
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import pytest
import torch
from huggingface_hub.errors import LocalEntryNotFoundError
from hypothesis import settings

from scube.generating import load_generator
from scube.models import load_models
from scube.text import hub

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=15, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(autouse=True, scope="session")
def no_image_models():
    """No test downloads gigabytes, even where the Hub would serve them."""

    def refuse(*_, **__):
        raise LocalEntryNotFoundError("The tests fetch no image model.")

    with patch.object(hub, "snapshot_download", refuse):
        yield


@pytest.fixture
def few_steps(monkeypatch):
    """The built-in text model, hurried."""
    generator = load_generator("built-in", load_models())
    monkeypatch.setattr(generator.sketcher, "config", replace(generator.sketcher.config, steps=10))
    monkeypatch.setattr(generator.enlarger, "config", replace(generator.enlarger.config, steps=(2, 1, 1)))


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("SCUBE_DATA"):
        pytest.skip("SCUBE_DATA is not set")
    return Path(os.environ["SCUBE_DATA"])
