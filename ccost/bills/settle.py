"""Choosing among kinds of export that state the same usage, so that it is counted once."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from itertools import product
from typing import Any

from ccost.ledger import Ledger


@dataclass(eq=False)
class Statement:
    """What one kind of export says of one day or month. See sql/bills/statements.sql."""

    number: int
    provider: str
    account: str | None
    organization: str | None
    format: str
    grain: int
    portion: str | None
    measure: str
    charge: str
    first_day: date
    last_day: date
    workspaces: list[str]
    source_ids: list[int]
    forced_source_id: int | None
    through: date | None
    total: Decimal | None
    rounding: Decimal


def settle(ledger: Ledger) -> None:
    """Rebuild the settled tables from every stored file."""
    ledger.run("bills/live")
    statements = [Statement(**row) for row in ledger.rows("bills/statements")]
    months: dict[tuple[Any, ...], list[Statement]] = defaultdict(list)
    for one in statements:
        months[one.provider, one.measure, one.charge, one.first_day.replace(day=1)].append(one)
    _name_accounts(list(months.values()))
    used, disagreements = [], []
    for month in months.values():
        chosen, left_out = _choose(month)
        used += chosen
        disagreements += _disagreements(chosen, left_out)
    organizations = defaultdict(set)
    for one in statements:
        organizations[one.provider] |= (
            {one.organization} if not one.account and one.organization else set()
        )

    def account(one: Statement) -> str | None:
        """An export that names nobody belongs to the provider's only organisation."""
        known = organizations[one.provider]
        return one.account or one.organization or (min(known) if len(known) == 1 else None)

    columns = {"number": "integer", "account": "varchar"}
    ledger.stage(
        "used_statements", columns, [{"number": s.number, "account": account(s)} for s in used]
    )
    columns = dict.fromkeys(("number", "used_source_id", "other_source_id"), "integer")
    columns |= dict.fromkeys(("used", "other"), "decimal(38, 18)")
    ledger.stage(
        "other_statements",
        columns | {"account": "varchar"},
        [row | {"account": account(row["statement"])} for row in disagreements],
    )
    ledger.run("bills/settle")


def _name_accounts(months: list[list[Statement]]) -> None:
    """Exports with no account are a named account's, if on most days they have its figures."""
    votes: Counter[tuple[str, str]] = Counter()
    for month in months:
        named, unnamed = (
            [s for s in month if s.total and bool(s.account) == b] for b in (True, False)
        )
        for a, b in product(named, unnamed):
            gap, rounding = abs((a.total or 0) - (b.total or 0)), a.rounding + b.rounding
            is_telling = abs(a.total or 0) > 10 * rounding  # a few cents agree by chance
            is_shared = (a.first_day, a.last_day) == (b.first_day, b.last_day)
            if is_shared and is_telling and not set(a.source_ids) & set(b.source_ids):
                votes[a.provider, a.account or ""] += 2 if gap <= rounding else -1
    names = {provider: name for (provider, name), n in votes.most_common()[::-1] if n > 0}
    for month in months:
        for one in month:
            one.account = one.account or names.get(one.provider)


def _overlap(a: Statement, b: Statement) -> bool:
    if a is b or a.first_day > b.last_day or b.first_day > a.last_day:
        return False
    if set(a.source_ids) & set(b.source_ids):  # the rows of one export add up
        return False
    if a.portion and b.portion and a.portion != b.portion:
        return False
    shares_workspace = bool(set(a.workspaces) & set(b.workspaces))
    # Formats differ in how they name a workspace, so only within one are two names two things.
    if a.format == b.format and a.workspaces and b.workspaces and not shares_workspace:
        return False
    if a.organization and b.organization:
        return a.organization == b.organization or (a.format != b.format and shares_workspace)
    return a.account == b.account or (a.account or a.organization) == (b.account or b.organization)


def _is_outdated(one: Statement, rival: Statement) -> bool:
    if one.format == rival.format and (rival.forced_source_id or 0) > max(one.source_ids):
        return True
    # An export's last day is often unfinished, and a later export knows better.
    is_unfinished = (one.through or date.min) <= one.last_day < (rival.through or date.min)
    is_short = (one.total or 0) + one.rounding < (rival.total or 0) - rival.rounding
    return (
        is_unfinished
        and is_short
        and (one.first_day, one.last_day) == (rival.first_day, rival.last_day)
    )


def _choose(month: list[Statement]) -> tuple[list[Statement], list[Statement]]:
    """The finest statements that don't overlap, and the others."""
    current = [s for s in month if not any(_overlap(s, r) and _is_outdated(s, r) for r in month)]
    current.sort(
        key=lambda s: (s.total is not None, s.grain, -s.rounding, max(s.source_ids)), reverse=True
    )
    chosen: list[Statement] = []
    for one in current:
        if not any(_overlap(one, other) for other in chosen):
            chosen.append(one)
    return chosen, [one for one in current if one not in chosen]


def _disagreements(chosen: list[Statement], left_out: list[Statement]) -> Iterator[dict[str, Any]]:
    # One statement may have given way to several, or several to one.
    contests = defaultdict(list)
    for one in left_out:
        winners = tuple(other for other in chosen if _overlap(one, other))
        contests[winners, one.format, one.grain].append(one)
    for (winners, *_), losers in contests.items():
        used, other = (sum(s.total or Decimal() for s in side) for side in (winners, losers))
        is_comparable = losers[0].portion is None or all(s.portion for s in winners) or other > used
        if is_comparable and abs(used - other) > sum(s.rounding for s in (*winners, *losers)):
            yield {
                "statement": losers[0],
                "number": losers[0].number,
                "used_source_id": max(winners[0].source_ids),
                "other_source_id": max(losers[0].source_ids),
                "used": used,
                "other": other,
            }
