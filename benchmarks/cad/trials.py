"""Boxes on cluttered pictures, with the truth: Linemod-Occluded's photos, and scenes that are made up."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import trimesh
from scipy.ndimage import binary_fill_holes, label
from scipy.spatial.transform import Rotation

from benchmarks.data import Pictures, folder, read_rgb
from viewsphere.geometry.camera import Box, Camera, line_of_sight
from viewsphere.geometry.poses import nearest_rotation, rotation_poses, rotations
from viewsphere.rendering import Renderer, load_mesh

LEAST_VISIBLE = 0.7
WIDTH, HEIGHT = 640, 480
CAMERA = Camera(570.0, 570.0, 322.0, 243.0)


@dataclass(frozen=True)
class Trial:
    image: np.ndarray
    box: Box
    camera: Camera | None
    #: `None` for a box on mere clutter.
    object: str | None = None
    #: (k, 3, 3) the true rotation from the mesh's coordinates to the camera's, then its equivalents.
    rotations: np.ndarray | None = None
    translation: np.ndarray | None = None


def linemod_meshes() -> list[Path]:
    return sorted((folder("bop-lmo") / "models").glob("obj_*.ply"))


def _linemod_frames(half: int) -> list[tuple[np.ndarray, Camera, list[dict]]]:
    """Every other frame, from the first or the second, with its camera and annotated instances."""
    scene = folder("bop-lmo") / "test" / "000002"
    truths, details, cameras = (
        json.loads((scene / f"scene_{name}.json").read_text()) for name in ("gt", "gt_info", "camera")
    )
    return [
        (
            read_rgb((scene / "rgb").glob(f"{int(key):06d}.*"))[0],
            Camera(*(cameras[key]["cam_K"][index] for index in (0, 4, 2, 5))),
            [truth | detail for truth, detail in zip(truths[key], details[key], strict=True)],
        )
        for key in sorted(truths, key=int)[half::2]
    ]


def linemod(half: int, box: str = "bbox_obj", least_visible: float = LEAST_VISIBLE) -> list[Trial]:
    """The instances of which enough is visible. Half 0 is for tuning, and half 1 is held aside."""
    models = json.loads((folder("bop-lmo") / "models" / "models_info.json").read_text())
    trials = []
    for image, camera, instances in _linemod_frames(half):
        for instance in instances:
            if instance["visib_fract"] < least_visible:
                continue
            turns = [np.eye(4), *models[str(instance["obj_id"])].get("symmetries_discrete", [])]
            rotation = np.reshape(instance["cam_R_m2c"], (3, 3))
            same = np.array([nearest_rotation(rotation @ np.reshape(turn, (4, 4))[:3, :3]) for turn in turns])
            name, translation = f"obj_{instance['obj_id']:06d}", np.array(instance["cam_t_m2c"])
            trials.append(Trial(image, Box(*instance[box]), camera, name, same, translation))
    return trials


def linemod_clutter(half: int, each: int = 5) -> list[Trial]:
    """Random boxes of which at most a fifth lies on any annotated object."""
    random = np.random.default_rng(half)
    trials = []
    for image, camera, instances in _linemod_frames(half):
        taken = np.zeros(image.shape[:2], bool)
        for x, y, width, height in (instance["bbox_visib"] for instance in instances):
            taken[y : y + height, x : x + width] = True
        boxes = (random_box(random) for _ in range(20 * each))
        free = [
            box for box in boxes if taken[box.y : box.y + box.height, box.x : box.x + box.width].mean() < 0.2
        ]
        trials += [Trial(image, box, camera) for box in free[:each]]
    return trials


def random_box(random: np.random.Generator) -> Box:
    width, height = (random.uniform(55, 130) * random.uniform(0.75, 1.25, 2)).astype(int).tolist()
    return Box(int(random.integers(WIDTH - width)), int(random.integers(HEIGHT - height)), width, height)


def loosened(trials: Sequence[Trial], spread: float, seed: int = 0) -> list[Trial]:
    """Each edge of each box moved by a normal error, with `spread` as a share of the box's size across it."""
    random = np.random.default_rng(seed)
    moved = []
    for trial in trials:
        x, y, width, height = trial.box
        left, top, right, bottom = spread * random.normal(size=4) * (width, height, width, height)
        moved.append(replace(trial, box=Box(x + left, y + top, width + right - left, height + bottom - top)))
    return moved


def clutter(random: np.random.Generator) -> np.ndarray:
    """A frame full of overlapping discs, slabs and sticks of any colour, under uneven light."""
    image = np.full((HEIGHT, WIDTH, 3), 128, np.uint8)
    for size in np.geomspace(150, 5, 700):
        shape = (
            random.uniform(0, (WIDTH, HEIGHT)),
            size * random.uniform((1, 0.1), (2, 1.2)),
            random.uniform(0, 180),
        )
        vivid = random.uniform() ** 2
        colour = (vivid * random.uniform(0, 255, 3) + (1 - vivid) * random.uniform(0, 255)).tolist()
        if random.uniform() < 0.5:
            cv2.ellipse(image, shape, colour, cv2.FILLED, cv2.LINE_AA)
        else:
            cv2.fillConvexPoly(image, cv2.boxPoints(shape).astype(np.int32), colour, cv2.LINE_AA)
    light = cv2.resize(random.uniform(0.65, 1, (24, 32)), (WIDTH, HEIGHT), interpolation=cv2.INTER_LINEAR)
    return (image * light[..., None]).astype(np.uint8)


