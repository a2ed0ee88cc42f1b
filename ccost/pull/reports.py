"""Fetching a period's reports whole, before the ledger is opened, and then storing them."""

import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from ccost.bills.bill import Bill
from ccost.bills.documents import NOT_A_REPORT, Row, table_of_pages
from ccost.bills.load import store
from ccost.bills.read import adapt
from ccost.config import Config
from ccost.errors import CcostError, unknown
from ccost.inputs import Input, Loaded, Options
from ccost.ledger import Ledger
from ccost.periods import Period, today
from ccost.pull.apis import APIS
from ccost.pull.client import Client


def fetch(
    provider: str,
    period: Period,
    config: Config,
    account: str | None = None,
    base_url: str | None = None,
    say: Callable[[str], None] = lambda message: None,
) -> list[Bill]:
    if not (api := APIS.get(provider.lower())):
        raise CcostError(unknown("provider", provider, APIS))
    if period.first > today():
        raise CcostError(f"{period} has not begun. Choose a period up to {today()}.")
    period = Period(period.first, min(period.last, today()))
    # A report covers the days that were asked for, whether or not idle ones have a bucket.
    days = (Period(day, day) for day in (period.first, period.last))
    ends = {"data": [api.span(day) | {"results": None} for day in days]}
    client = Client(api, base_url, say)
    with client.http:
        return [
            _bill(
                f"{provider.lower()}:{report.name}:{period}",
                [ends, *client.pages(report, period)],
                report.columns | {"organization_id": client.organization},
                Options(account=account),
                config,
            )
            for report in api.reports
        ]


def store_pulled(ledger: Ledger, bills: list[Bill], account: str | None = None) -> list[Loaded]:
    """What an API says now is its latest word, so it replaces what it said before."""
    return store(ledger, bills, Options(account=account, replace=True))


def _bill(name: str, pages: list[Any], shared: Row, options: Options, config: Config) -> Bill:
    with tempfile.TemporaryDirectory(prefix="ccost-") as folder, suppress(*NOT_A_REPORT):
        file = Input(name, name, Path(folder, "pages.json"))
        file.content.write_bytes(msgspec.json.encode([shared, [page["data"] for page in pages]]))
        bill = adapt(table_of_pages(name, pages, options, shared), file, config)
        if bill and not bill.faults:
            bill.is_pulled = True
            return bill
    raise CcostError(f"{name} cannot be read. Nothing was changed. A newer ccost may read it.")
