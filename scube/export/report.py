"""`report.json`: what was assumed, what was made, and how."""

import json
import math
from dataclasses import asdict
from pathlib import Path
from typing import Any

from scube.core.scene import SceneData

GENERATOR = "scube"


def write_report(scene: SceneData, renderer: str, path: Path) -> None:
    """Write the report. `renderer` names the rasteriser that was used."""
    content = {
        "generator": GENERATOR,
        "assumptions": scene.capture.assumptions,
        "gaussians": len(scene.gaussians),
        "voxels": len(scene.voxels),
        "renderer": renderer,
        **asdict(scene.provenance),
        # JSON has no infinity, so an open side of a crop is null.
        "crops": [[side if math.isfinite(side) else None for side in box] for box in scene.provenance.crops],
    }
    path.write_text(json.dumps(content, indent=2) + "\n")


def read_report(path: Path) -> dict[str, Any]:
    """The report. It is empty unless SCube wrote the file, and not some other program that makes reports."""
    try:
        report = json.loads(path.read_bytes())
        return report if report["generator"] == GENERATOR else {}
    except (OSError, ValueError, KeyError, TypeError):
        return {}
