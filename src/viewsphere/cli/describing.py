"""`viewsphere info`, and the same account after training."""

import json
import shlex
from argparse import Namespace
from collections.abc import Mapping
from typing import Any

from viewsphere.api import load
from viewsphere.cli.terminal import Table, number, say

Objects = Mapping[str, Mapping[str, Any]]
#: The table names this many look-alikes of an object; the JSON has them all.
MOST_CONFUSIONS = 3


def info(options: Namespace) -> int:
    facts = load(options.model).info()
    if options.format == "json":
        print(json.dumps(facts, indent=2))
        return 0
    objects = facts["objects"]
    say(f"{options.model}: {contents(facts)}")
    say()
    describe(objects)
    _section(
        "Frames",
        [f"{name}: {about['frame']['note']}" for name, about in objects.items() if about["frame"]["note"]],
    )
    _section("Notes", facts["notes"])
    _section(
        "Photograph these next, as azimuth/elevation, most useful first",
        [
            f"{name}: "
            + "  ".join(f"{view['azimuth']:z.0f}/{view['elevation']:z.0f}" for view in about["advice"])
            for name, about in objects.items()
            if about["advice"]
        ],
    )
    return 0


def contents(facts: Mapping[str, Any]) -> str:
    count = len(facts["objects"])
    return f"{count:,} object{'s' * (count != 1)}, {facts['views']:,} views, method {facts['method']}"


def describe(objects: Objects) -> None:
    """How well each object was learnt, and what looks wrong in its views."""
    Table("object", ">views", ">pose error", ">symmetry", "may be confused with").write(
        [
            name,
            str(about["views"]),
            number(about["pose_error"], ".2f") if about["posed_views"] else "no angles",
            str(about["symmetry"] or "-"),
            ", ".join(about["confusions"][:MOST_CONFUSIONS]) or "-",
        ]
        for name, about in objects.items()
    )
    if any(about["pose_error"] is not None for about in objects.values()):
        say()
        say("Pose error is in degrees: the mean on training views that were held out.")
    _section(
        "Check the labels of these views",
        [f"{name}: {suspect}" for name, about in objects.items() for suspect in about["suspects"]],
    )
    _section(
        "These objects look symmetric",
        [
            _symmetry(name, about["seen_symmetry"])
            for name, about in objects.items()
            if about["seen_symmetry"]
        ],
    )


def _symmetry(name: str, order: int | str) -> str:
    alike = "from every azimuth" if order == "inf" else f"{order} times in a turn"
    return f"{name} looks the same {alike}. If it is, train with --symmetry {shlex.quote(f'{name}={order}')}"


def _section(title: str, lines: list[str]) -> None:
    if lines:
        say()
        say(f"{title}:")
        for line in lines:
            say(f"  {line}")
