"""The Python API: train, load, and the model itself."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from viewsphere.catalogue import Catalogue, find_method
from viewsphere.errors import ViewsphereError
from viewsphere.methods.base import Entry, Query, Recogniser
from viewsphere.options import as_shot, load_background, parse_box, parse_camera
from viewsphere.parallel import Workers
from viewsphere.prediction import Prediction
from viewsphere.predictor import Findings, Predictor, map_shots
from viewsphere.sources.views import Collection, Shot
from viewsphere.storage.model_file import read_model, require_model, write_model
from viewsphere.storage.outputs import locked

if TYPE_CHECKING:
    from viewsphere.evaluation import Evaluation
    from viewsphere.sources.arrays import Views
    from viewsphere.training import Symmetries

    FilePath = str | os.PathLike[str]
    Source = FilePath | Views


class Model:
    """Trained objects. Get one from `train` or `load`; threads may share it."""

    def __init__(self, catalogue: Catalogue) -> None:
        # A change swaps the whole catalogue, so a prediction sees the old one or the new, never a mixture.
        self._catalogue = catalogue
        self._changing = threading.Lock()

    def __reduce__(self) -> tuple[type[Model], tuple[Catalogue]]:
        return Model, (self._catalogue,)

    def __repr__(self) -> str:
        return f"<viewsphere.Model: method {self.method!r}, objects: {len(self.entries)}>"

    @property
    def method(self) -> str:
        return self._catalogue.method

    @property
    def objects(self) -> list[str]:
        """The trained names."""
        return list(self.entries)

    @property
    def entries(self) -> Mapping[str, Entry]:
        return self._catalogue.entries

    @property
    def recogniser(self) -> Recogniser:
        return self._catalogue.recogniser

    def info(self) -> dict[str, Any]:
        """What `viewsphere info --format json` prints."""
        return self._catalogue.info()

    def predict(
        self,
        image: Any,
        *,
        mask: Any = None,
        box: Any = None,
        background: Any = None,
        camera: Any = None,
        object: str | None = None,
        closed_set: bool = False,
        min_confidence: float = 0.5,
    ) -> Prediction:
        """The most prominent object in a picture, and its pose. A bad picture raises `ValueError`.

        Args:
            image: An RGB array, a path, a file's bytes or a Pillow image.
            mask: A picture of the same size, non-zero on the object.
            box: x, y, width and height of the object.
            background: A picture of the empty scene.
            camera: fx, fy, cx and cy, or a 3 x 3 matrix.
            object: The trained object that the picture is known to show.
            closed_set: The picture shows a trained object, so never answer unknown.
            min_confidence: Below this, the answer is unknown.
        """
        predictor = self.predictor(
            object=object, closed_set=closed_set, min_confidence=min_confidence, background=background
        )
        return _or_raise(predictor.predict(as_shot(image, mask, parse_box(box), parse_camera(camera))))[0]

    def predict_all(
        self,
        image: Any,
        *,
        mask: Any = None,
        box: Any = None,
        background: Any = None,
        camera: Any = None,
        object: str | None = None,
        closed_set: bool = False,
        min_confidence: float = 0.5,
    ) -> list[Prediction]:
        """As `predict`, for each separate object, largest first. An empty frame gives one unknown."""
        predictor = self.predictor(
            object=object,
            closed_set=closed_set,
            min_confidence=min_confidence,
            background=background,
            everything=True,
        )
        return _or_raise(predictor.predict(as_shot(image, mask, parse_box(box), parse_camera(camera))))

    def predict_many(
        self,
        images: Iterable[Any] | FilePath,
        *,
        mask: Any = None,
        box: Any = None,
        background: Any = None,
        camera: Any = None,
        object: str | None = None,
        closed_set: bool = False,
        min_confidence: float = 0.5,
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> Iterator[Prediction]:
        """As `predict`, for each image: lazy, in order and on all cores. A bad picture has `error` set.

        `images` may also be the path of a folder, a video or a table. A long iterator is read ahead from
        another thread, unless `jobs` is 1.
        """
        predictor = self.predictor(
            object=object, closed_set=closed_set, min_confidence=min_confidence, background=background
        )
        if isinstance(images, str | os.PathLike):
            from viewsphere.sources.inputs import read_inputs

            images = read_inputs([os.fspath(images)])
        box, camera = parse_box(box), parse_camera(camera)
        shots = (as_shot(image, mask, box, camera) for image in images)
        return (answers[0] for answers in map_shots(predictor.predict, shots, Workers(jobs, scheduler)))

    def predictor(
        self,
        *,
        object: str | None = None,
        closed_set: bool = False,
        min_confidence: float = 0.5,
        everything: bool = False,
        background: Any = None,
    ) -> Predictor:
        """The model as it is now, with checked options. For the command, the server and the report."""
        catalogue = self._catalogue
        name = None if object is None else catalogue.find(object)
        return Predictor(
            catalogue, Query(name, closed_set, everything, load_background(background)), min_confidence
        )

    def inspect(
        self,
        shot: Shot,
        *,
        object: str | None = None,
        closed_set: bool = False,
        min_confidence: float = 0.5,
        everything: bool = False,
        background: Any = None,
    ) -> Findings:
        """A shot's predictions, each with the sighting that it rests on. A bad picture has `error` set."""
        return self.predictor(
            object=object,
            closed_set=closed_set,
            min_confidence=min_confidence,
            everything=everything,
            background=background,
        ).inspect(shot)

    def inspect_many(
        self,
        shots: Iterable[Shot],
        *,
        closed_set: bool = False,
        min_confidence: float = 0.5,
        jobs: int | None = None,
    ) -> Iterator[Findings]:
        """Each shot's predictions with the sightings that they rest on, lazily and in order."""
        predictor = self.predictor(closed_set=closed_set, min_confidence=min_confidence)
        return map_shots(predictor.inspect, shots, Workers(jobs))

    def evaluate(
        self,
        source: Source,
        *,
        closed_set: bool = False,
        min_confidence: float = 0.5,
        up: str | None = None,
        turntable: bool = False,
        reverse: bool = False,
        elevation: float = 0.0,
        camera: Any = None,
        jobs: int | None = None,
    ) -> Evaluation:
        """Score the answers to labelled views. The source's options are those of `train`."""
        from viewsphere.evaluation import evaluate
        from viewsphere.progress import tracked

        collection = _read([source], up, turntable, reverse, elevation, camera)
        return evaluate(
            self,
            collection,
            closed_set=closed_set,
            min_confidence=min_confidence,
            jobs=jobs,
            track=lambda answers: tracked(answers, "Evaluating", len(collection.views)),
        )

    def add(
        self,
        *sources: Source,
        symmetry: Symmetries = None,
        up: str | None = None,
        turntable: bool = False,
        reverse: bool = False,
        elevation: float = 0.0,
        background: Any = None,
        camera: Any = None,
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> None:
        """Learn new objects, or more views of known ones, in place. If it raises, nothing has changed."""
        from viewsphere.training import learn, require_incremental

        require_incremental(self.method)
        workers, scene = Workers(jobs, scheduler), load_background(background)
        collection = _read(sources, up, turntable, reverse, elevation, camera)
        with self._changing:
            self._catalogue = learn(
                self.method, collection, workers, symmetry=symmetry, background=scene, base=self._catalogue
            )

    def remove(self, *names: str) -> None:
        """Forget objects, in place. If it raises, nothing has changed."""
        from viewsphere.training import forget, require_incremental

        require_incremental(self.method)
        with self._changing:
            self._catalogue = forget(self._catalogue, names)

    def save(self, path: FilePath) -> None:
        """Write one file, atomically. A file that is not a model is never replaced."""
        write_model(self._catalogue, Path(path))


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
    collection = _read(sources, up, turntable, reverse, elevation, camera)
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


def _read(
    sources: Iterable[Source], up: str | None, turntable: bool, reverse: bool, elevation: float, camera: Any
) -> Collection:
    from viewsphere.sources.reading import read_sources

    if not turntable and (reverse or elevation):
        raise ViewsphereError(
            "The options 'reverse' and 'elevation' describe a turntable: give 'turntable' too."
        )
    return read_sources(
        list(sources),
        up=up,
        turntable=turntable,
        reverse=reverse,
        elevation=elevation,
        camera=parse_camera(camera),
    )


def _or_raise(predictions: list[Prediction]) -> list[Prediction]:
    if predictions[0].error is not None:
        raise ViewsphereError(predictions[0].error)
    return predictions
