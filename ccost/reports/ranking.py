"""Which of a report's rows and columns are shown, and in what order."""

from collections.abc import Collection, Sequence

from ccost.errors import CcostError, unknown
from ccost.frames import read_rows
from ccost.ledger import Ledger, Row, fetch
from ccost.reports.dimensions import TIME
from ccost.sql import identifier

_ALL_ROWS = "figures('row_sums', 'row_cases')"


def total_row(ledger: Ledger, hidden: Collection[str]) -> Row:
    [total] = fetch(ledger.db.execute("from merged('no_rows')"))
    return {name: value for name, value in total.items() if name not in {*hidden, "scope"}}


def ranked_rows(
    ledger: Ledger, by: Sequence[str], figures: Sequence[str], sort: str | None, top: int | None
) -> Sequence[Row]:
    """With `top`, one more row holds the rest: its `other_rows` says how many they are."""
    column, direction = read_sort(sort or "total_usd", [*by, *figures])
    order = _order(by, column, direction) if sort or top else _natural_order(by)
    columns = [f"key.d{n} as {identifier(name)}" for n, name in enumerate(by)]
    columns += [*["scope"] * ("scope" not in by), *figures]
    source = _ALL_ROWS
    if top and (others := _choose(ledger, column if column in figures else "key", order, top)):
        source = (
            "(select *, 0 as other_rows from chosen('top_keys') union all by name "
            f"select *, {others} as other_rows from merged('top_keys'))"
        )
        columns, order = [*columns, "other_rows"], f"other_rows, {order}"
    ledger.db.execute(f"create or replace temp table row_figures as from {source}")
    rows = read_rows(
        ledger.db.sql(f"select {', '.join(columns)} from row_figures order by {order}")
    )
    ledger.db.execute("drop table row_figures")
    return rows


def _choose(ledger: Ledger, column: str, order: str, top: int) -> int:
    """Fill `top_keys`, and count the other rows. Only the figure that ranks them is worked out."""
    needed = ", ".join({"key", "total_usd", column})
    [(others,)] = ledger.db.execute(
        f"create or replace temp table ranks as select {needed} from {_ALL_ROWS};"
        f"create or replace temp table top_keys as select key from ranks order by {order} "
        f"limit {min(top, 2**62)};"
        "select count(*) from ranks anti join top_keys using (key)"
    ).fetchall()
    return int(others)


def read_sort(sort: str, columns: Sequence[str]) -> tuple[str, str | None]:
    """The column and direction in `COLUMN`, `COLUMN:asc` or `COLUMN:desc`. `_usd` is optional."""
    name, _, direction = sort.rpartition(":")
    if direction not in ("asc", "desc"):
        name, direction = sort, ""
    for column in (name, f"{name}_usd"):
        if column in columns:
            return column, direction or None
    raise CcostError(unknown("column to sort by", name, columns))


def _order(by: Sequence[str], name: str, direction: str | None) -> str:
    if name in by:
        return f"key.d{by.index(name)} {direction or 'asc'} nulls last, total_usd desc, key"
    return f"{name} {direction or 'desc'} nulls last, key"


def _natural_order(by: Sequence[str]) -> str:
    """Dates run forward. Anything else goes dearest first, with a group's rows together."""
    terms = []
    for n, name in enumerate(by):
        group = ", ".join(f"key.d{m}" for m in range(n + 1))
        if name not in TIME:
            is_last = n == len(by) - 1
            spend = "total_usd" if is_last else f"sum(total_usd) over (partition by {group})"
            terms.append(f"{spend} desc")
        terms.append(f"key.d{n}")
    return ", ".join([*terms, "key.scope"])
