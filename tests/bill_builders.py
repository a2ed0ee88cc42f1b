"""Small bills for tests, and what a ledger makes of them."""

import json
from datetime import date, timedelta
from pathlib import Path

from builders import write

from ccost.bills.view import attach_bills
from ccost.ledger import open_ledger

FIXTURES = Path(__file__).parent / "fixtures" / "bills"
HAIKU = "claude-haiku-4-5"


def query(text, db=None):
    with open_ledger(db) as ledger:
        attach_bills(ledger)
        return ledger.db.execute(text).fetchall()


def billed(figure, by="'all'", db=None):
    """The sums of a column of `billed`, as text by each value of `by`."""
    rows = query(f"select ({by})::text, sum({figure}) as n from billed group by all", db)
    return {key: f"{n:f}".rstrip("0").rstrip(".") for key, n in rows if n}


def dollars():
    return billed("usd").get("all", "0")


def by_day():
    return {int(day): usd for day, usd in billed("usd", "day(first_day)").items()}


def console(name, days, workspace="Default", key="bot"):
    """A Console cost export, from the dollars on each day of November."""
    rows = [
        f"2026-11-{day:02},Claude Haiku 4.5,{workspace},{key},message,output,{usd},token"
        for day, usd in days.items()
    ]
    header = "usage_date_utc,model,workspace,api_key,usage_type,token_type,cost_usd,cost_type"
    return write(name, "\n".join([header, *rows, ""]))


def ours(name, *rows, header="date,provider,model,amount_usd"):
    return write(name, "\n".join([header, *rows, ""]))


def span(day):
    start = date(2026, 11, day)
    return {"starting_at": f"{start}T00:00:00Z", "ending_at": f"{start + timedelta(1)}T00:00:00Z"}


def page(name, entries, has_more=False):
    return write(name, json.dumps({"data": entries, "has_more": has_more}))


def admin_cost(name, days, model=HAIKU, has_more=False):
    """A page of the Admin API's cost report, from the cents on each day of November."""
    line = {"model": model, "token_type": model and "output_tokens", "currency": "USD"}
    entries = [span(d) | {"results": [line | {"amount": cents}]} for d, cents in days.items()]
    return page(name, entries, has_more)
