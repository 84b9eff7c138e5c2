"""The commands and their flags. argparse starts in 1 ms, where Typer needs a third as long as NumPy."""

import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

import viewsphere

SOURCE_HELP = "a views table, a folder, a turntable video, transforms.json, COLMAP, a BOP scene or a mesh"


def parse(arguments: Sequence[str]) -> Namespace:
    """The options, with the module and function to run as `handler`. Bad usage exits with status 2."""
    parser = ArgumentParser("viewsphere", description=viewsphere.__doc__, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"viewsphere {viewsphere.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, module, declare, summary in _COMMANDS:
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if arguments and arguments[0] == name:
            declare(command)
            command.set_defaults(handler=(module, name))
            # Otherwise a box that starts left of the picture, "-5,0,40,40", is taken for a flag.
            command._negative_number_matcher = re.compile(r"-\.?\d")
            rest = arguments[1:]
            # Flags may stand between files. Before Python 3.12.7, that way of parsing loses a "--".
            return command.parse_args(rest) if "--" in rest else command.parse_intermixed_args(rest)
    if not arguments:
        parser.print_help(sys.stderr)
        parser.exit(2)
    return parser.parse_args(arguments)


def _demo(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        metavar="DIR",
        default="viewsphere-demo",
        help="where the pictures, the model and the report go (default: %(default)s)",
    )


def _train(parser: ArgumentParser) -> None:
    parser.add_argument("sources", metavar="SOURCE", nargs="+", help=SOURCE_HELP)
    parser.add_argument("-o", "--output", metavar="MODEL", required=True, help="the model file to write")
    parser.add_argument(
        "--method",
        choices=("auto", "paper"),
        default="auto",
        help="'paper' is the two papers' pipeline as published (default: %(default)s)",
    )
    _learning(parser)


def _predict(parser: ArgumentParser) -> None:
    _model(parser)
    parser.add_argument(
        "inputs", metavar="INPUT", nargs="+", help="a picture, a folder, a video, a table or a BOP scene"
    )
    _format(parser, "jsonl", "csv", "bop")
    _strangers(parser)
    parser.add_argument("--object", metavar="NAME", help="every picture shows this object")
    parser.add_argument("--all", action="store_true", help="answer for each separate object in a picture")
    parser.add_argument("--draw", metavar="DIR", help="write each picture with its box, name and axes here")
    parser.add_argument("--box", metavar="x,y,w,h", help="where the object is, in pixels")
    _background(parser)
    _camera(parser, "for the true rotation off the optical axis, and the translation")
    _workers(parser)


def _evaluate(parser: ArgumentParser) -> None:
    _model(parser)
    parser.add_argument("source", metavar="SOURCE", help=SOURCE_HELP)
    _format(parser, "json")
    _strangers(parser)
    parser.add_argument("--report", metavar="FILE.html", help="also write a page of plots and worst cases")
    _reading(parser)
    _jobs(parser)


def _add(parser: ArgumentParser) -> None:
    _model(parser)
    parser.add_argument("sources", metavar="SOURCE", nargs="+", help=SOURCE_HELP)
    _learning(parser)


def _remove(parser: ArgumentParser) -> None:
    _model(parser)
    parser.add_argument("names", metavar="NAME", nargs="+", help="a trained object")


def _info(parser: ArgumentParser) -> None:
    _model(parser)
    _format(parser, "json")


def _render(parser: ArgumentParser) -> None:
    parser.add_argument("mesh", metavar="MESH", help="an OBJ, PLY, STL or GLB file")
    parser.add_argument("-o", "--output", metavar="DIR", required=True, help="for the pictures and views.csv")
    parser.add_argument("--views", metavar="N", type=int, default=145, help="how many (default: %(default)s)")
    parser.add_argument(
        "--size", metavar="PIXELS", type=int, default=128, help="each picture's side (default: %(default)s)"
    )
    parser.add_argument("--full-sphere", action="store_true", help="also from below")
    _up(parser)


def _serve(parser: ArgumentParser) -> None:
    _model(parser)
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        help="any but a loopback address needs a token in VIEWSPHERE_TOKEN (default: %(default)s)",
    )
    parser.add_argument("--port", type=int, default=8000, help="(default: %(default)s)")


def _model(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file that 'train' wrote")


def _format(parser: ArgumentParser, *others: str) -> None:
    parser.add_argument("--format", choices=("table", *others), default="table", help="(default: table)")


def _strangers(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--closed-set", action="store_true", help="every picture shows a trained object: never answer unknown"
    )
    parser.add_argument(
        "--min-confidence",
        metavar="P",
        type=float,
        default=0.5,
        help="answer unknown below this probability (default: %(default)s)",
    )


def _learning(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--symmetry",
        metavar="NAME=N|inf",
        action="append",
        default=[],
        help="an object looks the same N times in a turn about +Z, or always; may be repeated",
    )
    _reading(parser)
    _background(parser)
    _workers(parser)


def _reading(parser: ArgumentParser) -> None:
    _up(parser)
    parser.add_argument("--turntable", action="store_true", help="a folder or a video is one even, full turn")
    parser.add_argument("--reverse", action="store_true", help="the turntable turns counter-clockwise")
    parser.add_argument(
        "--elevation", metavar="DEG", type=float, default=0.0, help="of the camera over the turntable"
    )
    _camera(parser, "for views that come without a camera")


def _up(parser: ArgumentParser) -> None:
    parser.add_argument("--up", choices=("y", "z"), help="the axis that points up (default: z; y for glTF)")


def _background(parser: ArgumentParser) -> None:
    parser.add_argument("--background", metavar="PICTURE", help="a photo of the empty scene")


def _camera(parser: ArgumentParser, purpose: str) -> None:
    parser.add_argument("--camera", metavar="fx,fy,cx,cy", help=f"intrinsics in pixels, {purpose}")


def _jobs(parser: ArgumentParser) -> None:
    parser.add_argument("--jobs", metavar="N", type=int, help="the most cores to use (default: all)")


def _workers(parser: ArgumentParser) -> None:
    _jobs(parser)
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this dask scheduler's workers")


#: Each command's name, the module that has the function of that name, its flags and its summary.
_COMMANDS = (
    ("demo", "showing", _demo, "Train on the bundled toys, answer unseen views and write a report."),
    ("train", "learning", _train, "Learn objects from labelled views or CAD models."),
    ("predict", "predicting", _predict, "Say which object each picture shows, and from where."),
    ("evaluate", "evaluating", _evaluate, "Score a model on labelled views."),
    ("add", "learning", _add, "Add objects to a model, or more views of those it has."),
    ("remove", "learning", _remove, "Take objects out of a model."),
    ("info", "describing", _info, "Describe a model, and say which views would improve it."),
    ("render", "showing", _render, "Render evenly spread, labelled views of a mesh."),
    ("serve", "showing", _serve, "Answer over HTTP, with a live page."),
)
