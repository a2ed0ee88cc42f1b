"""Recognising a bill, storing it and taking it out again."""

from dataclasses import asdict
from typing import Any

import msgspec
import polars as pl

from ccost.bills import (
    anthropic,
    aws,
    azure,
    documents,
    exports,
    focus,
    google,
    openai,
    openrouter,
    plain,
)
from ccost.bills.bill import Bill, finish
from ccost.bills.editions import Content, Verdict, by_cell, judge
from ccost.bills.exports import AMOUNT, Cell
from ccost.bills.settle import settle
from ccost.config import Config
from ccost.errors import CcostError
from ccost.inputs import Input, Loaded, Options
from ccost.ledger import Ledger, Row
from ccost.periods import Period
from ccost.tables import Table
from ccost.tables.read import NotATable, as_utf8, is_binary, read_table

# Each has `read(table, config)`, which returns None for a table that is not in its format.
ADAPTERS = (anthropic, openai, openrouter, aws, google, azure, focus, plain, documents)
_SHOWN_PROBLEMS = 10
_ROW = (
    *("claim", "lines", "request_id", "first_at", "last_at", "raw_model", "line_item", "api_key"),
    *("detail", "charge_type", "token_type", "includes", "unit", "service_tier", "region"),
    *("prompt_above", "tokens", "uses", "usd", "rounding_usd"),
)


def recognise(file: Input, options: Options, config: Config) -> Bill | None:
    """None if the file is no bill. Raises if it is one that cannot be read."""
    start, source = ("", b"") if is_binary(file) else as_utf8(file, options)
    if "".join(start[:200].split()).startswith(('{"', '[{"')):
        table = documents.read_document(file, start, source, options)
    else:
        try:
            table = read_table(file, options)
        except NotATable:
            return None
    return table and adapt(table, file, options, config)


def adapt(table: Table, file: Input, options: Options, config: Config) -> Bill | None:
    draft = next(filter(None, (adapter.read(table, config) for adapter in ADAPTERS)), None)
    return draft and finish(draft, table, file, options, config)


def store(ledger: Ledger, bills: list[Bill], options: Options) -> list[Loaded]:
    """Store one command's bills. An export that cannot be stored leaves the others alone."""
    results = {bill: _described(bill) for bill in bills}
    with ledger.transaction():
        ledger.run("bills/live")
        new, known = _sort_out(
            bills, [] if options.replace else ledger.rows("bills/files"), options
        )
        for bill in set(bills) - set(new):
            results[bill].duplicate = int(bill.rows["lines"].sum())
        source_ids: dict[Bill, int] = {}
        for export in exports.group(new, known):
            fresh = {bill: results[bill] for bill in export if bill in new}
            try:
                exports.refuse_lookalikes(export, list(source_ids))
                source_ids |= _store_export(ledger, export, fresh, options)
            except CcostError as error:
                for bill, result in fresh.items():
                    results[bill] = Loaded(result.name, result.format, error=str(error))
        if source_ids:
            settle(ledger)
            standing = {row["source_id"]: row for row in ledger.rows("bills/standing")}
            for bill, source_id in source_ids.items():
                results[bill].notes += _standing(standing[source_id], results[bill])
    return list(results.values())


def remove(ledger: Ledger, source_ids: list[int]) -> int:
    """Take files out, within the caller's transaction. What they had replaced stands again."""
    count = _delete(ledger, source_ids)
    settle(ledger)
    return count


def _delete(ledger: Ledger, source_ids: list[int]) -> int:
    ledger.stage("removed_files", {"source_id": "integer"}, [{"source_id": n} for n in source_ids])
    return int(ledger.run("bills/delete").fetchall()[0][0])


def _described(bill: Bill) -> Loaded:
    result = Loaded(bill.file.name, bill.draft.format, skipped=bill.draft.skipped)
    result.rejected = len(bill.faults)
    result.problems = sorted(bill.faults.items())[:_SHOWN_PROBLEMS]
    rows = bill.rows
    if rows.height:
        figures = [str(Period(min(rows["first_day"].unique()), max(rows["last_day"].unique())))]
        figures += [f"{rows['tokens'].sum():,} tokens"] if rows["tokens"].count() else []
        usd = rows["usd"].sum()
        figures += [f"${usd:,.{2 if usd == round(usd, 2) else 4}f}"] if rows["usd"].count() else []
        result.notes.append(", ".join(figures))
    elif not bill.faults:
        result.notes.append("no LLM usage in it")
    result.notes += bill.notes
    return result


def _standing(row: Row, result: Loaded) -> list[str]:
    if row["disagreements"]:
        return [
            f"another kind of export has other figures from {row['since']}; the finer one is "
            "used, and `ccost reconcile` shows both. If it is another account's, use --account NAME"
        ]
    is_covered = result.added and not row["is_used"]
    return ["another export states the same usage, so it is counted once"] if is_covered else []


def _copies(bill: Bill, files: list[Row], options: Options) -> list[Row]:
    return [
        f for f in files if f["digest"] == bill.digest and options.account in (None, f["account"])
    ]


def _sort_out(
    bills: list[Bill], files: list[Row], options: Options
) -> tuple[list[Bill], list[Bill]]:
    """The files that are new and those that are stored, each content once."""
    distinct = {bill.digest: bill for bill in reversed(bills) if bill.extent.height or bill.faults}
    ordered = [bill for bill in bills if distinct.get(bill.digest) is bill]
    known = [bill for bill in ordered if _copies(bill, files, options)]
    return [bill for bill in ordered if bill not in known], known


