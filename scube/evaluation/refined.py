"""What SCube+ does to a frame, scored apart from the plain figures."""

from jaxtyping import Float
from torch import Tensor, no_grad

from scube.core.capture import View
from scube.evaluation.metrics import psnr, ssim
from scube.models import Models
from scube.perception.encoder import PATCH_PIXELS, feature_distance
from scube.render.refiner import Refiner
from scube.render.view import Frame


class RefinerJudge:
    def __init__(self, models: Models) -> None:
        self.models, self.refiner = models, Refiner.load(models.weights).to(models.device)

    @no_grad()
    def score(self, plain: Frame, truth: View) -> dict[str, float]:
        """For a frame one step after the inputs."""
        photo, refined = truth.image / 255, plain.refined(self.refiner).pixels() / 255
        features = self._encode(photo)
        return {
            "Refined PSNR +1": psnr(refined, photo, truth.valid),
            "Refined SSIM +1": ssim(refined, photo, truth.valid),
            "DINOv2 distance +1": float(feature_distance(self._encode(plain.pixels() / 255), features)),
            "Refined DINOv2 distance +1": float(feature_distance(self._encode(refined), features)),
        }

    def _encode(self, image: Float[Tensor, "height width 3"]) -> Tensor:
        height, width = (side - side % PATCH_PIXELS for side in image.shape[:2])
        return self.models.perceiver.encoder(
            image[None, :height, :width].movedim(-1, 1).to(self.models.device)
        )
