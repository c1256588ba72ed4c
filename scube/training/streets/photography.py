"""Photos of a stage, with true depth, classes and sky matte."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from jaxtyping import Float32, UInt8
from torch import Tensor

from scube.core.camera import Camera
from scube.core.labels import Label
from scube.render.cpu.vectors import dot
from scube.training.streets.film import Film
from scube.training.streets.materials import LABEL, kernel
from scube.training.streets.mesh import Mesh
from scube.training.streets.raster import NOTHING, rasterize
from scube.training.streets.shading import Stage, radiance
from scube.training.streets.sky import sky_color
from scube.training.streets.vectors import Vector, add, scale, unit

SAMPLES = 4  # A pixel is two by two samples, and each triangle among them is shaded once.
# Samples count as one plane while their depths twist and slope by less than these shares. More is an outline.
PLANE_TWIST, PLANE_SLOPE = 0.002, 0.02


@dataclass(frozen=True, eq=False)
class Photograph:
    """A picture and its truth. A pixel that is more than half sky counts as sky."""

    image: UInt8[Tensor, "height width 3"]  # sRGB.
    depth_m: Float32[Tensor, "height width"]  # z-depth, infinite for sky.
    labels: UInt8[Tensor, "height width"]
    sky: Float32[Tensor, "height width"]  # The share of the pixel that is sky.


def take_photograph(stage: Stage, film: Film, camera: Camera) -> Photograph:
    fine = camera.resized(2 * camera.width, 2 * camera.height)
    eye = fine.position.double().cpu().numpy()
    to_pixels = (fine.intrinsics.double() @ fine.rotation.double().T).cpu().numpy()
    projection = np.vstack([np.column_stack([to_pixels, -to_pixels @ eye]), (0, 0, 0, 1)])
    triangles, nearness = rasterize(
        Mesh(stage.vertices, stage.materials), projection, fine.width, fine.height
    )
    to_ray = tuple(tuple(row) for row in np.linalg.inv(to_pixels))
    light, depth_m, labels, sky = _shade(stage, triangles, nearness, tuple(eye), to_ray, 1 / camera.fx)
    return Photograph(*map(torch.from_numpy, (film.develop(light), depth_m, labels, sky)))


@kernel
def _shade(
    stage: Stage, triangles: np.ndarray, nearness: np.ndarray, eye: Vector, to_ray: tuple, spread: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    shape = (triangles.shape[0] // 2, triangles.shape[1] // 2)
    light = np.empty((*shape, 3), np.float32)
    depth_m = np.full(shape, np.inf, np.float32)
    labels = np.full(shape, Label.SKY.value, np.uint8)
    sky = np.zeros(shape, np.float32)
    for row in range(shape[0]):
        for column in range(shape[1]):
            total, most = (0.0, 0.0, 0.0), 0
            for sample in range(SAMPLES):
                triangle = triangles[2 * row + sample // 2, 2 * column + sample % 2]
                count, center, near = _gather(triangles, nearness, row, column, sample)
                if count == 0:
                    continue
                ray = (dot(to_ray[0], center), dot(to_ray[1], center), dot(to_ray[2], center))
                if triangle == NOTHING:
                    color = sky_color(stage.sky, stage.texels, unit(ray))
                    sky[row, column] = count / SAMPLES
                else:
                    color = radiance(stage, triangle, eye, unit(ray), math.sqrt(dot(ray, ray)) / near, spread)
                    if count > most:
                        most = count
                        depth_m[row, column], labels[row, column] = 1 / near, stage.materials[triangle, LABEL]
                total = add(total, color, count / SAMPLES)
            light[row, column, 0], light[row, column, 1], light[row, column, 2] = total
            if sky[row, column] > 0.5:
                depth_m[row, column], labels[row, column] = np.inf, Label.SKY.value
            elif sky[row, column] == 0:
                depth_m[row, column] = _centered_depth_m(nearness, row, column, depth_m[row, column])
    return light, depth_m, labels, sky


@kernel
def _centered_depth_m(nearness: np.ndarray, row: int, column: int, off_center_m: float) -> float:
    """The depth at a pixel's very centre, where its samples lie in one plane across several triangles."""
    y, x = 2 * row, 2 * column
    falling, rising = nearness[y, x] + nearness[y + 1, x + 1], nearness[y + 1, x] + nearness[y, x + 1]
    depth_m = 4 / (falling + rising)
    is_planar = abs(falling - rising) * depth_m < PLANE_TWIST
    return depth_m if is_planar and abs(depth_m / off_center_m - 1) < PLANE_SLOPE else off_center_m


@kernel
def _gather(
    triangles: np.ndarray, nearness: np.ndarray, row: int, column: int, sample: int
) -> tuple[int, Vector, float]:
    """The count, mean place and mean nearness of a pixel's samples on one sample's triangle.

    The count is 0 if an earlier sample has stood for that triangle.
    """
    triangle = triangles[2 * row + sample // 2, 2 * column + sample % 2]
    count, center, near = 0, (0.0, 0.0, 0.0), 0.0
    for other in range(SAMPLES):
        y, x = 2 * row + other // 2, 2 * column + other % 2
        if triangles[y, x] == triangle:
            if other < sample:
                return 0, center, near
            count, center, near = count + 1, add(center, (x + 0.5, y + 0.5, 1.0), 1.0), near + nearness[y, x]
    return count, scale(center, 1 / count), near / count
