"""A saloon on a flat road, and exact readings of it."""

from dataclasses import replace

import torch
import torch.nn.functional as F

from scube.core.labels import Label
from scube.core.vehicles import Vehicle
from tests.perception.readings import read_street

SALOON = Vehicle((9.0, -2.5, 0.0), 0.3, 4.6, 1.8, 1.45, 0.95, (0.12, 0.29, 0.57, 0.75), 0.0)


def read_vehicles(camera, *vehicles):
    cells, rays = read_street(camera), camera.rays()
    depth_m, shown = cells.depth_m, torch.zeros_like(cells.depth_m, dtype=torch.bool)
    for vehicle in vehicles:
        reached_m = torch.zeros_like(depth_m)
        for _ in range(60):
            gaps_m = vehicle.distances_m(vehicle.from_scene(camera.position + rays * reached_m[..., None]))
            reached_m += gaps_m.clamp(max=5) / rays.norm(dim=-1)
        hit = (gaps_m < 0.005) & (reached_m < depth_m)
        depth_m, shown = reached_m.where(hit, depth_m), shown | hit
    labels = cells.classes.argmax(-1).masked_fill(shown, Label.VEHICLE)
    return replace(cells, depth_m=depth_m, classes=F.one_hot(labels, len(Label)).float())
