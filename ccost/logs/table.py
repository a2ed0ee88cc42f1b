"""Events in a CSV, Excel or Parquet file, rewritten as JSON lines with the same line numbers."""

import re
from pathlib import Path

import polars as pl

from ccost.config.logs import FIELDS, JSON_FIELDS
from ccost.logs.mapping import Mapping
from ccost.tables import LINE, Table

_SPELLINGS = {"ts": ("ts", "timestamp"), "tenant": ("tenant", "tenant_id")}
_COUNT = re.compile(r"(?i)\w*(tokens|token_?count)")


def write_events(table: Table, mapping: Mapping, target: Path) -> dict[int, str]:
    """Every column keeps its header, for --map. Returns the faults of the rows left out."""
    cells = {header: table.text(name) for name, header in table.headers.items()}
    for name, header in table.headers.items():
        named = [field for field, path in mapping.paths.items() if path == header]
        if _COUNT.fullmatch(name) or any(field.startswith("usage.") for field in named):
            cells[header] = table.counts(name)
        elif "ts" in named or ("ts" not in mapping.paths and name in _SPELLINGS["ts"]):
            cells[header] = table.instants(name).dt.to_string("%FT%T%.fZ")
    frame = pl.DataFrame(cells)
    fields = {header: pl.col(header) for header in cells}
    for field in FIELDS:
        if column := table.find(*_SPELLINGS.get(field, (field,))):
            fields[field] = pl.col(table.headers[column])
        elif field in JSON_FIELDS and (parts := _parts(table, field)):
            fields[field] = _nested(parts)
    rows = frame.select(
        table.frame[LINE], _struct(fields).struct.json_encode().alias("json")
    ).filter(~pl.col(LINE).is_in(list(table.faults)))
    blanks = pl.lit("\n").repeat_by(pl.col(LINE).diff().fill_null(pl.col(LINE)) - 1).list.join("")
    rows.select(blanks + pl.col("json")).write_csv(
        target, include_header=False, quote_style="never"
    )
    return table.faults


def _parts(table: Table, field: str) -> dict[tuple[str, ...], str]:
    """The columns such as `tags.env` that make up a field, by their path in it."""
    parts = {}
    for name, header in table.headers.items():
        if match := re.fullmatch(rf"(?i){field}[.:](.+)", header):
            parts[tuple(match[1].split(".") if field == "usage" else [match[1]])] = header
        elif field == "usage" and _COUNT.fullmatch(name) and "." not in header:
            parts[name.removeprefix("usage_"),] = header
    return parts


def _nested(parts: dict[tuple[str, ...], str]) -> pl.Expr:
    if () in parts:
        return pl.col(parts[()])
    members = {
        key: _nested({path[1:]: header for path, header in parts.items() if path[0] == key})
        for key in dict.fromkeys(path[0] for path in parts)
    }
    is_given = pl.any_horizontal(pl.col(header).is_not_null() for header in parts.values())
    return pl.when(is_given).then(_struct(members))


def _struct(members: dict[str, pl.Expr]) -> pl.Expr:
    return pl.struct(value.alias(key) for key, value in members.items())
