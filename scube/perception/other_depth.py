"""Depth from elsewhere: measurements that came with a photo, and a model from the Hugging Face Hub."""

from dataclasses import replace
from inspect import signature

import torch
import torch.nn.functional as F
from jaxtyping import Float, UInt8
from PIL import Image
from torch import Tensor

from scube.core.errors import ScubeError
from scube.core.evidence import ViewEvidence
from scube.nn.images import blur, dilate, fill, resize
from scube.perception.cells import Cells
from scube.perception.decoder import FARTHEST_M

MEASURED_SPREAD = 0.02
SHOWING_THROUGH = 0.3  # In log depth, past the correction that its neighbours get.
DENSE_PIXELS = 3


def pulled_to_measurements(cells: Cells, measured_m: Float[Tensor, "height width"] | None) -> Cells:
    """Cells take the depth measured in them, and pull the cells between sparse measurements along."""
    if measured_m is None:
        return cells
    measured_m = measured_m.to(cells.depth_m.device)
    known = (measured_m > 0).float()
    log_ratio = (measured_m * resize(1 / cells.depth_m, *known.shape)).log().where(known > 0, 0)
    total, count = F.adaptive_avg_pool2d(
        torch.stack([log_ratio, known]), (cells.camera.height, cells.camera.width)
    )
    log_ratio, known = total / count.clamp(min=1e-6), (count > 0).float()
    # A LiDAR stands apart from the camera, so some of its points lie behind what the photo shows.
    usual = blur(log_ratio, 3) / blur(known, 3).clamp(min=1e-6)
    known = known * (log_ratio < usual + SHOWING_THROUGH)
    spread = cells.depth_spread.lerp(torch.full_like(known, MEASURED_SPREAD), dilate(known, 2))
    return replace(cells.scaled(fill(log_ratio, known).exp()), depth_spread=spread)


def with_dense_measurements(
    evidence: ViewEvidence, measured_m: Float[Tensor, "height width"] | None
) -> ViewEvidence:
    """Where measurements have no gaps, they are the depth, to the pixel."""
    if measured_m is None:
        return evidence
    measured_m = measured_m.to(evidence.depth_m.device)
    dense = dilate(blur((measured_m > 0).float(), DENSE_PIXELS), DENSE_PIXELS) > 0.999
    return replace(evidence, depth_m=measured_m.where(dense & (measured_m > 0), evidence.depth_m))


class HubDepth:
    """Any transformers depth-estimation model. It gives the shape; the scale and the sky stay ours."""

    def __init__(self, model_id: str, device: torch.device) -> None:
        from transformers import AutoImageProcessor, AutoModelForDepthEstimation

        try:
            self.processor = AutoImageProcessor.from_pretrained(model_id, trust_remote_code=False)
            self.model = AutoModelForDepthEstimation.from_pretrained(
                model_id, trust_remote_code=False, use_safetensors=True
            ).to(device)
        except (OSError, ValueError, ImportError) as error:
            cause = str(error).strip().splitlines()[0].rstrip(".")
            raise ScubeError(f"The depth model {model_id} could not be loaded: {cause}.") from error

    def refine(self, cells: Cells, image: UInt8[Tensor, "height width 3"]) -> Cells:
        inputs = self.processor(images=Image.fromarray(image.numpy()), return_tensors="pt")
        output = self.model(**inputs.to(self.model.device, self.model.dtype))
        # The processor undoes its own padding, but some need to be told the photo's size to do so.
        finish = self.processor.post_process_depth_estimation
        sizes = {
            name: [image.shape[:2]]
            for name in ("target_sizes", "source_sizes")
            if name in signature(finish).parameters
        }
        predicted = resize(finish(output, **sizes)[0]["predicted_depth"].float(), *cells.depth_m.shape)
        return replace(cells, depth_m=align_depth(predicted, cells.depth_m, cells.solid))


def align_depth(
    foreign: Float[Tensor, "row column"],
    depth_m: Float[Tensor, "row column"],
    weights: Float[Tensor, "row column"],
) -> Float[Tensor, "row column"]:
    """Turn another model's map into metres that agree with ours.

    Models give depth or inverse depth, at any scale and offset, and do not all say which. Both readings are
    fitted, robustly and by relative error, and the closer one is kept.
    """
    foreign = (foreign - foreign.mean()) / foreign.std().clamp(min=1e-12)
    readings = [_fit_line(foreign, depth_m, weights), 1 / _fit_line(foreign, 1 / depth_m, weights)]
    best = min(readings, key=lambda reading: float(((reading / depth_m).log().abs() * weights).sum()))
    return best.clamp(max=FARTHEST_M)


def _fit_line(values: Tensor, target: Tensor, weights: Tensor) -> Tensor:
    design = torch.stack([values / target, 1 / target], dim=-1).flatten(0, 1).double()
    trust = weights.flatten().double()
    for _ in range(4):
        weighted = design.T * trust
        line = torch.linalg.pinv(weighted @ design) @ weighted.sum(1)
        trust = weights.flatten() / (1 + ((design @ line - 1) / 0.2).square())
    return (target * (design @ line).view_as(target).float()).clamp(min=float(target.min()) / 2)
