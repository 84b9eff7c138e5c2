"""The ways in which `predict` writes its answers."""

import csv
import io
import json
import re
import sys
import time
from collections.abc import Sequence
from typing import Any

from viewsphere.cli.terminal import Table, number
from viewsphere.errors import ViewsphereError
from viewsphere.prediction import Prediction

Ids = tuple[int, int] | None


class Writer:
    """Takes one picture's predictions at a time."""

    def write(self, predictions: list[Prediction], ids: Ids) -> None:
        """Raises `ViewsphereError` if the format has no way to hold them."""
        raise NotImplementedError

    def finish(self) -> None:
        """Write whatever was held back."""


class JsonLines(Writer):
    def write(self, predictions: list[Prediction], ids: Ids) -> None:
        for prediction in predictions:
            sys.stdout.write(json.dumps(prediction.to_dict()) + "\n")


class Columns(Writer):
    """For people. Rows are gathered for a moment, so that their columns line up."""

    GATHER_SECONDS = 0.3

    def __init__(self) -> None:
        self._table = Table(
            "image", "object", ">confidence", ">azimuth", ">elevation", ">roll", ">radius", "remarks"
        )
        self._rows: list[list[str]] = []
        self._due = time.monotonic() + self.GATHER_SECONDS

    def write(self, predictions: list[Prediction], ids: Ids) -> None:
        self._rows += map(self._row, predictions)
        if time.monotonic() > self._due:
            self.finish()

    def finish(self) -> None:
        if self._rows:
            self._table.write(self._rows)
        self._rows, self._due = [], time.monotonic() + self.GATHER_SECONDS

    @staticmethod
    def _row(answer: Prediction) -> list[str]:
        image = answer.image or ""
        if answer.frame is not None:
            image += f" #{answer.frame}" + ("" if answer.time is None else f" ({answer.time:.2f} s)")
        if answer.error is not None:
            return [image, f"error: {answer.error.removeprefix(f'{answer.image}: ')}"]
        angles = [angle(value) for value in (answer.azimuth, answer.elevation, answer.roll, answer.radius)]
        return [image, shown_name(answer), number(answer.confidence, ".3f"), *angles, _remarks(answer)]


def shown_name(answer: Prediction) -> str:
    return "(unknown)" if answer.object is None else answer.object


def angle(value: float | None) -> str:
    """To a tenth of a degree, without the -0.0 and 360.0 that rounding can give."""
    return number(value, "z.1f").replace("360.0", "0.0")


def _remarks(answer: Prediction) -> str:
    if answer.object is None:
        return "nothing found" if answer.nearest is None else f"nearest: {answer.nearest}"
    remarks = [
        f"or {angle(other.azimuth)}, {angle(other.elevation)} ({other.probability:.0%})"
        for other in (answer.alternatives or [])[:1]
    ]
    if answer.object_to_camera and answer.object_to_camera.translation:
        remarks.insert(0, "at " + ", ".join(f"{value:.4g}" for value in answer.object_to_camera.translation))
    return "; ".join(remarks)


class Spreadsheet(Writer):
    """CSV, with a column for each number of the box, the rotation and the translation."""

    FIELDS = (
        *("image", "frame", "time", "instance", "object", "nearest", "confidence"),
        *("azimuth", "elevation", "roll", "radius"),
    )

    def __init__(self) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
        # Without this mark, Excel reads the file in the system's code page.
        sys.stdout.write("" if sys.stdout.isatty() else "\ufeff")
        rotation = [f"r{row}{column}" for row in "123" for column in "123"]
        rest = ["alternatives", "x", "y", "width", "height", *rotation, "tx", "ty", "tz", "error"]
        csv.writer(sys.stdout).writerow([*self.FIELDS, *rest])
        # All text is quoted, since some locales split a line at semicolons.
        self._csv = csv.writer(sys.stdout, quoting=csv.QUOTE_NONNUMERIC)

    def write(self, predictions: list[Prediction], ids: Ids) -> None:
        for answer in predictions:
            transform = answer.object_to_camera
            cells: list[Any] = [
                *(getattr(answer, field) for field in self.FIELDS),
                None if answer.alternatives is None else json.dumps(answer.alternatives),
                *(answer.box if answer.box else [None] * 4),
                *(_flat(transform.rotation) if transform else [None] * 9),
                *((transform and transform.translation) or [None] * 3),
                answer.error,
            ]
            self._csv.writerow(map(_inert, cells))


def _inert(cell: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets the apostrophe that marks it as text."""
    if isinstance(cell, str) and (
        cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r"))
    ):
        return f"'{cell}"
    return cell


class BopResults(Writer):
    """The results file of the BOP challenge. An unknown has no row."""

    def __init__(self, names: Sequence[str]) -> None:
        self._numbers = {}
        for name in names:
            if (digits := re.search(r"\d+$", name)) is None:
                raise ViewsphereError(
                    f"BOP's format numbers its objects, so each name must end in a number, as obj_000005 "
                    f"does. The model has {name!r}."
                )
            self._numbers[name] = int(digits[0])
        print("scene_id,im_id,obj_id,score,R,t,time")

    def write(self, predictions: list[Prediction], ids: Ids) -> None:
        for answer in predictions:
            if ids is None and answer.error is None:
                raise ViewsphereError(
                    f"{answer.image}: is not in a BOP scene, so it has no scene and image id."
                )
            if ids is None or answer.object is None:
                continue
            transform = answer.object_to_camera
            if transform is None or transform.translation is None:
                raise ViewsphereError(
                    f"{answer.image}: BOP's format needs a translation, and the size of {answer.object!r} "
                    "is not known. Train on its mesh or on a BOP scene."
                )
            rotation, translation = (
                " ".join(map(repr, values)) for values in (_flat(transform.rotation), transform.translation)
            )
            # A time of -1 is the format's way of giving none.
            print(*ids, self._numbers[answer.object], answer.confidence, rotation, translation, -1, sep=",")


def _flat(rows: list[list[float]]) -> list[float]:
    return [value for row in rows for value in row]
