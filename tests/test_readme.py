"""The README's examples, in the order in which a new user meets them."""

import json
import re
import shlex
from pathlib import Path

import pytest

from viewsphere.cli import run
from viewsphere.demo import toy_poses

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text("utf-8")


def test_the_commands_and_the_script_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shell = "".join(re.findall(r"```sh\n(.*?)```", README, re.DOTALL))
    commands = [shlex.split(line, comments=True) for line in re.findall(r"viewsphere (.*)", shell)]
    assert [words[0] for words in commands] == ["demo", "train", "predict"]
    for words in commands:
        capsys.readouterr()
        assert run(words) == 0
    assert (tmp_path / "viewsphere-demo" / "report.html").stat().st_size > 10_000
    answers = list(map(json.loads, capsys.readouterr().out.splitlines()))
    shown = [Path(answer["image"]).name.split("_")[0] for answer in answers]
    assert len(answers) == 96
    assert [answer["object"] or "snail" for answer in answers] == shown

    (script,), names = re.findall(r"```python\n(.*?)```", README, re.DOTALL), {}
    exec(script, names)
    answer = names["answer"]
    assert answer.object == "duck"
    assert [answer.azimuth, answer.elevation, answer.roll] == pytest.approx(toy_poses("test")[3], abs=2)


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda x: x.name)
def test_links_lead_somewhere(page):
    text = page.read_text("utf-8")
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        path = page.parent / (target or page.name)
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", x).lower().replace(" ", "-") for x in headings], anchor
