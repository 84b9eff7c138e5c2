"""Pools are started from scripts: how they start depends on the process's threads and its main module."""

import os
import signal
import sys
import time

import psutil
import pytest

from viewsphere.parallel import Workers

pytestmark = pytest.mark.skipif(
    Workers().cores() < 2 or os.name != "posix", reason="needs two cores and signals"
)

PRELUDE = """
import itertools, multiprocessing, os, queue, sys, threading, time
import viewsphere.parallel
from viewsphere.parallel import Workers

viewsphere.parallel.FORK_SECONDS = viewsphere.parallel.SPAWN_SECONDS = 0.02
ME = os.getpid()
if sys.argv[1:] == ["spawn"]:
    threading.Thread(target=threading.Event().wait, daemon=True).start()

def slow(item):
    time.sleep(0.002)
    return item, os.getpid()
"""
both_ways = pytest.mark.parametrize("way", ["fork", "spawn"])


@both_ways
def test_a_long_stream_is_shared_out_in_order_and_the_script_runs_once(script, way):
    source = """
print("started", flush=True)
read = 0
def endless():
    global read
    for read in itertools.count():
        yield read
answers = Workers(2).map(slow, endless())
assert read == 0
workers = set()
for expected, (item, worker) in enumerate(answers):
    assert item == expected and read - item < 1000
    workers.add(worker)
    if len(workers) == 3 and item > 1100:
        break
answers.close()
assert not multiprocessing.active_children()
"""
    assert script(PRELUDE + source, way) == "started\n"


def test_short_slow_or_single_job_inputs_start_no_workers(script):
    source = """
viewsphere.parallel.FORK_SECONDS = viewsphere.parallel.SPAWN_SECONDS = 0.5
def camera():
    for number in range(30):
        time.sleep(0.02)
        yield number
cases = [(2, range(3)), (2, camera()), (1, range(300))]
print({worker for jobs, items in cases for _, worker in Workers(jobs).map(slow, items)} == {ME})
"""
    assert script(PRELUDE + source) == "True\n"


def test_a_source_that_waits_for_each_answer_is_not_held_up_for_a_chunk(script):
    source = """
requests = queue.Queue()
requests.put(0)
for item, worker in Workers(2).map(slow, iter(requests.get, 60)):
    requests.put(item + 1)
print(item, worker != ME)
"""
    assert script(PRELUDE + source) == "59 True\n"


def test_reused_buffers_unpicklable_items_and_a_failing_source(script):
    source = """
def read(item):
    return slow("lock" if hasattr(item, "acquire") else item[0])
def frames():
    buffer = [0]
    for buffer[0] in range(100):
        yield threading.Lock() if buffer[0] == 70 else buffer
    raise OSError("unplugged")
seen = []
try:
    for item, worker in Workers(2).map(read, frames()):
        seen.append(item)
except OSError as error:
    print(error, seen == [*range(70), "lock", *range(71, 100)], worker != ME)
"""
    assert script(PRELUDE + source) == "unplugged True True\n"


@pytest.mark.skipif(sys.platform != "linux", reason="loky reports the death too")
def test_a_dead_worker_is_reported(script):
    source = """
try:
    list(Workers(2).map(os._exit, [1, 1], seconds_each=9))
except viewsphere.ViewsphereError as error:
    print(error)
"""
    assert "A worker process died" in script(PRELUDE + source)


@both_ways
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_busy_workers_end_with_their_parent(start, way, ending):
    source = """
def forever(item):
    os.write(1, b"%d\\n" % os.getpid())
    time.sleep(600)
try:
    list(Workers(2).map(forever, [1, 2, 3, 4], seconds_each=9))
except KeyboardInterrupt:
    pass
"""
    process = start("-c", PRELUDE + source, way)
    workers = [psutil.Process(int(process.stdout.readline())) for _ in range(2)]
    process.send_signal(ending)
    # The pipes close only when every process that inherited them has gone.
    _, err = process.communicate(timeout=100)
    assert ending == signal.SIGKILL or err == ""
    while any(map(is_working, workers)):
        time.sleep(0.01)


def is_working(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@both_ways
def test_models_and_answers_do_not_depend_on_the_jobs(script, files, tmp_path, way):
    source = f"""
sources = [{str(files / "duck.csv")!r}, {str(files / "robot.csv")!r}]
pictures = [{str(files / "duck-test")!r} + f"/{{number % 17}}.png" for number in range(120)]
results = []
for jobs in (1, 2):
    model = viewsphere.train(*sources, jobs=jobs)
    model.save({str(tmp_path)!r} + f"/{{jobs}}.vsm")
    results.append(list(model.predict_many(pictures, jobs=jobs)))
assert [answer.image for answer in results[1]] == pictures
for alone, shared in zip(*results, strict=True):
    assert (alone.object, alone.error) == (shared.object, shared.error)
    assert alone.object is None or abs(alone.azimuth - shared.azimuth) < 0.01
print(sum(answer.error is not None for answer in results[1]))
"""
    assert script(PRELUDE + source, way) == "7\n"
    assert (tmp_path / "1.vsm").read_bytes() == (tmp_path / "2.vsm").read_bytes()
