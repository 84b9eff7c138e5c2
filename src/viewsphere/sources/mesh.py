"""A mesh as a source: it is rendered from all round."""

from pathlib import Path

from viewsphere.geometry.poses import Pose
from viewsphere.geometry.sphere import spread_poses
from viewsphere.rendering import Renderer, load_mesh
from viewsphere.rendering.mesh import MESH_SUFFIXES, UNREAD_SUFFIXES
from viewsphere.sources.views import Collection, Facts, Shot, View

#: Over the whole sphere these are about 12 degrees apart.
VIEWS = 300
SIZE = 96


def is_mesh(path: str | Path) -> bool:
    """Whether the name is a 3D model's. For a format that is not read, `read_mesh` says what to export."""
    return Path(path).suffix.lower() in MESH_SUFFIXES + UNREAD_SUFFIXES


def read_mesh(path: str | Path, *, up: str | None = None, name: str | None = None) -> Collection:
    """Evenly spread views of one object, named after the file unless `name` is given."""
    mesh = load_mesh(path, up=up)
    renderer = Renderer(mesh, SIZE)
    name = Path(path).stem if name is None else name
    views = []
    for pose in map(Pose._make, spread_poses(VIEWS, lowest=-90).tolist()):
        label = f"{path} from azimuth {pose.azimuth:.0f}, elevation {pose.elevation:.0f}"
        shot = Shot(renderer.render(pose), name=label, camera=renderer.camera)
        views.append(View(shot, name, pose, renderer.position))
    return Collection(views, {name: Facts(mesh.frame, rendered=True)}, notes=mesh.notes)
