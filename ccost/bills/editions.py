"""Whether an export may take the place of what is stored, cell by cell."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from enum import Enum, auto
from typing import Any

from ccost.bills.exports import Cell
from ccost.errors import CcostError
from ccost.ledger import Row
from ccost.periods import DAY

OPEN_DAYS = 3  # a provider may still add to this many of an export's last days
_LINE = ("raw_model", "line_item", "token_type", "unit", "api_key")


class Verdict(Enum):
    NEW = auto()
    SAME = auto()
    REPLACES = auto()
    EARLIER = auto()  # an earlier state of what is stored
    CONTINUES = auto()  # other hours of the day, or the next page


@dataclass
class Content:
    """What one side has in a cell."""

    rows: list[Row] = field(default_factory=list)

    def amounts(self) -> dict[tuple[Any, ...], Decimal]:
        sums: dict[tuple[Any, ...], Decimal] = defaultdict(Decimal)
        for row in self.rows:
            sums[tuple(row[name] for name in _LINE)] += row["amount"]
        return {line: amount for line, amount in sums.items() if amount}

    def span(self) -> tuple[datetime, datetime]:
        return min(r["first_at"] for r in self.rows), max(r["last_at"] for r in self.rows)


def by_cell(rows: Iterable[Row]) -> dict[Cell, Content]:
    cells: dict[Cell, Content] = defaultdict(Content)
    for row in rows:
        cells[Cell(*(row[name] for name in Cell._fields))].rows.append(row)
    return cells


def judge(
    claimed: Collection[Cell],
    new: dict[Cell, Content],
    stored: dict[Cell, Content],
    is_forced: bool,
) -> dict[Cell, Verdict]:
    """Raises if the export differs from the stored one and might be another account's."""
    accounts: dict[tuple[Any, ...], Content] = defaultdict(Content)
    for cell, content in new.items():
        accounts[cell[:3]].rows += content.rows
    spans = {account: content.span() for account, content in accounts.items()}
    verdicts: dict[Cell, Verdict] = {}
    has_matched = False
    for cell in sorted(claimed, key=lambda cell: (cell.first_day, str(cell))):
        ours, theirs = new.get(cell, Content()), stored.get(cell, Content())
        now, before = ours.amounts(), theirs.amounts()
        if not theirs.rows:
            verdicts[cell] = Verdict.NEW
        elif _continues(ours, theirs):
            verdicts[cell] = Verdict.CONTINUES
        elif now == before:
            verdicts[cell], has_matched = Verdict.SAME, True
        elif is_forced:
            verdicts[cell] = Verdict.REPLACES
        elif _within(now, before) and _is_earlier(cell, theirs, spans.get(cell[:3]), has_matched):
            verdicts[cell] = Verdict.EARLIER
        elif _is_named(cell) or (_within(before, now) and _may_grow(cell, theirs)):
            verdicts[cell] = Verdict.REPLACES
        else:
            raise CcostError(_conflict(cell, sum(now.values()), sum(before.values()), theirs))
    return verdicts


def _is_named(cell: Cell) -> bool:
    return bool(cell.account or cell.organization)


def _within(part: dict[Any, Decimal], whole: dict[Any, Decimal]) -> bool:
    return all(0 < amount / whole.get(line, -amount) <= 1 for line, amount in part.items())


def _may_grow(cell: Cell, stored: Content) -> bool:
    is_open: bool = cell.last_day + DAY * OPEN_DAYS > stored.rows[0]["through"]
    return is_open or any(row["had_rejects"] for row in stored.rows)


def _is_earlier(
    cell: Cell, stored: Content, span: tuple[datetime, datetime] | None, has_matched: bool
) -> bool:
    """Whether a smaller figure is one that the export's own start or end cut short."""
    if not span:
        return not _is_named(cell)
    (start, end), (stored_start, stored_end) = span, stored.span()
    if any(
        edge.date() == cell.first_day and is_inside
        for edge, is_inside in ((start, start > stored_start), (end, end < stored_end))
    ):
        return True
    through = stored.rows[0]["through"]
    if _is_named(cell) and not (has_matched and end.date() < through):
        return False  # a named account may restate its last days downwards
    return cell.last_day + DAY * OPEN_DAYS > end.date()


def _continues(ours: Content, theirs: Content) -> bool:
    if not ours.rows:
        return False
    (start, end), (stored_start, stored_end) = ours.span(), theirs.span()
    details, stored = ({row["detail"] or "" for row in side.rows} for side in (ours, theirs))
    groupings = {detail.partition("|")[0] for detail in details | stored}
    is_next_page = len(groupings) == 1 and not details & stored
    return end < stored_start or stored_end < start or is_next_page


def _conflict(cell: Cell, now: Decimal | int, before: Decimal | int, theirs: Content) -> str:
    def figure(amount: Decimal | int) -> str:
        return f"${amount:,.2f}" if cell.measure == "usd" else f"{amount:,.0f} tokens"

    when = cell.first_day if cell.first_day == cell.last_day else f"{cell.first_day:%Y-%m}"
    return (
        f"it differs from {theirs.rows[0]['path']}, which is loaded: for {cell.provider} on {when} "
        f"it has {figure(now)} where that has {figure(before)}"
        f"{', on other lines' if figure(now) == figure(before) else ''}. "
        "Add --replace if it restates that bill, or --account NAME if it is a second account's."
    )
