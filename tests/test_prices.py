"""List prices and the user's own, with amounts worked out by hand."""

import tomllib
from datetime import date, datetime, timedelta
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccost.config import Config, convert
from ccost.rates.book import PriceBook
from ccost.rates.entries import toml_entry
from ccost.rates.names import provider_name, undated
from ccost.rates.terms import Meter

HAIKU = "claude-haiku-4-5"
SONNET = "claude-sonnet-4-5"
BEDROCK = "anthropic.claude-sonnet-4-5-20250929-v1:0"
ARN = "arn:aws:bedrock:us-east-1:123456789012:"


def book(toml=""):
    return PriceBook(convert(tomllib.loads(toml, parse_float=Decimal), Config, "ccost.toml"))


def rate(model, provider=None, at="2026-11-03T12:00", prompt=1000, toml="", **terms):
    start = datetime.fromisoformat(at)
    rates = book(toml).rates(Meter(provider, model, **terms), start, start + timedelta(seconds=1))
    [found] = [r for r in rates if r.prompt_above < prompt <= (r.prompt_upto or prompt)]
    return found


def per_million(units, *arguments, **options):
    """The rates of `units` as text, such as "1 5 -", where "-" is unpriced."""
    usd = rate(*arguments, **options).usd
    return " ".join(f"{(usd[u] * 10**6).normalize():f}" if u in usd else "-" for u in units.split())


def own(lines, provider="anthropic", model=HAIKU):
    return f'[[prices]]\nprovider = "{provider}"\nmodel = "{model}"\n{lines}\n'


@pytest.mark.parametrize(
    ("provider", "model", "expected"),
    [
        ("Anthropic", "Claude Haiku 4.5", f"anthropic {HAIKU}"),
        (None, "claude-haiku-4-5-20251001", f"anthropic {HAIKU}"),
        (None, "Claude Haiku 3.5", "anthropic claude-3-5-haiku"),
        (None, "claude-3-5-haiku-latest", "anthropic claude-3-5-haiku"),
        (None, "Claude Sonnet 4", "anthropic claude-sonnet-4"),
        (None, "claude-sonnet-4-0", "anthropic claude-sonnet-4"),
        (None, "claude-sonnet-4-20250514", "anthropic claude-sonnet-4"),
        (None, "claude-opus-4-6[1m]", "anthropic claude-opus-4-6"),
        (None, "openai/gpt-4o-mini", "openai gpt-4o-mini"),
        (None, "gpt-4o-2024-08-06", "openai gpt-4o"),
        (None, "gpt-4o-2024-05-13", "openai gpt-4o-2024-05-13"),
        (None, "gpt-5-codex", "openai gpt-5-codex"),
        (None, "gpt-5.6", "openai gpt-5.6-sol"),
        (None, "models/gemini-2.5-pro", "google gemini-2.5-pro"),
        (None, "gemini-2.5-pro-preview-05-06", "google gemini-2.5-pro"),
        ("gcp.gemini", "gemini-2.0-flash-001", "google gemini-2.0-flash"),
        (None, f"us.{BEDROCK}", f"aws {SONNET}"),
        ("anthropic", f"global.{BEDROCK}", f"aws {SONNET}"),
        ("aws.bedrock", f"{ARN}inference-profile/eu.{BEDROCK}", f"aws {SONNET}"),
        ("bedrock", "Claude Sonnet 4.5 (Amazon Bedrock Edition)", f"aws {SONNET}"),
        (None, f"{ARN}application-inference-profile/a1b2", "aws a1b2"),
        (None, "us.amazon.nova-pro-v1:0", "aws nova-pro"),
        (None, "amazon.titan-embed-text-v2:0", "aws titan-embed-text-v2"),
        (None, "claude-3-5-sonnet-v2@20241022", "google claude-3-5-sonnet"),
        ("vertex_ai", "claude-opus-4-1@20250805", "google claude-opus-4-1"),
        ("openrouter", "anthropic/claude-4.5-sonnet-20250929", f"openrouter {SONNET}"),
        (None, "openrouter/openai/gpt-4o", "openrouter gpt-4o"),
        ("azure.ai.openai", "gpt-4.1-2025-04-14", "azure gpt-4.1"),
        ("azure", "text-embedding-ada-002", "azure text-embedding-ada-002"),
        ("xai", "grok-4-0709", "x-ai grok-4"),
        (None, "ft:gpt-4o-2024-08-06:acme::9aB", "openai ft:gpt-4o"),
        ("openai", "ft-gpt-4o-2024-08-06", "openai ft:gpt-4o"),
        (None, "gpt-oss-120b", "unknown gpt-oss-120b"),
        (None, "Our-Model-2026-01-15", "unknown our-model"),
        ("OpenAI", None, "openai "),
        (None, None, "unknown "),
    ],
)
def test_logs_and_bills_meet_on_one_name(provider, model, expected):
    assert " ".join(book().identify(provider, model)) == expected


