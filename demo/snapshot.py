"""The viewer's picture, drawn again on the server so that SCube+ can refine it."""

from pathlib import Path
from typing import Annotated

import torch
from PIL import Image
from pydantic import BaseModel, Field, ValidationError

import scube
from demo.events import Progress, Report

FILE = "snapshot.png"
LONG_SIDE_PX = 1280

Pair = tuple[Annotated[float, Field(ge=1)], Annotated[float, Field(ge=1)]]
Vector = tuple[float, float, float]


class Viewpoint(BaseModel, allow_inf_nan=False):
    """The viewer's camera, in CSS pixels and the scene's frame."""

    size: Pair
    focal: Pair
    center: tuple[float, float]
    right: Vector
    down: Vector
    forward: Vector
    position: Vector
    exposure: Vector

    def camera(self) -> scube.Camera:
        pose = torch.eye(4)
        pose[:3] = torch.tensor([self.right, self.down, self.forward, self.position]).T
        width, height = map(round, self.size)
        zoom = LONG_SIDE_PX / max(width, height)
        camera = scube.Camera(width, height, *self.focal, *self.center, pose)
        return camera.resized(max(1, round(width * zoom)), max(1, round(height * zoom)))


def take(viewpoint_json: str, saved_scene: Path, folder: Path, report: Report) -> Path:
    try:
        viewpoint = Viewpoint.model_validate_json(viewpoint_json)
    except ValidationError as error:
        raise scube.ScubeError("The 3D view shows no scene to take a snapshot of.") from error
    report(Progress(("files",), "files"))
    frame = scube.load(saved_scene).render(viewpoint.camera(), torch.tensor(viewpoint.exposure), refine=True)
    Image.fromarray(frame.pixels().numpy()).save(folder / FILE)
    return folder / FILE
