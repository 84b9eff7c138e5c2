import json
import os
import signal
import stat
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from safetensors import safe_open
from safetensors.numpy import save_file

import viewsphere
from viewsphere.geometry.poses import Pose
from viewsphere.storage import model_file
from viewsphere.storage.outputs import locked
from viewsphere.storage.packing import classes_within, pack, unpack


@dataclass(frozen=True)
class Leaf:
    weights: np.ndarray
    pose: Pose | None = None
    size: int = field(init=False, default=0)

    @cached_property
    def doubled(self):
        return 2 * self.weights


@dataclass(frozen=True)
class Tree:
    leaves: dict[str, list[Leaf | None]]


def round_trip(value):
    stored = {}
    text = json.dumps(pack(value, stored))
    assert all(array.flags.c_contiguous for array in stored.values())
    return unpack(json.loads(text), stored, classes_within(Tree)), stored


keys = st.text(max_size=5) | st.sampled_from(["array", "dict", "Leaf"]) | st.integers()
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.floats(width=32).map(np.float32),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(keys, inner),
    max_leaves=8,
)


@given(values)
def test_values_come_back_with_their_types(value):
    assert repr(round_trip(value)[0]) == repr(value)


@given(
    arrays.arrays(st.sampled_from(["u1", "f2", "f4", "i8", "?"]), arrays.array_shapes(min_dims=0, min_side=0))
)
def test_transposed_arrays_come_back(array):
    np.testing.assert_array_equal(round_trip(array.T)[0], array.T, strict=True)


def test_records_are_rebuilt_without_what_they_cache():
    leaf = Leaf(np.arange(3), Pose(1, 2, 3))
    assert leaf.doubled.sum() == 6
    tree, stored = round_trip(Tree({"a": [leaf, None]}))
    assert len(stored) == 1
    assert tree.leaves["a"][0].pose.elevation == 2
    assert tree.leaves["a"][1] is None


def test_only_declared_classes_are_built():
    with pytest.raises(LookupError):
        unpack({"Path": {}}, {}, classes_within(Tree))
    with pytest.raises(TypeError, match="cannot hold"):
        pack(Path(), {})


def test_a_loaded_model_answers_as_the_trained_one_did(views_of, files, tmp_path):
    name = '__metadata__ "ü"/鴨'
    fresh = viewsphere.train(views_of("duck", 4, name=name), views_of("robot", 4), jobs=1)
    fresh.save(tmp_path / "new" / "m.vsm")
    loaded = viewsphere.load(tmp_path / "new" / "m.vsm")
    (tmp_path / "new" / "m.vsm").write_bytes(b"")
    picture = files / "duck-test" / "3.png"
    assert loaded.predict(picture).nearest == name
    assert loaded.predict(picture) == fresh.predict(picture)
    assert loaded.info() == fresh.info()


def test_saving_again_gives_the_same_bytes(model, trained, files, tmp_path):
    model.predict(files / "duck-test" / "0.png")
    model.save(tmp_path / "again.vsm")
    assert (tmp_path / "again.vsm").read_bytes() == trained.read_bytes()


def test_a_changed_bit_or_a_cut_anywhere_is_refused(trained, tmp_path):
    whole = trained.read_bytes()
    header = 8 + int.from_bytes(whole[:8], "little")
    random = np.random.default_rng(0)
    places = [*range(9), *random.integers(header, size=80), *random.integers(header, len(whole), 20), -1]
    for place in places:
        altered = bytearray(whole)
        altered[place] ^= 1
        for content in (altered, whole[:place]):
            (tmp_path / "bad.vsm").write_bytes(content)
            with pytest.raises(
                viewsphere.ViewsphereError, match=r"bad\.vsm is (damaged|not a viewsphere model)"
            ):
                viewsphere.load(tmp_path / "bad.vsm")


def test_a_header_cannot_claim_more_than_the_file_holds(tmp_path):
    huge = {"dtype": "U8", "shape": [2**45], "data_offsets": [0, 2**45]}
    header = json.dumps({"__metadata__": {"viewsphere": "{}"}, "0": huge}, separators=(",", ":")).encode()
    for length in (len(header), 2**60):
        (tmp_path / "m.vsm").write_bytes(length.to_bytes(8, "little") + header)
        with pytest.raises(viewsphere.ViewsphereError, match="damaged"):
            viewsphere.load(tmp_path / "m.vsm")


def test_a_newer_file_asks_for_an_upgrade(model, tmp_path, monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(model_file, "FORMAT_VERSION", model_file.FORMAT_VERSION + 1)
        model.save(tmp_path / "m.vsm")
    with pytest.raises(ValueError, match="newer viewsphere"):
        viewsphere.load(tmp_path / "m.vsm")


def test_foreign_files_are_neither_read_nor_replaced(model, tmp_path):
    save_file({"weights": np.ones(3)}, tmp_path / "net.safetensors", {"format": "pt"})
    (tmp_path / "notes.txt").write_text("mine")
    for path in list(tmp_path.iterdir()):
        before = path.read_bytes()
        for action in (viewsphere.load, model.save):
            with pytest.raises(ValueError, match="not a viewsphere model"):
                action(path)
        assert path.read_bytes() == before
    with pytest.raises(ValueError, match="No such file"):
        viewsphere.load(tmp_path / "absent.vsm")
    with pytest.raises(ValueError, match="is a folder"):
        model.save(tmp_path)
    with pytest.raises(ValueError, match="is a file, not a folder"):
        model.save(tmp_path / "notes.txt" / "m.vsm")


def test_any_safetensors_reader_can_open_it(trained):
    with safe_open(trained, "np") as file:
        assert json.loads(file.metadata()["viewsphere"])["version"] == model_file.FORMAT_VERSION


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_saving_keeps_a_link_and_the_permissions(model, tmp_path):
    (tmp_path / "plain").touch()
    model.save(tmp_path / "real.vsm")
    assert (tmp_path / "real.vsm").stat().st_mode == (tmp_path / "plain").stat().st_mode
    (tmp_path / "real.vsm").chmod(0o640)
    (tmp_path / "link.vsm").symlink_to("real.vsm")
    model.save(tmp_path / "link.vsm")
    assert (tmp_path / "link.vsm").is_symlink()
    assert stat.S_IMODE((tmp_path / "real.vsm").stat().st_mode) == 0o640
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on file sizes")
@pytest.mark.parametrize("killed", [True, False], ids=["killed", "disk full"])
def test_a_train_that_ends_while_writing_leaves_the_old_file(start, files, model_path, trained, killed):
    # Past the limit the system kills the writer, or, if that signal is ignored, fails its write.
    source = f"""
import resource, signal, sys
from viewsphere.cli import main
sys.dont_write_bytecode = True
signal.signal(signal.SIGXFSZ, signal.{"SIG_DFL" if killed else "SIG_IGN"})
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
main()"""
    process = start("-c", source, "train", files / "tugboat.csv", "-o", model_path)
    _, err = process.communicate()
    assert process.returncode == (-signal.SIGXFSZ if killed else 2)
    assert killed or "Cannot write" in err
    assert Path(model_path).read_bytes() == trained.read_bytes()
    viewsphere.load(model_path).save(model_path)


def test_the_lock_admits_one_at_a_time_and_leaves_no_file(tmp_path):
    counter = tmp_path / "counter"
    counter.write_text("0")

    def count(_):
        with locked(counter):
            value = int(counter.read_text())
            time.sleep(0.001)
            counter.write_text(str(value + 1))

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(count, range(120)))
    assert counter.read_text() == "120"
    assert os.name != "posix" or os.listdir(tmp_path) == ["counter"]
