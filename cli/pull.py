"""ccost pull"""

from typing import Annotated

import typer

from ccost.cli.loaded import finish
from ccost.cli.options import PERIODS, ConfigOption, DbOption, Format, FormatOption
from ccost.cli.output import say
from ccost.periods import parse_period


def pull(
    provider: Annotated[str, typer.Argument(metavar="PROVIDER", help="anthropic or openai.")],
    period: Annotated[
        str, typer.Option("--period", metavar="PERIOD", help=f"Billing days: {PERIODS}.")
    ] = "7d",
    account: Annotated[
        str | None, typer.Option(metavar="NAME", help="The account that the key belongs to.")
    ] = None,
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="Ask this server, not the provider's.")
    ] = None,
    output: FormatOption = Format.table,
    db: DbOption = None,
    config: ConfigOption = None,
) -> None:
    """Load usage and cost from a provider's admin API.

    The key is read from ANTHROPIC_ADMIN_KEY or OPENAI_ADMIN_KEY. Days that were pulled before take
    the new figures. A pull that fails changes nothing.

    \b
    Examples:
      ccost pull anthropic --period last-month
      ccost pull openai --period 7d --account research
    """
    from ccost.config import load_config
    from ccost.ledger import open_ledger
    from ccost.pull.reports import fetch, store_pulled

    settings = load_config(config)
    bills = fetch(provider, parse_period(period), settings, account, base_url, say)
    with open_ledger(db, settings, "create") as ledger:
        results = store_pulled(ledger, bills, account)
    finish(results, output)
