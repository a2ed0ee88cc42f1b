"""The period's actual bill, shared out among a report's rows."""

from decimal import Decimal

from ccost import words
from ccost.bills.view import attach_bills
from ccost.doubts import disagreements
from ccost.errors import CcostError
from ccost.ledger import Ledger, Row
from ccost.periods import Period
from ccost.reports import dimensions
from ccost.reports.relations import define_macro
from ccost.usage.rates import MONEY


def add_charges(ledger: Ledger, period: Period | None, filters: dimensions.Filters) -> list[str]:
    """Returns the notes that state the rule."""
    if not period:
        raise CcostError("A chargeback shares out one period's bill. Add --period last-month.")
    if set(filters) - {"provider"}:
        raise CcostError(
            "A chargeback shares out a whole bill, so --where can only choose providers. "
            "Move the other dimensions to --by."
        )
    attach_bills(ledger)
    define_macro(ledger, "is_charged(provider)", dimensions.condition(ledger, filters))
    bills = ledger.rows("reports/bill", first=period.first, last=period.last)
    if not bills:
        raise CcostError(f"No bill in dollars covers {period}. Load one with `ccost ingest FILE`.")
    for bill in bills:
        _check_cover(bill, period)
    billed = Decimal(sum(bill["billed_usd"] or 0 for bill in bills))
    ledger.stage("charged_bills", {"provider": "varchar", "billed_usd": MONEY}, bills)
    ledger.run("reports/chargeback")
    if not ledger.db.execute("from row_sums where charge_usd is not null limit 1").fetchall():
        raise CcostError(
            f"There is no one to charge for {period}: no row has priced calls of its own. Choose "
            "a dimension that the logs name, or look at `ccost report --by scope`."
        )
    days, providers = len(period.days()), {bill["provider"] for bill in bills}
    return [
        f"The bill of {words.usd(billed)} is shared by each row's direct cost at each provider, "
        "and so are its parts: jobs (indirect) and unattributed calls that name no row, and the "
        "gap between bill and logs, which holds any tax, credit, unpriced usage and rounding. "
        f"`ccost reconcile --period {period}` explains the gap.",
        *(
            f"The {bill['provider']} bill covers {bill['covered_days']} of the {days} days. No "
            "cost was logged on the others; if any was billed, it is not charged here."
            for bill in bills
            if bill["covered_days"] < days
        ),
        *(found.message for found in disagreements(ledger, period) if found.provider in providers),
    ]


def _check_cover(bill: Row, period: Period) -> None:
    provider = bill["provider"]
    if month := bill["cut_month"]:
        raise CcostError(
            f"The {provider} bill has charges for the whole of {month:%Y-%m}, which cannot be cut "
            f"to {period}. Use whole months: --period {month:%Y-%m}."
        )
    if days := bill["unbilled_days"]:
        account = f" (account {bill['account']!r})" if bill["account"] else ""
        raise CcostError(
            f"No {provider} bill in dollars covers {words.plural(len(days), 'day')} with logged "
            f"calls{account}, in {Period(days[0], days[-1])}. Load it with `ccost ingest FILE`, "
            "shorten --period, or charge the other providers with --where provider=NAME."
        )