def _store_export(
    ledger: Ledger, export: list[Bill], fresh: dict[Bill, Loaded], options: Options
) -> dict[Bill, int]:
    """Nothing is written before the whole export is accepted."""
    files = ledger.rows("bills/files")
    parts = dict(zip(export, exports.in_cells(export), strict=True))
    claims = {bill: exports.claims(bill, rows) for bill, rows in parts.items()}
    claimed = {cell for bill in fresh for cell in claims[bill]}
    resumed = _resumed_export(export, files, options)
    stored: dict[Cell, Content] = {}
    has_requests = export[0].rows["request_id"].count() > 0
    verdicts = dict.fromkeys(claimed, Verdict.NEW)
    if claimed and not has_requests:
        first, last = min(c.first_day for c in claimed), max(c.last_day for c in claimed)
        rows = ledger.rows("bills/stored", format=export[0].draft.format, first=first, last=last)
        stored = by_cell(row for row in rows if row["edition"] != resumed)
        new = by_cell(pl.concat(parts.values()).with_columns(AMOUNT).iter_rows(named=True))
        verdicts = judge(claimed, new, stored, options.replace)

    if resumed:
        ledger.run("bills/resume", export_id=resumed)
    if options.replace:  # the same content, read with other settings
        _delete(
            ledger,
            [
                f["source_id"]
                for f in files
                if f["digest"] in {bill.digest for bill in export}
                and (options.account == f["account"] or not export[0].is_pulled)
            ],
        )
        ledger.run("bills/forget")
    source_ids = {
        bill: ledger.db.execute("select nextval('source_ids')").fetchall()[0][0] for bill in export
    }
    export_id = resumed or source_ids[export[0]]
    editions = dict.fromkeys(verdicts, 0 if has_requests else export_id)
    for cell, verdict in verdicts.items():
        if verdict is Verdict.CONTINUES:
            editions[cell] = stored[cell].rows[0]["edition"]
        elif verdict is Verdict.EARLIER:
            editions[cell] = -export_id
    for bill, rows_in_cells in parts.items():
        cells = {cell: covers for cell, covers in claims[bill].items() if cell in claimed}
        _insert(
            ledger, bill, rows_in_cells, cells, editions, (source_ids[bill], export_id), options
        )
    for bill, result in fresh.items():
        _count(result, parts[bill], verdicts)
        if has_requests:
            known = ledger.run("bills/known_requests", source_id=source_ids[bill]).fetchall()[0][0]
            result.added, result.duplicate = result.added - known, known
    replaced = (stored[cell] for cell, verdict in verdicts.items() if verdict is Verdict.REPLACES)
    next(iter(fresh.values())).replaced = sum(row["lines"] for old in replaced for row in old.rows)
    return source_ids


def _resumed_export(export: list[Bill], files: list[Row], options: Options) -> int | None:
    """The stored export that these files are further parts of. A part seen again starts anew."""
    draft = export[0].draft
    name = exports.family(export[0].file.path, draft)
    kin = [
        file
        for file in files
        if name
        and (exports.family(file["path"], draft), file["format"], file["account"])
        == (name, draft.format, options.account)
    ]
    latest = max((file["export_id"] for file in kin), default=None)
    paths = {file["path"] for file in kin if file["export_id"] == latest}
    return None if any(bill.file.path in paths for bill in export) else latest


def _count(result: Loaded, rows: pl.DataFrame, verdicts: dict[Cell, Verdict]) -> None:
    for *cell, lines in rows.group_by(Cell._fields).agg(pl.col("lines").sum()).rows():
        if verdicts[Cell(*cell)] in (Verdict.SAME, Verdict.EARLIER):
            result.duplicate += lines
        else:
            result.added += lines
    if Verdict.EARLIER in verdicts.values():
        result.notes.append(
            "an earlier state of a loaded export, whose figures are kept. Add --replace if it "
            "restates that bill, or --account NAME if it is a second account's"
        )


class _Stream:
    """A frame in the form in which DuckDB reads it without pyarrow."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self.__arrow_c_stream__ = frame.__arrow_c_stream__


def _insert(
    ledger: Ledger,
    bill: Bill,
    rows: pl.DataFrame,
    cells: dict[Cell, bool],
    editions: dict[Cell, int],
    ids: tuple[int, int],
    options: Options,
) -> None:
    claims = pl.DataFrame(
        [(*cell, editions[cell], covers) for cell, covers in cells.items()],
        {**rows.select(Cell._fields).schema, "edition": pl.Int64, "is_covered": pl.Boolean},
        orient="row",
    ).with_row_index("claim")
    settings: dict[str, Any] = {name: value for name, value in asdict(options).items() if value}
    file = {
        "source_id": ids[0],
        "export_id": ids[1],
        "path": bill.file.path,
        "format": bill.draft.format,
        "options": msgspec.json.encode(settings).decode(),
        "digest": bill.digest,
        "bytes": bill.size,
        "records": bill.records,
        "is_pulled": bill.is_pulled,
        "is_forced": options.replace,
    }
    frames = {
        "new_file": pl.DataFrame([file]),
        "new_claims": claims,
        "new_rows": rows.join(claims, Cell._fields, nulls_equal=True).select(_ROW),
        "new_faults": pl.DataFrame(
            list(bill.faults.items()), {"line": pl.Int64, "reason": pl.String}, orient="row"
        ),
    }
    for name, frame in frames.items():
        ledger.db.register(name, _Stream(frame))
    ledger.run("bills/insert")
