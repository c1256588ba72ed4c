"""The appearance stage from end to end."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

import torch
from jaxtyping import Float
from torch import Tensor

from scube.appearance.apron import with_apron
from scube.appearance.bodywork import stray_pixels, with_bodywork, with_shadows
from scube.appearance.borders import with_borders_blended
from scube.appearance.borrowing import with_borrowed_detail
from scube.appearance.clues import gather_clues
from scube.appearance.exposure import solve_exposures
from scube.appearance.imagined import out_of_sight, with_colors
from scube.appearance.layers import separate
from scube.appearance.optimisation import STEPS_PER_PHOTO, Optimisation
from scube.appearance.overhang import with_overhang
from scube.appearance.preview import Draft, draft_scene
from scube.appearance.sharpening import sharpen
from scube.appearance.sky import paint_sky
from scube.appearance.sky_decoder import SkyDecoder
from scube.appearance.specks import specks_to_midground
from scube.appearance.voxsplat import VoxSplat
from scube.core.capture import Capture
from scube.core.evidence import Evidence
from scube.core.gaussians import Gaussians
from scube.core.rendering import Rasterizer
from scube.core.sky import Sky
from scube.core.tiles import Tile, keeps
from scube.core.voxels import VoxelGrid
from scube.nn.plan import Plan

SKY_PHOTOS = 8  # The sky is the same all along a drive.


class Appearance(NamedTuple):
    voxels: VoxelGrid  # With the imagined ones coloured.
    gaussians: Gaussians
    sky: Sky
    exposures: Float[Tensor, "view 3"]


class Painter:
    """The appearance networks, loaded onto a device."""

    def __init__(self, device: torch.device, rasterize: Rasterizer, weights: Path | None = None) -> None:
        self.rasterize = rasterize
        self.voxsplat, self.sky_decoder = (
            VoxSplat.load(weights).to(device),
            SkyDecoder.load(weights).to(device),
        )

    @torch.no_grad()
    def paint(
        self,
        capture: Capture,
        evidence: Evidence,
        grids: Mapping[Tile, VoxelGrid],
        quality: str,
        stepped: Callable[[int, int], None] | None = None,
    ) -> Appearance:
        """Colour the grids, a tile at a time. With `best`, `stepped` hears how many steps of all are done."""
        exposures, tiles = solve_exposures(capture, evidence), list(grids)
        sky, steps = self.sky(capture, evidence, exposures), count(1)
        kept_voxels, kept_gaussians = [], []
        for tile, voxels in grids.items():
            photos = [
                separate(capture.views[index], evidence[index], exposures[index]) for index in tile.views
            ]
            draft = draft_scene(photos, tile.pick(evidence), voxels.origin_m, self.rasterize)
            if quality != "preview":
                draft, voxels = self.finish(draft, tile.pick(evidence), voxels)
            draft = draft.kept(tile, tiles)
            gaussians = specks_to_midground(
                draft.gaussians, draft.photos[0].opacity.numel(), Plan(voxels.origin_m)
            )
            if quality != "preview":
                stray = stray_pixels(gaussians, tile.pick(evidence))
                gaussians = replace(gaussians, midground=gaussians.midground | stray)
            if quality == "best":
                optimisation = Optimisation(gaussians, sky, self.rasterize)
                for photo in draft.photos * STEPS_PER_PHOTO:
                    optimisation.step(photo)
                    if stepped:
                        stepped(next(steps), STEPS_PER_PHOTO * len(capture.views))
                gaussians = optimisation.gaussians()
            kept_voxels.append(voxels[keeps(tile, tiles, voxels.centers_m)])
            kept_gaussians.append(gaussians)
        gaussians = Gaussians.concatenate(with_borders_blended(kept_gaussians, tiles))
        return Appearance(VoxelGrid.concatenate(kept_voxels), gaussians, sky, exposures)

    def sky(self, capture: Capture, evidence: Evidence, exposures: Float[Tensor, "view 3"]) -> Sky:
        """From the first photo, and those that face most differently from it and from each other."""
        forwards, chosen = torch.stack([view.camera.forward for view in capture.views]), [0]
        for _ in range(min(SKY_PHOTOS, len(forwards)) - 1):
            alike = (forwards @ forwards[chosen].T).amax(1)
            chosen.append(int(alike.index_fill(0, torch.tensor(chosen), torch.inf).argmin()))
        photos = [separate(capture.views[index], evidence[index], exposures[index]) for index in chosen]
        return paint_sky(photos, self.sky_decoder)

    def finish(self, draft: Draft, evidence: Evidence, voxels: VoxelGrid) -> tuple[Draft, VoxelGrid]:
        """The draft with VoxSplats, and the voxels with the imagined ones coloured."""
        surfels, imagined = self.voxsplat(gather_clues(draft, evidence, voxels))
        seen, plan = Gaussians.concatenate(draft.surfels), Plan(voxels.origin_m)
        imagined = with_borrowed_detail(imagined, seen, plan)
        imagined = out_of_sight(imagined, draft.cameras, evidence)
        imagined = with_bodywork(imagined, seen, draft.cameras, evidence)
        voxels = with_colors(voxels, imagined)
        imagined = with_apron(imagined, seen, draft.cameras, evidence, plan)
        imagined = with_shadows(imagined, draft.cameras, evidence)
        imagined = with_overhang(imagined, surfels, draft.cameras, evidence)
        sharpened = tuple(
            sharpen(own, photo, self.rasterize, [backing, imagined])
            for own, photo, backing in zip(surfels, draft.photos, draft.backings, strict=True)
        )
        return replace(draft, surfels=sharpened, imagined=imagined), voxels
