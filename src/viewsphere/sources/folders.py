"""Folders of pictures whose labels are in the names."""

import re

from viewsphere.geometry.poses import Pose
from viewsphere.sources.labels import checked_pose, listed
from viewsphere.sources.paths import Masked, stem
from viewsphere.sources.views import Collection, Shot, View

_COIL = re.compile(r"(obj\d+)__(\d+)", re.IGNORECASE)
_VALUE = r"([+-]?\d+(?:[.,]\d+)?)"
_ANGLES = [
    re.compile(rf"(?<![^\W\d_])(?:{words})[_= ]?{_VALUE}", re.IGNORECASE)
    for words in ("azimuth|azim|az", "elevation|elev|el", "roll")
]
_DEGREES = re.compile(r"((?:(?<![^_ ])-)?\d+(?:[.,]\d+)?)[_ ]?(?:°|deg(?:rees)?(?![a-z]))", re.IGNORECASE)


def coil_objects(pictures: list[Masked]) -> set[str]:
    """The objects that the pictures' names give, if most are named in COIL's way."""
    names = [match[1].lower() for path, _ in pictures if (match := _COIL.fullmatch(stem(path)))]
    return set(names) if len(names) > len(pictures) / 2 else set()


def has_angles(path: str) -> bool:
    return _angles(stem(path))[0] is not None


def read_coil(pictures: list[Masked]) -> Collection:
    """Columbia's turntable sets: `obj<N>__<degrees>.png`."""
    collection, others = Collection(), []
    for path, mask in pictures:
        if match := _COIL.fullmatch(stem(path)):
            collection.add(
                View(Shot(path, name=path, mask=mask), match[1].lower(), Pose(int(match[2]) % 360.0))
            )
        else:
            others.append(path)
    if others:
        collection.notes.append(f"passed over {listed(others)}: not named obj<N>__<degrees> like the rest")
    return collection


def read_object(name: str, pictures: list[Masked]) -> Collection:
    """One object's pictures, with or without angles such as `az030_el15` in their names."""
    collection, azimuths = Collection(), []
    for path, mask in pictures:
        angles = _angles(stem(path))
        azimuths.append(angles[0])
        with collection.noting(path):
            pose = checked_pose(*(float(angle.replace(",", ".")) if angle else None for angle in angles))
            collection.add(View(Shot(path, name=path, mask=mask), name, pose))
    if len(azimuths) > 2 and all(azimuth and azimuth.startswith("-") for azimuth in azimuths):
        collection.notes.append(
            f"every azimuth of {name} was read as negative; if the hyphen is no minus, write az_030"
        )
    return collection


def _angles(name: str) -> list[str | None]:
    if coil := _COIL.fullmatch(name):
        return [coil[2], None, None]
    matches = [pattern.search(name) for pattern in _ANGLES]
    if not any(matches) and len(_DEGREES.findall(name)) == 1:
        matches[0] = _DEGREES.search(name)
    return [match[1] if match else None for match in matches]
