"""Where a gap comes from and where it is heading, as far as the evidence goes."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from itertools import combinations
from math import sqrt
from statistics import median, pvariance
from typing import NamedTuple

from ccost.ledger import Row
from ccost.periods import Period
from ccost.reconcile.cells import Cell
from ccost.reconcile.evidence import Evidence


class StepChange(NamedTuple):
    step: str
    per: str  # conversation, or day for calls outside any
    before: float  # calls
    after: float


def changed_step(
    evidence: Evidence, model: str | None, began: date, span: Period, usd: Decimal
) -> StepChange | None:
    """The one step whose calls fell or rose as the gap began, beyond chance and by as much.

    `usd` is the gap over `span`.
    """
    steps: dict[tuple[str, bool], dict[str, Counter[date]]] = defaultdict(
        lambda: defaultdict(Counter)
    )
    for row in evidence.steps:
        if row["step"] and model in (None, row["model"]):
            for key in ("calls", "usd"):
                steps[row["step"], row["scope"] == "conversation"][key][row["day"]] += row[key]
    days = [day for day in evidence.window.days() if evidence.has_logs(Period(day, day))]
    earlier = [day for day in days if day < began]
    found = []
    for (step, is_talk), sums in steps.items() if len(earlier) > 1 else ():
        exposure = evidence.conversations if is_talk else dict.fromkeys(days, 1)
        sides = [[d for d in side if exposure.get(d)] for side in (earlier, span.days())]
        if not all(sides):
            continue
        (before, doubt), (after, more_doubt) = (_rate(sums["calls"], exposure, s) for s in sides)
        known = sides[before < after]  # the side that shows what its calls cost
        each = sum(sums["usd"][d] for d in known) / (sum(sums["calls"][d] for d in known) or 1)
        worth = (before - after) * sum(exposure[d] for d in sides[1]) * float(each)
        if (
            usd
            and 0.7 < worth / float(usd) < 1.5
            and (before - after) ** 2 > 9 * (doubt + more_doubt)
        ):
            found.append(StepChange(step, "conversation" if is_talk else "day", before, after))
    return found[0] if len(found) == 1 else None


def _rate(calls: Counter[date], exposure: dict[date, int], days: list[date]) -> tuple[float, float]:
    """Calls per conversation or day, and the variance of that figure."""
    total, size = sum(calls[day] for day in days), sum(exposure[day] for day in days)
    spread = pvariance([calls[day] / exposure[day] for day in days]) / max(1, len(days) - 1)
    # A few days say little about their own spread, so they are taken to vary as counts do.
    return total / size, spread if len(days) > 4 else max(spread, (sqrt(total) / size) ** 2)


def holder(evidence: Evidence, cells: Sequence[Cell], span: Period) -> Row | None:
    """The API key or workspace, one of several, whose own usage is the gap day after day."""
    gaps: dict[date, Decimal] = defaultdict(Decimal)
    for cell in cells:
        gaps[cell.span.first] += cell.left
    whole = sum(gaps.values())
    owner = {"provider": evidence.provider, "account": evidence.account, "model": cells[0].model}
    found = defaultdict(list)
    for row in evidence.ledger.rows("reconcile/holders", **owner, first=span.first, last=span.last):
        used = {day["day"]: day[cells[0].measure] or 0 for day in row["days"]}
        miss = sum(abs(gap - used.get(day, 0)) for day, gap in gaps.items())
        if row["name"] and 20 * miss <= whole:
            found[row["kind"]].append(row)
    return next((rows[0] for rows in found.values() if len(rows) == 1), None)


def is_growing(shares: Sequence[Decimal]) -> bool:
    """Whether daily shares climb through each third of their run, and end clear of the start."""
    third = len(shares) // 3
    if third < 2:
        return False
    first, middle, last = shares[:third], shares[third:-third], shares[-third:]
    # One noisy day must not hide a long climb: Mann-Kendall's test, at three deviations.
    n, rises = len(shares), sum((b > a) - (b < a) for a, b in combinations(shares, 2))
    is_clear = min(last) > max(first) or rises > 3 * sqrt(n * (n - 1) * (2 * n + 5) / 18)
    start, end = median(first), median(last)
    return is_clear and 2 * end > 3 * start and start < median(middle) < end
