"""The toys as another program shows them: path-traced by Mitsuba 3, under other lamps."""

import math
from typing import Any

import numpy as np

from benchmarks import data
from viewsphere.geometry.poses import Y_UP_TO_Z_UP, directions
from viewsphere.geometry.sphere import spread_poses

POSES = spread_poses(40, highest=75)
SIZE = 192
#: In object radii: nearer than viewsphere's own camera, so the perspective differs too.
DISTANCE = 6.0


def views(name: str) -> data.Pictures:
    """One toy from each of `POSES`, against a grey sky."""
    return data.Pictures(
        data.cached(f"mitsuba/{name}", lambda: _render(name)), np.full(len(POSES), name), POSES
    )


def _shape(mitsuba: Any, name: str) -> Any:
    """The mesh as Mitsuba itself reads it, upright, centred and of radius 1."""
    path = data.mesh_path(name)
    source = {"type": "obj", "filename": str(path)}
    points = np.array(mitsuba.load_dict(source).vertex_positions_buffer()).reshape(-1, 3)
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    matrix = np.eye(4)
    matrix[:3, :3] = Y_UP_TO_Z_UP if name in data.Y_UP else np.eye(3)
    matrix[:3, :3] /= np.linalg.norm(points - centre, axis=1).max()
    matrix[:3, 3] = -matrix[:3, :3] @ centre
    texture = {"type": "bitmap", "filename": str(next(path.parent.glob("*texture.png")))}
    material = {"type": "twosided", "side": {"type": "roughplastic", "diffuse_reflectance": texture}}
    return mitsuba.load_dict(
        {**source, "to_world": mitsuba.ScalarTransform4f(matrix.tolist()), "bsdf": material}
    )


def _render(name: str) -> np.ndarray:
    import mitsuba

    mitsuba.set_variant("scalar_rgb")
    shape, random = _shape(mitsuba, name), np.random.default_rng(0)
    pictures = []
    for pose in POSES:
        eye = (DISTANCE * directions(pose)).tolist()
        # A warm sun from high on either side casts shadows that the training views do not have.
        sun = directions([pose[0] + random.uniform(-70, 70), random.uniform(30, 70)])
        scene = {
            "type": "scene",
            "integrator": {"type": "path", "max_depth": 4},
            "sensor": {
                "type": "perspective",
                "fov": 2 * math.degrees(math.asin(1.2 / DISTANCE)),
                "to_world": mitsuba.ScalarTransform4f().look_at(eye, [0, 0, 0], [0, 0, 1]),
                "film": {"type": "hdrfilm", "width": SIZE, "height": SIZE},
            },
            "sky": {"type": "constant", "radiance": {"type": "rgb", "value": [0.33, 0.35, 0.38]}},
            "sun": {
                "type": "directional",
                "direction": (-sun).tolist(),
                "irradiance": {"type": "rgb", "value": [2.4, 2.25, 2.0]},
            },
            "toy": shape,
        }
        linear = mitsuba.render(mitsuba.load_dict(scene), spp=24)
        pictures.append(np.array(mitsuba.util.convert_to_bitmap(linear)))
    return np.stack(pictures)
