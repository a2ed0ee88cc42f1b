"""Comparisons, estimates, amortising and chargeback, with figures worked by hand."""

from decimal import Decimal as D

import pytest
from builders import call
from report_builders import column, load

from ccost.errors import CcostError
from ccost.reports import report

SONNET = "claude-sonnet-4-6"  # $3 and $15 per million, three times Haiku's rates
PARTS = ("volume_usd", "tokens_per_call_usd", "model_mix_usd", "price_usd")


def calls(day, count, input=100_000, **fields):
    """$0.10 each on Haiku."""
    return [call(input, 0, ts=f"2026-11-0{day}T12:00:{n:02}Z", **fields) for n in range(count)]


@pytest.mark.parametrize(
    ("after", "discount", "parts"),
    [
        (calls(2, 15), 0, "0.5 0 0 0"),
        (calls(2, 10, 120_000), 0, "0 0.2 0 0"),
        (calls(2, 10, model=SONNET), 0, "0 0 2 0"),
        (calls(2, 10, service_tier="batch"), 0, "0 0 -0.5 0"),
        (calls(2, 10), 10, "0 0 0 -0.1"),
        # Twice the calls, of half the size, half of them on Sonnet, and all a tenth cheaper. Sonnet
        # had no earlier price here, so its discount is part of the mix.
        (calls(2, 10, 50_000) + calls(2, 10, 50_000, model=SONNET), 10, "1 -1 0.85 -0.05"),
        ([], 0, "-1 0 0 0"),
    ],
)
def test_a_change_goes_to_its_own_cause(after, discount, parts):
    config = f'[[discounts]]\nprovider = "anthropic"\nfrom = 2026-11-02\npercent = {discount}'
    with load(calls(1, 10) + after, config) as ledger:
        for by in ("step", "model"):
            total = report(ledger, by, "2026-11-02", compare="2026-11-01").total
            assert [total[part] for part in PARTS] == [D(part) for part in parts.split()]


def test_a_new_row_is_volume_and_a_lost_cache_is_tokens_per_call(ccost):
    cached = {"usage": {"input_tokens": 0, "cache_read_tokens": 100_000, "output_tokens": 0}}
    lines = calls(1, 10, step="old", **cached) + calls(2, 10, step="old") + calls(2, 3, step="new")
    load(lines).close()
    page = ccost("report", "--by", "step", "--period", "2026-11-02", "--compare", "2026-11-01").out
    table = [line.split() for line in page.splitlines()]
    assert ["old", "+$0.90", "$0.00", "+$0.90", "$0.00", "$0.00"] in table
    assert ["new", "+$0.30", "+$0.30", "$0.00", "$0.00", "$0.00"] in table
    assert "From $0.10 to $1.30" in page


def test_a_what_if_is_an_estimate_beside_the_actual_cost(ccost):
    lines = calls(1, 10, step="classify", model=SONNET) + calls(2, 1, step="answer", model=SONNET)
    swaps = ["step=classify:model=claude-haiku-4-5", f"model={SONNET}:model=claude-opus-4-6"]
    with load(lines) as ledger:
        result = report(ledger, "step", what_if=swaps)
        assert report(ledger, "step").total["total_usd"] == D("3.3")
    assert column(result, "total_usd") == {"classify": 3, "answer": D("0.3")}
    assert column(result, "what_if_change_usd") == {"classify": -2, "answer": D("0.2")}
    assert result.total["what_if_usd"] == D("1.5")
    assert "An estimate" in ccost("report", "--by", "step", "--what-if", swaps[0]).out


def test_a_model_with_no_cache_write_rate_charges_writes_as_input():
    usage = {"input_tokens": 1000, "cache_write_tokens": 3000, "output_tokens": 100}
    with load([call(usage=usage)]) as ledger:
        total = report(ledger, what_if="model=gpt-4o").total  # $2.50 and $10
    assert (total["what_if_usd"], total["what_if_unpriced_calls"]) == (D("0.011"), 0)


def test_an_estimate_says_when_the_other_model_had_no_rate():
    config = '[[prices]]\nprovider = "anthropic"\nmodel = "own"\nfrom = 2026-11-02\ninput = 2'
    with load(calls(1, 3) + calls(2, 1), config) as ledger:
        result = report(ledger, what_if="model=own")
    assert result.total["what_if_unpriced_calls"] == 3
    assert "The estimate is too low: 3 calls" in result.notes[1]


