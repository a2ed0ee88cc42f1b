"""One provider's gap, taken apart until every dollar has a cause."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from zoneinfo import ZoneInfo

from ccost.periods import Period
from ccost.reconcile.cells import ZERO, Cell, Grid, probes
from ccost.reconcile.culprits import changed_step
from ccost.reconcile.edges import mark_partial
from ccost.reconcile.evidence import Evidence
from ccost.reconcile.prices import Run, find_runs, is_price, settle_rest
from ccost.reconcile.timing import fitting_zone, match_in_flight
from ccost.reconcile.tokens import value_tokens


@dataclass
class Comparison:
    evidence: Evidence
    cells: list[Cell]  # of the period
    earlier: list[Cell]  # of the days before it
    days: list[date]  # those of the period that were compared whole
    partial: list[Period]
    zone: ZoneInfo | None  # the one that fits, if the configured one doesn't
    runs: dict[str | None, list[Run]]  # wrong prices, by model


def compare(evidence: Evidence) -> Comparison:
    shown, period = evidence.logged, evidence.period
    grid = Grid(evidence, shown)
    match_in_flight(probes(grid.cells))
    if zone := fitting_zone(evidence, probes(grid.cells)):
        evidence.recut(zone)
        grid = Grid(evidence, shown)
        match_in_flight(probes(grid.cells))
    partial = mark_partial(evidence, grid)
    models = defaultdict(list)
    for cell in grid.cells:
        models[cell.model].append(cell)
    runs = {model: _explain(evidence, model, cells) for model, cells in models.items()}
    spans = {**grid.spans["usd"], **grid.spans["tokens"]}
    return Comparison(
        evidence,
        [cell for cell in grid.cells if cell.span.first in period],
        [cell for cell in grid.cells if cell.span.first < period.first],
        sorted(
            day
            for day, span in spans.items()
            if day in period and span not in partial and evidence.has_logs(span)
        ),
        sorted((span for span in partial if span.first in period), key=str),
        zone,
        runs,
    )


def _explain(evidence: Evidence, model: str | None, cells: list[Cell]) -> list[Run]:
    value_tokens(evidence, cells)
    for cell in cells:
        if cell.is_compared and cell.in_flight:
            cell.causes["timing"] += cell.in_flight
    runs = [
        run
        for run in find_runs(cells)
        if is_price(evidence, run) and not _is_a_step(evidence, model, run)
    ]
    in_runs = {cell for run in runs for cell in run.cells}
    is_logged = any(model in (None, row["model"]) for row in evidence.extents)
    for cell in cells:
        settle_rest(evidence, cell, cell in in_runs, is_logged)
    return [
        run
        for run in runs
        if run.since <= evidence.period.last and (run.until or date.max) >= evidence.period.first
    ]


def _is_a_step(evidence: Evidence, model: str | None, run: Run) -> bool:
    """A step that stops logging can also leave a steady ratio, where no tokens tell them apart."""
    if any(cell.has_tokens for cell in run.cells):
        return False
    span = Period(run.since, run.cells[-1].span.last)
    return bool(
        changed_step(evidence, model, run.since, span, sum((c.rest for c in run.cells), ZERO))
    )
