from dataclasses import replace

import pytest
import torch
from scipy.spatial.transform import Rotation

from scube.appearance.exposure import solve_exposures
from scube.appearance.layers import separate
from scube.appearance.surfels import split_into_blocks, thickened
from scube.core.labels import Label
from tests.appearance.photos import build, capture_of, exact_view, exposed, score


def test_the_scene_looks_like_its_photo_and_like_one_taken_farther_on():
    draft, sky = build(*exact_view())
    assert score(draft.gaussians, sky, exact_view()[0]) > 28
    assert score(draft.gaussians, sky, exact_view(ahead_m=1.5)[0]) > 22


def test_gaussians_on_the_road_lie_flat():
    gaussians = build(*exact_view())[0].gaussians
    road = gaussians[(gaussians.labels == Label.ROAD) & (gaussians.means_m[:, 0] < 15)]
    normals = Rotation.from_quat(road.rotations_wxyz, scalar_first=True).as_matrix()[:, :, 2]
    assert (abs(normals[:, 2]) > 0.98).mean() > 0.9  # The rest are kerbs.
    assert torch.allclose(gaussians.rotations_wxyz.norm(dim=1), torch.tensor(1.0), atol=1e-3)


def test_masked_pixels_get_no_gaussians():
    view, evidence = exact_view()
    valid = view.valid.clone()
    valid[150:] = False
    gaussians = build(replace(view, valid=valid), replace(evidence, owned=valid))[0].gaussians
    assert view.camera.project(gaussians.means_m)[0][:, 1].max() < 150


def test_blocks_cover_each_pixel_once_and_are_large_only_where_plain():
    image = torch.full((37, 50, 3), 0.5)
    image[:, 30:] = torch.rand(37, 20, 3)
    blocks = split_into_blocks(image, torch.full((37, 50), 9.0), torch.ones(37, 50))
    cover = torch.zeros(37, 50)
    for (row, column), size in zip(blocks.corners.tolist(), blocks.sizes.tolist(), strict=True):
        cover[row : row + size, column : column + size] += 1
    assert (cover == 1).all()
    assert blocks.sizes.max() == 4 and (blocks.sizes[blocks.corners[:, 1] >= 30] == 1).all()


def test_exposures_are_recovered_from_the_overlap():
    (front, front_maps), (left, left_maps) = exact_view(), exact_view(45)
    gains = solve_exposures(capture_of(front, exposed(left, (0.6, 0.7, 0.8))), (front_maps, left_maps))
    assert gains.flatten().tolist() == pytest.approx([1, 1, 1, 0.6, 0.7, 0.8], abs=0.04)


def test_burnt_out_white_stays_white_in_a_brighter_photo():
    view, evidence = exact_view()
    white = replace(view, image=torch.full_like(view.image, 255))
    photo = separate(white, evidence, torch.tensor([1.25, 1.5, 2]))
    assert torch.allclose(photo.image, 1 - 0.2 * photo.ground[..., None])


def test_sunlit_grass_keeps_its_hue_in_a_brighter_photo():
    view, evidence = exact_view()
    straw = replace(view, image=torch.tensor([255, 250, 170]).byte().expand_as(view.image))
    assert torch.allclose(separate(straw, evidence, torch.full((3,), 2.0)).image, straw.image / 510)


def test_thickening_adds_variance_along_the_ray_and_nowhere_else():
    view, evidence = exact_view()
    surfels = build(view, evidence)[0].surfels[0][::50]
    rays = torch.nn.functional.normalize(surfels.means_m - view.camera.position, dim=1)

    def covariances(scales_m, rotations_wxyz):
        axes = (
            torch.from_numpy(Rotation.from_quat(rotations_wxyz, scalar_first=True).as_matrix())
            * scales_m[:, None]
        )
        return axes @ axes.mT

    before = covariances(surfels.scales_m, surfels.rotations_wxyz)
    after = covariances(
        *thickened(surfels.scales_m, surfels.rotations_wxyz, rays, torch.full((len(rays),), 0.3))
    )
    error = (after - before - 0.3**2 * rays[:, :, None] * rays[:, None]).abs().amax((1, 2))
    assert (error < 0.01 * after.abs().amax((1, 2))).all()