def test_a_cache_write_is_shared_by_the_reads_within_its_lifetime():
    def cache(who, minute, model="claude-haiku-4-5", **tokens):
        usage = {"input_tokens": 0} | {f"cache_{kind}_tokens": n for kind, n in tokens.items()}
        return call(ts=f"2026-11-03T12:{minute:02}:00Z", tenant=who, model=model, usage=usage)

    lines = [
        cache("early", 0, read=1000),
        cache("writer", 1, write=8000, write_1h=4000),  # $0.010 and $0.008
        cache("small", 2, read=1000),
        cache("other-model", 3, SONNET, read=1000),
        cache("large", 6, read=3000),
        cache("late", 30, read=4000),
        cache("unread", 40, write=8000),
    ]
    with load(lines) as ledger:
        plain, spread = (report(ledger, "tenant", amortize_cache=on) for on in (False, True))
    assert {who: usd for who, usd in column(spread, "cache_write_usd").items() if usd} == {
        "small": D("0.0035"),
        "large": D("0.0105"),
        "late": D("0.004"),
        "unread": D("0.01"),
    }
    assert spread.total["total_usd"] == plain.total["total_usd"]


TENANTS = [
    *calls(1, 30, tenant="a", conversation_id="a"),
    *calls(2, 10, tenant="b", conversation_id="b"),
    *calls(2, 8, job="eval"),
    *calls(2, 4),
]
BILL = ["2026-11-01,anthropic,usage,3", "2026-11-02,anthropic,usage,2.6"]


def test_a_chargeback_shows_each_part_apart(ccost):
    load(TENANTS, bill=[*BILL, "2026-11-02,anthropic,tax,0.40"]).close()
    page = ccost("report", "--by", "tenant", "--period", "2026-11", "--chargeback").out
    table = [line.split() for line in page.splitlines()]
    assert ["a", "$3.00", "$0.60", "$0.30", "$0.60", "$4.50"] in table
    assert ["b", "$1.00", "$0.20", "$0.10", "$0.20", "$1.50"] in table
    assert ["Total", "$4.00", "$0.80", "$0.40", "$0.80", "$6.00"] in table
    assert "covers 2 of the 30 days" in page


@pytest.mark.parametrize(
    ("billed", "charges"), [("1.004", "0.33 0.33 0.34"), ("-1", "-0.34 -0.33 -0.33")]
)
def test_no_cent_is_lost_among_equal_rows(billed, charges):
    lines = [line for who in "abc" for line in calls(1, 1, tenant=who)]
    with load(lines, bill=[f"2026-11-01,anthropic,usage,{billed}"]) as ledger:
        result = report(ledger, "tenant", "2026-11-01", chargeback=True)
    assert sorted(column(result, "charge_usd").values()) == [D(usd) for usd in charges.split()]


@pytest.mark.parametrize(
    ("bill", "by", "period", "message"),
    [
        (BILL[:1], "tenant", "2026-11", "covers 1 day with logged calls, in 2026-11-02"),
        (["2026-11,anthropic,usage,6"], "tenant", "2026-11-01", "cannot be cut to 2026-11-01"),
        (BILL, "tenant", "2026-12", "No bill in dollars covers 2026-12"),
        ([*BILL, "2026-11-03,anthropic,usage,1"], "tenant", "2026-11-03", "no one to charge"),
    ],
)
def test_a_chargeback_refuses_a_bill_that_does_not_fit(bill, by, period, message):
    with load(TENANTS, bill=bill) as ledger, pytest.raises(CcostError, match=message):
        report(ledger, by, period, chargeback=True)


def test_a_providers_gap_stays_with_those_who_used_it():
    lines = calls(1, 30, tenant="a") + calls(1, 1, provider="openai", model="gpt-4o", tenant="b")
    bill = ["2026-11-01,anthropic,usage,3", "2026-11-01,openai,usage,150"]
    with load(lines, bill=bill) as ledger:
        result = report(ledger, "tenant", "2026-11-01", chargeback=True)
    assert column(result, "charge_usd") == {"a": 3, "b": 150}


def test_a_bill_that_no_row_used_is_shared_by_all():
    with load(TENANTS, bill=[*BILL, "2026-11-01,openai,fee,4"]) as ledger:
        result = report(ledger, "tenant", "2026-11", chargeback=True)
    assert [column(result, "charge_usd")[who] for who in "ab"] == [D("7.2"), D("2.4")]


def test_a_chargeback_can_leave_out_a_provider_whose_bill_is_missing():
    lines = TENANTS + calls(1, 1, provider="openai", model="gpt-4o", tenant="c")
    with load(lines, bill=BILL) as ledger:
        with pytest.raises(CcostError, match="No openai bill"):
            report(ledger, "tenant", "2026-11", chargeback=True)
        result = report(ledger, "tenant", "2026-11", where="provider=anthropic", chargeback=True)
    assert result.total["charge_usd"] == D("5.6")
