from functools import cache

import numpy as np
import pytest

import viewsphere
from benchmarks.data import Pictures, join, on_black
from viewsphere.demo import toy_views
from viewsphere.rendering import Renderer, load_mesh

NAMES = "duck", "robot", "tugboat"


@pytest.fixture(scope="session")
def photos():
    """A demo toy's views as pictures on black, with no alpha."""

    def pictures(name, split="train"):
        renders, poses = toy_views(name, split)
        return Pictures(on_black(renders), np.full(len(poses), name), poses)

    return pictures


@pytest.fixture(scope="session")
def toys(photos):
    return viewsphere.train(join(map(photos, NAMES)).views(), jobs=1)


@pytest.fixture(scope="session")
def unseen(photos):
    return join(photos(name, "test")[::2] for name in NAMES)


@pytest.fixture(scope="session")
def rendered(toy_meshes):
    """A demo toy from any poses."""
    renderer = cache(lambda name: Renderer(load_mesh(toy_meshes[name]), 96))

    def pictures(name, poses):
        poses = np.array(poses, float)
        renders = np.stack([renderer(name).render(pose) for pose in poses])
        return Pictures(on_black(renders), np.full(len(poses), name), poses)

    return pictures
