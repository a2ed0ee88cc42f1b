"""The rates in use, flattened into a table that SQL can join."""

from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from ccost.ledger import Ledger, Row
from ccost.periods import DAY, Period
from ccost.rates.terms import TOKEN_TYPES, Meter, Rate

MONEY = "decimal(38, 18)"
SLOT = timedelta(minutes=15)
_PLAIN_UNITS = (*TOKEN_TYPES, "request")
_SPAN = {"provider": "varchar", "starts_at": "timestamp", "ends_at": "timestamp"}
_RATE_COLUMNS = {
    **_SPAN,
    "meter": "ubigint",
    "model": "varchar",
    "prompt_above": "bigint",
    "prompt_upto": "bigint",
    **{f"rate_{unit}": MONEY for unit in _PLAIN_UNITS},
    "extra_rates": f"map(varchar, {MONEY})",
    "rate_source": "varchar",
}


def midnight(day: date, zone: ZoneInfo) -> datetime:
    """The UTC instant at which a billing day starts."""
    return datetime.combine(day, time(), zone).astimezone(UTC).replace(tzinfo=None)


def stage_rates(ledger: Ledger, meters: list[Row]) -> list[datetime]:
    """Build `rate_spans` for rows like usage/meters.sql's. Returns the slots a change splits."""
    rates: list[Row] = []
    days: set[tuple[str, date]] = set()
    for used in meters:
        meter = Meter(*(used[name] for name in Meter._fields))
        model = ledger.prices.identify(meter.provider, meter.model)
        span = Period(used["first_day"], used["last_day"])
        days.update((model.provider, day) for day in span.days())
        names = {"meter": used["meter"], "provider": model.provider, "model": model.name}
        in_force = ledger.prices.rates(meter, _start(span.first), _start(span.last + DAY))
        rates += [names | _rate_columns(rate) for rate in in_force]
    ledger.stage("rates", _RATE_COLUMNS, rates)
    ledger.stage(
        "billing_days",
        {**_SPAN, "day": "date", "utc_day": "date"},
        [part for provider, day in days for part in _billing_days(ledger, provider, day)],
    )
    ledger.run("usage/rate_spans")
    into_slot = {rate["starts_at"]: rate["starts_at"] - datetime.min for rate in rates}
    return sorted({start - since % SLOT for start, since in into_slot.items() if since % SLOT})


def _start(utc_day: date) -> datetime:
    return datetime.combine(utc_day, time())


def _rate_columns(rate: Rate) -> Row:
    return {
        "starts_at": rate.start,
        "ends_at": rate.end,
        "prompt_above": rate.prompt_above,
        "prompt_upto": 2**62 if rate.prompt_upto is None else rate.prompt_upto,
        **{f"rate_{unit}": rate.usd.get(unit) for unit in _PLAIN_UNITS},
        "extra_rates": {unit: usd for unit, usd in rate.usd.items() if unit not in _PLAIN_UNITS},
        "rate_source": rate.source,
    }


def _billing_days(ledger: Ledger, provider: str, utc_day: date) -> list[Row]:
    """The parts of a UTC day that fall in each of the provider's billing days."""
    zone = ledger.prices.timezone(provider)
    parts: list[Row] = [
        {
            "provider": provider,
            "day": day,
            "utc_day": utc_day,
            "starts_at": max(midnight(day, zone), _start(utc_day)),
            "ends_at": min(midnight(day + DAY, zone), _start(utc_day + DAY)),
        }
        for day in (utc_day - DAY, utc_day, utc_day + DAY)
    ]
    return [part for part in parts if part["starts_at"] < part["ends_at"]]
