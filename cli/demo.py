"""ccost demo"""

import io
import os
import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from ccost import sample_data
from ccost.cli.app import COULD_NOT_RUN, run
from ccost.cli.output import Line, print_page
from ccost.errors import CcostError

# What is said, the command, and a pattern for the paragraphs of its output that are shown.
STORY = (
    ("Load a made-up month of a support bot, with its bills.", "ingest *.gz *.csv", None),
    (
        "Do the logs match the bills? No: one step stopped logging.",
        "reconcile --period 2026-11",
        "Billed|^Unlogged",
    ),
    (
        "Sonnet's price fell mid-month. ccost.toml knows; without it, ccost finds out.",
        "reconcile --config list-prices.toml --model claude-sonnet-4-6",
        r"^Price|^\[\[prices",
    ),
    ("What does a resolved case cost? Disputes are dear.", "report --by journey", "Median"),
    ("Which step spends the money?", "report --by step --top 3", "Share"),
)


def demo(
    keep: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Leave the files and ledger in a new or empty folder."),
    ] = None,
) -> None:
    """See what ccost does, on a month of sample data.

    It uses a temporary ledger, and neither reads nor changes yours.

    \b
    Examples:
      ccost demo
      ccost demo --keep sample
    """
    if keep and keep.exists() and (not keep.is_dir() or any(keep.iterdir())):
        raise CcostError(f"{keep} is not an empty folder. Give --keep a new or empty one.")
    with tempfile.TemporaryDirectory(prefix="ccost-") as scratch:
        folder = keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for file in Path(sample_data.__file__).parent.iterdir():
            if file.suffix in (".gz", ".csv", ".toml"):
                shutil.copyfile(file, folder / file.name)
        with chdir(folder), _own_ledger():
            for number, (text, command, shown) in enumerate(STORY, start=1):
                print_page([Line(f"{number}. {text}\n$ ccost {command}", "bold cyan")])
                print("".join(f"{part}\n\n" for part in _excerpts(command, shown)) or "\n", end="")
    start = f"cd {shlex.quote(str(keep))}" if keep else "ccost demo --keep sample && cd sample"
    ways_on = (
        f"These are excerpts. To explore:  {start}\n"
        "There, make a page to mail:      ccost report --output costs.html\n"
        "Load your own data:              ccost ingest LOG BILL"
    )
    print_page([Line(ways_on, verbatim=True)])


class _Capture(io.StringIO):
    def isatty(self) -> bool:  # so that Rich keeps its colours
        return bool(sys.__stdout__ and sys.__stdout__.isatty())


def _excerpts(command: str, pattern: str | None) -> list[str]:
    with redirect_stdout(_Capture()) as output:
        code = run(command.split())
    if code >= COULD_NOT_RUN:
        print(output.getvalue(), end="")
        raise typer.Exit(code)
    paragraphs = output.getvalue().rstrip().split("\n\n")
    return [part for part in paragraphs if pattern and re.search(pattern, part)]


@contextmanager
def _own_ledger() -> Iterator[None]:
    names = [name for name in ("CCOST_DB", "CCOST_CONFIG") if name in os.environ]
    hidden = {name: os.environ.pop(name) for name in names}
    try:
        yield
    finally:
        os.environ.update(hidden)
