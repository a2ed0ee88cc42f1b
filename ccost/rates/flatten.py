"""genai-prices' match rules and conditional prices, as exact names and dated steps."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from decimal import Decimal
from typing import Any

import genai_prices
import msgspec
from genai_prices import types
from genai_prices.data import providers
from msgspec.structs import replace

from ccost.config.prices import RATE_KEYS
from ccost.rates import names
from ccost.rates.catalogue import Contents, Rule, Rules, Shelf, Step, index_key

_SOURCE = f"genai-prices {genai_prices.__version__}"
_UNITS = {f"{unit}_mtok": unit for unit in RATE_KEYS} | {
    "cache_audio_read_mtok": "cache_read_audio",
    "requests_kcount": "request",
    "web_searches_kcount": "web_search",
    "storage_searches_kcount": "file_search",
}
# With these, part of the output has a rate of its own, and no log says how large that part is.
_SPLIT_OUTPUT = {"output_reasoning_mtok", "output_citation_mtok", "output_video_mtok"}
_SAME_MODEL = re.compile(r"([-:](latest|beta|preview|high|thinking|v\d|\d{3,4}|0))*")


class Correction(Rule):
    steps: tuple[Step, ...] = ()
    replaces: bool = False
    adds: bool = False
    name: str | None = None
    free: bool = False
    spellings: tuple[str, ...] = ()


def flatten() -> Contents:
    corrections = msgspec.convert(_read("corrections.toml")["corrections"], list[Correction])
    shelves, thresholds = {}, set[int]()
    for provider in providers:
        own = [fix for fix in corrections if provider.id in fix.providers]
        index, listings = _shelve(provider, own)
        thresholds.update(step.prompt_above for steps in listings for step in steps)
        resells = provider.fallback_model_providers or []
        shelves[provider.id] = _raw(Shelf(index, [_raw(steps) for steps in listings], resells))
    rules = msgspec.convert(_read("rules.toml"), Rules)
    return Contents(_SOURCE, tuple(sorted(thresholds - {-1})), rules, shelves)


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((names.DATA / name).read_text(encoding="utf-8"), parse_float=Decimal)


def _raw(value: object) -> msgspec.Raw:
    return msgspec.Raw(msgspec.msgpack.encode(value))


def _shelve(
    provider: types.Provider, corrections: list[Correction]
) -> tuple[dict[str, tuple[str, int]], list[list[Step]]]:
    steps: dict[str, list[Step]] = {}
    spellings: dict[str, list[str]] = {}
    # OpenRouter's ids with a vendor come first: its bare ones are older copies of them.
    for model in sorted(provider.models, key=lambda model: "/" not in model.id):
        key = model.id.lower().rstrip("-")
        route = None
        if provider.id == "aws":
            route = names.region_name(None, "aws", key)
            key = names.undated(key) if key.startswith(route) else key
        steps.setdefault(key, []).extend(replace(s, route=route) for s in _steps(model))
        spellings.setdefault(key, [key]).extend(
            text for text in _literals(model.match) if not text.startswith("ft:")
        )
    for key in (name for fix in corrections if fix.adds for name in fix.models):
        steps[key], spellings[key] = [], [key]

    ids = {key: names.cleaned(key) for key in steps}
    owners = Counter(
        name for key in steps for name in {names.cleaned(text) for text in spellings[key]}
    )
    index: dict[str, tuple[str, int]] = {}
    for number, key in enumerate(steps):
        # A snapshot keeps its date where the undated name has another price.
        short = names.undated(key)
        is_mine = short == ids[key] or short in map(names.cleaned, spellings[key])
        name = short if is_mine or not owners[short] else ids[key]
        owners[short] += 1
        for fix in corrections:
            if fix.covers(provider.id, name):
                steps[key] = _mended(steps[key], fix)
                spellings[key] += fix.spellings
                name = fix.name or name
        for text in [*spellings[key], name]:
            # gpt-5-codex shares gpt-5's prices, but is a model of its own.
            rest = index_key(names.undated(text)).removeprefix(index_key(name))
            is_own = rest.startswith("-") and not _SAME_MODEL.fullmatch(rest)
            for spelling in (text, names.cleaned(text)):
                entry = (names.undated(text) if is_own else name, number)
                if spelling == key:
                    index[index_key(spelling)] = entry
                index.setdefault(index_key(spelling), entry)
    return index, list(steps.values())


def _literals(clause: types.MatchLogic) -> Iterator[str]:
    """The whole names in a match rule. An open prefix stands for itself alone."""
    [value] = vars(clause).values()
    if isinstance(value, list):
        for part in value:
            yield from _literals(part)
    elif not isinstance(clause, types.ClauseRegex) and value[-1].isalnum():
        yield value.lower().lstrip("/")


def _mended(steps: list[Step], fix: Correction) -> list[Step]:
    added = fix.steps
    if fix.free:
        added = (Step(dict.fromkeys(("input", "cache_read", "output"), Decimal(0))),)
    return [*([] if fix.replaces else steps), *(replace(s, source=fix.source) for s in added)]


def _steps(model: types.ModelInfo) -> Iterator[Step]:
    history = model.prices
    if isinstance(history, types.ModelPrice):
        history = [types.ConditionalPrice(prices=history)]
    starts = [getattr(entry.constraint, "start_date", None) for entry in history]
    for number, entry in enumerate(history):
        following = min(filter(None, starts[number + 1 :]), default=None)
        until = str(following - timedelta(days=1)) if following else None
        bands = list(_bands(entry.prices, entry.constraint if number else None))
        if any(rate for band in bands for rate in band.usd.values()):  # else a placeholder
            yield from (replace(band, until=until) for band in bands)
    for variant in reversed(model.price_variants or []):
        [(key, tier)] = variant.when.items()
        if key in ("processing", "service_tier", "speed") and tier != "default":
            yield from (replace(s, tier=tier) for s in _bands(variant.prices, variant.constraint))


def _bands(prices: types.ModelPrice, when: object) -> Iterator[Step]:
    listed = {key: price for key, price in vars(prices).items() if price is not None}
    if _SPLIT_OUTPUT & set(listed):
        listed.pop("output_mtok", None)
    bands: dict[int, dict[str, Decimal]] = {-1: {}}
    for key in filter(_UNITS.__contains__, listed):
        bands[-1][_UNITS[key]] = getattr(listed[key], "base", listed[key])
        for band in getattr(listed[key], "tiers", ()):
            bands.setdefault(band.start, {})[_UNITS[key]] = band.price
    start = str(when.start_date) if isinstance(when, types.StartDateConstraint) else None
    hours = []
    if isinstance(when, types.TimeOfDateConstraint):
        hours = [(when.start_time.replace(tzinfo=None), when.end_time.replace(tzinfo=None))]
    for above in sorted(bands):
        yield Step(bands[above], _SOURCE, start, hours=tuple(hours), prompt_above=above)
