"""Spinning LiDARs: three common ones, and the user's own from a beam table."""

import math
import os
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
from jaxtyping import Float64
from pydantic import BaseModel, Field, ValidationError
from torch import Tensor

from scube.core.errors import ScubeError

MAX_BEAMS, MAX_COLUMNS = 512, 16_384  # Several times the densest sensors made.


class Sensor(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """A fan of beams that turns about z. Its frame has x forward, y left and z up."""

    elevations_deg: Annotated[  # By ring.
        list[Annotated[float, Field(ge=-90, le=90)]], Field(min_length=1, max_length=MAX_BEAMS)
    ]
    columns: Annotated[int, Field(ge=1, le=MAX_COLUMNS)] = 2048  # Firings in one turn.
    min_range_m: Annotated[float, Field(ge=0)] = 1.0
    max_range_m: Annotated[float, Field(gt=0)] = 120.0

    def directions(self) -> Float64[Tensor, "ring column 3"]:
        """Each ring starts straight ahead and turns to the left."""
        elevation = torch.tensor(self.elevations_deg, dtype=torch.float64).deg2rad()[:, None]
        azimuth = torch.arange(self.columns, dtype=torch.float64) * (2 * math.pi / self.columns)
        components = elevation.cos() * azimuth.cos(), elevation.cos() * azimuth.sin(), elevation.sin()
        return torch.stack(torch.broadcast_tensors(*components), dim=-1)


# The nominal fans of Velodyne's HDL-32E and HDL-64E and Ouster's OS1-128, evenly spaced from the lowest beam.
SENSORS = {
    "hdl32": Sensor(elevations_deg=np.linspace(-30.67, 10.67, 32).tolist(), max_range_m=100),
    "hdl64": Sensor(elevations_deg=np.linspace(-24.8, 2.0, 64).tolist()),
    "os128": Sensor(elevations_deg=np.linspace(-22.5, 22.5, 128).tolist()),
}
DEFAULT_SENSOR = "hdl64"


def find_sensor(name: str | os.PathLike[str]) -> Sensor:
    """A preset, or the sensor that a JSON file describes."""
    if isinstance(name, str) and name in SENSORS:
        return SENSORS[name]
    try:
        sensor = Sensor.model_validate_json(Path(name).read_bytes())
    except OSError as error:
        raise ScubeError(
            f"There is no sensor '{name}': choose {', '.join(SENSORS)} or a JSON file."
        ) from error
    except ValidationError as error:
        fault = error.errors()[0]
        cause = ": ".join([*map(str, fault["loc"][:1]), fault["msg"]])
        raise ScubeError(f"{name} is not a beam table ({cause}).") from error
    if sensor.min_range_m >= sensor.max_range_m:
        raise ScubeError(f"{name} is not a beam table (min_range_m must be under max_range_m).")
    return sensor
