"""Everything that a reconstruction consists of."""

from dataclasses import dataclass

from jaxtyping import Float
from torch import Tensor

from scube.core.capture import Capture
from scube.core.evidence import Evidence
from scube.core.gaussians import Gaussians
from scube.core.sky import Sky
from scube.core.voxels import VoxelGrid

# No surface lies farther than this from the camera that saw it. Past it there is only sky.
MIDGROUND_RANGE_M = 250.0


@dataclass(frozen=True)
class Provenance:
    """How a scene was made, for `report.json`."""

    quality: str
    seed: int
    device: str
    models: dict[str, str]  # By role: "encoder", "perception", ...
    seconds: dict[str, float]  # By stage, in the order they ran.
    removed: tuple[str, ...] = ()  # What editing took out, and the boxes in world that it cut the scene to.
    crops: tuple[tuple[float, ...], ...] = ()
    prompt: str | None = None  # For a scene whose views were generated.
    negative: str | None = None


@dataclass(frozen=True, eq=False)
class SceneData:
    """The content of `scene.safetensors`, on the CPU. `scube.Scene` adds what users do with it."""

    capture: Capture
    evidence: Evidence
    voxels: VoxelGrid
    gaussians: Gaussians
    sky: Sky
    exposures: Float[Tensor, "view 3"]  # Scene colours times a view's row look like its photo.
    provenance: Provenance
