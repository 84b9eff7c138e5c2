"""The benchmarks' splits, test pictures and scores are what their protocols say."""

import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from benchmarks import data, generated, scenes, scoring, splits, suite, timing, trust
from benchmarks.data import GRID, Pictures
from benchmarks.peers import shallow
from viewsphere.geometry.poses import angle_between, directions


def labelled(objects, azimuths):
    poses = np.column_stack([azimuths, np.zeros((len(azimuths), 2))])
    return Pictures(np.zeros((len(poses), 4, 4, 3), np.uint8), np.array(objects), poses)


def bar():
    """An upright RGBA bar of 20 x 80 pixels, with a red top half and a blue bottom half."""
    render = np.zeros((128, 128, 4), np.uint8)
    render[24:64, 54:74], render[64:104, 54:74] = (255, 0, 0, 255), (0, 0, 255, 255)
    return render


def test_unseen_views_are_distinct_equal_in_area_and_never_trained_on():
    unseen = splits.unseen_rows()
    assert len(set(unseen)) == 600
    # Half of a hemisphere's area lies above 30 degrees.
    assert np.mean(GRID[unseen, 1] > 30) == pytest.approx(0.5, abs=0.03)
    for spread in (True, False):
        training = splits.training_rows(145, 1, spread=spread)
        assert len(set(training) - set(unseen)) == 145


def test_spread_draws_are_seeded_and_leave_no_close_pairs():
    first, again, other = (splits.training_rows(30, seed) for seed in (0, 0, 1))
    assert (first == again).all() and set(first) != set(other)
    assert np.degrees(pdist(directions(GRID[first])).min()) > 18


