"""Seeded months of traffic with planted faults, and their bills. It uses none of ccost's code."""

import json
import random
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import NamedTuple
from zoneinfo import ZoneInfo

TYPES = ("input", "cache_read", "cache_write", "output")
# USD per million tokens of each type, from Anthropic's price list.
RATES = {
    "claude-haiku-4-5": ("1", "0.10", "1.25", "5"),
    "claude-sonnet-4-6": ("3", "0.30", "3.75", "15"),
    "claude-opus-4-6": ("5", "0.50", "6.25", "25"),
}
FAULTS = (
    *("price", "output price", "step stops logging", "calls dropped", "new code path"),
    *("unlogged batch", "growing leak", "calls doubled", "timezone", "unattributed"),
)
_NEW_CALLS = ("new code path", "unlogged batch")
ZONES = ("America/Los_Angeles", "America/Sao_Paulo", "Europe/Berlin", "Asia/Kolkata", "Asia/Tokyo")
# The columns that each kind of bill leaves out.
BILLS = {
    "tokens and dollars, by day, model and type": (),
    "tokens and dollars, by day and model": ("token_type",),
    "tokens and dollars, by day": ("token_type", "model"),
    "tokens and dollars, by month, model and type": ("day",),
    "tokens only, by day, model and type": ("usd",),
    "dollars only, by day, model and type": ("tokens",),
    "dollars only, by day": ("tokens", "token_type", "model"),
}
BUSY_HOURS = [3, 2, 2, 1, 1, 1, 2, 3, 5, 7, 8, 9, 9, 9, 9, 8, 8, 7, 6, 6, 5, 5, 4, 4]


@dataclass
class Call:
    ts: datetime  # when it was sent, as logged
    seconds: float  # the bill dates it when it ends
    model: str
    step: str
    tokens: tuple[int, ...]
    scope: dict[str, str]
    tier: str = "standard"
    copies: int = 1  # in the log
    factors: tuple[Decimal, ...] = field(default=(Decimal(1),) * 4)  # on its list prices


class Truth(NamedTuple):
    fault: str
    kind: str
    model: str | None
    since: date  # the first day that it changed
    step: str | None = None  # the one that holds most of the calls that the log lost or gained


