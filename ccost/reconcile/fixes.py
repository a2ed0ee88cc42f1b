"""The entries of ccost.toml that would make our rates the bill's."""

import tomllib
from decimal import Decimal
from typing import Any

from ccost import words
from ccost.config import convert
from ccost.config.prices import Pricing
from ccost.errors import CcostError
from ccost.periods import Period
from ccost.rates.entries import toml_entry
from ccost.rates.terms import TOKEN_TYPES, Meter
from ccost.reconcile.evidence import Evidence
from ccost.reconcile.prices import Range, Run

MILLION = 1_000_000


def roundest(low: Decimal, high: Decimal) -> Decimal:
    """The number with the fewest decimals in a range, since people choose round prices."""
    middle = (max(low, Decimal(0)) + high) / 2
    rounded = (round(middle, places) for places in range(12))
    return next((n for n in rounded if low <= n <= high and n), round(middle, 12))


def common_ratio(runs: list[Run]) -> Range | None:
    ranges = [pair for run in runs for pair in run.ratios.values()]
    low, high = max(pair[0] for pair in ranges), min(pair[1] for pair in ranges)
    return (low, high) if low <= high else None


def our_rates(evidence: Evidence, model: str, run: Run) -> dict[str, Decimal]:
    """Standard rates per million tokens, as the run begins."""
    meter = Meter(evidence.provider, model, account=evidence.account)
    usd = evidence.rates(meter, Period(run.since, run.since))[0].usd
    return {kind: usd[kind] * MILLION for kind in TOKEN_TYPES if kind in usd}


def implied_rates(ours: dict[str, Decimal], run: Run) -> dict[str, Decimal]:
    ranges = {
        kind: (pair[0] * rate, pair[1] * rate)
        for kind, rate in ours.items()
        if rate and (pair := run.ratios.get(kind) or run.ratios.get(None))
    }
    if ranges and (common := common_ratio([run])):
        anchor = ours[next(iter(ranges))]  # a round percentage, or else a round rate
        ratios = roundest(*common), roundest(common[0] * anchor, common[1] * anchor) / anchor
        options = [
            {kind: round(rate * ratio, 9) for kind, rate in ours.items()} for ratio in ratios
        ]
        return min(
            options, key=lambda rates: sum(len(f"{r.normalize():f}") for r in rates.values())
        )
    return ours | {
        kind: ours[kind] if low <= ours[kind] <= high else roundest(low, high)
        for kind, (low, high) in ranges.items()
    }


def entry(evidence: Evidence, table: str, model: str | None, run: Run, **values: Any) -> str:
    owner = {"provider": evidence.provider, "model": model, "account": evidence.account}
    return toml_entry(table, owner | {"from": run.since, "until": run.until} | values)


def advice(evidence: Evidence, fix: str) -> str:
    """How to paste `fix`: beside what the config has, or in place of some of it."""
    config = evidence.ledger.config
    try:
        added = convert(tomllib.loads(fix, parse_float=Decimal), Pricing, "")
        Pricing(
            config.providers,
            prices=config.prices + added.prices,
            discounts=config.discounts + added.discounts,
        )
    except (ValueError, CcostError):
        return "put this in ccost.toml, in place of the entry that covers those days:"
    return "add this to ccost.toml:"


def rate_words(ours: dict[str, Decimal], implied: dict[str, Decimal], kinds: list[str]) -> str:
    changes = [
        f"{kind} {words.exact_usd(implied[kind])} (ours {words.exact_usd(ours[kind])})"
        for kind in kinds
    ]
    return ", ".join(changes) + " per million tokens"
