import dataclasses
import itertools
import json
import math
import pickle
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import viewsphere
from viewsphere.demo import toy_views
from viewsphere.geometry.poses import angle_between, directions

DUCKS, DUCK_POSES = toy_views("duck", "test")
TUGBOATS = toy_views("tugboat", "test")[0]
EMPTY = np.full((90, 120, 3), 128, np.uint8)


def median_error(model):
    answers = [model.predict(picture, object="duck") for picture in DUCKS]
    found = directions([(answer.azimuth, answer.elevation) for answer in answers])
    return np.median(angle_between(found, directions(DUCK_POSES)))


def test_every_kind_of_image_gets_the_same_answer(model, files):
    path = files / "duck-test" / "2.png"
    answer = model.predict(path)
    assert (answer.image, answer.object) == (str(path), "duck")
    with Image.open(path) as image:
        for same in (DUCKS[2], image, path.read_bytes()):
            assert model.predict(same) == dataclasses.replace(answer, image=None)
    assert pickle.loads(pickle.dumps(model)).predict(path) == answer
    assert median_error(model) < 5


def test_the_name_is_null_exactly_under_the_threshold(model):
    confidence = model.predict(TUGBOATS[0]).confidence
    assert model.predict(TUGBOATS[0], min_confidence=confidence).object is not None
    unknown = model.predict(TUGBOATS[0], min_confidence=math.nextafter(confidence, 1))
    assert (unknown.object, unknown.azimuth, unknown.object_to_camera) == (None, None, None)
    assert unknown.nearest in model.objects
    assert model.predict(TUGBOATS[0], closed_set=True, min_confidence=1).object is not None
    told = model.predict(TUGBOATS[0], object="robot", min_confidence=1)
    assert (told.object, told.confidence) == ("robot", 1)


def test_an_empty_frame_has_one_answer_with_no_nearest(model):
    assert model.predict_all(EMPTY) == [viewsphere.Prediction(confidence=0)]


def test_predict_all_gives_each_object_largest_first(model):
    frame = Image.new("RGB", (480, 300), (90, 110, 130))
    duck, robot = (
        Image.fromarray(DUCKS[2]),
        Image.fromarray(toy_views("robot", "test")[0][2]).resize((220, 220)),
    )
    frame.paste(duck, (20, 150), duck)
    frame.paste(robot, (220, 30), robot)
    answers = model.predict_all(frame)
    assert [(answer.instance, answer.nearest) for answer in answers] == [(0, "robot"), (1, "duck")]
    assert model.predict(frame, box=(20, 150, 128, 128)).nearest == "duck"


@pytest.mark.parametrize("bad", ["absent.png", b"junk", None, 3, np.zeros(9), np.full((9, 9), np.nan)])
def test_a_bad_picture_raises_alone_and_is_marked_in_a_stream(model, bad):
    with pytest.raises(viewsphere.ViewsphereError):
        model.predict(bad)
    first, failure, last = model.predict_many([DUCKS[0], bad, DUCKS[1]])
    assert (first, last) == (model.predict(DUCKS[0]), model.predict(DUCKS[1]))
    assert failure.error
    assert {key for key, value in failure.to_dict().items() if value is not None} <= {"image", "error"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"object": "cat"}, "no object named 'cat', only duck, robot"),
        ({"min_confidence": 50}, "from 0 to 1"),
        ({"min_confidence": math.nan}, "from 0 to 1"),
        ({"box": (1, 2, 3)}, "four numbers"),
        ({"camera": (0, 0, 1, 1)}, "focal"),
        ({"background": "absent.png"}, "background.*absent.png"),
        ({"jobs": 0}, "at least 1"),
    ],
)
def test_bad_options_raise_before_any_picture_is_read(model, options, cause):
    with pytest.raises(ValueError, match=cause):
        model.predict_many([], **options)


def test_predict_many_is_lazy_and_takes_a_folder(model, files):
    numbers = itertools.count()
    answers = model.predict_many(DUCKS[number % 16] for number in numbers)
    assert next(answers).object == "duck"
    assert next(numbers) == 1
    assert [answer.nearest for answer in model.predict_many(files / "robot-test")] == ["robot"] * 16


def test_training_lists_the_bad_rows_of_readers_and_of_every_object(files, tmp_path):
    (tmp_path / "junk.png").write_text("junk")
    (tmp_path / "views.csv").write_text(
        f"image,object,azimuth\nabsent.png,a,0\n{files}/duck/0.png,a,north\njunk.png,b,0\njunk.png,c,0\n"
    )
    with pytest.raises(viewsphere.BadViewsError) as caught:
        viewsphere.train(tmp_path / "views.csv", files / "duck.csv")
    assert len(caught.value.problems) == 4
    assert all(f"row {row}" in str(caught.value) for row in (2, 3, 4, 5))


