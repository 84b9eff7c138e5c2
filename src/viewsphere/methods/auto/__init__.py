"""The default method: steerable features regressed on pose, under metrics learnt from the training views."""

from viewsphere.methods.auto.entry import AutoEntry
from viewsphere.methods.auto.fitting import fit_object
from viewsphere.methods.auto.recogniser import AutoRecogniser, fit_recogniser

ENTRY, RECOGNISER, INCREMENTAL = AutoEntry, AutoRecogniser, True

__all__ = ["ENTRY", "INCREMENTAL", "RECOGNISER", "fit_object", "fit_recogniser"]
