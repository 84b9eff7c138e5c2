"""`viewsphere evaluate`."""

import json
from argparse import Namespace

from viewsphere.api import load
from viewsphere.cli.terminal import Table, number, say, tell
from viewsphere.evaluation import Evaluation, Scores

MOST_CONFUSIONS = 5


def evaluate(options: Namespace) -> int:
    if options.report is not None:
        from viewsphere import report

        report.check_report_path(options.report)
    model = load(options.model)
    result = model.evaluate(
        options.source,
        closed_set=options.closed_set,
        min_confidence=options.min_confidence,
        up=options.up,
        turntable=options.turntable,
        reverse=options.reverse,
        elevation=options.elevation,
        camera=options.camera,
        jobs=options.jobs,
    )
    for note in result.notes:
        tell(f"note: {note}")
    for failure in result.failures:
        tell(f"error: {failure}")
    if options.report is not None:
        report.write_report(model, result, options.report)
        tell(f"Wrote {options.report}")
    if options.format == "json":
        print(json.dumps(result.to_dict(), indent=2))
    else:
        _table(result)
        say()
        summarise(result)
    return 1 if result.failures else 0


def summarise(result: Evaluation) -> None:
    """The headline figures, in sentences."""
    say(f"Accuracy: {result.accuracy:.2%} of {result.views:,} views.")
    if result.rejected:
        say(f"Rejected as unknown: {result.rejected:,} of {result.known:,} views of trained objects.")
    if result.strangers:
        say(f"Strangers rejected: {result.strangers_rejected:,} of {result.strangers:,} views.")
    if result.confusions:
        pairs = result.confusions[:MOST_CONFUSIONS]
        say(
            "Misnamed: " + ", ".join(f"{p['object']} as {p['predicted']} ({p['views']})" for p in pairs) + "."
        )
    if result.posed:
        say(
            f"Pose error in degrees: mean {result.mean_error:.2f}, median {result.median_error:.2f}; "
            f"with roll, median {result.median_rotation_error:.2f}."
        )
    if result.median_relative_translation_error is not None:
        say(f"Translation error: median {result.median_relative_translation_error:.1%} of the distance.")
    if result.radius_coverage is not None:
        say(
            f"Within the radius: {result.radius_coverage:.0%} of poses (90% is intended); "
            f"median radius {result.median_radius:.2f}."
        )
    say(f"Calibration error of the confidence: {result.calibration_error:.3f}.")


def _table(result: Evaluation) -> None:
    Table(
        "object",
        ">views",
        ">accuracy",
        ">unknown",
        ">posed",
        ">mean error",
        ">median error",
        ">within radius",
    ).write(_row(name, scores) for name, scores in result.objects.items())


def _row(name: str, scores: Scores) -> list[str]:
    return [
        name if scores.known else f"{name} (stranger)",
        str(scores.views),
        f"{scores.accuracy:.1%}",
        str(scores.rejected + scores.strangers_rejected),
        str(scores.posed),
        number(scores.mean_error, ".2f"),
        number(scores.median_error, ".2f"),
        number(scores.radius_coverage, ".0%"),
    ]
