"""The papers' parts as scikit-learn estimators, over the code that `--method paper` runs."""

from viewsphere.estimators.imed import IMED
from viewsphere.estimators.kpca import KernelPCA
from viewsphere.estimators.subspace import KernelSubspaceMap
from viewsphere.estimators.svc import KernelSVC

__all__ = ["IMED", "KernelPCA", "KernelSVC", "KernelSubspaceMap"]
