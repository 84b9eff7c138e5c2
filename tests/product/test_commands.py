import csv
import io
import json
import os
import shutil
import signal
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import viewsphere
from viewsphere.cli.formats import BopResults, Spreadsheet
from viewsphere.cli.terminal import Table, plain
from viewsphere.methods.base import Diagnosis
from viewsphere.prediction import Prediction, Record

FIELDS = (
    "image frame time instance object nearest confidence azimuth elevation roll radius alternatives box "
    "object_to_camera error"
)
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals")


def lines(done):
    return [json.loads(line) for line in done.out.splitlines()]


def test_predict_answers_the_rest_in_order_and_says_so_in_its_status(command, trained, model, files):
    duck, robot = files / "duck-test" / "1.png", files / "robot-test" / "1.png"
    done = command("predict", trained, duck, "absent.png", "--format", "jsonl", robot)
    assert done.status == 1
    assert all(list(line) == FIELDS.split() for line in lines(done))
    assert lines(done)[::2] == [model.predict(duck).to_dict(), model.predict(robot).to_dict()]
    assert "absent.png" in lines(done)[1]["error"]
    assert "absent.png: no such file" in done.err
    assert command("predict", trained, duck).status == 0
    assert command("predict", trained, "absent.png").status == 2


def test_flags_reach_the_model(command, trained, model, files):
    picture = files / "tugboat-test" / "1.png"
    for flags, options in [
        (["--closed-set"], {"closed_set": True}),
        (["--min-confidence", "0"], {"min_confidence": 0}),
        (["--object", "duck", "--box", "-2,0,120,128"], {"object": "duck", "box": (-2, 0, 120, 128)}),
        (["--object", "duck", "--camera", "200,200,0,0"], {"object": "duck", "camera": (200, 200, 0, 0)}),
    ]:
        [line] = lines(command("predict", trained, picture, "--format", "jsonl", *flags))
        assert line == model.predict(picture, **options).to_dict() != model.predict(picture).to_dict()


