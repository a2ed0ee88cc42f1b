"""Calls that were seen more than once: merging their copies, and taking a source's out again."""

from ccost.ledger import Ledger
from ccost.rates.names import cleaned, undated

_COLUMNS = {"provider": "varchar", "model": "varchar", "identity": "varchar", "detail": "integer"}


def merge_copies(ledger: Ledger) -> None:
    """Rebuild the calls whose id is in `collided` from their copies."""
    if not ledger.db.execute("from collided limit 1").fetchall():
        return
    spellings = ledger.rows("ingest/unmerge")
    for row in spellings:
        provider = ledger.prices.identify(row["provider"], row["model"]).provider
        # One source may give a model's snapshot and another only its name.
        row |= {
            "identity": f"{provider}/{undated(row['model'])}",
            "detail": len(cleaned(row["model"])),
        }
    ledger.stage("identities", _COLUMNS, spellings)
    ledger.run("ingest/merge")


def forget(ledger: Ledger, source_ids: list[int]) -> None:
    ledger.stage("doomed", {"source_id": "integer"}, [{"source_id": n} for n in source_ids])
    ledger.run("ingest/macros")
    ledger.run("ingest/forget")
    merge_copies(ledger)
