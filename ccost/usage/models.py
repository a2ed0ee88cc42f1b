"""Each model in a ledger, with its rate and what it used that has none."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from typing import Any

from ccost.config.prices import RATE_KEYS
from ccost.ledger import Ledger
from ccost.rates import names
from ccost.rates.agreements import OWN_PRICE
from ccost.rates.entries import blank_price, blank_rates
from ccost.rates.lookup import RateInForce, rates_on
from ccost.rates.terms import Meter, Model
from ccost.usage import attach_usage


@dataclass(frozen=True)
class ModelInUse:
    rate: RateInForce  # of the shortest prompts, as the day begins
    calls: int
    unpriced_calls: int
    unpriced_tokens: int
    unpriced_units: list[str]
    toml: str | None


def models_in_use(ledger: Ledger, day: date, only: Meter) -> list[ModelInUse]:
    """One row per model, tier and region in the logs, and per account where rates differ."""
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
