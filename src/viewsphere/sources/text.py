"""Text files, in whatever encoding they were saved."""

from viewsphere.errors import ViewsphereError
from viewsphere.imaging.files import FilePath, read_bytes


def read_text(path: FilePath, limit: int) -> str:
    """Errors give the cause and leave naming the file to the caller."""
    from charset_normalizer import from_bytes

    match = from_bytes(read_bytes(path, limit)).best()
    if match is None:
        raise ViewsphereError("is not text in a known encoding; save it as UTF-8")
    return str(match)
