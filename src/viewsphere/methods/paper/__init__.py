"""The two papers' pipeline: identity by KPCA-SVM, then that object's pose by kernel subspace mapping."""

from viewsphere.methods.paper.entry import PaperEntry, fit_object
from viewsphere.methods.paper.recogniser import PaperRecogniser, fit_recogniser

__all__ = ["ENTRY", "INCREMENTAL", "RECOGNISER", "fit_object", "fit_recogniser"]

ENTRY = PaperEntry
RECOGNISER = PaperRecogniser
#: The kernel PCA and the SVMs span all the objects.
INCREMENTAL = False
