"""Finding the files that a folder holds, and those that another file names."""

import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from viewsphere.errors import ViewsphereError
from viewsphere.imaging.decode import PICTURE_SUFFIXES
from viewsphere.sources.labels import object_name

#: Hidden files, Office's locks, and what archivers, NAS boxes and Windows leave among photos.
_STRAYS = (".", "~$", "__MACOSX", "@eaDir", "$RECYCLE.BIN")
_MASK_ENDING = re.compile(r"[._-]mask$", re.IGNORECASE)

#: A picture's path, and its mask's.
Masked = tuple[str, str | None]


def suffix(path: str | Path) -> str:
    return os.path.splitext(path)[1].lower()


def stem(path: str | Path) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def folder_name(folder: str | Path) -> str:
    """The name of an object that is named after its folder."""
    return object_name(os.path.basename(os.path.abspath(folder)) or "object")


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sorts `2.jpg` before `10.jpg`, whatever the letter case."""
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def listing(folder: str | Path) -> tuple[list[str], list[str]]:
    """The paths of a folder's files and of its folders, each in natural order, without strays."""
    try:
        with os.scandir(folder) as scan:
            entries = [entry for entry in scan if not entry.name.startswith(_STRAYS)]
        entries.sort(key=lambda entry: natural_key(entry.name))
        files = [entry.path for entry in entries if not entry.is_dir()]
        return files, [entry.path for entry in entries if entry.is_dir()]
    except OSError as error:
        raise ViewsphereError(f"the folder {folder} cannot be read: {error.strerror}") from None


def picture_files(folder: str | Path) -> list[str]:
    return [path for path in listing(folder)[0] if suffix(path) in PICTURE_SUFFIXES]


def own_pictures(folder: str | Path) -> tuple[list[Masked], list[str]]:
    """A folder's pictures with their masks, and the folders inside it that hold something else.

    The mask of `a.jpg` is `a.mask.png`, `a_mask.png` or `masks/a.png`. Beside `masks`, the pictures may
    be in `images`.
    """
    files, folders = listing(folder)
    pictures = [path for path in files if suffix(path) in PICTURE_SUFFIXES]
    inner = {os.path.basename(path).lower(): path for path in folders}
    masks = {}
    if "masks" in inner:
        beside = pictures or (picture_files(inner["images"]) if "images" in inner else [])
        masks = {_MASK_ENDING.sub("", stem(path)): path for path in picture_files(inner["masks"])}
        if any(stem(path) in masks for path in beside):
            used = (inner["masks"], None if pictures else inner["images"])
            pictures, folders = beside, [path for path in folders if path not in used]
    stems = {path: stem(path) for path in pictures}
    known = set(stems.values())
    for path, name in stems.items():
        if (owner := _MASK_ENDING.sub("", name)) != name and owner in known:
            masks[owner] = path
    taken = set(masks.values())
    return [(path, masks.get(name)) for path, name in stems.items() if path not in taken], folders


def walk_pictures(folder: str | Path) -> Iterator[Masked]:
    """The pictures and masks in and below a folder. A folder that links lead back to is read once."""
    waiting, seen = [os.fspath(folder)], set()
    while waiting:
        current = waiting.pop()
        if (real := os.path.realpath(current)) not in seen:
            seen.add(real)
            pictures, folders = own_pictures(current)
            yield from pictures
            waiting += reversed(folders)


class Finder:
    """Resolves the paths in a file, which may have been written on Windows or macOS."""

    def __init__(self, folder: str | Path) -> None:
        self._folder = os.fspath(folder)
        self._listings: dict[str, dict[str, list[str]]] = {}

    def path(self, text: str) -> str:
        """The file that is meant; if there is none, where it was expected."""
        exact = os.path.join(self._folder, text)
        if os.path.exists(exact):
            return exact
        text = text.replace("\\", "/")
        found = "/" if text.startswith("/") else self._folder
        for part in filter(None, text.split("/")):
            # Those systems ignore letter case, and how an accent is encoded.
            alike = [] if os.path.exists(os.path.join(found, part)) else self._alike(found, part)
            found = os.path.join(found, alike[0] if len(alike) == 1 else part)
            if not os.path.exists(found):
                return os.path.join(self._folder, text)
        return found

    def _alike(self, folder: str, name: str) -> list[str]:
        if folder not in self._listings:
            names = self._listings[folder] = {}
            try:
                for entry in os.listdir(folder or "."):
                    names.setdefault(_folded(entry), []).append(entry)
            except OSError:
                pass  # Then the file counts as missing, and opening it gives the cause.
        return self._listings[folder].get(_folded(name), [])


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
