"""Casting rays at a mesh."""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike

from viewsphere.errors import ViewsphereError, import_extra
from viewsphere.geometry.camera import Camera
from viewsphere.geometry.poses import rotations
from viewsphere.rendering.mesh import Mesh

MIN_SIZE, MAX_SIZE = 16, 2048
#: From the camera to the object's centre, in object radii: the mild perspective of a camera over a bench.
DISTANCE = 8.0
#: The share of the picture's side that the object's bounding sphere spans.
FILL = 0.95
AMBIENT = 0.5
#: The unit vector towards the lamp, in the camera frame: a little above and left of the lens.
LAMP = np.array([-0.28, -0.48, -0.83], np.float32)
#: A triangle that meets its neighbours at a sharper angle than this, in degrees, is shaded flat.
CREASE = 30.0
#: A pixel gets more rays when its first four differ by this many grey levels.
CONTRAST = 40
#: Where those rays go, from the pixel's centre. No two share a row or column, so level edges are smooth too.
FINE_OFFSETS = ((np.arange(16)[:, None] * (1, 5) % 16 + 0.5) / 16 - 0.5).astype(np.float32)
#: Rays are shaded in batches that stay in the processor's cache.
BATCH = 16384
#: Cells to an object radius in the grid that thins the vertices for bounding.
BOUND_CELLS = 32


class Renderer:
    """Pictures of one mesh, from a camera that looks at its centre. The object fits in every view."""

    def __init__(self, mesh: Mesh, size: int = 128, *, lamp: ArrayLike = LAMP) -> None:
        if not MIN_SIZE <= size <= MAX_SIZE:
            raise ViewsphereError(f"A view's size is from {MIN_SIZE} to {MAX_SIZE} pixels, not {size}.")
        self.size = size
        self._lamp = np.asarray(lamp, np.float32)
        focal, middle = FILL * size / 2 * math.sqrt(DISTANCE**2 - 1), (size - 1) / 2
        self.camera = Camera(focal, focal, middle, middle)
        #: The object's centre in the camera frame, in the mesh's units.
        self.position = np.array([0.0, 0.0, DISTANCE * mesh.radius])

        corners = np.concatenate([part.corners for part in mesh.parts]) - mesh.frame.centre
        corners = (corners @ mesh.frame.axes.T / mesh.radius).astype(np.float32)
        # STL files and texture seams repeat vertices, which would leave no neighbours to smooth normals with.
        points, faces = _merged(corners.reshape(-1, 3), 2**19)
        faces = faces.reshape(-1, 3).astype(np.int32)
        #: Enough of the vertices to bound the object in a picture, however many there are.
        self._points = _merged(points, BOUND_CELLS)[0]
        self._scene = import_extra("embreex.rtcore_scene", "render").EmbreeScene(robust=True)
        import_extra("embreex.mesh_construction", "render").TriangleMesh(self._scene, points, faces)

        #: (faces, 3, 8): normal, colour and uv at the first corner, then their steps to the other two.
        self._surface = np.empty((len(faces), 3, 8), np.float32)
        self._surface[..., :3] = _corner_normals(corners, faces)
        self._surface[..., 3:6] = np.concatenate([part.colours for part in mesh.parts])
        self._surface[..., 6:] = np.concatenate([part.uv for part in mesh.parts])
        self._surface[:, 1:] -= self._surface[:, :1]
        self._texels, self._layout = _pooled_textures(mesh)

    def render(self, pose: ArrayLike) -> np.ndarray:
        """The view from (azimuth, elevation, roll): uint8 RGBA with straight alpha, black where clear."""
        rotation = rotations(pose).astype(np.float32)
        outline = self.camera.project(
            self._points @ rotation.T + np.array([0, 0, DISTANCE], np.float32)
        ).T.copy()
        margin = 0.5 + self.size / BOUND_CELLS
        left, top = np.maximum(outline.min(axis=1) - margin, 0).astype(int)
        right, bottom = np.minimum(outline.max(axis=1) + margin + 2, self.size).astype(int)
        width, height = right - left, bottom - top

        across, down = (
            np.arange(2 * count, dtype=np.float32) / 2 + np.float32(start - 0.25)
            for start, count in ((left, width), (top, height))
        )
        samples = self._trace(rotation, *np.meshgrid(across, down))
        pixels = cv2.resize(samples, (width, height), interpolation=cv2.INTER_AREA)

        rows, columns = np.nonzero(_uneven(samples))
        x, y = (
            (index + start).astype(np.float32) + FINE_OFFSETS[:, axis, None]
            for axis, (index, start) in enumerate(((columns, left), (rows, top)))
        )
        pixels[rows, columns] = self._trace(rotation, x, y).mean(axis=0, dtype=np.float32).round()

        picture = np.zeros((self.size, self.size, 4), np.uint8)
        picture[top:bottom, left:right] = cv2.cvtColor(pixels, cv2.COLOR_mRGBA2RGBA)
        return picture

    def _trace(self, rotation: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """uint8 RGBA (..., 4) seen through the points x, y of the picture."""
        rays = np.ones((x.size, 3), np.float32)
        rays[:, 0] = (x.ravel() - self.camera.cx) / self.camera.fx
        rays[:, 1] = (y.ravel() - self.camera.cy) / self.camera.fy
        seen = np.zeros(x.size, np.uint32)
        for start in range(0, x.size, BATCH):
            directions = rays[start : start + BATCH] @ rotation
            origins = np.broadcast_to(-DISTANCE * rotation[2], directions.shape)
            hits = self._scene.run(origins, directions, output=1)
            index = np.flatnonzero(hits["primID"] >= 0)
            hits = {key: hits[key].take(index, axis=0) for key in ("primID", "u", "v", "Ng")}
            seen[start + index] = self._shade(hits, directions.take(index, axis=0), self._lamp @ rotation)
        return seen.view(np.uint8).reshape(*x.shape, 4)

    def _shade(self, hits: dict[str, np.ndarray], directions: np.ndarray, lamp: np.ndarray) -> np.ndarray:
        """Each hit's RGBA, packed in a uint32."""
        face = hits["primID"]
        first, along_u, along_v = self._surface.take(face, axis=0).transpose(1, 2, 0).copy()
        values = first + along_u * hits["u"] + along_v * hits["v"]
        normal, colour, uv = values[:3], values[3:6], values[6:]
        # Files wind their triangles either way, so light whichever side the camera sees.
        facing = -np.sign(np.einsum("ij,ij->i", hits["Ng"], directions))
        lit = facing * (lamp @ normal) / np.sqrt(np.square(normal).sum(axis=0) + np.float32(1e-12))
        light = AMBIENT + (1 - AMBIENT) * np.maximum(lit, 0)

        start, width, height = self._layout.take(face, axis=1)
        u, v = uv - np.floor(uv)
        column = np.minimum((u * width).astype(np.int32), width - 1)
        row = np.minimum(((1 - v) * height).astype(np.int32), height - 1)
        packed = self._texels.take(start + row * width + column)
        channels = packed.view(np.uint8).reshape(-1, 4).T[:3]
        channels[:] = np.clip(channels * (colour * light) + 0.5, 0, 255)
        return packed


def _uneven(samples: np.ndarray) -> np.ndarray:
    """Which pixels need more than their 2 x 2 samples: those at a sharp change of colour or the outline."""
    spread = cv2.morphologyEx(samples, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))[1::2, 1::2]
    outline = cv2.morphologyEx(samples[..., 3].copy(), cv2.MORPH_GRADIENT, np.ones((4, 4), np.uint8))
    return (np.maximum(np.maximum(spread[..., 0], spread[..., 1]), spread[..., 2]) > CONTRAST) | (
        outline[1::2, 1::2] > 0
    )


