"""How the vehicle finder is trained: on the perception's procedural photos, whose vehicles are known."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from rich.progress import track
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from scube.core.errors import ScubeError
from scube.core.labels import Label
from scube.perception.encoder import Encoder
from scube.perception.vehicle_finder import VOTERS, VehicleFinder, level_frames
from scube.training.caching import unfinished
from scube.training.perception.cache import CropCache, read_batch
from scube.training.perception.procedural import Shot, street_shots

PHOTOS_PER_STEP = 6
FEATURE_DROPOUT = 0.5  # Procedural cars are not real ones, so no few features may decide.
FARTHEST_M = 60.0
MARGIN_M = 0.35  # Mirrors, and the tilt on a slope, reach this far out of a vehicle's box.
LEAST_VOTERS = 12  # Of a photo worth learning from.


@dataclass
class VehicleRecipe:
    network: VehicleFinder
    cache: CropCache
    encoder: str
    learning_rate: float = 3e-3

    def prepare(self, device: torch.device) -> None:
        self.cache.fill(Encoder(self.encoder, device))
        self.photos = []
        for shot, path in zip(
            track(street_shots(self.cache.streets), "Listing vehicles"),
            self.cache.pools["streets"],
            strict=True,
        ):
            if not path.with_suffix(".votes").exists():
                with unfinished(path.with_suffix(".votes")) as part:
                    save_file(true_votes(shot, path), part)
            if len((truth := load_file(path.with_suffix(".votes")))["voters"]) >= LEAST_VOTERS:
                self.photos.append((path, truth))
        if not self.photos:
            raise ScubeError("The procedural photos show no vehicle; raise --streets.")

    def losses(self, model: nn.Module, rng: np.random.Generator, progress: float) -> dict[str, Tensor]:
        device = next(model.parameters()).device
        drawn = rng.integers(len(self.photos), size=PHOTOS_PER_STEP)
        paths, truths = zip(*(self.photos[index] for index in drawn), strict=True)
        crops, patches = read_batch(paths, device)
        maps = model(F.dropout2d(patches, FEATURE_DROPOUT), crops.rays[:, *VOTERS])
        truth = {name: torch.cat([one[name] for one in truths]).to(device) for name in truths[0]}
        photos = torch.repeat_interleave(torch.tensor([len(one["voters"]) for one in truths], device=device))
        votes = maps[photos, *truth["voters"].T]

        lengths_m = truth["shapes"][:, :1].exp()
        errors = {
            "depth": 2 * (votes.log_depths - truth["log_depths"]).abs(),
            "offset": 2 * (votes.offsets_m - truth["offsets_m"]).abs() / lengths_m,
            "heading": 0.25 * F.smooth_l1_loss(votes.headings, truth["headings"], reduction="none", beta=0.3),
            "shape": 0.5 * (votes.shapes - truth["shapes"]).abs(),
        }
        total = torch.cat(list(errors.values()), dim=1).detach().sum(1, keepdim=True)
        errors["doubt"] = 0.1 * (votes.log_errors - torch.log(total)).abs()
        weights = truth["weights"] / truth["weights"].sum()
        return {name: error.sum(1) @ weights for name, error in errors.items()}


def true_votes(shot: Shot, path: Path) -> dict[str, Tensor]:
    """For each voter on a vehicle: its row and column, what it should vote, and how much that counts."""
    crop, camera = read_batch([path], torch.device("cpu"))[0], shot.camera()
    depth_m, rays = crop.depth_m[0][VOTERS], crop.rays[0][VOTERS] @ camera.rotation.T
    shown = (crop.accepted[0][VOTERS].argmax(-1) == Label.VEHICLE) & (depth_m > 0) & (depth_m < FARTHEST_M)
    points_m, vehicles = camera.position + (rays * depth_m[..., None])[shown], shot.street.layout.vehicles
    if not vehicles:
        return {"voters": torch.zeros(0, 2)}
    outside_m, owners = torch.stack([vehicle.outside_box_m(points_m) for vehicle in vehicles]).min(0)

    rows = [
        (*one.position_m, one.yaw, *one.size_m, one.waist_m, *one.cabin, one.glazed_from) for one in vehicles
    ]
    positions_m, yaws, sizes_m, stations = torch.tensor(rows).float()[owners].split([3, 1, 4, 5], dim=1)
    turns = yaws - torch.atan2(rays[shown][:, 1:2], rays[shown][:, :1])
    columns = {
        "voters": shown.nonzero(),
        "log_depths": depth_m[shown, None].log(),
        "offsets_m": ((positions_m - points_m)[:, None] @ level_frames(rays[shown]))[:, 0],
        "headings": torch.cat([turns.cos(), turns.sin(), (2 * turns).cos(), (2 * turns).sin()], dim=1),
        "shapes": torch.cat([sizes_m.log(), stations], dim=1),
        "weights": owners.bincount()[owners] ** -0.6,  # Or one near bus would drown out a street of cars.
    }
    return {name: values[outside_m < MARGIN_M].contiguous() for name, values in columns.items()}
