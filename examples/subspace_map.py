"""Map a picture to its camera's direction, and then to another picture: an output of 3,072 dimensions."""

import numpy as np
from sklearn.pipeline import make_pipeline

from viewsphere import demo
from viewsphere.estimators import IMED, KernelSubspaceMap
from viewsphere.geometry.poses import angle_between, directions


def views(name, split):
    pictures, poses = demo.toy_views(name, split)
    return pictures[..., :3].reshape(-1, 32, 4, 32, 4, 3).mean(axis=(2, 4)) / 255, poses


(ducks, poses), (new_ducks, new_poses) = views("duck", "train"), views("duck", "test")
model = make_pipeline(IMED(sigma=3), KernelSubspaceMap())

found = model.fit(ducks, directions(poses)).predict(new_ducks)
error = angle_between(found / np.linalg.norm(found, axis=1, keepdims=True), directions(new_poses)).mean()
print(f"The duck's direction is off by {error:.1f} degrees on average.")

# The demo's toys share their viewpoints, so each duck has a robot seen from the same place.
robots, new_robots = (views("robot", split)[0].reshape(-1, 3072) for split in ("train", "test"))
missed = np.square(model.fit(ducks, robots).predict(new_ducks) - new_robots).mean()
explained = 1 - missed / new_robots.var(axis=0).mean()
print(f"From an unseen duck, it draws the robot with {explained:.0%} of the variance explained.")
