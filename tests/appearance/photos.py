"""Photos of a procedural street with exact evidence, so that appearance is tested apart from perception."""

import functools
from dataclasses import replace

import torch

from scube.appearance.layers import separate
from scube.appearance.preview import draft_scene
from scube.appearance.sky import paint_sky
from scube.appearance.sky_decoder import SkyDecoder
from scube.core.camera import Camera, pose_from_angles
from scube.core.capture import Capture, View
from scube.core.evidence import ViewEvidence
from scube.evaluation.metrics import psnr
from scube.nn.images import fill
from scube.render.rasterize import rasterize
from tests.streets import daylight_street

ORIGIN_M = torch.tensor([-10.24, -51.2, -13.05])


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


@torch.no_grad()
def build(view, evidence):
    draft = draft_scene([separate(view, evidence, torch.ones(3))], (evidence,), ORIGIN_M, rasterize)
    return draft, paint_sky(draft.photos, SkyDecoder.load())


def score(gaussians, sky, view):
    drawn = rasterize(gaussians, view.camera)
    image = drawn.color + (1 - drawn.alpha[..., None]) * sky.colors(view.camera.rays())
    return psnr(image.clamp(0, 1), view.image / 255, view.valid)
