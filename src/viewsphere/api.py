"""The ways to get a model: train one, load one, or change one in its file."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from viewsphere.catalogue import find_method
from viewsphere.imaging.files import FilePath
from viewsphere.model import Model
from viewsphere.options import load_background, read_collection
from viewsphere.parallel import Workers
from viewsphere.storage.model_file import read_model, require_model
from viewsphere.storage.outputs import locked

if TYPE_CHECKING:
    from viewsphere.options import Source
    from viewsphere.training import Symmetries


def train(
    *sources: Source,
    method: str = "auto",
    symmetry: Symmetries = None,
    up: str | None = None,
    turntable: bool = False,
    reverse: bool = False,
    elevation: float = 0.0,
    background: Any = None,
    camera: Any = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Model:
    """Learn the objects in labelled views. Bad views raise one `ValueError` that lists them all.

    Args:
        sources: Paths of tables, folders, camera files or meshes, or `Views`.
        method: "auto", or "paper" for the published pipeline.
        symmetry: The order of each named object's symmetry about +Z, or one order for all: N or `math.inf`.
        up: "y" or "z": the axis that points up in a mesh or a camera file.
        turntable: Take a folder or a video as one even, full turn.
        reverse: The turntable turns counter-clockwise, seen from above.
        elevation: The camera's, over the turntable.
        background: A picture of the empty scene.
        camera: fx, fy, cx and cy, for views that come without a camera.
        jobs: The most cores to use.
        scheduler: The address of a dask scheduler to run on.
    """
    from viewsphere.training import learn

    find_method(method)
    workers, scene = Workers(jobs, scheduler), load_background(background)
    collection = read_collection(sources, up, turntable, reverse, elevation, camera)
    return Model(learn(method, collection, workers, symmetry=symmetry, background=scene))


def load(path: FilePath) -> Model:
    """Read a model file. One that is cut, altered, foreign or too new raises `ValueError`."""
    return Model(read_model(Path(path)))


@contextmanager
def edit(path: FilePath) -> Iterator[Model]:
    """Load a model, and save it when the block ends well. Others who edit the same file wait their turn."""
    require_model(Path(path))
    with locked(Path(path)):
        model = load(path)
        yield model
        model.save(path)
