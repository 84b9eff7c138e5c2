"""Each way of saving one table gives the clean table's views."""

import io
import unicodedata
import zipfile
from pathlib import Path

import openpyxl
import pytest
from scenes import write_picture

from viewsphere.errors import ViewsphereError
from viewsphere.sources import cells, text, workbook
from viewsphere.sources.inputs import read_inputs
from viewsphere.sources.reading import read_sources

CLEAN = """image,object,azimuth,elevation
img/a.png,007,45,-7.5
img/b c.png,Gehäuse,312.25,30
img/é.png,NA,0,90
"""
VIEWS = [
    ("a.png", "007", (45, -7.5, 0)),
    ("b c.png", "Gehäuse", (312.25, 30, 0)),
    ("é.png", "NA", (0, 90, 0)),
]
HEADER, BODY = CLEAN.split("\n", 1)
GERMAN = CLEAN.replace(",", ";").replace("7.5", "7,5").replace("2.25", "2,25")


@pytest.fixture
def read(tmp_path):
    for name, *_ in VIEWS:
        write_picture(tmp_path / "parts" / "img" / name)

    def read(content, name="views.csv"):
        path = tmp_path / "parts" / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_sources([path])

    return read


def summary(collection):
    assert collection.problems == []
    return [(Path(view.shot.image).name, view.object, view.pose) for view in collection.views]


def workbook_bytes(*sheets, formats=()):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    for cell, number_format in formats:
        sheet[cell].number_format = number_format
    book.save(stream := io.BytesIO())
    return stream.getvalue()


SAVED = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Excel's Unicode text": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without a mark": CLEAN.encode("utf-16-le"),
    "German Excel": GERMAN.replace("\n", "\r\n").replace(";45;", ";45°;").encode("cp1252"),
    "separator line": "sep=;\n" + GERMAN,
    "quoted decimal commas": CLEAN.replace("-7.5", '"-7,5"').replace("312.25", '"312,25"'),
    "old Mac": CLEAN.replace("\n", "\r").rstrip(),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "synonyms": " File Name , LABEL,Az (deg),elevation_degrees\n" + BODY,
    "title": 'Images\nTaken on "rig 2", Monday; by day\n\n' + CLEAN,
    "row of units": f"{HEADER}\n,,deg,[°]\n{BODY}",
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "extra columns": ",width," + HEADER + ",\n" + "".join(f"1,640,{row},x\n" for row in BODY.splitlines()),
    "padding": CLEAN.replace(",", " , "),
    "typography": CLEAN.replace("-7.5", "\u22127.5\xa0°").replace(",30", ",+30 deg").replace("45", "4.5E1"),
    "Windows paths": CLEAN.replace("img/", ".\\IMG\\").replace("a.png", "A.PNG"),
    "guarded zeros": CLEAN.replace("007", '"=""007"""'),
    "any azimuth": CLEAN.replace("312.25", "-47.75").replace(",45", ",405"),
    "joined tables": CLEAN.replace("img/é", f"{HEADER}\nimg/é"),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_tables_as_people_save_them(read, content):
    assert summary(read(content)) == VIEWS


@pytest.mark.parametrize(("encoding", "name"), [("cp1251", "чашка"), ("cp1252", "pièce")])
def test_a_guessed_code_page_is_pointed_out(read, encoding, name):
    collection = read(f"image;object\nimg/a.png;{name}\n".encode(encoding))
    assert list(collection.facts) == [name]
    assert "save it as UTF-8" in collection.notes[0]


def test_a_workbook(read):
    rows = [["Views"], [], HEADER.split(","), ["img/a.png", 7, 45, -7.5, None, "a remark"]]
    rows += [["img/b c.png", "Gehäuse", "312,25°", 30.0], [], ["img\\é.png", "NA", 0, 90]]
    assert summary(read(workbook_bytes([["Read me"]], rows, formats=[("B4", "000")]), "v.XLSX")) == VIEWS


@pytest.mark.parametrize("cell", ["#N/A", "=1+1", True])
def test_a_workbook_cell_without_a_number_is_not_zero(read, cell):
    (problem,) = read(workbook_bytes([HEADER.split(","), ["img/a.png", "a", 3, cell]]), "v.xlsx").problems
    assert f"row 2: elevation '{cell}' is not a number" in problem


def test_what_absent_columns_mean(read):
    collection = read("image\nimg/a.png\n")
    assert summary(collection) == [("a.png", "parts", None)]
    assert collection.unnamed == {"parts"}
    assert read(CLEAN).unnamed == set()


