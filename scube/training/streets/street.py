"""A generated street, and all that can be asked of it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from jaxtyping import Float
from numpy.random import Generator
from torch import Tensor

from scube.core.camera import Camera, pose_from_angles
from scube.core.labels import Label
from scube.core.voxels import VoxelGrid
from scube.training.streets.captions import write_caption
from scube.training.streets.film import Film, choose_film
from scube.training.streets.layout import Layout, lay_out
from scube.training.streets.lighting import SKY_DIRECTIONS, SKY_MAP_PX, SUN_MAP_PX, cast_shadows
from scube.training.streets.materials import CASTS_SHADOW, atlas
from scube.training.streets.mesh import join
from scube.training.streets.photography import Photograph, take_photograph
from scube.training.streets.raster import parallel_projection, rasterize
from scube.training.streets.setting import Setting, choose_setting
from scube.training.streets.shading import Stage
from scube.training.streets.sky import Sky, make_sky
from scube.training.streets.vectors import Vector
from scube.training.streets.voxelisation import voxelise

STANDPOINTS_M = (-25.0, 60.0)  # Along the road: far enough inside the detailed part to see little else.
ELBOW_ROOM_M = (2.2, 0.9)  # Along and across the road: a car has a bonnet.
PAVEMENT_SHARE = 0.25
STANDPOINT_TRIES = 40


@dataclass(frozen=True, eq=False)
class Street:
    """Metres, z up and x forward, with the origin on the ground in a free stretch of lane."""

    setting: Setting
    caption: str
    layout: Layout
    sky: Sky
    film: Film

    def photograph(self, camera: Camera) -> Photograph:
        return take_photograph(self._stage, self.film, camera)

    def voxels(self, origin_m: Float[Tensor, "3"] | Vector) -> VoxelGrid:
        """Every surface in the grid with this least corner, seen or not, as fine voxels."""
        x, y, z = map(float, origin_m)
        return voxelise(self.layout, self.sky.snow, (x, y, z))

    def ground_height_m(self, x: float, y: float) -> float:
        """The height of the road, pavement or terrain."""
        from_above = parallel_projection((0, 0, 1), (x, y, 0), span_m=0.1, size_px=1)
        return float(rasterize(self.layout.ground, from_above, 1, 1)[1][0, 0])

    def random_camera(self, rng: Generator, width: int, height: int, fov_deg: float) -> Camera:
        """A dashcam's or a pedestrian's view from a free spot, most often along the street."""
        x, y, heading_deg, road_side = self._free_standpoint(rng, PAVEMENT_SHARE)
        turn_deg = rng.normal(0, 15) + rng.choice([0, 180]) if rng.random() < 0.5 else rng.uniform(0, 360)
        if (
            road_side * math.sin(math.radians(turn_deg)) < -0.4
        ):  # A pedestrian would not face the nearest wall.
            turn_deg = -turn_deg
        position = (x, y, self.ground_height_m(x, y) + rng.uniform(1.2, 2.3))
        pitch_deg = float(np.clip(rng.normal(0.5, 4.5), -10, 10))
        pose = pose_from_angles(position, heading_deg + turn_deg, pitch_deg, rng.normal(0, 1.2))
        return Camera.from_fov(width, height, fov_deg, pose)

    def stand_in_lane(self, rng: Generator, height_m: float) -> tuple[Vector, float]:
        """A position over a free spot of road, and a heading in degrees that looks up or down the street."""
        x, y, heading_deg, _ = self._free_standpoint(rng, pavement_share=0)
        return (x, y, self.ground_height_m(x, y) + height_m), heading_deg + rng.choice([0, 0, 180])

    def _free_standpoint(self, rng: Generator, pavement_share: float) -> tuple[float, float, float, float]:
        """A scene x and y with nothing near, the road's heading in degrees, and the side that it is on.

        The side is 1 for the left, -1 for the right and 0 for a standpoint in a lane.
        """
        style, land = self.layout.style, self.layout.land
        least_m, most_m = self._obstacles_m
        for _ in range(STANDPOINT_TRIES):
            along_m = rng.uniform(STANDPOINTS_M[0], min(STANDPOINTS_M[1], self.layout.end_m))
            across_m = rng.choice(style.main_road.lane_centers_m) + rng.normal(0, 0.4)
            road_side = rng.choice([-1, 1]) if rng.random() < pavement_share else 0
            if road_side:
                across_m = -road_side * (land.half_width_m + rng.uniform(0.1, 0.7) * style.footway_m)
            x, y, _ = land.to_scene(along_m, across_m)
            if not ((least_m < (x, y)) & (most_m > (x, y))).all(axis=1).any():
                return float(x), float(y), math.degrees(land.heading(along_m)), road_side
        return 0.0, 0.0, 0.0, 0

    @cached_property
    def _obstacles_m(self) -> tuple[np.ndarray, np.ndarray]:
        """The least and greatest x and y of the room taken by each triangle that a camera could run into."""
        objects = self.layout.objects
        first = objects.positions_m[:, 0]
        nearby = objects.only((abs(first[:, 0] - 20) < 60) & (abs(first[:, 1]) < 45))
        a, b, c = nearby.positions_m.transpose(1, 0, 2)
        least_m, most_m = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
        is_low = least_m[:, 2] < self.layout.land.height_m(a[:, 0], a[:, 1]) + 2.8
        blocks = is_low | (nearby.labels == Label.VEHICLE)
        return least_m[blocks, :2] - ELBOW_ROOM_M, most_m[blocks, :2] + ELBOW_ROOM_M

    @cached_property
    def _stage(self) -> Stage:
        standing = join([*self.layout.buildings, self.layout.objects])
        casters = standing.only(standing.materials[:, CASTS_SHADOW] > 0)
        everything = join([standing, self.layout.ground])
        return Stage(
            everything.vertices,
            everything.materials,
            atlas()[0],
            self.sky,
            cast_shadows(casters, [self.sky.towards_sun], SUN_MAP_PX if self.sky.is_sunny else SKY_MAP_PX),
            cast_shadows(casters, SKY_DIRECTIONS, SKY_MAP_PX),
            self.layout.lamps,
        )


def make_street(seed: int, setting: Setting | None = None) -> Street:
    """The same seed always gives the same street."""
    rng = np.random.default_rng(seed)
    setting = setting or choose_setting(rng)
    sky = make_sky(rng, setting)
    return Street(setting, write_caption(rng, setting), lay_out(rng, setting), sky, choose_film(rng, sky))
