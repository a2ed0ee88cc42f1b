"""Choosing among kinds of export that state the same usage, so that it is counted once."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from itertools import product

from ccost.ledger import Ledger, Row

_CHOICES = {
    **dict.fromkeys(["statement", "used_source_id", "other_source_id"], "integer"),
    **dict.fromkeys(["used", "other"], "decimal(38, 18)"),
    "account": "varchar",
}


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
    api_keys: list[str]
    source_ids: list[int]
    is_forced: bool  # pulled, or loaded with --replace
    through: date  # the last day on which its export has a row
    has_rows: bool
    total: Decimal
    rounding: Decimal

    @property
    def days(self) -> tuple[date, date]:
        return self.first_day, self.last_day

    @property
    def is_daily(self) -> bool:
        return self.first_day == self.last_day

    @property
    def fineness(self) -> tuple[object, ...]:
        """Among equals, a report on one product wins, then the most exact, then the last."""
        detail = (self.is_daily, self.grain, bool(self.portion))
        return self.has_rows, *detail, -self.rounding, max(self.source_ids)


def settle(ledger: Ledger) -> None:
    """Rebuild the settled tables from every stored file."""
    ledger.run("bills/live")
    months = defaultdict(list)
    organizations: dict[str, set[str]] = defaultdict(set)
    statements = [Statement(**row) for row in ledger.rows("bills/statements")]
    for one in statements:
        months[one.provider, one.measure, one.charge, one.first_day.replace(day=1)].append(one)
    names = _names_by_figures(months.values())
    for one in statements:
        one.account = one.account or names.get(one.provider)
        if one.organization and not one.account:
            organizations[one.provider].add(one.organization)

    def choice(one: Statement, disagreement: Row) -> Row:
        # An export that names nobody belongs to the provider's only organisation.
        known = organizations[one.provider]
        account = one.account or one.organization or (min(known) if len(known) == 1 else None)
        named = {"statement": one.number, "account": account}
        return dict.fromkeys(_CHOICES) | named | disagreement

    choices = []
    for month in months.values():
        used, left_out = _choose(month)
        choices += [choice(one, {}) for one in used]
        choices += [choice(*found) for found in _disagreements(used, left_out)]
    ledger.stage("choices", _CHOICES, choices)
    ledger.run("bills/settle")


def _names_by_figures(months: Iterable[list[Statement]]) -> dict[str, str]:
    """By provider, the account whose figures the unnamed exports have on a third of their days.

    Without this, a bill would double when its owner began to pass --account.
    """
    votes: Counter[tuple[str, str]] = Counter()
    for month in months:
        # A few cents agree by chance.
        named = [(s.account, s) for s in month if s.account and abs(s.total) > 20 * s.rounding]
        for (account, a), b in product(named, (s for s in month if s.total and not s.account)):
            if a.days == b.days and not set(a.source_ids) & set(b.source_ids):
                agrees = abs(a.total - b.total) <= a.rounding + b.rounding
                has_other_keys = a.format == b.format and a.api_keys != b.api_keys
                votes[a.provider, account] += 2 if agrees and not has_other_keys else -1
    return {provider: name for (provider, name), n in reversed(votes.most_common()) if n > 0}


def _choose(month: list[Statement]) -> tuple[list[Statement], list[Statement]]:
    """The finest statements that don't overlap, and the others."""
    current = [s for s in month if not any(_overlap(s, r) and _is_outdated(s, r) for r in month)]
    used = _finest(current)
    if wholes := [one for one in current if one not in used and _exceeds_its_days(one, used)]:
        days = [s for s in current if s.is_daily and any(_overlap(s, whole) for whole in wholes)]
        used = _finest(current := [one for one in current if one not in days])
    return used, [one for one in current if one not in used]


def _finest(statements: list[Statement]) -> list[Statement]:
    used: list[Statement] = []
    for one in sorted(statements, key=lambda statement: statement.fineness, reverse=True):
        if not any(_overlap(one, other) for other in used):
            used.append(one)
    return used


def _exceeds_its_days(month: Statement, used: list[Statement]) -> bool:
    """Whether a month's total would give way to only some of its days, and so be lost."""
    days = [one for one in used if _overlap(month, one)]
    is_short = abs(month.total) - month.rounding > sum(abs(s.total) + s.rounding for s in days)
    is_partial = len({one.days for one in days}) < month.last_day.day
    return not month.is_daily and all(one.is_daily for one in days) and is_partial and is_short


def _overlap(a: Statement, b: Statement) -> bool:
    """Whether two statements of one provider, measure and charge type are of the same usage."""
    if a.first_day > b.last_day or b.first_day > a.last_day:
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
    older, newer = sorted((one, rival), key=lambda statement: max(statement.source_ids))
    # An empty report that names nobody may be another account's.
    is_credible = newer.has_rows or newer.account or newer.organization
    if one.format == rival.format and newer.is_forced:
        return one is older and bool(is_credible)
    # An export's last day is often unfinished, and a later export knows better.
    is_unfinished = one.through <= one.last_day < rival.through
    is_short = one.total + one.rounding < rival.total - rival.rounding
    return is_unfinished and is_short and one.days == rival.days


def _disagreements(
    used: list[Statement], left_out: list[Statement]
) -> Iterator[tuple[Statement, Row]]:
    # One statement may have given way to several, or several to one.
    contests = defaultdict(list)
    for one in left_out:
        winners = tuple(other for other in used if _overlap(one, other))
        contests[winners, one.format, one.grain, one.is_daily].append(one)
    for (winners, *_), losers in contests.items():
        ours, theirs = (sum((s.total for s in side), Decimal()) for side in (winners, losers))
        # A portion is rightly less than the whole.
        is_portion = losers[0].portion and not all(s.portion for s in winners) and theirs < ours
        if not is_portion and abs(ours - theirs) > sum(s.rounding for s in (*winners, *losers)):
            ids = max(winners[0].source_ids), max(losers[0].source_ids)
            yield (
                losers[0],
                {
                    "used_source_id": ids[0],
                    "other_source_id": ids[1],
                    "used": ours,
                    "other": theirs,
                },
            )
