"""`scube info`: what a bug report needs to know about this installation. It names no path or user."""

import platform
from importlib.metadata import version

import torch
from huggingface_hub import try_to_load_from_cache

from scube.generating import text_models
from scube.nn.device import choose_device, fast_dtype
from scube.nn.network import SHIPPED_WEIGHTS
from scube.perception.decoder import DecoderConfig
from scube.render.rasterize import renderer_name
from scube.text.built_in import BUILT_IN
from scube.text.words import TEXT_ENCODER

LIBRARIES = ("torch", "numba", "gsplat", "transformers", "diffusers", "gradio")


def describe(device: str | None = None) -> str:
    where = choose_device(device)
    hardware = (
        torch.cuda.get_device_name(where) if where.type == "cuda" else f"{torch.get_num_threads()} threads"
    )
    hub_models = [
        DecoderConfig.encoder,
        TEXT_ENCODER,
        *(name for name in text_models(device) if name != BUILT_IN),
    ]
    lines = {
        "scube": version("scube"),
        "system": f"Python {platform.python_version()} on {platform.system()} {platform.machine()}",
        "libraries": ", ".join(f"{name} {version(name)}" for name in LIBRARIES),
        "device": f"{where} ({hardware}), {str(fast_dtype(where)).removeprefix('torch.')}",
        "renderer": renderer_name(where),
        "weights": ", ".join(sorted(file.stem for file in SHIPPED_WEIGHTS.glob("*.safetensors"))),
    }
    lines |= {name: "downloaded" if _is_downloaded(name) else "not downloaded" for name in hub_models}
    return "\n".join(f"{name}: {value}" for name, value in lines.items())


def _is_downloaded(model_id: str) -> bool:
    files = "model.safetensors", "model_index.json"
    return any(isinstance(try_to_load_from_cache(model_id, file), str) for file in files)
