"""Looking a model up: its rates on a day, who sells it, and the names near it."""

from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from difflib import get_close_matches

from ccost.config.prices import RATE_KEYS, span
from ccost.rates import names
from ccost.rates.book import PriceBook
from ccost.rates.catalogue import load_catalogue
from ccost.rates.terms import Meter, Model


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
