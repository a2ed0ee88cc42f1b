"""`ccost prices`, and the errors in a config's prices."""

import re

import pytest
from builders import call, write, write_log

PRICE = '[[prices]]\nprovider = "anthropic"\nmodel = "claude-haiku-4-5"\n'
DISCOUNT = '[[discounts]]\nprovider = "anthropic"\n'


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ('[providers.google]\ntimezone = "America/Sao Paulo"', "'America/Sao_Paulo'"),
        ('[providers.google]\ntimezone = ""', "unknown timezone ''"),
        ('[providers.antropic]\ntimezone = "UTC"', "Did you mean 'anthropic'?"),
        ("[providers.gemini]\n[providers.google]", "Keep one table"),
        ('[[discounts]]\nprovider = "opnai"\npercent = 5', "discounts[0]: unknown provider"),
        (PRICE + "input = -1", "prices[0]: `input` is -1"),
        (PRICE + "output = nan", "`output` is NaN"),
        (PRICE + "output = inf", "`output` is Infinity"),
        (PRICE + "input = 1e-13", "more than 12 decimals"),
        (PRICE + "input = 0\noutput = 0.0", "free = true"),
        (PRICE, "no rate above zero"),
        (PRICE + "free = true\ninput = 1", "contradicts"),
        (PRICE + "inptu = 1", "Did you mean 'input'?"),
        (PRICE + 'input = 1\nfrom = "2026-11-15"', "without quotes"),
        (PRICE + "input = 1\nfrom = 2026-11-15T09:00:00", "with an offset"),
        (PRICE + "input = 1\nfrom = 2026-11-15\nuntil = 2026-11-14", "`until` is before `from`"),
        (f"{PRICE}input = 1\n{PRICE}input = 2", "prices[0] and prices[1] overlap"),
        (
            f"{DISCOUNT}percent = 5\nuntil = 2026-11-15\n{DISCOUNT}percent = 9\nfrom = 2026-11-15",
            "set `until` in discounts[0] to the day before",
        ),
        (DISCOUNT + "percent = 110", "`percent` must be"),
        (DISCOUNT + "percent = -5", "`percent` must be"),
        (DISCOUNT + "percent = nan", "`percent` must be"),
    ],
)
def test_a_config_error_names_the_key_and_the_fix(ccost, toml, message):
    write("ccost.toml", toml)
    run = ccost("prices", "gpt-4o")
    assert run.code == 2
    assert message in run.err


def test_a_provider_of_ones_own_may_look_like_a_typo(ccost):
    entry = '[[prices]]\nprovider = "openai2"\nmodel = "bot"\ninput = 1\n'
    write("ccost.toml", f"[providers.openai2]\ncustom = true\n{entry}")
    assert ccost("prices", "bot", "--format", "json").json["rows"][0]["input"] == "1"


def test_a_models_rates_need_no_ledger(ccost):
    write("ccost.toml", DISCOUNT + "from = 2026-07-01\npercent = 10")
    run = ccost("prices", "Claude Sonnet 4.5", "--date", "2026-11-03", "--tier", "batch")
    assert run.code == 0
    assert re.search(r"Prompt up to 200,000 +Prompt over 200,000", run.out)
    assert re.search(r"cache_write +\$1\.6875 +\$3\.375", run.out)
    assert "genai-prices 0.4.2; less 10%: your [[discounts]] from 2026-07-01" in run.out


def test_a_misspelt_model_gets_the_nearest_names(ccost):
    assert "Did you mean claude-haiku-4-5" in ccost("prices", "claude-haiku-45").out


def test_the_ledgers_models_need_a_ledger(ccost):
    assert ccost("prices").code == 2


def test_unpriced_usage_comes_with_entries_that_price_it_once_filled_in(ccost):
    cached = {"input_tokens": 5, "output_tokens": 0, "cache_write_1h_tokens": 7}
    calls = [
        call(),
        call(model="claude-haiku-4-5-20251001"),
        call(service_tier="priority"),
        call(821_000, 452, provider="in-house", model='b"ot'),
        call(provider="openai", model="gpt-4o", usage=cached),
    ]
    assert ccost("ingest", write_log("calls.jsonl", calls)).code == 0

    def rows():
        return ccost("prices", "--format", "json").json["rows"]

    keys = ("model", "service_tier", "input", "calls", "unpriced_tokens", "unpriced_units")
    assert [tuple(row[key] for key in keys) for row in rows()] == [
        ("claude-haiku-4-5", "priority", None, 1, 1100, ["input", "output"]),
        ("claude-haiku-4-5", "standard", "1", 2, 0, []),
        ('b"ot', "standard", None, 1, 821_452, ["input", "output"]),
        ("gpt-4o", "standard", "2.5", 1, 7, ["cache_write_1h"]),
    ]
    page = ccost("prices").out
    pasted = page[page.index("[[prices]]") :]
    write("ccost.toml", pasted)
    assert "no rate above zero" in ccost("prices").err
    write("ccost.toml", re.sub(r"# (\w+) =", r"\1 = 2", pasted))
    assert [row["unpriced_calls"] for row in rows()] == [0, 0, 0, 0]
