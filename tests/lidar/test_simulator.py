"""The LiDAR as users meet it, in the library and as a command."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from plyfile import PlyData
from scipy.spatial.transform import Rotation
from typer.testing import CliRunner

import scube
from scube.cli import app
from scube.evaluation.lidar import score_lidar
from scube.export.scene_file import save_scene
from scube.export.world import transformed
from scube.lidar.sensors import SENSORS
from tests.scenes import make_scene

STREET = scube.Scene(**vars(make_scene()))
# At the car's back, down at the road, up at the sky, and at the wall of the house.
RAYS = np.array([[0, -3, 1, 1, 0, 0], [5, 0, 2, 0, 0, -1], [0, 0, 2, 0, 0, 1], [17, 0, 4, 0, 2, 0]], float)


@pytest.fixture
def lidar(tmp_path, monkeypatch):
    """Runs `scube lidar` on the street, in a folder of its own."""
    monkeypatch.chdir(tmp_path)
    save_scene(STREET, tmp_path / "scene.safetensors")
    return lambda line: CliRunner().invoke(app, ["lidar", ".", *line.split()], catch_exceptions=False)


def read_bin(path):
    return np.fromfile(path, "<f4").reshape(-1, 4)


def test_own_rays_give_one_point_each_in_order_and_nan_for_the_sky(lidar):
    np.save("rays.npy", RAYS)
    lidar("--rays rays.npy -o scan.ply")
    points = PlyData.read("scan.ply")["vertex"]
    assert points["range"] == pytest.approx([10, 2, np.nan, 6], abs=0.25, nan_ok=True)
    assert points["y"] == pytest.approx([-3, 0, np.nan, 6], abs=0.25, nan_ok=True)
    assert [scube.Label(label).name for label in points["label"]] == ["VEHICLE", "ROAD", "SKY", "BUILDING"]


@pytest.mark.parametrize("name", SENSORS)
def test_a_sweeps_points_lie_on_their_rings_and_on_the_street(name):
    scan = STREET.lidar().sweep(name)
    elevations_deg = ((scan.points[:, 2] - 1.6) / scan.ranges).asin().rad2deg().float()
    assert torch.allclose(
        elevations_deg, torch.tensor(SENSORS[name].elevations_deg)[scan.rings.long()], atol=1e-3
    )
    road = scan[scan.labels == scube.Label.ROAD]
    assert len(road) > 10_000 and road.points[:, 2].abs().max() < 0.5  # Its Gaussians are that thick.
    assert scan.ranges.max() <= SENSORS[name].max_range_m
    assert 0 < scan.intensities.min() < scan.intensities.max() <= 1


def test_brighter_surfaces_return_more():
    darker = replace(STREET, gaussians=replace(STREET.gaussians, colors=STREET.gaussians.colors / 2))
    assert torch.allclose(darker.lidar().cast(RAYS).intensities * 2, STREET.lidar().cast(RAYS).intensities)


def test_the_soft_backing_returns_nothing():
    towards_hills = [[40, 20, 8, 1, 0, 0]]
    unseen = replace(
        STREET, gaussians=replace(STREET.gaussians, seen=torch.zeros_like(STREET.gaussians.seen))
    )
    assert float(STREET.lidar().cast(towards_hills).ranges) == pytest.approx(80, abs=1)
    assert unseen.lidar().cast(towards_hills).ranges.isnan().all()


def test_scans_are_in_the_users_world_however_it_is_turned_scaled_and_placed():
    to_world = torch.eye(4).double()
    to_world[:3, :3] = 100 * torch.tensor(Rotation.from_rotvec([1, -2, 0.5]).as_matrix())
    to_world[:3, 3] = torch.tensor([4e7, 5e8, 0])
    moved = replace(STREET, capture=replace(STREET.capture, world_to_scene=to_world.inverse()))
    sensor = scube.Sensor(elevations_deg=[-20, -10], columns=50)
    plain, scan = STREET.lidar().sweep(sensor), moved.lidar().sweep(sensor)
    assert torch.allclose(scan.points, transformed(plain.points, to_world), rtol=0, atol=0.1)
    assert torch.allclose(scan.ranges, 100 * plain.ranges, rtol=1e-4)


def test_kitti_files_hold_the_same_points_as_ply(lidar):
    for name in ("scan.ply", "scan.bin"):
        lidar(f"--sensor hdl32 --position 5 1 2 -o new/{name}")
    points = PlyData.read("new/scan.ply")["vertex"]
    expected = np.column_stack([points[name] for name in ("x", "y", "z", "intensity")])
    assert np.allclose(read_bin("new/scan.bin"), expected, atol=1e-4)
    assert np.allclose(np.linalg.norm(expected[:, :3] - [5, 1, 2], axis=1), points["range"], atol=1e-3)


def test_a_beam_table_along_a_path_gives_a_file_a_pose_in_the_sensors_frame(lidar, tmp_path):
    (tmp_path / "beams.json").write_text(json.dumps({"elevations_deg": [0], "columns": 1}))
    (tmp_path / "poses.txt").write_text("1 0 0 2  0 1 0 -3  0 0 1 1\n0 -1 0 17  1 0 0 1  0 0 1 4\n")
    lidar("--sensor beams.json --poses poses.txt --sensor-frame -o scan.bin")
    assert read_bin("scan_000000.bin")[:, :3] == pytest.approx(np.array([[8, 0, 0]]), abs=0.25)
    assert read_bin("scan_000001.bin")[:, :3] == pytest.approx(np.array([[5, 0, 0]]), abs=0.25)


@pytest.mark.parametrize(
    ("options", "content", "sentence"),
    [
        ("--sensor hdl65", "", "There is no sensor 'hdl65': choose hdl32"),
        ("--sensor given", '{"elevations_deg": [100]}', r"not a beam table \(elevations_deg: "),
        ("--sensor given", '{"elevations_deg": [0], "min_range_m": 200}', "must be under"),
        ("--rays given", "1 2 3", "must be N x 6, an origin and a direction each, not 1 x 3"),
        ("--rays given", "0 0 0 1 0 0\n1 1 1 0 0 0", "Ray 1 has no direction"),
        ("--rays given", "", "given is not an array of numbers"),
        ("--rays gone.npy", "", "gone.npy cannot be opened"),
        ("--rays given --sensor hdl32", "", "takes the place of a sensor"),
        ("--poses given", "2 0 0 0 0 2 0 0 0 0 2 0", "Pose 0 is not a rotation"),
        ("--poses given", "1 2 3", "must be 4 x 4"),
        ("--position nan 0 0", "", "Pose 0 is not"),
        ("-o scan.las", "", r"must end in \.ply or \.bin"),
    ],
)
def test_bad_input_gets_a_sentence_and_writes_nothing(lidar, tmp_path, options, content, sentence):
    (tmp_path / "given").write_text(content)
    with pytest.raises(scube.ScubeError, match=sentence):
        lidar(f"-o scan.ply {options}")
    assert not list(tmp_path.glob("scan*"))


def test_the_score_counts_only_near_rays_in_view():
    camera = STREET.capture.views[0].camera
    wall_m = float(STREET.lidar().cast([[0, 0, 1.6, 12, 6.5, 2]]).ranges)
    past_the_wall = camera.position + 1.25 * wall_m * torch.tensor([12, 6.5, 2]) / 13.793
    in_the_sky, behind, too_far = torch.tensor([[20.0, 0, 7], [-3, 0, 0], [120, 0, 9]])
    scores = score_lidar(STREET, [(camera, torch.stack([past_the_wall, in_the_sky, behind, too_far]))])
    assert scores == pytest.approx({"Rays hit": 50, "Range error": 20}, abs=0.1)
