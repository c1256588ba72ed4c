"""Sites: local frames on the plan, through which things are put into the scene."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.random import Generator

from scube.core.vehicles import Vehicle
from scube.training.streets.chance import Color
from scube.training.streets.land import Land
from scube.training.streets.materials import Material
from scube.training.streets.mesh import Mesh, join, sheet
from scube.training.streets.style import Style
from scube.training.streets.vectors import Vector

PAVING_STEP_M = 4.0  # Ground follows the land in facets of at most this size.
DETAILED_X_M, DETAILED_Y_M = (-70, 110), 62  # Outside this part of the scene, things are simpler or left out.

Span = tuple[float, float]


@dataclass
class Contents:
    """What has been built so far."""

    ground: list[Mesh] = field(default_factory=list)  # In the plan, still to be draped.
    buildings: list[Mesh] = field(default_factory=list)
    objects: list[Mesh] = field(default_factory=list)
    vehicles: list[Vehicle] = field(default_factory=list)  # Their meshes are among the objects.
    lamps: list[tuple[Vector, Color]] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Site:
    """A frame on the plan. Beside a road, x runs along the kerb and y away from the traffic."""

    rng: Generator
    style: Style
    land: Land
    contents: Contents
    x_m: float = 0.0
    y_m: float = 0.0
    z_m: float = 0.0
    yaw: float = 0.0

    def at(self, x: float, y: float, z: float = 0, yaw: float = 0) -> "Site":
        """The frame at a point of this one."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        plan_x, plan_y = self.x_m + cos * x - sin * y, self.y_m + sin * x + cos * y
        return replace(self, x_m=plan_x, y_m=plan_y, z_m=self.z_m + z, yaw=self.yaw + yaw)

    @property
    def is_distant(self) -> bool:
        return not (DETAILED_X_M[0] < self.x_m < DETAILED_X_M[1] and abs(self.y_m) < DETAILED_Y_M)

    def scene_point(self) -> Vector:
        x, y, z = self.land.to_scene(self.x_m, self.y_m)
        return float(x), float(y), float(z) + self.z_m

    def scene_yaw(self) -> float:
        return self.yaw + float(self.land.heading(self.x_m))

    def _placed(self, mesh: Mesh, size: float = 1) -> Mesh:
        return mesh.moved(*self.scene_point(), self.scene_yaw(), size)

    def stand(self, mesh: Mesh, size: float = 1) -> None:
        """Put something here, upright."""
        self.contents.objects.append(self._placed(mesh, size))

    def rest(self, mesh: Mesh) -> None:
        """Put something here that leans with the slope, like a car or a fence."""
        placed = self._placed(mesh)
        x, y, _ = self.scene_point()
        here, east, north = self.land.height_m(np.array([x, x + 1, x]), np.array([y, y, y + 1]))
        points = placed.positions_m
        points[..., 2] += (points[..., 0] - x) * (east - here) + (points[..., 1] - y) * (north - here)
        self.contents.objects.append(placed)

    def build(self, parts: list[Mesh], width_m: float) -> None:
        """Put up a building whose front runs along x from here. On a bend, its middle is what fits."""
        self.contents.buildings.append(self.at(width_m / 2, 0)._placed(join(parts).moved(x=-width_m / 2)))

    def shine(self, color: Color) -> None:
        self.contents.lamps.append((self.scene_point(), color))

    def lay(self, ground: Mesh) -> None:
        self.contents.ground.append(ground.moved(self.x_m, self.y_m, self.z_m, self.yaw))

    def pave(self, x: Span, y: Span, z: float, material: Material, step_y_m: float = PAVING_STEP_M) -> None:
        """Cover a rectangle of ground."""
        xs, ys = steps(x, PAVING_STEP_M), steps(y, step_y_m)
        grid = np.full((len(xs), len(ys), 3), z, float)
        grid[..., 0], grid[..., 1] = xs[:, None], ys
        self.lay(sheet(grid, material))


def steps(span: Span, step_m: float) -> np.ndarray:
    return np.linspace(*span, math.ceil(abs(span[1] - span[0]) / step_m) + 1)
