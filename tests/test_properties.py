"""Seeded traffic against a small oracle that shares no code with ccost."""

import random
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from builders import write, write_log

from ccost import open_ledger
from ccost.ingest import ingest, remove
from ccost.reports import report

# Los Angeles leaves summer time on 1 November 2026, and the price doubles when that day ends.
ZONE = ZoneInfo("America/Los_Angeles")
MOMENTS = [datetime(2026, 11, day, hour, tzinfo=UTC) for day, hour in ((1, 7), (1, 9), (2, 8))]
RATES = {"input": "0.3", "output": "2.5", "cache_read": "0.03", "cache_write": "0.375"}
CHANGES = {"at midnight": ("2026-11-02", MOMENTS[2])} | {
    "inside a quarter hour": ("2026-11-02T08:03:07Z", MOMENTS[2] + timedelta(seconds=187))
}
FIGURES = ("total_usd", "effective_usd", "retry_waste_usd", "cache_write_usd", "calls")


def configure(change):
    entry = '[[prices]]\nprovider = "google"\nmodel = "own-model"\n'
    before, after = (
        "".join(f"{kind} = {Decimal(rate) * factor}\n" for kind, rate in RATES.items())
        for factor in (1, 2)
    )
    write("ccost.toml", f"{entry}{before}{entry}from = {CHANGES[change][0]}\n{after}")


def traffic(rng):
    """Calls crowd around the hours at which days, clocks and prices change."""

    def moment():
        seconds = rng.choice([0, -0.001, rng.uniform(-1500, 1500), rng.uniform(-1500, 1500)])
        return (rng.choice(MOMENTS) + timedelta(seconds=round(seconds, 3))).isoformat()

    calls = [
        {
            "id": f"call-{n:03}",
            "ts": moment(),
            "provider": "google",
            "model": "own-model",
            "conversation_id": rng.choice([None, *"abcdefgh"]),
            "job": rng.choice([None] * 8 + ["evals"]),
            "operation_id": rng.choice([None] * 8 + ["op1", "op2"]),
            "journey": rng.choice([None, None, "refund", "cancel"]),
            "step": rng.choice(["classify", "answer"]),
            "turn": rng.choice([1, 2]),
            "attempt": rng.choice([None, 1, 1, 2, 3]),
            "status": rng.choice([None, None, None, "ok", "error"]),
            "usage": {f"{kind}_tokens": rng.choice([0, rng.randrange(9999)]) for kind in RATES},
        }
        for n in range(120)
    ]
    outcomes = [
        {
            "conversation_id": rng.choice("abcdefg"),
            "journey": rng.choice([None, None, "refund"]),
            "outcome": rng.choice(["resolved", "handoff"]),
            "ts": f"2026-11-03T00:00:{n:02}Z",
        }
        for n in range(12)
    ]
    return calls + outcomes


def chain(call):
    owner = call["job"] or call["conversation_id"]
    return call["operation_id"] or (owner and (owner, call["turn"], call["step"]))


def talk(call):
    return None if call["job"] else call["conversation_id"]


