"""Reading a user's file whole, within a limit."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from viewsphere.errors import ViewsphereError

FilePath = str | os.PathLike[str]


def file_size(path: FilePath) -> int:
    """The size of an ordinary file. A pipe or a device is refused, since reading it might never end."""
    try:
        status = os.stat(path)
    except FileNotFoundError:
        raise ViewsphereError("no such file") from None
    except (OSError, ValueError) as error:
        raise ViewsphereError(f"cannot be opened: {getattr(error, 'strerror', error)}") from None
    if not stat.S_ISREG(status.st_mode):
        raise ViewsphereError("is a folder" if stat.S_ISDIR(status.st_mode) else "is not an ordinary file")
    return status.st_size


def read_bytes(path: FilePath, limit: int) -> bytes:
    """A file's content. Errors give the cause and leave naming the file to the caller."""
    size = file_size(path)
    if size > limit:
        raise ViewsphereError(f"is {size / 1e6:,.0f} MB, over the limit of {limit / 1e6:,.0f} MB")
    with reading(path) as file:
        return file.read()


@contextmanager
def reading(path: FilePath) -> Iterator[BinaryIO]:
    try:
        with open(path, "rb") as file:
            yield file
    except OSError as error:
        raise ViewsphereError(f"cannot be read: {error.strerror}") from None
