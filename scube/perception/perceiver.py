"""The perception stage from end to end.

Each photo is decoded twice. The first look serves to place the cameras and to find the ground, which
fixes their height and tilt. The second is told that ground, and so measures depth against it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from jaxtyping import Bool, Float
from torch import Tensor

from scube.core.capture import Capture, View
from scube.core.evidence import Evidence, ViewEvidence
from scube.core.vehicles import Vehicle
from scube.nn.device import mixed_precision
from scube.nn.images import resize
from scube.perception.bonnet import BonnetFinder
from scube.perception.cells import Cells
from scube.perception.decoder import Decoder, cell_camera
from scube.perception.encoder import Encoder, encoder_camera
from scube.perception.matte import Matte
from scube.perception.movers import without_movers
from scube.perception.mvsplat.fusion import fuse_depths
from scube.perception.mvsplat.network import MVSplat
from scube.perception.other_depth import HubDepth, pulled_to_measurements, with_dense_measurements
from scube.perception.overlap import owned_cells, reconcile_depths
from scube.perception.pixels import to_pixels
from scube.perception.placing import Glance, place_cameras
from scube.perception.planes import flatten_surfaces
from scube.perception.slender import gather_slender_things
from scube.perception.standing import local_grounds, scaled_to_ground, stand_on_ground
from scube.perception.street import NO_STREET, shows_street, without_paving
from scube.perception.vehicle_finder import VOTERS, VehicleFinder
from scube.perception.vehicle_fitting import onto_vehicles
from scube.perception.vehicles import distinct, find_vehicles


@dataclass(frozen=True, eq=False)
class Encoded:
    """A photo at the encoder's size, and its features."""

    image: Float[Tensor, "1 3 height width"]
    patches: Float[Tensor, "1 feature row column"]


class Perceiver:
    """The perception networks, loaded onto a device."""

    def __init__(self, device: torch.device, weights: Path | None = None) -> None:
        self.device = device
        self.decoder = Decoder.load(weights).to(device)
        self.matte = Matte.load(weights).to(device)
        self.bonnet = BonnetFinder.load(weights).to(device)
        self.vehicle_finder = VehicleFinder.load(weights).to(device)
        self.mvsplat = MVSplat.load(weights).to(device)
        self.encoder = Encoder(self.decoder.config.encoder, device)

    @torch.no_grad()
    def perceive(self, capture: Capture, hub_depth: HubDepth | None = None) -> tuple[Capture, Evidence]:
        """The capture with its cameras placed and stood on the ground, and the evidence of each view."""
        encoded = {view.image: self.encode(view) for view in capture.views}
        capture, glances = self.place(capture, encoded)
        if is_street := shows_street(glances):
            capture = self.bonnet.leave_out(capture, [encoded[view.image].patches for view in capture.views])
        sightings = [glance.sighting for glance in glances]
        capture = stand_on_ground(capture, sightings)
        planes = local_grounds(capture, sightings)

        readings = []
        for view, glance, plane in zip(capture.views, glances, planes, strict=True):
            cells = self.decode(
                view, encoded[view.image], plane @ view.camera.rotation if glance.sighting else None
            )
            # Real photos with classes come without a ground, so the first look is the one that knows them.
            cells = replace(cells, classes=glance.cells.classes)
            readings.append(hub_depth.refine(cells, view.image) if hub_depth else cells)
        if any(sightings):
            readings = scaled_to_ground(readings, planes)
        readings = list(map(gather_slender_things, fuse_depths(self.mvsplat, capture.views, readings)))
        readings = [
            flatten_surfaces(pulled_to_measurements(cells, view.measured_depth_m))
            for view, cells in zip(capture.views, readings, strict=True)
        ]
        readings = reconcile_depths(without_movers(readings))
        readings = self.with_vehicles(readings, [encoded[view.image] for view in capture.views])
        if not is_street:
            readings = [without_paving(cells) for cells in readings]
            capture = replace(capture, assumptions=(*capture.assumptions, NO_STREET))
        return capture, tuple(map(self.finish, capture.views, readings, owned_cells(readings)))

    def place(self, capture: Capture, encoded: Mapping[Tensor, Encoded]) -> tuple[Capture, list[Glance]]:
        """The capture with its cameras placed, and a first look at each of the photos that stay in it."""
        glances = {
            view.image: self.glance(view, encoded[view.image], capture.posed) for view in capture.views
        }
        capture = place_cameras(capture, [glances[view.image] for view in capture.views])
        for view in capture.views:
            if view.camera.fx != glances[view.image].view.camera.fx:
                glances[view.image] = self.glance(view, encoded[view.image], capture.posed)
        return capture, [glances[view.image] for view in capture.views]

    @torch.no_grad()
    def find_horizon_px(self, view: View) -> float:
        """The row at which the ground would vanish in the middle of a photo, or else its centre."""
        sighting = self.glance(view, self.encode(view)).sighting
        _, down, forward = sighting.plane.tolist() if sighting else (0, 1, 0)
        return view.camera.cy - view.camera.fy * forward / down

    def glance(self, view: View, photo: Encoded, posed: bool = False) -> Glance:
        cells = pulled_to_measurements(self.decode(view, photo), view.measured_depth_m)
        return Glance(view, photo.patches[0], cells, posed)

    def encode(self, view: View) -> Encoded:
        camera = encoder_camera(view.camera)
        image = resize(view.image.to(self.device) / 255, camera.height, camera.width).permute(2, 0, 1)[None]
        return Encoded(image, self.encoder(image))

    def decode(self, view: View, photo: Encoded, ground: Float[Tensor, "3"] | None = None) -> Cells:
        camera = cell_camera(encoder_camera(view.camera)).to(self.device)
        grounds = (torch.zeros(3) if ground is None else ground).to(self.device)[None]
        with mixed_precision(self.device):
            prediction = self.decoder(photo.patches, photo.image, camera.local_rays()[None], grounds)
        depth_m, spread = (maps[0] for maps in prediction.depth_and_spread(to_build=ground is not None))
        valid = resize(view.valid.to(self.device).float(), camera.height, camera.width)
        return Cells(camera, depth_m, spread, prediction.class_logits[0].softmax(-1), valid)

    def with_vehicles(self, readings: Sequence[Cells], photos: Sequence[Encoded]) -> list[Cells]:
        found: dict[Vehicle, float] = {}
        for cells, photo in zip(readings, photos, strict=True):
            with mixed_precision(self.device):
                votes = self.vehicle_finder(photo.patches, cells.camera.local_rays()[VOTERS][None])
            found |= find_vehicles(votes[0], cells)
        vehicles = distinct(found)
        return [onto_vehicles(cells, vehicles) for cells in readings]

    def finish(self, view: View, cells: Cells, owned: Bool[Tensor, "row column"]) -> ViewEvidence:
        image = view.image.to(self.device) / 255
        owned = (resize((owned & (cells.valid > 0)).float(), *view.valid.shape) > 0.5) & view.valid.to(
            self.device
        )
        evidence = to_pixels(cells, image, self.matte.predict(image, cells.classes), owned)
        return with_dense_measurements(evidence, view.measured_depth_m)
