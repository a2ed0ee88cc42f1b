"""Random traffic, against figures worked out here without ccost."""

import random
import statistics
from collections import defaultdict
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction

import pytest
from report_builders import KINDS, PRICES, RATES, load, traffic

from ccost.periods import Period
from ccost.reports import report

DIMENSIONS = [
    *("journey", "step", "model", "provider", "tenant", "conversation", "outcome", "scope"),
    *("job", "day", "tag:team"),
]
SUMS = ["calls", *(f"{kind}_tokens" for kind in KINDS), "total_usd", "effective_usd"]
BEFORE = Period(date(2026, 11, 1), date(2026, 11, 2))
AFTER = Period(date(2026, 11, 3), date(2026, 11, 4))
ALL = Period(date(2026, 10, 1), date(2026, 11, 30))

pytestmark = pytest.mark.parametrize("seed", range(3))


def splits(seed, count, without=()):
    rng = random.Random(seed)
    names = [name for name in DIMENSIONS if name not in without]
    return [rng.sample(names, rng.randint(1, 3)) for _ in range(count)]


def key(row, by):
    names = tuple(row[name] for name in by)
    return (*names, row["scope"] if None in names else None)


def grouped(rows, by):
    groups = defaultdict(list)
    for row in rows:
        groups[key(row, by)].append(row)
    return groups


def added(rows, name):
    return sum(row[name] for row in rows)


def rounded(value):
    return Decimal(value).quantize(Decimal("1e-12"), ROUND_HALF_UP)


def assert_rows_make_the_total(result):
    additive = [
        name
        for name in result.total
        if name.endswith(("calls", "tokens", "_usd"))
        and not any(word in name for word in ("_case_", "per_resolution", "total_per_call"))
    ]
    assert "total_usd" in additive
    for name in additive:
        assert added(result.rows, name) == result.total[name], (result.by, name)
    for row in [*result.rows, result.total]:
        parts = row["effective_usd"] + row["retry_waste_usd"] + row["cache_write_usd"]
        assert row["total_usd"] == parts


def assert_case_figures(row, calls):
    cases = grouped(calls, ["conversation", "journey"]).values()
    costs = [Decimal(added(case, "effective_usd")) for case in cases]
    outcomes = [case[0]["outcome"] for case in cases]
    resolved = outcomes.count("resolved")
    assert (row["cases"], row["resolved"], row["pending"], row["handed_off"]) == (
        len(cases),
        resolved,
        outcomes.count("pending"),
        outcomes.count("handoff"),
    )
    assert row["handed_off_usd"] == sum(c["total_usd"] for c in calls if c["outcome"] == "handoff")
    assert row["cost_per_resolution_usd"] == (rounded(sum(costs) / resolved) if resolved else None)
    assert row["median_case_usd"] == (statistics.median(costs) if costs else None)
    if len(costs) > 1:
        assert row["p95_case_usd"] == statistics.quantiles(costs, n=20, method="inclusive")[-1]
        assert row["total_per_case_usd"] == rounded(added(calls, "total_usd") / len(costs))


def test_every_breakdown_has_the_right_rows_and_sums_to_the_total(seed):
    lines, calls = traffic(seed)
    talk = [call for call in calls if call["scope"] == "conversation"]
    lives = [  # each call under the day on which its case ended
        call | {"day": max(case, key=lambda call: call["ts"])["day"]}
        for case in grouped(talk, ["conversation", "journey"]).values()
        for call in case
    ]
    with load(lines, PRICES) as ledger:
        for n, by in enumerate(splits(seed, 8)):
            period = (ALL, AFTER)[n % 2]
            result = report(ledger, by, period)
            spent = grouped([call for call in calls if call["day"] in period], by)
            lived = [call for call in lives if call["day"] in period]
            cases = grouped(lived, by)
            assert sorted((key(row, by) for row in result.rows), key=str) == sorted(
                {*spent, *cases}, key=str
            )
            for row in result.rows:
                for name in SUMS:
                    assert row[name] == added(spent[key(row, by)], name), (by, name)
                assert_case_figures(row, cases[key(row, by)])
            assert_case_figures(result.total, lived)
            assert_rows_make_the_total(result)


def test_the_rest_row_holds_all_that_top_leaves_out(seed):
    lines, calls = traffic(seed)
    by = ["step", "tenant"]
    with load(lines, PRICES) as ledger:
        result = report(ledger, by, top=3)
    groups = sorted(grouped(calls, by).values(), key=lambda group: -added(group, "total_usd"))
    assert [row["total_usd"] for row in result.rows[:3]] == [
        added(group, "total_usd") for group in groups[:3]
    ]
    assert [row["other_rows"] for row in result.rows] == [0, 0, 0, len(groups) - 3]
    rest = [call for group in groups[3:] for call in group if call["scope"] == "conversation"]
    assert_case_figures(result.rows[-1], rest)
    assert_rows_make_the_total(result)