def test_names_need_no_catalogue():
    assert undated("OpenAI/GPT-4o-mini-2024-07-18") == "gpt-4o-mini"
    assert undated(f"us.{BEDROCK}") == SONNET
    assert provider_name(" Azure.AI.OpenAI ") == "azure"
    assert provider_name("In-House") == "in-house"


@given(st.none() | st.text(), st.none() | st.text())
def test_any_name_is_identified_and_has_rates(provider, model):
    assert book().identify(provider, model).provider
    assert rate(model, provider).source


@pytest.mark.parametrize(
    "model",
    [
        "gpt-5.9-mini",
        "gpt-5-nano-turbo",
        "claude-haiku-4-5-pro",
        "claude-opus-4-10",
        "my-claude-haiku-4-5",
        "gemini-2.5-pro-ultra",
        "ft:gpt-4-0613:acme::1",
        "ft:gpt-5-2025-08-07:acme::1",
        "gemma-3",  # listed, with no rates
        "whisper-1",  # billed by the hour
    ],
)
def test_no_rate_comes_from_a_substring_a_prefix_or_a_placeholder(model):
    for provider in (None, "openai", "anthropic", "google"):
        found = rate(model, provider)
        assert (found.usd, found.source[:9]) == ({}, "unpriced:")


@pytest.mark.parametrize(
    ("model", "options", "used", "expected"),
    [
        ("claude-opus-4-6", {}, {"cache_write_1h": 344_139}, "3.44139"),
        (
            "gpt-5.5",
            {"prompt": 278_476},
            {"input": 270_540, "cache_read": 7936, "output": 630},
            "2.741686",
        ),
        ("gpt-5.5", {"prompt": 272_000}, {"input": 272_000}, "1.36"),
        (SONNET, {"service_tier": "batch"}, {"input": 1000, "output": 500}, "0.00525"),
        (f"us.{BEDROCK}", {}, {"input": 1000, "output": 500}, "0.01155"),
        (f"global.{BEDROCK}", {}, {"input": 1000, "output": 500}, "0.0105"),
        (SONNET, {}, {"input": 1000, "output": 500, "web_search": 2, "request": 1}, "0.0305"),
        ("gpt-5.6-sol", {"at": "2026-08-20T23:59"}, {"input": 100_000, "output": 10_000}, "0.8"),
        ("gpt-5.6-sol", {"at": "2026-08-21T00:00"}, {"input": 100_000, "output": 10_000}, "0.6"),
        ("openai/gpt-4o-mini", {}, {"input": 5156, "output": 21}, "0.000786"),
    ],
)
def test_calls_that_other_tools_have_mispriced(model, options, used, expected):
    usd = rate(model, **options).usd
    assert sum(usd[unit] * count for unit, count in used.items()) == Decimal(expected)


