"""Opening a picture file that a visitor brings."""

import io
import warnings

import numpy as np
import pillow_heif
from PIL import Image, ImageOps

from nnplay.errors import InputError

MAX_BYTES = 50_000_000
MAX_PIXELS = 64_000_000
MAX_SIDE = 20_000
FORMATS = ("PNG", "JPEG", "WEBP", "HEIF", "GIF", "BMP")

pillow_heif.register_heif_opener()


def open_picture(data: bytes) -> Image.Image:
    """The picture, upright, in mode L, RGB or RGBA."""
    if not data:
        raise InputError("The file is empty.")
    if len(data) > MAX_BYTES:
        raise InputError(f"The file is larger than the limit of {MAX_BYTES // 10**6} MB.")
    too_large = InputError(
        f"The picture is larger than the limit of {MAX_PIXELS // 10**6} megapixels "
        f"and {MAX_SIDE:,} pixels a side."
    )
    try:
        with warnings.catch_warnings(action="ignore"):
            picture: Image.Image = Image.open(io.BytesIO(data), formats=FORMATS)
            if picture.width * picture.height > MAX_PIXELS or max(picture.size) > MAX_SIDE:
                raise too_large
            ImageOps.exif_transpose(picture, in_place=True)
            return in_plain_mode(picture)
    except (InputError, Image.DecompressionBombError):
        raise too_large from None
    except Image.UnidentifiedImageError:
        raise InputError("The file is not a PNG, JPEG, WebP, HEIC, GIF or BMP picture.") from None
    except Exception as error:  # each decoder fails in its own ways
        raise InputError("The picture is damaged or cut short. Try saving it again.") from error


def in_plain_mode(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith("I;16"):  # Pillow would clip these to 255, not scale them
        return Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    mode = "RGBA" if picture.has_transparency_data else "L" if picture.mode in "1L" else "RGB"
    return picture if picture.mode == mode else picture.convert(mode)
