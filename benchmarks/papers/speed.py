"""The estimators' speed against the libraries that do the same job."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn import decomposition
from sklearn.svm import SVC

from benchmarks import splits
from benchmarks.suite import Row, Run, at_least
from benchmarks.timing import median_over, median_seconds
from viewsphere.errors import import_extra
from viewsphere.estimators import IMED, KernelPCA, KernelSVC
from viewsphere.kernels.gram import scale_gamma
from viewsphere.methods.paper.identity import thumbnails

PAGE = "papers.md"


def _faster(case: str, ours: float, theirs: float, peer: str, target: float) -> Row:
    note = f"{1000 * ours:.3g} ms against {1000 * theirs:.3g} ms for {peer}"
    return Row(case, theirs / ours, " times", at_least(target), note=note)


def _halves(run: Run) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """COIL-100's thumbnails every 10 degrees, those between them, and the names."""
    training, test = splits.ring_split(splits.coil(run), 36)
    return thumbnails(training.images) / 255, thumbnails(test.images) / 255, training.objects


def imed(run: Run) -> Iterator[Row]:
    package = import_extra("imed", "bench")
    pictures = splits.coil(run).images[:256, ..., 1].astype(np.float32)
    for sigma in (1, 10):
        ours = median_seconds(partial(IMED(sigma).fit(pictures).transform, pictures), 9)
        theirs, method = min(
            (
                median_seconds(partial(package.transform, pictures, [0, sigma, sigma], method=method), 5),
                method,
            )
            for method in ("DCT", "FFT")
        )
        yield _faster(
            f"`IMED({sigma})`, 256 float32 pictures of 128 x 128", ours, theirs, f"`imed` by {method}", 5
        )


def kernel_pca(run: Run) -> Iterator[Row]:
    training, test, _ = _halves(run)

    def time(model: KernelPCA | decomposition.KernelPCA, dtype: str, repeats: int) -> float:
        first, second = training.astype(dtype), test.astype(dtype)
        return median_seconds(lambda: model.fit(first).transform(second), repeats)

    peer = partial(decomposition.KernelPCA, 23, kernel="rbf", gamma=scale_gamma(training))
    theirs, setting = min(
        (time(peer(eigen_solver=solver), dtype, 1 if solver == "dense" else 3), f"{solver} in {dtype}")
        for solver in ("arpack", "randomized", "dense")
        for dtype in ("float32", "float64")
    )
    case = f"`KernelPCA(23)`, fit and transform {len(training):,} x 768"
    yield _faster(case, time(KernelPCA(23), "float32", 5), theirs, f"scikit-learn's {setting}", 2)


def kernel_svc(run: Run) -> Iterator[Row]:
    training, test, names = _halves(run)
    reduction = KernelPCA(23)
    training, test = reduction.fit_transform(training), reduction.transform(test)
    models = [model.fit(training, names) for model in (KernelSVC(10), SVC(C=10))]
    batch = [median_seconds(partial(model.predict, test), 3) for model in models]
    single = [median_over(model.predict, test[:500, None]) for model in models]
    yield _faster(f"`KernelSVC.predict`, {len(test):,} rows of 23 features", *batch, "`SVC`", 5)
    yield _faster("`KernelSVC.predict`, one row", *single, "`SVC`", 2)


CASES = {"imed": imed, "kpca": kernel_pca, "svc": kernel_svc}
