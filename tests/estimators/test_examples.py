import pkgutil
import re
import runpy
from pathlib import Path

import pytest

CLAIMS = {
    "recognise.py": lambda names: names["accuracy"] > 0.9,
    "denoise.py": lambda names: names["after"] < 0.3 * names["before"],
    "subspace_map.py": lambda names: names["error"] < 3 and names["explained"] > 0.75,
}


@pytest.mark.parametrize(
    "path", sorted((Path(__file__).parents[2] / "examples").glob("*.py")), ids=lambda p: p.name
)
def test_an_example_does_what_it_says(path):
    assert CLAIMS[path.name](runpy.run_path(str(path)))


def test_the_manuals_examples_run():
    page, names = (Path(__file__).parents[2] / "docs" / "estimators.md").read_text("utf-8"), {}
    for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(block, names)
    assert names["model"].score(names["digits"].images[1::2], names["digits"].target[1::2]) > 0.95
    assert abs(names["restored"] - names["clean"]).mean() < 0.5 * abs(names["noisy"] - names["clean"]).mean()


def test_each_equation_is_mapped_to_a_function_that_exists():
    page = (Path(__file__).parents[2] / "docs" / "papers.md").read_text("utf-8")
    cells = re.findall(r"^\| (?:eq\.|section) .*\|(.*)\|$", page, re.MULTILINE)
    names = re.findall(r"`(\w+\.[\w.]+)`", " ".join(cells))
    assert len(names) > 25
    for name in names:
        package = "viewsphere" if name.startswith("methods.") else "viewsphere.kernels"
        assert callable(pkgutil.resolve_name(f"{package}.{name}")), name