@pytest.mark.parametrize(
    ("model", "options", "expected"),
    [
        # Tiers
        (HAIKU, {"service_tier": "auto", "region": "not_available"}, "1 0.1 5"),
        (HAIKU, {"service_tier": "batch", "at": "2026-01-10"}, "0.5 0.05 2.5"),
        ("claude-opus-4-1", {"service_tier": "batch"}, "7.5 0.75 37.5"),
        (
            "claude-opus-4-6",
            {"service_tier": "batch", "at": "2026-03-01", "prompt": 300_000},
            "5 0.5 18.75",
        ),
        ("gpt-5.6-sol", {"service_tier": "flex-tier", "at": "2026-08-01"}, "2.5 0.25 15"),
        ("gpt-4o", {"service_tier": "priority", "at": "2026-01-10"}, "4.25 2.125 17"),
        ("azure/gpt-4o", {"service_tier": "batch"}, "1.25 1.25 5"),
        ("claude-opus-4-8", {"service_tier": "fast"}, "10 1 50"),
        ("gemini-2.5-flash", {"service_tier": "ON_DEMAND_FLEX"}, "0.15 - 1.25"),
        ("gpt-5.4", {"service_tier": "priority", "prompt": 300_000}, "- - -"),
        (HAIKU, {"service_tier": "priority"}, "- - -"),
        ("gpt-4o", {"service_tier": "scale"}, "- - -"),
        ("gemini-2.5-pro", {"service_tier": "PROVISIONED_THROUGHPUT"}, "- - -"),
        # Regions
        ("claude-opus-4-6", {"region": "us"}, "5.5 0.55 27.5"),
        ("claude-opus-4-8", {"region": "us", "service_tier": "fast"}, "11 1.1 55"),
        ("claude-opus-4-6", {"region": "mars"}, "- - -"),
        ("claude-haiku-4-5@20251001", {"region": "us-east5"}, "1.1 0.11 5.5"),
        (f"global.{BEDROCK}", {"region": "eu-west-1"}, "3 0.3 15"),
        (BEDROCK, {"region": "eu-west-1"}, "3.3 0.33 16.5"),
        (f"bedrock/{SONNET}", {}, "3.3 0.33 16.5"),
        (f"us-gov.{BEDROCK}", {}, "- - -"),
        ("eu.amazon.nova-pro-v1:0", {}, "- - -"),
        # History
        ("o3", {"at": "2025-06-09T23:59"}, "10 2.5 40"),
        ("azure/o3", {"at": "2025-06-09"}, "10 2.5 40"),
        ("o3", {"at": "2025-06-10"}, "2 0.5 8"),
        ("claude-3-5-haiku", {"at": "2024-11-20"}, "1 0.1 5"),
        ("gemini-3.6-flash", {"at": "2027-01-01T07:59"}, "0.75 0.075 3.75"),
        ("gemini-3.6-flash", {"at": "2027-01-01T08:00"}, "1.5 0.15 7.5"),
        ("gemini-2.5-pro", {"at": "2026-12-02"}, "0.75 0.075 3.75"),
        ("vertex_ai/gemini-2.5-pro", {"at": "2026-12-02"}, "1.25 0.125 10"),
        ("deepseek-chat", {"at": "2025-09-05T15:59"}, "0.27 0.07 1.1"),
        ("deepseek-chat", {"at": "2025-09-05T16:00"}, "0.56 0.07 1.68"),
        ("deepseek-v4-pro", {"at": "2026-11-03T02:00"}, "1.32 0.044 3.96"),
        ("deepseek-v4-pro", {"at": "2026-11-03T04:00"}, "0.66 0.022 1.98"),
        ("deepseek-v4-pro", {"at": "2026-11-07T02:00"}, "0.66 0.022 1.98"),  # a Saturday
        ("deepseek-v4-pro", {"at": "2026-10-01T02:00"}, "0.66 0.022 1.98"),  # a holiday
        ("deepseek-v4-pro", {"at": "2026-08-03T02:00"}, "0.435 0.003625 0.87"),
        # Others
        ("ft:gpt-4o-mini-2024-07-18:acme::1", {}, "0.3 0.15 1.2"),
        ("azure/gpt-4o-mini-2024-07-18.ft-0a1b", {}, "0.3 0.15 1.2"),
        ("gpt-5-pro", {}, "15 15 120"),
        ("openrouter/deepseek/deepseek-r1:free", {}, "0 0 0"),
    ],
)
def test_input_cache_read_and_output_rates(model, options, expected):
    assert per_million("input cache_read output", model, **options) == expected