class Month:
    """From 10 to 200 conversations a day, on one to three models with one to three steps each."""

    def __init__(self, seed: int, faults: int | tuple[str, ...] = 0) -> None:
        self.random = rng = random.Random(seed)
        first = date(2026, rng.choice([4, 6, 9, 10, 11]), 1)
        self.days = [d for n in range(31) if (d := first + timedelta(n)).month == first.month]
        self.zone, self.places = ZoneInfo("UTC"), rng.choice([2, 6])
        self.models = rng.sample(sorted(RATES), rng.randint(1, 3))
        self.calls: list[Call] = []
        self._traffic()
        if isinstance(faults, int):
            faults = tuple(rng.sample(FAULTS, faults))
        self.truths: list[Truth] = []
        for fault in sorted(faults, key=lambda name: name != "timezone"):
            self._plant(fault)

    def _traffic(self) -> None:
        rng = self.random
        steps = [
            (model, f"{model.split('-')[1]}-{n}", rng.uniform(0.3, 1), rng.randint(2000, 20_000))
            for model in self.models
            for n in range(rng.randint(1, 3))
        ]
        volume, growth = 10 * 20 ** rng.random(), rng.choice([1, 1, 1.01, 1.02])
        weekend, shift = rng.choice([0.3, 0.6, 1]), rng.randrange(24)
        for number, day in enumerate(self.days):
            count = volume * growth**number * (weekend if day.weekday() > 4 else 1)
            midnight = datetime(day.year, day.month, day.day, tzinfo=UTC)
            for hour in rng.choices(range(24), BUSY_HOURS, k=round(count * rng.uniform(0.9, 1.1))):
                ts = midnight + timedelta(hours=(hour + shift) % 24, seconds=rng.randrange(3600))
                scope = {"conversation_id": f"c{len(self.calls)}"}
                for model, step, reach, size in steps:
                    if rng.random() < reach:
                        self.calls.append(self._call(ts, model, step, size, scope))
            for n in range(3):  # a nightly job, on the batch tier
                ts = midnight + timedelta(hours=3, minutes=n)
                job = self._call(ts, self.models[0], "grade", 9000, {"job": "evals"})
                self.calls.append(replace(job, tier="batch"))

    def _call(self, ts: datetime, model: str, step: str, size: int, scope: dict[str, str]) -> Call:
        rng = self.random
        prefix, is_hit = 4000 * (size % 2), rng.random() < 0.9
        fresh, output = (round(n * rng.uniform(0.4, 1.6)) for n in (size, size % 700 + 50))
        tokens = (fresh, prefix * is_hit, prefix * (not is_hit), output)
        return Call(ts, min(500, rng.expovariate(1 / 40)), model, step, tokens, scope)

    def day_of(self, call: Call) -> date:
        return (call.ts + timedelta(seconds=call.seconds)).astimezone(self.zone).date()

    def _plant(self, fault: str) -> None:
        rng = self.random
        if fault == "timezone":
            self.zone = ZoneInfo(rng.choice(ZONES))
            moved = (c.ts.date() for c in self.calls if self.day_of(c) != c.ts.date())
            self.truths.append(
                Truth(fault, "timing", None, max(self.days[0], min(moved) - self._lag()))
            )
            return
        kind = {"calls doubled": "overlogged", "unattributed": "unattributed"}.get(fault)
        kind = kind or ("price" if "price" in fault else "unlogged")
        # Two faults in one model's volume would be one gap, which no tool could take apart.
        family = {"price": "price", "unattributed": "scope"}
        taken = {t.model for t in self.truths if family.get(t.kind) == family.get(kind)}
        if not (free := [model for model in self.models if model not in taken]):
            return
        model, start, share = rng.choice(free), rng.choice(self.days[2:25]), rng.uniform(0.08, 0.3)
        calls = [c for c in self.calls if c.model == model and self.day_of(c) >= start]
        if "price" in fault:
            factor = Decimal(rng.choice(["0.7", "0.8", "0.9", "1.1", "1.25"]))
            hit = calls
            for call in hit:
                call.factors = (factor,) * 4 if fault == "price" else (1, 1, 1, 2 * factor - 1)
        elif fault == "step stops logging":
            step = rng.choice(sorted({c.step for c in calls if c.tier == "standard"}))
            hit = [call for call in calls if call.step == step]
        elif fault == "growing leak":
            hit = [c for c in calls if rng.random() < 0.02 * (1 + (self.day_of(c) - start).days)]
        else:
            hit = [call for call in calls if rng.random() < share]
        if fault in _NEW_CALLS:
            hit = [replace(c, tier="batch" if "batch" in fault else "standard") for c in hit]
            self.calls += hit
        for call in hit:
            if kind == "unattributed":
                call.scope = {}
            elif kind != "price":
                call.copies = 2 * (kind == "overlogged")
        days = [c.ts.date() if kind == "unattributed" else self.day_of(c) for c in hit]
        steps = Counter()
        for call in hit if "logged" in kind and fault not in _NEW_CALLS else []:
            steps[call.step] += sum(
                n * Decimal(r) for n, r in zip(call.tokens, RATES[model], strict=True)
            )
        step = next((name for name, size in steps.items() if 2 * size > steps.total()), None)
        self.truths += [Truth(fault, kind, model, min(days), step)] if days else []

    def _lag(self) -> timedelta:
        """West of Greenwich, a call moves to the day before, which changes too."""
        return timedelta(self.zone.utcoffset(datetime(2026, 1, 1)) < timedelta())

    def log(self) -> str:
        return "".join(
            json.dumps(
                {"id": f"r{number}-{copy}", "ts": call.ts.isoformat(), "model": call.model}
                | {"step": call.step, "service_tier": call.tier, **call.scope}
                | {"usage": {f"{t}_tokens": n for t, n in zip(TYPES, call.tokens, strict=True)}}
            )
            + "\n"
            for number, call in enumerate(self.calls)
            for copy in range(call.copies)
        )

    def bill(self, without: tuple[str, ...] = ()) -> str:
        """In ccost's plain CSV. It never says which calls were batched."""
        sums: Counter[tuple] = Counter()
        for call in self.calls:
            day = self.day_of(call)
            for n, count in enumerate(call.tokens):
                sums[day, call.model, n, call.tier, call.factors[n]] += count
        tokens, dollars = Counter(), Counter()
        for (day, model, n, tier, factor), count in sums.items():
            if count and day in self.days:
                when = f"{day:%Y-%m}" if "day" in without else str(day)
                names = {"model": model, "token_type": TYPES[n]}
                key = ",".join(
                    [when, "anthropic", *("" if k in without else names[k] for k in names)]
                )
                rate = Decimal(RATES[model][n]) * factor / (2 if tier == "batch" else 1)
                tokens[key] += count
                dollars[key] += count * rate / 1_000_000
        return "date,provider,model,token_type,tokens,amount_usd\n" + "".join(
            f"{key},{'' if 'tokens' in without else tokens[key]},"
            f"{'' if 'usd' in without else round(dollars[key], self.places)}\n"
            for key in sorted(tokens)
        )
