"""Sweeps and single rays in the user's world frame."""

import math
import os
from dataclasses import replace

import torch
import torch.nn.functional as F
from jaxtyping import Float64
from numpy.typing import ArrayLike
from torch import Tensor

from scube.core.errors import ScubeError
from scube.core.labels import Label
from scube.core.scene import SceneData
from scube.export.world import scene_to_world, transformed
from scube.lidar.inputs import as_poses, as_rays
from scube.lidar.scan import Scan
from scube.lidar.sensors import DEFAULT_SENSOR, Sensor, find_sensor
from scube.lidar.tracing import MISS, Tracer

LUMA_WEIGHTS = (0.2126, 0.7152, 0.0722)  # Brightness in the photos stands in for infrared reflectance.
GRAZING_RETURN = 0.3  # Rough surfaces send this share back even along themselves, as a far road does.


class Lidar:
    """Indexes a scene once, for any number of scans. The sky returns nothing."""

    def __init__(self, scene: SceneData) -> None:
        gaussians = scene.gaussians
        # Unseen midground is a soft backing that hides gaps in pictures, and no surface.
        self._surfaces = gaussians[gaussians.seen | ~gaussians.midground]
        self._tracer = Tracer(self._surfaces)
        self._world_to_scene = scene.capture.world_to_scene
        self._scene_to_world, self._units_per_m = scene_to_world(scene.capture)
        self._first_camera_m = scene.capture.views[0].camera.position

    def level_pose(self, position: ArrayLike | None = None) -> Float64[Tensor, "4 4"]:
        """A level sensor that faces the way the cameras do, at a point or else at the first camera."""
        pose = self._scene_to_world.clone()
        pose[:3, :3] /= self._units_per_m
        first_camera = transformed(self._first_camera_m, self._scene_to_world)
        pose[:3, 3] = torch.as_tensor(first_camera if position is None else position, dtype=torch.float64)
        return pose

    def sweep(
        self,
        sensor: Sensor | str | os.PathLike[str] = DEFAULT_SENSOR,
        sensor_to_world: ArrayLike | None = None,
    ) -> Scan:
        """The returns of one turn, ring by ring. The sensor stands still, by default at `level_pose`."""
        sensor = sensor if isinstance(sensor, Sensor) else find_sensor(sensor)
        pose, *others = as_poses(self.level_pose() if sensor_to_world is None else sensor_to_world)
        if others:
            raise ScubeError("A sweep takes one pose; make a sweep for each pose of a path.")
        directions = F.normalize(sensor.directions().flatten(0, 1) @ pose[:3, :3].T)
        scan = self._scan(
            pose[:3, 3].expand_as(directions), directions, sensor.min_range_m, sensor.max_range_m
        )
        rings = torch.arange(len(sensor.elevations_deg), dtype=torch.int16).repeat_interleave(sensor.columns)
        return replace(scan, rings=rings)[~scan.ranges.isnan()]

    def cast(self, rays: ArrayLike) -> Scan:
        """One point for each row of origin and direction, in order, and NaN for a miss."""
        return self._scan(*as_rays(rays), near_m=0, far_m=math.inf)

    def _scan(
        self,
        origins: Float64[Tensor, "ray 3"],
        directions: Float64[Tensor, "ray 3"],
        near_m: float,
        far_m: float,
    ) -> Scan:
        rotation = self._world_to_scene[:3, :3] * self._units_per_m
        origins_m = transformed(origins, self._world_to_scene)
        hits = self._tracer.trace(origins_m, directions @ rotation.T, near_m, far_m)
        hit = hits.gaussians != MISS
        struck = hits.gaussians[hit]
        brightness = self._surfaces.colors[struck].clamp(0, 1) @ torch.tensor(LUMA_WEIGHTS)
        intensities = brightness * (GRAZING_RETURN + (1 - GRAZING_RETURN) * hits.cosines[hit])
        ranges = hits.ranges_m * self._units_per_m
        return Scan(
            points=origins + directions * ranges[:, None],
            ranges=ranges,
            intensities=torch.zeros(len(hit)).masked_scatter(hit, intensities.clamp(max=1)),
            rings=torch.zeros(len(hit), dtype=torch.int16),
            labels=torch.full_like(hit, Label.SKY, dtype=torch.uint8).masked_scatter(
                hit, self._surfaces.labels[struck]
            ),
        )