def oracle(lines, change):
    """Each figure by day and journey, and the resolved cases by journey."""
    calls = sorted(
        (line | {"at": datetime.fromisoformat(line["ts"])} for line in lines if "usage" in line),
        key=lambda call: (call["at"], call["attempt"] or 1, call["id"]),
    )
    figures, cases = defaultdict(Counter), set()
    for n, call in enumerate(calls):
        factor = 2 if call["at"] >= CHANGES[change][1] else 1
        usd = {
            kind: call["usage"][f"{kind}_tokens"] * Decimal(rate) * factor / 10**6
            for kind, rate in RATES.items()
        }
        later = [other for other in calls[n + 1 :] if chain(call) and chain(other) == chain(call)]
        is_retried = later and (later[0]["attempt"] or 1) > (call["attempt"] or 1)
        is_waste = call["status"] == "error" or (
            is_retried and (call["operation_id"] or call["status"] != "ok")
        )
        nearest = [c for c in calls[n:] + calls[:n][::-1] if talk(call) and talk(c) == talk(call)]
        journey = next(filter(None, (c["journey"] for c in nearest or [call])), None)
        journey = None if call["job"] else journey
        cases |= {(talk(call), journey)} if talk(call) else set()
        total = sum(usd.values())
        figures[call["at"].astimezone(ZONE).date(), journey].update(
            calls=1,
            total_usd=total,
            retry_waste_usd=total if is_waste else 0,
            cache_write_usd=0 if is_waste else usd["cache_write"],
            effective_usd=0 if is_waste else total - usd["cache_write"],
        )
    stated = sorted((line for line in lines if "outcome" in line), key=lambda line: line["ts"])
    latest = {(line["conversation_id"], line["journey"]): line["outcome"] for line in stated}
    resolved = Counter(
        case[1] for case in cases if latest.get(case, latest.get((case[0], None))) == "resolved"
    )
    return figures, resolved


def measured():
    figures, resolved = defaultdict(Counter), Counter()
    with open_ledger() as ledger:
        for row in report(ledger, ["day", "journey"]).rows:
            figures[row["day"], row["journey"]].update({name: row[name] for name in FIGURES})
        for row in report(ledger, ["journey"]).rows:
            resolved[row["journey"]] += row["resolved"] or 0
    return figures, resolved


def load(*files):
    with open_ledger(mode="create") as ledger:
        assert not any(file.error or file.rejected for file in ingest(ledger, files))


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("seed", range(3))
def test_shuffling_splitting_overlapping_and_reloading_change_nothing(seed, change):
    rng = random.Random(seed)
    lines = traffic(rng)
    configure(change)
    sightings = lines + rng.sample(lines, 40)
    rng.shuffle(sightings)
    files = [write_log(f"{n}.jsonl", sightings[n::4]) for n in range(4)]
    load(*files[:2])
    for file in [*files[2:], files[0]]:
        load(file)
    assert measured() == oracle(lines, change)


@pytest.mark.parametrize("seed", range(3, 7))
def test_stored_aggregates_follow_late_lines_removed_files_and_new_prices(seed):
    rng = random.Random(seed)
    lines = traffic(rng)
    parts = {f"{n}.jsonl": rng.sample(lines, size) for n, size in enumerate((80, 30, 6, 2, 1))}
    held, change = set(), "at midnight"
    configure(change)
    for name in [*parts, *rng.sample(list(parts), 3)]:
        if name in held:
            with open_ledger(mode="write") as ledger:
                remove(ledger, [name])
        else:
            load(write_log(name, parts[name]))
        held ^= {name}
        if rng.random() < 0.3:
            configure(change := rng.choice(list(CHANGES)))
        left = [line for line in lines if any(line in parts[name] for name in held)]
        assert measured() == oracle(left, change)


def test_stored_aggregates_follow_a_new_price_tier(monkeypatch):
    """A ledger that was summed before the catalogue had any long-prompt rate."""
    from ccost.rates.book import PriceBook

    call = {"ts": "2026-11-03T12:00:00Z", "provider": "google", "model": "gemini-2.5-pro"}
    write_log("a.jsonl", [call | {"usage": {"input_tokens": n}} for n in (100_000, 300_000)])
    with monkeypatch.context() as older:
        older.setattr(PriceBook, "prompt_thresholds", (), raising=False)
        load("a.jsonl")
    before = Path("ccost.duckdb").read_bytes()
    with open_ledger() as ledger:
        assert report(ledger, ["model"]).total["total_usd"] == Decimal("0.875")
    assert Path("ccost.duckdb").read_bytes() == before
    load(write_log("b.jsonl", [call | {"ts": "2026-11-04", "usage": {"input_tokens": 100_000}}]))
    with open_ledger() as ledger:
        assert report(ledger, ["model"]).total["total_usd"] == 1
