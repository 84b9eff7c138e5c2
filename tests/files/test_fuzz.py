"""Whatever a file holds, reading it gives views or our own error."""

import contextlib
import json
import struct

import cv2
import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import ring, write_bop, write_colmap, write_picture, write_transforms

from viewsphere.errors import ViewsphereError
from viewsphere.sources.arrays import Views
from viewsphere.sources.inputs import read_inputs
from viewsphere.sources.reading import read_sources
from viewsphere.sources.views import Shot

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::UserWarning")

SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | st.just(10**400)
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
)
EDITS = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 9), st.binary(max_size=8)), min_size=1, max_size=3)
CELLS = st.text(max_size=6) | st.sampled_from(["a.png", "", "1", "1,5", "1.200", "-9°", "1e999", '"', "rad"])
COLUMNS = st.sampled_from(["object", "az", "el (rad)", "roll", "mask", "x,y,width,height", "", "image"])


def mutated(data, edits):
    for share, length, new in edits:
        start = int(share * len(data))
        data = data[:start] + new + data[start + length :]
    return data


def check(source):
    collection = read_sources([source])
    assert collection.views or collection.problems
    for view in collection.views:
        assert view.object in collection.facts
        assert view.pose is None or (0 <= view.pose.azimuth < 360 and abs(view.pose.elevation) <= 90)
        assert view.pose is None or abs(view.pose.roll) <= 180
    for shot in [*(view.shot for view in collection.views), *read_inputs([source])]:
        with contextlib.suppress(ViewsphereError):
            assert shot.load().pixels.shape[2] == 3


@contextlib.contextmanager
def replaced(path, data):
    original = path.read_bytes()
    path.write_bytes(data)
    try:
        yield
    finally:
        path.write_bytes(original)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root, cameras = tmp_path_factory.mktemp("sources"), ring()[:3]
    write_picture(root / "table" / "a.png")
    (root / "table" / "views.csv").write_text('image;object;az;el\na.png;"cup";1,5;2\na.png;mug;3;4\n')
    book = openpyxl.Workbook()
    book.active.append(["image", "az"])
    book.active.append(["../table/a.png", 5])
    (root / "book").mkdir()
    book.save(root / "book" / "views.xlsx")
    write_transforms(root / "nerf", cameras, k1=0.1, camera_angle_x=1, camera_model="OPENCV")
    symmetries = {"symmetries_discrete": [np.diag([1, -1, -1, 1]).ravel().tolist()]}
    write_bop(root / "bop", cameras, symmetries_continuous=[{"axis": [0, 0, 1]}], **symmetries)
    write_colmap(root / "text", cameras)
    sparse = write_colmap(root / "binary", cameras)
    (sparse / "cameras.bin").write_bytes(struct.pack("<QIiQQ4d", 1, 7, 2, 64, 48, 80, 32, 24, 0.1))
    image = struct.pack("<QI7dI11sQ24x", 1, 1, 0.6, 0.8, 0, 0, 0, 0, 5, 7, b"view 0.png", 1)
    (sparse / "images.bin").write_bytes(image)
    assert all(read_sources([folder]).views for folder in root.iterdir())
    return root


JSON_FILES = [
    "nerf/transforms.json",
    "bop/models/models_info.json",
    *(f"bop/test/000003/scene_{kind}.json" for kind in ("gt", "gt_info", "camera")),
]
OTHER_FILES = [
    "table/views.csv",
    "book/views.xlsx",
    *(f"text/sparse/0/{kind}.txt" for kind in ("cameras", "images")),
    *(f"binary/sparse/0/{kind}.bin" for kind in ("cameras", "images")),
]


@pytest.mark.parametrize("name", [JSON_FILES[0], *OTHER_FILES])
@given(edits=EDITS)
def test_damaged_bytes(root, name, edits):
    with replaced(root / name, mutated((root / name).read_bytes(), edits)):
        check(root / name.split("/")[0])


@pytest.mark.parametrize("name", JSON_FILES)
@given(steps=st.lists(st.integers(0, 99), min_size=1, max_size=5), value=VALUES)
def test_any_value_anywhere_in_json(root, name, steps, value):
    content = inner = json.loads((root / name).read_text())
    for step in steps:
        if isinstance(inner, dict | list):
            keys = list(inner) if isinstance(inner, dict) else range(len(inner))
            parent, key = inner, keys[step % len(keys)]
            inner = parent[key]
    parent[key] = value
    with replaced(root / name, json.dumps(content).encode()):
        check(root / name.split("/")[0])


@given(
    st.lists(COLUMNS, max_size=5), st.lists(st.lists(CELLS, max_size=8), max_size=4), st.sampled_from(",;\t")
)
def test_any_cells(root, columns, rows, delimiter):
    lines = [",".join(["image", *columns]).replace(",", delimiter), *map(delimiter.join, rows)]
    with replaced(root / "table" / "views.csv", "\n".join(lines).encode()):
        check(root / "table" / "views.csv")


@pytest.mark.parametrize("ending", [".png", ".jpg", ".tif", ".webp", ".bmp", ".ppm"])
@given(edits=EDITS, deep=st.booleans())
def test_damaged_pictures(ending, edits, deep):
    dtype = np.uint16 if deep and ending in (".png", ".tif", ".ppm") else np.uint8
    data = cv2.imencode(ending, np.arange(144, dtype=dtype).reshape(6, 8, 3))[1].tobytes()
    with contextlib.suppress(ViewsphereError):
        assert Shot(mutated(data, edits), mask=data).load().pixels.shape == (6, 8, 3)


@given(st.sampled_from(["objects", "azimuth", "elevation", "roll", "masks", "boxes", "camera"]), VALUES)
def test_any_argument_to_views(option, value):
    with contextlib.suppress(ViewsphereError):
        for view in Views(np.zeros((2, 6, 8)), **{option: value}).collect().views:
            assert view.shot.load().pixels.shape == (6, 8, 3)
