"""The flags that commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Format(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"
    markdown = "markdown"


class FileFormat(StrEnum):
    """For results that can also be written as a document."""

    table = "table"
    json = "json"
    csv = "csv"
    markdown = "markdown"
    html = "html"
    xlsx = "xlsx"
    parquet = "parquet"


PERIODS = "2026-11, 2026-11-03, 2026-11-01..2026-11-15, yesterday, this-month, last-month or 7d"
EXIT_CODES = {"ok": 0, "drift": 1, "incomplete": 3}

DbOption = Annotated[
    Path | None,
    typer.Option("--db", metavar="FILE", help="The ledger. Default: CCOST_DB, else ccost.duckdb."),
]
ConfigOption = Annotated[
    Path | None,
    typer.Option(
        "--config", metavar="FILE", help="The config. Default: CCOST_CONFIG, else ccost.toml."
    ),
]
FormatOption = Annotated[Format, typer.Option("--format", help="How to print the result.")]
FileFormatOption = Annotated[
    FileFormat | None,
    typer.Option(
        "--format", help="How to write the result. Default: as --output ends, else table."
    ),
]
OutputOption = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write to a file, not stdout.")
]
PeriodOption = Annotated[
    str | None, typer.Option("--period", metavar="PERIOD", help=f"Billing days: {PERIODS}.")
]
