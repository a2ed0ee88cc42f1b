"""Taking a file out of the ledger without touching the rest."""

from collections.abc import Iterable
from pathlib import Path

from ccost.errors import CcostError
from ccost.ingest.copies import forget
from ccost.ingest.files import Found
from ccost.ledger import Ledger, Row
from ccost.usage import cache


def remove(ledger: Ledger, files: Iterable[str | Path | int]) -> Row:
    """Remove what each path last held, or the source of that number. Returns what went."""
    with ledger.transaction():
        cache.begin_change(ledger)
        [before] = ledger.rows("ingest/counts_held")
        doomed: list[int] = []
        bills: list[int] = []
        for source in [_source(ledger, file) for file in files]:
            if source["kind"] == "bill":
                bills += source["source_ids"]
            else:
                for root_id in _roots(ledger, source):
                    doomed += release_path(ledger, source["path"], root_id)
        bill_rows = 0
        if bills:
            from ccost.bills.load import remove as remove_bills

            bill_rows = remove_bills(ledger, bills)
        forget(ledger, doomed + bills)
        cache.refresh(ledger)
        [after] = ledger.rows("ingest/counts_held")
    return {name: before[name] - after[name] for name in before} | {"bill_rows": bill_rows}


def _source(ledger: Ledger, file: str | Path | int) -> Row:
    number = int(str(file)) if str(file).isdecimal() and len(str(file)) < 10 else None
    found = ledger.rows("ingest/find_source", path=Found.at(str(file)).path, number=number)
    if not found:
        raise CcostError(
            f"{file} is not in the ledger, so nothing was removed. "
            "`ccost status --files` lists each file with its number."
        )
    return found[0]


def _roots(ledger: Ledger, source: Row) -> list[int]:
    """The source's root and, if it was named by its path, that log's earlier versions."""
    if not source["is_by_path"]:
        return [source["root_id"]]
    fillings = ledger.rows("ingest/fillings", path=source["path"])
    [last] = [row for row in fillings if row["root_id"] == source["root_id"]]
    return [row["root_id"] for row in fillings if is_version(row, last)]


def is_version(filling: Row, log: Row) -> bool:
    """Whether a path held an earlier version of a log, and not what was since rotated away."""
    start = filling["since"]
    starts_inside = start and log["since"] and log["since"] <= start <= log["until"]
    return bool(starts_inside or filling["head"] == log["head"] or not filling["records"])


def release_path(ledger: Ledger, path: str, root_id: int) -> list[int]:
    """Hand what other names of a log also hold over to them. Returns the sources left to forget."""
    ledger.run("ingest/hand_over", path=path, root_id=root_id)
    return readings_of(ledger, root_id, path)


def readings_of(ledger: Ledger, root_id: int, path: str | None = None) -> list[int]:
    return [n for (n,) in ledger.run("ingest/root", root_id=root_id, path=path).fetchall()]
