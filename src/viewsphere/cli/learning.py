"""`viewsphere train`, `add` and `remove`."""

import logging
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import viewsphere
from viewsphere.cli.describing import contents, describe
from viewsphere.cli.terminal import tell
from viewsphere.errors import ViewsphereError
from viewsphere.storage.model_file import check_model_path
from viewsphere.storage.outputs import locked

_SHARED = ("up", "turntable", "reverse", "elevation", "background", "camera", "jobs", "scheduler")


def train(options: Namespace) -> int:
    path = Path(options.output)
    check_model_path(path)
    with _notes_told():
        model = viewsphere.train(*options.sources, method=options.method, **_keywords(options))
    # An `add` that is under way would otherwise save the old model over this one.
    with locked(path) if path.exists() else nullcontext():
        model.save(path)
    facts = model.info()
    tell(f"Wrote {path}: {contents(facts)}.")
    describe(facts["objects"])
    return 0


def add(options: Namespace) -> int:
    with viewsphere.edit(options.model) as model, _notes_told():
        before = model.entries
        model.add(*options.sources, **_keywords(options))
    facts = model.info()
    tell(f"Wrote {options.model}: {contents(facts)}.")
    changed = [name for name, entry in model.entries.items() if entry is not before.get(name)]
    describe({name: facts["objects"][name] for name in changed})
    return 0


def remove(options: Namespace) -> int:
    with viewsphere.edit(options.model) as model:
        model.remove(*options.names)
    tell(f"Wrote {options.model}: {contents(model.info())}.")
    return 0


def _keywords(options: Namespace) -> dict[str, Any]:
    symmetry = {}
    for declared in options.symmetry:
        name, _, order = declared.rpartition("=")
        if not name:
            raise ViewsphereError(f"--symmetry takes NAME=N or NAME=inf, not {declared!r}.")
        symmetry[name] = order
    return {"symmetry": symmetry, **{name: getattr(options, name) for name in _SHARED}}


class _Teller(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(f"note: {record.getMessage()}")


@contextmanager
def _notes_told() -> Iterator[None]:
    logger, handler = logging.getLogger("viewsphere"), _Teller()
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
