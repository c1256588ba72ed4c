import pytest
import torch

import scube
from scube.core.evidence import ViewEvidence
from scube.perception.other_depth import (
    HubDepth,
    align_depth,
    pulled_to_measurements,
    with_dense_measurements,
)
from tests.perception.readings import read_street, street_camera

CELLS = read_street(street_camera())
DEPTH_M = CELLS.depth_m


@pytest.mark.parametrize(
    "foreign", [0.3 * DEPTH_M, 40 / DEPTH_M + 2, 5 - DEPTH_M], ids=["depth", "inverse", "negated"]
)
def test_any_kind_of_depth_is_aligned_to_our_metres(foreign):
    rough_m = DEPTH_M * (0.05 * torch.randn_like(DEPTH_M)).exp()
    assert torch.allclose(align_depth(foreign, rough_m, CELLS.solid), DEPTH_M, rtol=0.02)


def test_sparse_measurements_pull_their_surroundings_unless_they_show_through():
    measured_m = torch.zeros_like(DEPTH_M)
    measured_m[::2, ::3] = DEPTH_M[::2, ::3]
    measured_m[10, 30] *= 3
    assert torch.allclose(pulled_to_measurements(CELLS.scaled(1.3), measured_m).depth_m, DEPTH_M, rtol=1e-3)


def test_dense_measurements_override_each_pixel():
    measured_m = 5 + torch.rand_like(DEPTH_M)
    measured_m[:, 50:] = 0
    predicted = ViewEvidence(DEPTH_M, CELLS.depth_spread, CELLS.valid.byte(), 0 * DEPTH_M, CELLS.valid > 0)
    assert torch.equal(
        with_dense_measurements(predicted, measured_m).depth_m, measured_m.where(measured_m > 0, DEPTH_M)
    )


def test_a_transformers_depth_model_runs_and_takes_our_scale(tmp_path):
    from transformers import DepthAnythingConfig, DepthAnythingForDepthEstimation, Dinov2Config

    backbone = Dinov2Config(
        hidden_size=16,
        num_hidden_layers=4,
        num_attention_heads=2,
        out_indices=[1, 2, 3, 4],
        reshape_hidden_states=False,
    )
    config = DepthAnythingConfig(
        backbone_config=backbone,
        reassemble_hidden_size=16,
        neck_hidden_sizes=[8] * 4,
        fusion_hidden_size=8,
        depth_estimation_type="metric",
        initializer_range=0.2,
    )
    DepthAnythingForDepthEstimation(config).save_pretrained(tmp_path)
    (tmp_path / "preprocessor_config.json").write_text(
        '{"image_processor_type": "DPTImageProcessor", "size": {"height": 70, "width": 70},'
        ' "keep_aspect_ratio": true, "ensure_multiple_of": 14}'
    )
    image = torch.randint(256, (128, 192, 3), dtype=torch.uint8)
    with torch.no_grad():
        refined = HubDepth(str(tmp_path), torch.device("cpu")).refine(CELLS, image)
    assert refined.depth_m.shape == DEPTH_M.shape and not torch.allclose(refined.depth_m, DEPTH_M, rtol=0.1)
    assert DEPTH_M.min() < refined.depth_m.median() < 1.05 * DEPTH_M.max()


def test_a_folder_with_no_model_gets_one_sentence(tmp_path):
    with pytest.raises(scube.ScubeError, match="could not be loaded") as error:
        HubDepth(str(tmp_path), torch.device("cpu"))
    assert "\n" not in str(error.value)
