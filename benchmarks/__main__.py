"""Print each target beside what is measured now, as Markdown. Exits with 1 if one is missed or skipped."""

import argparse
import importlib
import math
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from benchmarks.data import MissingDataError
from benchmarks.suite import SUITES, Row, Run, Target, markdown, replace_block
from viewsphere.errors import ViewsphereError

DOCS = Path(__file__).parent.parent / "docs"


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE[:CASE,...]", default=SUITES, help=f"of {', '.join(SUITES)}")
    add("--list", action="store_true", help="name the cases and run nothing")
    add("--no-peers", action="store_true", help="measure viewsphere alone")
    add("--quick", action="store_true", help="a small subsample, for development")
    add("--tuning", action="store_true", help="leave out the objects and splits that are held aside")
    add("--method", choices=["auto", "paper"], default="auto", help="for the suites of the default method")
    add("--write", action="store_true", help="replace the suite's table under docs/")
    return parser


def measure(name: str, suite: ModuleType, cases: list[str], run: Run) -> Iterator[Row | str]:
    """A suite's results, echoed to standard error as they come, since a suite takes minutes."""
    for case in cases:
        started = time.perf_counter()
        try:
            for result in suite.CASES[case](run):
                if isinstance(result, Row):
                    print("  " + " | ".join(filter(None, result.cells().values())), file=sys.stderr)
                yield result
        except (RuntimeError, ViewsphereError) as error:
            # The product refused or failed. That is a miss, and no reason to lose the other cases.
            print(error, file=sys.stderr)
            yield Row(f"{name}:{case} failed", math.nan, target=Target("a result"))
        print(f"{name}:{case} took {time.perf_counter() - started:.0f} s", file=sys.stderr)


def caveat(run: Run) -> str:
    changes = {
        "quick subsample": run.quick,
        "tuning data only": run.tuning,
        f"--method {run.method}": run.method != "auto",
    }
    applied = ", ".join(text for text, applies in changes.items() if applies)
    return f" ({applied}: not the protocol of the targets)" if applied else ""


def main() -> int:
    parser = build_parser()
    options = parser.parse_args()
    run = Run(quick=options.quick, peers=not options.no_peers, tuning=options.tuning, method=options.method)
    if options.write and (caveat(run) or any(":" in choice for choice in options.suites)):
        parser.error("--write takes whole suites, without --quick, --tuning or --method")

    plan = []
    for name, _, chosen in (choice.partition(":") for choice in options.suites):
        if name not in SUITES:
            parser.error(f"no suite {name!r}; choose from {', '.join(SUITES)}")
        suite = importlib.import_module(f"benchmarks.{name}")
        cases = chosen.split(",") if chosen else list(suite.CASES)
        if not set(cases) <= set(suite.CASES):
            parser.error(f"the cases of {name} are {', '.join(suite.CASES)}")
        plan.append((name, suite, cases))

    failed = False
    for name, suite, cases in plan:
        if options.list:
            print(f"{name}: {', '.join(cases)}")
            continue
        try:
            results = list(measure(name, suite, cases, run))
        except MissingDataError as error:
            print(f"Skipped {name}. {error}", file=sys.stderr)
            failed = True
            continue
        failed |= any(isinstance(result, Row) and result.missed for result in results)
        print(f"## {name}{caveat(run)}\n\n{markdown(results)}\n", flush=True)
        if options.write:
            page = DOCS / suite.PAGE
            page.write_text(replace_block(page.read_text("utf-8"), name, markdown(results)), "utf-8")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
