"""From a collection of views to a catalogue: each object on its own, then the recogniser."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from viewsphere.catalogue import Catalogue, find_method, find_name
from viewsphere.errors import BadViewsError, ViewsphereError
from viewsphere.geometry.symmetry import Symmetry
from viewsphere.imaging.picture import Picture
from viewsphere.methods.base import Entry
from viewsphere.options import anchored
from viewsphere.parallel import Workers
from viewsphere.parallel.threads import single_threaded
from viewsphere.progress import progress_bar
from viewsphere.sources.views import Collection, Facts, View

#: The order of each named object's symmetry, or one order for all.
Symmetries = Mapping[str, float | str] | float | str | None
#: A rough cost of training, which only decides whether workers are worth starting.
SECONDS_PER_VIEW = 0.003


class _Lesson(NamedTuple):
    """All that one object is learnt from."""

    name: str
    views: list[View]
    facts: Facts
    known: Entry | None


def learn(
    method: str,
    collection: Collection,
    workers: Workers,
    *,
    symmetry: Symmetries = None,
    background: Picture | None = None,
    base: Catalogue | None = None,
) -> Catalogue:
    """Train on top of `base`, if given. Raises `BadViewsError` with every bad row of every object."""
    entries = dict(base.entries) if base else {}
    problems = list(collection.problems)
    if not collection.views:
        raise BadViewsError(problems or ["There are no views to train on."])
    if workers.scheduler is not None:
        views = [replace(view, shot=anchored(view.shot)) for view in collection.views]
        collection = replace(collection, views=views)
    lessons = _lessons(collection, entries, symmetry)
    work = partial(_fit, method, background)
    seconds = SECONDS_PER_VIEW * len(collection.views) / len(lessons)
    # The number of threads changes how sums are rounded, and a model must not depend on it.
    with single_threaded(), progress_bar("Training", len(lessons)) as advance:
        for lesson, result in zip(lessons, workers.map(work, lessons, seconds_each=seconds), strict=True):
            if isinstance(result, Entry):
                entries[lesson.name] = result
            else:
                problems += result
            advance()
        if problems:
            raise BadViewsError(problems)
        recogniser = find_method(method).fit_recogniser(entries)
    for note in collection.notes:
        logging.getLogger("viewsphere").warning(note)
    notes = [*(base.notes if base else ()), *collection.notes]
    return Catalogue(method, entries, recogniser, list(dict.fromkeys(notes)))


def forget(catalogue: Catalogue, names: Iterable[str]) -> Catalogue:
    """The catalogue without some of its objects."""
    entries = dict(catalogue.entries)
    for name in names:
        entries.pop(catalogue.find(name), None)
    if not entries:
        raise ViewsphereError("That would remove every object. A model needs at least one.")
    with single_threaded():
        recogniser = find_method(catalogue.method).fit_recogniser(entries)
    return replace(catalogue, entries=entries, recogniser=recogniser)


def require_incremental(method: str) -> None:
    """Raise unless models of this method can be changed after training."""
    if not find_method(method).INCREMENTAL:
        raise ViewsphereError(
            f"A '{method}' model is fitted to all its objects at once, so it cannot add or remove any. "
            "Train it again, or use the method 'auto'."
        )


def _fit(method: str, background: Picture | None, lesson: _Lesson) -> Entry | list[str]:
    """An object's entry, or else its problems, so that one bad object does not hide the next one's."""
    try:
        fit = find_method(method).fit_object
        return fit(lesson.views, lesson.facts, known=lesson.known, background=background)
    except BadViewsError as error:
        return error.problems
    except ViewsphereError as error:
        return [f"{lesson.name}: {error}"]


def _lessons(collection: Collection, entries: Mapping[str, Entry], symmetry: Symmetries) -> list[_Lesson]:
    # More views of a known object must have their angles in the frame that it was trained in.
    merged = Collection(facts={name: entry.facts for name, entry in entries.items()})
    merged.extend(collection)
    grouped: dict[str, list[View]] = {}
    for view in merged.views:
        grouped.setdefault(view.object, []).append(view)
    if not isinstance(symmetry, Mapping):
        symmetry = {} if symmetry is None else dict.fromkeys(grouped, symmetry)
    for typed, order in symmetry.items():
        try:
            name = find_name(typed, grouped, "Cannot declare a symmetry: the views show")
            declared = replace(merged.facts[name].symmetry, fold=Symmetry.parse(order).fold)
        except ViewsphereError as error:
            # The object may be missing only because none of its rows could be read.
            raise BadViewsError([*collection.problems, str(error)]) from error
        merged.facts[name] = replace(merged.facts[name], symmetry=declared)
    return [_Lesson(name, views, merged.facts[name], entries.get(name)) for name, views in grouped.items()]
