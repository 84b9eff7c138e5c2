import os
import runpy
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets, which the project does not ship."""
    folder = os.environ.get("VIEWSPHERE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set VIEWSPHERE_DATA to the folder of real data sets")
    return Path(folder)


@pytest.fixture(scope="session")
def toy_meshes(tmp_path_factory):
    """The demo toys' PLY files, in millimetres, by name."""
    script = runpy.run_path(str(Path(__file__).parents[1] / "scripts" / "make_toys.py"))
    return script["export"](tmp_path_factory.mktemp("meshes"))
