"""Build the demo's toys from simple solids. Each faces +X, with +Z up.

python scripts/make_toys.py               renders them into the package
python scripts/make_toys.py --meshes DIR  writes them as PLY files instead
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image, ImageColor

from viewsphere import demo
from viewsphere.rendering import Renderer, load_mesh

RED, ORANGE, YELLOW, GREEN, TEAL = "#e8402f", "#ff8a1e", "#ffd52e", "#3fae4f", "#22b8b0"
BLUE, NAVY, PURPLE, PINK, BROWN = "#2f7de1", "#28407c", "#8d55d0", "#ff8fb4", "#a5673c"
WHITE, CREAM, SILVER, DARK, SKY = "#fbfbf7", "#ffe9bd", "#bcc6d2", "#33363f", "#a8e2ff"


def painted(solid, colour):
    solid.visual.vertex_colors = (*ImageColor.getrgb(colour), 255)
    return solid


def blob(colour, centre, radii, *, squareness=0.0, turn=(0, 0, 0)):
    """An ellipsoid, which becomes a rounded box as `squareness` nears 1. `turn` is about X, Y, then Z."""
    solid = trimesh.creation.icosphere(4 if squareness else 3)
    norms = np.linalg.norm(solid.vertices, 2 / (1 - squareness), axis=1, keepdims=True)
    solid.vertices = solid.vertices / norms * radii
    solid.apply_transform(trimesh.transformations.euler_matrix(*np.radians(turn)))
    return painted(solid.apply_translation(centre), colour)


def block(colour, centre, radii, turn=(0, 0, 0)):
    return blob(colour, centre, radii, squareness=0.8, turn=turn)


def rod(colour, start, end, radius, end_radius=None):
    """A cylinder or a cut cone."""
    axis = np.subtract(end, start)
    length = np.linalg.norm(axis)
    profile = [(0, 0), (radius, 0), (radius if end_radius is None else end_radius, length), (0, length)]
    solid = trimesh.creation.revolve(profile, sections=48)
    solid.apply_transform(trimesh.geometry.align_vectors((0, 0, 1), axis / length))
    return painted(solid.apply_translation(start), colour)


def ring(colour, centre, axis, radius, thickness):
    solid = trimesh.creation.torus(radius, thickness, 40, 16)
    solid.apply_transform(trimesh.geometry.align_vectors((0, 0, 1), trimesh.unitize(axis)))
    return painted(solid.apply_translation(centre), colour)


def eye(centre, gaze, radius):
    return [
        blob(WHITE, centre, radius),
        blob(DARK, centre + 0.55 * radius * trimesh.unitize(gaze), 0.6 * radius),
    ]


def wheel(colour, hub, x, y, z, radius):
    out = np.sign(y)
    return [
        rod(colour, (x, y - 0.07 * out, z), (x, y + 0.07 * out, z), radius),
        rod(hub, (x, y, z), (x, y + 0.11 * out, z), 0.4 * radius),
    ]


def duck():
    parts = [
        blob(YELLOW, (0, 0, 0.55), (0.95, 0.7, 0.55), squareness=0.1),
        blob(YELLOW, (-0.85, 0, 0.88), (0.42, 0.28, 0.2), turn=(0, 50, 0)),
        blob(YELLOW, (0.45, 0, 1.42), 0.46),
        blob(ORANGE, (0.9, 0.1, 1.34), (0.3, 0.24, 0.085), turn=(0, -5, 12)),
        ring(RED, (0.42, 0, 1.06), (0.2, 0, 1), 0.35, 0.1),
        blob(RED, (0.52, 0.58, 0.84), (0.15, 0.06, 0.3), turn=(35, -15, -15)),
        rod(BLUE, (0.42, -0.15, 1.78), (0.35, -0.4, 2.25), 0.26, 0.02),
        blob(WHITE, (0.35, -0.4, 2.25), 0.09),
    ]
    for side in (1, -1):
        parts += [blob(ORANGE, (-0.15, 0.62 * side, 0.66), (0.52, 0.14, 0.27), turn=(12 * side, 15, 0))]
        parts += eye((0.76 - 0.04 * side, 0.06 + 0.21 * side, 1.58), (1, 0.2 + 0.5 * side, 0.1), 0.12)
    return parts


def engine():
    parts = [
        block(DARK, (0, 0, 0.42), (1.1, 0.42, 0.1)),
        rod(GREEN, (-0.3, 0, 0.85), (0.9, 0, 0.85), 0.38),
        blob(SILVER, (0.9, 0, 0.85), (0.14, 0.35, 0.35)),
        blob(YELLOW, (1.04, 0, 0.85), 0.11),
        rod(DARK, (0.62, 0, 1.15), (0.62, 0, 1.68), 0.11, 0.22),
        ring(RED, (0.62, 0, 1.68), (0, 0, 1), 0.19, 0.06),
        blob(YELLOW, (0.1, 0, 1.25), (0.15, 0.15, 0.2)),
        block(RED, (-0.65, 0, 1.02), (0.42, 0.44, 0.56)),
        block(SKY, (-0.65, 0, 1.24), (0.22, 0.46, 0.18)),
        block(BLUE, (-0.65, 0, 1.6), (0.54, 0.54, 0.07)),
        block(RED, (1.12, 0, 0.32), (0.1, 0.46, 0.17), turn=(0, -30, 0)),
        rod(ORANGE, (-0.1, 0.42, 0.68), (0.6, 0.42, 0.68), 0.13),
        *(ring(YELLOW, (x, 0, 0.85), (1, 0, 0), 0.37, 0.035) for x in (0.35, 0.85)),
    ]
    for y in (0.48, -0.48):
        parts += wheel(BLUE, WHITE, -0.62, y, 0.42, 0.42)
        parts += wheel(RED, WHITE, 0.15, y, 0.24, 0.24) + wheel(RED, WHITE, 0.7, y, 0.24, 0.24)
    return parts


def plane():
    parts = [
        blob(RED, (0.3, 0, 0.75), (0.75, 0.37, 0.37)),
        rod(RED, (0.1, 0, 0.75), (-1.15, 0, 0.88), 0.35, 0.1),
        rod(SILVER, (0.75, 0, 0.75), (1.02, 0, 0.75), 0.33, 0.29),
        blob(YELLOW, (1.08, 0, 0.75), (0.17, 0.11, 0.11)),
        blob(BROWN, (1.1, 0, 0.75), (0.03, 0.58, 0.1), turn=(40, 0, 0)),
        blob(SKY, (0.1, 0, 1.08), (0.36, 0.22, 0.26)),
        blob(CREAM, (0.3, 0, 0.62), (0.34, 1.25, 0.06), squareness=0.55),
        blob(CREAM, (-1.0, 0, 0.9), (0.19, 0.52, 0.04), squareness=0.5),
        blob(BLUE, (-1.03, 0, 1.15), (0.21, 0.045, 0.36), squareness=0.4, turn=(0, -18, 0)),
    ]
    for side, colour in ((1, BLUE), (-1, GREEN)):
        parts += [rod(colour, (0.3, 0.85 * side, 0.55), (0.3, 0.85 * side, 0.69), 0.2)]
        parts += [rod(SILVER, (0.5, 0.2 * side, 0.6), (0.58, 0.42 * side, 0.18), 0.045)]
        parts += wheel(DARK, YELLOW, 0.58, 0.45 * side, 0.18, 0.18)
    return parts


def robot():
    parts = [
        block(TEAL, (0, 0, 1.0), (0.36, 0.5, 0.45)),
        block(WHITE, (0.33, 0, 1.03), (0.06, 0.33, 0.24)),
        rod(DARK, (0, 0, 1.4), (0, 0, 1.6), 0.15),
        block(SILVER, (0, 0, 1.84), (0.34, 0.42, 0.3)),
        block(DARK, (0.32, 0, 1.69), (0.03, 0.18, 0.035)),
        rod(DARK, (0, -0.18, 2.1), (0, -0.27, 2.38), 0.03),
        blob(RED, (0, -0.27, 2.4), 0.1),
        rod(ORANGE, (-0.48, 0.2, 0.72), (-0.48, 0.2, 1.35), 0.18),
        rod(PURPLE, (-0.48, -0.2, 0.72), (-0.48, -0.2, 1.35), 0.18),
        *(blob(colour, (0.39, y, 1.03), 0.08) for colour, y in ((RED, -0.19), (YELLOW, 0), (BLUE, 0.19))),
    ]
    for side, elbow, hand in (
        (1, (0.05, 0.92, 1.4), (0.12, 1.0, 1.85)),
        (-1, (0.0, -0.76, 0.92), (0.42, -0.78, 0.82)),
    ):
        shoulder, y = (0, 0.56 * side, 1.26), 0.25 * side
        parts += [blob(PURPLE, shoulder, 0.17), blob(PURPLE, elbow, 0.12), blob(ORANGE, hand, 0.17)]
        parts += [rod(SILVER, shoulder, elbow, 0.09), rod(SILVER, elbow, hand, 0.09)]
        parts += [
            rod(SILVER, (0, y, 0.15), (0, y, 0.6), 0.13),
            block(PURPLE, (0.1, y, 0.11), (0.32, 0.2, 0.11)),
        ]
        parts += [rod(ORANGE, (0, 0.4 * side, 1.84), (0, 0.5 * side, 1.84), 0.12)]
        parts += eye((0.31, 0.18 * side, 1.9), (1, 0, 0), 0.125)
    return parts


def tugboat():
    def hull(colour, bottom, top, scales):
        solid = rod(colour, (0, 0, bottom), (0, 0, top), *scales)
        x, y, z = solid.vertices.T
        solid.vertices = np.column_stack(
            [1.2 * x, 0.62 * y * (1 - 0.28 * x), z + 0.3 * z * np.maximum(x, 0) ** 2]
        )
        return solid

    return [
        hull(RED, 0, 0.18, (0.74, 0.85)),
        hull(BLUE, 0.18, 0.5, (0.85, 0.98)),
        hull(WHITE, 0.5, 0.57, (1.02, 1.02)),
        block(WHITE, (0, 0, 0.76), (0.58, 0.36, 0.22)),
        block(WHITE, (0.25, 0, 1.1), (0.28, 0.3, 0.26)),
        block(NAVY, (0.28, 0, 1.17), (0.27, 0.2, 0.1)),
        block(NAVY, (0.25, 0, 1.17), (0.17, 0.32, 0.1)),
        block(RED, (0.25, 0, 1.37), (0.36, 0.37, 0.05)),
        rod(YELLOW, (-0.3, 0, 0.9), (-0.38, 0, 1.52), 0.18),
        rod(DARK, (-0.38, 0, 1.52), (-0.395, 0, 1.64), 0.19),
        ring(ORANGE, (-0.1, -0.42, 0.79), (0, 1, 0), 0.14, 0.06),
        block(GREEN, (-0.82, 0.2, 0.72), (0.17, 0.17, 0.16), turn=(0, 0, 20)),
        rod(BROWN, (0.85, 0, 0.6), (0.85, 0, 1.3), 0.035),
        block(ORANGE, (0.85, 0.14, 1.2), (0.015, 0.15, 0.09)),
        *(ring(DARK, (x, 0.62 - 0.18 * x, 0.36), (0.2, 1, -0.2), 0.1, 0.05) for x in (-0.3, 0.2)),
    ]


def snail():
    parts = [
        blob("#b5d96a", (-0.05, 0, 0.18), (1.15, 0.36, 0.19)),
        blob("#b5d96a", (0.85, 0, 0.55), (0.25, 0.25, 0.52), turn=(0, 18, 0)),
    ]
    for step in range(60):
        angle, size = 0.2 * step - 1.2, 0.975**step
        centre = (
            -0.15 + 0.48 * size**1.5 * np.cos(angle),
            0.36 * (1 - size),
            0.92 + 0.48 * size**1.5 * np.sin(angle),
        )
        parts += [blob(PINK if step // 3 % 2 else "#c2418f", centre, (0.36 * size, 0.4 * size, 0.36 * size))]
    for side in (1, -1):
        tip = (1.12, 0.24 * side, 1.38 + 0.06 * side)
        parts += [rod("#b5d96a", (0.95, 0.08 * side, 0.9), tip, 0.05), *eye(tip, (1, 0, 0), 0.12)]
    return parts


def export(folder):
    """Write each toy's mesh, in millimetres, and return the paths by name."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = {}
    for build in (duck, engine, plane, robot, tugboat, snail):
        paths[build.__name__] = folder / f"{build.__name__}.ply"
        trimesh.util.concatenate(build()).apply_scale(40).export(paths[build.__name__])
    return paths


def render_into_package():
    with tempfile.TemporaryDirectory() as folder:
        for name, path in export(Path(folder)).items():
            renderer = Renderer(load_mesh(path), demo.SIZE)
            for split in ("test",) if name == demo.STRANGER else ("train", "test"):
                strip = np.concatenate([renderer.render(pose) for pose in demo.toy_poses(split)])
                # WebP keeps alpha exact while it compresses the colours.
                target = Path(demo.__file__).with_name(f"{name}-{split}.webp")
                Image.fromarray(strip).save(target, quality=88, method=5)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--meshes", type=Path, metavar="DIR")
    if folder := parser.parse_args().meshes:
        export(folder)
    else:
        render_into_package()
