"""Which causes are drift, and since when."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from statistics import median

from ccost.config.reconcile import Reconcile
from ccost.periods import DAY, Period
from ccost.reconcile.cells import ZERO, Cell
from ccost.reconcile.compare import Comparison

Amounts = dict[Period, Decimal]
_JUDGED = ("price", "unlogged", "overlogged", "unexplained")


@dataclass
class Fault:
    """One cause on one model, from its first bad day on."""

    kind: str
    model: str | None
    cells: list[Cell]
    shares: Amounts  # of the bill, for each day compared
    bad: list[Period]
    began: date  # before `since`, if the period starts in the midst of it

    @property
    def usd(self) -> Decimal:
        return sum((cell.causes[self.kind] for cell in self.cells), ZERO)

    @property
    def since(self) -> date:
        return self.bad[0].first

    @property
    def span(self) -> Period:
        return Period(self.since, self.bad[-1].last)


def find_faults(comparison: Comparison) -> list[Fault]:
    dollars: dict[str | None, Amounts] = defaultdict(lambda: defaultdict(Decimal))
    valued: dict[str | None, Amounts] = defaultdict(lambda: defaultdict(Decimal))
    groups: dict[tuple[str, str | None, bool, bool], list[Cell]] = defaultdict(list)
    for cell in comparison.cells:
        if cell.billed_usd is not None and (cell.is_compared or "unexplained" in cell.causes):
            dollars[cell.model][cell.span] += cell.billed_usd
        for part in cell.parts:
            if part.is_compared:
                valued[part.model][part.span] += part.logged_usd + sum(part.causes.values())
        for one in (cell, *cell.parts):
            for kind in _JUDGED:
                if one.causes.get(kind):
                    groups[kind, one.model, one is not cell, one.token_type == "aside"].append(one)
    faults = []
    for (kind, model, is_part, _), cells in groups.items():
        bills = dollars[model]
        if is_part:
            bills = {span: bills.get(span, value) for span, value in valued[model].items()}
        if fault := _judge(comparison.evidence.ledger.config.reconcile, kind, cells, bills):
            faults.append(_traced(fault, comparison.earlier))
    return faults


def _traced(fault: Fault, earlier: list[Cell]) -> Fault:
    """Follow a fault back through the days before the period."""
    sizes: dict[date, Decimal] = defaultdict(Decimal)
    for cell in (*fault.cells, *(one for day in earlier for one in (day, *day.parts))):
        if cell.model == fault.model:
            sizes[cell.span.first] += abs(cell.causes.get(fault.kind, ZERO))
    while sizes[fault.began - DAY] > sizes[fault.since] / 10:
        fault.began -= DAY
    return fault


def _judge(limits: Reconcile, kind: str, cells: list[Cell], bills: Amounts) -> Fault | None:
    # Sizes, not sums: a rate too high for one token type must not hide one too low for another.
    sizes = dict.fromkeys(sorted(bills, key=lambda span: span.first), ZERO)
    by_type: dict[str | None, Decimal] = defaultdict(Decimal)
    for cell in cells:
        sizes[cell.span] += abs(cell.causes[kind])
        by_type[cell.token_type] += cell.causes[kind]
    bad = [span for span, size in sizes.items() if limits.is_drift(size, bills[span])]
    whole = sum(map(abs, by_type.values()), ZERO), sum(bills.values(), ZERO)
    if not bad and not limits.is_drift(*whole):
        return None
    shares = {s: size / abs(bills[s] or size) if size else ZERO for s, size in sizes.items()}
    # A quiet day counts though it is under the tolerance in dollars, unless it is a mere speck.
    over = [s for s, share in shares.items() if share * 100 > limits.tolerance_percent]
    over = over or [span for span in sizes if sizes[span]]
    speck = median(sizes[span] for span in over) / 10
    bad = [span for span in over if span in bad or sizes[span] >= speck]
    # So do the days on which it was building up.
    spans = list(sizes)
    start = spans.index(bad[0])
    while start and shares[spans[start - 1]] > max(shares[spans[start]], shares[bad[0]]) / 4:
        start -= 1
    # Tokens are exact, so a first trace after clean days is a fault that began late in that day.
    is_first_trace = start > 1 and [s for s in spans[:start] if sizes[s]] == [spans[start - 1]]
    start -= is_first_trace and cells[0].measure == "tokens"
    bad = [*spans[start : spans.index(bad[0])], *bad]
    cells = [cell for cell in cells if cell.span.first >= bad[0].first]
    return Fault(
        kind,
        cells[0].model,
        cells,
        {span: shares[span] for span in spans[start:]},
        bad,
        bad[0].first,
    )