def test_a_unit_follows_its_parent_only_where_that_is_known():
    assert per_million("input_image input_audio output_audio", "gpt-4o") == "2.5 - -"
    assert per_million("input_audio output_image", "gemini-2.5-pro") == "1.25 -"
    assert per_million("input_audio cache_read_audio", "gemini-2.5-flash") == "1 0.1"
    assert per_million("input_audio output_audio", "gpt-4o-audio-preview") == "40 80"
    assert per_million("cache_write_12h cache_write_1h", "gpt-5.6-terra") == "5 -"
    assert per_million("web_search image_generation request", "gpt-5.3-codex") == "- - 0"
    assert per_million("web_search", "azure/gpt-4o") == "-"
    assert (
        per_million("web_search", "claude-opus-4-6", service_tier="batch", region="us") == "10000"
    )


ALL = "input cache_read cache_write cache_write_1h output"


def test_an_override_keeps_the_catalogues_ratios():
    toml = own("input = 2\noutput = 8", model=SONNET)
    assert per_million(f"{ALL} web_search", SONNET, toml=toml) == "2 0.2 2.5 4 8 10000"
    assert per_million(ALL, f"{SONNET}-20250929", toml=toml, service_tier="batch") == (
        "1 0.1 1.25 2 4"
    )
    assert per_million(ALL, SONNET, toml=toml, prompt=200_001) == "4 0.4 5 8 12"
    assert per_million(ALL, SONNET, toml=toml, service_tier="priority") == "- - - - -"


def test_an_override_of_one_unit_leaves_the_rest():
    assert per_million(ALL, HAIKU, toml=own("cache_read = 0.05")) == "1 0.05 1.25 2 5"
    toml = own("web_search_per_1k = 25", "openai", "gpt-5.3-codex")
    assert per_million("input web_search", "gpt-5.3-codex", toml=toml) == "1.75 25000"


def test_an_unlisted_model_has_only_the_rates_given():
    toml = own("input = 1\noutput = 2", "in-house", "bot")
    assert book(toml).identify(None, "bot-2026-01-15") == ("in-house", "bot")
    assert per_million(ALL, "bot-2026-01-15", toml=toml) == "1 - - - 2"
    assert per_million(ALL, "bot", toml=toml, service_tier="batch") == "- - - - -"
    assert per_million(ALL, "bot", toml=own("free = true", "in-house", "bot")) == "0 0 0 0 0"


def test_the_most_specific_entry_wins():
    toml = (
        own('service_tier = "priority"\ninput = 4')
        + own('account = "eu"\ninput = 3')
        + own('region = "mars"\ninput = 6')
        + own("from = 2026-11-01\ninput = 2")
    )
    assert per_million(ALL, HAIKU, toml=toml) == "2 0.2 2.5 4 10"
    assert per_million(ALL, HAIKU, toml=toml, account="eu") == "3 0.3 3.75 6 15"
    assert per_million(ALL, HAIKU, toml=toml, service_tier="priority") == "4 0.4 5 8 20"
    assert per_million("input", HAIKU, toml=toml, region="mars", service_tier="batch") == "3"


def test_snapshots_with_prices_of_their_own_stay_apart():
    toml = own("input = 2", "openai", "gpt-4o") + own("input = 1", "openai", "gpt-4o-2024-11-20")
    models = ["gpt-4o", "gpt-4o-2024-08-06", "gpt-4o-2024-11-20", "gpt-4o-2024-05-13"]
    assert [per_million("input", model, toml=toml) for model in models] == ["2", "2", "1", "5"]


