"""The name and full pose of the object in a box on a cluttered photo, from the object's own pixels alone."""

from viewsphere.methods.auto.clutter.matching import match
from viewsphere.methods.auto.clutter.templates import Templates, fit_templates

__all__ = ["Templates", "fit_templates", "match"]
