"""One model's list prices, at any instant, prompt size, service tier and region."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from fractions import Fraction
from typing import NamedTuple
from zoneinfo import ZoneInfo

from ccost.config.prices import span
from ccost.rates.catalogue import Rules, Step, matches, moment
from ccost.rates.names import GLOBAL, REGIONAL, STANDARD, VERTEX, home_region
from ccost.rates.terms import FEES, Model

# Per million tokens or thousand uses. Fractions keep ratios exact until the one rounding.
Amounts = dict[str, Fraction]


class Quote(NamedTuple):
    usd: Amounts
    sources: tuple[str, ...]  # with no amounts, the reason

    def times(self, factor: Fraction, source: str) -> "Quote":
        """Tiers and regions scale tokens, never fees."""
        usd = {unit: rate if unit in FEES else rate * factor for unit, rate in self.usd.items()}
        return self if factor == 1 else Quote(usd, (*self.sources, source))


class ListPrices:
    def __init__(
        self, model: Model, steps: list[Step], rules: Rules, zone: ZoneInfo, on_vertex: bool
    ) -> None:
        self.model = model
        self._rules = rules
        self._steps = [(*span(moment(s.start), moment(s.until), zone), s) for s in steps]
        self._on_vertex = on_vertex
        self.thresholds = sorted({-1, *(step.prompt_above for step in steps)})
        self._unit_rules = [rule for rule in rules.units if rule.covers(*model)]

    def changes(self, start: datetime, end: datetime) -> Iterator[datetime]:
        for first, last, step in self._steps:
            yield from (first, last)
            if step.hours:
                first, last = max(first, start), min(last, end)
                for number in range((last.date() - first.date()).days + 1):
                    day = first.date() + timedelta(number)
                    yield from (datetime.combine(day, t) for hours in step.hours for t in hours)

    def in_force(self, at: datetime) -> tuple[int, ...]:
        is_day_off = at.weekday() > 4 or at.date() in self._rules.holidays
        return tuple(
            number
            for number, (first, last, step) in enumerate(self._steps)
            if first <= at < last
            and not (step.workdays_only and is_day_off)
            and (not step.hours or any(a <= at.time() < b for a, b in step.hours))
        )

    def quote(self, at: datetime, above: int, tier: str, region: str) -> Quote:
        """The rates of prompts just over `above` tokens."""
        route = VERTEX if self._on_vertex else GLOBAL if region == GLOBAL else REGIONAL
        quote = self._listed(at, above, STANDARD, route)
        if not quote.usd:
            on_route = f" on the {route} route" if any(s.route for *_, s in self._steps) else ""
            return Quote({}, (f"the catalogue has no token rates for this model{on_route}",))
        if tier != STANDARD:
            quote = self._in_tier(quote, at, above, tier, route)
        return self.in_region(self.completed(quote), region) if quote.usd else quote

    def completed(self, quote: Quote) -> Quote:
        """With the units that have no rate of their own, but are known to follow another's."""
        usd = dict(quote.usd)
        for rule in self._unit_rules:
            for unit, parent in rule.units.items():
                if parent in usd:
                    usd.setdefault(unit, usd[parent] * Fraction(rule.factor))
        return Quote(usd, quote.sources)

    def in_region(self, quote: Quote, region: str) -> Quote:
        if region in (GLOBAL, home_region(self.model.provider)):
            return quote
        for rule in self._rules.regions:
            if rule.covers(*self.model) and matches(region, rule.regions):
                return quote.times(Fraction(rule.factor), f"{region} x{rule.factor}: {rule.source}")
        return Quote({}, (f"no rate is known for the region {region}",))

    def _applying(self, at: datetime, above: int, tier: str, route: str) -> list[Step]:
        steps = (self._steps[number][2] for number in self.in_force(at))
        return [
            s
            for s in steps
            if s.tier == tier and s.prompt_above <= above and s.route in (None, route)
        ]

    def _listed(self, at: datetime, above: int, tier: str, route: str) -> Quote:
        winners = {u: step for step in self._applying(at, above, tier, route) for u in step.usd}
        usd = {unit: Fraction(step.usd[unit]) for unit, step in winners.items()}
        return Quote(usd, tuple(dict.fromkeys(step.source for step in winners.values())))

    def _in_tier(self, standard: Quote, at: datetime, above: int, tier: str, route: str) -> Quote:
        unknown = Quote({}, (f"no rate is known for the service tier {tier}",))
        listed_from = min((first for first, _, s in self._steps if s.tier == tier), default=None)
        history = self._rules.tier_history
        if listed_from and (listed_from <= at or history.covers(*self.model)):
            then = max(at, listed_from)
            bands = [
                max((s.prompt_above for s in self._applying(then, above, name, route)), default=-1)
                for name in (tier, STANDARD)
            ]
            if bands[0] < bands[1]:
                return Quote({}, (f"{unknown.sources[0]} at this prompt size",))
            own = self._listed(then, above, tier, route)
            if then == at:
                return Quote(standard.usd | own.usd, (*standard.sources, *own.sources))
            base = self._listed(then, above, STANDARD, route).usd
            usd = {
                unit: rate * own.usd[unit] / base[unit]
                if own.usd.get(unit) and base[unit]
                else rate
                for unit, rate in standard.usd.items()
                if unit in base
            }
            note = f"{tier} at its ratio to standard on {listed_from.date()}: {history.source}"
            return Quote(usd, (*standard.sources, note))
        for rule in self._rules.tiers:
            if rule.tier == tier and rule.covers(*self.model):
                usd = {u: r for u, r in standard.usd.items() if rule.with_cache or "cache" not in u}
                note = f"{tier} x{rule.factor}: {rule.source}"
                return Quote(usd, standard.sources).times(Fraction(rule.factor), note)
        return unknown
