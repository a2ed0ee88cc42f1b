"""Ledgers for the report tests, and a month of random traffic with what each call costs."""

import random
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

from builders import write, write_log

from ccost.ingest import ingest
from ccost.ledger import open_ledger

KINDS = ("input", "cache_read", "cache_write", "cache_write_1h", "output")
# USD per million tokens of each kind, before and from the 3rd.
RATES = {
    "small": ("1 0.1 1.25 2 5", "1 0.1 1.25 2 5"),
    "large": ("3 0.3 3.75 6 15", "2.7 0.27 3.375 5.4 13.5"),
    "flash": ("0.3 0.03 0.37 0.61 2.5", "0.3 0.03 0.37 0.61 2.5"),
}
PROVIDERS = {"small": "anthropic", "large": "anthropic", "flash": "google"}
ZONES = {"anthropic": UTC, "google": ZoneInfo("America/Los_Angeles")}
PRICES = "".join(
    f'[[prices]]\nprovider = "{PROVIDERS[model]}"\nmodel = "{model}"\nfrom = {since}\n'
    + "".join(f"{kind} = {rate}\n" for kind, rate in zip(KINDS, rates.split(), strict=True))
    for model, steps in RATES.items()
    for since, rates in zip(("2026-01-01", "2026-11-03"), steps, strict=True)
)


def load(lines, config="", bill=None):
    """A ledger in the test's folder, open for reading."""
    write("ccost.toml", config)
    files = [write_log("calls.jsonl", lines)]
    if bill:
        files.append(write("bill.csv", "date,provider,charge_type,amount_usd\n" + "\n".join(bill)))
    with open_ledger(mode="create") as ledger:
        loaded = ingest(ledger, files)
    assert not any(file.error or file.rejected for file in loaded), loaded
    return open_ledger()


def column(result, name):
    """A column of a report, by its dimensions."""
    return {"/".join(result.names(row).values()): row[name] for row in result.rows}


def traffic(seed):
    """Log lines, and the same calls with their dimensions and cost worked out by hand."""
    rng = random.Random(seed)
    lines, calls = [], []
    for number in range(60):
        scope = rng.choice(["conversation"] * 4 + ["job", "unattributed"])
        labels = {"conversation_id": f"c{number}"} if scope == "conversation" else {}
        labels |= {"job": rng.choice(["eval", "index"])} if scope == "job" else {}
        outcome = rng.choice(["resolved", "resolved", "handoff", None]) if labels else None
        outcome = outcome if scope == "conversation" else None
        lines += [labels | {"outcome": outcome}] if outcome else []
        journeys = rng.choice([["a"], ["b"], ["a", "c"], [None]]) if "job" not in labels else [None]
        # Bursts, so that caches are read, close to both providers' midnights.
        ts = datetime(2026, 11, rng.randint(1, 4), rng.choice([7, 23]), 50, tzinfo=UTC)
        for _ in range(rng.randint(1, 5)):
            ts += timedelta(seconds=rng.choice([1, 60, 300, 301, 3000, 50_000]))
            model = rng.choice(list(RATES))
            tokens = [rng.choice([0, rng.randint(1, 9999)]) for _ in KINDS]
            line = labels | {
                "id": f"r{len(calls)}",
                "ts": ts.isoformat(),
                "provider": PROVIDERS[model],
                "model": model,
                "journey": rng.choice(journeys) if scope == "conversation" else None,
                "step": rng.choice(["classify", "answer", None]),
                "tenant": rng.choice(["north", "south", "east", None]),
                "status": rng.choice(["ok"] * 5 + ["error"]),
                "tags": {"team": rng.choice("xy")} if rng.random() < 0.7 else None,
                "usage": {f"{kind}_tokens": n for kind, n in zip(KINDS, tokens, strict=True)},
            }
            day = ts.astimezone(ZONES[line["provider"]]).date()
            rates = RATES[model][day.isoformat() >= "2026-11-03"].split()
            usd = [n * Decimal(rate) / 10**6 for n, rate in zip(tokens, rates, strict=True)]
            lines.append(line)
            calls.append(
                line
                | line["usage"]
                | {f"usd_{kind}": cost for kind, cost in zip(KINDS, usd, strict=True)}
                | {
                    "ts": ts,
                    "scope": scope,
                    "job": labels.get("job"),
                    "conversation": labels.get("conversation_id"),
                    "outcome": outcome or ("pending" if scope == "conversation" else None),
                    "tag:team": (line["tags"] or {}).get("team"),
                    "day": day,
                    "calls": 1,
                    "total_usd": sum(usd),
                    "effective_usd": 0 if line["status"] == "error" else sum(usd[:2]) + usd[4],
                }
            )
    return lines, calls
