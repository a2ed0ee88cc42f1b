"""Entries for users to paste into ccost.toml."""

import re
from collections.abc import Iterable, Mapping
from datetime import date
from decimal import Decimal

from ccost.config.prices import RATE_KEYS
from ccost.rates import names
from ccost.rates.terms import FEES, Model


def toml_entry(table: str, values: Mapping[str, str | Decimal | date | None]) -> str:
    """One `[[prices]]` or `[[discounts]]` entry. Keys whose value is None are left out."""
    lines = [f"{key} = {toml_value(value)}" for key, value in values.items() if value is not None]
    return "\n".join([f"[[{table}]]", *lines])


def blank_price(model: Model, tier: str, region: str, since: date, units: Iterable[str]) -> str:
    """An entry with its rates left out: ccost refuses it until they are filled in."""
    entry = toml_entry(
        "prices",
        {
            "provider": None if model.provider == names.UNKNOWN else model.provider,
            "model": model.name,
            "service_tier": None if tier == names.STANDARD else tier,
            "region": None if region == names.home_region(model.provider) else region,
            "from": since,
        },
    )
    ask = ["# provider =  # who bills it"] if model.provider == names.UNKNOWN else []
    return "\n".join([entry, *ask, blank_rates(units)])


def blank_rates(units: Iterable[str]) -> str:
    return "\n".join(
        f"# {key} =  # USD per {'1,000 uses' if unit in FEES else 'million tokens'}"
        for unit, (key, _) in RATE_KEYS.items()
        if unit in units
    )


def toml_value(value: str | Decimal | date) -> str:
    if isinstance(value, Decimal):
        return f"{value.normalize():f}"
    if isinstance(value, date):
        return value.isoformat()
    escaped = (
        c if c.isprintable() else f"\\U{ord(c):08x}" for c in re.sub(r'["\\]', r"\\\g<0>", value)
    )
    return f'"{"".join(escaped)}"'
