"""Reading a mesh file into plain triangles with colours."""

import codecs
import io
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from viewsphere.errors import ViewsphereError, import_extra
from viewsphere.geometry.camera import ObjectFrame
from viewsphere.geometry.poses import Y_UP_TO_Z_UP

MESH_SUFFIXES = (".obj", ".ply", ".stl", ".glb", ".gltf", ".off")
#: Formats that users may well try, and that their CAD or 3D program can export as a mesh.
UNREAD_SUFFIXES = (".step", ".stp", ".iges", ".igs", ".sldprt", ".ipt", ".f3d", ".fbx", ".3mf", ".dae")
MAX_FILE_BYTES = 500_000_000
MAX_TRIANGLES = 5_000_000
#: Larger textures are reduced: their detail would only be noise in a view.
TEXTURE_SIDE = 2048
#: The colour of a surface that states none.
PLAIN_GREY = 0.78
MAX_COORDINATE = 1e30
#: What may stand before a texture's name in a material file, such as `-s 1 1 1` or `-clamp on`.
_TEXTURE_OPTIONS = re.compile(r"^\s*(-[a-z]+\s+((on|off|[-\d.]+)\s+)+)+")


class Part(NamedTuple):
    """Triangles that share one material."""

    #: (n, 3, 3) each triangle's corners, in the file's coordinates.
    corners: np.ndarray
    #: (n, 3, 3) RGB from 0 to 1 at each corner. It multiplies the texture.
    colours: np.ndarray
    #: (n, 3, 2) each corner's place in the texture, from its bottom left.
    uv: np.ndarray
    #: uint8 RGB. A part without a texture has one white pixel.
    texture: np.ndarray


@dataclass(frozen=True)
class Mesh:
    """An object's surface."""

    parts: list[Part]
    #: Its centre is that of the bounding box.
    frame: ObjectFrame
    #: From that centre to the farthest corner, in the file's units.
    radius: float
    #: Things that the user should know, such as a texture that was not found.
    notes: list[str]


def load_mesh(path: str | Path, *, up: str | None = None) -> Mesh:
    """Read a mesh or a scene of meshes. `up` is "y" or "z"; by default "y" for glTF and else "z"."""
    path = Path(path)
    if up is None:
        up = "y" if path.suffix.lower() in (".glb", ".gltf") else "z"
    if up not in ("y", "z"):
        raise ViewsphereError(f"The up axis is 'y' or 'z', not {up!r}.")
    _check_file(path)
    resolver = _resolver(path)
    try:
        parts = _read_parts(path, resolver)
    except ViewsphereError:
        raise
    except Exception as error:  # trimesh's parsers fail on damaged files with errors of every kind
        raise ViewsphereError(f"{path}: cannot be read as a mesh ({error}).") from error
    points = np.concatenate([part.corners.reshape(-1, 3) for part in parts])
    if not (np.abs(points) < MAX_COORDINATE).all():
        raise ViewsphereError(f"{path}: some vertices are not finite numbers under {MAX_COORDINATE:g}.")
    if not any(np.cross(*np.diff(part.corners, axis=1).swapaxes(0, 1)).any() for part in parts):
        raise ViewsphereError(f"{path}: its triangles have no area. If it is compressed, export it without.")
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    notes = [
        f"{path}: {name} is not in the mesh's folder or is damaged, so its colours are left out."
        for name in sorted(resolver.missing)
    ]
    frame = ObjectFrame(centre, Y_UP_TO_Z_UP if up == "y" else np.eye(3))
    return Mesh(parts, frame, float(np.linalg.norm(points - centre, axis=1).max()), notes)


