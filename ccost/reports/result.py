"""A report, and what a reader must know beside its figures."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ccost import words
from ccost.frames import Tabular
from ccost.ledger import Row
from ccost.periods import Period
from ccost.reports.dimensions import Filters

_UNNAMED = {"job": "(jobs)", "unattributed": "(unattributed)"}


@dataclass(frozen=True)
class Report(Tabular):
    by: tuple[str, ...]
    period: Period | None  # None for all data
    rows: Sequence[Row]
    total: Row
    notes: list[str]
    where: Filters = field(default_factory=dict)
    compared_with: Period | None = None
    sorted_by: str | None = None

    def names(self, row: Row) -> dict[str, str]:
        """A row's dimensions as people read them: a null one says what the row holds."""
        names = {name: "" if row[name] is None else str(row[name]) for name in self.by}
        if row.get("other_rows"):
            return names | dict.fromkeys(self.by[:1], f"({row['other_rows']:,} more)")
        unnamed = [name for name in self.by if row[name] is None]
        return names | dict.fromkeys(unnamed[:1], _UNNAMED.get(row["scope"], "(none)"))


def missing_cost_notes(total: Row) -> list[str]:
    notes = []
    if unpriced := total["unpriced_calls"]:
        notes.append(
            f"Unpriced: {words.plural(unpriced, 'call')} used something that has no rate, so the "
            "dollars are too low. `ccost prices` shows what to add."
        )
    elif cases := total.get("unpriced_cases"):
        notes.append(
            f"Unpriced: {words.plural(cases, 'case')} had earlier usage that has no rate, so the "
            "per-case figures are too low. `ccost prices` shows what to add."
        )
    if unknown := total["unknown_usage_calls"]:
        notes.append(
            f"Unknown usage: {words.plural(unknown, 'call')} logged no token counts. Any cost is "
            "on the bill, but not in these figures."
        )
    return notes
