"""Folders, turntables, video and arrays."""

import os

import cv2
import numpy as np
import pytest
from scenes import write_picture

from viewsphere.errors import BadViewsError, ViewsphereError
from viewsphere.sources import turntable
from viewsphere.sources.arrays import Views
from viewsphere.sources.inputs import read_inputs
from viewsphere.sources.reading import read_sources


def fill(folder, *names):
    for name in names:
        write_picture(folder / name)
    return folder


def labels(*sources, **options):
    collection = read_sources(sources, **options)
    assert collection.problems == []
    return [(view.object, view.pose) for view in collection.views]


def write_video(path, count=24, codec="MJPG"):
    """Frame k has the colour (red, green, blue) = (10 k, 0, 0), at 8 frames a second."""
    path.parent.mkdir(exist_ok=True)
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*codec), 8, (64, 48))
    for index in range(count):
        writer.write(np.full((48, 64, 3), (0, 0, 10 * index), np.uint8))
    writer.release()
    return path


@pytest.mark.parametrize(
    ("name", "pose"),
    [
        ("az030_el15.jpg", (30, 15, 0)),
        ("model15_AZ-22.5_EL-7,5_roll10.PNG", (337.5, -7.5, 10)),
        ("elevation=5 azimuth=10.png", (10, 5, 0)),
        ("az30el15.png", (30, 15, 0)),
        ("cup-045deg.png", (45, 0, 0)),
        ("topaz5 IMG_0042.png", None),
    ],
)
def test_angles_in_file_names(tmp_path, name, pose):
    assert labels(fill(tmp_path, f"cup/{name}")) == [("cup", pose)]


def test_strays_and_masks_are_not_views(tmp_path):
    fill(
        tmp_path,
        "007/az10.png",
        "007/az2.png",
        "007/az2_mask.png",
        "007/._az2.png",
        ".cache/a.png",
        "sheet.png",
    )
    fill(tmp_path, "杯/images/a.png", "杯/masks/a.png", "__MACOSX/a.png")
    (tmp_path / "007" / "Thumbs.db").write_bytes(b"?")
    (tmp_path / "notes").mkdir()
    (tmp_path / "007" / "loop").symlink_to(tmp_path / "007")
    collection = read_sources([tmp_path])
    assert labels(tmp_path) == [("007", (2, 0, 0)), ("007", (10, 0, 0)), ("杯", None)]
    assert [view.shot.mask is not None for view in collection.views] == [True, False, True]
    assert "sheet.png" in collection.notes[0]
    assert collection.unnamed == set()


def test_a_flat_folder_is_one_object(tmp_path):
    collection = read_sources([fill(tmp_path / "cup", "az0.png", "az9.png", "az5_el95.png", "old/az1.png")])
    assert (len(collection.views), collection.unnamed) == (2, {"cup"})
    assert "az5_el95.png: elevation 95 is out of the range" in collection.problems[0]
    assert "passed over 1 pictures" in collection.notes[0]


def test_coil(tmp_path):
    fill(tmp_path, "obj10__0.png", "obj2__355.png", "obj2__5.png", "overview.png")
    assert labels(tmp_path) == [("obj2", (5, 0, 0)), ("obj2", (355, 0, 0)), ("obj10", (0, 0, 0))]


def test_one_coil_object_follows_its_folder_and_the_turntable(tmp_path):
    fill(tmp_path, "cup/obj2__0.png", "cup/obj2__5.png")
    assert labels(tmp_path / "cup") == [("obj2", (0, 0, 0)), ("obj2", (5, 0, 0))]
    assert labels(tmp_path) == [("cup", (0, 0, 0)), ("cup", (5, 0, 0))]
    assert labels(tmp_path / "cup", turntable=True) == [("cup", (0, 0, 0)), ("cup", (180, 0, 0))]


def test_a_folder_with_a_views_table_is_that_table(tmp_path):
    (fill(tmp_path, "a.png", "b.png") / "views.csv").write_text("image,object,azimuth\nb.png,cup,5")
    assert labels(tmp_path) == [("cup", (5, 0, 0))]


def test_several_sources_and_one_camera(tmp_path):
    own = Views([np.zeros((9, 9))], objects="mug", camera=(5, 5, 4, 4))
    collection = read_sources([fill(tmp_path, "cup/a.png"), own, tmp_path / "gone"], camera=(9, 9, 1, 2))
    assert [(view.object, view.shot.camera.fx) for view in collection.views] == [("cup", 9), ("mug", 5)]
    assert collection.problems == [f"{tmp_path / 'gone'}: no such file"]


@pytest.mark.parametrize(
    ("source", "cause"),
    [("train/cup/a.png", "single picture"), ("empty", "no views"), (".", "split"), ("v.avi", "--turntable")],
)
def test_what_is_no_source(tmp_path, source, cause):
    (fill(tmp_path, "train/cup/a.png", "train/mug/a.png") / "empty").mkdir()
    (tmp_path / "v.avi").touch()
    assert cause in read_sources([tmp_path / source]).problems[0]


def test_a_turntable_folder_is_taken_in_natural_order(tmp_path):
    folder = fill(tmp_path / "cup", "IMG_10.png", "img_9.png", "IMG_100.png", "IMG_11.png")
    views = read_sources([folder], turntable=True, elevation=20).views
    assert [os.path.basename(view.shot.image)[4:-4] for view in views] == ["9", "10", "11", "100"]
    assert [view.pose for view in views] == [(azimuth, 20, 0) for azimuth in (0, 90, 180, 270)]
    assert [pose.azimuth for _, pose in labels(tmp_path, turntable=True, reverse=True)] == [0, 270, 180, 90]


