"""Bills in JSON, as tables: pages of an API, and BigQuery's export."""

import re
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import polars as pl
import xxhash

from ccost.bills.bill import Draft, rows_of
from ccost.bills.google import EXPORT_FIELDS
from ccost.config import Config
from ccost.errors import CcostError
from ccost.inputs import Input, Options
from ccost.tables import Table
from ccost.tables.read import NotATable, table_of

Row = dict[str, str | None]
# A number keeps its digits: it is never a float.
DECODER = msgspec.json.Decoder(float_hook=str)
_TIMES = ("starting_at", "ending_at", "start_time", "end_time")
_FIGURE = re.compile("(amount|value|quantity|tokens|requests)$")
NOT_A_REPORT = (ValueError, TypeError, AttributeError, RecursionError, pl.exceptions.PolarsError)


def read_document(file: Input, start: str, source: Path | bytes, options: Options) -> Table:
    """`start` is the beginning of the text, and `source` all of it."""
    is_export = '"usage_start_time"' in start and '"sku"' in start
    has_pages = '"data"' in start and re.search('"starting_at"|"bucket"|"has_more"', start)
    if not (is_export or has_pages):
        raise NotATable
    try:
        if is_export and start.lstrip().startswith("{"):
            return table_of(file.name, pl.scan_ndjson(source, schema=EXPORT_FIELDS), options)
        text = source if isinstance(source, bytes) else source.read_bytes()
        text = text.removeprefix(BOM_UTF8)
        if is_export:
            return table_of(file.name, pl.read_json(text, schema=EXPORT_FIELDS).lazy(), options)
        # Pages may follow one another, on a line each or not, or be in a list.
        values = (v if isinstance(v, list) else [v] for v in DECODER.decode_lines(text))
        return table_of_pages(file.name, [page for v in values for page in v], options, {})
    except NOT_A_REPORT as error:
        raise CcostError(
            f"{file.name} is cut off, or is not as its API writes it ({str(error)[:100]}). "
            "Save it again."
        ) from None


def table_of_pages(name: str, pages: list[Any], options: Options, shared: Row) -> Table:
    """A row per result. `shared` has what the pages don't say of themselves."""
    if not any(map(is_page, pages)):
        raise NotATable
    if not all(map(is_page, pages)):
        raise CcostError(f"{name} has an error message among its pages. Save it again.")
    lines: dict[str, list[Row]] = {}
    layouts = set()
    for page in pages:
        found = defaultdict(list)
        for row in (row for entry in page["data"] for row in _results(entry)):
            line = sorted(cell for cell in row.items() if not _FIGURE.search(cell[0]))
            found[repr(line)].append(shared | row | {"detail": _detail(row)})
            if "is_idle" not in row:
                layouts.add((row.get("object"), "amount" in row, row.get("grouping")))
        lines |= found  # a page that was saved twice counts once
    if len(layouts) > 1:
        raise CcostError(f"{name} mixes pages of different reports. Save each in its own file.")
    rows = [row for line in lines.values() for row in line] if layouts or shared else []
    columns = dict.fromkeys([key for row in rows for key in row] or ["is_idle"], pl.String)
    table = table_of(name, pl.LazyFrame(rows, columns), options)
    if pages[-1].get("has_more"):
        table.notes.append("more pages follow this one, and must be loaded too")
    return table


def read(table: Table, config: Config) -> Draft | None:
    """Pages with no results don't say which report they are of, so they cover nothing."""
    return Draft("API page", rows_of(table)) if table.columns == ["is_idle"] else None


def is_page(page: Any) -> bool:
    entries = page.get("data") if isinstance(page, dict) else None
    return isinstance(entries, list) and all(
        isinstance(entry, dict)
        and entry.keys() & _TIMES
        and entry.keys() & {"results", "result", "usage", "cost"}
        for entry in entries
    )


def _results(entry: dict[str, Any]) -> Iterator[Row]:
    times = dict(_flat({time: entry[time] for time in _TIMES if time in entry}))
    if "usage" in entry or "cost" in entry:
        row = dict(cell for part in ("group", "usage", "cost") for cell in _flat(entry.get(part)))
        if "service_tier" in row:
            row["service_tier"] = row["service_tier"] or "standard"
        yield times | row | {"grouping": " ".join(sorted(entry.get("group") or ()))}
        return
    for result in entry.get("results") or entry.get("result") or [{"is_idle": True}]:
        yield times | dict(_flat(result))


def _flat(value: Any, prefix: str = "") -> Iterator[tuple[str, str | None]]:
    for key, item in (value or {}).items():
        if isinstance(item, dict):
            yield from _flat(item, f"{prefix}{key}.")
        else:
            yield prefix + key, None if item is None else str(item)


def _detail(row: Row) -> str | None:
    """`grouping|digest` of an Analytics row, which alone tells it from those on other pages."""
    if "grouping" not in row:
        return None
    names = (row["grouping"] or "").split()
    values = sorted(item for item in row.items() if item[0].partition(".")[0] in names)
    return f"{row['grouping']}|{xxhash.xxh3_64_hexdigest(repr(values).encode())}"
