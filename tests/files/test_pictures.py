"""Each way of saving one photo gives the same pixels, and each damaged one a clear error."""

import io
import pickle
import struct
import subprocess
import sys
import zlib

import cv2
import numpy as np
import pillow_heif
import png
import pytest
import tifffile
from PIL import Image, ImageOps

from viewsphere.errors import ViewsphereError
from viewsphere.geometry.camera import Box, Camera
from viewsphere.imaging.decode import open_picture
from viewsphere.imaging.levels import TooLargeError
from viewsphere.sources.views import Shot

ROWS, COLUMNS = np.mgrid[:40, :56]
PHOTO = np.dstack([ROWS * 6, COLUMNS * 4, 255 - 2 * ROWS - 3 * COLUMNS]).astype(np.uint8)
GREY = np.dstack([PHOTO[..., 2]] * 3)
INSIDE = (abs(ROWS - 20) < 9) & (abs(COLUMNS - 25) < 13)


def saved(image, format, **options):
    stream = io.BytesIO()
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(stream, format, **options)
    return stream.getvalue()


def pixels(image, **details):
    picture = Shot(image, **details).load()
    assert picture.pixels.dtype == np.uint8
    assert picture.pixels.flags.c_contiguous
    return picture.pixels.astype(int)


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def exif(orientation):
    tags = Image.Exif()
    tags[0x0112] = orientation
    return tags


@pytest.mark.parametrize(
    ("format", "options", "tolerance"),
    [
        ("PNG", {}, 0),
        ("BMP", {}, 0),
        ("PPM", {}, 0),
        ("TIFF", {"compression": "tiff_lzw"}, 0),
        ("WEBP", {"lossless": True}, 0),
        ("JPEG", {"quality": 98, "progressive": True}, 2),
        ("AVIF", {"quality": 98}, 2),
        ("GIF", {}, 6),
    ],
)
def test_formats_are_told_by_content(tmp_path, format, options, tolerance):
    path = tmp_path / "Größe 照片.JPG"
    path.write_bytes(saved(PHOTO, format, **options))
    assert np.abs(pixels(path) - PHOTO).mean() <= tolerance


@pytest.mark.parametrize("format", ["TIFF", "JPEG"])
def test_cmyk(format):
    assert np.abs(pixels(saved(Image.fromarray(PHOTO).convert("CMYK"), format)) - PHOTO).mean() < 2


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_exif_orientation(format, orientation):
    data = saved(PHOTO, format, exif=exif(orientation))
    expected = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(data))))
    assert expected.shape[0] == (56 if orientation > 4 else 40)
    upright_mask = np.ones(expected.shape[:2])
    own = Image.open(io.BytesIO(data))
    for image in (data, own, own, ImageOps.exif_transpose(Image.open(io.BytesIO(data)))):
        assert np.array_equal(pixels(image, mask=upright_mask), expected)


@pytest.mark.parametrize("orientation", [1, 6])
def test_heic_is_turned_once(orientation):
    stream = io.BytesIO()
    pillow_heif.from_bytes("RGB", (56, 40), PHOTO.tobytes()).save(stream, exif=exif(orientation).tobytes())
    expected = np.rot90(PHOTO, -1) if orientation == 6 else PHOTO
    assert np.abs(pixels(stream.getvalue(), mask=np.ones(expected.shape[:2])) - expected).mean() < 4


def test_heic_without_its_extra_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(ViewsphereError, match=r"pip install.*heic"):
        pixels(b"\0\0\0\x18ftypheic" + bytes(40))


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
@pytest.mark.parametrize("ending", [".png", ".tif", ".pnm"])
@pytest.mark.parametrize("photo", [PHOTO, GREY], ids=["colour", "grey"])
def test_sixteen_bits_of_which_only_some_are_used(photo, ending, bits):
    deep = np.round(photo * ((2**bits - 1) / 255)).astype(np.uint16)
    samples = deep[..., 0] if photo is GREY else deep[..., ::-1]
    assert np.array_equal(pixels(cv2.imencode(ending, samples)[1].tobytes()), photo)


def tiff(samples, **options):
    tifffile.imwrite(stream := io.BytesIO(), samples, **options)
    return stream.getvalue()


