"""Catalogues and test pictures for `fit_evidence`. None of them is held aside by the benchmarks."""

import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from benchmarks import data, foreign, generated, scenes, splits
from benchmarks.cad import trials
from benchmarks.data import Pictures
from viewsphere import demo
from viewsphere.geometry.sphere import spread_poses
from viewsphere.rendering import Renderer, load_mesh

TOYS = ("spot", "lion", "figure")
RANDOM = np.random.default_rng(0)


def some(pictures, count):
    return pictures[RANDOM.choice(len(pictures), min(count, len(pictures)), replace=False)]


def in_frames(pictures, *, rolled=True):
    """Pictures on a plain background, moved about in a larger frame of that colour."""
    opaque = np.concatenate([pictures.images, np.full_like(pictures.images[..., :1], 255)], axis=-1)
    colour = np.median(pictures.images[:, :, -1], axis=(0, 1))
    return pictures.showing(scenes.placed(opaque, RANDOM.integers(999), rolled=rolled, colour=colour)[0])


def conditions(test, count):
    """Mostly as trained, and some under each kind of change."""
    yield "plain", some(test, count)
    for change in (scenes.relit, scenes.gaussian, scenes.salt_and_pepper, scenes.occluded):
        few = some(test, count // (16 if change is scenes.occluded else 6))
        yield change.__name__, few.showing(change(few.images, RANDOM.integers(999)))
    yield "rolled", in_frames(some(test, count // 6))


def unlabelled(pictures):
    return replace(pictures, poses=np.full_like(pictures.poses, np.nan))


def turntables():
    colour = data.coil(range(1, 51))
    for look, photos in {"COIL": colour, "grey COIL": colour.showing(scenes.grey(colour.images))}.items():
        for views, angles in (
            (4, True),
            (8, True),
            (18, True),
            (18, True),
            (36, True),
            (4, False),
            (12, False),
        ):
            # Fewer objects are strangers than not, whatever the catalogue's size.
            for size, count in ((35, 600), (5, 96), (5, 96), (2, 48), (1, 48), (1, 48), (1, 48)):
                names = data.coil_names(RANDOM.permutation(50) + 1)
                known = np.isin(photos.objects, names[:size])
                seen = known & ((photos.poses[:, 0] - 5 * RANDOM.integers(2)) % (360 / views) == 0)
                test = data.join([some(photos[known & ~seen], count), some(photos[~known], count // 2)])
                kind = ("" if angles else " without angles") + (", many" if size > 5 else ", few")
                title = f"{look}, {views} views{kind}"
                yield title, photos[seen] if angles else unlabelled(photos[seen]), conditions(test, count)


def renders(names, make):
    """RGBA renders and their poses, as pictures on black and as frames of any colour."""
    layers, poses = (np.concatenate(part) for part in zip(*map(make, names), strict=True))
    plain = Pictures(data.on_black(layers), np.repeat(names, len(poses) // len(names)), poses)
    return plain, layers


def rendered_conditions(plain, layers, count):
    yield from conditions(plain, count)
    for rolled in (False, True):
        rows = RANDOM.choice(len(plain), count // 3, replace=False)
        yield "any background", plain[rows].showing(scenes.placed(layers[rows], count, rolled=rolled)[0])


def toys():
    rows = splits.unseen_rows()[::5]
    test = renders(TOYS, lambda name: (data.toy_renders(name)[rows], data.GRID[rows]))
    relit = data.join(map(foreign.views, TOYS))
    for views in (15, 30, 60, 145):
        for left_out in range(3):
            training = splits.toys(np.delete(TOYS, left_out), splits.training_rows(views, 7))
            yield (
                f"toys, {views} views",
                training,
                [*rendered_conditions(*test, 96), ("Mitsuba", some(relit, 48))],
            )
    everything, test = (
        renders(demo.TOYS, lambda name, x=x: demo.toy_views(name, x)) for x in ("train", "test")
    )
    for left_out in range(5):
        training = everything[0][~np.isin(everything[0].objects, (demo.TOYS * 2)[left_out : left_out + 2])]
        yield "demo toys", training if left_out else unlabelled(training), rendered_conditions(*test, 80)


def grey_parts():
    """Meshes without colour, so that only shape tells them apart."""
    with tempfile.TemporaryDirectory() as folder:
        paths = trials.without_colour(trials.linemod_meshes(), Path(folder))
        renderers = {path.stem: Renderer(load_mesh(path), 128) for path in paths}
    names = list(renderers)

    def seen_from(poses):
        return renders(names, lambda name: (np.stack([renderers[name].render(x) for x in poses]), poses))

    def ring(count, start=0):
        return np.array([(start + 360 * step / count, 25, 0) for step in range(count)])

    layouts = {
        "ring": (ring(37, 3), ring(4), ring(18)),
        "dome": (spread_poses(41, 3, 80), *map(spread_poses, (30, 60))),
    }
    for layout, (unseen, *choices) in layouts.items():
        test = seen_from(unseen)
        for poses in choices:
            training = seen_from(poses)[0]
            for _ in range(2):
                known = np.isin(training.objects, RANDOM.permutation(names)[:5])
                yield (
                    f"grey parts, {layout} of {len(poses)}",
                    training[known],
                    rendered_conditions(*test, 144),
                )


def vases():
    """A large family of similar things."""

    def seen_from(count, azimuths):
        pairs = [(number, azimuth) for number in range(count) for azimuth in azimuths]
        images = np.stack([generated.vase(5000 + number)(azimuth) for number, azimuth in pairs])
        return Pictures(
            images, np.array([f"vase{n}" for n, _ in pairs]), np.array([(x, 0.0, 0.0) for _, x in pairs])
        )

    training, test = seen_from(200, range(0, 360, 20)), seen_from(300, (33, 190))
    yield "vases", training, conditions(test, 300)
    training, test = (each.showing(scenes.grey(each.images)) for each in (training, test))
    yield "grey vases", training, conditions(test, 300)


def photos():
    names = [name for name in data.ETH_TOYS if name not in splits.ASIDE]
    for fold in range(10):
        training, test = splits.eth_split(names, fold % 5)
        yield "ETH-80", training[training.objects != names[fold % 4]], [("plain", test)] * 2
    grey = some(data.coil(range(1, 51)), 40)
    others = grey.showing(np.stack([cv2.resize(image, (480, 640)) for image in scenes.grey(grey.images)]))
    for views in (30, 60, 145):
        training, test = splits.dino_split(views, 11)
        few = some(test, 30)
        noisy = [
            ("gaussian", few.showing(scenes.gaussian(few.images))),
            ("relit", few.showing(scenes.relit(few.images))),
        ]
        yield "dino", training, [("plain", some(test, 90)), ("plain", others), *noisy]


def everything():
    """A title, the training views, and titled test pictures of which about a third show strangers."""
    for group in (turntables, toys, grey_parts, vases, photos):
        yield from group()
