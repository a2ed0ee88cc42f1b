"""The rates in force on a day: for one model, or for each model in a ledger."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

from ccost.config.prices import RATE_KEYS, span
from ccost.rates import names
from ccost.rates.agreements import OWN_PRICE
from ccost.rates.book import PriceBook
from ccost.rates.catalogue import load_catalogue
from ccost.rates.entries import blank_price, blank_rates
from ccost.rates.terms import Meter, Model

if TYPE_CHECKING:
    from ccost.ledger import Ledger


@dataclass(frozen=True)
class RateInForce:
    provider: str
    model: str
    service_tier: str
    region: str
    account: str | None
    start: datetime
    end: datetime
    prompt_above: int | None
    prompt_upto: int | None
    usd: dict[str, Decimal | None]  # under the keys of [[prices]], and in their units
    source: str


@dataclass(frozen=True)
class ModelInUse:
    rate: RateInForce  # of the shortest prompts, as the day begins
    calls: int
    unpriced_calls: int
    unpriced_tokens: int
    unpriced_units: list[str]
    toml: str | None


def rates_on(book: PriceBook, meter: Meter, day: date) -> list[RateInForce]:
    model = book.identify(meter.provider, meter.model)
    return [
        RateInForce(
            *model,
            *book.terms(meter),
            meter.account,
            rate.start,
            rate.end,
            rate.prompt_above if rate.prompt_above >= 0 else None,
            rate.prompt_upto,
            {
                key: (rate.usd[unit] * per).normalize() if unit in rate.usd else None
                for unit, (key, per) in RATE_KEYS.items()
            },
            rate.source,
        )
        for rate in book.rates(meter, *span(day, day, book.timezone(model.provider)))
    ]


def sellers(model: str) -> list[str]:
    """The providers that list a model."""
    catalogue = load_catalogue()
    listings = {
        provider: catalogue.find(provider, model) for provider in catalogue.contents.shelves
    }
    return [provider for provider, listing in listings.items() if listing and listing.steps]


def near_names(model: Model) -> list[str]:
    makers = [name for name, known in names.known_providers().items() if known.makes]
    providers = makers if model.provider == names.UNKNOWN else [model.provider]
    listed = {name for p in providers for name, _ in load_catalogue().shelf(p).index.values()}
    return [] if model.name in listed else get_close_matches(model.name, listed, cutoff=0.8)


def models_in_use(ledger: "Ledger", day: date, only: Meter) -> list[ModelInUse]:
    """One row per model, tier and region in the logs, and per account where rates differ."""
    from ccost.usage import attach_usage

    attach_usage(ledger)
    groups: dict[tuple[str, ...], list[tuple[RateInForce, dict[str, Any]]]] = defaultdict(list)
    own_terms = {entry.account for entry in (*ledger.config.prices, *ledger.config.discounts)}
    for row in ledger.rows("prices/meters"):
        meter = Meter(*(row[field] for field in Meter._fields))
        account = meter.account if meter.account in own_terms else None
        rate = rates_on(ledger.prices, meter._replace(account=account), day)[0]
        if (
            (not only.provider or names.provider_name(only.provider) == rate.provider)
            and (not only.service_tier or names.tier_name(only.service_tier) == rate.service_tier)
            and (not only.region or only.region.lower() == rate.region)
            and only.account in (None, meter.account)
        ):
            key = (rate.provider, rate.model, rate.service_tier, rate.region, account or "")
            groups[*key, rate.source].append((rate, row))
    return [_summed(groups[key][0][0], [row for _, row in groups[key]]) for key in sorted(groups)]


def _summed(rate: RateInForce, rows: list[dict[str, Any]]) -> ModelInUse:
    gaps = [row for row in rows if row["unpriced_calls"]]
    units = [unit for unit in RATE_KEYS if any(unit in row["unpriced_units"] for row in gaps)]
    toml = None
    if any(OWN_PRICE in row["unpriced_source"] for row in gaps):
        # A second entry would take over from the first, and drop its rates.
        toml = f"# In your [[prices]] entry for {rate.model!r}:\n{blank_rates(units)}"
    elif gaps:
        since = min(row["unpriced_since"] for row in gaps)
        model = Model(rate.provider, rate.model)
        toml = blank_price(model, rate.service_tier, rate.region, since, units)
    calls, unpriced_calls, unpriced_tokens = (
        sum(row[key] for row in rows) for key in ("calls", "unpriced_calls", "unpriced_tokens")
    )
    return ModelInUse(rate, calls, unpriced_calls, unpriced_tokens, units, toml)