def test_every_comparison_sums_to_the_change(seed):
    lines, calls = traffic(seed)
    with load(lines, PRICES) as ledger:
        for by in [["model"], *splits(seed, 3, without=["day"])]:
            result = report(ledger, by, AFTER, compare=BEFORE, top=8, per_case=False)
            before = grouped([call for call in calls if call["day"] in BEFORE], by)
            for row in result.rows[:8]:
                assert row["previous_usd"] == added(before[key(row, by)], "total_usd")
            for row in [*result.rows, result.total]:
                parts = ("volume_usd", "tokens_per_call_usd", "model_mix_usd", "price_usd")
                assert sum(row[part] for part in parts) == row["change_usd"]
                assert row["change_usd"] == row["total_usd"] - row["previous_usd"]
                if by == ["model"] and "model" in row:  # only `large` changed: a tenth off
                    saved = row["total_usd"] / 9 if row["model"] == "large" else 0
                    assert row["price_usd"] == -saved
            assert_rows_make_the_total(result)


def test_amortising_moves_each_write_to_its_reads_and_keeps_the_total(seed):
    lines, calls = traffic(seed)
    useful = [call for call in calls if call["status"] == "ok"]
    costs = {call["id"]: Fraction(call["total_usd"]) for call in calls}
    for writer in useful:
        for kind, minutes in (("cache_write", 5), ("cache_write_1h", 60)):
            readers = [
                call
                for call in useful
                if (call["model"], call["day"]) == (writer["model"], writer["day"])
                and timedelta(0) < call["ts"] - writer["ts"] <= timedelta(minutes=minutes)
            ]
            for reader in readers if added(readers, "cache_read_tokens") else []:
                share = Fraction(reader["cache_read_tokens"], added(readers, "cache_read_tokens"))
                costs[reader["id"]] += share * Fraction(writer[f"usd_{kind}"])
                costs[writer["id"]] -= share * Fraction(writer[f"usd_{kind}"])
    assert sum(costs[call["id"]] != call["total_usd"] for call in calls) > 10
    with load(lines, PRICES) as ledger:
        for by, period in zip(
            [["conversation"], *splits(seed, 2)], (ALL, AFTER, BEFORE), strict=True
        ):
            result = report(ledger, by, period, amortize_cache=True)
            inside = [call for call in calls if call["day"] in period]
            assert result.total["total_usd"] == added(inside, "total_usd")
            for row in result.rows:
                exact = sum(costs[call["id"]] for call in grouped(inside, by)[key(row, by)])
                assert abs(Fraction(row["total_usd"]) - exact) < 1e-12
            assert_rows_make_the_total(result)


def test_every_chargeback_is_whole_cents_that_sum_to_the_bill(seed):
    lines, calls = traffic(seed)
    rng = random.Random(seed)
    amounts = [Decimal(rng.randint(1, 99_999)) / 100 for _ in range(4)]
    months = [(m, provider) for m in ("2026-10", "2026-11") for provider in ("anthropic", "google")]
    bill = [f"{m},{p},usage,{usd}" for (m, p), usd in zip(months, amounts, strict=True)]
    bills = {"anthropic": sum(amounts[::2]), "google": sum(amounts[1::2]) - Decimal("0.37")}
    billed = sum(bills.values())

    def direct(provider, by, rows):
        groups = grouped([call for call in calls if call["provider"] == provider], by)
        return sum(added(groups.get(key(row, by), []), "total_usd") for row in rows)

    with load(lines, PRICES, [*bill, "2026-11,google,credit,-0.37"]) as ledger:
        for by in [["tenant"], *splits(seed, 3, without=["job"])]:
            result = report(ledger, by, ALL, chargeback=True, per_case=False)
            assert result.total["charge_usd"] == billed
            payers = [row for row in result.rows if key(row, by)[-1] in (None, "conversation")]
            for row in payers:
                parts = [row[f"{p}_usd"] for p in ("direct", "indirect", "unattributed", "gap")]
                assert sum(parts) == row["charge_usd"]
                assert all(part == round(part, 2) for part in parts)
                exact = sum(
                    usd * direct(provider, by, [row]) / direct(provider, by, payers)
                    for provider, usd in bills.items()
                )
                assert abs(row["charge_usd"] - exact) < Decimal("0.02")
            assert_rows_make_the_total(result)


def test_a_what_if_reprices_only_the_chosen_calls(seed):
    lines, calls = traffic(seed)
    rates = dict(zip(KINDS, map(Decimal, RATES["flash"][0].split()), strict=True))
    with load(lines, PRICES) as ledger:
        for chosen, value in (("step", "classify"), ("tenant", "north")):
            swap = f"{chosen}={value}:model=flash"
            result = report(ledger, "journey", what_if=swap, per_case=False)
            for row in result.rows:
                assert row["what_if_usd"] == sum(
                    sum(call[f"{kind}_tokens"] * rates[kind] for kind in KINDS) / 10**6
                    if call[chosen] == value
                    else call["total_usd"]
                    for call in grouped(calls, ["journey"])[key(row, ["journey"])]
                )
            assert_rows_make_the_total(result)