def test_a_long_turntable_video_is_thinned_evenly(tmp_path, monkeypatch):
    monkeypatch.setattr(turntable, "MAX_FRAMES", 10)
    views = read_sources([write_video(tmp_path / "cup.avi")], turntable=True).views
    assert [(view.object, view.pose.azimuth) for view in views] == [("cup", 60 * k) for k in range(6)]
    assert [view.shot.load().pixels[..., 0].mean() for view in views] == pytest.approx(
        range(0, 240, 40), abs=4
    )


def test_turntable_videos_are_named_by_their_file_or_their_folder(tmp_path):
    write_video(tmp_path / "cup.avi", 2)
    write_video(tmp_path / "mug" / "VID_1.avi", 2)
    assert [name for name, _ in labels(tmp_path, turntable=True)] == ["mug", "mug", "cup", "cup"]


@pytest.mark.parametrize(("name", "codec"), [("clip é.AVI", "MJPG"), ("clip:1.mp4", "mp4v")])
def test_video_frames_have_numbers_and_times(tmp_path, monkeypatch, name, codec):
    write_video(tmp_path / name, codec=codec)
    monkeypatch.chdir(tmp_path)
    shots = list(read_inputs([name]))
    assert [(shot.name, shot.frame, shot.time) for shot in shots] == [(name, k, k / 8) for k in range(24)]
    assert shots[20].load().pixels.mean(axis=(0, 1)) == pytest.approx((200, 0, 0), abs=6)


def test_a_video_whose_name_is_not_utf8(tmp_path):
    path = write_video(tmp_path / "a.avi", 2).rename(tmp_path / os.fsdecode(b"caf\xe9.avi"))
    assert [shot.frame for shot in read_inputs([path])] == [0, 1]


@pytest.mark.parametrize("name", ["cup.avi", "cup.mkv", "cup.mov"])
def test_a_cut_video_gives_its_frames_and_then_an_error(tmp_path, name):
    path = write_video(tmp_path / name)
    assert [shot.error for shot in read_inputs([path])] == [None] * 24
    path.write_bytes(path.read_bytes()[: -10 if name == "cup.mov" else -1500])
    *frames, last = read_inputs([path])
    assert frames[-1].frame > 5
    assert "cut short" in last.error
    assert "cut short" in read_sources([path], turntable=True).problems[0]


def test_inputs_keep_their_order_and_fail_one_by_one(tmp_path):
    fill(tmp_path, "in/10.png", "in/2.png", "in/2.mask.png", "in/deep/1.png")
    (tmp_path / "none").mkdir()
    (tmp_path / "bad.mp4").write_text("?")
    os.mkfifo(tmp_path / "pipe")
    shots = list(read_inputs(tmp_path / name for name in ("none", "in", "bad.mp4", "pipe")))
    names = ["none", "in/2.png", "in/10.png", "in/deep/1.png", "bad.mp4", "pipe"]
    assert [shot.name for shot in shots] == [str(tmp_path / name) for name in names]
    assert shots[1].load().mask.all()
    for index, cause in ((0, "no pictures"), (4, "not a video"), (5, "not an ordinary file")):
        with pytest.raises(ViewsphereError, match=cause):
            shots[index].load()


STACK = np.zeros((4, 9, 8))


def test_views_take_one_value_or_one_each():
    matrix = np.array([[50, 0, 4], [0, 60, 5], [0, 0, 1]])
    boxes = [None, (1, 1, 2, 2), None, None]
    views = Views(
        STACK,
        objects=np.array([7, 7, 8, 8]),
        azimuth=[-10, 0, 5, None],
        elevation=30,
        boxes=boxes,
        camera=matrix,
    )
    assert labels(views) == [("7", (350, 30, 0)), ("7", (0, 30, 0)), ("8", (5, 30, 0)), ("8", None)]
    assert [(view.shot.box, view.shot.camera) for view in views.collect().views] == [
        (box, (50, 60, 4, 5)) for box in boxes
    ]
    shared = Views(iter(STACK), boxes=(1, 2, 3, 4), masks=STACK == 0).collect()
    assert (shared.unnamed, shared.views[3].shot.load().box) == ({"object"}, (1, 2, 3, 4))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"azimuth": [1, 2]}, "azimuth has length 2, but there are 4 images"),
        ({"masks": STACK[:3]}, "masks has length 3"),
        ({"azimuth": [0, 1, np.nan, 3]}, "view 2: azimuth is nan"),
        ({"azimuth": "north"}, "not a number"),
        ({"azimuth": np.zeros((4, 2))}, "not a number"),
        ({"elevation": 100}, "out of the range"),
        ({"objects": ["a", None, "b", "c"]}, "view 1: an object's name"),
        ({"boxes": np.ones((4, 3))}, "four numbers"),
        ({"images": np.zeros((9, 9, 3))}, "shape"),
        ({"images": np.zeros((4, 81))}, "shape"),
        ({"images": np.zeros((4, 3, 9, 9))}, "shape"),
        ({"images": "a.png"}, "sequence"),
        ({"images": []}, "empty"),
    ],
)
def test_bad_arrays_raise_value_errors(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        Views(**{"images": STACK} | arguments)


def test_all_bad_arrays_are_listed():
    with pytest.raises(BadViewsError) as raised:
        Views([STACK[0] + np.nan, STACK[0], STACK[0] + np.inf])
    assert raised.value.problems == [f"view {k}: the picture contains NaN or infinity" for k in (0, 2)]
