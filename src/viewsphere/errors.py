"""The errors that users are meant to read."""

import importlib
import platform
from collections.abc import Iterable
from types import ModuleType


class ViewsphereError(ValueError):
    """Bad input. The message names the place and the cause, and needs no traceback."""


class BadViewsError(ViewsphereError):
    """Several faults at once, so that users can mend them all in one go."""

    def __init__(self, problems: Iterable[str]) -> None:
        self.problems = list(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        if len(self.problems) == 1:
            return self.problems[0]
        return "\n  ".join([f"{len(self.problems)} problems:", *self.problems])


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that comes with an optional extra, or say how to get it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        if module.partition(".")[0] == "embreex" and platform.machine() == "aarch64":
            advice = "It has no build for Linux on Arm: train on another machine and copy the model here."
        else:
            advice = f'In your viewsphere checkout, run: pip install ".[{extra}]" (viewsphere[{extra}])'
        raise ViewsphereError(f"This needs {module}, from the extra '{extra}'. {advice}") from error
