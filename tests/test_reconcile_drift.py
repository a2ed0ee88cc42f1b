"""A quick slice of benchmarks/drift.py, and the properties that hold on any month."""

import random
from decimal import Decimal
from importlib import import_module
from pathlib import Path

import pytest
from builders import call
from reconcile_builders import HAIKU, SONNET, bill, calls, compare, load

from ccost import open_ledger
from ccost.check import check


def test_planted_faults_are_named_and_clean_months_are_quiet(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    drift = import_module("drift")
    score = drift.run(seed=500, faulty=6, clean=2, others=0)[drift.MAIN]
    assert (score["whole"], score["clean"], score["check"]) == (6, 2, 0)


def test_a_growing_leak_is_reported_before_it_reaches_three_percent():
    """From 1% on the 1st to 8% on the 30th, with calls around every midnight."""
    logged = calls(range(1, 31), range(24), minute="55:00") + calls(
        range(1, 31), [0], minute="02:00"
    )
    shares = {day: 0.01 + 0.07 * (day - 1) / 29 for day in range(1, 31)}
    leaked = [
        call(round(3_750_000 * share / (1 - share)), 0, ts=f"2026-11-{day:02}T12:00:00Z")
        for day, share in shares.items()
    ]
    load(logged, bill(logged + leaked))
    with open_ledger() as ledger:
        nights = (day for day in shares if check(ledger, f"2026-11-{day:02}").findings)
        assert shares[next(nights)] < 0.02
    [finding] = compare().findings
    assert (finding.kind, finding.since.day, finding.details["is_growing"]) == ("unlogged", 1, True)


@pytest.mark.parametrize(("rise", "is_growing"), [(4000, True), (0, False)])
def test_noisy_days_neither_hide_growth_nor_pass_for_it(rise, is_growing):
    logged = calls(range(1, 31), range(24))
    noise = {5: 60_000, 26: -40_000}
    leaked = [
        call(60_000 + rise * day + noise.get(day, 0), 0, ts=f"2026-11-{day:02}T12:00:00Z")
        for day in range(1, 31)
    ]
    load(logged, bill(logged + leaked))
    [finding] = compare().findings
    assert (finding.kind, finding.details["is_growing"]) == ("unlogged", is_growing)


@pytest.mark.parametrize(("specks", "since"), [([16], 16), ([4, 9, 16], 17)])
def test_a_leak_dates_from_its_first_trace_unless_traces_are_usual(specks, since):
    logged = calls(range(1, 31), range(24))
    sizes = dict.fromkeys(specks, 5000) | dict.fromkeys(range(17, 31), 500_000)
    leaked = [call(size, 0, ts=f"2026-11-{day:02}T22:00:00Z") for day, size in sizes.items()]
    load(logged, bill(logged + leaked))
    [finding] = compare().findings
    assert (finding.kind, finding.since.day) == ("unlogged", since)


@pytest.mark.parametrize("seed", range(8))
def test_causes_sum_exactly_to_the_gap_whatever_is_wrong(seed):
    rng = random.Random(seed)
    made = [
        call(rng.randrange(10**6), rng.randrange(10**5), model=rng.choice([HAIKU, SONNET]))
        | {"ts": f"2026-11-{rng.randint(1, 30):02}T{rng.choice(['00:01', '09:30', '23:58'])}:00Z"}
        | {"service_tier": rng.choice([None, None, "batch"])}
        for _ in range(150)
    ]
    logged = [
        e for e in made for _ in range(rng.choice([0, 1, 1, 1, 1, 2])) if e["ts"] > "2026-11-03"
    ]
    logged += calls([9], model="claude-next")
    coarse = [name for name in ("day", "model", "token_type") if rng.random() < 0.3]
    shift = 0 if "day" in coarse else rng.choice([0, 0, 0.1, -8])

    def rows(*without):
        return bill(made, lambda day, *_: 1 + (day > 12) / 7, without, shift)

    stated = rows("tokens", *coarse) + rng.choice([[], rows("usd"), rows("usd", *coarse)])
    stated = [row for row in stated if row.startswith("2026-11")]
    load(logged, stated)
    total = compare().total  # which checks the sums of every row and day
    billed = sum(Decimal(row.split(",")[5] or 0) for row in stated)
    assert abs(total["billed_usd"] - billed) < Decimal("1e-15")
    assert total["logged_tokens"] == sum(sum(event["usage"].values()) for event in logged)
    compare("2026-11-10..2026-11-14")
