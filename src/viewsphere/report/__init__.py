"""An evaluation as one HTML page that needs no other file and no network."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
import numpy as np

from viewsphere.evaluation import Evaluation
from viewsphere.evaluation.cases import Case
from viewsphere.geometry.poses import Pose
from viewsphere.methods.base import Entry
from viewsphere.report import pictures, sphere
from viewsphere.report.scale import GRADES, Scale
from viewsphere.storage.outputs import check_output, replacing

if TYPE_CHECKING:
    from viewsphere.model import Model

__all__ = ["check_report_path", "write_report"]

MARKER = '<meta name="generator" content="viewsphere report">'
#: Only this many objects, the worst, get a sphere of their own, so that the page stays small.
MOST_SPHERES = 120


@dataclass(frozen=True)
class _Globe:
    """The viewing sphere of one object, or of all."""

    name: str
    panels: list[sphere.Panel]
    #: For each panel, the training views round its rim: x, y, azimuth and picture, if there is one.
    rims: list[list[tuple[float, float, int, str | None]]]


def write_report(model: "Model", evaluation: Evaluation, path: str | PathLike[str]) -> None:
    """Write the page for a model's evaluation."""
    check_report_path(path)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=_percent, degrees=_degrees, grouped="{:,}".format)
    page = environment.get_template("report.html").render(_content(model, evaluation))
    with replacing(Path(path)) as temporary:
        # A name that came from a file's may hold bytes that are no text.
        temporary.write_bytes(page.encode(errors="replace"))


def check_report_path(path: str | PathLike[str]) -> None:
    """Raise unless a report can be written here. Only an earlier report may be replaced."""
    check_output(Path(path), "report", lambda head: MARKER.encode() in head)


def _content(model: "Model", evaluation: Evaluation) -> dict[str, Any]:
    entries = model.entries
    errors = [case.error for case in evaluation.cases if case.error is not None]
    scale = Scale.around(errors)
    placed = defaultdict(list)
    for case in evaluation.cases:
        if case.known and case.truth is not None and len(pictures.training_poses(entries[case.label])):
            placed[case.label].append(case)
    worst_first = sorted(placed, key=lambda name: -(evaluation.objects[name].mean_error or 0.0))
    globes = [_globe(name, {name: placed[name]}, entries, scale) for name in worst_first[:MOST_SPHERES]]
    shown = {*evaluation.objects, *(pair["predicted"] for pair in evaluation.confusions)} & entries.keys()
    bars_per_grade = 3 if len(errors) < 400 else 6
    return {
        "marker": MARKER,
        "method": model.method,
        "entries": entries,
        "result": evaluation,
        "scale": scale,
        "overall": _globe("All objects", placed, entries, scale) if len(placed) > 1 else None,
        "globes": globes,
        "histogram": np.histogram(scale.place(errors), GRADES * bars_per_grade, (0, GRADES))[0].tolist(),
        "portraits": {name: pictures.portrait(entries[name]) for name in shown},
        "case_tiles": lambda case: pictures.case_tiles(case, entries),
    }


def _globe(
    name: str, cases: Mapping[str, Sequence[Case]], entries: Mapping[str, Entry], scale: Scale
) -> _Globe:
    training = np.concatenate([pictures.training_poses(entries[label]) for label in cases])
    panels = sphere.panels([case for group in cases.values() for case in group], training, scale)
    entry = entries[name] if len(cases) == 1 else None
    azimuths = np.arange(0, 360, 45)
    places = sphere.on_circle(azimuths, sphere.RADIUS + (40 if entry else 26)).round(1).tolist()
    rims = [
        [
            (x, y, azimuth, _rim_picture(entry, Pose(azimuth, panel.rim)) if entry else None)
            for (x, y), azimuth in zip(places, azimuths.tolist(), strict=True)
        ]
        for panel in panels
    ]
    return _Globe(name, panels, rims)


def _rim_picture(entry: Entry, pose: Pose) -> str | None:
    index, gap = pictures.nearest_view(entry, pose)
    return pictures.data_url(entry.gallery.crops[index]) if gap < 30 else None


def _percent(share: float) -> str:
    """Never rounds to 0% or 100% what is not."""
    if share in (0, 1):
        return f"{share:.0%}"
    return f"{share:.1%}" if 0.01 <= share <= 0.99 else f"{min(max(share, 0.0001), 0.9999):.2%}"


def _degrees(angle: float) -> str:
    return f"{angle:.2f}°" if angle < 10 else f"{angle:.1f}°"
