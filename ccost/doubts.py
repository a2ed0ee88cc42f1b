"""What is wrong with the loaded files themselves, and so puts every figure in doubt."""

from ccost import words
from ccost.bills.view import attach_bills
from ccost.findings import Finding
from ccost.ledger import Ledger
from ccost.periods import Period


def doubts(ledger: Ledger, period: Period) -> list[Finding]:
    return disagreements(ledger, period) + rejections(ledger, period)


def disagreements(ledger: Ledger, period: Period) -> list[Finding]:
    attach_bills(ledger)
    findings = []
    for row in ledger.rows("bills/disagreements", first=period.first, last=period.last):
        is_usd = row["measure"] == "usd"
        used, other = (
            words.usd(row[key]) if is_usd else f"{row[key]:,.0f} tokens"
            for key in ("used", "other")
        )
        message = (
            f"{row['provider']}: two exports disagree from {row['since']}. {row['used_path']} "
            f"({used}) is used, not {row['other_path']} ({other}). Export both again, or take "
            "the wrong one out with `ccost remove`."
        )
        findings.append(
            Finding(
                kind="disagreement",
                provider=row["provider"],
                since=row["since"],
                usd=row["other"] - row["used"] if is_usd else None,
                message=words.text(message),
                details={"side": row["measure"], "last_day": row["last_day"]},
            )
        )
    return findings


def rejections(ledger: Ledger, period: Period | None) -> list[Finding]:
    """A rejected line has no date, but cannot be of a period that began after it was read."""
    [row] = ledger.rows("status/rejected_since", first=period and period.first)
    if not row["lines"]:
        return []
    message = (
        f"The figures may lack {words.plural(row['lines'], 'rejected line')} of "
        f"{words.plural(row['files'], 'file')}. See `ccost status --rejected`."
    )
    return [Finding(kind="rejected", message=message, details={"calls": row["lines"]})]
