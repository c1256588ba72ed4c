"""How a camera turns light into a picture."""

from dataclasses import dataclass

import cv2
import numpy as np
from jaxtyping import Float32, UInt8
from numpy.random import Generator

from scube.training.streets.sky import Sky

HALO_SIZE_PX = (96, 64)
LENS_BLUR_PX = 0.42


@dataclass(frozen=True, eq=False)
class Film:
    """One street has one film, so that the cameras of a rig agree."""

    response: Float32[np.ndarray, "3 3"]  # Exposure, white balance and saturation, on linear light.
    bloom: float  # The share of light that the lens scatters.
    toe: float  # The less, the deeper the shadows.

    def develop(self, light: Float32[np.ndarray, "height width 3"]) -> UInt8[np.ndarray, "height width 3"]:
        halo = cv2.GaussianBlur(cv2.resize(light, HALO_SIZE_PX, interpolation=cv2.INTER_AREA), (0, 0), 1.2)
        halo = cv2.resize(halo, light.shape[1::-1])
        light = cv2.addWeighted(
            cv2.GaussianBlur(light, (3, 3), LENS_BLUR_PX), 1 - self.bloom, halo, self.bloom, 0
        )
        light = cv2.transform(light, self.response).clip(min=0)
        toned = light * (1.3 * light + self.toe) / (light * (1.15 * light + 0.65) + 0.19)  # A filmic S-curve.
        return cv2.convertScaleAbs(cv2.sqrt(toned), alpha=255)


def choose_film(rng: Generator, sky: Sky) -> Film:
    """A film that exposes for the ground, but leaves dusk and night somewhat dark."""
    illumination = sky.skylight[1] + sky.sunlight[1] * (0.08 + 0.36 * sky.towards_sun[2]) + 0.2 * sky.lamps_on
    exposure = rng.uniform(0.9, 1.35) / (illumination * (1 + 0.2 * sky.snow)) ** 0.9
    balance = rng.normal(1, 0.025, 3) * (np.mean(sky.skylight) / np.array(sky.skylight)) ** 0.15
    saturation = rng.uniform(0.58, 0.92)
    mixing = saturation * np.eye(3) + (1 - saturation) * np.array([0.25, 0.6, 0.15])
    return Film(
        (exposure * mixing * balance).astype(np.float32), rng.uniform(0.03, 0.1), rng.uniform(0.07, 0.18)
    )
