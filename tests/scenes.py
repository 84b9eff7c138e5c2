"""Cameras round an object, written in each of the formats that we read.

The maths here is SciPy's and OpenCV's, so that it is independent of the code under test.
"""

import json
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

WIDTH, HEIGHT = 64, 48
#: In OpenCV's pixels. The other formats count from the first pixel's corner.
FX, FY, CX, CY = 80.0, 82.0, 30.0, 25.0
ANGLES = [(azimuth, 15 + 20 * (azimuth // 40 % 3), 0) for azimuth in range(0, 360, 40)]


class Extrinsics(NamedTuple):
    rotation: np.ndarray
    translation: np.ndarray


def look_at(azimuth, elevation, roll=0, centre=(0, 0, 0), distance=5):
    eye = Rotation.from_euler("yz", [-elevation, azimuth], degrees=True).apply([1, 0, 0])
    right = np.cross(-eye, [0, 0, 1])
    right /= np.linalg.norm(right)
    rotation = Rotation.from_euler("z", -roll, degrees=True).as_matrix() @ [
        right,
        np.cross(-eye, right),
        -eye,
    ]
    return Extrinsics(rotation, -rotation @ (centre + distance * eye))


def ring(centre=(0, 0, 0)):
    return [look_at(*angles, centre=centre) for angles in ANGLES]


def write_picture(path, pixels=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    pixels = np.full((HEIGHT, WIDTH, 3), 99, np.uint8) if pixels is None else pixels
    path.write_bytes(cv2.imencode(path.suffix, pixels)[1].tobytes())
    return path


def write_json(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))
    return path


def write_transforms(folder, cameras, name="transforms.json", **settings):
    frames = []
    for index, (rotation, translation) in enumerate(cameras):
        write_picture(folder / "images" / f"view {index}.png")
        to_world = np.linalg.inv(np.vstack([np.column_stack([rotation, translation]), [0, 0, 0, 1]]))
        matrix = (to_world * [1, -1, -1, 1]).tolist()
        frames.append({"file_path": f"images/view {index}.png", "transform_matrix": matrix})
    stated = {"w": WIDTH, "h": HEIGHT, "fl_x": FX, "fl_y": FY, "cx": CX + 0.5, "cy": CY + 0.5}
    return write_json(folder / name, stated | settings | {"frames": frames})


def write_colmap(folder, cameras, model="PINHOLE", distortion=(), name="view {}.png"):
    """A text model, with its ids in the reverse of the names' order."""
    sparse = folder / "sparse" / "0"
    sparse.mkdir(parents=True)
    parameters = " ".join(map(str, [FX, FY, CX + 0.5, CY + 0.5, *distortion]))
    (sparse / "cameras.txt").write_text(f"# Cameras\n7 {model} {WIDTH} {HEIGHT} {parameters}\n")
    lines = []
    for index, (rotation, translation) in enumerate(cameras):
        write_picture(folder / "images" / name.format(index))
        pose = [*np.roll(Rotation.from_matrix(rotation).as_quat(), 1), *translation]
        points = "1.5 2.5 -1 3.5 4.5 -1 5 6 -1 7 8 -1" if index % 2 else ""
        lines.append(f"{90 - index} {' '.join(map(str, pose))} 7 {name.format(index)}\n{points}\n")
    (sparse / "images.txt").write_text("# Images\n" + "".join(reversed(lines)))
    (sparse / "points3D.txt").write_text("")
    return sparse


def write_bop(root, cameras, centre=(0, 0, 0), split="test", **model):
    """Scene 3 of a data set, with one instance of object 5 in each picture."""
    scene = root / split / "000003"
    truths, details, intrinsics = {}, {}, {}
    for index, (rotation, translation) in enumerate(cameras):
        write_picture(scene / "rgb" / f"{index:06d}.png")
        truths[index] = [
            {"obj_id": 5, "cam_R_m2c": rotation.ravel().tolist(), "cam_t_m2c": translation.tolist()}
        ]
        details[index] = [{"bbox_obj": [10, 5, 30, 20], "bbox_visib": [20, 5, 20, 20], "visib_fract": 0.7}]
        intrinsics[index] = {"cam_K": [FX, 0, CX, 0, FY, CY, 0, 0, 1]}
    write_json(scene / "scene_gt.json", truths)
    write_json(scene / "scene_gt_info.json", details)
    write_json(scene / "scene_camera.json", intrinsics)
    for axis, middle in zip("xyz", centre, strict=True):
        model |= {f"min_{axis}": middle - 1, f"size_{axis}": 2}
    write_json(root / "models" / "models_info.json", {"5": model})
    return scene
