"""Meshes to views, by casting rays: no display and no OpenGL. It needs the extra `render`."""

from viewsphere.rendering.folder import write_views
from viewsphere.rendering.mesh import Mesh, load_mesh
from viewsphere.rendering.renderer import Renderer

__all__ = ["Mesh", "Renderer", "load_mesh", "write_views"]
