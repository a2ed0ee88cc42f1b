"""Finding the table in a file: its encoding, delimiter and header row."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import polars as pl

from ccost.errors import CcostError
from ccost.inputs import Input, Options
from ccost.tables.table import LINE, SURPLUS, Table, normalise

_SAMPLE_BYTES = 1 << 20
_TITLE_ROWS = 40
Rows = Sequence[Sequence[str]]


class NotATable(CcostError):
    pass


def read_table(file: Input, options: Options) -> Table:
    try:
        if _magic(file) == b"PAR1":
            return table_of(file.name, pl.scan_parquet(file.content, glob=False), options)
        if is_binary(file):
            return _workbook(file, options)
        return _delimited(file, options)
    except pl.exceptions.PolarsError as error:
        raise CcostError(f"{file.name} is damaged: {str(error).splitlines()[0]}") from None


def is_binary(file: Input) -> bool:
    """Parquet, or an Excel workbook of either generation."""
    return _magic(file) in (b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def _magic(file: Input) -> bytes:
    with file.content.open("rb") as content:
        return content.read(4)


def table_of(name: str, typed: pl.LazyFrame, options: Options) -> Table:
    """Typed columns as text. A struct's fields become `parent.field`, a map or list JSON."""
    columns = dict(
        item for n, kind in typed.collect_schema().items() for item in _flat(pl.col(n), n, kind)
    )
    names = _names(name, list(columns))
    cells = typed.select(cell.alias(n) for n, cell in zip(names, columns.values(), strict=True))
    headers = dict(zip(names, columns, strict=True))
    return Table(name, cells.with_row_index(LINE, 1), headers, replace(options, decimal_mark="."))


def as_utf8(file: Input, options: Options) -> tuple[str, Path | bytes]:
    """The start of a text file, and all of it in UTF-8."""
    with file.content.open("rb") as content:
        sample = content.read(_SAMPLE_BYTES) + content.readline(_SAMPLE_BYTES)
    found = json.detect_encoding(sample).removesuffix("-sig")
    is_windows = found == "utf-8" and sample.decode(errors="ignore").encode() != sample
    encoding = options.encoding or ("cp1252" if is_windows else found)
    try:
        start = sample.decode(encoding, "replace").removeprefix("\ufeff")
        if encoding == "utf-8":
            return start, file.content
        return start, file.content.read_bytes().decode(encoding).removeprefix("\ufeff").encode()
    except (LookupError, UnicodeError):
        raise CcostError(
            f"{file.name} is not text in {encoding}. Name its encoding, as in --encoding cp1251."
        ) from None


def _flat(cell: pl.Expr, name: str, kind: object) -> Iterator[tuple[str, pl.Expr]]:
    if isinstance(kind, pl.Struct):
        for field in kind.fields:
            yield from _flat(cell.struct.field(field.name), f"{name}.{field.name}", field.dtype)
    elif isinstance(kind, pl.DataType) and kind.is_nested():
        items = cell.map.entries() if isinstance(kind, pl.Map) else cell
        yield name, pl.struct(items.alias("_")).struct.json_encode().str.slice(5).str.head(-1)
    else:
        yield name, cell.cast(pl.String)


def _delimited(file: Input, options: Options) -> Table:
    start, source = as_utf8(file, options)
    starts = {delimiter: _first_rows(start, delimiter) for delimiter in ",;\t|"}
    delimiter = max(starts, key=lambda d: max(map(_header_size, starts[d][0]), default=0))
    rows, ends = starts[delimiter]
    top = _header_row(file, rows)
    names = _names(file.name, rows[top])
    cells = pl.scan_csv(
        source,
        has_header=False,
        separator=delimiter,
        eol_char="\n" if "\n" in start or "\r" not in start else "\r",
        skip_lines=ends[top],
        schema=dict.fromkeys([*names, SURPLUS], pl.String),
        encoding="utf8-lossy",
        truncate_ragged_lines=True,
        missing_columns="insert",
        extra_columns="ignore",
        raise_if_empty=False,
        glob=False,
    ).with_row_index(LINE, ends[top] + 1)
    return Table(file.name, cells, _headers(names, rows[top]), options, rows[:top], delimiter)


def _first_rows(text: str, delimiter: str) -> tuple[Rows, list[int]]:
    """With the line on which each ends."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows, ends = [], []
    with suppress(csv.Error):
        for row in islice(reader, _TITLE_ROWS):
            rows.append(row)
            ends.append(reader.line_num)
    return rows, ends


def _workbook(file: Input, options: Options) -> Table:
    import fastexcel

    def cells(sheet: str) -> pl.DataFrame:
        text, floats = (
            book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=kind).to_polars()
            for kind in ("string", "float")
        )
        # As text, a number keeps only nine decimals.
        return text.select(
            pl.when(column.str.contains(r"^-?(\d+\.\d+|0)$") & (number != number.round(9)))
            .then(number.round_sig_figs(15).cast(pl.String))
            .otherwise(column)
            .alias(column.name)
            for column, number in zip(text, floats, strict=True)
        )

    try:
        book = fastexcel.read_excel(file.content.read_bytes())
        sheets = {sheet: cells(sheet) for sheet in book.sheet_names}
    except fastexcel.FastExcelError:
        raise CcostError(
            f"{file.name} is not a workbook that can be read. If it is a zip archive, unpack it."
        ) from None
    starts = {s: frame.head(_TITLE_ROWS).fill_null("").rows() for s, frame in sheets.items()}
    widest = {s: max(rows, key=_header_size, default=()) for s, rows in starts.items()}
    sheet, *others = sorted(sheets, key=lambda s: -_header_size(widest[s]))
    rows = starts[sheet]
    top = _header_row(file, rows)
    if twins := [other for other in others if set(widest[other]) == set(rows[top])]:
        raise CcostError(
            f"{file.name}: the sheets {sheet!r} and {twins[0]!r} have the same columns, and could "
            "be parts or copies. Save each sheet that you want as a file of its own."
        )
    names = _names(file.name, rows[top])
    frame = sheets[sheet].rename(dict(zip(sheets[sheet].columns, names, strict=True)))
    body = frame.lazy().with_row_index(LINE, 1).slice(top + 1)
    table = Table(file.name, body, _headers(names, rows[top]), options, rows[:top])
    if any(widest[other] for other in others):
        table.notes.append(f"only the sheet {sheet!r} was read")
    return table


def _header_size(row: Sequence[str]) -> int:
    """How many names a row has, or 0 if it has a figure or a date, as rows of data do."""
    filled = [cell.strip() for cell in row if cell.strip()]
    is_data = any(re.fullmatch(r"[-+($]*\d[^a-z]*", cell) for cell in filled)
    return 0 if is_data else len(set(filled))


def _header_row(file: Input, rows: Rows) -> int:
    sizes = [_header_size(row) for row in rows]
    if max(sizes, default=0) < 2:
        raise NotATable(f"{file.name} is not a table: no row near its top names its columns.")
    return sizes.index(max(sizes))


def _names(file: str, headers: Sequence[str]) -> list[str]:
    """Normalised and unique. Only spellings that are exactly alike are an error."""
    names: list[str] = []
    for number, header in enumerate(headers):
        name = normalise(header)
        if name and header in headers[:number]:
            raise CcostError(f"{file}: two columns are named {header!r}. Remove or rename one.")
        names.append(name if name and name not in names else f"{name}#{number + 1}")
    return names


def _headers(names: list[str], row: Sequence[str]) -> dict[str, str]:
    return {name: cell.strip() for name, cell in zip(names, row, strict=True) if cell.strip()}
