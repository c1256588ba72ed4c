"""What a visitor can ask for: a scene from photos, or from a sentence."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import scube
from demo import gpu
from demo.events import Progress, Report, ViewsReady, throttled

SCENE_FILE = "scene.safetensors"

Preview = Callable[[scube.Scene], None] | None


@dataclass(frozen=True)
class PhotoOrder:
    """A setting that is empty or 0 is estimated from the photos."""

    steps: ClassVar = (*scube.STAGES, "files", "video")

    files: list[str] | None
    rig: str | None = None
    fov_deg: float | None = None
    camera_height_m: float | None = None
    quality: str = "standard"
    method: str = "scube"
    refine: bool = False

    def make_scene(self, report: Report, preview: Preview = None) -> scube.Scene:
        if not self.files:
            raise scube.ScubeError("Add some street photos first, or pick an example.")
        files = [Path(file) for file in self.files]
        saved = [file for file in files if file.suffix.lower() == Path(SCENE_FILE).suffix]
        if saved and len(files) > 1:
            raise scube.ScubeError(f"{saved[0].name} is a saved scene; open it on its own.")
        if saved:
            return open_scene(saved[0])
        return gpu.run(
            "reconstruct",
            files,
            quality=self.quality,
            method=self.method,
            rig=self.rig or None,
            fov=self.fov_deg or None,
            camera_height=self.camera_height_m or None,
            confined=True,
            progress=lambda stage: report(Progress(self.steps, stage)),
            steps=lambda done, total: report(Progress(self.steps, "appearance", done / total)),
            preview=preview,
        )


@dataclass(frozen=True)
class PromptOrder:
    """An empty model is the default one."""

    steps: ClassVar = ("text", *PhotoOrder.steps[1:])
    refine: ClassVar = False

    prompt: str
    negative: str = ""
    model: str | None = None
    seed: int | None = 0
    earlier: ViewsReady | None = None  # The views on the page. If they fit the order, they are not redrawn.

    def draw(self, report: Report, steps: tuple[str, ...] = ("text",)) -> scube.Drawing:
        request = self.prompt or "", self.negative or "", self.model or None, self.seed or 0
        if self.earlier and self.earlier.request == request:
            report(self.earlier)
            return self.earlier.drawing
        (prompt, negative, model, seed), downloading, drawing = request, throttled(report), throttled(report)
        report(Progress(steps, "text"))
        views = gpu.run(
            "draw",
            prompt,
            negative=negative,
            model=model,
            seed=seed,
            confined=True,
            downloading=lambda done, total: downloading(
                Progress(steps, "text", done / total, f"Downloading {total / 1e9:.1f} GB")
            ),
            steps=lambda done, total: drawing(Progress(steps, "text", done / total)),
        )
        report(ViewsReady(views, request))
        return views

    def make_scene(self, report: Report, preview: Preview = None) -> scube.Scene:
        return gpu.run(
            "generate",
            self.draw(report, self.steps),
            progress=lambda stage: report(Progress(self.steps, stage)),
            preview=preview,
        )


def open_scene(saved_scene: Path) -> scube.Scene:
    """The library names a file by its path, which is the server's own business."""
    try:
        return scube.load(saved_scene)
    except scube.ScubeError as error:
        raise scube.ScubeError(str(error).replace(str(saved_scene), saved_scene.name)) from error


Order = PhotoOrder | PromptOrder
