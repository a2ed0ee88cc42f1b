"""What a ledger holds."""

from dataclasses import dataclass

from ccost.bills.view import attach_bills
from ccost.ledger import Ledger, Row
from ccost.usage import attach_usage


@dataclass(frozen=True)
class Status:
    providers: list[Row]  # what each one's logs and bills hold and cover
    files: list[Row]
    rejected: int


def status(ledger: Ledger) -> Status:
    attach_usage(ledger)
    attach_bills(ledger)
    files = ledger.rows("status/files")
    return Status(ledger.rows("status/providers"), files, sum(file["rejected"] for file in files))


def rejected_lines(ledger: Ledger) -> list[Row]:
    return ledger.rows("status/rejected")


def first_calls(ledger: Ledger, files: list[str]) -> list[Row]:
    """A few of the calls that these paths were the first to hold."""
    attach_usage(ledger)
    return ledger.rows("status/sample", paths=files)
