"""Spend spikes, cache regressions and retry spikes, step by step."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from functools import partial
from statistics import fmean
from typing import Any

from ccost import words
from ccost.check.episodes import HISTORY_DAYS, Odd, Point, episodes, high_share, high_spend
from ccost.config.check import Check
from ccost.findings import Finding
from ccost.ledger import Ledger, Row
from ccost.periods import DAY, Period

FEWEST_WASTED_CALLS = 10
SMALLEST_SHARE = Decimal("0.01")  # of those days' whole spend


def spike_findings(ledger: Ledger, window: Period) -> list[Finding]:
    """Needs `daily`."""
    rows = ledger.rows("check/steps", first=window.first - 2 * HISTORY_DAYS * DAY)
    return findings_among(rows, window, ledger.config.check)


def findings_among(rows: list[Row], window: Period, limits: Check) -> list[Finding]:
    spend = {day: _sum(on_day, "usd") for (day,), on_day in _by(rows, "day").items()}
    return [
        finding
        for of_step in _by(rows, "step", "job").values()
        for finding in _Step(of_step, window, limits, spend).findings()
    ]


@dataclass
class _Step:
    rows: list[Row]
    window: Period
    limits: Check
    whole_spend: dict[date, Decimal]
    # Dollars that a cache or retry finding accounts for are not a spend spike as well.
    explained: defaultdict[date, Decimal] = field(default_factory=lambda: defaultdict(Decimal))

    def findings(self) -> Iterator[Finding]:
        for of_model in _by(self.rows, "provider", "model").values():
            yield from self._cache({row["day"]: row for row in of_model})
            yield from self._retries({row["day"]: row for row in of_model})
        yield from self._spend()

    def _cache(self, days: dict[date, Row]) -> Iterator[Finding]:
        kept = 1 - self.limits.cache_drop_percent / 100
        points = [
            Point(day, row["missed_tokens"] / prompt, row["measured_calls"])
            for day, row in days.items()
            if (prompt := row["missed_tokens"] + row["read_tokens"]) and row["measured_calls"]
        ]
        judge = partial(high_share, limit=lambda missed: 1 - (1 - missed) * kept)
        for run in episodes(points, judge):
            bad = [days[odd.day] for odd in run]
            before = [days[point.day] for point in points if point.day < run[0].day][-7:]
            if _reads_per_call(bad) > _reads_per_call(before) * (1 + kept) / 2:
                continue  # the cache works as it did, and the rest of the prompt grew
            usd = self._explain(run, days, "miss_usd")
            if self._matters(run, usd):
                now, usual = (words.percent(1 - share, 0) for share in _levels(run))
                yield from self._finding(
                    "cache_regression", run, bad, usd,
                    f"read {now} of its prompt tokens from the cache, against a usual {usual}",
                    "Look for a change at the start of the prompt, such as a timestamp or "
                    "reordered tools.",
                )  # fmt: skip

    def _retries(self, days: dict[date, Row]) -> Iterator[Finding]:
        rise = self.limits.retry_spike_points / 100
        points = [
            Point(day, row["wasted_calls"] / row["calls"], row["calls"])
            for day, row in days.items()
            if row["calls"]
        ]
        for run in episodes(points, partial(high_share, limit=lambda usual: usual + rise)):
            bad = [days[odd.day] for odd in run]
            if _sum(bad, "wasted_calls") >= FEWEST_WASTED_CALLS:
                now, usual = (words.percent(share, 0) for share in _levels(run))
                # Failed calls often log no usage, and then their cost is unknown.
                yield from self._finding(
                    "retry_spike", run, bad, self._explain(run, days, "waste_usd") or None,
                    f"had {now} of its calls fail or be retried, against a usual {usual}",
                    "Look for timeouts, rate limits or replies that fail validation.",
                )  # fmt: skip

    def _spend(self) -> Iterator[Finding]:
        days = defaultdict(list, {day: rows for (day,), rows in _by(self.rows, "day").items()})
        spend = {
            day: max(_sum(days[day], "usd") - self.explained[day], Decimal(0))
            for day in Period(self.rows[0]["day"], self.window.last).days()
        }
        points = [Point(d, float(usd), int(_sum(days[d], "calls"))) for d, usd in spend.items()]
        judge = partial(high_spend, factor=1 + self.limits.spend_spike_percent / 100)
        for run in episodes(points, judge):
            usd = sum((spend[odd.day] - _dollars(odd.usual) for odd in run), Decimal(0))
            if not self._matters(run, usd):
                continue
            bad = [row for odd in run for row in days[odd.day]]
            before = [row for row in self.rows if row["day"] < run[0].day]
            now, usual = _sum(bad, "usd") / len(run), _dollars(fmean(odd.usual for odd in run))
            per_call, was = _per_call(bad), _per_call(before)
            advice = (
                f"A call cost {words.unit_usd(per_call)}, up from {words.unit_usd(was)}: look for "
                "longer prompts or replies, or a dearer model."
                if per_call > was * Decimal("1.25")
                else "It made more calls: look for a loop, a backfill or one heavy user."
            )
            what = f"spent {words.usd(now)} a day, against a usual {words.usd(usual)}"
            yield from self._finding("spend_spike", run, bad, usd, what, advice)

    def _explain(self, run: list[Odd], days: dict[date, Row], cost: str) -> Decimal | None:
        """The part of `cost` that the usual share would not have run up."""
        if any(days[odd.day][cost] is None for odd in run):
            return None
        extra = {o.day: _dollars(float(days[o.day][cost]) * (1 - o.usual / o.value)) for o in run}
        for day, usd in extra.items():
            self.explained[day] += usd
        return sum(extra.values(), Decimal(0))

    def _matters(self, run: list[Odd], usd: Decimal | None) -> bool:
        whole = sum(self.whole_spend.get(odd.day, 0) for odd in run)
        return usd is not None and usd >= max(self.limits.min_usd, whole * SMALLEST_SHARE)

    def _finding(
        self, kind: str, run: list[Odd], bad: list[Row], usd: Decimal | None, what: str, advice: str
    ) -> Iterator[Finding]:
        first, last = run[0].day, run[-1].day
        if last < self.window.first:
            return
        step, job = bad[0]["step"], bad[0]["job"]
        provider, model = _main_model(bad)
        who = f"step `{step}`" if step else f"job `{job}`" if job else "usage with no step"
        when = f"Since {first}" if last == self.window.last else f"From {first} to {last}"
        cost = f": about {words.usd(usd)} extra" if usd else ""
        now, usual = _levels(run)
        yield Finding(
            kind=kind,
            provider=provider,
            model=model,
            step=step,
            since=first,
            usd=usd,
            message=f"{f'On {first}' if first == last else when}, {who}"
            f"{f' on {model}' if model else ''} {what}{cost}. {advice}",
            details={
                "job": job,
                "last_day": last,
                "calls": int(_sum(bad, "calls")),
                "level": _dollars(now),
                "usual": _dollars(usual),
            },
        )


def _by(rows: Iterable[Row], *keys: str) -> dict[Any, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[key] for key in keys)].append(row)
    return groups


def _sum(rows: Iterable[Row], key: str) -> Decimal:
    return sum((row[key] for row in rows), Decimal(0))


def _per_call(rows: list[Row]) -> Decimal:
    return _sum(rows, "usd") / (_sum(rows, "calls") or 1)


def _reads_per_call(rows: list[Row]) -> float:
    return float(_sum(rows, "read_tokens") / _sum(rows, "measured_calls"))


def _levels(run: list[Odd]) -> tuple[float, float]:
    return fmean(odd.value for odd in run), fmean(odd.usual for odd in run)


def _dollars(estimate: float) -> Decimal:
    return Decimal(f"{estimate:.6f}")


def _main_model(rows: list[Row]) -> tuple[str | None, str | None]:
    """The model that holds nearly all of the spend, if one does."""
    spend = Counter(
        {key: float(_sum(of, "usd")) for key, of in _by(rows, "provider", "model").items()}
    )
    [(key, most)] = spend.most_common(1)
    return key if most >= 0.8 * spend.total() else (None, None)
