"""ccost remove"""

from typing import Annotated

import typer

from ccost import words
from ccost.cli.options import ConfigOption, DbOption, Format, FormatOption
from ccost.cli.output import Line, show


def remove(
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE...", help="Paths, or numbers from `ccost status --files`."),
    ],
    output: FormatOption = Format.table,
    db: DbOption = None,
    config: ConfigOption = None,
) -> None:
    """Take a loaded file out of the ledger.

    A path stands for what it last held. Calls that another file also holds stay, and a bill that
    this one replaced is in force again. The file on disk is not touched.

    \b
    Examples:
      ccost remove staging.jsonl
      ccost remove 12
    """
    from ccost import ingest
    from ccost.ledger import open_ledger

    with open_ledger(db, config, "write") as ledger:
        gone = ingest.remove(ledger, files)
    calls, outcomes, rows = (
        words.plural(n, name[:-1].replace("_", " ")) for name, n in gone.items()
    )
    text = f"Removed {calls}, {outcomes} and {rows}. What other files also hold stays."
    show(output, gone, [gone], lambda: [Line(text)])
