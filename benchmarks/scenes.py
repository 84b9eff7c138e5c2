"""Test pictures made harder: noise, other light, occlusion, and a place in a larger frame."""

from collections.abc import Sequence

import cv2
import numpy as np

from viewsphere.geometry.camera import Box

FRAME = (640, 480)
SCALES = (0.7, 2.0)


def grey(images: np.ndarray) -> np.ndarray:
    """RGB pictures with their luma in every channel."""
    return np.stack([cv2.cvtColor(cv2.cvtColor(x, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB) for x in images])


def _bytes(values: np.ndarray) -> np.ndarray:
    return np.rint(values).clip(0, 255).astype(np.uint8)


def gaussian(images: np.ndarray, seed: int = 0) -> np.ndarray:
    """The pose paper's noise of variance 0.01 on a scale of 0 to 1: one value a pixel, clipped."""
    random = np.random.default_rng(seed)
    return np.stack(
        [_bytes(x + 25.5 * random.standard_normal((*x.shape[:2], 1), np.float32)) for x in images]
    )


def salt_and_pepper(images: np.ndarray, seed: int = 0) -> np.ndarray:
    """The pose paper's impulses: 5% of the pixels turn black or white."""
    chance = np.random.default_rng(seed).random(images.shape[:3], np.float32)
    noisy = images.copy()
    noisy[chance < 0.05] = 0
    noisy[chance < 0.025] = 255
    return noisy


NOISES = {"clean": lambda images, seed=0: images, "Gaussian": gaussian, "salt and pepper": salt_and_pepper}


def relit(images: np.ndarray, seed: int = 0) -> np.ndarray:
    """A gain of 0.7 to 1.2 for each picture, and each channel within 10% of that."""
    random = np.random.default_rng(seed)
    gains = random.uniform(0.7, 1.2, (len(images), 1)) * random.uniform(0.9, 1.1, (len(images), 3))
    return np.stack([cv2.transform(image, np.diag(gain)) for image, gain in zip(images, gains, strict=True)])


def occluded(images: np.ndarray, seed: int = 0) -> np.ndarray:
    """A square of any colour, 3/16 of the side, centred on a pixel of an object that stands on black."""
    random = np.random.default_rng(seed)
    covered = images.copy()
    side = round(images.shape[1] * 3 / 16)
    for image in covered:
        centre = random.choice(np.argwhere(image.any(axis=2)))
        top, left = np.clip(centre - side // 2, 0, np.subtract(image.shape[:2], side))
        image[top : top + side, left : left + side] = random.integers(0, 256, 3)
    return covered


def cutout(render: np.ndarray, scale: float, roll: float) -> np.ndarray:
    """An RGBA render resized, turned counter-clockwise and trimmed: premultiplied float32, from 0 to 255."""
    layer = render.astype(np.float32)
    layer[..., :3] *= layer[..., 3:] / 255
    smoothing = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    layer = cv2.resize(layer, None, fx=scale, fy=scale, interpolation=smoothing)
    if roll:
        side, margin = len(layer), len(layer) // 4
        turn = cv2.getRotationMatrix2D(((side - 1) / 2, (side - 1) / 2), roll, 1.0)
        turn[:, 2] += margin
        layer = cv2.warpAffine(layer, turn, (side + 2 * margin,) * 2)
    x, y, width, height = cv2.boundingRect(_bytes(layer[..., 3]))
    return layer[y : y + height, x : x + width]


def _paste(frame: np.ndarray, layer: np.ndarray, area: Box, random: np.random.Generator) -> Box:
    """Lay a cutout anywhere wholly inside an area of the frame."""
    height, width = layer.shape[:2]
    x = int(area.x + random.integers(area.width - width + 1))
    y = int(area.y + random.integers(area.height - height + 1))
    behind = frame[y : y + height, x : x + width]
    behind[:] = _bytes(layer[..., :3] + behind * (1 - layer[..., 3:] / 255))
    return Box(x, y, width, height)


def _plain_frame(random: np.random.Generator) -> np.ndarray:
    return np.tile(random.integers(0, 256, 3, np.uint8), (*FRAME[::-1], 1))


def placed(
    renders: np.ndarray, seed: int = 0, *, rolled: bool = False, colour: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each RGBA render anywhere in its own plain frame, at 0.7 to 2 times its size; and the rolls."""
    random = np.random.default_rng(seed)
    rolls = random.uniform(-180, 180, len(renders)) * rolled
    frames = np.stack([_plain_frame(random) for _ in renders])
    if colour is not None:
        frames[:] = colour
    for frame, render, roll in zip(frames, renders, rolls, strict=True):
        _paste(frame, cutout(render, random.uniform(*SCALES), roll), Box(0, 0, *FRAME), random)
    return frames, rolls


def crowd(renders: Sequence[np.ndarray], seed: int = 0) -> tuple[np.ndarray, list[Box]]:
    """Up to six RGBA renders, apart in a frame of any colour, at any roll and 0.7 to 1.5 times the size."""
    random = np.random.default_rng(seed)
    frame = _plain_frame(random)
    width, height, gap = FRAME[0] // 3, FRAME[1] // 2, 4
    boxes = []
    for render, cell in zip(renders, random.permutation(6)[: len(renders)], strict=True):
        area = Box(cell % 3 * width + gap, cell // 3 * height + gap, width - 2 * gap, height - 2 * gap)
        layer = cutout(render, random.uniform(SCALES[0], 1.5), random.uniform(-180, 180))
        boxes.append(_paste(frame, layer, area, random))
    return frame, boxes
