"""Writing a file whole or not at all, and never over someone else's."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from viewsphere.errors import ViewsphereError

#: How much of a file's start may be needed to tell who wrote it.
HEAD_BYTES = 1024


def is_replaceable(path: Path, is_ours: Callable[[bytes], bool]) -> bool:
    """Whether nothing would be lost: there is no file, an empty one, or one whose start `is_ours`."""
    if not path.exists():
        return True
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    return not head or is_ours(head)


def check_output(path: Path, kind: str, is_ours: Callable[[bytes], bool]) -> None:
    """Raise unless a file of this kind can be written here. Call it before long work."""
    with reporting_failure(path):
        if path.is_dir():
            raise ViewsphereError(f"{path} is a folder. Give a file name for the {kind}.")
        if not is_replaceable(path, is_ours):
            raise ViewsphereError(f"{path} exists and is not a viewsphere {kind}. Choose another name.")
    check_folder(_real(path).parent)


def check_folder(path: Path) -> None:
    """Raise unless files can be written in this folder, once it has been made."""
    with reporting_failure(path):
        there = next(folder for folder in (_real(path), *_real(path).parents) if folder.exists())
    if not there.is_dir():
        raise ViewsphereError(f"Cannot write in {path}: {there} is a file, not a folder.")
    if not os.access(there, os.W_OK | os.X_OK):
        raise ViewsphereError(f"Cannot write in {path}: permission denied.")


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Give a temporary file, which takes the place of `path` only if the block ends well.

    If `durable`, a power cut also leaves either the old file or the new, at the cost of waiting for the disk.
    """
    with reporting_failure(path):
        target = _real(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        temporary = target.with_name(f".viewsphere-{os.urandom(6).hex()}.tmp")
        temporary.touch(exist_ok=False)
        try:
            mode = (target if target.exists() else temporary).stat().st_mode
            yield temporary
            if durable:
                with temporary.open("r+b") as file:
                    os.fsync(file.fileno())
            temporary.chmod(mode)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait for other processes that are changing this file. The lock ends with the process that holds it."""
    from filelock import FileLock

    target = _real(path)
    lock = FileLock(target.with_name(f".{target.name}.lock"))
    with reporting_failure(path):
        lock.acquire()
    try:
        yield
    finally:
        # filelock starts again if the file that it has locked is gone. Windows keeps an open file.
        with suppress(OSError):
            os.unlink(lock.lock_file)
        lock.release()


@contextmanager
def reporting_failure(path: Path) -> Iterator[None]:
    """Turn the system's refusal to write into a message."""
    try:
        yield
    except OSError as error:
        raise ViewsphereError(f"Cannot write {path}: {error.strerror or error}.") from error


def _real(path: Path) -> Path:
    """Writing goes through a link, as it would with `open`, and does not replace it."""
    return Path(os.path.realpath(path))
