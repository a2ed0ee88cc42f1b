"""ccost ack"""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Annotated

import typer

from ccost import words
from ccost.cli.options import ConfigOption, DbOption, Format, FormatOption
from ccost.cli.output import Block, Line, Row, show
from ccost.errors import CcostError


def ack(
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="As `ccost check` printed them.")
    ] = None,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why it can wait.")] = "",
    up_to: Annotated[
        float | None,
        typer.Option(metavar="USD", help="Alarm again past this. Default: 50% more than now."),
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Let it alarm again now.")] = False,
    output: FormatOption = Format.table,
    db: DbOption = None,
    config: ConfigOption = None,
) -> None:
    """Silence a finding of `ccost check` until it grows.

    With no id, it lists what is acknowledged.

    \b
    Examples:
      ccost ack 3f9a1c --reason "backfill, ends on Friday"
      ccost ack 3f9a1c --reason "credit promised" --up-to 2000
      ccost ack 3f9a1c --undo
    """
    from ccost import check
    from ccost.ledger import open_ledger

    if not ids and (reason or up_to or undo):
        raise CcostError("Name the finding by its id, which `ccost check` prints.")
    with open_ledger(db, config, "write" if ids else "read") as ledger:
        if ids and not undo:
            limit = None if up_to is None else Decimal(str(up_to))
            rows = check.acknowledge(ledger, ids, reason, limit)
        else:
            check.withdraw(ledger, ids or [])
            rows = check.acknowledgements(ledger)
    show(output, {"acknowledged": rows}, rows, lambda: _page(rows))


def _page(rows: Sequence[Row]) -> Iterator[Block]:
    if not rows:
        yield Line("No finding is acknowledged.")
    for row in rows:
        if row["up_to_usd"] is not None:
            until = f"until it passes {words.usd(row['up_to_usd'])}"
        elif row["up_to_count"]:
            until = "until it grows"
        else:
            until = "for as long as it lasts"
        about = ", ".join(filter(None, (row[key] for key in ("provider", "model", "step"))))
        yield Line(
            words.text(
                f"{row['id']} {row['kind']}{f' ({about})' if about else ''} is quiet {until}. "
                f"Acknowledged on {row['acknowledged_at']:%Y-%m-%d}: {row['reason']}"
            )
        )
