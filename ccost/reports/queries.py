"""The user's own SQL, which can read the ledger and nothing else."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import duckdb

from ccost.bills.view import attach_bills
from ccost.errors import CcostError
from ccost.frames import Tabular, read_rows
from ccost.ledger import Ledger, Row
from ccost.reports.relations import define_settings
from ccost.sql import identifier
from ccost.usage import attach_calls

VIEWS = ("call_costs", "daily_costs", "case_costs", "bill_lines")
_QUERIES = (duckdb.StatementType.SELECT, duckdb.StatementType.MULTI)  # the second is a pivot
# Types that would not come out alike in every format.
_READ_AS = {"TIMESTAMP WITH TIME ZONE": "timestamp", "HUGEINT": "bigint", "UUID": "varchar"}


@dataclass(frozen=True)
class QueryResult(Tabular):
    columns: list[str]
    rows: Sequence[Row]


def query(
    ledger: Ledger, sql: str, parameters: Sequence[Any] | Mapping[str, Any] | None = None
) -> QueryResult:
    """Run one `select`. From then on the ledger's connection can reach no other file."""
    _seal(ledger)
    try:
        statements = ledger.db.extract_statements(sql)
        is_query = len(statements) == 1 and statements[0].type in _QUERIES
        found = ledger.db.sql(_unterminated(sql), params=parameters) if is_query else None
        if found is None:
            raise CcostError(
                "Give one query that only reads: select, from, pivot, describe or summarize. "
                "To write its result to a file, use --output."
            )
        found = found.select("*")  # gives columns of the same name different ones
        columns = [
            f"{name}::{_READ_AS[kind]} as {name}" if kind in _READ_AS else name
            for name, kind in zip(
                map(identifier, found.columns), map(str, found.types), strict=True
            )
        ]
        return QueryResult(found.columns, read_rows(found.select(", ".join(columns))))
    except duckdb.PermissionException:
        raise CcostError("A query can read the ledger, but no other file or address.") from None
    except (duckdb.InterruptException, duckdb.FatalException):
        raise
    except duckdb.Error as error:
        raise CcostError(
            f"{error}\nThe views are {', '.join(VIEWS)}. For the columns of one: describe VIEW"
        ) from None


def _unterminated(sql: str) -> str:
    """DuckDB nests the query in another, which fails if a comment follows its semicolon."""
    text = bytearray(sql.encode())
    for offset, _ in duckdb.tokenize(sql):  # in bytes
        if text[offset : offset + 1] == b";":
            text[offset] = ord(" ")
    return text.decode()


def _seal(ledger: Ledger) -> None:
    if "views" in ledger.layers:
        return
    if not ledger.db.execute(
        "from duckdb_databases() where database_name = 'ledger' and readonly"
    ).fetchall():
        raise CcostError("A query needs a ledger that is open for reading: use open_ledger(PATH).")
    attach_calls(ledger)
    attach_bills(ledger)
    define_settings(ledger)
    ledger.run("views/public")
    ledger.db.execute("set enable_external_access = false")  # DuckDB never turns it on again
    ledger.layers.add("views")