def test_video_frames_are_numbered_timed_and_drawn(command, trained, files, tmp_path):
    video = cv2.VideoWriter(str(tmp_path / "clip.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 10, (128, 128))
    for number in range(3):
        video.write(cv2.imread(str(files / "duck-test" / f"{number}.png")))
    video.release()
    done = command("predict", trained, tmp_path / "clip.avi", "--format", "jsonl", "--draw", tmp_path / "out")
    assert [(line["frame"], round(line["time"], 3)) for line in lines(done)] == [(0, 0), (1, 0.1), (2, 0.2)]
    assert sorted(os.listdir(tmp_path / "out")) == [f"clip-00000{number}.jpg" for number in range(3)]


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "guess",
        "predict MODEL",
        "predict absent.vsm PICTURE",
        "predict PICTURE PICTURE",
        "predict MODEL PICTURE --box 1,2",
        "predict MODEL PICTURE --object cat",
        "predict MODEL PICTURE --jobs 0",
        "predict MODEL PICTURE --format bop",
        "predict MODEL PICTURE --draw PICTURE",
        "train TABLE -o new.vsm --symmetry duck",
        "train TABLE -o new.vsm --reverse",
        "train absent.csv -o new.vsm",
        "train TABLE -o TABLE",
        "evaluate MODEL TABLE --report MODEL",
        "evaluate MODEL absent.csv",
        "add absent.vsm TABLE",
        "remove MODEL cat",
        "render absent.stl -o new",
        "demo -o PICTURE",
    ],
)
def test_a_refusal_says_why_and_does_nothing(command, arguments, model_path, files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paths = {"MODEL": Path(model_path), "PICTURE": files / "duck" / "0.png", "TABLE": files / "duck.csv"}
    before = [path.read_bytes() for path in paths.values()]
    done = command(*(paths.get(word, word) for word in arguments.split()))
    assert (done.status, done.out) == (2, "")
    assert "error: " in done.err or "usage: " in done.err
    assert [path.read_bytes() for path in paths.values()] == before
    assert os.listdir() == ["model.vsm"]


def test_the_output_is_checked_before_the_sources_are_read(command, files):
    assert "is not a viewsphere model" in command("train", "absent.csv", "-o", files / "duck.csv").err


def test_train_and_info_show_what_training_found(command, files, tmp_path):
    done = command("train", files / "duck.csv", "-o", tmp_path / "m.vsm", "--symmetry", "duck=2")
    about = json.loads(command("info", tmp_path / "m.vsm", "--format", "json").out)["objects"]["duck"]
    assert (done.status, about["views"], about["symmetry"]) == (0, 30, 2)
    assert done.out.splitlines()[2].split() == ["duck", "30", f"{about['pose_error']:.2f}", "2", "-"]


def test_info_shows_suspects_symmetry_and_advice(command, model, tmp_path):
    found = Diagnosis(1.5, ["row 7 is 90 degrees off"], 0, [[120.2, 45.0]])
    model.entries["duck"] = replace(model.entries["duck"], diagnosis=found)
    model.save(tmp_path / "m.vsm")
    shown = command("info", tmp_path / "m.vsm").out
    assert all(part in shown for part in ("duck: row 7 is 90", "--symmetry duck=inf", "duck: 120/45"))


def test_angles_in_radians_are_pointed_out(command, files, tmp_path):
    rows = [f"{files}/duck/{number}.png,{number * np.pi / 4:.4f}" for number in range(8)]
    (tmp_path / "views.csv").write_text("\n".join(["image,azimuth", *rows]))
    assert "radians" in command("train", tmp_path / "views.csv", "-o", tmp_path / "m.vsm").err
    assert "radians" in command("info", tmp_path / "m.vsm").out


def test_evaluate_as_json_and_as_a_table(command, trained, model, files, tmp_path):
    table = files / "duck-test.csv"
    figures = json.loads(command("evaluate", trained, table, "--format", "json", "--closed-set").out)
    assert figures == model.evaluate(table, closed_set=True).to_dict()
    assert (figures["views"], figures["accuracy"], figures["posed"]) == (16, 1, 16)
    done = command("evaluate", trained, table, "--closed-set", "--report", tmp_path / "r.html")
    assert f"mean {figures['mean_error']:.2f}" in done.out
    assert "duck" in (tmp_path / "r.html").read_text()


def test_two_adds_at_once_lose_neither_change(start, command, model_path, files, tmp_path):
    for name in ("boat", "ship"):
        text = (files / "tugboat.csv").read_text().replace(",tugboat,", f",{name},")
        (tmp_path / f"{name}.csv").write_text(text.replace("tugboat/", f"{files}/tugboat/"))
    with viewsphere.edit(model_path) as model:
        adds = [start("-m", "viewsphere", "add", model_path, path) for path in tmp_path.glob("*.csv")]
        model.remove("robot")
    assert [process.wait() for process in adds] == [0, 0]
    assert command("remove", model_path, "duck").status == 0
    assert sorted(viewsphere.load(model_path).objects) == ["boat", "ship"]


def test_demo_prints_its_answers_and_the_path_of_its_report(command, tmp_path):
    done = command("demo", "-o", tmp_path)
    assert done.status == 0
    rows = [line.split() for line in done.out.splitlines() if ".png" in line]
    assert len(rows) == 12
    assert all(row[0].startswith(row[1]) for row in rows if not row[0].startswith("snail"))
    assert Path(done.out.splitlines()[-1].removeprefix("Report: ")).stat().st_size > 10_000


def test_render_writes_a_table_of_views(command, toy_meshes, tmp_path):
    done = command("render", toy_meshes["duck"], "-o", tmp_path, "--views", 4, "--size", 32, "--full-sphere")
    rows = list(csv.DictReader((tmp_path / "views.csv").read_text().splitlines()))
    assert (done.status, len(rows)) == (0, 4)
    assert float(rows[0]["elevation"]) < 0
    assert cv2.imread(str(tmp_path / rows[0]["image"]), cv2.IMREAD_UNCHANGED).shape == (32, 32, 4)


@posix
@pytest.mark.parametrize(("ending", "status"), [("closed pipe", 141), ("Ctrl-C", 130)])
def test_a_long_run_ends_quietly(start, trained, files, ending, status):
    process = start("-m", "viewsphere", "predict", trained, *[files / "duck"] * 2000, "--format", "jsonl")
    for _ in range(400):
        assert process.stdout.readline()
    if ending == "Ctrl-C":
        os.killpg(process.pid, signal.SIGINT)
        process.stdout.read()
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", status)


@posix
def test_a_file_name_that_is_no_text_is_still_answered(start, trained, files, tmp_path):
    shutil.copy(files / "duck" / "0.png", os.fsencode(tmp_path) + b"/caf\xe9\x1b[2J.png")
    out, err = start("-m", "viewsphere", "predict", trained, tmp_path, "--draw", tmp_path / "o").communicate()
    assert err == ""
    assert "caf\\udce9\\x1b[2J.png  duck" in out


@given(st.text())
def test_no_text_can_steer_a_terminal(text):
    shown = plain(text + "\x1b\u202e\n")
    assert shown.endswith("\\x1b\\u202e\\n")
    assert len(shown.splitlines()) == 1
    assert not any(ord(letter) < 32 or 127 <= ord(letter) < 160 for letter in shown)


def test_tables_line_up_and_keep_markup_as_text(capsys):
    Table("name", ">n").write([["[red]a", "1"], ["鴨鴨", "22"], ["e\u0301", "3"]])
    assert capsys.readouterr().out == "name     n\n------  --\n[red]a   1\n鴨鴨    22\ne\u0301        3\n"


def test_csv_keeps_text_as_text_and_numbers_as_numbers(capsys):
    transform = Record(rotation=np.eye(3).tolist(), translation=[1.0, 2.0, 3.0])
    answer = Prediction(
        "-ü;=2.png", object="=1+1", nearest='a,"b"', roll=-5.0, box=[1, 2, 3, 4], object_to_camera=transform
    )
    Spreadsheet().write([answer, Prediction("b.png", error="@bad")], None)
    text = capsys.readouterr().out
    assert text.startswith("\ufeff")
    row, failure = csv.DictReader(io.StringIO(text[1:]))
    assert (row["image"], row["object"], row["nearest"]) == ("'-ü;=2.png", "'=1+1", 'a,"b"')
    assert [row[key] for key in ("roll", "width", "r22", "tz", "error")] == ["-5.0", "3", "1.0", "3.0", ""]
    assert (failure["error"], failure["tz"]) == ("'@bad", "")


def test_bop_rows(capsys):
    transform = Record(rotation=[[0, 1, 0], [-1, 0, 0], [0, 0, 1]], translation=[1.5, 2, 900])
    answer = Prediction("a.png", object="obj_000012", confidence=0.75, object_to_camera=transform)
    writer = BopResults(["obj_000012"])
    writer.write([answer, Prediction("a.png", nearest="obj_000012")], (2, 17))
    header, row = capsys.readouterr().out.splitlines()
    assert header == "scene_id,im_id,obj_id,score,R,t,time"
    assert row == "2,17,12,0.75,0 1 0 -1 0 0 0 0 1,1.5 2 900,-1"
    with pytest.raises(ValueError, match="not in a BOP scene"):
        writer.write([answer], None)
    with pytest.raises(ValueError, match="needs a translation"):
        writer.write([replace(answer, object_to_camera=None)], (2, 17))
