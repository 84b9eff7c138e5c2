"""Text and JSON files, in whatever encoding they were saved.

Errors give the cause and leave naming the file to the caller.
"""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from viewsphere.errors import ViewsphereError
from viewsphere.imaging.files import FilePath, read_bytes

MAX_TEXT_BYTES = 200_000_000
#: Far beyond any coordinate in any unit, yet small enough to square.
_HUGE = 1e12
#: A table has too few words to tell one Latin code page from another, so only the commonest is offered.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp932", "cp949", "gb18030"),
)


@contextmanager
def naming(place: FilePath) -> Iterator[None]:
    """Put the place in front of the cause of any error inside."""
    try:
        yield
    except ViewsphereError as error:
        raise ViewsphereError(f"{place}: {error}") from error


def read_text(path: FilePath) -> tuple[str, str]:
    """The text, and the encoding that it was found to have."""
    import chardet

    data = read_bytes(path, MAX_TEXT_BYTES)
    encoding = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=MAX_TEXT_BYTES)["encoding"]
    try:
        return data.decode(encoding or "utf-8"), encoding or "utf-8"
    except UnicodeDecodeError:
        raise ViewsphereError("is not text in a known encoding; save it as UTF-8") from None


def read_json(path: FilePath) -> dict[str, Any]:
    data = read_bytes(path, MAX_TEXT_BYTES)
    try:
        content = json.loads(data)
    except json.JSONDecodeError as error:
        raise ViewsphereError(
            f"is not JSON: {error.msg} at line {error.lineno}, column {error.colno}"
        ) from None
    except UnicodeDecodeError:
        raise ViewsphereError("is not Unicode, as JSON has to be; save it as UTF-8") from None
    except (RecursionError, ValueError):
        raise ViewsphereError("is nested too deeply, or has a number of thousands of digits") from None
    return record(content, "the file")


def record(value: Any, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise _wrong(value, what, "a JSON object")
    return value


def records(value: Any, what: str) -> list[dict[str, Any]]:
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise _wrong(value, what, "a list of JSON objects")
    return value


def numbers(value: Any, what: str, *counts: int) -> np.ndarray:
    """A flat array of finite numbers, as many as one of `counts`, however they are nested."""
    try:
        array = np.asarray(value, dtype=float).ravel()
    except (TypeError, ValueError, OverflowError):
        array = np.array([math.nan])
    if len(array) not in counts or not (np.abs(array) < _HUGE).all():
        raise _wrong(value, what, "a number" if counts == (1,) else f"{counts[0]} numbers")
    return array


def number(value: Any, what: str) -> float:
    return float(numbers(value, what, 1)[0])


def _wrong(value: Any, what: str, rule: str) -> ViewsphereError:
    return ViewsphereError(
        f"{what} is missing" if value is None else f"{what} should be {rule}: {value!r:.60}"
    )
