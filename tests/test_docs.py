"""The manual's examples run, and its links lead somewhere."""

import glob
import re
import shlex
import shutil
from pathlib import Path

import pytest
from builders import write

from ccost.cli.app import COMMANDS, run
from ccost.config import load_config

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"))


def pages_with(language):
    pages = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture(scope="session")
def kept_demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    assert run(["demo", "--keep", str(folder)]) == 0
    return folder


@pytest.fixture
def demo_folder(kept_demo):
    shutil.copytree(kept_demo, ".", dirs_exist_ok=True)


@pages_with("sh")
def test_commands_run_on_the_demo_data(ccost, demo_folder, page):
    for line in "".join(blocks(page, "sh")).splitlines():
        if line.startswith("ccost "):
            words = shlex.split(line, comments=True)[1:]
            result = ccost(*(path for w in words for path in sorted(glob.glob(w)) or [w]))  # noqa: PTH207
            assert result.code != 2, f"{line}\n{result.err}"


@pages_with("toml")
def test_configs_are_valid(page):
    for block in blocks(page, "toml"):
        assert load_config(write("example.toml", block)), block


@pytest.mark.parametrize("name", ["python.md", "context.md"])
def test_python_examples_run(demo_folder, capfd, name):
    capfd.readouterr()
    names = {}
    for block in blocks(ROOT / "docs" / name, "python"):
        exec(block, names)
    assert capfd.readouterr().out


def test_the_example_event_and_outcome_load(ccost, spend):
    write("log.jsonl", "".join(blocks(ROOT / "docs/logs.md", "json")))
    assert ccost("ingest", "log.jsonl").code == 0
    # 900 x $1, 120 x $5 and 4,000 x $0.10 per million
    assert spend("journey", "cost_per_resolution_usd") == {"refund": "0.0019"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_examples_and_a_place_in_the_manual(ccost, command):
    assert re.search(rf"Examples?:\n +ccost {command}", ccost(command, "--help").out)
    assert any(f"ccost {command}" in page.read_text("utf-8") for page in PAGES) or command == "demo"
