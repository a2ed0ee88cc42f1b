"""Whether an export may take the place of the stored one of its kind, cell by cell."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date, datetime
from decimal import Decimal
from enum import Enum, auto

from ccost import words
from ccost.bills.cells import Cell, cell_of
from ccost.errors import CcostError
from ccost.ledger import Row
from ccost.periods import DAY, Period

OPEN_DAYS = 3  # a provider may still add to this many of an export's last days
_LINE = ("raw_model", "line_item", "token_type", "unit", "api_key")
Rows = list[Row]


class Verdict(Enum):
    NEW = auto()
    SAME = auto()
    REPLACES = auto()
    EARLIER = auto()  # an earlier state of what is stored
    CONTINUES = auto()  # other hours of the day, or the next page


def by_cell(rows: Iterable[Row]) -> defaultdict[Cell, Rows]:
    cells = defaultdict(list)
    for row in rows:
        cells[cell_of(row)].append(row)
    return cells


def judge(
    claimed: set[Cell], rows: Rows, stored: defaultdict[Cell, Rows], is_forced: bool
) -> dict[Cell, Verdict]:
    """Raises if the export differs from the stored one and might be another account's."""
    new = by_cell(rows)
    verdicts = {cell: _compare(new[cell], stored[cell]) for cell in claimed}
    changed = [cell for cell, verdict in verdicts.items() if verdict is Verdict.REPLACES]
    if is_forced or not changed:
        return verdicts
    span = _span(rows) if rows else None
    smaller = {cell for cell in changed if _within(new[cell], stored[cell])}
    has_match = Verdict.SAME in verdicts.values()
    for cell in sorted(changed, key=lambda cell: (cell.first_day, str(cell))):
        old = stored[cell]
        is_named = bool(cell.account or cell.organization)
        last, stored_last = span[1].date() if span else date.min, old[0]["through"]
        # A named account may restate its last days downwards, so it takes more to look older.
        is_older = (has_match and last < stored_last) if is_named else last <= stored_last
        is_unfinished = is_older and len(smaller) == len(changed) and _is_open(cell, last)
        if cell in smaller and (is_unfinished or (span and _cuts_short(span, cell, old))):
            verdicts[cell] = Verdict.EARLIER
        elif not is_named and not (_within(old, new[cell]) and _may_grow(cell, old)):
            raise CcostError(_conflict(cell, new[cell], old))
    return verdicts


def _compare(new: Rows, old: Rows) -> Verdict:
    if not old:
        return Verdict.NEW
    if new and _continues(new, old):
        return Verdict.CONTINUES
    return Verdict.SAME if _amounts(new) == _amounts(old) else Verdict.REPLACES


def _continues(new: Rows, old: Rows) -> bool:
    (start, end), (old_start, old_end) = _span(new), _span(old)
    ours, theirs = ({row["detail"] or "" for row in side} for side in (new, old))
    groupings = {detail.partition("|")[0] for detail in ours | theirs}
    is_next_page = len(groupings) == 1 and not ours & theirs
    return end < old_start or old_end < start or is_next_page


def _cuts_short(span: tuple[datetime, datetime], cell: Cell, old: Rows) -> bool:
    """Whether an export by the hour starts or ends inside this day."""
    (start, end), (old_start, old_end), day = span, _span(old), cell.first_day
    return (start.date() == day and start > old_start) or (end.date() == day and end < old_end)


def _is_open(cell: Cell, last_day_of_export: date) -> bool:
    """A month's total never is: a larger one may as well be another account's."""
    return cell.first_day == cell.last_day and cell.last_day + DAY * OPEN_DAYS > last_day_of_export


def _may_grow(cell: Cell, old: Rows) -> bool:
    return _is_open(cell, old[0]["through"]) or any(row["had_rejects"] for row in old)


def _span(rows: Rows) -> tuple[datetime, datetime]:
    return min(row["first_at"] for row in rows), max(row["last_at"] for row in rows)


def _amounts(rows: Rows) -> dict[tuple[str, ...], Decimal]:
    sums: dict[tuple[str, ...], Decimal] = defaultdict(Decimal)
    for row in rows:
        sums[tuple(row[name] for name in _LINE)] += row["amount"]
    return {line: amount for line, amount in sums.items() if amount}


def _within(part: Rows, whole: Rows) -> bool:
    """Whether each line of `part` is in `whole`, with the same sign and no smaller there."""
    limits = _amounts(whole)
    return all(line in limits and 0 < n / limits[line] <= 1 for line, n in _amounts(part).items())


def _conflict(cell: Cell, new: Rows, old: Rows) -> str:
    totals = (sum(_amounts(side).values(), Decimal()) for side in (new, old))
    now, before = (words.usd(n) if cell.measure == "usd" else f"{n:,.0f} tokens" for n in totals)
    return (
        f"it differs from {old[0]['path']}, which is loaded. For {cell.provider} on "
        f"{Period(cell.first_day, cell.last_day)} it has {now} where that has {before}"
        f"{', on other lines' if now == before else ''}.\n"
        "Add --replace if it restates that bill, or --account NAME if it is a second account's."
    )