def _check_file(path: Path) -> None:
    if not path.is_file():
        raise ViewsphereError(f"{path}: no such file.")
    if path.suffix.lower() not in MESH_SUFFIXES:
        raise ViewsphereError(f"{path}: not a mesh format that can be read. Export STL, OBJ, PLY or GLB.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ViewsphereError(f"{path}: a mesh file may have at most {MAX_FILE_BYTES // 10**6} MB.")


def _resolver(path: Path) -> Any:
    """Finds materials and textures, and remembers those that trimesh would drop in silence."""
    base: Any = import_extra("trimesh", "render").resolvers.FilePathResolver

    class Resolver(base):
        def __init__(self) -> None:
            super().__init__(str(path))
            self.missing: set[str] = set()

        def get(self, name: str) -> bytes:
            try:
                content = super().get(_TEXTURE_OPTIONS.sub("", name).replace("\\", "/"))
                if Path(name.strip()).suffix.lower() in Image.registered_extensions():
                    Image.open(io.BytesIO(content)).verify()
                return content
            except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
                self.missing.add(name.strip())
                raise

    return Resolver()


def _read_parts(path: Path, resolver: Any) -> list[Part]:
    trimesh = import_extra("trimesh", "render")
    kind, content = path.suffix[1:].lower(), path.read_bytes()
    if kind == "obj":
        # trimesh passes over a line that starts with a byte-order mark or a blank, or that has tabs.
        content = re.sub(rb"\n +", b"\n", content.removeprefix(codecs.BOM_UTF8).replace(b"\t", b" "))
    scene = trimesh.load_scene(io.BytesIO(content), kind, resolver=resolver, process=False)
    placed = [
        (scene.geometry[name], transform)
        for transform, name in map(scene.graph.get, scene.graph.nodes_geometry)
        if isinstance(scene.geometry[name], trimesh.Trimesh) and len(scene.geometry[name].faces)
    ]
    count = sum(len(surface.faces) for surface, _ in placed)
    if count == 0:
        raise ViewsphereError(
            f"{path}: has no triangles: it is damaged, or a point cloud that needs meshing."
        )
    if count < placed[0][0].metadata.get("_ply_raw", {}).get("face", {}).get("length", 0):
        raise ViewsphereError(f"{path}: is cut short: it has fewer faces than its header says.")
    if count > MAX_TRIANGLES:
        raise ViewsphereError(f"{path}: has {count:,} triangles; decimate it to {MAX_TRIANGLES:,} or fewer.")
    textures: dict[int, np.ndarray] = {}
    return [_part(surface, transform, textures) for surface, transform in placed]


def _part(surface: Any, transform: np.ndarray, textures: dict[int, np.ndarray]) -> Part:
    """`textures` keeps the pictures decoded so far, since many parts may share one."""
    faces, visual = np.asarray(surface.faces), surface.visual
    corners = (np.asarray(surface.vertices) @ transform[:3, :3].T + transform[:3, 3])[faces]
    colours: Any = PLAIN_GREY
    uv: Any = 0.0
    texture = np.full((1, 1, 3), 255, np.uint8)
    if visual.kind == "vertex":
        colours = _unit_colours(visual.vertex_colors)[faces]
    elif visual.kind == "face":
        colours = _unit_colours(visual.face_colors)[:, None]
    elif visual.kind == "texture":
        colours, image = _material(visual)
        if "color" in visual.vertex_attributes:
            colours = colours * _unit_colours(visual.vertex_attributes["color"])[faces]
        if image is not None:
            if id(image) not in textures:
                textures[id(image)] = _texture(image)
            uv, texture = np.nan_to_num(np.asarray(visual.uv)[faces, :2]), textures[id(image)]
    count = len(faces)
    return Part(corners, np.broadcast_to(colours, (count, 3, 3)), np.broadcast_to(uv, (count, 3, 2)), texture)


def _material(visual: Any) -> tuple[Any, Any]:
    """A material's colour, and its Pillow image if it has one that can be laid on the surface."""
    material, mapped = visual.material, visual.uv is not None
    if hasattr(material, "baseColorFactor"):
        image, factor = material.baseColorTexture if mapped else None, material.baseColorFactor
        return 1.0 if factor is None else _unit_colours(factor), image
    if mapped and material.image is not None:
        # Exporters write any diffuse colour beside a texture, black included, and viewers ignore it.
        return 1.0, material.image
    return _unit_colours(material.diffuse), None


def _texture(image: Image.Image) -> np.ndarray:
    if image.mode.startswith("I"):  # Pillow's conversion would turn 16-bit grey white.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return np.asarray(image.convert("RGB").reduce(-(-max(image.size) // TEXTURE_SIDE)))


def _unit_colours(values: np.ndarray) -> np.ndarray:
    colours = np.asarray(values)[..., :3]
    return colours.astype(np.float32) / (np.iinfo(colours.dtype).max if colours.dtype.kind in "ui" else 1)
