from dataclasses import fields, is_dataclass, replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from scube.core.errors import ScubeError
from scube.core.scene import SceneData
from scube.export import scene_file
from scube.export.scene_file import load_scene, save_scene
from scube.render.view import SceneRenderer
from tests.scenes import make_scene
from tests.vehicles import SALOON

SCENE = make_scene()
VERSION_1 = Path(__file__).with_name("version_1.safetensors")


def assert_same(loaded, saved):
    if is_dataclass(saved):
        assert type(loaded) is type(saved)
        for field in fields(saved):
            assert_same(getattr(loaded, field.name), getattr(saved, field.name))
    elif isinstance(saved, tuple):
        assert isinstance(loaded, tuple)
        for pair in zip(loaded, saved, strict=True):
            assert_same(*pair)
    elif isinstance(saved, torch.Tensor):
        torch.testing.assert_close(loaded, saved, rtol=0, atol=0, equal_nan=True)
    elif isinstance(saved, dict):
        assert list(loaded.items()) == list(saved.items())
    else:
        assert loaded == saved


@settings(derandomize=True, deadline=None, max_examples=20)
@given(
    name=st.text(),
    depth_m=st.none() | st.floats(width=32),
    focal=st.floats(1, 1e5) | st.just(np.float32(100.1)),
    offset=st.floats(-1e7, 1e7),
    count=st.integers(0, 100),
    seconds=st.dictionaries(st.sampled_from(["tensor", "type", "b", "a"]), st.floats(0, 100)),
)
def test_a_scene_comes_back_exactly(tmp_path_factory, name, depth_m, focal, offset, count, seconds):
    first = SCENE.capture.views[0]
    measured = None if depth_m is None else torch.tensor(depth_m).expand(96, 160)
    view = replace(first, name=name, camera=replace(first.camera, fx=focal), measured_depth_m=measured)
    scene = replace(
        SCENE,
        capture=replace(SCENE.capture, views=(view, first), world_to_scene=torch.eye(4).double() + offset),
        evidence=(replace(SCENE.evidence[0], vehicles=(SALOON,)), SCENE.evidence[1]),
        gaussians=SCENE.gaussians[: count * 2 : 2],
        provenance=replace(SCENE.provenance, seconds=seconds),
    )
    path = tmp_path_factory.mktemp("scene") / "scene.safetensors"
    save_scene(scene, path)
    assert_same(load_scene(path), scene)


def test_a_subclass_is_saved_as_plain_scene_data(tmp_path):
    class Extended(SceneData):
        pass

    save_scene(Extended(**vars(SCENE)), tmp_path / "scene")
    assert_same(load_scene(tmp_path / "scene"), SCENE)


def test_a_loaded_scene_outlives_its_file(tmp_path):
    save_scene(SCENE, tmp_path / "scene")
    loaded = load_scene(tmp_path / "scene")
    (tmp_path / "scene").write_bytes(b"")
    assert_same(loaded, SCENE)


def test_files_of_format_1_still_open():
    scene = load_scene(VERSION_1)
    view = scene.capture.views[0]
    assert (view.name, len(scene.gaussians), len(scene.voxels)) == ("front.jpg", 13, 12)
    assert SceneRenderer(scene).render(view.camera, scene.exposures[0]).alpha.any()


def test_a_scene_of_version_2_opens_with_its_vehicles():
    scene = load_scene(VERSION_1.with_name("version_2.safetensors"))
    assert scene.evidence[0].vehicles == (SALOON,)
    assert_same(scene.gaussians, load_scene(VERSION_1).gaussians)


def test_a_newer_format_asks_for_an_upgrade(tmp_path, monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(scene_file, "FORMAT_VERSION", scene_file.FORMAT_VERSION + 1)
        save_scene(SCENE, tmp_path / "scene")
    with pytest.raises(ScubeError, match="newer SCube"):
        load_scene(tmp_path / "scene")


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda data: b"", "damaged"),
        (lambda data: data[:-100], "damaged"),
        (lambda data: data[:-50] + bytes([data[-50] ^ 1]) + data[-49:], "checksum"),
        (lambda data: data.replace(b"front.jpg", b"frond.jpg"), "checksum"),
        (lambda data: b"ply\nformat binary_little_endian 1.0\n", "not a SCube scene"),
        (lambda data: safetensors.torch.save({"weight": torch.ones(3)}), "not a SCube scene"),
    ],
)
def test_a_damaged_or_foreign_file_is_named(tmp_path, spoil, complaint):
    (tmp_path / "bad.safetensors").write_bytes(spoil(VERSION_1.read_bytes()))
    with pytest.raises(ScubeError, match=f"bad.safetensors .*{complaint}"):
        load_scene(tmp_path / "bad.safetensors")


@pytest.mark.parametrize(
    "forged",
    [
        replace(SCENE, gaussians=replace(SCENE.gaussians, opacities=SCENE.gaussians.opacities[:5])),
        replace(SCENE, gaussians=replace(SCENE.gaussians, means_m=SCENE.gaussians.means_m / 0)),
        replace(SCENE, voxels=replace(SCENE.voxels, labels=SCENE.voxels.labels + 100)),
        replace(SCENE, evidence=SCENE.evidence[:1]),
        replace(SCENE, evidence=(replace(SCENE.evidence[0], vehicles=(replace(SALOON, length_m=1e6),)),) * 2),
        replace(SCENE, sky=None),
        replace(
            SCENE,
            capture=replace(
                SCENE.capture,
                views=[
                    replace(view, camera=view.camera.resized(10**5, 10**5)) for view in SCENE.capture.views
                ],
            ),
        ),
    ],
)
def test_a_file_whose_parts_disagree_is_refused_despite_its_checksum(tmp_path, forged):
    save_scene(forged, tmp_path / "forged")
    with pytest.raises(ScubeError, match="forged is damaged"):
        load_scene(tmp_path / "forged")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ScubeError, match=r"gone cannot be opened \(No such file"):
        load_scene(tmp_path / "gone")
