"""What the library's results share: rows that are dicts, and convert to a Polars frame."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import polars as pl
    from duckdb import DuckDBPyRelation

MOST_DICTS = 50_000  # a row takes ten times the memory as a dict that it does in a frame


class Tabular:
    """The base of a result that has `rows`."""

    def to_polars(self) -> "pl.DataFrame":
        """The rows, with money as Decimal columns."""
        return to_frame(self.rows)  # type: ignore[attr-defined]


class FrameRows(Sequence[dict[str, Any]]):
    """Many rows, each of which becomes a dict when it is read."""

    def __init__(self, frame: "pl.DataFrame") -> None:
        self.frame = frame

    def __len__(self) -> int:
        return self.frame.height

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return self.frame.iter_rows(named=True)

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return FrameRows(self.frame[at])
        if not -len(self) <= at < len(self):
            raise IndexError(at)
        return self.frame.row(at, named=True)


def read_rows(relation: "DuckDBPyRelation") -> Sequence[dict[str, Any]]:
    """A list, unless there are too many rows for one."""
    rows = relation.limit(MOST_DICTS + 1).fetchall()
    if len(rows) <= MOST_DICTS:
        names = relation.columns
        return [dict(zip(names, row, strict=True)) for row in rows]
    import polars as pl

    del rows
    return FrameRows(pl.DataFrame(relation))


def to_frame(rows: Sequence[Mapping[str, Any]]) -> "pl.DataFrame":
    import polars as pl

    if isinstance(rows, FrameRows):
        return rows.frame
    return pl.DataFrame(rows, infer_schema_length=None)
