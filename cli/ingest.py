"""ccost ingest"""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from ccost import words
from ccost.cli.options import ConfigOption, DbOption, Format, FormatOption
from ccost.cli.output import Block, Column, Grid, say, show
from ccost.errors import CcostError
from ccost.inputs import Loaded, Options

COUNTS = ("added", "duplicate", "replaced", "skipped", "rejected")
LISTED_FILES = 20


def ingest(
    paths: Annotated[
        list[str], typer.Argument(metavar="PATH...", help="Files, folders, globs, or - for stdin.")
    ],
    mapped: Annotated[
        list[str] | None,
        typer.Option("--map", metavar="FIELD=PATH", help="Read a field from a dotted path."),
    ] = None,
    fixed: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="FIELD=VALUE", help="Give a field one value in every call."),
    ] = None,
    account: Annotated[
        str | None, typer.Option(metavar="NAME", help="The account that these files belong to.")
    ] = None,
    replace: Annotated[
        bool,
        typer.Option("--replace", help="Take the place of a restated bill, or of an edited log."),
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show how the files would be read; change nothing.")
    ] = False,
    date_order: Annotated[
        Literal["dmy", "mdy"] | None, typer.Option(help="Settle dates such as 03/04/2026.")
    ] = None,
    decimal_mark: Annotated[
        Literal[".", ","] | None, typer.Option(help="Settle amounts such as 1,234.")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="The files' encoding, such as cp1252.")
    ] = None,
    output: FormatOption = Format.table,
    db: DbOption = None,
    config: ConfigOption = None,
) -> None:
    """Load usage logs, outcomes and bills.

    The format is recognised from the content. Loading a file again adds only what is new.

    \b
    Examples:
      ccost ingest logs/ bills/*.csv
      ccost ingest calls.jsonl --map ts=time --map usage=response.usage
      ccost ingest evals.jsonl.gz --set job=nightly-evals --dry-run
    """
    from ccost.ingest.files import find_files

    options = Options(
        map=_pairs("--map", mapped),
        set=_pairs("--set", fixed),
        account=account,
        replace=replace,
        date_order=date_order,
        decimal_mark=decimal_mark,
        encoding=encoding,
    )
    find_files(paths)  # a mistyped path makes no ledger
    results, preview = _load(paths, options, dry_run, db, config)
    print_loaded(results, output, preview if dry_run else None)


def _pairs(flag: str, pairs: list[str] | None) -> dict[str, str]:
    for pair in pairs or []:
        if "=" not in pair:
            raise CcostError(f"{flag} {pair!r} has no '='. Write it like {flag} step=name.")
    return dict(pair.split("=", 1) for pair in pairs or [])


def _load(
    paths: list[str], options: Options, dry_run: bool, db: Path | None, config: Path | None
) -> tuple[list[Loaded], list[dict[str, object]]]:
    from ccost.cli.progress import progress_bar
    from ccost.ingest import ingest
    from ccost.ledger import open_ledger, temporary_ledger
    from ccost.ledger.storage import ledger_path

    opened = (
        temporary_ledger(config, ledger_path(db)) if dry_run else open_ledger(db, config, "create")
    )
    with opened as ledger, progress_bar("Loading") as progress:
        results = ingest(ledger, paths, options, progress)
        return results, []


def print_loaded(
    results: list[Loaded], output: Format, preview: list[dict[str, object]] | None = None
) -> None:
    rows = [asdict(result) for result in results]
    total = {name: sum(row[name] for row in rows) for name in COUNTS}
    for result in results:
        for line, reason in result.problems:
            say(f"{words.text(result.name)}:{line}: {words.text(reason)}", "yellow")
        if result.error:
            say(result.error, "red")

    def page() -> Iterator[Block]:
        shown = [n for n in COUNTS if total[n] or n in ("added", "duplicate", "rejected")]
        columns = [Column("name", "File"), Column("format", "Format")]
        columns += [Column(name, name.title(), words.count) for name in shown]
        loaded = [row for row in rows if not row["error"]]
        if loaded:
            yield Grid(columns, loaded[:LISTED_FILES], {"name": "Total"} | total)

    show(output, {"files": rows, "total": total}, rows, page)
    if any(result.error for result in results):
        raise typer.Exit(2)
    raise typer.Exit(1 if total["rejected"] else 0)
