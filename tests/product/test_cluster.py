import json
import socket
import time

import pytest

distributed = pytest.importorskip("distributed")


@pytest.fixture
def cluster(start, tmp_path):
    """A scheduler and two single-threaded workers on loopback, started in another folder than the client."""
    home = tmp_path / "cluster"
    home.mkdir()
    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    common += ["--scheduler-file", home / "scheduler.json"]
    scheduler = start("-m", "distributed.cli.dask_scheduler", "--port", "0", *common, cwd=home)
    options = ["--nthreads", "1", "--no-nanny", "--local-directory", home]
    workers = [start("-m", "distributed.cli.dask_worker", *options, *common, cwd=home) for _ in range(2)]
    with distributed.Client(scheduler_file=str(home / "scheduler.json"), set_as_default=False) as client:
        client.wait_for_workers(2, timeout=200)
        yield client, scheduler, workers


def test_a_cluster_gives_the_same_results_and_outlives_a_worker_but_not_its_scheduler(
    cluster, command, start, files, trained, model, tmp_path, monkeypatch
):
    client, scheduler, workers = cluster
    address = client.scheduler.address
    monkeypatch.chdir(files)
    for name, flags in (("here", []), ("there", ["--scheduler", address])):
        assert command("train", "duck.csv", "robot.csv", "-o", tmp_path / name, *flags).status == 0
    assert (tmp_path / "here").read_bytes() == (tmp_path / "there").read_bytes()

    def executed():
        return list(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    before = executed()
    pictures = [f"robot-test/{number % 16}.png" for number in range(800)]
    options = ["--format", "jsonl", "--scheduler", address]
    process = start("-m", "viewsphere", "predict", trained, *pictures, *options, cwd=files)
    # The command cannot run far ahead of this reader, so the kill falls in the middle of its work.
    lines = [process.stdout.readline() for _ in range(40)]
    assert all(now > then for now, then in zip(executed(), before, strict=True))
    assert process.poll() is None
    workers[0].kill()
    lines += process.stdout.readlines()
    assert process.wait() == 0
    answers = [json.loads(line) for line in lines]
    assert [answer["image"] for answer in answers] == pictures
    expected = {picture: model.predict(picture) for picture in pictures[:16]}
    for answer in answers:
        assert answer["object"] == expected[answer["image"]].object
        assert answer["azimuth"] == pytest.approx(expected[answer["image"]].azimuth, abs=0.01)

    while len(client.nthreads()) > 1:
        time.sleep(0.01)
    [plugins] = client.run(lambda dask_worker: list(dask_worker.plugins)).values()
    assert not [name for name in plugins if name.startswith("viewsphere")]

    client.close()
    process = start("-m", "viewsphere", "predict", trained, *["duck"] * 200, *options, cwd=files)
    assert process.stdout.readline()
    scheduler.kill()
    _, err = process.communicate(timeout=200)
    assert (process.returncode, err) == (2, f"error: Lost the connection to the scheduler at {address}.\n")


def test_a_scheduler_that_does_not_answer_is_reported(command, trained, files, monkeypatch):
    monkeypatch.setattr("viewsphere.parallel.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        done = command(
            "predict", trained, files / "duck", "--scheduler", f"127.0.0.1:{ours.getsockname()[1]}"
        )
    assert (done.status, done.out) == (2, "")
    assert "Cannot reach a dask scheduler" in done.err
