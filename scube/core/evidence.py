"""What perception concludes about each pixel of each photo."""

from dataclasses import dataclass

from jaxtyping import Bool, Float, UInt8
from torch import Tensor

from scube.core.vehicles import Vehicle


@dataclass(frozen=True, eq=False)
class ViewEvidence:
    """Maps at the working size of one view."""

    depth_m: Float[Tensor, "height width"]  # z-depth of the likeliest surface; finite under the sky too.
    depth_spread: Float[Tensor, "height width"]  # Standard deviation of log depth: 0.2 is about 20%.
    labels: UInt8[Tensor, "height width"]  # The surface's `Label`; SKY where `sky` is over one half.
    sky: Float[Tensor, "height width"]  # The matte: the share of the pixel that is sky.
    owned: Bool[Tensor, "height width"]  # Not masked, and shown better by no other view.
    vehicles: tuple[Vehicle, ...] = ()  # Those that it shows. Other views may list the same ones.


Evidence = tuple[ViewEvidence, ...]


def vehicles_of(evidence: Evidence) -> list[Vehicle]:
    return list(dict.fromkeys(vehicle for maps in evidence for vehicle in maps.vehicles))
