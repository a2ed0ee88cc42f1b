"""One conversation, call by call."""

from dataclasses import dataclass

from ccost.errors import CcostError
from ccost.frames import Tabular
from ccost.ledger import Ledger, Row
from ccost.reports.breakdown import report
from ccost.reports.result import missing_cost_notes


@dataclass(frozen=True)
class Conversation(Tabular):
    id: str
    rows: list[Row]  # its calls, in order
    cases: list[Row]  # a report's rows, by journey and outcome
    total: Row
    notes: list[str]


def conversation(ledger: Ledger, id: str) -> Conversation:
    """The calls of a conversation, each with the rates that priced it."""
    summary = report(ledger, ["journey", "outcome"], where={"conversation": id})
    calls = ledger.rows("reports/conversation", conversation=id)
    if not calls:
        raise CcostError(
            f"There is no conversation {id!r}. `ccost report --by conversation` lists the dearest."
        )
    total = summary.total
    return Conversation(id, calls, list(summary.rows), total, missing_cost_notes(total))