def test_a_bedrock_override_is_the_regional_rate():
    toml = own("input = 2.2", "bedrock", SONNET)
    models = [BEDROCK, f"us.{BEDROCK}", f"global.{BEDROCK}"]
    assert [per_million("input", model, toml=toml) for model in models] == ["2.2", "2.2", "2"]


def test_discounts_do_not_stack_and_spare_overrides():
    toml = (
        '[[discounts]]\nprovider = "anthropic"\npercent = 10\n'
        f'[[discounts]]\nprovider = "anthropic"\nmodel = "{SONNET}"\npercent = 20\n'
        + own("from = 2026-12-01\ninput = 2")
    )
    assert per_million("input web_search", HAIKU, toml=toml) == "0.9 9000"
    assert per_million("input", f"{SONNET}-20250929", toml=toml) == "2.4"
    assert per_million("input output", HAIKU, toml=toml, at="2026-12-01") == "2 10"
    assert per_million("input", "gpt-4o", toml=toml) == "2.5"


def test_days_are_whole_billing_days_across_a_clock_change():
    toml = own("from = 2026-10-31\nuntil = 2026-11-01\ninput = 9", "gemini", "gemini-2.5-flash")
    meter = Meter("google", "gemini-2.5-flash")
    _, agreed, _ = book(toml).rates(meter, datetime(2026, 10, 1), datetime(2026, 11, 9))
    assert (agreed.start, agreed.end) == (datetime(2026, 10, 31, 7), datetime(2026, 11, 2, 8))


def test_an_open_entry_resumes_after_a_later_one():
    toml = own("from = 2026-11-01\ninput = 2") + own(
        "from = 2026-11-03T09:00:00-03:00\nuntil = 2026-11-03T13:00:00Z\ninput = 3"
    )
    times = ["2026-10-31T23:59", "2026-11-03T11:59", "2026-11-03T12:00", "2026-11-03T13:00"]
    assert [per_million("input", HAIKU, toml=toml, at=at) for at in times] == ["1", "2", "3", "2"]


def test_an_alias_names_a_model_and_may_name_its_provider():
    toml = f'[aliases]\nProd-Chat = "azure/gpt-4o"\na1b2 = "global.{BEDROCK}"'
    assert book(toml).identify("openai", "prod-chat") == ("azure", "gpt-4o")
    assert per_million("input", f"{ARN}application-inference-profile/a1b2", toml=toml) == "3"


@given(
    st.sampled_from(["gpt-5.6-sol", "deepseek-v4-flash", "gemini-2.5-pro", SONNET, "unlisted"]),
    st.sampled_from([None, "batch", "priority"]),
    st.datetimes(datetime(2026, 7, 1), datetime(2027, 1, 1)),
    st.timedeltas(timedelta(seconds=1), timedelta(days=60)),
)
def test_rates_tile_time_and_prompt_sizes(model, tier, start, length):
    prices = book(own("from = 2026-09-01\nuntil = 2026-10-20\ninput = 7", model=SONNET))
    rates = prices.rates(Meter(None, model, tier), start, start + length)
    assert {r.prompt_above for r in rates} <= {-1, *prices.prompt_thresholds}
    assert all(usd.as_tuple().exponent >= -18 for r in rates for usd in r.usd.values())
    for prompt in (0, 200_000, 200_001, 272_001):
        band = [r for r in rates if r.prompt_above < prompt <= (r.prompt_upto or prompt)]
        assert [start, *(r.end for r in band)] == [*(r.start for r in band), start + length]


def test_the_fingerprint_follows_the_config():
    configs = [
        "",
        own("input = 2"),
        own("input = 3"),
        '[providers.openai]\ntimezone = "Asia/Tokyo"',
    ]
    assert len({book(toml).fingerprint for toml in [*configs, *configs]}) == 4


@given(st.text())
def test_an_entry_holds_any_name_as_text(name):
    values = {"model": name, "from": date(2026, 11, 3), "input": Decimal("0.25")}
    assert tomllib.loads(toml_entry("prices", values), parse_float=Decimal) == {"prices": [values]}
