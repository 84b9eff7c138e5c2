"""Every picture that is not a plain PNG: other formats, orientations, palettes and colour spaces."""

import importlib
import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import cv2
import numpy as np
from PIL import ExifTags, Image

from viewsphere.errors import ViewsphereError, import_extra
from viewsphere.imaging.decode import Opened, decode_with_opencv, silence_opencv
from viewsphere.imaging.levels import as_samples, check_size, eight_bit
from viewsphere.imaging.pixel_limit import check_extents, load_pixels, our_limit
from viewsphere.imaging.png import Png

# `Image.open` would try dozens of other parsers on a stranger's bytes. So a file goes straight to the plugin
# that its first bytes name.
_PLUGINS = {
    "Jpeg": rb"\xff\xd8\xff",
    "Png": rb"\x89PNG",
    "Tiff": rb"II[*+]\0|MM\0[*+]",
    "WebP": rb"RIFF....WEBP",
    "Bmp": rb"BM",
    "Ppm": rb"P[1-6]\s",
    "Gif": rb"GIF8",
    "Avif": rb"....ftypavi[fs]",
    "Heif": rb"....ftyp(hei[cxms]|hev[cxms]|m[is]f1)",
}
_ARRAY_MODES = ("1", "L", "LA", "RGB", "RGBA", "F")
_Tag = ExifTags.Base

# Cameras write sloppy metadata, which does no harm to the pixels. A filter per call would not be thread-safe.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.TiffImagePlugin")


def open_file(data: bytes, png: Png | None) -> Opened:
    plugin = next((name for name, start in _PLUGINS.items() if re.match(start, data, re.DOTALL)), None)
    if plugin is None:
        raise ViewsphereError("is not a PNG, JPEG, TIFF, WebP, BMP, PGM, PPM, GIF, AVIF or HEIC picture")
    if plugin in ("Avif", "Heif"):
        check_extents(data)
    with _decoding():
        if plugin == "Heif":
            module = import_extra("pillow_heif", "heic")
        else:
            module = importlib.import_module(f"PIL.{plugin}ImagePlugin")
        image = getattr(module, f"{plugin}ImageFile")(io.BytesIO(data))
        opened = open_image(image)
        if plugin == "Jpeg":
            return opened._replace(read=partial(_read_jpeg, image))
        if png and png.depth in (2, 4) and image.mode == "L" and image.info.get("transparency", 255) < 16:
            # Pillow widens these samples to eight bits, but not the grey that is transparent.
            image.info["transparency"] *= 255 // (2**png.depth - 1)
        if white := _deep_white(image, png):
            return opened._replace(read=lambda _: (_read_deep(image, png.bare if png else data, white), 1))
    return opened


def open_image(image: Image.Image) -> Opened:
    """The image may be the user's own, so it is left as it is."""
    width, height = image.size
    check_size(width, height)
    with _decoding():
        orientation = _orientation(image)
    # Pillow turns a TIFF itself as it loads it, and reports the turned size from the start.
    if orientation > 4 and image.format != "TIFF":
        width, height = height, width
    return Opened(width, height, partial(_read, image), orientation, image.format in ("JPEG", "MPO"))


@contextmanager
def _decoding() -> Iterator[None]:
    try:
        with our_limit():
            yield
    except ViewsphereError:
        raise
    except MemoryError:
        raise ViewsphereError("is too large for the memory that is free") from None
    except Exception as error:  # Pillow's parsers raise nearly every built-in type on damaged bytes.
        raise ViewsphereError(f"is damaged, cut short or of a rare kind ({error})") from error


def _orientation(image: Image.Image) -> int:
    orientation = image.getexif().get(_Tag.Orientation, 1)
    return int(orientation) if orientation in range(1, 9) else 1


def _upright(samples: np.ndarray, orientation: int) -> np.ndarray:
    if orientation > 4:
        samples = samples.swapaxes(0, 1)
    rows, columns = orientation in (3, 4, 7, 8), orientation in (2, 3, 6, 7)
    return samples[:: -1 if rows else 1, :: -1 if columns else 1]


def _read(image: Image.Image, factor: int) -> tuple[np.ndarray, int]:
    with _decoding():
        load_pixels(image)
        orientation = _orientation(image)
        if image.mode.startswith("I"):
            return _upright(_deep_grey(image), orientation), 1
        if image.mode not in _ARRAY_MODES or "transparency" in image.info:
            image = image.convert("RGBA" if image.has_transparency_data else "RGB")
        # Becoming an array copies the pixels twice, so shrink them first, unless alpha has a say in how far.
        if factor > 1 and image.mode in ("L", "RGB"):
            return _upright(np.asarray(image.reduce(factor)), orientation), factor
        return _upright(as_samples(image), orientation), 1


def _deep_grey(image: Image.Image) -> np.ndarray:
    """Pillow passes these samples on as they are stored, whatever the file says that they mean."""
    samples, tags = np.asarray(image), getattr(image, "tag_v2", {})
    if tags and image.mode == "I" and np.max(tags.get(_Tag.SampleFormat, 1)) == 1:
        samples = samples.view(np.uint32)
    if tags.get(_Tag.PhotometricInterpretation) == 0:
        return ~eight_bit(samples)  # Zero is white.
    return _keyed(samples, image)


def _read_jpeg(image: Image.Image, factor: int) -> tuple[np.ndarray, int]:
    """JPEG can skip the fine detail, which saves most of the time and memory."""
    drafted = min(factor, 8)
    if drafted > 1:
        image.draft(None, (image.width // drafted, image.height // drafted))
    samples, rest = _read(image, factor // drafted)
    return samples, drafted * rest


def _deep_white(image: Any, png: Png | None) -> int | None:
    """The value of white, if Pillow would lose low bits that may be all that the file uses."""
    if png:
        return 2**16 - 1 if png.depth == 16 else None
    if image.format == "TIFF" and image.mode in ("RGB", "RGBA"):
        return 2**16 - 1 if np.max(image.getexif().get(_Tag.BitsPerSample, 8)) == 16 else None
    if image.format == "PPM":
        white = image.tile[0][-1][-1]
        return white if isinstance(white, int) and white > 255 else None
    return None


def _read_deep(image: Image.Image, data: bytes, white: int) -> np.ndarray:
    silence_opencv()
    samples = decode_with_opencv(data)
    if white < 2**16 - 1:
        return np.rint(samples.clip(0, white) * np.float32(255 / white)).astype(np.uint8)
    if image.format != "TIFF":
        return _upright(_keyed(samples, image), _orientation(image))
    # OpenCV, too, turns a TIFF itself, but it knows only one meaning of its channels.
    tags = image.getexif()
    if tags.get(_Tag.PlanarConfiguration) == 2:
        raise ViewsphereError("is a 16-bit TIFF with its colours in separate planes; save them interleaved")
    if np.max(tags.get(_Tag.ExtraSamples, 0)) == 1:
        return cv2.cvtColor(eight_bit(samples), cv2.COLOR_mRGBA2RGBA)
    return samples[..., : len(image.mode)]


def _keyed(samples: np.ndarray, image: Image.Image) -> np.ndarray:
    """Make alpha of a transparent colour."""
    if "transparency" not in image.info:
        return samples
    opaque = (np.atleast_3d(samples) != image.info["transparency"]).any(axis=2)
    return np.dstack([samples, opaque * np.uint8(255)])
