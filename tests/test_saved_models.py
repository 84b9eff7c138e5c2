"""Models that earlier releases wrote must open whole, and answer as they did."""

import json
from pathlib import Path

import pytest

import viewsphere
from viewsphere.geometry.poses import rotation_angle

FIXTURES = Path(__file__).parent / "fixtures"
MODELS = sorted(FIXTURES.glob("*.vsm"))


def test_each_method_has_a_fixture_of_the_first_format():
    assert {"auto-1", "paper-1"} <= {path.stem for path in MODELS}


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_a_saved_model_opens_and_answers_as_it_did(path):
    model, record = viewsphere.load(path), json.loads(path.with_suffix(".json").read_text("utf-8"))
    for name, facts in record["info"]["objects"].items():
        assert facts.items() <= model.info()["objects"][name].items()
    for case in record["cases"]:
        found, then = model.predict(FIXTURES / case["picture"], **case["options"]), case["answer"]
        assert found.object == then["object"]
        assert found.confidence == pytest.approx(then["confidence"], abs=0.1)
        if then["object_to_camera"] is None:
            assert found.object_to_camera is None
        else:
            assert rotation_angle(found.object_to_camera.rotation, then["object_to_camera"]["rotation"]) < 1
            assert found.radius == pytest.approx(then["radius"], rel=0.3)


def test_a_saved_model_can_still_be_extended(tmp_path):
    model = viewsphere.load(FIXTURES / "auto-1.vsm")
    model.add(viewsphere.Views([FIXTURES / "snail.png"], objects="snail"))
    model.add(viewsphere.Views([FIXTURES / "robot.png"], objects="robot"))
    model.save(tmp_path / "new.vsm")
    model = viewsphere.load(tmp_path / "new.vsm")
    assert [model.predict(FIXTURES / f"{name}.png").object for name in model.objects] == model.objects
