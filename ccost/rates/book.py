"""Which model a name means, and what it cost when."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from functools import cached_property
from itertools import pairwise
from typing import TypeVar
from zoneinfo import ZoneInfo

import xxhash

from ccost.config.prices import RATE_KEYS, Agreement, Pricing, span
from ccost.rates import names
from ccost.rates.agreements import discounted, overridden
from ccost.rates.catalogue import Listing, catalogue_digest, load_catalogue, matches
from ccost.rates.list_prices import ListPrices, Quote
from ccost.rates.terms import Meter, Model, Rate

A = TypeVar("A", bound=Agreement)
Dated = list[tuple[datetime, datetime, A]]
_NOT_PROVIDERS = ("", names.UNKNOWN, "litellm", "litellm_proxy")


class PriceBook:
    def __init__(self, config: Pricing) -> None:
        self._config = config
        self._aliases = {alias.strip().lower(): to for alias, to in config.aliases.items()}
        self._found: dict[tuple[str | None, str | None], tuple[Model, Listing | None]] = {}

    @cached_property
    def fingerprint(self) -> str:
        settings = [getattr(self._config, table) for table in Pricing.__struct_fields__]
        return xxhash.xxh3_64_hexdigest(f"{catalogue_digest()}{settings!r}".encode())

    @property
    def catalogue_version(self) -> str:
        return load_catalogue().contents.version

    @property
    def prompt_thresholds(self) -> tuple[int, ...]:
        return load_catalogue().contents.prompt_thresholds

    def timezone(self, provider: str) -> ZoneInfo:
        return self._config.timezone(provider)

    def identify(self, provider: str | None, model: str | None) -> Model:
        return self._find(provider, model)[0]

    def terms(self, meter: Meter) -> tuple[str, str]:
        """The service tier and the region, as rates are keyed."""
        provider = self.identify(meter.provider, meter.model).provider
        region = names.region_name(meter.region, provider, self._unaliased(meter.model))
        return names.tier_name(meter.service_tier), region

    def rates(self, meter: Meter, start: datetime, end: datetime) -> list[Rate]:
        """Rates that tile `start <= ts < end` and all prompt sizes, in that order."""
        model, listing = self._find(meter.provider, meter.model)
        tier, region = self.terms(meter)
        listed = ListPrices(
            model,
            listing.steps if listing else [],
            load_catalogue().contents.rules,
            self.timezone(model.provider),
            model.provider == "google" and _is_vertex(meter),
        )
        discounts = self._agreed(self._config.discounts, meter)
        home = names.home_region(model.provider)
        prices = [
            entry
            for entry in self._agreed(self._config.prices, meter)
            if entry[2].terms()[0] in (names.STANDARD, tier)
            and (entry[2].terms()[1] == home or _is_within(region, entry[2].terms()[1]))
        ]
        prices.sort(key=lambda e: (e[2].terms()[0] == tier, e[2].terms()[1] != home))
        cuts = {*listed.changes(start, end), *(t for e in (*prices, *discounts) for t in e[:2])}

        rates: list[Rate] = []
        priced: dict[object, list[Rate]] = {}  # peak hours bring the same state back every day
        previous: list[Rate] = []
        for at, until in pairwise(sorted(t for t in {start, end, *cuts} if start <= t <= end)):
            price, discount = _in_force(prices, at), _in_force(discounts, at)
            state = (listed.in_force(at), id(price), id(discount))
            if state not in priced:
                quotes = {
                    above: overridden(price, discount, listed, at, above, tier, region)
                    if price
                    else discounted(listed.quote(at, above, tier, region), discount)
                    for above in listed.thresholds
                }
                priced[state] = _bands(quotes, start, end)
            if priced[state] == previous:
                rates[-len(previous) :] = [replace(r, end=until) for r in rates[-len(previous) :]]
            else:
                previous = priced[state]
                rates += [replace(band, start=at, end=until) for band in previous]
        return rates

    def _unaliased(self, model: str | None) -> str:
        text = (model or "").strip()
        return self._aliases.get(text.lower()) or self._aliases.get(names.cleaned(text), text)

    def _find(self, provider: str | None, model: str | None) -> tuple[Model, Listing | None]:
        if (provider, model) not in self._found:
            text = self._unaliased(model)
            seller = names.provider_name(provider or "")
            if text != (model or "").strip():
                seller = names.path_provider(text) or seller
            if seller in _NOT_PROVIDERS:
                seller = names.host(text) or names.path_provider(text) or self._maker(text)
            elif seller == "anthropic":  # its SDK also calls Bedrock and Vertex, which bill
                seller = names.host(text) or seller
            listing = load_catalogue().find(seller, text) if text else None
            name = listing.name if listing else names.undated(text)
            self._found[provider, model] = Model(seller, name), listing
        return self._found[provider, model]

    def _maker(self, model: str) -> str:
        name = names.undated(model)
        makers = {
            maker
            for maker, known in names.known_providers().items()
            if matches(name, known.makes)
            and (listing := load_catalogue().find(maker, model))
            and listing.steps
        } or {
            names.provider_name(price.provider)
            for price in self._config.prices
            if names.undated(price.model) == name
        }
        return makers.pop() if len(makers) == 1 else names.UNKNOWN

    def _agreed(self, entries: Sequence[A], meter: Meter) -> Dated[A]:
        """The entries that concern a meter, with the most specific and the latest last."""
        model = self.identify(meter.provider, meter.model)
        snapshot = self._snapshot(meter.model)
        ranked = []
        for entry in entries:
            named = self.identify(entry.provider, entry.model)
            named_snapshot = self._snapshot(entry.model)
            if (
                named.provider == model.provider
                and named.name in ("", model.name)
                and entry.account in (None, meter.account)
                and (named_snapshot == snapshot or not named_snapshot or not snapshot)
            ):
                start, end = span(entry.start, entry.until, self.timezone(model.provider))
                is_exact = bool(entry.model) and named_snapshot == snapshot
                rank = (bool(entry.account), bool(entry.model), is_exact, start, named_snapshot)
                ranked.append((rank, (start, end, entry)))
        return [dated for _, dated in sorted(ranked, key=lambda pair: pair[0])]

    def _snapshot(self, model: str | None) -> str:
        name = names.cleaned(self._unaliased(model))
        return name.removeprefix(names.undated(name)).replace("-", "")


def _is_vertex(meter: Meter) -> bool:
    """The Gemini API has no regions, publishers or on-demand traffic."""
    written = f"{meter.provider} {meter.model} {meter.service_tier}".lower()
    return bool(meter.region) or any(s in written for s in ("vertex", "publishers/", "on_demand"))


def _is_within(region: str, agreed: str) -> bool:
    """`us` covers us-east-1, and a Bedrock bill that names no region."""
    if region == names.REGIONAL:
        return agreed != names.GLOBAL
    return region == agreed or (region.startswith(f"{agreed}-") and "gov" not in region)


def _in_force(entries: Dated[A], at: datetime) -> A | None:
    return next((entry for start, end, entry in reversed(entries) if start <= at < end), None)


def _bands(quotes: dict[int, Quote], start: datetime, end: datetime) -> list[Rate]:
    bands: list[Rate] = []
    for above, quote in quotes.items():
        usd = {
            unit: Decimal(f"{round(quote.usd.get(unit, 0) * 10**18 / per)}e-18")
            for unit, (_, per) in RATE_KEYS.items()
            if unit in quote.usd or (quote.usd and unit == "request")
        }
        source = "; ".join(dict.fromkeys(quote.sources))
        if not bands or bands[-1].usd != usd:
            bands[-1:] = [replace(band, prompt_upto=above) for band in bands[-1:]]
            bands.append(
                Rate(start, end, above, None, usd, source if usd else f"unpriced: {source}")
            )
    return bands