def test_bad_training_options(views_of):
    for options, cause in [
        ({"method": "best"}, "auto or paper"),
        ({"symmetry": {"cat": 2}}, "no object named 'cat'"),
        ({"symmetry": {"duck": 2.5}}, "whole number"),
        ({"elevation": 30}, "turntable"),
    ]:
        with pytest.raises(ValueError, match=cause):
            viewsphere.train(views_of("duck"), **options)
    with pytest.raises(ValueError, match="no views"):
        viewsphere.train()


def test_adding_keeps_the_others_and_equals_training_anew(model, files):
    duck = model.entries["duck"]
    model.add(files / "tugboat.csv")
    assert model.entries["duck"] is duck
    anew = viewsphere.train(*(files / f"{toy}.csv" for toy in model.objects))
    for picture in (*TUGBOATS[:4], *DUCKS[:4]):
        assert model.predict(picture) == anew.predict(picture)
    model.remove("duck", "robot")
    assert model.objects == ["tugboat"]
    assert model.predict(DUCKS[0], closed_set=True).object == "tugboat"


def test_more_views_of_a_known_object_lower_its_error(views_of, tmp_path):
    viewsphere.train(views_of("duck", 6)).save(tmp_path / "m.vsm")
    with viewsphere.edit(tmp_path / "m.vsm") as model:
        before = median_error(model)
        model.add(views_of("duck", 2, start=1))
    model = viewsphere.load(tmp_path / "m.vsm")
    assert model.info()["objects"]["duck"]["views"] == 40
    assert median_error(model) < before / 2


def test_a_declared_symmetry_outlasts_an_add(views_of):
    model = viewsphere.train(views_of("duck", 6), symmetry={"duck": 2})
    model.add(views_of("duck", 6, start=3), views_of("robot", 6), symmetry={"robot": math.inf})
    assert [about["symmetry"] for about in model.info()["objects"].values()] == [2, "inf"]
    assert all(model.predict(picture, object="duck").azimuth < 180 for picture in DUCKS)


def test_a_failed_change_changes_nothing(model, files):
    before = json.dumps(model.info())
    with pytest.raises(ValueError, match=r"absent\.csv"):
        model.add(files / "tugboat.csv", files / "absent.csv")
    with pytest.raises(ValueError, match="no object named 'cat'"):
        model.remove("duck", "cat")
    with pytest.raises(ValueError, match="every object"):
        model.remove("duck", "robot")
    assert json.dumps(model.info()) == before


def test_a_paper_model_refuses_changes(views_of):
    model = viewsphere.train(views_of("duck", 6), method="paper")
    for change in (lambda: model.add(views_of("robot")), lambda: model.remove("duck")):
        with pytest.raises(ValueError, match="cannot add or remove"):
            change()


def test_threads_predict_while_others_change_the_model(model, views_of):
    def poses():
        found = (model.predict(picture, object="duck") for picture in DUCKS[:4])
        return [angle for each in found for angle in (each.azimuth, each.elevation, each.roll, each.radius)]

    # Training holds BLAS to one thread, which changes how a prediction's sums are rounded.
    expected = pytest.approx(poses(), abs=1e-3)
    finished = threading.Event()

    def keep_predicting():
        while not finished.wait(0.01):
            assert poses() == expected
            assert model.predict(DUCKS[2], closed_set=True).object == "duck"

    with ThreadPoolExecutor(6) as threads:
        readers = [threads.submit(keep_predicting) for _ in range(3)]
        changes = [threads.submit(model.add, views_of(toy, 4)) for toy in ("plane", "engine")]
        changes.append(threads.submit(model.remove, "robot"))
        failures = [change.exception() for change in changes]
        finished.set()
    assert failures + [reader.exception() for reader in readers] == [None] * 6
    assert sorted(model.objects) == ["duck", "engine", "plane"]


def test_predicting_imports_nothing_heavy(script, trained, files):
    source = """
        import sys
        from viewsphere.cli import run
        assert "numpy" not in sys.modules
        assert run(["predict", *sys.argv[1:]]) == 0
        heavy = {"sklearn", "scipy", "matplotlib", "rich", "trimesh", "jinja2", "filelock"}
        heavy |= {"multiprocessing", "dask"}
        print("imported:", *heavy & sys.modules.keys())
    """
    assert script(source, trained, files / "duck-test" / "0.png").endswith("imported:\n")


def test_the_manuals_examples_run(tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs" / "python.md").read_text()
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    assert capsys.readouterr().out.startswith("duck ")
    assert viewsphere.load("toys.vsm").objects == ["duck", "robot", "plane"]
