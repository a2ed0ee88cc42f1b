"""Whatever users type gives a value or a message. HYPOTHESIS_PROFILE=long runs these for longer."""

import json
from contextlib import suppress
from datetime import date

import duckdb
import pytest
from builders import call, write, write_log
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ccost import CcostError, open_ledger
from ccost.config import Config, convert
from ccost.ingest import ingest
from ccost.logs.mapping import Mapping
from ccost.periods import Period, parse_period

NOW = date(2027, 1, 4)
TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"))
DAYS = st.dates(date(2000, 1, 1), date(2099, 12, 31))
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | TEXT


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2028-02", "2028-02-01 2028-02-29"),
        ("2026-11-03", "2026-11-03 2026-11-03"),
        ("2026-10..2026-11-15", "2026-10-01 2026-11-15"),
        ("yesterday", "2027-01-03 2027-01-03"),
        ("this-month", "2027-01-01 2027-01-31"),
        ("last-month", "2026-12-01 2026-12-31"),
        ("7d", "2026-12-28 2027-01-03"),
        ("November 2026", "2026-11-01 2026-11-30"),
        ("3 Nov 2026", "2026-11-03 2026-11-03"),
    ],
)
def test_periods(text, expected):
    assert parse_period(text, NOW) == Period(*map(date.fromisoformat, expected.split()))


@pytest.mark.parametrize("text", ["", "2026-13", "03/04/2026", "0d", "2026-11..2026-10", "Nov"])
def test_a_wrong_period_is_refused(text):
    with pytest.raises(CcostError, match="period"):
        parse_period(text, NOW)


@given(DAYS, DAYS)
def test_a_period_reads_back_as_it_is_written(one, other):
    period = Period(*sorted([one, other]))
    assert parse_period(str(period)) == period


@given(TEXT | st.from_regex(r"(\d{1,22}|nov|mon|pm|utc|d|[-/:+ ,]|\.\.|2026){1,7}", fullmatch=True))
def test_any_period_is_read_or_refused(text):
    with suppress(CcostError):
        period = parse_period(text, NOW)
        assert date(2000, 1, 1) <= period.first <= period.last < date(2100, 1, 1)


@given(TEXT.filter(lambda key: key and not {*".[$"} & {*key}), TEXT.filter(bool), TEXT.filter(bool))
def test_a_mapping_reads_any_key_and_keeps_any_value_as_text(key, mapped, fixed):
    select = Mapping({"step": f"a.{key}"}, {"job": fixed}).select([])
    with duckdb.connect() as db:
        rows = db.execute(
            f"select step, job from (select {select} from (select 1 source_id, ?::json line))",
            [json.dumps({"a": {key: mapped}})],
        )
        assert rows.fetchall() == [(mapped, fixed)]


def words(text):
    return st.sampled_from(text.split())


KEYS = words(
    "providers anthropic timezone prices discounts provider model from until input percent free "
    "aliases mappings path map set budgets usd check reconcile report bills lines "
    "context_budget layers human_cost_usd "
)
VALUES = SCALARS | st.decimals() | st.dates() | st.datetimes() | KEYS


@given(
    st.dictionaries(
        KEYS,
        st.recursive(VALUES, lambda inner: st.lists(inner) | st.dictionaries(KEYS | TEXT, inner)),
        max_size=2,
    )
)
def test_any_config_is_read_or_refused(data):
    try:
        assert isinstance(convert(data, Config, "ccost.toml"), Config)
    except CcostError as error:
        assert str(error).startswith("ccost.toml: ")


PRICE = '[[prices]]\nprovider = "anthropic"\nmodel = "claude-haiku-4-5"\n'


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("[[price]]\n", ["'price'", "Did you mean 'prices'?"]),
        (PRICE + "inptu = 1\n", ["prices[0]", "Did you mean 'input'?"]),
        (PRICE + "input = -1\n", ["prices[0]", "input"]),
        (
            f"{PRICE}input = 1\nuntil = 2026-12-31\n{PRICE}input = 2\nfrom = 2026-12-01\n",
            ["overlap"],
        ),
        ('[providers.google]\ntimezone = "America/Los_Angles"\n', ["America/Los_Angeles"]),
        ("[providers\n", ["line 1"]),
    ],
)
def test_a_config_error_names_the_key_and_the_fix(ccost, text, parts):
    write("ccost.toml", text)
    run = ccost("ingest", write_log("a.jsonl", [call()]))
    assert run.code == 2 and all(part in run.err for part in ["ccost.toml", *parts])


FIELDS = words(
    "id ts provider model usage tags context turn attempt status outcome conversation_id job "
    "step service_tier region tool_usage input_tokens output_tokens prompt_tokens total_tokens "
    "cached_tokens prompt_tokens_details iterations type audio_tokens promptTokenCount "
    "promptTokensDetails modality tokenCount cache_creation ephemeral_1h_input_tokens "
)
JSON = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(FIELDS, inner, max_size=4)
)
ODD = st.dictionaries(FIELDS, JSON, min_size=1, max_size=2)
LINES = st.builds(lambda odd: call() | odd, ODD) | st.builds(
    lambda odd: call(usage=call()["usage"] | odd), ODD
)


@settings(
    max_examples=settings().max_examples // 10,
    suppress_health_check=list(HealthCheck),
)
@given(st.lists(LINES, min_size=30, max_size=30))
def test_any_line_is_loaded_or_rejected_and_stops_no_other(tmp_path_factory, lines):
    folder = tmp_path_factory.mktemp("fuzz")
    with open_ledger(folder / "ledger", mode="create") as ledger:
        [file] = ingest(ledger, write_log(folder / "a.jsonl", [call(), *lines]))
        assert (file.error, file.added + file.duplicate + file.rejected) == (None, 31)
        least = "select min(least(input_tokens, cache_read_tokens, output_tokens)) from calls"
        assert ledger.db.execute(least).fetchone()[0] >= 0
