"""Decoding photos, masks and depth maps, with one sentence for a file that cannot be used."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pillow_heif
from jaxtyping import Bool, Int32, UInt8
from PIL import ExifTags, Image, ImageCms, ImageOps

from scube.capture.exif import relative_focal
from scube.capture.options import MAX_PIXELS, MIN_SIDE
from scube.core.errors import ScubeError

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS  # Pillow's own limit refuses the largest phone photos.

Size = tuple[int, int]  # Width, height.

_FORMATS = ("JPEG", "PNG", "WEBP", "HEIF")
_QUARTER_TURNS = (5, 6, 7, 8)  # The EXIF orientations that swap width and height.
_HALF_OPAQUE = 128


@dataclass(frozen=True, eq=False)
class Photo:
    """An upright sRGB picture at working size."""

    pixels: UInt8[np.ndarray, "height width 3"]
    opaque: Bool[np.ndarray, "height width"]
    full_size: Size
    relative_focal: float | None  # From EXIF: the focal length over the long side.

    @property
    def size(self) -> Size:
        return self.pixels.shape[1], self.pixels.shape[0]


def read_photo(path: Path, name: str, max_side: int) -> Photo:
    """The photo, shrunk if it is longer than `max_side`. Errors call it `name`."""
    with _opened(path, name) as image:
        width, height = image.size
        shrink = min(1, max_side / max(width, height))
        size = round(width * shrink), round(height * shrink)
        if min(width, height) < MIN_SIDE or min(size) < 1:
            raise ScubeError(f"{name} is tiny or too thin ({width}x{height} pixels); use a larger photo.")
        exif = image.getexif()
        orientation = exif.get(ExifTags.Base.Orientation, 1)
        focal = relative_focal(exif, (width, height))
        small = _upright(_decode(image, size), orientation)
    alpha = small.getchannel("A") if small.has_transparency_data else Image.new("L", small.size, 255)
    return Photo(
        pixels=np.array(_to_srgb(small)),
        opaque=np.asarray(alpha) >= _HALF_OPAQUE,
        full_size=(height, width) if orientation in _QUARTER_TURNS else (width, height),
        relative_focal=focal,
    )


def photo_size(path: Path, name: str) -> Size:
    """The size as stored, before any EXIF rotation. Nothing is decoded."""
    with _opened(path, name) as image:
        return image.size


def read_mask(path: Path, name: str, photo: Photo) -> Bool[np.ndarray, "height width"]:
    """False where the mask is black, at the photo's working size."""
    with _opened(path, name) as image:
        levels = _fit(image, name, photo)
    # Masks come as 0 and 1, as 0 and 255, and with JPEG noise on the black.
    return levels > levels.max() // 8


def read_depth(path: Path, name: str, photo: Photo) -> Int32[np.ndarray, "height width"]:
    """A depth map's integers, at the photo's working size."""
    with _opened(path, name) as image:
        if not image.mode.startswith("I"):
            raise ScubeError(f"{name} is not a depth map; save it as a 16-bit grey PNG.")
        return _fit(image, name, photo)


def same_shape(first: Size, second: Size) -> bool:
    """Whether one size is the other scaled evenly, give or take a pixel of rounding on each side."""
    (width, height), (large_width, large_height) = sorted((first, second))
    return abs(width * large_height - height * large_width) <= large_width + large_height


@contextmanager
def _opened(path: Path, name: str) -> Iterator[Image.Image]:
    """The image, not yet decoded. Faults in decoding it inside the block become ScubeError too."""
    too_large = f"{name} has over {MAX_PIXELS // 10**6} megapixels; shrink it."
    try:
        if path.stat().st_size == 0:
            raise ScubeError(f"{name} is empty; copy it again.")
        with Image.open(path, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise ScubeError(too_large)
            yield image
    except Image.DecompressionBombError as error:
        raise ScubeError(too_large) from error
    except Image.UnidentifiedImageError as error:
        raise ScubeError(f"{name} is not a JPEG, PNG, WebP or HEIC image; save it as one.") from error
    except (FileNotFoundError, PermissionError) as error:
        raise ScubeError(f"{name} cannot be opened ({error.strerror}).") from error
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        raise ScubeError(f"{name} is cut off or damaged; copy it again.") from error


def _decode(image: Image.Image, size: Size) -> Image.Image:
    """The image in 8 bits a channel at `size`. A JPEG is decoded no larger than that needs."""
    _, extent = image.draft(None, size) or (None, None)
    if image.mode.startswith("I"):
        image = _to_eight_bits(image)
    if image.has_transparency_data:
        image = image.convert("RGBA")
    elif image.mode not in ("RGB", "L", "CMYK"):
        image = image.convert("RGB")
    return image.resize(size, Image.Resampling.BICUBIC, box=extent, reducing_gap=3)


def _upright(image: Image.Image, orientation: int) -> Image.Image:
    image.info.pop("exif", None)  # Pillow would write every tag back, and fails on malformed ones.
    image.getexif()[ExifTags.Base.Orientation] = orientation
    return ImageOps.exif_transpose(image)


def _to_eight_bits(grey: Image.Image) -> Image.Image:
    """Sensors store 10 or 12 bits in 16-bit files, so keep the top eight of the bits in use."""
    levels = np.asarray(grey)
    spare_bits = max(0, int(levels.max()).bit_length() - 8)
    narrow = Image.fromarray((levels >> spare_bits).astype(np.uint8))
    narrow.info = grey.info
    return narrow


def _to_srgb(image: Image.Image) -> Image.Image:
    if profile := image.info.get("icc_profile"):
        with suppress(ImageCms.PyCMSError):  # Viewers too show a photo whose profile is broken.
            srgb = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
    return image.convert("RGB")


def _fit(image: Image.Image, name: str, photo: Photo) -> Int32[np.ndarray, "height width"]:
    """A map resampled to the photo without blending, so that sparse depth stays sparse."""
    if not same_shape(image.size, photo.full_size):
        raise ScubeError(
            f"{name} is {image.width}x{image.height} pixels, which is not the shape of its "
            f"{photo.full_size[0]}x{photo.full_size[1]} photo."
        )
    return np.array(image.resize(photo.size, Image.Resampling.NEAREST).convert("I"))