def pasted(layer: np.ndarray, random: np.random.Generator, *, hidden: bool = False) -> tuple[np.ndarray, Box]:
    """A frame-sized premultiplied RGBA layer on clutter, relit, blurred and noisy; and its box.

    If `hidden`, more clutter covers up to 30% of it.
    """
    alpha = layer[..., 3:] / np.float32(255)
    box = Box(*cv2.boundingRect((layer[..., 3] > 127).astype(np.uint8)))
    colours = (layer[..., :3] / np.maximum(layer[..., 3:], np.float32(1))) ** random.uniform(0.8, 1.3)
    gain = (255 * random.uniform(0.7, 1.15) * random.uniform(0.9, 1.1, 3)).astype(np.float32)
    behind = clutter(random)
    image = colours * gain * alpha + behind * (1 - alpha)
    while hidden:
        cover, size = np.zeros((HEIGHT, WIDTH), np.uint8), np.array(box[2:])
        shape = (
            box[:2] + size * random.uniform(size=2),
            size * random.uniform(0.3, 0.9, 2),
            random.uniform(0, 180),
        )
        cv2.ellipse(cover, shape, 1, cv2.FILLED)
        if alpha[cover > 0].sum() <= (1 - LEAST_VISIBLE) * alpha.sum():
            image[cover > 0] = behind[::-1][cover > 0]
            break
    image = cv2.GaussianBlur(image, (0, 0), 0.6) + 3 * random.standard_normal(image.shape, np.float32)
    return image.clip(0, 255).astype(np.uint8), box


def staged(path: Path, count: int, seed: int = 0, *, name: str | None = None) -> list[Trial]:
    """A mesh at any rotation and place on clutter, under any lamp. Every second one is part hidden."""
    random, mesh = np.random.default_rng(seed), load_mesh(path)
    trials = []
    for index in range(count):
        lamp = random.normal((0, -0.4, -0.7), 0.6)
        renderer = Renderer(mesh, 160, lamp=lamp / np.linalg.norm(lamp))
        turn = Rotation.random(random_state=random).as_matrix()
        ray, scale = CAMERA.ray(*random.uniform(120, (WIDTH - 120, HEIGHT - 120))), random.uniform(0.5, 1.1)
        # The render is shrunk and turned to lie along the ray, as if the object stood farther away on it.
        zoom, sight = scale * renderer.camera.fx / CAMERA.fx, line_of_sight(ray)
        warp = CAMERA.matrix() @ sight @ np.diag([zoom, zoom, 1]) @ np.linalg.inv(renderer.camera.matrix())
        render = cv2.cvtColor(renderer.render(rotation_poses(turn)), cv2.COLOR_RGBA2mRGBA)
        layer = cv2.warpPerspective(cv2.GaussianBlur(render, (0, 0), 0.4 / scale), warp, (WIDTH, HEIGHT))
        rotation = sight @ turn @ mesh.frame.axes
        translation = ray * renderer.position[2] / zoom - rotation @ mesh.frame.centre
        image, box = pasted(layer, random, hidden=index % 2 == 1)
        trials.append(Trial(image, box, CAMERA, name or path.stem, rotation[None], translation))
    return trials


def silhouette(photo: np.ndarray) -> np.ndarray:
    """The mask, 0 or 255, of the largest thing in a photo on black."""
    parts = label(binary_fill_holes(cv2.medianBlur(photo, 3).max(axis=2) > 45))[0]
    return np.where(parts == 1 + np.bincount(parts.ravel())[1:].argmax(), 255, 0).astype(np.uint8)


def staged_photos(photos: Pictures, seed: int = 0) -> list[Trial]:
    """Objects cut out of photos on black and laid on clutter at any roll. Every second one is part hidden."""
    random = np.random.default_rng(seed)
    trials = []
    for index, (photo, name, pose) in enumerate(
        zip(photos.images, photos.objects, photos.poses, strict=True)
    ):
        alpha = silhouette(photo)
        roll, middle = random.uniform(-180, 180), (np.array(photo.shape[1::-1]) - 1) / 2
        warp = cv2.getRotationMatrix2D(middle, roll, random.uniform(0.7, 1.2))
        warp[:, 2] += random.uniform(120, (WIDTH - 120, HEIGHT - 120)) - middle
        layer = cv2.warpAffine(np.dstack([photo & alpha[..., None], alpha]), warp, (WIDTH, HEIGHT))
        image, box = pasted(layer, random, hidden=index % 2 == 1)
        trials.append(Trial(image, box, None, str(name), rotations([pose + np.array([0, 0, roll])])))
    return trials


def without_colour(paths: Sequence[Path], target: Path) -> list[Path]:
    """Copies of meshes as STL files, which hold shape alone."""
    copies = [target / f"{path.stem}.stl" for path in paths]
    for path, copy in zip(paths, copies, strict=True):
        trimesh.load_mesh(path).export(copy)
    return copies
