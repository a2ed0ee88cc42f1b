"""[providers], [aliases], [[prices]] and [[discounts]]: what a call costs."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from difflib import get_close_matches
from itertools import combinations
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

import msgspec

from ccost.config.section import Section
from ccost.rates import names
from ccost.rates.terms import FEES, TOKEN_SUBSETS, TOKEN_TYPES

# The key that sets each unit's rate, and how many of the unit that rate buys.
RATE_KEYS = {unit: (unit, 1_000_000) for unit in (*TOKEN_TYPES, *TOKEN_SUBSETS)} | {
    fee: (f"{fee}_per_1k", 1000) for fee in FEES
}
_HIGHEST_RATE = 1_000_000
_FINEST_RATE = Decimal("1e-12")  # one token's price must fit the ledger's 18 decimals


def span(first: date | None, last: date | None, zone: ZoneInfo) -> tuple[datetime, datetime]:
    """Half-open, in naive UTC. A day counts whole in `zone`; a date-time is that instant."""

    def instant(when: date, days_later: int) -> datetime:
        if not 1 < when.year < 9999:  # written for "always" or "no end"
            return datetime.min if when.year == 1 else datetime.max
        if not isinstance(when, datetime):
            when = datetime.combine(when + timedelta(days_later), time(), zone)
        return when.astimezone(UTC).replace(tzinfo=None)

    start = instant(first, 0) if first else datetime.min
    return start, instant(last, 1) if last else datetime.max


class Provider(Section, frozen=True):
    timezone: str | None = None
    custom: bool = False  # the name is meant, though it looks like a typo

    def __post_init__(self) -> None:
        try:
            ZoneInfo("UTC" if self.timezone is None else self.timezone)
        except (KeyError, ValueError, OSError):
            nearest = get_close_matches(str(self.timezone), available_timezones(), n=1)
            example = nearest[0] if nearest else "America/Los_Angeles"
            raise ValueError(
                f"unknown timezone {self.timezone!r}. Use an IANA name, such as {example!r}."
            ) from None


class Agreement(Section, frozen=True, kw_only=True):
    provider: str
    model: str | None = None
    account: str | None = None
    start: Any = msgspec.field(default=None, name="from")
    until: Any = None

    def __post_init__(self) -> None:
        for key, when in (("from", self.start), ("until", self.until)):
            is_naive = isinstance(when, datetime) and not when.tzinfo
            if when is not None and (is_naive or not isinstance(when, date)):
                raise ValueError(
                    f"`{key}` must be a day or a date-time with an offset, without quotes: "
                    "2026-11-15 or 2026-11-15T09:00:00Z."
                )
        for key in ("provider", "model", "account"):
            if getattr(self, key) is not None and not getattr(self, key).strip():
                raise ValueError(f"`{key}` is empty. Fill it in.")

    def scope(self) -> tuple[str | None, ...]:
        return names.provider_name(self.provider), names.cleaned(self.model or ""), self.account


class Discount(Agreement, frozen=True, kw_only=True):
    percent: Decimal

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.percent.is_finite() and 0 <= self.percent < 100):
            raise ValueError(
                "`percent` must be from 0 to below 100, such as 10 for a tenth off. "
                "For a free model, use [[prices]] with `free = true`."
            )
        _check_digits("percent", self.percent)


class Price(Agreement, frozen=True, kw_only=True):
    model: str
    service_tier: str | None = None
    region: str | None = None
    free: bool = False
    input: Decimal | None = None
    cache_read: Decimal | None = None
    cache_write: Decimal | None = None
    cache_write_1h: Decimal | None = None
    output: Decimal | None = None
    input_audio: Decimal | None = None
    input_image: Decimal | None = None
    input_video: Decimal | None = None
    cache_read_audio: Decimal | None = None
    cache_write_12h: Decimal | None = None
    output_audio: Decimal | None = None
    output_image: Decimal | None = None
    request_per_1k: Decimal | None = None
    web_search_per_1k: Decimal | None = None
    file_search_per_1k: Decimal | None = None
    image_generation_per_1k: Decimal | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        rates = self.rates()
        for unit, rate in rates.items():
            key = RATE_KEYS[unit][0]
            if not (rate.is_finite() and 0 <= rate <= _HIGHEST_RATE):
                raise ValueError(f"`{key}` is {rate}. Give dollars, from 0 to {_HIGHEST_RATE:,}.")
            _check_digits(key, rate)
            if self.free and rate and unit not in FEES:
                raise ValueError(f"`free = true` contradicts `{key} = {rate}`. Remove one.")
        is_placeholder = not any(rates.values()) and (not rates or {"input", "output"} & {*rates})
        if is_placeholder and not self.free:
            raise ValueError(
                f"{self.model!r} has no rate above zero. Fill in its rates (`input` and `output` "
                "are USD per million tokens), or write `free = true` if it costs nothing."
            )

    def rates(self) -> dict[str, Decimal]:
        given = {unit: getattr(self, key) for unit, (key, _) in RATE_KEYS.items()}
        return {unit: rate for unit, rate in given.items() if rate is not None}

    def terms(self) -> tuple[str, str]:
        """The tier and the region that the rates are stated for."""
        region = names.region_name(self.region, names.provider_name(self.provider), self.model)
        return names.tier_name(self.service_tier), region

    def scope(self) -> tuple[str | None, ...]:
        return *super().scope(), *self.terms()


def _check_digits(key: str, number: Decimal) -> None:
    if number != number.quantize(_FINEST_RATE):
        raise ValueError(f"`{key}` has more than 12 decimals. Round it.")


class Pricing(Section, frozen=True):
    providers: dict[str, Provider] = {}  # noqa: RUF012 (msgspec copies it)
    aliases: dict[str, str] = {}  # noqa: RUF012
    prices: tuple[Price, ...] = ()
    discounts: tuple[Discount, ...] = ()

    def __post_init__(self) -> None:
        for name in self.providers:
            self._check_provider(f"providers.{name}", name)
        for one, other in combinations(self.providers, 2):
            if names.provider_name(one) == names.provider_name(other):
                raise ValueError(f"providers.{one} and providers.{other} are one. Keep one table.")
        for alias, model in self.aliases.items():
            if not model.strip():
                raise ValueError(f"aliases: {alias!r} is empty. Give the model that it stands for.")
        self._check_agreements("prices", self.prices)
        self._check_agreements("discounts", self.discounts)

    def timezone(self, provider: str) -> ZoneInfo:
        name = names.provider_name(provider)
        for written, settings in self.providers.items():
            if settings.timezone and names.provider_name(written) == name:
                return ZoneInfo(settings.timezone)
        return ZoneInfo(names.known_providers().get(name, names.KnownProvider()).timezone)

    def _check_provider(self, place: str, written: str) -> None:
        name, known = names.provider_name(written), names.known_providers()
        if name in known or self.providers.get(written, Provider()).custom:
            return
        spellings = [*known, *(text for provider in known.values() for text in provider.spellings)]
        if nearest := get_close_matches(name, spellings, n=1, cutoff=0.8):
            raise ValueError(
                f"{place}: unknown provider {written!r}. Did you mean {nearest[0]!r}? If it is a "
                f"provider of your own, write `custom = true` under [providers.{written}]."
            )

    def _check_agreements(self, table: str, agreements: Sequence[Agreement]) -> None:
        """A later entry takes over from one with no `until`. Any other overlap is a mistake."""
        earlier: dict[object, list[tuple[datetime, datetime, str]]] = {}
        for number, entry in enumerate(agreements):
            place = f"{table}[{number}]"
            self._check_provider(place, entry.provider)
            start, end = span(entry.start, entry.until, self.timezone(entry.provider))
            if end <= start:
                raise ValueError(f"{place}: `until` is before `from`. Put the earlier one first.")
            for other in earlier.setdefault(entry.scope(), []):
                first, second = sorted([other, (start, end, place)])
                if first[0] == second[0] or second[0] < first[1] < datetime.max:
                    raise ValueError(
                        f"{first[2]} and {second[2]} overlap. Remove one, or set `until` in "
                        f"{first[2]} to the day before `from` in {second[2]}."
                    )
            earlier[entry.scope()].append((start, end, place))
