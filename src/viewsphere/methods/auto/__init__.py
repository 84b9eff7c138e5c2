"""The default method: steerable features regressed on pose, under metrics learnt from the training views."""

from collections.abc import Sequence

from viewsphere.imaging.picture import Picture
from viewsphere.methods.auto.entry import AutoEntry
from viewsphere.methods.auto.recogniser import AutoRecogniser, fit_recogniser
from viewsphere.sources.views import Facts, View

ENTRY, RECOGNISER, INCREMENTAL = AutoEntry, AutoRecogniser, True

__all__ = ["ENTRY", "INCREMENTAL", "RECOGNISER", "fit_object", "fit_recogniser"]


def fit_object(
    views: Sequence[View], facts: Facts, *, known: AutoEntry | None = None, background: Picture | None = None
) -> AutoEntry:
    """Imports the training code, which a process that only answers should not wait for."""
    from viewsphere.methods.auto.fitting import fit_entry

    return fit_entry(views, facts, known, background)
