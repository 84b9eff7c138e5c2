import csv
import shutil
import subprocess
import sys
import textwrap
from types import SimpleNamespace

import pytest
from PIL import Image

import viewsphere
from viewsphere.cli import run
from viewsphere.demo import toy_views


@pytest.fixture(scope="session")
def views_of():
    """Every `step`-th training view of a toy, optionally under another name."""

    def views(toy, step=2, start=0, name=None):
        pictures, poses = (part[start::step] for part in toy_views(toy))
        return viewsphere.Views(pictures, objects=name or toy, azimuth=poses[:, 0], elevation=poses[:, 1])

    return views


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    """Toys on disk: `<toy>.csv` and `<toy>/` hold 30 training views, and `<toy>-test...` 16 unseen ones."""
    folder = tmp_path_factory.mktemp("toys")
    for toy in ("duck", "robot", "tugboat"):
        for name, split, step in ((toy, "train", 2), (f"{toy}-test", "test", 1)):
            (folder / name).mkdir()
            rows = [["image", "object", "azimuth", "elevation"]]
            for index, (picture, pose) in enumerate(
                zip(*(x[::step] for x in toy_views(toy, split)), strict=True)
            ):
                Image.fromarray(picture).save(folder / name / f"{index}.png", compress_level=1)
                rows.append([f"{name}/{index}.png", toy, *pose[:2]])
            with (folder / f"{name}.csv").open("w", newline="") as file:
                csv.writer(file).writerows(rows)
    return folder


@pytest.fixture(scope="session")
def trained(files):
    """A model file of the duck and the robot, which no test may change."""
    viewsphere.train(files / "duck.csv", files / "robot.csv", jobs=1).save(files / "model.vsm")
    return files / "model.vsm"


@pytest.fixture
def model(trained):
    return viewsphere.load(trained)


@pytest.fixture
def model_path(trained, tmp_path):
    return shutil.copy(trained, tmp_path)


@pytest.fixture
def command(capsys):
    """Runs the command in this process."""

    def call(*arguments):
        try:
            status = run([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return call


@pytest.fixture
def start():
    """Starts Python in a process group of its own, and ends it with the test."""
    started = []

    def popen(*arguments, cwd=None):
        started.append(
            subprocess.Popen(
                [sys.executable, *map(str, arguments)],
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
                cwd=cwd,
                start_new_session=True,
            )
        )
        return started[-1]

    yield popen
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def script(start, tmp_path):
    """Runs a user's script, which has no `if __name__` guard, and returns what it printed."""

    def call(source, *arguments):
        (tmp_path / "script.py").write_text(textwrap.dedent(source))
        process = start(tmp_path / "script.py", *arguments)
        out, err = process.communicate(timeout=200)
        assert (process.returncode, err) == (0, "")
        return out

    return call
