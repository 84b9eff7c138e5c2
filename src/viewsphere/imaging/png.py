"""Checking a PNG file before OpenCV sees it.

OpenCV decodes small PNGs faster than Pillow, and keeps 16-bit colour, but libpng then writes to standard
error about damaged data and harmless metadata alike. So it gets only the pixels' chunks, once their
checksums have passed.
"""

import struct
import zlib
from typing import NamedTuple

from viewsphere.errors import ViewsphereError

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PALETTE = 3
#: The starts of the chunks that may hold a transparent colour or an orientation.
_MEANINGFUL = (b"tRNS", b"eXIf", b"tEXtRaw profile", b"zTXtRaw profile", b"iTXtXML:")


class Png(NamedTuple):
    width: int
    height: int
    depth: int
    colour_type: int
    #: Whether the samples alone are the picture: no palette, transparent colour or orientation.
    plain: bool
    #: The file with only its header and samples.
    bare: bytes


def check_png(data: bytes) -> Png:
    """Walk the chunks. Raises for a file that is cut short or altered."""
    kept: list[bytes | memoryview] = [SIGNATURE]
    whole, start, kind, plain = memoryview(data), len(SIGNATURE), b"", True
    while kind != b"IEND":
        kind = data[start + 4 : start + 8]
        end = start + 12 + int.from_bytes(data[start : start + 4])
        if end > len(data):
            raise ViewsphereError("is cut short")
        if kind in (b"IHDR", b"IDAT", b"IEND"):
            if zlib.crc32(whole[start + 4 : end - 4]) != int.from_bytes(data[end - 4 : end]):
                raise ViewsphereError("is damaged: a checksum is wrong")
            kept.append(whole[start:end])
        elif not kind.isalpha():
            raise ViewsphereError("is damaged: a chunk has no name")
        elif data.startswith(_MEANINGFUL, start + 4):
            plain = False
        start = end
    if data[8:16] != b"\0\0\0\rIHDR":
        raise ViewsphereError("is damaged: it has no header")
    width, height, depth, colour_type = struct.unpack_from(">IIBB", data, 16)
    return Png(width, height, depth, colour_type, plain and colour_type != _PALETTE, b"".join(kept))
