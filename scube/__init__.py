"""SCube: a few street photos or a sentence in, a large 3D Gaussian scene out.

    scene = scube.reconstruct(["left.jpg", "front.jpg", "right.jpg"])
    scene = scube.generate("a snowy avenue at dusk")
    scene.save("out")

Each name is imported on first use, so that `scube --help` need not wait for torch.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scube.capture import RIGS
    from scube.core.camera import Camera
    from scube.core.capture import DRAWN_VIEWS
    from scube.core.errors import ScubeError
    from scube.core.labels import LABEL_COLORS, Label
    from scube.editing import REMOVABLE, edit
    from scube.generating import draw, generate, text_models, warm_up_text
    from scube.lidar.scan import Scan
    from scube.lidar.sensors import Sensor
    from scube.models import warm_up
    from scube.pipeline import QUALITIES, STAGES, reconstruct
    from scube.scene import Scene, load
    from scube.text.drawing import Drawing

__all__ = [
    "DRAWN_VIEWS",
    "LABEL_COLORS",
    "QUALITIES",
    "REMOVABLE",
    "RIGS",
    "STAGES",
    "Camera",
    "Drawing",
    "Label",
    "Scan",
    "Scene",
    "ScubeError",
    "Sensor",
    "draw",
    "edit",
    "generate",
    "load",
    "reconstruct",
    "text_models",
    "warm_up",
    "warm_up_text",
]

_HOMES = (
    "core.errors",
    "core.labels",
    "core.camera",
    "core.capture",
    "text.drawing",
    "capture",
    "lidar.sensors",
    "lidar.scan",
    "scene",
    "models",
    "pipeline",
    "editing",
    "generating",
)  # Lightest first.


def __getattr__(name: str) -> Any:
    if name in __all__:
        modules = (importlib.import_module(f"scube.{home}") for home in _HOMES)
        return next(getattr(module, name) for module in modules if hasattr(module, name))
    raise AttributeError(f"module 'scube' has no attribute '{name}'")
