"""Days on which one side falls short only because it starts or stops part-way."""

from collections import defaultdict
from datetime import date, time
from statistics import mean, median
from typing import NamedTuple

from ccost.periods import DAY, Period
from ccost.reconcile.cells import Cell, Grid, probes
from ccost.reconcile.evidence import Evidence, epoch

_SLOT = 900


class _Day(NamedTuple):
    """One model on the edge day."""

    model: str | None
    measure: str
    logged: float
    excess: float  # billed less logged, beyond what the days beside it lead one to expect
    noise: float


def mark_partial(evidence: Evidence, grid: Grid) -> set[Period]:
    """Take partial days out of the comparison, and return them."""
    volumes, partial = probes(grid.cells), set()

    def exclude(span: Period, cells: list[Cell], days: list[_Day]) -> None:
        models = {day.model for day in days}
        short = {c for c in cells if c.span == span and c.model in models and c.left}
        for cell in grid.cells:
            if cell in short or (cell.span == span and short.intersection(cell.parts)):
                cell.is_compared = False
        for cell in short:
            cell.is_compared = False
        partial.update([span] if short else [])

    for span in {cell.span for cell in volumes}:
        if any(end.date() in span for end in evidence.log_ends):
            days = _days(volumes, span)
            if _logs_stop_short(evidence, span, days):
                exclude(span, volumes, [day for day in days if day.excess > day.noise])
    accounts = defaultdict(set)
    for row in evidence.coverage:
        accounts[row["day"]].add(row["account"])
    everyone = set().union(*accounts.values())
    # Tokens and dollars in two exports can stop at different hours.
    apart = [c for c in grid.cells if c.is_compared and c.parts and c.lines and _is_apart(c)]
    for cells in (volumes, apart if len({cell.span for cell in apart}) > 1 else []):
        for span, measure in {(cell.span, cell.measure) for cell in cells}:
            lacks_account = accounts[span.first] != everyone
            if lacks_account or span.last + DAY not in grid.spans[measure]:
                days = _days(cells, span)
                short = [day for day in days if day.excess < -day.noise]
                if short and (lacks_account or _bill_stops_short(evidence, span, days)):
                    exclude(span, cells, short)
    return partial


def _is_apart(cell: Cell) -> bool:
    sources = {line["source_id"] for line in cell.lines}
    return not any(line["source_id"] in sources for part in cell.parts for line in part.lines)


def _days(cells: list[Cell], span: Period) -> list[_Day]:
    groups: dict[tuple[str | None, str], dict[Period, list[Cell]]] = defaultdict(dict)
    for cell in cells:
        groups[cell.model, cell.measure].setdefault(cell.span, []).append(cell)
    days = []
    for (model, measure), spans in groups.items():
        sums = {
            other: (float(sum(c.logged for c in group)), float(sum(c.left for c in group)))
            for other, group in spans.items()
        }
        if span in sums:
            logged, left = sums.pop(span)
            nearest = sorted(sums, key=lambda other: abs(other.first - span.first))[:3]
            shares = [sums[other][1] / sums[other][0] for other in nearest if sums[other][0]]
            usual = logged * median(shares or [0])  # a fault that was there already
            noise = float(sum(cell.rounding for cell in spans[span]))
            if nearest and sums[nearest[0]][1]:
                noise += max(
                    abs(usual) / 2, 1.25 * max(abs(sums[s][1]) for s in nearest) - abs(usual)
                )
            excess = left - usual if left else 0
            days.append(_Day(model, measure, logged + (usual if left else 0), excess, noise))
    return days


def _logs_stop_short(evidence: Evidence, span: Period, days: list[_Day]) -> bool:
    """Whether what is missing is about what other days have in the hours that these logs lack."""
    first, last = evidence.log_ends
    if not any(day.excess > day.noise for day in days):
        return False
    if first.date() > span.first or last.date() < span.last:
        return True  # whole days of a month
    others = [
        day
        for day in evidence.window.days()
        if first.date() <= day <= last.date() and Period(day, day) != span
    ]
    opens = first.time() if first.date() == span.first else time.min
    closes = last.time() if last.date() == span.last else time.max

    def unseen(day: date, model: str | None, measure: str) -> float:
        start, end = epoch(day, evidence.zone), epoch(day + DAY, evidence.zone)
        opened, closed = (epoch(day, evidence.zone, at) for at in (opens, closes))
        before = evidence.between(model, measure, start, opened // _SLOT * _SLOT)
        return before + evidence.between(model, measure, closed + 1, end)

    for day in days:
        is_short = day.excess > day.noise
        if others:
            calls, usual = (
                mean(unseen(other, day.model, measure) for other in others)
                for measure in ("calls", day.measure)
            )
            if is_short and not (calls and day.excess <= 3 * usual * (1 + 1 / calls)):
                return False
            if not is_short and day.logged and (calls >= 3 or len(others) < 3):
                return False  # it matches, though it would have been cut short too
        else:  # a single day: it must reach one midnight, and lack its share of the hours
            hours = (last - first).total_seconds() / 3600 + 1
            share = day.excess / (day.logged * (24 - hours) / hours or 1)
            if not ((first.hour == 0 or last.hour == 23) and hours > 3 and 0.5 < share < 2):
                return False
    return True


def _bill_stops_short(evidence: Evidence, span: Period, days: list[_Day]) -> bool:
    """Whether every model's bill is what was logged up to one and the same time of day."""
    start, end = (int(epoch(day, evidence.zone)) for day in (span.first, span.last + DAY))

    def fits(day: _Day, cut: int) -> bool:
        whole = evidence.between(day.model, day.measure, start, end)
        before, after = (
            day.logged * evidence.between(day.model, day.measure, start, at) / (whole or 1)
            for at in (cut - _SLOT, cut + _SLOT)
        )
        return before - day.noise <= day.logged + day.excess <= after * 1.000001 + day.noise

    # A month's bill is taken to be final, and calls that were all made at once show no cut.
    return span.first == span.last and any(
        evidence.between(None, "calls", start, cut)
        and evidence.between(None, "calls", cut, end)
        and all(fits(day, cut) for day in days)
        for cut in range(start, end, _SLOT)
    )
