"""Arrays of any usual dtype, brought to eight bits."""

import numpy as np

from viewsphere.errors import ViewsphereError

MAX_PIXELS = 250_000_000
#: JPEG's own limit. It also keeps a picture of one endless row out.
MAX_SIDE = 65_535
#: The depths that sensors deliver inside wider integers.
_DEPTHS = (8, 10, 12, 14, 16, 32)
#: Floats up to here are on a 0 to 1 scale. The margin lets highlights and unclipped noise through.
_UNIT_CEILING = 4.0
_BYTE_CEILING = 511.0


class TooLargeError(ViewsphereError):
    """A picture over the limit on pixels, which a server answers differently from a damaged one."""


def check_size(width: int, height: int) -> None:
    if width < 1 or height < 1:
        raise ViewsphereError(f"has no pixels ({width} x {height})")
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise TooLargeError(
            f"is {width} x {height}, over the limit of {MAX_PIXELS // 10**6} megapixels "
            f"and {MAX_SIDE:,} pixels a side"
        )


def as_samples(image: object) -> np.ndarray:
    """A checked array (height, width) or (height, width, 2 to 4)."""
    try:
        array = np.asarray(image)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ViewsphereError(f"is not an array of pixels: {error}") from None
    if array.dtype.kind not in "buif":
        found = f"an array of {array.dtype}" if array.ndim else type(image).__name__
        raise ViewsphereError(f"should be a path, a Pillow image or an array of numbers, not {found}")
    if array.ndim != 2 and not (array.ndim == 3 and 1 <= array.shape[2] <= 4):
        raise ViewsphereError(
            f"has shape {array.shape}; it should be (height, width) or (height, width, 1 to 4 channels)"
        )
    check_size(array.shape[1], array.shape[0])
    # A NaN or an infinity anywhere shows in the extremes, which need no second array.
    if array.dtype.kind == "f" and not np.isfinite([array.min(), array.max()]).all():
        raise ViewsphereError("contains NaN or infinity")
    return array[..., 0] if array.shape[2:] == (1,) else array


def split_alpha(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """The colour as it is, and eight-bit alpha unless that is missing or fully opaque."""
    if samples.ndim == 2 or samples.shape[2] == 3:
        return samples, None
    alpha = np.ascontiguousarray(eight_bit(samples[..., -1]))
    colour = samples[..., 0] if samples.shape[2] == 2 else samples[..., :3]
    return colour, None if alpha.min() == 255 else alpha


def eight_bit(samples: np.ndarray) -> np.ndarray:
    """Scale to uint8 from the range that the values show."""
    if samples.dtype == np.uint8:
        return samples
    if samples.dtype == bool:
        return samples * np.uint8(255)
    low, high = float(samples.min()), float(samples.max())
    white = _white(samples, high)
    # Slightly negative values are noise; strongly negative ones were standardised, and clipping would
    # silently throw half of the picture away.
    if low < -0.75 * white or high > 2**32 or (low < 0 and samples.dtype == np.int8):
        raise ViewsphereError(f"has values from {low:g} to {high:g}; scale them to 0 to 1 or 0 to 255")
    if samples.dtype.kind == "f":
        scaled = np.multiply(samples, 255 / white, dtype=np.float32)
        return np.rint(scaled.clip(0, 255, out=scaled), out=scaled).astype(np.uint8)
    # A shift undoes both ways of widening eight bits, padding and stretching, exactly.
    return ((samples.clip(0) if low < 0 else samples) >> (white.bit_length() - 8)).astype(np.uint8)


def _white(samples: np.ndarray, high: float) -> int:
    if samples.dtype.kind == "f":
        if high <= _BYTE_CEILING:
            return 1 if high <= _UNIT_CEILING else 255
    elif 255 < high < 2**14 and high % 257 == 0 and not (samples % 257).any():
        return 2**16 - 1  # Stretched from eight bits, so it is dark rather than shallow.
    return 2 ** next((depth for depth in _DEPTHS if high < 2**depth), 32) - 1
