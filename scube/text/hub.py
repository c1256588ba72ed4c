"""The generator for text-to-image models on the Hugging Face Hub, through diffusers' own pipelines."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import snapshot_download
from tqdm import tqdm

from scube.core.capture import Capture, View
from scube.core.errors import ScubeError
from scube.nn.device import fast_dtype
from scube.nn.hub import fetching
from scube.text.canvas import CANVAS_FOV_DEG, as_view, cut_views
from scube.text.drawing import Steps, Wish, capture_of

FRAMING = "wide-angle eye-level street photo, taken from the middle of the road, level horizon: "
RESIDENT_GB = 30  # A smaller GPU holds one part of a large model at a time.
CONFIG_FILES = ["*.json", "*.txt", "*.model", "*.jinja"]


@dataclass(frozen=True)
class HubModel:
    """How a model is run. What is None is left to its pipeline."""

    size_px: tuple[int, int] | None = None
    steps: int | None = None
    guidance: float | None = None
    variant: str | None = None
    gpu_dtype: torch.dtype = torch.bfloat16
    least_gpu_gb: float = 0


# The best first.
LISTED = {
    "Tongyi-MAI/Z-Image-Turbo": HubModel((1536, 864), steps=8, guidance=0, least_gpu_gb=15),
    "stabilityai/sd-turbo": HubModel(
        (768, 512), steps=2, guidance=0, variant="fp16", gpu_dtype=torch.float16
    ),
}


def listed_for(device: torch.device) -> list[str]:
    """The listed models that fit a device, the best first."""
    return [name for name, model in LISTED.items() if model.least_gpu_gb <= _gpu_gb(device)]


def download(model_id: str, downloading: Steps) -> Path:
    """The model's folder. Only configurations and safetensors are fetched: no code, and no pickles."""
    if Path(model_id).is_dir():
        return Path(model_id)
    most_bytes = 0

    class Bar(tqdm):
        """The terminal's bars, which also tell `downloading`. Two of them count bytes."""

        def update(self, n: float | None = 1) -> None:
            nonlocal most_bytes
            super().update(n)
            if self.unit == "B" and self.total:
                most_bytes = max(most_bytes, int(self.n))
                downloading(min(most_bytes, self.total), self.total)

    variant = LISTED.get(model_id, HubModel()).variant
    weights, others = (
        (f"*/*.{variant}.safetensors", None) if variant else ("*/*.safetensors", "*/*.*.safetensors")
    )
    try:
        with fetching(model_id):
            patterns = [*CONFIG_FILES, weights]
            return Path(
                snapshot_download(model_id, allow_patterns=patterns, ignore_patterns=others, tqdm_class=Bar)
            )
    except ValueError as error:
        raise ScubeError(f"{model_id} is neither a folder nor a model's name on the Hub.") from error


class HubGenerator:
    def __init__(
        self, model_id: str, folder: Path, device: torch.device, find_horizon_px: Callable[[View], float]
    ) -> None:
        from diffusers import AutoPipelineForText2Image

        self.name, self.settings = Path(model_id).name, LISTED.get(model_id, HubModel())
        self.find_horizon_px = find_horizon_px
        try:
            self.pipeline = AutoPipelineForText2Image.from_pretrained(
                folder,
                dtype=self.settings.gpu_dtype if device.type == "cuda" else fast_dtype(device),
                variant=self.settings.variant,
                use_safetensors=True,
            )
        except (OSError, ValueError) as error:
            raise ScubeError(
                f"{model_id} is not a diffusers text-to-image model with safetensors and no code of its own."
            ) from error
        self.pipeline.set_progress_bar_config(disable=True)
        if self.settings.least_gpu_gb and 0 < _gpu_gb(device) < RESIDENT_GB:
            self.pipeline.enable_model_cpu_offload(device=device)
        else:
            self.pipeline.to(device)

    def draw(self, wish: Wish, steps: Steps) -> Capture:
        def stepped(pipeline: Any, step: int, _: Any, tensors: dict) -> dict:
            steps(step + 1, pipeline.num_timesteps)
            return tensors

        width, height = self.settings.size_px or self._widened_size_px()
        is_guided = self.settings.guidance != 0
        optional = {
            "num_inference_steps": self.settings.steps,
            "guidance_scale": self.settings.guidance,
            "negative_prompt": wish.negative if wish.negative and is_guided else None,
        }
        picture = self.pipeline(
            prompt=FRAMING + wish.prompt,
            width=width,
            height=height,
            generator=torch.Generator().manual_seed(wish.seed),
            callback_on_step_end=stepped,
            **{key: value for key, value in optional.items() if value is not None},
        ).images[0]

        notes = [f"The views were cut from one picture by {self.name}, taken to be {CANVAS_FOV_DEG}° wide."]
        if wish.negative and not is_guided:
            notes.append(f"The negative prompt was not used, because {self.name} runs without guidance.")
        canvas = as_view(torch.from_numpy(np.array(picture)))
        return capture_of(*cut_views(canvas, self.find_horizon_px(canvas)), height_known=False, notes=notes)

    def _widened_size_px(self) -> tuple[int, int]:
        """About as many pixels as the model's own square, in the shape 5 by 3."""
        latents = self.pipeline.unet.config.sample_size if hasattr(self.pipeline, "unet") else None
        side_px = latents * self.pipeline.vae_scale_factor if latents else 1024
        return side_px * 5 // 4, side_px * 3 // 4


def _gpu_gb(device: torch.device) -> float:
    return torch.cuda.get_device_properties(device).total_memory / 1e9 if device.type == "cuda" else 0
