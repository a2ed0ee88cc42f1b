"""Usage that both sides have, but on different days."""

from collections import defaultdict
from datetime import date
from decimal import Decimal
from math import log
from zoneinfo import ZoneInfo

from ccost.periods import DAY
from ccost.reconcile.cells import ZERO, Cell
from ccost.reconcile.evidence import Evidence, epoch

# Every offset in wide use, with and without daylight saving. Of two that fit alike, the first wins.
_ZONES = (
    *("UTC", "America/Los_Angeles", "America/New_York", "America/Chicago", "America/Denver"),
    *("America/Sao_Paulo", "Europe/London", "Europe/Berlin", "Europe/Athens", "Asia/Kolkata"),
    *("Asia/Shanghai", "Asia/Tokyo", "Australia/Sydney", "Australia/Adelaide", "Pacific/Auckland"),
    *(f"Etc/GMT{hours:+}" for hours in range(-13, 12) if hours),
)


def match_in_flight(probes: list[Cell]) -> None:
    """Set `in_flight` where calls near midnight can have been billed on the other side of it."""
    series: dict[object, dict[date, Cell]] = defaultdict(dict)
    for cell in probes:
        for day in (cell.span.first, cell.span.last):
            series[cell.model, cell.token_type, cell.measure][day] = cell
    for days in series.values():
        # A neighbour's opposite gap is better evidence than a day that nobody can see.
        for is_strict, side in ((True, 1), (False, 1), (False, -1)):
            for day in sorted(days, reverse=side < 0):
                _carry(days[day], days, side, is_strict)


def _carry(cell: Cell, days: dict[date, Cell], side: int, is_strict: bool) -> None:
    """Push a gap across midnight after midnight, and keep that if it ends somewhere plausible."""
    chain, carried = [cell], cell.left
    while carried:
        reach = cell.reach[side, carried > 0]
        if not reach or abs(carried) > reach + cell.rounding * len(chain):
            break
        beyond = days.get(cell.span.last + DAY if side > 0 else cell.span.first - DAY)
        if not beyond and is_strict:
            return
        if not beyond or abs(carried + beyond.left) <= beyond.rounding * (len(chain) + 1):
            for link in [*chain, beyond] if beyond else chain:
                link.in_flight += link.left
            return
        chain.append(cell := beyond)
        carried += cell.left
    # It ran into a real fault. Adding to a gap of its own size would only heap up a small leak.
    pushed = carried - cell.left
    if not is_strict and pushed and (pushed * cell.left < 0 or 4 * abs(pushed) < abs(cell.left)):
        for link in chain[:-1]:
            link.in_flight += link.left
        cell.in_flight -= pushed


def fitting_zone(evidence: Evidence, probes: list[Cell]) -> ZoneInfo | None:
    """Another timezone, if the logs fit the bill far better when it cuts their days."""
    days: dict[tuple[str | None, str, date], list[Cell]] = defaultdict(list)
    for cell in probes:
        if cell.span.first == cell.span.last and cell.token_type != "fees":
            days[cell.model, cell.measure, cell.span.first].append(cell)
    sizes = [_in_dollars(cells) for cells in days.values()]
    whole = (sum((size[n] for size in sizes), ZERO) for n in (0, 1))
    is_drift = evidence.ledger.config.reconcile.is_drift
    if not (any(is_drift(*size) for size in sizes) or is_drift(*whole)):
        return None
    billed = {key: float(sum(c.logged + c.gap for c in cells)) for key, cells in days.items()}
    noise = [float(sum(c.rounding + c.logged / 5000 for c in cs)) + 1e-9 for cs in days.values()]

    def misfits(zone: ZoneInfo) -> list[float]:
        """Each day's gap, in multiples of what is too small to tell anything."""
        starts = {day: epoch(day, zone) for day in evidence.window.days()}
        starts[evidence.window.last + DAY] = epoch(evidence.window.last + DAY, zone)
        gaps = (
            amount - evidence.between(model, measure, starts[day], starts[day + DAY])
            for (model, measure, day), amount in billed.items()
        )
        return [max(1, abs(gap) / floor) for gap, floor in zip(gaps, noise, strict=True)]

    # Logarithms reward days that fit exactly, so that a second fault doesn't hide this one.
    tried = {zone: misfits(zone) for zone in map(ZoneInfo, _ZONES)}
    best = min(tried, key=lambda zone: round(sum(map(log, tried[zone])), 6))
    pairs = list(zip(misfits(evidence.zone), tried[best], strict=True))
    mended = {day for (*_, day), (old, new) in zip(billed, pairs, strict=True) if old > 5 * new}
    off = sum(old > 5 for old, _ in pairs)
    better = sum(old > 5 * new for old, new in pairs)
    worse = sum(new > 5 * old for old, new in pairs)
    is_enough = (len(mended) > 3 and better >= off / 4) or (
        len(mended) > 1 and max(tried[best]) == 1
    )
    return best if is_enough and better >= 4 * worse else None


def _in_dollars(cells: list[Cell]) -> tuple[Decimal, Decimal]:
    """Roughly what is left of a day's gap, and the day."""
    left = sum((abs(c.left) * c.logged_usd / c.logged for c in cells if c.logged), ZERO)
    return left, sum((cell.logged_usd for cell in cells), ZERO)
