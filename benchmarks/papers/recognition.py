"""Table I of Wu, Wang and Shang, on COIL-100."""

from collections.abc import Iterator

import numpy as np

from benchmarks import splits
from benchmarks.papers.printed import INTERVALS, RECOGNITION
from benchmarks.scoring import percent
from benchmarks.suite import Run, table
from viewsphere.kernels.recognition import CHOICES, Design, fit_chain, search
from viewsphere.methods.paper.identity import thumbnails

KERNELS = {"squared": "rbf", "as printed": "exponential"}


def _accuracy(rows: np.ndarray, labels: np.ndarray, training: np.ndarray, design: Design) -> float:
    chain = fit_chain(rows[training], labels[training], design)
    return percent(chain.classifier.predict(chain.features(rows[~training])) == labels[~training])


def table_one(run: Run) -> Iterator[str]:
    photos = splits.coil(run)
    rows, labels = thumbnails(photos.images), np.unique(photos.objects, return_inverse=True)[1]
    all_but_size = {name: values for name, values in CHOICES.items() if name != "components"}
    lines = []
    for method, printed in RECOGNITION.items():
        lines.append([method, "the paper's figures", *(f"{right:.2f}% ({size})" for size, right in printed)])
        for form, kernel in KERNELS.items():
            reduction = {"SVM": None, "PCA-SVM": "linear", "KPCA-SVM": kernel}[method]
            lines.append([method, f"ours, RBF {form}"])
            for interval, (size, _) in zip(INTERVALS, printed, strict=True):
                training = photos.poses[:, 0] % interval == 0
                design = search(
                    rows[training], labels[training], Design(reduction, kernel, size), all_but_size
                )
                used = size if reduction else rows.shape[1]
                lines[-1].append(f"{_accuracy(rows, labels, training, design):.2f}% ({used})")
    header = ["method", "from", *(f"every {interval}°" for interval in INTERVALS)]
    yield "**Table I: COIL-100 named rightly, with the number of features in brackets**"
    yield table(header, lines)
