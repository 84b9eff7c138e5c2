"""A trained model, as Python users see it."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from viewsphere.catalogue import Catalogue
from viewsphere.errors import ViewsphereError
from viewsphere.imaging.files import FilePath
from viewsphere.methods.base import Entry, Query, Recogniser
from viewsphere.options import as_shot, load_background, parse_box, parse_camera, read_collection
from viewsphere.parallel import Workers
from viewsphere.prediction import Prediction
from viewsphere.predictor import Findings, Predictor, map_shots
from viewsphere.progress import tracked
from viewsphere.sources.views import Shot
from viewsphere.storage.model_file import write_model

if TYPE_CHECKING:
    from viewsphere.evaluation import Evaluation
    from viewsphere.options import Source
    from viewsphere.training import Symmetries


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

        collection = read_collection([source], up, turntable, reverse, elevation, camera)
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
        collection = read_collection(sources, up, turntable, reverse, elevation, camera)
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


def _or_raise(predictions: list[Prediction]) -> list[Prediction]:
    if predictions[0].error is not None:
        raise ViewsphereError(predictions[0].error)
    return predictions
