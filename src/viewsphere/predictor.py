"""Answering shots with a catalogue and one set of options. This is what a worker is sent."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from viewsphere.catalogue import Catalogue
from viewsphere.errors import ViewsphereError
from viewsphere.methods.base import Query, Sighting
from viewsphere.options import anchored
from viewsphere.parallel import Result, Workers
from viewsphere.prediction import Prediction, from_sighting
from viewsphere.sources.views import Shot

#: Each prediction with what it rests on, which a failure and an empty frame lack.
Findings = list[tuple[Prediction, Sighting | None]]


@dataclass(frozen=True)
class Predictor:
    catalogue: Catalogue
    query: Query
    min_confidence: float

    def __post_init__(self) -> None:
        if not 0 <= self.min_confidence <= 1:
            raise ViewsphereError(f"The least confidence is a number from 0 to 1, not {self.min_confidence}.")

    def inspect(self, shot: Shot) -> Findings:
        """At least one finding. A bad picture gives a prediction with `error` set."""
        entries = self.catalogue.entries
        try:
            picture = shot.load()
            sightings = self.catalogue.recogniser.answer(picture, self.query, entries)
        except ViewsphereError as error:
            return [(Prediction(image=shot.name, frame=shot.frame, error=str(error)), None)]
        if not sightings:
            return [(Prediction(image=shot.name, frame=shot.frame, time=shot.time, confidence=0.0), None)]
        findings: Findings = []
        for instance, sighting in enumerate(sightings):
            known = self.query.closed_set or float(sighting.confidence) >= self.min_confidence
            facts = entries[sighting.nearest].facts
            prediction = from_sighting(shot, picture, sighting, facts, instance=instance, known=known)
            findings.append((prediction, sighting))
        return findings

    def predict(self, shot: Shot) -> list[Prediction]:
        """As `inspect`, without the crops, which are slow to send between processes."""
        return [prediction for prediction, _ in self.inspect(shot)]


def map_shots(work: Callable[[Shot], Result], shots: Iterable[Shot], workers: Workers) -> Iterator[Result]:
    """`work(shot)` for each shot, wherever the workers are."""
    return workers.map(work, shots if workers.scheduler is None else map(anchored, shots))
