"""`viewsphere demo`, `render` and `serve`."""

import shlex
import time
from argparse import Namespace
from pathlib import Path

import viewsphere
from viewsphere.cli.evaluating import summarise
from viewsphere.cli.formats import angle
from viewsphere.cli.terminal import Table, number, say, tell
from viewsphere.evaluation.cases import Case
from viewsphere.geometry.poses import Pose
from viewsphere.progress import progress_bar
from viewsphere.storage.model_file import check_model_path
from viewsphere.storage.outputs import check_folder

#: The demo's table shows one unseen view in this many. Its figures and its report cover them all.
DEMO_STRIDE = 8


def demo(options: Namespace) -> int:
    from viewsphere.demo import STRANGER, TOYS, unpack
    from viewsphere.report import check_report_path, write_report

    folder = Path(options.output)
    model_path, report_path = folder / "toys.vsm", folder / "report.html"
    check_model_path(model_path)
    check_report_path(report_path)
    training, test = unpack(folder)
    start = time.perf_counter()
    model = viewsphere.train(training)
    seconds = time.perf_counter() - start
    model.save(model_path)
    tell(f"Learnt {', '.join(TOYS)} from {model.info()['views']} pictures in {seconds:.1f} s.")
    tell(f"Now for views that it has not seen. It was never shown the {STRANGER}.")
    result = model.evaluate(test)
    write_report(model, result, report_path)
    say()
    Table(
        "picture",
        "answer",
        ">confidence",
        ">azimuth",
        ">elevation",
        ">true azimuth",
        ">true elevation",
        ">error",
    ).write(map(_demo_row, result.cases[DEMO_STRIDE // 2 :: DEMO_STRIDE]))
    say()
    summarise(result)
    say()
    say(f"Try:    {shlex.join(['viewsphere', 'predict', str(model_path), str(folder / 'test')])}")
    say(f"Report: {report_path.absolute()}")
    return 0


def _demo_row(case: Case) -> list[str]:
    def angles(pose: Pose | None) -> list[str]:
        return [angle(pose.azimuth), angle(pose.elevation)] if pose else ["-", "-"]

    return [
        Path(case.view.shot.image).name,
        case.answer or "(unknown)",
        f"{case.confidence:.3f}",
        *angles(case.estimate),
        *angles(case.view.pose),
        number(case.error, ".2f"),
    ]


def render(options: Namespace) -> int:
    from viewsphere.rendering import write_views

    folder = Path(options.output)
    check_folder(folder)
    with progress_bar("Rendering", options.views, delay=0.5) as advance:
        notes = write_views(
            options.mesh,
            folder,
            views=options.views,
            size=options.size,
            up=options.up,
            full_sphere=options.full_sphere,
            advance=advance,
        )
    for note in notes:
        tell(f"note: {note}")
    tell(f"Wrote {options.views:,} pictures and {folder / 'views.csv'}")
    return 0


def serve(options: Namespace) -> int:
    from viewsphere import server

    server.serve(viewsphere.load(options.model), options.host, options.port)
    return 0
