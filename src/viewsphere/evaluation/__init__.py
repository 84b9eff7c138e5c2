"""Scoring a model on labelled views."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Protocol

from viewsphere.errors import BadViewsError
from viewsphere.evaluation.cases import Case, Mistakes, measure_poses
from viewsphere.evaluation.scores import Evaluation, Scores, summarise
from viewsphere.methods.base import Entry
from viewsphere.predictor import Findings
from viewsphere.sources.views import Collection, Shot

__all__ = ["Evaluation", "Scores", "evaluate"]

#: Views are scored this many at a time: enough to vectorise, and few enough that their crops stay small.
BATCH = 1024


class Examinee(Protocol):
    """What scoring needs of a model."""

    @property
    def entries(self) -> Mapping[str, Entry]: ...

    def inspect_many(
        self, shots: Iterable[Shot], *, closed_set: bool, min_confidence: float, jobs: int | None
    ) -> Iterable[Findings]: ...


def evaluate(
    model: Examinee,
    collection: Collection,
    *,
    closed_set: bool = False,
    min_confidence: float = 0.5,
    jobs: int | None = None,
    track: Callable[[Iterable], Iterable] = iter,
) -> Evaluation:
    """Answer each view from its picture alone, and compare the answers with the labels.

    Views that cannot be read are listed in the result's `failures` and left out of its figures; if that
    leaves none, `BadViewsError` is raised. `track` wraps the stream of answers, to show progress.
    """
    labels, notes = _match_names(list(model.entries), collection)
    answers = model.inspect_many(
        (view.shot for view in collection.views),
        closed_set=closed_set,
        min_confidence=min_confidence,
        jobs=jobs,
    )
    pairs = zip(collection.views, track(answers), strict=True)
    cases: list[Case] = []
    failures, mistakes = list(collection.problems), Mistakes()
    while batch := list(islice(pairs, BATCH)):
        by_object = defaultdict(list)
        for view, [(prediction, sighting)] in batch:
            if prediction.error is not None:
                failures.append(prediction.error)
                continue
            label = labels[view.object]
            cases.append(Case.of(view, label, label in model.entries, prediction, sighting))
            by_object[view.object].append((cases[-1], prediction))
        for name, group in by_object.items():
            if labels[name] in model.entries:
                measure_poses(group, model.entries[labels[name]], collection.facts[name])
        mistakes.consider([case for group in by_object.values() for case, _ in group])
    if not cases:
        raise BadViewsError(failures or ["There are no views to evaluate."])
    return summarise(
        cases,
        mistakes,
        closed_set=closed_set,
        min_confidence=min_confidence,
        failures=failures,
        notes=[*collection.notes, *notes],
    )


def _match_names(trained: list[str], collection: Collection) -> tuple[dict[str, str], list[str]]:
    """What the model calls each test object, and notes on anything surprising in that."""
    labels = {name: name for name in collection.facts}
    if not labels.keys().isdisjoint(trained):
        return labels, []
    if len(trained) == len(labels) == 1 and collection.unnamed:
        # The name is only that of a folder, such as "test": it does not say that this is another object.
        note = f"The test views name no object, so they are taken to show {trained[0]!r}."
        return dict.fromkeys(labels, trained[0]), [note]
    note = (
        "No test object has a trained name, so all count as strangers: "
        f"the test set has {_some(list(labels))} and the model {_some(trained)}."
    )
    return labels, [note]


def _some(names: list[str]) -> str:
    return ", ".join(map(repr, names[:3])) + (", ..." if len(names) > 3 else "")
