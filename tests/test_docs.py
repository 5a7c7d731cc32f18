"""The manual's examples."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

import tfpcd
from tfpcd.cli.parsing import parse
from tfpcd.config import load_config

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(language):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.M | re.S)
    found = [
        (page, i, text) for page in PAGES for i, text in enumerate(pattern.findall(page.read_text("utf-8")))
    ]
    return [pytest.param(text, id=f"{page.stem}-{i}") for page, i, text in found]


@pytest.mark.parametrize("code", blocks("python"))
def test_python_examples_run(code, tiny_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(tiny_run, "runs/demo")
    rng = np.random.default_rng(0)
    for name in ("scan.laz", "chair.ply", "scans/a.xyz", "scans/b.pcd"):
        tfpcd.write_cloud(
            name, tfpcd.Cloud(rng.random((200, 3)) * [1, 1, 0.01], {"color": np.ones((200, 3), "u1")})
        )
    Path("example.py").write_text(code, "utf-8")
    assert "tfpcd" in code and runpy.run_path("example.py")


@pytest.mark.parametrize("script", blocks("sh"))
def test_commands_use_options_that_exist(script):
    for line in script.replace("\\\n", " ").splitlines():
        words = (
            shlex.split(line.replace("python -m tfpcd.train", "tfpcd train"), comments=True)
            if "tfpcd" in line[:16]
            else []
        )
        if words[:1] == ["tfpcd"] and "--help" not in words:
            arguments, _ = parse(words[1], getattr(tfpcd.api, words[1]), words[2:])
            assert arguments
            if words[1] == "train" and not arguments["config"].endswith(".yaml"):
                load_config(arguments["config"], arguments["overrides"])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.M | re.S)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


def test_the_api_reference_is_current():
    generator = runpy.run_path(str(ROOT / "docs/make_api.py"))
    assert generator["PAGE"].read_text("utf-8") == generator["page"](), "Run `make docs`."
