"""The commands, as a user types them."""

import json
import subprocess
import sys

import imageio_ffmpeg
import numpy as np
import pytest
import trimesh
from PIL import Image
from typer.testing import CliRunner

import scube
from scube.cli import app
from scube.export.folder import RESULT_FILES
from scube.render import paths
from tests.streets import write_clip


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def run_process(*arguments):
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clip"), steps=1, cameras=["front", "front_left"], depth=False)


@pytest.fixture(scope="module")
def result(clip, tmp_path_factory):
    folder = tmp_path_factory.mktemp("result")
    run("reconstruct", clip, "-o", folder)
    return folder


def test_reconstruct_writes_the_whole_result_folder(result):
    assert sorted(path.name for path in result.iterdir()) == sorted(RESULT_FILES)
    assert json.loads((result / "report.json").read_text())["gaussians"] == len(scube.load(result).gaussians)
    video = next(imageio_ffmpeg.read_frames(str(result / "birds_eye.mp4")))
    assert (video["codec"], video["size"], video["fps"]) == ("h264", (960, 540), 24) and video[
        "duration"
    ] >= 5


@pytest.mark.parametrize("cameras", ["transforms.json", "cameras.json"])
def test_render_draws_the_photos_again_from_their_cameras(result, clip, tmp_path, cameras):
    folder = clip if cameras == "transforms.json" else result
    run("render", result, "--cameras", folder / cameras, "-o", tmp_path)
    for stem in "front_0", "front_left_0":
        drawn, photo = (np.asarray(Image.open(path / f"{stem}.png"), float) for path in (tmp_path, clip))
        assert np.abs(drawn - photo).mean() < 8
    depth = np.load(tmp_path / "front_0.depth.npy")
    assert (
        depth.dtype == np.float32 and np.isinf(depth).any() and depth[-1, 200] == pytest.approx(4.2, rel=0.15)
    )


def test_a_saved_scene_gives_class_maps_a_mesh_and_another_video(result, tmp_path, monkeypatch):
    run("render", result, "--cameras", result / "cameras.json", "-o", tmp_path, "--classes")
    labels = np.asarray(Image.open(tmp_path / "front_0.classes.png"))
    assert np.array_equal(labels == scube.Label.SKY, np.isinf(np.load(tmp_path / "front_0.depth.npy")))
    run("mesh", result, "-o", tmp_path / "voxels.glb")
    assert "road" in trimesh.load(tmp_path / "voxels.glb").geometry
    monkeypatch.setattr(paths, "FRAMES", 3)
    run("video", result, "--flight", "drive", "-o", tmp_path / "drive.mp4")
    assert imageio_ffmpeg.count_frames_and_secs(str(tmp_path / "drive.mp4"))[0] == 3


def test_render_refuses_to_replace_the_photos(result, clip):
    with pytest.raises(scube.ScubeError, match="would replace the photo front_0"):
        run("render", result, "--cameras", clip / "transforms.json", "-o", clip)


def test_evaluate_scores_a_clip_without_being_given_its_depth(tmp_path):
    write_clip(tmp_path / "clips/drive", steps=3, cameras=["front"])
    assert "| drive " in run("evaluate", tmp_path / "clips", "-o", tmp_path / "out")
    scores = json.loads((tmp_path / "out/scores.json").read_text())["Clips"]["drive"]
    assert scores["PSNR +0"] > scores["PSNR +1"] > scores["PSNR +2"] > 14
    assert 0.02 < scores["AbsRel"] < 0.2
    assert Image.open(tmp_path / "out/sheet.jpg").width > 1000


def test_a_bad_file_gets_one_sentence_and_a_failing_status(tmp_path):
    (tmp_path / "holiday.jpg").write_text("not a photo")
    finished = run_process("-m", "scube.cli", "reconstruct", tmp_path / "holiday.jpg", "-o", tmp_path / "out")
    assert finished.returncode == 1 and "Traceback" not in finished.stderr
    assert finished.stderr.splitlines()[-1].startswith("scube: holiday.jpg ")
    assert not (tmp_path / "out").exists()


def test_help_does_not_wait_for_torch():
    finished = run_process("-X", "importtime", "-m", "scube.cli", "--help")
    assert "reconstruct" in finished.stdout and " torch" not in finished.stderr


def test_a_batch_goes_past_a_bad_clip_and_resumes_without_redoing_a_good_one(clip, tmp_path):
    (bad := tmp_path / "bad.jpg").write_bytes(b"no picture")
    arguments = "batch", bad, clip, "-o", tmp_path / "out", "--quality", "preview", "--no-video"
    with pytest.raises(scube.ScubeError, match="1 of the clips"):
        run(*arguments)
    made = tmp_path / "out" / clip.name / "scene.safetensors"
    written = made.stat().st_mtime_ns
    bad.write_bytes((clip / "front_0.png").read_bytes())
    run(*arguments)
    assert made.stat().st_mtime_ns == written and (tmp_path / "out/bad/scene.ply").exists()
