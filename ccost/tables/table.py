"""A table of text cells, whose columns are found by name and read as numbers or dates."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

import polars as pl

from ccost.errors import CcostError
from ccost.inputs import Options
from ccost.tables import dates, numbers

LINE = "#line"
SURPLUS = "#surplus"  # a cell beyond the header's last
TOTAL = r"(?i)^((grand|filtered|overall) )?((sub)?-?totals?|sum)( \(.*\))?:?$"
_EMPTY = ["", "--", "NULL", "null"]
_LARGEST = 10**15


def normalise(header: str) -> str:
    """`lineItem/UsageAmount` and `Line item usage amount` are both `line_item_usage_amount`."""
    return re.sub(r"[\W_]+", "_", re.sub("(?<=[a-z])(?=[A-Z])", "_", header)).strip("_").lower()


class Table:
    """Reading a bad cell gives null and adds its line to `faults`."""

    def __init__(
        self,
        name: str,
        cells: pl.LazyFrame,
        headers: dict[str, str],
        options: Options,
        title: Sequence[Sequence[str]] = (),
        delimiter: str = ",",
    ) -> None:
        """`cells` has LINE and a text column for each key of `headers`."""
        self.name = name
        self.headers = headers  # normalised name -> as the file spells it
        self.title = title  # the rows above the header
        self.options = options
        self.faults: dict[int, str] = {}
        self.notes: list[str] = []
        self._cells = cells
        self._delimiter = delimiter
        self._names = {column.replace("_", ""): column for column in headers}

    @property
    def columns(self) -> list[str]:
        return list(self.headers)

    def find(self, *names: str) -> str | None:
        """The first of `names` that is a column, whatever its case and separators."""
        found = (self._names.get(re.sub("[_.]", "", name)) for name in names)
        return next(filter(None, found), None)

    def has(self, *names: str) -> bool:
        return all(map(self.find, names))

    def narrow(self, names: Iterable[str]) -> None:
        """Read only these columns: a cloud bill has a hundred more."""
        wanted = set(map(self.find, names))
        self.headers = {name: header for name, header in self.headers.items() if name in wanted}
        self._names = {key: name for key, name in self._names.items() if name in wanted}

    @cached_property
    def frame(self) -> pl.DataFrame:
        """LINE and trimmed cells, null if empty. Blank rows, totals and headers are left out."""
        cells = pl.col(self.columns)
        breaks = pl.sum_horizontal(cells.str.count_matches("\n", literal=True))
        is_header = pl.all_horizontal(pl.col(n).eq_missing(h) for n, h in self.headers.items())
        is_csv = SURPLUS in self._cells.collect_schema()
        try:
            frame = (
                self._cells.select(
                    LINE,
                    cells.str.strip_chars().replace("", None),
                    (pl.col(SURPLUS).str.strip_chars() != "" if is_csv else pl.lit(False)).alias(
                        SURPLUS
                    ),
                    (breaks if is_csv else pl.lit(0)).alias("#breaks"),
                )
                .collect(engine="streaming")
                .with_columns(pl.col(LINE) + pl.col("#breaks").cum_sum() - pl.col("#breaks"))
                .filter(~pl.coalesce(cells).str.contains(TOTAL), ~is_header)
            )
        except pl.exceptions.PolarsError as error:
            raise CcostError(
                f"{self.name} is damaged or cut off, or has a stray quotation mark. "
                f"Download it again. ({str(error).splitlines()[0][:100]})"
            ) from None
        last = frame.select(cells).tail(1).rows()
        if frame.height > 1 and _is_unlabelled_total(last[0]):
            frame = frame.head(-1)
        for line in frame.filter(SURPLUS)[LINE]:
            self.faults[line] = "more cells than the header has: put quotes around 1,234"
        return frame.select(LINE, cells)

    def keep(self, rows: pl.Series) -> None:
        self.frame = self.frame.filter(rows)

    def text(self, *names: str) -> pl.Series:
        """The first of these columns that exists, else nulls."""
        if column := self.find(*names):
            return self.frame[column].replace(_EMPTY, None)
        return pl.repeat(None, self.frame.height, dtype=pl.String, eager=True)

    def reject(self, rows: pl.Series, reason: str, cells: pl.Series | None = None) -> None:
        """`reason` follows the column's name and the cell, if there are `cells`."""
        shown = rows if cells is None else cells
        for line, cell in zip(self.frame[LINE].filter(rows), shown.filter(rows), strict=True):
            start = "" if cells is None else f"{self.headers[cells.name]} {(cell or '')[:40]!r} "
            self.faults.setdefault(line, start + reason)

    def amounts(self, *names: str, any_currency: bool = False) -> pl.Series:
        """Decimals. Only a dollar sign may go with them, unless the currency is known otherwise."""
        cells = self.text(*names)
        bare = numbers.bare(cells, any_currency)
        values = self._numbers(bare, is_whole=False)
        # An accountant's zero.
        values = values.zip_with(bare.ne_missing("-"), pl.Series([0], dtype=numbers.DECIMAL))
        what = "a number" if any_currency else "an amount of dollars"
        self.reject(cells.is_not_null() & values.is_null(), f"is not {what}", cells)
        return values

    def counts(self, *names: str) -> pl.Series:
        """Whole numbers, not below zero."""
        cells = self.text(*names)
        values = self._numbers(numbers.bare(cells), is_whole=True)
        whole = values.cast(pl.Int64, strict=False)
        is_count = ((values >= 0) & (values == whole.cast(numbers.DECIMAL))).fill_null(False)
        self.reject(cells.is_not_null() & ~is_count, "is not a whole number from 0 up", cells)
        return whole.set(~is_count, None)

    def instants(self, *names: str, months: bool = False) -> pl.Series:
        """Naive UTC. With `months`, a month alone stands for its first day."""
        cells = self.text(*names)
        iso = cells.str.replace(
            r"^(20\d\d-\d\d-\d\d)[T ]([\d:.]+)(?:Z|\+00:00| UTC)?$", "${1}T${2}"
        )
        values = iso.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f", time_unit="us", strict=False)
        others = cells.set(values.dt.year().is_between(2000, 2099).fill_null(False), None)
        order = self._date_order(others)

        def read(text: str) -> Any:
            return dates.month(text) if months and dates.month(text) else dates.instant(text, order)

        values = values.zip_with(others.is_null(), each_distinct(others, read, values.dtype))
        self.reject(cells.is_not_null() & values.is_null(), "is not a date", cells)
        return values

    def _numbers(self, cells: pl.Series, is_whole: bool) -> pl.Series:
        mark = numbers.evident_mark(cells) or self.options.decimal_mark
        doubtful = cells.str.contains(r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$")
        if not mark and doubtful.any():
            example = cells.filter(doubtful)[0]
            if "." in example and self._delimiter == ",":
                mark = "."
            elif is_whole:
                mark = "," if "." in example else "."
            elif not (mark := self._usual_mark()):
                raise CcostError(
                    f"{self._place(cells, example)} could hold a decimal mark or a thousands "
                    "separator. Say which mark is the decimal one: --decimal-mark . or "
                    "--decimal-mark ,"
                )
        values = numbers.parse(cells, mark or ".")
        return pl.select(pl.when(values.abs() < _LARGEST).then(values)).to_series()

    def _usual_mark(self) -> str | None:
        cells = self.frame.head(1000).select(self.columns).unpivot()["value"]
        return numbers.evident_mark(numbers.bare(cells))

    def _date_order(self, cells: pl.Series) -> str:
        needs = {
            text: dates.orders(text) for text in cells.drop_nulls().unique(maintain_order=True)
        }
        evident = {order for orders in needs.values() if len(orders) == 1 for order in orders}
        if len(evident) == 1:
            return evident.pop()
        if self.options.date_order or not any(needs.values()):
            return self.options.date_order or "mdy"
        example = max(needs, key=lambda text: len(needs[text]))
        raise CcostError(
            f"{self._place(cells, example)}: the file does not show whether the day or the month "
            "comes first. Add --date-order dmy or --date-order mdy."
        )

    def _place(self, cells: pl.Series, cell: str) -> str:
        line = self.frame[LINE].filter(cells == cell)[0]
        return f"{self.name}:{line}: {self.headers[cells.name]} {cell!r}"


def each_distinct(cells: pl.Series, read: Callable[[str], Any], kind: Any = pl.String) -> pl.Series:
    """Apply `read` once per distinct cell, as a million rows have only hundreds."""
    distinct = cells.drop_nulls().unique()
    values = pl.Series([read(cell) for cell in distinct], dtype=kind)
    return values.gather(
        cells.replace_strict(distinct, range(len(distinct)), default=None, return_dtype=pl.UInt32)
    )


def _is_unlabelled_total(row: Sequence[str | None]) -> bool:
    return row[0] is None and all(re.fullmatch(r"[-($\s]*[\d.,\s]+\)?", c) for c in row if c)
