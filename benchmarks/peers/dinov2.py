"""DINOv2-small at 224 pixels. `python -m benchmarks.peers.dinov2` fills its cache ahead of time."""

import hashlib
from collections.abc import Iterator
from functools import cache
from typing import Any

import cv2
import numpy as np

from benchmarks import data, scenes, splits

MODEL = "facebook/dinov2-small"
BATCH = 8
_MEAN, _SPREAD = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


@cache
def _network() -> Any:
    from transformers import AutoModel

    return AutoModel.from_pretrained(MODEL).eval()


def prepare(images: np.ndarray) -> Any:
    """The network's input. Pictures are resized whole: the usual centre crop would cut the object."""
    import torch

    smoothing = cv2.INTER_AREA if images.shape[1] > 224 else cv2.INTER_CUBIC
    resized = np.stack([cv2.resize(image, (224, 224), interpolation=smoothing) for image in images])
    return torch.from_numpy((resized / np.float32(255) - _MEAN) / _SPREAD).permute(0, 3, 1, 2).contiguous()


def forward(batch: Any, *, bfloat16: bool = False) -> np.ndarray:
    """(n, 65, 384): the class token, then the patch tokens pooled to 8 x 8."""
    import torch

    with torch.inference_mode(), torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
        tokens = _network()(pixel_values=batch).last_hidden_state.float().numpy()
    pooled = tokens[:, 1:].reshape(-1, 8, 2, 8, 2, 384).mean(axis=(2, 4)).reshape(-1, 64, 384)
    return np.concatenate([tokens[:, :1], pooled], axis=1)


def tokens(images: np.ndarray) -> np.ndarray:
    """`forward` in bfloat16, kept on disk as float16 under each picture's hash."""
    names = [f"dinov2/{hashlib.sha256(np.ascontiguousarray(image)).hexdigest()[:32]}" for image in images]
    missing = [row for row, name in enumerate(names) if not data.cache_path(f"{name}.npy").exists()]
    for start in range(0, len(missing), BATCH):
        rows = missing[start : start + BATCH]
        for row, found in zip(rows, forward(prepare(images[rows]), bfloat16=True), strict=True):
            data.store(names[row], found.astype(np.float16))
    return np.stack([np.load(data.cache_path(f"{name}.npy")) for name in names])


def _everything() -> Iterator[tuple[str, np.ndarray]]:
    yield "dino", data.dino().images
    yield "ETH-80", data.eth().images
    yield "COIL-100, grey", scenes.grey(data.coil().images)
    yield "COIL-100", data.coil().images
    for seed in range(splits.TOY_DRAWS):
        yield "toys, training", splits.toys(data.TOYS, splits.training_rows(145, seed)).images
    for name, noise in scenes.NOISES.items():
        yield f"toys, {name}", noise(splits.toys(data.TOYS, splits.unseen_rows()).images)


if __name__ == "__main__":
    for title, pictures in _everything():
        tokens(pictures)
        print(f"{title}: {len(pictures)} pictures", flush=True)
