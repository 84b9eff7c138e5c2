"""Loading an object's training views."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from viewsphere.errors import BadViewsError, ViewsphereError
from viewsphere.imaging.picture import Picture
from viewsphere.sources.views import View

Converted = TypeVar("Converted")


def view_name(view: View, index: int) -> str:
    """What to call a view in messages."""
    shot = view.shot
    if shot.place and shot.name and shot.name not in shot.place:
        return f"{shot.place} ({shot.name})"
    return shot.place or shot.name or f"view {index} of {view.object}"


def load_views(views: Sequence[View], convert: Callable[[View, Picture], Converted]) -> list[Converted]:
    """Convert each view's picture to something small, or raise `BadViewsError` with all that fail."""
    results, problems = [], []
    for index, view in enumerate(views):
        try:
            picture = view.shot.load()
        except ViewsphereError as error:
            problems.append(str(error))
            continue
        try:
            if picture.mask is not None and not picture.mask.any():
                raise ViewsphereError("the mask is empty")
            results.append(convert(view, picture))
        except ViewsphereError as error:
            problems.append(f"{view_name(view, index)}: {error}")
    if problems:
        raise BadViewsError(problems)
    return results