def test_absolute_paths_masks_and_boxes(read, tmp_path):
    picture = write_picture(tmp_path / "elsewhere.png")
    rows = f'image,mask,x,y,width,height\n{picture},img/a.png,1,2.5,30,"1,040"\n{picture},,,,,\n'
    first, second = (view.shot for view in read(rows).views)
    assert (first.image, first.box, first.load().mask.all()) == (str(picture), (1, 2.5, 30, 1040), True)
    assert (second.mask, second.box) == (None, None)
    corners = read("filename,width,height,xmin,ymin,xmax,ymax\nimg/a.png,64,48,1,2,31,42")
    assert corners.views[0].shot.box == (1, 2, 30, 40)


def test_a_column_that_says_radians_is_converted(read):
    (view,) = read("image,azimuth (rad),el_rad\nimg/a.png,3.14159265,1.571").views
    assert view.pose == pytest.approx((180, 90, 0))


@pytest.mark.parametrize(
    ("azimuths", "noticed"),
    [("0 1.57 3.14 4.71", True), ("-3.1 -1 0.5 2", True), ("0 1 2 3 4 5", False), ("0.5 90.5 180.5", False)],
)
def test_angles_that_look_like_radians_are_noticed(read, azimuths, noticed):
    notes = read("image,az\n" + "".join(f"img/a.png,{value}\n" for value in azimuths.split())).notes
    assert any("radians" in note for note in notes) == noticed


@pytest.mark.parametrize(
    ("content", "note"),
    [
        ("image,object,theta\nimg/a.png,a,5", "no azimuth or elevation column, and ignores 'theta'"),
        ("image,az,el\nimg/a.png,5,30\nimg/a.png,9,", "empty elevation was read as 0, in row 3"),
        ("image,az\nimg/a.png,5\nimg/a.png,", "have no azimuth"),
        ("image,class,label\nimg/a.png,a,b", "'label' is taken as the object"),
        ("image,x,y,width\nimg/a.png,1,2,3", "no box is used"),
    ],
)
def test_a_guess_is_never_silent(read, content, note):
    collection = read(content)
    assert collection.views
    assert any(note in line for line in collection.notes)


def test_every_bad_row_is_listed_with_its_place_and_cause(read):
    rows = ["gone.png,a,north,0", "img/a.png,a,0,91", "img/a.png,a,0,0", "", "img/a.png,,nan,0", ",a,1,2"]
    collection = read("\n".join([HEADER, *rows, "img/a.png,a,10,5,20", 'img/a.png,a,1.5,"1,080"']))
    assert len(collection.views) == 1
    assert [problem.split("views.csv, ")[1].split(";")[0] for problem in collection.problems] == [
        "row 2: gone.png: no such file",
        "row 2: azimuth 'north' is not a number",
        "row 3: elevation 91 is out of the range -90 to 90",
        "row 6: the object has no name",
        "row 6: azimuth 'nan' is not a number",
        "row 7: the image cell is empty",
        "row 8: has 5 cells under a header of 4",
        "row 9: elevation '1,080' may be a fraction or thousands",
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no header"),
        (BODY, "no header"),
        (HEADER, "no rows"),
        ("image,az,az\nimg/a.png,1,2", "columns 2 and 3"),
        ('image,remark\nimg/a.png,"six\nimg/a.png,seven\n', "row 2 opens a quote"),
        ("image;x;y;width;height\nimg/a.png;1.200;5;9;9", "fraction or thousands"),
        ("image,x,y,width,height\nimg/a.png,1,,9,9", "box has no y"),
        ("image,object\nimg/a.png,\x1b[31mred", "control character"),
    ],
)
def test_a_table_that_cannot_be_trusted_is_refused(read, content, cause):
    collection = read(content)
    assert collection.views == []
    assert cause in collection.problems[0]


def test_limits(read, monkeypatch):
    assert "line over the limit" in read(HEADER + "," * cells.MAX_LINE).problems[0]
    monkeypatch.setattr(cells, "MAX_ROWS", 2)
    assert "limit of 2 rows" in read(CLEAN).problems[0]
    monkeypatch.setattr(text, "MAX_TEXT_BYTES", 20)
    assert "over the limit" in read(CLEAN).problems[0]
    monkeypatch.setattr(workbook, "MAX_TEXT_BYTES", 10_000)
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 20_000)
    assert "unpacks to more" in read(stream.getvalue(), "v.xlsx").problems[0]


def test_as_an_input_its_labels_are_not_read(read, tmp_path):
    read("image,azimuth,x,y,width,height\nimg/a.png,?,1,2,3,4\nimg/a.png,0,1,2,-3,4\ngone.png\nimg/é.png")
    good, bad_box, missing, last = read_inputs([tmp_path / "parts" / "views.csv"])
    assert (good.name, good.load().box, last.load().box) == ("img/a.png", (1, 2, 3, 4), None)
    for shot, cause in ((bad_box, "row 3: a box needs"), (missing, "row 4: gone.png: no such file")):
        with pytest.raises(ViewsphereError, match=cause):
            shot.load()
