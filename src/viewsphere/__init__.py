"""Which object a picture shows, and from where it is seen."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from viewsphere.api import edit, load, train
    from viewsphere.errors import BadViewsError, ViewsphereError
    from viewsphere.model import Model
    from viewsphere.prediction import Prediction
    from viewsphere.sources.arrays import Views

__version__ = "0.1.0"
__all__ = ["BadViewsError", "Model", "Prediction", "Views", "ViewsphereError", "edit", "load", "train"]

# Imported on first use: the command must limit NumPy's threads before NumPy is loaded.
_HOMES = {
    "BadViewsError": "errors",
    "Model": "model",
    "Prediction": "prediction",
    "Views": "sources.arrays",
    "ViewsphereError": "errors",
    "edit": "api",
    "load": "api",
    "train": "api",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'viewsphere' has no attribute {name!r}")
    return getattr(importlib.import_module(f"viewsphere.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