@pytest.mark.parametrize("count", [4, 8, 18, 36])
def test_a_ring_split_takes_even_steps_and_tests_on_the_rest(count):
    training, test = splits.ring_split(labelled(["a"] * 72, np.arange(0, 360, 5)), count, start=5)
    assert training.poses[:, 0].tolist() == list(range(5, 360, 360 // count))
    assert sorted([*training.poses[:, 0], *test.poses[:, 0]]) == list(range(0, 360, 5))


def test_real_splits_have_their_stated_sizes(real_data, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    folds = [splits.eth_split(["car1"], fold) for fold in range(5)]
    assert {(len(training), len(test)) for training, test in folds} == {(33, 8)}
    assert len({tuple(pose) for _, test in folds for pose in test.poses}) == 40


def test_noise_has_the_papers_strength_and_is_the_same_in_each_channel():
    plain = np.full((4, 128, 128, 3), 128, np.uint8)
    smooth, impulses = scenes.gaussian(plain), scenes.salt_and_pepper(plain)
    assert np.var(smooth / 255) == pytest.approx(0.01, rel=0.03)
    assert [np.mean(impulses == level) for level in (0, 255)] == pytest.approx([0.025, 0.025], rel=0.1)
    assert not np.ptp(smooth, axis=-1).any() and not np.ptp(impulses, axis=-1).any()
    assert scenes.gaussian(np.zeros_like(plain)).max() < 160, "clipped, not wrapped round"
    assert (plain == 128).all()


def test_relighting_spans_its_gains():
    gains = scenes.relit(np.full((2000, 1, 1, 3), 150, np.uint8))[:, 0, 0] / 150
    assert (gains.min(), gains.max()) == pytest.approx((0.7 * 0.9, 1.2 * 1.1), abs=0.02)
    assert (gains.max(axis=1) / gains.min(axis=1)).max() == pytest.approx(1.1 / 0.9, abs=0.02)


def test_the_square_has_its_size_and_lies_over_the_object():
    plain = np.stack([data.on_black(bar())] * 20)
    changed = (scenes.occluded(plain) != plain).any(axis=-1)
    assert (changed.sum(axis=(1, 2)) == 24 * 24).all()
    assert (changed & plain.any(axis=-1)).sum(axis=(1, 2)).min() >= 12 * 12


def test_placing_keeps_the_whole_object_and_turns_it_counter_clockwise():
    frames, rolls = scenes.placed(np.stack([bar()] * 40), rolled=True, colour=np.zeros(3))
    assert frames.shape == (40, 480, 640, 3)
    scales = np.sqrt(frames.sum(axis=(1, 2, 3)) / 255 / (20 * 80))
    assert 0.69 < scales.min() < 0.9 and 1.8 < scales.max() < 2.01
    for frame, roll, scale in zip(frames, rolls, scales, strict=True):
        red, blue = (np.argwhere(frame[..., channel] > 127).mean(axis=0) for channel in (0, 2))
        up_and_left = 40 * scale * np.array([np.cos(np.radians(roll)), np.sin(np.radians(roll))])
        assert blue - red == pytest.approx(up_and_left, abs=1)


@pytest.mark.parametrize("seed", range(5))
def test_a_crowd_stays_within_boxes_that_do_not_overlap(seed):
    frame, boxes = scenes.crowd([bar()] * 5, seed)
    covered = np.zeros(frame.shape[:2], int)
    for x, y, width, height in boxes:
        covered[y : y + height, x : x + width] += 1
    assert len(boxes) == 5 and covered.max() == 1
    assert (frame[covered == 0] == frame[0, 0]).all()


def test_one_label_in_twenty_is_spoilt_by_at_least_90_degrees():
    clean = labelled(["a"] * 60, np.arange(0, 360, 6))
    spoilt, wrong = trust.mislabel(clean)
    gaps = angle_between(directions(spoilt.poses), directions(clean.poses))
    assert wrong.sum() == 3 and gaps[wrong].min() >= 90 and not gaps[~wrong].any()


def test_a_wrong_name_or_a_missing_pose_counts_as_90_degrees():
    poses = np.array([[358, 0, 0], [0, 0, 0], [np.nan] * 3])
    found = scoring.score(labelled(["a"] * 3, [1, 0, 0]), np.array(["a", "b", "a"]), np.ones(3), poses)
    assert found.errors == pytest.approx([3, 90, 90])


def test_calibration_error_does_not_let_doubt_cancel_overconfidence():
    test = labelled(["a"] * 4, [0] * 4)
    found = scoring.score(test, np.array(list("abaa")), np.array([1.0, 1.0, 0.5, 0.5]), test.poses)
    assert scoring.calibration_error(found) == pytest.approx(0.5)


def test_the_pixel_peer_learns_an_easy_turntable():
    azimuths = np.arange(0, 360, 5)
    images = np.array([[vase(azimuth) for azimuth in azimuths] for vase in map(generated.vase, (0, 1))])
    pictures = labelled(np.repeat(["a", "b"], 72), np.tile(azimuths, 2)).showing(np.concatenate(images))
    training, test = splits.ring_split(pictures, 36)
    found = shallow.on_pixels(training)(test)
    assert scoring.accuracy(found) == 100 and scoring.mean_error(found) < 2


def test_rows_show_misses_and_leave_out_empty_columns():
    rows = [suite.Row("near", 1.5, "°", suite.at_most(1.5)), suite.Row("equal", 2, "", suite.under(2))]
    assert suite.markdown([*rows, suite.Row("unmeasured", np.nan, "", suite.at_least(1))]).splitlines() == [
        "| case | measured | target | met |",
        "| --- | --- | --- | --- |",
        "| near | 1.5° | ≤ 1.5° | yes |",
        "| equal | 2 | < 2 | **no** |",
        "| unmeasured | nan | ≥ 1 | **no** |",
    ]


def test_writing_replaces_only_the_suites_own_block():
    page = "a\n<!-- benchmarks x -->\n{}\n<!-- end x -->\n<!-- benchmarks y -->\nkept\n<!-- end y -->\n"
    assert suite.replace_block(page.format("old"), "x", "new") == page.format("new")
    with pytest.raises(ValueError, match="benchmarks z"):
        suite.replace_block(page, "z", "new")


def test_missing_data_is_named(tmp_path, monkeypatch, pytestconfig):
    monkeypatch.setenv("VIEWSPHERE_DATA", str(tmp_path))
    command = [sys.executable, "-m", "benchmarks", "formats"]
    result = subprocess.run(command, capture_output=True, text=True, cwd=pytestconfig.rootpath)
    assert result.returncode == 1 and not result.stdout
    assert "VIEWSPHERE_DATA to a folder that holds nerf-mic" in result.stderr


def test_memory_includes_child_processes(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    child = "import time; held = b'x' * 200_000_000; time.sleep(0.5)"
    process = timing.python(f"import subprocess, sys; subprocess.run([sys.executable, '-c', {child!r}])")
    assert 0.2 < process.gigabytes < 0.3
