"""ccost as it is installed, and as a shell sees it."""

import os
import pty
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from builders import call, write_log

ROOT = Path(__file__).parents[1]
CCOST = Path(sys.executable).with_name("ccost")
PIP = (sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check")


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def wheel(source):
    output_of(*PIP, "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", "dist", source)
    return next(Path("dist").glob("ccost-*.whl"))


def git_url(source):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    for command in ("init", "add .", "-c user.name=test -c user.email=test@localhost commit -m ."):
        output_of("git", *command.split(), cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_install_runs_the_demo_elsewhere(package):
    source, site = Path("source").absolute(), Path("site").absolute()
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "*.egg-info", "build"))
    output_of(*PIP, "install", "--no-deps", "--no-build-isolation", "-t", site, package(source))
    shutil.rmtree(source)
    assert {path.name for path in site.iterdir() if "dist-info" not in path.name} == {
        "bin",
        "ccost",
    }

    # -S leaves out the hook through which the editable install would fill in a missing module.
    paths = [str(site), *(path for path in sys.path if path.endswith("site-packages"))]
    env = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    ccost = (sys.executable, "-S", "-m", "ccost")
    assert "`rerank` no longer logs" in output_of(*ccost, "demo", "--keep", "kept", env=env)
    assert "<svg" in output_of(*ccost, "report", "--format", "html", env=env, cwd="kept")
    packages = {file.parent.relative_to(ROOT) for file in ROOT.glob("ccost/**/__init__.py")}
    assert [folder for folder in packages if not (site / folder).is_dir()] == []


def test_the_shell_completes_commands_and_options():
    def completions(line):
        place = str(len(line.split()) - 1)
        asked = {"_CCOST_COMPLETE": "complete_bash", "COMP_WORDS": line, "COMP_CWORD": place}
        return output_of(CCOST, env=os.environ | asked).split()

    assert completions("ccost re") == ["reconcile", "report", "remove"]
    assert completions("ccost report --charge") == ["--chargeback"]


def in_a_terminal(*arguments, **variables):
    ours, theirs = pty.openpty()
    env = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    env |= {"TERM": "xterm-256color", **variables}
    with subprocess.Popen([CCOST, *arguments], stdout=theirs, stderr=theirs, env=env):
        os.close(theirs)
        text = b""
        with suppress(OSError):  # how Linux says that the other end has closed
            while block := os.read(ours, 4096):
                text += block
    os.close(ours)
    return text


def test_no_color_takes_the_colour_out_of_a_terminal(ccost):
    ccost("ingest", write_log("log.jsonl", [call()]))
    red = b"\x1b[31m"
    assert red in in_a_terminal("report", "--by", "nothing")
    assert red not in in_a_terminal("report", "--by", "nothing", NO_COLOR="1")
