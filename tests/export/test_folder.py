import contextlib
import json
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from scube.core.errors import ScubeError
from scube.export.folder import RESULT_FILES, check_writable, write_result
from scube.export.scene_file import load_scene
from scube.export.staging import STAGING_PREFIX
from tests.scenes import make_scene

EARLIER, LATER = make_scene(seed=0), make_scene(seed=1)


def write(scene, folder, **options):
    write_result(scene, folder, renderer="numba", **options)


def fake_video(path):
    path.write_bytes(b"video")


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def earlier(tmp_path):
    """The contents of a folder that holds a result and a photo of the user's."""
    (tmp_path / "photo.jpg").write_bytes(b"photo")
    write(EARLIER, tmp_path, write_video=fake_video)
    return contents(tmp_path)


@contextlib.contextmanager
def disk_that_fills_at(size_bytes):
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_result_has_every_file(tmp_path):
    folder = tmp_path / "new" / "street"
    write(LATER, folder, write_video=fake_video)
    assert set(contents(folder)) == set(RESULT_FILES)
    assert np.array_equal(Image.open(folder / "sky.png"), LATER.sky.panorama)
    assert json.loads((folder / "report.json").read_text()) == {
        "removed": [],
        "crops": [],
        "generator": "scube",
        "assumptions": ["The street is synthetic."],
        "gaussians": len(LATER.gaussians),
        "voxels": len(LATER.voxels),
        "renderer": "numba",
        "quality": "preview",
        "seed": 1,
        "prompt": None,
        "negative": None,
        "device": "cpu",
        "models": {"perception": "none"},
        "seconds": {"capture": 0.1, "appearance": 0.2},
    }


def test_a_scene_with_nothing_in_the_grid_is_written_without_sky(tmp_path):
    write(replace(LATER, gaussians=LATER.gaussians[LATER.gaussians.midground]), tmp_path, sky=False)
    assert b"element vertex 0\n" in (tmp_path / "scene.ply").read_bytes()


def test_files_follow_the_umask(tmp_path):
    before = os.umask(0o027)
    try:
        write(LATER, tmp_path / "out")
    finally:
        os.umask(before)
    assert (tmp_path / "out").stat().st_mode & 0o777 == 0o750
    assert {path.stat().st_mode & 0o777 for path in (tmp_path / "out").iterdir()} == {0o640}


def test_running_again_replaces_the_result_and_keeps_the_users_files(tmp_path, earlier, monkeypatch):
    (tmp_path / f"{STAGING_PREFIX}killed").mkdir()
    monkeypatch.chdir(tmp_path)
    write(LATER, Path())
    assert set(contents(Path())) == set(earlier) - {"birds_eye.mp4"}
    assert Path("photo.jpg").read_bytes() == b"photo"
    assert load_scene(Path("scene.safetensors")).provenance.seed == 1


def test_a_linked_folder_stays_a_link(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "target")
    write(EARLIER, tmp_path / "link")
    write(LATER, tmp_path / "link")
    assert (tmp_path / "link").is_symlink()
    assert load_scene(tmp_path / "target" / "scene.safetensors").provenance.seed == 1


@pytest.mark.parametrize("damaged", ["scene.safetensors", "report.json"])
def test_a_damaged_result_can_be_replaced(tmp_path, earlier, damaged):
    (tmp_path / damaged).write_bytes(b"")
    write(EARLIER, tmp_path, write_video=fake_video)
    assert (tmp_path / damaged).stat().st_size == len(earlier[damaged])


@pytest.mark.parametrize("name", RESULT_FILES)
def test_a_users_file_with_one_of_our_names_is_never_replaced(tmp_path, name):
    (tmp_path / name).write_bytes(b"{}")
    with pytest.raises(ScubeError, match=f"{name} is not from an earlier result"):
        write(LATER, tmp_path)
    assert contents(tmp_path) == {name: b"{}"}


def test_an_interrupted_run_leaves_no_trace(tmp_path, earlier):
    def interrupt(path):
        fake_video(path)
        raise KeyboardInterrupt

    for folder in tmp_path, tmp_path / "new" / "street":
        with pytest.raises(KeyboardInterrupt):
            write(LATER, folder, write_video=interrupt)
    assert contents(tmp_path) == earlier


@pytest.mark.parametrize("moves", [0, 1, 6, 14])
def test_an_interruption_between_renames_is_undone(tmp_path, earlier, monkeypatch, moves):
    rename, done = Path.replace, []

    def interrupted_rename(source, target):
        done.append(rename(source, target))
        if len(done) == moves + 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupted_rename)
    with pytest.raises(KeyboardInterrupt):
        write(LATER, tmp_path)
    assert contents(tmp_path) == earlier


def test_a_full_disk_is_one_sentence_and_spoils_nothing(tmp_path, earlier):
    with pytest.raises(ScubeError, match=r"cannot be written .*File too large"), disk_that_fills_at(50_000):
        write(LATER, tmp_path)
    assert contents(tmp_path) == earlier


def test_checking_refuses_a_path_through_a_file_and_creates_nothing(tmp_path):
    (tmp_path / "notes").write_bytes(b"")
    check_writable(tmp_path / "new" / "street")
    for folder in tmp_path / "notes", tmp_path / "notes" / "street":
        with pytest.raises(ScubeError, match="notes is a file"):
            check_writable(folder)
    assert contents(tmp_path) == {"notes": b""}
