"""ccost demo"""

import os
import shlex
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Annotated

import typer

from ccost import sample_data
from ccost.cli.app import COULD_NOT_RUN, run
from ccost.cli.output import Line, print_page
from ccost.errors import CcostError

STORY = {
    "Load a made-up month of a support bot, and its bills.": "ingest *.gz *.csv",
    "Do the logs match the bills?": "reconcile --period 2026-11",
    "What does a resolved case cost?": "report --by journey",
    "Which step spends the money?": "report --by step,model --top 5",
}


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
            for number, (question, command) in enumerate(STORY.items(), start=1):
                print_page([Line(f"{number}. {question}\n$ ccost {command}\n", "bold cyan")])
                if (code := run(command.split())) >= COULD_NOT_RUN:
                    raise typer.Exit(code)
                print()
    start = f"cd {shlex.quote(str(keep))}" if keep else "ccost demo --keep sample && cd sample"
    print_page(
        [
            Line(
                f"Explore this data:  {start}\n"
                "Make a page to mail: ccost report --by journey --output costs.html\n"
                "Load your own:      ccost ingest LOG BILL",
                verbatim=True,
            )
        ]
    )


@contextmanager
def _own_ledger() -> Iterator[None]:
    names = [name for name in ("CCOST_DB", "CCOST_CONFIG") if name in os.environ]
    hidden = {name: os.environ.pop(name) for name in names}
    try:
        yield
    finally:
        os.environ.update(hidden)
