"""The model file: safetensors, with a JSON description and a checksum over both."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from viewsphere.catalogue import Catalogue, find_method
from viewsphere.errors import ViewsphereError
from viewsphere.storage.outputs import HEAD_BYTES, check_output, replacing
from viewsphere.storage.packing import classes_within, pack, unpack

FORMAT_VERSION = 1
#: The header's only metadata key. With one key, equal models give equal bytes, and all begin alike.
_KEY = "viewsphere"
_SIGNATURE = f'{{"__metadata__":{{"{_KEY}":'.encode()


def check_model_path(path: Path) -> None:
    """Raise unless a model may be written here."""
    check_output(path, "model", _is_model)


def write_model(catalogue: Catalogue, path: Path) -> None:
    """Write atomically. Only a model, or an empty file, is ever replaced."""
    check_model_path(path)
    arrays: dict[str, np.ndarray] = {}
    document = {"version": FORMAT_VERSION, "method": catalogue.method, "model": pack(catalogue, arrays)}
    text = json.dumps(document, separators=(",", ":"))
    arrays["checksum"] = np.array([_checksum(text, arrays)], dtype=np.uint32)
    with replacing(path) as temporary:
        try:
            save_file(arrays, temporary, {_KEY: text})
        except SafetensorError as error:
            raise ViewsphereError(f"Cannot write {path}: {error}.") from error


def read_model(path: Path) -> Catalogue:
    """Read and verify. The result does not depend on the file afterwards."""
    require_model(path)
    damaged = ViewsphereError(f"{path} is damaged: it was cut short or altered. Restore it, or train again.")
    try:
        # safetensors checks the header's sizes against the file's before it allocates anything.
        with safe_open(path, "np", backend="pread") as file:
            text, arrays = file.metadata()[_KEY], file.get_tensors()
        document = json.loads(text)
        version, method = int(document["version"]), document["method"]
    except (SafetensorError, OSError, *_MALFORMED) as error:
        raise damaged from error
    if version > FORMAT_VERSION:
        raise ViewsphereError(
            f"{path} comes from a newer viewsphere: its format is version {version}, and this one reads "
            f"up to {FORMAT_VERSION}. Upgrade viewsphere."
        )
    stored = arrays.pop("checksum", np.empty(0))
    if stored.dtype != np.uint32 or stored.tolist() != [_checksum(text, arrays)]:
        raise damaged
    module = find_method(method)
    classes = classes_within(Catalogue, module.ENTRY, module.RECOGNISER)
    try:
        catalogue = unpack(document["model"], arrays, classes)
    except _MALFORMED as error:
        raise ViewsphereError(
            f"{path} holds parts that this viewsphere does not know. Train again."
        ) from error
    if not isinstance(catalogue, Catalogue):
        raise damaged
    return catalogue


def require_model(path: Path) -> None:
    """Raise unless a file is there and begins as a model does."""
    if path.exists() and not path.is_file():
        raise ViewsphereError(f"{path} is not a viewsphere model: it is not a file.")
    try:
        with path.open("rb") as file:
            head = file.read(HEAD_BYTES)
    except OSError as error:
        raise ViewsphereError(f"Cannot read the model {path}: {error.strerror}.") from error
    if not _is_model(head):
        raise ViewsphereError(f"{path} is not a viewsphere model.")


_MALFORMED = (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError)


def _is_model(head: bytes) -> bool:
    return head.startswith(_SIGNATURE, 8)


def _checksum(text: str, arrays: Mapping[str, np.ndarray]) -> int:
    """CRC-32 of the description, then of each array's name, type, shape and bytes."""
    total = zlib.crc32(text.encode())
    for key, array in sorted(arrays.items()):
        total = zlib.crc32(f"{key} {array.dtype.str} {array.shape}".encode(), total)
        # zlib takes an empty array's null pointer as a request to start again.
        total = zlib.crc32(array.data, total) if array.size else total
    return total