def _merged(points: np.ndarray, cells: int) -> tuple[np.ndarray, np.ndarray]:
    """One of the points in each cell of a grid with `cells` to a unit, and which stands for each point."""
    keys = np.round((points + 1) * cells).astype(np.int64) @ (1, 2**21, 2**42)
    _, first, index = np.unique(keys, return_index=True, return_inverse=True)
    return points[first], index


def _corner_normals(corners: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """Normals (faces, 3, 3) that are smooth over curved surfaces and break at creases."""
    flat = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    sums = np.column_stack([np.bincount(faces.ravel(), np.repeat(axis, 3)) for axis in flat.T])
    flat, smooth = _unit(flat)[:, None], _unit(sums.astype(np.float32))[faces]
    gentle = np.einsum("fck,fck->fc", smooth, np.broadcast_to(flat, smooth.shape)) > np.cos(
        np.radians(CREASE)
    )
    return np.where(gentle.all(axis=1)[:, None, None], smooth, flat)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-20)


def _pooled_textures(mesh: Mesh) -> tuple[np.ndarray, np.ndarray]:
    """All texels as packed RGBA, and (3, faces) the start, width and height of each face's texture."""
    textures = {id(part.texture): part.texture for part in mesh.parts}
    texels = [
        cv2.cvtColor(texture, cv2.COLOR_RGB2RGBA).view(np.uint32).ravel() for texture in textures.values()
    ]
    starts = dict(zip(textures, np.cumsum([0, *map(len, texels[:-1])]), strict=True))
    layout = np.array(
        [(starts[id(part.texture)], *part.texture.shape[1::-1]) for part in mesh.parts], np.int32
    )
    return np.concatenate(texels), np.repeat(layout.T, [len(part.corners) for part in mesh.parts], axis=1)
