"""Photos of a procedural street with exact evidence, so that appearance is tested apart from perception."""

import functools
from dataclasses import replace

import torch

from scube.core.camera import Camera, pose_from_angles
from scube.core.capture import Capture, View
from scube.core.evidence import ViewEvidence
from scube.nn.images import fill
from tests.streets import daylight_street


@functools.cache
def exact_view(yaw_deg=0, ahead_m=0.0):
    camera = Camera.from_fov(320, 200, 70, pose_from_angles((ahead_m, 0, 1.6), yaw_deg, 5))
    photo = daylight_street().photograph(camera)
    everything = torch.ones(200, 320, dtype=torch.bool)
    depth_m = 1 / fill(1 / photo.depth_m, photo.depth_m.isfinite().float())
    evidence = ViewEvidence(depth_m, 0.05 * everything, photo.labels, photo.sky, everything)
    return View(f"{yaw_deg}.png", camera, photo.image, everything), evidence


def exposed(view, gain):
    return replace(view, image=(view.image * torch.tensor(gain)).clamp(max=255).round().byte())


def capture_of(*views):
    return Capture(views, torch.eye(4, dtype=torch.float64), posed=True, height_known=True)
