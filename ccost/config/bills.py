"""[bills]: how to read providers' exports."""

from datetime import date
from decimal import Decimal
from typing import Literal

import msgspec

from ccost.config.section import Section


class LineMapping(Section, frozen=True):
    """What a bill's line stands for. It wins over what ccost made of the line."""

    line: str
    provider: str | None = None
    model: str | None = None
    token_type: Literal["input", "cache_read", "cache_write", "cache_write_1h", "output"] | None = (
        None
    )
    service_tier: str | None = None
    charge_type: Literal["usage", "service", "tax", "credit", "fee"] | None = None

    def __post_init__(self) -> None:
        if not (self.model or self.token_type or self.service_tier or self.charge_type):
            raise ValueError("add a model, token_type, service_tier or charge_type")


class ExchangeRate(Section, frozen=True):
    currency: str
    usd: Decimal  # for one unit of the currency
    start: date = msgspec.field(name="from", default=date.min)

    def __post_init__(self) -> None:
        if not (self.usd.is_finite() and Decimal("1e-9") < self.usd < 1000):
            raise ValueError("usd must be the dollars that one unit buys, such as 1.08")


class Bills(Section, frozen=True):
    lines: tuple[LineMapping, ...] = ()
    exchange_rates: tuple[ExchangeRate, ...] = ()
    dollar_sign: str | None = None  # the currency of a Google Cloud report that says only ($)

    def __post_init__(self) -> None:
        if len({mapping.line.lower() for mapping in self.lines}) < len(self.lines):
            raise ValueError("two of `lines` have the same line: keep one")
        rates = {(rate.currency.upper(), rate.start) for rate in self.exchange_rates}
        if len(rates) < len(self.exchange_rates):
            raise ValueError("two `exchange_rates` have one currency and `from`: keep one")
