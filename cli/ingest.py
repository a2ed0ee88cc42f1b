"""ccost ingest"""

from typing import Annotated, Literal

import typer

from ccost.cli.loaded import finish
from ccost.cli.options import ConfigOption, DbOption, Format, FormatOption
from ccost.cli.progress import progress_bar
from ccost.errors import CcostError
from ccost.inputs import Options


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
    from ccost.ingest.run import ingest_files
    from ccost.ledger import open_ledger, temporary_ledger
    from ccost.ledger.storage import ledger_path

    options = Options(
        map=_pairs("--map", mapped),
        set=_pairs("--set", fixed),
        account=account,
        replace=replace,
        date_order=date_order,
        decimal_mark=decimal_mark,
        encoding=encoding,
    )
    files = find_files(paths)  # first, so that a mistyped path makes no ledger
    preview = None
    with (
        temporary_ledger(config, ledger_path(db))
        if dry_run
        else open_ledger(db, config, "create") as ledger,
        progress_bar("Loading", ledger.db.query_progress) as progress,
    ):
        results = ingest_files(ledger, files, options, progress)
        if dry_run:
            from ccost.status import first_calls

            preview = first_calls(ledger, [found.path for found in files])
    finish(results, output, preview)


def _pairs(flag: str, pairs: list[str] | None) -> dict[str, str]:
    for pair in pairs or []:
        if "=" not in pair:
            raise CcostError(f"{flag} {pair!r} has no '='. Write it like {flag} step=name.")
    return dict(pair.split("=", 1) for pair in pairs or [])
