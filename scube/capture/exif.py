"""The focal length that a camera wrote into its photo."""

import math
from numbers import Real

from PIL import Image
from PIL.ExifTags import IFD, Base

_FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
_MILLIMETRES_PER_UNIT: dict[float, float] = {2: 25.4, 3: 10.0, 4: 1.0}  # By FocalPlaneResolutionUnit.
_INCH = 2
# Focal lengths over the long side. Outside these, a tag is a placeholder and not a lens.
_LENS_RANGE = (0.2, 12)
# Editors shrink photos and leave the sensor's resolution as it was, which reads as a long lens.
_LONGEST_FROM_SENSOR = 2


def relative_focal(exif: Image.Exif, size: tuple[int, int]) -> float | None:
    """The focal length over the photo's long side, or None where EXIF gives none that is credible."""
    tags = {tag: float(value) for tag, value in exif.get_ifd(IFD.Exif).items() if isinstance(value, Real)}
    focal = _from_equivalent(tags, size) or _from_sensor(tags, size)
    return focal if _LENS_RANGE[0] <= focal <= _LENS_RANGE[1] else None


def _from_equivalent(tags: dict[int, float], size: tuple[int, int]) -> float:
    """The 35 mm equivalent is defined on the diagonal, so it holds for any aspect ratio."""
    return tags.get(Base.FocalLengthIn35mmFilm, 0) / _FULL_FRAME_DIAGONAL_MM * math.hypot(*size) / max(size)


def _from_sensor(tags: dict[int, float], size: tuple[int, int]) -> float:
    """From the lens and the sensor's pixel pitch, if the photo still has the shape that they describe."""
    short_side, long_side = sorted((tags.get(Base.ExifImageWidth, 0), tags.get(Base.ExifImageHeight, 0)))
    unit_mm = _MILLIMETRES_PER_UNIT.get(tags.get(Base.FocalPlaneResolutionUnit, _INCH))
    if not (
        unit_mm and long_side and math.isclose(short_side / long_side, min(size) / max(size), rel_tol=0.01)
    ):
        return 0
    focal = tags.get(Base.FocalLength, 0) * tags.get(Base.FocalPlaneXResolution, 0) / unit_mm / long_side
    return focal if focal <= _LONGEST_FROM_SENSOR else 0
