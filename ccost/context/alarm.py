"""The nightly alarm: breaches of the configured budget that have risen and not come down."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from math import sqrt

from ccost import words
from ccost.config.context import LAYERS
from ccost.context.limits import attach_limits
from ccost.context.verdict import ADVICE
from ccost.findings import Finding
from ccost.ledger import Ledger, Row
from ccost.periods import DAY, Period

BASELINE = 28 * DAY
FEWEST_DAYS, WEEK = 3, 7
FEWEST_BREACHES = 5
FEWEST_SIGMAS = 4


@dataclass(frozen=True)
class Rise:
    sigmas: float
    days: list[Row]  # of one journey and step, from the first bad day on
    usual_rate: float


def context_findings(ledger: Ledger, period: Period) -> list[Finding]:
    """One finding for each step whose breaches began to rise within `period`."""
    if not ledger.config.context_budget:
        return []
    attach_limits(ledger, ledger.config.context_budget)
    rows = ledger.rows("context/breaches", first=period.first - BASELINE, last=period.last)
    series: dict[tuple[str | None, str | None], list[Row]] = defaultdict(list)
    for row in rows:
        series[row["journey"], row["step"]].append(row)
    rises: dict[str | None, list[Rise]] = defaultdict(list)
    for (_, step), days in series.items():
        # A journey or step that is new has only the others to be compared with.
        candidates = [
            _rise(days[n:], _before(days, row["day"]) if n else _before(rows, row["day"], WEEK))
            for n, row in enumerate(days)
            if row["day"] in period and row["breaches"]
        ]
        if best := max(filter(None, candidates), key=lambda rise: rise.sigmas, default=None):
            rises[step].append(best)
    return [_finding(step, found, period) for step, found in rises.items()]


def _before(rows: list[Row], day: date, fewest_days: int = FEWEST_DAYS) -> list[Row]:
    """The baseline for `day`, or nothing if it is too short to say what is usual."""
    earlier = [row for row in rows if day - BASELINE <= row["day"] < day]
    return earlier if len({row["day"] for row in earlier}) >= fewest_days else []


def _sum(rows: list[Row], key: str) -> int:
    return sum(row[key] for row in rows)


def _rate(rows: list[Row]) -> float:
    return _sum(rows, "breaches") / _sum(rows, "calls")


def _rise(after: list[Row], before: list[Row]) -> Rise | None:
    if not before or _sum(after, "breaches") < FEWEST_BREACHES:
        return None
    # Breaches come in runs, a conversation at a time, so the bar is a bad day, not the mean.
    bad_day = sorted(_rate([row]) for row in before)[(len(before) - 1) * 9 // 10]
    if min(_rate(after), _rate(after[-1:])) <= min(bad_day * 1.5, bad_day + 0.2):
        return None
    pooled = _rate(before + after)
    noise = sqrt(pooled * (1 - pooled) * (1 / _sum(before, "calls") + 1 / _sum(after, "calls")))
    sigmas = (_rate(after) - _rate(before)) / noise
    return Rise(sigmas, after, _rate(before)) if sigmas >= FEWEST_SIGMAS else None


def _finding(step: str | None, rises: list[Rise], period: Period) -> Finding:
    worst = max(rises, key=lambda rise: _sum(rise.days, "breaches"))
    days = [row for rise in rises for row in rise.days]
    since = min(row["day"] for row in days)
    causes = {name: _sum(days, f"{name}_excess") for name in LAYERS}
    causes["hard"] = _sum(days, "over_hard")
    cause = max(causes, key=causes.__getitem__)
    labels = {"journey": worst.days[0]["journey"], "step": step}
    place = ", ".join(f"{label} {words.text(name)}" for label, name in labels.items() if name)
    others = f" It also rose in {words.plural(len(rises) - 1, 'other journey')}." * (len(rises) > 1)
    what = "went above the hard threshold" if cause == "hard" else f"had {cause} above its cap"
    return Finding(
        kind="context",
        step=step,
        since=since,
        usd=sum((row["usd"] for row in days), Decimal(0)),
        message=f"{words.percent(_rate(worst.days), 0)} of calls{place and f' in {place}'} broke "
        f"the context budget from {worst.days[0]['day']}, up from "
        f"{words.percent(worst.usual_rate, 0)}.{others} {words.plural(causes[cause], 'call')} "
        f"{what}. {ADVICE[cause]} See `ccost context --by journey,step --period "
        f"{since}..{period.last}`.",
        details={
            "journeys": [rise.days[0]["journey"] for rise in rises],
            "calls": _sum(days, "breaches"),
            "of_calls": _sum(days, "calls"),
        },
    )
