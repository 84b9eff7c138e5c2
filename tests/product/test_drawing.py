import os
import shutil

import numpy as np
import pytest
from PIL import Image

from viewsphere.geometry.camera import Camera, line_of_sight
from viewsphere.geometry.poses import rotations
from viewsphere.imaging.draw import AXIS_COLOURS, KNOWN_COLOUR, Mark, draw
from viewsphere.imaging.picture import Picture

WHITE = np.full((400, 400, 3), 255, np.uint8)
BOX = (100, 100, 200, 200)


def where(image, colour):
    """The pixels of a colour, as x and y."""
    return np.argwhere((np.asarray(image) == colour).all(axis=-1))[:, ::-1]


def test_axes_point_where_the_objects_do():
    # From +X, the object's +Y is to the right, +Z is up, and +X points at the camera.
    image = draw(Picture(WHITE), [Mark(BOX, "", True, rotations([0, 0, 0]))])
    red, green, blue = (where(image, colour).mean(axis=0) - 199.5 for colour in AXIS_COLOURS)
    assert np.array([red, green, blue]) == pytest.approx(np.array([[0, 0], [45, 0], [0, -45]]), abs=4)
    assert where(image, KNOWN_COLOUR).max(axis=0) == pytest.approx([300, 300], abs=1)
    assert WHITE.min() == 255


def test_an_axis_along_the_line_of_sight_is_a_dot_even_off_centre():
    camera = Camera(300, 300, 0, 0)
    rotation = line_of_sight(camera.ray(199.5, 199.5)) @ rotations([0, 0, 0])
    image = draw(Picture(WHITE, camera=camera), [Mark(BOX, "", True, rotation)])
    assert np.abs(where(image, AXIS_COLOURS[0]) - 199.5).max() < 3


def test_letters_of_other_scripts_have_their_own_shapes():
    labels = {draw(Picture(WHITE), [Mark(BOX, letter, True)]).tobytes() for letter in "éèЖЯλπאש"}
    assert len(labels) == 8


def test_a_large_photo_is_drawn_at_full_size(command, trained, files, tmp_path):
    photo = Image.new("RGB", (2400, 1800), (90, 110, 130))
    with Image.open(files / "duck-test" / "2.png") as small:
        duck = small.resize((600, 600))
    photo.paste(duck, (1500, 900), duck)
    photo.save(tmp_path / "photo.bmp")
    command("predict", trained, tmp_path / "photo.bmp", "--closed-set", "--draw", tmp_path / "out")
    with Image.open(tmp_path / "out" / "photo.png") as drawn:
        assert drawn.size == photo.size
        corner = where(drawn, KNOWN_COLOUR).max(axis=0)
    assert corner == pytest.approx(np.add(duck.getbbox()[2:], (1500, 900)), abs=25)


def test_equal_names_get_their_own_files_and_only_drawings_are_replaced(command, trained, files, tmp_path):
    (tmp_path / "0.png").write_text("mine")
    for _ in range(2):
        command("predict", trained, files / "duck" / "0.png", files / "robot" / "0.png", "--draw", tmp_path)
        assert sorted(os.listdir(tmp_path)) == ["0-2.png", "0-3.png", "0.png"]
    assert (tmp_path / "0.png").read_text() == "mine"
    assert (tmp_path / "0-2.png").read_bytes() != (tmp_path / "0-3.png").read_bytes()


@pytest.mark.parametrize("folder", [".", "drawn"])
def test_drawing_among_the_inputs_changes_none_of_them(command, trained, files, tmp_path, folder):
    shutil.copy(files / "duck" / "0.png", tmp_path)
    (tmp_path / folder).mkdir(exist_ok=True)
    for _ in range(2):
        before = {path: path.read_bytes() for path in tmp_path.rglob("*.png")}
        done = command("predict", trained, tmp_path, "--draw", tmp_path / folder, "--format", "jsonl")
        assert len(done.out.splitlines()) == len(before)
        assert len(list(tmp_path.rglob("*.png"))) == 2 * len(before)
        assert all(path.read_bytes() == content for path, content in before.items())
