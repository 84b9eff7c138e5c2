"""Trees of dataclasses to JSON and arrays, and back, without pickle.

Numbers, text, `None` and lists stand for themselves. Anything else becomes a JSON object with one key, which
names its kind. Unpacking builds only the classes that it is given and those that their fields' types name.
"""

import dataclasses
import typing
from collections.abc import Mapping
from typing import Any

import numpy as np

_SCALARS = {np.dtype(code).name: np.dtype(code).type for code in "?bBhHiIqQefd"}


def pack(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """The JSON form of a value. Its arrays are put in `arrays`, by number."""
    if isinstance(value, np.ndarray):
        key = str(len(arrays))
        # safetensors writes an array's memory as it lies, whatever its strides.
        arrays[key] = np.asarray(value, order="C")
        return {"array": key}
    if isinstance(value, np.generic) and value.dtype.name in _SCALARS:
        # Unlike a Python number, it decides the precision of the arithmetic that it takes part in.
        return {"scalar": [value.dtype.name, value.item()]}
    if value is None or isinstance(value, str | int | float):
        return value
    if names := _field_names(type(value)):
        return {type(value).__name__: {name: pack(getattr(value, name), arrays) for name in names}}
    if isinstance(value, Mapping):
        return {"dict": [[pack(key, arrays), pack(item, arrays)] for key, item in value.items()]}
    if isinstance(value, list | tuple):
        items = [pack(item, arrays) for item in value]
        return items if isinstance(value, list) else {"tuple": items}
    raise TypeError(f"A model cannot hold a {type(value).__name__}.")


def unpack(node: Any, arrays: Mapping[str, np.ndarray], classes: Mapping[str, type]) -> Any:
    """The inverse of `pack`. A malformed tree raises `LookupError`, `TypeError` or `ValueError`."""
    if type(node) is list:
        return [unpack(item, arrays, classes) for item in node]
    if type(node) is not dict:
        return node
    ((kind, content),) = node.items()
    match kind:
        case "array":
            return arrays[content]
        case "scalar":
            dtype, number = content
            return _SCALARS[dtype](number)
        case "tuple":
            return tuple(unpack(content, arrays, classes))
        case "dict":
            return dict(unpack(content, arrays, classes))
    return classes[kind](**{name: unpack(item, arrays, classes) for name, item in dict(content).items()})


def classes_within(*roots: Any) -> dict[str, type]:
    """By name, the dataclasses and named tuples that these types and their fields are declared to hold."""
    found: dict[str, type] = {}
    waiting = list(roots)
    while waiting:
        hint = waiting.pop()
        waiting += typing.get_args(hint)
        if not (isinstance(hint, type) and _field_names(hint)):
            continue
        if hint.__name__ not in found:
            found[hint.__name__] = hint
            waiting += typing.get_type_hints(hint).values()
        elif found[hint.__name__] is not hint:
            raise TypeError(f"A model cannot hold two classes named {hint.__name__}.")
    return found


def _field_names(kind: type) -> list[str]:
    """What a record's constructor takes, which leaves out whatever it caches. Empty for other types."""
    if dataclasses.is_dataclass(kind):
        return [field.name for field in dataclasses.fields(kind) if field.init]
    return list(getattr(kind, "_fields", ()))
