import pytest
import torch

from scube.evaluation.metrics import chamfer
from scube.evaluation.overlap import score_overlap
from scube.models import load_models
from scube.pipeline import build_scene
from tests.streets import write_clip


def test_chamfer_averages_both_directions():
    assert chamfer(torch.tensor([[0.0, 0, 0]]), torch.tensor([[1.0, 0, 0], [0, 3, 0]])) == pytest.approx(1.5)


def test_each_kind_of_input_is_scored_without_its_depth(tmp_path):
    given = []

    def method(capture):
        assert all(view.measured_depth_m is None for view in capture.views)
        given.append([view.name for view in capture.views])
        return build_scene(capture, load_models("cpu"), "preview")

    clip = write_clip(tmp_path / "drive", steps=3, cameras=["front"])
    rows = score_overlap(clip / "transforms.json", {"scube": method})
    assert given == [["front_0.png"], ["front_0.png", "front_2.png"]]
    assert list(rows) == ["drive, one step, scube", "drive, two steps, scube"]
    for row in rows.values():
        assert row["PSNR"] > 15 and row["SSIM"] > 0.4 and 0 < row["Chamfer (m)"] < 2 and row["AbsRel"] < 0.3
