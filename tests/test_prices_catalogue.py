"""The flattened catalogue against genai-prices' own calculator, and its cache file."""

from datetime import datetime, timedelta
from decimal import Decimal
from fnmatch import fnmatch

import pytest
from genai_prices import Usage
from genai_prices.data import providers

from ccost.config import Config
from ccost.rates import flatten
from ccost.rates.book import PriceBook
from ccost.rates.catalogue import load_catalogue
from ccost.rates.terms import Meter

# Where we mean to differ, at the instants below.
CORRECTED = {
    "*claude*sonnet-4-*2025*": "the catalogue lacks Bedrock's long-context rates",
    "anthropic/claude-sonnet-4-0": "and Sonnet 4's",
    "google/claude-4-sonnet": "and Sonnet 4's",
    "openai/gpt-oss-*": "OpenAI is not their host",
    "deepseek/deepseek-v4-flash": "cache hits fell to a tenth only in April",
    "*sonar-deep-research": "part of the output has another rate",
    "google/gemini-omni-*": "part of the output has another rate",
    "google/genie-4": "part of the output has another rate",
}
CONTEXTS = {
    None: None,
    "batch": {"processing": "batch"},
    "flex": {"service_tier": "flex"},
    "priority": {"service_tier": "priority"},
}


@pytest.mark.parametrize("at", [datetime(2026, 3, 2, 12), datetime(2027, 1, 4, 12)])
def test_every_listed_model_costs_what_genai_prices_says(at):
    book, compared, different = PriceBook(Config()), 0, []
    for provider in providers:
        for model in provider.models:
            name = f"{provider.id}/{model.id}"
            if any(fnmatch(name, pattern) for pattern in CORRECTED):
                continue
            for tier, context in CONTEXTS.items():
                variants = [v for v in model.price_variants or [] if v.when == context]
                if tier and not any(not v.constraint or v.constraint.active(at) for v in variants):
                    continue
                logged = model.id.replace("regional.", "us.").removesuffix("-")
                logged += "-1" * model.id.endswith(".ft-")
                rates = book.rates(Meter(provider.id, logged, tier), at, at + timedelta(seconds=1))
                for rate in rates:
                    is_flat = not any(hasattr(v.prices.input_mtok, "tiers") for v in variants)
                    if tier and is_flat and rate.prompt_above > 0 and not rate.usd:
                        continue  # the tier has no listed rate for long prompts
                    ours, theirs = costs(rate, model, provider, at, context)
                    compared += bool(theirs)
                    if abs(ours - theirs) > Decimal("1e-12"):
                        different.append((name, tier, rate.prompt_above, ours, theirs))
    assert different == []
    assert compared > 2300


def costs(rate, model, provider, at, context):
    listed = model.get_prices(at, context)
    cached = {
        unit: count
        for unit, count in (("cache_read", 300), ("cache_write", 70))
        if getattr(listed, f"{unit}_mtok") is not None
    }
    prompt = rate.prompt_upto or 900_000
    counts = {"input": prompt - sum(cached.values()), "output": 11, "request": 1, **cached}
    ours = sum(rate.usd.get(unit, 0) * count for unit, count in counts.items())
    usage = Usage(
        input_tokens=prompt, output_tokens=11, **{f"{u}_tokens": n for u, n in cached.items()}
    )
    price = model.calc_price(usage, provider, genai_request_timestamp=at, price_context=context)
    return ours, price.total_price


def test_the_cache_is_reused_mended_and_optional(tmp_path, monkeypatch):
    contents, builds = load_catalogue().contents, []
    monkeypatch.setattr(flatten, "flatten", lambda: builds.append(1) or contents)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))

    def load():
        listing = load_catalogue.__wrapped__().find("anthropic", "claude-haiku-4-5")
        assert listing.steps[0].usd["output"] == 5
        return len(builds)

    assert (load(), load()) == (1, 1)
    [file] = (tmp_path / "ccost").iterdir()
    file.write_bytes(file.read_bytes().replace(b"\xa6output\xa15", b"\xa6output\xa16"))
    assert (load(), load()) == (2, 2)
    monkeypatch.setenv("XDG_CACHE_HOME", str(file))  # no folder can be made here
    assert (load(), load()) == (3, 4)