def test_the_meanings_that_a_deep_tiff_can_have():
    deep, half = PHOTO * np.uint16(257), np.full((40, 56), 0x8080, np.uint16)
    assert np.array_equal(pixels(tiff(deep >> 4, byteorder=">", tile=(16, 16), compression="zlib")), PHOTO)
    assert np.array_equal(pixels(tiff(~deep[..., 2], photometric="miniswhite")), GREY)
    assert np.array_equal(pixels(tiff(GREY[..., 0] * np.uint32(0x01010101))), GREY)
    assert np.array_equal(pixels(tiff(np.dstack([deep, half]), extrasamples=["unspecified"])), PHOTO)
    weighted = tiff(np.dstack([deep // 2, half]), extrasamples=["assocalpha"])
    assert np.abs(pixels(weighted) - PHOTO / 2).max() <= 1.5
    with pytest.raises(ViewsphereError, match="separate planes"):
        pixels(tiff(deep.transpose(2, 0, 1), photometric="rgb", planarconfig="separate"))


def test_a_stated_or_evident_depth_keeps_a_dark_picture_dark():
    dark = PHOTO // 20
    twelve = np.round(dark * (4095 / 255)).astype(">u2")
    assert np.array_equal(pixels(b"P6\n# camera\n56 40\n4095\n" + twelve.tobytes()), dark)
    assert np.array_equal(pixels(dark * np.uint16(257)), dark)


def test_sixteen_bit_colour_is_turned_too():
    plain = cv2.imencode(".png", PHOTO[..., ::-1] * np.uint16(16))[1].tobytes()
    tagged = plain[:33] + chunk(b"eXIf", exif(6).tobytes()[6:]) + plain[33:]
    assert np.array_equal(pixels(tagged), np.rot90(PHOTO, -1))

    tiff = cv2.imencode(".tif", PHOTO[..., ::-1] * np.uint16(16))[1].tobytes()
    # The planar configuration's tag holds its default, so it can make way for the orientation's.
    tagged = tiff.replace(struct.pack("<HHIH", 284, 3, 1, 1), struct.pack("<HHIH", 274, 3, 1, 6))
    assert np.array_equal(pixels(tagged), np.rot90(PHOTO, -1))


@pytest.mark.parametrize(
    "array",
    [
        PHOTO / 255,
        (PHOTO / 255).astype(np.float16),
        PHOTO.astype(np.float32),
        PHOTO.astype(np.int64),
        (PHOTO * np.uint16(257)).astype(">u2"),
        np.asfortranarray(PHOTO),
        np.dstack([PHOTO / 255, np.ones((40, 56))]),
        PHOTO.tolist(),
    ],
)
def test_arrays_of_any_dtype(array):
    assert np.array_equal(pixels(array), PHOTO)
    assert Shot(array).load().mask is None


def test_grey_and_boolean_arrays():
    assert np.array_equal(pixels(GREY[..., :1]), GREY)
    assert np.array_equal(pixels(INSIDE)[..., 1], INSIDE * 255)


def test_noise_past_the_ends_of_the_scale_is_clipped():
    assert pixels(np.array([[-0.3, 0.2, 1.4]]))[0, :, 0].tolist() == [0, 51, 255]


def test_a_clean_array_is_not_copied():
    assert Shot(PHOTO).load().pixels is PHOTO


@pytest.mark.parametrize("photo", [PHOTO, GREY[..., 0]], ids=["colour", "grey"])
def test_alpha_is_the_mask_and_hides_its_colour(photo):
    alpha = (INSIDE * np.where(ROWS > 20, 255, 128)).astype(np.uint8)
    stack = np.dstack([photo, alpha])
    for image in (stack, saved(stack, "PNG"), saved(stack, "TIFF"), Image.fromarray(stack)):
        picture = Shot(image).load()
        assert picture.premultiplied
        assert np.array_equal(picture.mask, alpha)
        assert np.abs(picture.pixels - np.atleast_3d(photo) * (alpha[..., None] / 255)).max() <= 0.5


def test_a_transparent_palette_entry_is_alpha():
    image = Image.fromarray(INSIDE.astype(np.uint8)).convert("P")
    image.putpalette([0, 255, 0, 200, 10, 20])
    picture = Shot(saved(image, "PNG", transparency=0)).load()
    assert np.array_equal(picture.pixels, INSIDE[..., None] * [200, 10, 20])


@pytest.mark.parametrize(
    "mask",
    [
        INSIDE,
        INSIDE * 0.25,
        saved(INSIDE, "PNG"),
        saved(INSIDE.astype(np.uint8), "PNG"),
        saved((INSIDE * np.where(ROWS > 20, 1, 60000)).astype(np.uint16), "PNG"),
        saved(INSIDE[..., None] * np.array([0, 0, 1], np.uint8), "PNG"),
        saved(INSIDE[..., None] * np.array([0, 0, 0, 255], np.uint8), "PNG"),
        saved(INSIDE * np.uint8(255), "JPEG"),
    ],
    ids=["bool", "float", "one bit", "ones", "labels", "blue", "alpha", "jpeg"],
)
def test_masks(mask):
    picture = Shot(PHOTO, mask=mask).load()
    assert np.array_equal(picture.mask, INSIDE * 255)
    assert np.array_equal(picture.pixels, PHOTO)


def test_an_empty_mask_comes_through():
    assert not Shot(PHOTO, mask=np.zeros((40, 56))).load().mask.any()


@pytest.fixture(scope="module")
def large():
    photo = np.zeros((1001, 4003, 3), np.uint8)
    photo[400:800, 2000:2400] = 200
    return photo


@pytest.mark.parametrize("format", [None, "JPEG", "BMP"])
def test_a_large_photo_is_reduced_with_its_box_and_camera(large, format):
    image = saved(large, format) if format else large
    shot = Shot(image, box=Box(2000, 400, 400, 400), camera=Camera(3000, 3000, 2199.5, 599.5))
    picture = shot.load()
    assert (picture.reduction, picture.pixels.shape) == (2, (500, 2001, 3))
    assert cv2.boundingRect(np.uint8(picture.pixels[..., 0] > 100)) == picture.box == (1000, 200, 200, 200)
    assert picture.camera == (1500, 1500, 1099.5, 299.5)
    assert Shot(image).load().pixels.shape == (250, 1000, 3)
    assert shot.load(full_size=True).pixels.shape == large.shape


def test_a_small_object_keeps_its_pixels(large):
    assert Shot(large, box=Box(2000, 400, 200, 100)).load().reduction == 1
    for shot in (Shot(large, mask=large[..., 0]), Shot(np.dstack([large, large[..., 0]]))):
        picture = shot.load()
        assert (picture.reduction, cv2.boundingRect(picture.mask)) == (2, (1000, 200, 200, 200))


@pytest.mark.parametrize(
    ("details", "cause"),
    [
        ({"image": np.full((9, 9), np.nan)}, "NaN"),
        ({"image": np.zeros((3, 20, 20))}, "shape"),
        ({"image": np.zeros((0, 20))}, "no pixels"),
        ({"image": PHOTO / 127.5 - 1}, "values from -1"),
        ({"image": None}, "NoneType"),
        ({"image": [[1, 2], [3]]}, "not an array"),
        ({"image": b""}, "empty"),
        ({"image": b"<html>"}, "is not a PNG"),
        ({"image": "no such.png"}, "no such file"),
        ({"image": "a\0b"}, "cannot be opened"),
        ({"image": "."}, "folder"),
        ({"mask": np.ones((56, 40))}, "mask is 40 x 56, but the picture is 56 x 40"),
        ({"mask": "gone.png"}, "mask gone.png: no such file"),
        ({"box": (1, 2, 3)}, "four numbers"),
        ({"box": (1, 2, 3, np.nan)}, "four numbers"),
        ({"box": (1, 2, -3, 4)}, "positive"),
        ({"box": (0.1, 0.2, 0.5, 0.5)}, "shares"),
        ({"box": (60, 0, 9, 9)}, "outside"),
        ({"camera": (0, 1, 2, 3)}, "focal"),
        ({"camera": [[5, 0, 0], [0, 5, 0], [2, 2, 1]]}, "four numbers"),
    ],
)
def test_bad_input_names_its_place_and_cause(details, cause):
    with pytest.raises(ViewsphereError, match=f"^views.csv, row 3: .*{cause}"):
        Shot(**{"image": PHOTO, "place": "views.csv, row 3"} | details).load()


@pytest.mark.parametrize("ending", [".png", ".jpg", ".tif", ".webp", ".bmp", ".ppm"])
@pytest.mark.parametrize("share", [0.3, 0.9])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_cut_file_is_an_error_and_nothing_is_printed(ending, share, capfd):
    data = cv2.imencode(ending, PHOTO)[1].tobytes()
    with pytest.raises(ViewsphereError, match="cut short"):
        pixels(data[: int(len(data) * share)])
    assert capfd.readouterr().err == ""


def test_libpng_has_nothing_to_say(capfd):
    data = saved(PHOTO, "PNG")
    assert np.array_equal(pixels(data[:33] + chunk(b"iCCP", b"x\0\0junk") + data[33:]), PHOTO)
    with pytest.raises(ViewsphereError, match="checksum"):
        pixels(data[:60] + b"junk" + data[64:])
    assert capfd.readouterr().err == ""


def encoded(format):
    if format == "HEIF":
        stream = io.BytesIO()
        pillow_heif.from_pillow(Image.fromarray(PHOTO)).save(stream)
        return stream.getvalue()
    # A palette keeps a PNG away from OpenCV.
    return saved(Image.fromarray(PHOTO).convert("P") if format == "PNG" else PHOTO, format)


def claiming(format, width, height):
    """A small file whose header gives another size."""
    data = encoded(format)
    if format == "PNG":
        return data[:8] + chunk(b"IHDR", struct.pack(">II", width, height) + data[24:29]) + data[33:]
    if format in ("AVIF", "HEIF"):
        at = data.index(b"ispe") + 8
        return data[:at] + struct.pack(">II", width, height) + data[at + 8 :]
    field = {
        "JPEG": lambda x, y: struct.pack(">HH", y, x),
        "TIFF": lambda x, y: struct.pack("<IHHII", x, 257, 4, 1, y),
        "WEBP": lambda x, y: b"\x9d\x01\x2a" + struct.pack("<HH", min(x, 16383), min(y, 16383)),
        "BMP": lambda x, y: struct.pack("<II", x, y),
        "GIF": lambda x, y: struct.pack("<HH", x, y),
        "PPM": lambda x, y: b"%d %d" % (x, y),
    }[format]
    return data.replace(field(56, 40), field(width, height))


FORMATS = ["PNG", "JPEG", "TIFF", "WEBP", "BMP", "GIF", "PPM", "AVIF", "HEIF"]


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("side", [16_000, 60_000])
@pytest.mark.filterwarnings("error")
def test_a_picture_past_the_limit_is_refused_from_its_header(format, side):
    with pytest.raises(TooLargeError, match="over the limit of 250 megapixels"):
        open_picture(claiming(format, side, side))


def test_one_endless_row_is_refused():
    with pytest.raises(TooLargeError, match="70000 x 1"):
        open_picture(b"P5 70000 1 255 ")


# Pillow decodes a PNG to find its orientation, and libheif checks a header against the pixels.
@pytest.mark.parametrize("format", [name for name in FORMATS if name not in ("PNG", "HEIF")])
@pytest.mark.parametrize("height", [6_250, 15_625])
@pytest.mark.filterwarnings("error")
def test_a_picture_up_to_the_limit_opens_without_a_warning(format, height):
    assert open_picture(claiming(format, 16_000, height))[:2] == (16_000, height)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("limit", [100, 2000])
@pytest.mark.filterwarnings("error")
def test_pillows_own_limit_holds_for_its_other_users_alone(format, limit, monkeypatch):
    data, other = encoded(format), encoded("BMP")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", limit)
    assert pixels(data).shape == PHOTO.shape
    with pytest.raises((Image.DecompressionBombError, Image.DecompressionBombWarning)):
        Image.open(io.BytesIO(other))


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
@pytest.mark.filterwarnings("error")
def test_a_200_megapixel_photo_is_decoded(format):
    assert (pixels(saved(Image.new("L", (16_320, 12_240), 90), format, compress_level=1)) == 90).all()


def test_a_plain_png_needs_no_pillow(tmp_path):
    (tmp_path / "a.png").write_bytes(saved(PHOTO, "PNG"))
    code = (
        "import sys; from viewsphere.sources.inputs import read_inputs;"
        "next(read_inputs(['a.png'])).load(); sys.exit('PIL' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


def test_a_shot_can_be_pickled():
    assert np.array_equal(pickle.loads(pickle.dumps(Shot(Image.fromarray(PHOTO)))).load().pixels, PHOTO)


def test_pngsuite_matches_pypng(real_data, capfd):
    paths = sorted((real_data / "formats" / "pngsuite").glob("*.png"))
    assert len(paths) > 150
    for path in paths:
        reader = png.Reader(bytes=path.read_bytes())
        reader.preamble()
        reader.sbit = None  # The samples fill their range whatever the scanner's depth was.
        width, height, rows, info = reader.asRGBA()
        rgba = np.array(list(rows)).reshape(height, width, 4) / (2 ** info["bitdepth"] - 1)
        picture = Shot(path).load()
        assert np.abs(picture.pixels - 255 * rgba[..., :3] * rgba[..., 3:]).max() <= 2, path.name
        assert np.abs((255 if picture.mask is None else picture.mask) - 255 * rgba[..., 3]).max() <= 1, (
            path.name
        )
    assert capfd.readouterr().err == ""


def test_real_jpegs_match_opencv(real_data):
    paths = sorted((real_data / "formats").glob("*/*.jpg"))
    assert len(paths) == 11
    for path in paths:
        assert np.abs(pixels(path) - cv2.imread(str(path))[..., ::-1]).max() <= 2, path.name


def test_real_sixteen_bit_files(real_data):
    folder = real_data / "formats" / "pillow"
    for name in ("16bit.cropped.tif", "16bit.MM.cropped.tif", "16bit.deflate.tif"):
        samples = cv2.imread(str(folder / name), cv2.IMREAD_UNCHANGED)
        assert 255 < samples.max() < 1024
        assert np.abs(pixels(folder / name)[..., 0] - samples / 1023 * 255).max() <= 1
    expected = np.asarray(Image.open(folder / "hopper_16bit.pgm")) / 257
    assert np.abs(pixels(folder / "hopper_16bit.pgm")[..., 0] - expected).max() <= 1
    expected = np.asarray(Image.open(folder / "tiff_16bit_RGB_target.png").convert("RGB"))
    assert np.abs(pixels(folder / "tiff_16bit_RGB.tiff") - expected).max() <= 1
