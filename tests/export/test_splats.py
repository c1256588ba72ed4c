import gzip
import struct
from dataclasses import replace

import gsply
import numpy as np
import pytest
import torch
from plyfile import PlyData

from scube.core.camera import Camera, pose_from_angles
from scube.core.gaussians import Gaussians
from scube.core.scene import MIDGROUND_RANGE_M
from scube.core.sky import Sky, panorama_directions
from scube.export.dome import sky_dome
from scube.export.splats import exported_gaussians, write_splat_ply, write_spz
from scube.render.rasterize import rasterize
from scube.render.view import SceneRenderer
from tests.scenes import make_scene, psnr, random_gaussians

SCENE = make_scene()
FRONT = SCENE.capture.views[0].camera


def decoded(means, log_scales, rotations, logits, harmonics):
    means, log_scales, rotations, logits, harmonics = map(
        torch.tensor, (means, log_scales, rotations, logits, harmonics)
    )
    unused = torch.zeros(len(means))
    colors = 0.5 + 0.2820948 * harmonics
    return Gaussians(means, log_scales.exp(), rotations, logits.sigmoid(), colors, unused, unused, unused)


def through_ply(gaussians, folder):
    """The Gaussians as a viewer reads them, and its upright camera at the place of the front photo."""
    write_splat_ply(gaussians, folder / "scene.ply")
    vertices = PlyData.read(folder / "scene.ply")["vertex"]
    groups = "x y z", "scale_0 scale_1 scale_2", "rot_0 rot_1 rot_2 rot_3", "opacity", "f_dc_0 f_dc_1 f_dc_2"
    columns = (np.column_stack([vertices[name] for name in group.split()]).squeeze() for group in groups)
    y_down = torch.tensor([[1, 0, 0, 0], [0, 1, 0, -1.6], [0, 0, 1, 0], [0, 0, 0, 1]])
    return decoded(*columns), y_down


def through_spz(gaussians, folder):
    write_spz(gaussians, folder / "scene.spz")
    data = gsply.read_spz(folder / "scene.spz")
    y_up = torch.tensor([[1, 0, 0, 0], [0, -1, 0, 1.6], [0, 0, -1, 0], [0, 0, 0, 1]])
    return decoded(data.means, data.scales, data.quats, data.opacities, data.sh0), y_up


def agreement_db(through, gaussians, camera, folder):
    read, pose = through(gaussians, folder)
    assert read.means_m.isfinite().all() and read.scales_m.isfinite().all()
    return psnr(
        rasterize(read, replace(camera, camera_to_scene=pose)).color, rasterize(gaussians, camera).color
    )


@pytest.mark.parametrize(("through", "least_db"), [(through_ply, 60), (through_spz, 38)])
def test_viewers_see_the_street_upright_and_unmirrored(tmp_path, through, least_db):
    assert agreement_db(through, SCENE.gaussians, FRONT, tmp_path) > least_db


@pytest.mark.parametrize(("through", "least_db"), [(through_ply, 60), (through_spz, 35)])
def test_tiny_flat_and_solid_gaussians_survive(tmp_path, through, least_db):
    camera = Camera(200, 120, 1000, 1000, 100, 60, FRONT.camera_to_scene)
    specks = random_gaussians(20000, camera, size_px=0.7)
    flat = replace(
        specks, scales_m=specks.scales_m * torch.tensor([2, 1, 0]), colors=specks.colors * 1.2 - 0.1
    )
    assert agreement_db(through, flat, camera, tmp_path) > least_db


def test_the_spz_is_version_3_with_right_up_back_axes(tmp_path):
    ahead_left_above = replace(SCENE.gaussians[:1], means_m=torch.tensor([[30.0, 2, 5]]))
    write_spz(ahead_left_above, tmp_path / "scene.spz")
    content = gzip.decompress((tmp_path / "scene.spz").read_bytes())
    magic, version, count, _, fraction_bits = struct.unpack_from("<4sIIBB", content)
    position = [int.from_bytes(content[at : at + 3], "little", signed=True) for at in (16, 19, 22)]
    assert (magic, version, count) == (b"NGSP", 3, 1)
    assert [value / 2**fraction_bits for value in position] == [-2, 5, -30]


def test_the_ply_brings_its_own_sky(tmp_path):
    scene = replace(SCENE, sky=Sky(0.5 + 0.4 * panorama_directions(256)))
    read, pose = through_ply(exported_gaussians(scene, sky=True), tmp_path)
    drawn = rasterize(read, replace(FRONT, camera_to_scene=pose))
    assert psnr(drawn.color, SceneRenderer(scene).render(FRONT).image) > 40


@pytest.mark.parametrize("pitch_deg", [-90, 0, 90])
def test_the_dome_is_closed_and_lies_past_the_midground(pitch_deg):
    dome = sky_dome(SCENE)
    assert dome.means_m.norm(dim=1).min() > MIDGROUND_RANGE_M
    assert (
        rasterize(dome, Camera.from_fov(200, 200, 90, pose_from_angles((0, 0, 2), 0, pitch_deg))).alpha.min()
        > 0.98
    )


def test_without_sky_there_is_neither_dome_nor_midground():
    assert torch.equal(
        exported_gaussians(SCENE, sky=False).means_m, SCENE.gaussians.means_m[: len(SCENE.voxels)]
    )
