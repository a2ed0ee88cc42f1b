"""Logs and bills for the reconcile tests. Bills are priced here, from the rates below."""

from collections import Counter
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path

from builders import call, write, write_log

from ccost import open_ledger
from ccost.ingest import ingest
from ccost.reconcile import reconcile

HAIKU, SONNET = "claude-haiku-4-5", "claude-sonnet-4-6"
RATES = {HAIKU: {"input": 1, "output": 5}, SONNET: {"input": 3, "output": 15}}
HEAD = "date,provider,model,token_type,tokens,amount_usd"


def calls(days=range(1, 11), hours=(12,), model=HAIKU, minute="30:00", **fields):
    """Each is 100,000 tokens in and 10,000 out: $0.15 on Haiku and $0.45 on Sonnet."""
    return [
        call(100_000, 10_000, ts=f"2026-11-{day:02}T{hour:02}:{minute}Z", model=model)
        | {"conversation_id": f"c{day}-{hour}", **fields}
        for day in days
        for hour in hours
    ]


def day_of(event):
    return int(event["ts"][8:10])


def bill(made, factor=lambda day, model, kind: 1, without=(), hours=0):
    """The rows of a plain bill. `hours` moves the calls, as another timezone would."""
    tokens, dollars = Counter(), Counter()
    for event in made:
        day = (datetime.fromisoformat(event["ts"]) + timedelta(hours=hours)).date()
        for kind, rate in RATES[event["model"]].items():
            names = {"model": event["model"], "token_type": kind}
            when = f"{day:%Y-%m}" if "day" in without else str(day)
            key = ",".join([when, "anthropic", *("" if k in without else names[k] for k in names)])
            count = event["usage"][f"{kind}_tokens"]
            rate *= Decimal(str(factor(day.day, event["model"], kind)))
            tokens[key] += count
            dollars[key] += count * rate / (2 if event.get("service_tier") else 1) / 1_000_000
    return [
        f"{key},{'' if 'tokens' in without else tokens[key]},"
        f"{'' if 'usd' in without else format(dollars[key], 'f')}"
        for key in sorted(tokens)
    ]


def load(logged, rows, head=HEAD, files=()):
    events = [{"id": f"r{number}", **event} for number, event in enumerate(logged)]
    files = [*files, *[write_log("calls.jsonl", events)] * bool(logged)]
    files += [write("bill.csv", "\n".join([head, *rows, ""]))] if rows else []
    with open_ledger(mode="create") as ledger:
        assert [file.error for file in ingest(ledger, files) if file.error] == []


def compare(period="2026-11", **filters):
    """Reconcile, and check the sums that must hold in every result."""
    with open_ledger() as ledger:
        result = reconcile(ledger, period, **filters)
    for row in (*result.rows, *result.days, result.total):
        assert sum(row["causes"].values()) == (row["gap_usd"] or 0), row
    for row in result.rows:
        assert row["gap_usd"] is None or row["gap_usd"] == row["billed_usd"] - row["logged_usd"]
    return result


def found(result):
    """Each finding's kind, model, first day of the month and dollars."""
    return sorted((f.kind, f.model, f.since.day, f.usd) for f in result.findings)


def paste(fix):
    with Path("ccost.toml").open("a", encoding="utf-8") as config:
        config.write(f"\n{fix}\n")
