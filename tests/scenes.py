"""Small synthetic scenes for tests."""

import torch

from scube.core.camera import Camera, pose_from_angles
from scube.core.capture import Capture, View
from scube.core.evidence import ViewEvidence
from scube.core.gaussians import Gaussians
from scube.core.labels import Label
from scube.core.scene import Provenance, SceneData
from scube.core.sky import Sky, panorama_directions
from scube.core.voxels import FINE_VOXEL_M, VoxelGrid
from scube.render.rasterize import rasterize

SPACING_M = 0.4
GRID_ORIGIN_M = torch.tensor([-10.0, -51.2, -12.8])
# Least corner, greatest corner, colour, class. No mirror or turn maps this street onto itself.
BOXES = [
    ((-4, -8, 0), (36, 12, 0), (0.35, 0.35, 0.38), Label.ROAD),
    ((12, 6, 0), (22, 12, 8), (0.8, 0.2, 0.15), Label.BUILDING),  # Red and tall, on the left.
    ((10, -4, 0), (14, -2, 1.6), (0.15, 0.3, 0.85), Label.VEHICLE),  # Blue and low, on the right.
    ((26, -7, 0), (30, -3, 4), (0.2, 0.6, 0.2), Label.VEGETATION),
]


def make_scene(seed=0) -> SceneData:
    """A little street, with far hills as midground, seen by a front and a front-left camera."""
    generator = torch.Generator().manual_seed(seed)
    street = Gaussians.concatenate([_box(*box, generator) for box in BOXES])
    hills = _box((120, -60, 0), (120, 100, 16), (0.4, 0.5, 0.45), Label.TERRAIN, generator, spacing_m=4.0)
    gaussians = Gaussians.concatenate([street, hills])
    up = panorama_directions(32)[..., 2:].clamp(min=0).sqrt()
    sky = Sky(torch.lerp(torch.tensor([0.84, 0.88, 0.92]), torch.tensor([0.27, 0.51, 0.86]), up).half())
    photos = [_photograph(gaussians, sky, name, yaw) for name, yaw in [("front", 0), ("front_left", 45)]]
    views, evidence = zip(*photos, strict=True)
    return SceneData(
        capture=Capture(views, torch.eye(4).double(), False, True, ("The street is synthetic.",)),
        evidence=evidence,
        voxels=VoxelGrid(
            origin_m=GRID_ORIGIN_M,
            indices=((street.means_m - SPACING_M / 2 - GRID_ORIGIN_M) / FINE_VOXEL_M).round().short(),
            spans=torch.full((len(street),), round(SPACING_M / FINE_VOXEL_M), dtype=torch.uint8),
            labels=street.labels,
            colors=(street.colors * 255).byte(),
            seen=street.seen,
        ),
        gaussians=gaussians,
        sky=sky,
        exposures=torch.tensor([[1.0, 1.0, 1.0], [0.9, 0.85, 0.8]]),
        provenance=Provenance(
            "preview", seed, "cpu", {"perception": "none"}, {"capture": 0.1, "appearance": 0.2}
        ),
    )


def random_gaussians(count, camera, seed=0, size_px=2.0, depths_m=(2.0, 30.0)) -> Gaussians:
    """Gaussians of every shape, about this size on screen, strewn over the view and just past its edges."""
    generator = torch.Generator().manual_seed(seed)

    def uniform(low, high, *shape):
        return low + (high - low) * torch.rand(count, *shape, generator=generator)

    depth_m = uniform(*depths_m, 1)
    x = (uniform(-0.05, 1.05) * camera.width - camera.cx) / camera.fx
    y = (uniform(-0.05, 1.05) * camera.height - camera.cy) / camera.fy
    return Gaussians(
        means_m=camera.position + depth_m * torch.stack([x, y, torch.ones(count)], 1) @ camera.rotation.T,
        scales_m=uniform(0.2, 1.8, 3) * size_px * depth_m / camera.fx,
        rotations_wxyz=torch.nn.functional.normalize(torch.randn(count, 4, generator=generator)),
        opacities=uniform(0, 1.2).clamp(max=1),
        colors=uniform(0, 1, 3),
        labels=uniform(1, len(Label)).byte(),
        seen=uniform(0, 1) < 0.5,
        midground=torch.zeros(count, dtype=torch.bool),
    )


def psnr(image, reference) -> float:
    return float(-10 * (image - reference).square().mean().log10())


def _box(low, high, color, label, generator, spacing_m=SPACING_M) -> Gaussians:
    """Slightly flattened, randomly turned Gaussians over the faces of a box."""
    axes = [torch.linspace(a, b, round((b - a) / spacing_m) + 1) for a, b in zip(low, high, strict=True)]
    points = torch.cartesian_prod(*axes)
    means = points[((points == torch.tensor(low)) | (points == torch.tensor(high))).any(dim=1)]
    count = len(means)
    return Gaussians(
        means_m=means + 0.02 * torch.randn(count, 3, generator=generator),
        scales_m=(spacing_m * torch.tensor([0.65, 0.5, 0.3])).repeat(count, 1),
        rotations_wxyz=torch.nn.functional.normalize(torch.randn(count, 4, generator=generator)),
        opacities=0.85 + 0.1 * torch.rand(count, generator=generator),
        colors=torch.tensor(color) * (0.85 + 0.3 * torch.rand(count, 1, generator=generator)),
        labels=torch.full((count,), label, dtype=torch.uint8),
        seen=means[:, 0] > 2,
        midground=means[:, 0] > 100,
    )


def _photograph(gaussians, sky, name, yaw_deg) -> tuple[View, ViewEvidence]:
    camera = Camera.from_fov(160, 96, 60, pose_from_angles((0, 0, 1.6), yaw_deg))
    drawn = rasterize(gaussians, camera)
    matte = (1 - drawn.alpha).clamp(0, 1)
    image = (drawn.color + matte[..., None] * sky.colors(camera.rays())).clamp(0, 1)
    view = View(f"{name}.jpg", camera, (image * 255).round().byte(), torch.ones_like(matte).bool(), name)
    return view, ViewEvidence(
        depth_m=torch.where(matte > 0.5, 200, drawn.depth_m / drawn.alpha),
        depth_spread=torch.full_like(matte, 0.1),
        labels=torch.where(matte > 0.5, Label.SKY, Label.OTHER).byte(),
        sky=matte,
        owned=view.valid,
    )
