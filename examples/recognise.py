"""Name toys with IMED, kernel PCA and an SVM in one scikit-learn pipeline."""

import numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from viewsphere import demo
from viewsphere.estimators import IMED, KernelPCA, KernelSVC


def silhouettes(split):
    """Only the outlines, so that colour cannot give the answer away."""
    stacks = [demo.toy_views(name, split)[0][:, ::4, ::4, 3] for name in demo.TOYS]
    return np.concatenate(stacks), np.repeat(demo.TOYS, len(stacks[0]))


pipeline = make_pipeline(IMED(), KernelPCA(0.95), KernelSVC(C=100))
search = GridSearchCV(pipeline, {"imed__sigma": [0.5, 1, 2]}, cv=3).fit(*silhouettes("train"))
accuracy = search.score(*silhouettes("test"))
print(f"With {search.best_params_}, {accuracy:.0%} of the unseen outlines get the right name.")
