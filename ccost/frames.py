"""What the library's results share: their rows convert to a Polars frame."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import polars as pl


class Tabular:
    """The base of a result that has `rows`."""

    def to_polars(self) -> "pl.DataFrame":
        """The rows, with money as Decimal columns."""
        return to_frame(self.rows)  # type: ignore[attr-defined]


def to_frame(rows: Sequence[Mapping[str, Any]]) -> "pl.DataFrame":
    import polars as pl

    return pl.DataFrame(rows, infer_schema_length=None)
