"""Draw the pictures of docs/papers.md from the demo's toys: `python -m benchmarks.papers.figures`."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.data import on_black
from benchmarks.papers import denoising
from benchmarks.scenes import NOISES
from viewsphere import demo
from viewsphere.geometry.poses import directions
from viewsphere.geometry.symmetry import Symmetry
from viewsphere.kernels import imed
from viewsphere.methods.paper.pose import fit_pose

IMAGES = Path(__file__).parents[2] / "docs" / "images"


def _views(name: str, split: demo.Split) -> tuple[np.ndarray, np.ndarray]:
    pictures, poses = demo.toy_views(name, split)
    return on_black(pictures), poses


def _show(axes: Axes, picture: np.ndarray, title: str = "") -> None:
    axes.imshow(picture, cmap="gray", interpolation="nearest" if len(picture) < 100 else "antialiased")
    axes.set(xticks=[], yticks=[], title=title)


def transform() -> Figure:
    figure = Figure((9, 4), layout="constrained")
    picture = NOISES["salt and pepper"](_views("duck", "test")[0][2:3])
    grid = figure.subplots(2, 5)
    for (above, below), sigma in zip(grid.T, (0, 1, 3, 8, 16), strict=True):
        _show(above, imed.axis_root(128, sigma), f"sigma = {sigma}")
        _show(below, np.clip(imed.standardize(picture, sigma)[0] / 255, 0, 1))
    grid[0, 0].set_ylabel("one axis's factor")
    grid[1, 0].set_ylabel("the transformed view")
    return figure


def hemisphere() -> Figure:
    figure = Figure((9, 4.4), layout="constrained")
    (pictures, poses), (unseen, truths) = _views("duck", "train"), _views("duck", "test")
    estimates = fit_pose(pictures, poses, Symmetry()).estimate(unseen)
    left, right = figure.subfigures(1, 2, width_ratios=(3, 2))
    shown = 3
    axes = left.add_subplot(projection="3d", elev=32, azim=truths[shown, 0], computed_zorder=False)
    neighbours, weights = (part[shown, :5] for part in estimates.neighbourhoods)
    mesh = directions(np.stack(np.meshgrid(np.linspace(0, 360, 73), np.linspace(0, 90, 19)), axis=-1))
    axes.plot_wireframe(*np.moveaxis(mesh, -1, 0), rstride=3, cstride=6, color="0.88", linewidth=0.6)
    axes.scatter(*directions(poses).T, s=14, label="60 training views")
    axes.scatter(
        *directions(poses[neighbours]).T, s=70, facecolor="none", edgecolor="C0", label="nearest five"
    )
    axes.scatter(*directions(truths).T, s=60, facecolor="none", edgecolor="C1", label="unseen views")
    axes.scatter(*directions(estimates.poses).T, s=22, marker="x", color="C3", label="their estimates")
    axes.set_box_aspect((2, 2, 1), zoom=1.4)
    axes.set_axis_off()
    left.legend(loc="upper center", ncols=2, frameon=False)
    cells = right.subplots(2, 3).ravel()
    _show(cells[0], unseen[shown], "unseen")
    for cell, index, weight in zip(cells[1:], neighbours, weights, strict=True):
        _show(cell, pictures[index], f"weight {weight:.2f}")
    return figure


def denoised() -> Figure:
    figure = Figure((9, 4), layout="constrained")
    training, clean = (denoising.shrunk(_views("duck", split)[0], 64) for split in ("train", "test"))
    for row, noise in zip(figure.subplots(2, 5), list(NOISES)[1:], strict=True):
        noisy = NOISES[noise](clean)
        _show(row[0], clean[2], "unseen view")
        _show(row[1], noisy[2], noise)
        for axes, (method, options) in zip(
            row[2:], denoising.candidates(denoising.as_rows(training)).items(), strict=True
        ):
            restored = denoising.tuned(options, noisy[3:], clean[3:])(denoising.as_rows(noisy[2:3]))
            _show(axes, restored.reshape(clean[2].shape).clip(0, 1), method)
    return figure


if __name__ == "__main__":
    for draw in (transform, hemisphere, denoised):
        draw().savefig(IMAGES / f"papers-{draw.__name__}.png", dpi=90)
