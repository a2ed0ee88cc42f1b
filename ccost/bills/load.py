"""Storing bills and taking them out again."""

from collections.abc import Sequence
from dataclasses import asdict

import msgspec
import polars as pl

from ccost import words
from ccost.bills import parts
from ccost.bills.bill import Bill
from ccost.bills.cells import Cell, cell_of, claims, in_cells
from ccost.bills.editions import Verdict, by_cell, judge
from ccost.bills.settle import settle
from ccost.bills.view import attach_bills
from ccost.errors import CcostError
from ccost.inputs import Loaded, Options
from ccost.ledger import Ledger, Row
from ccost.periods import Period

_SHOWN_PROBLEMS = 10


def store(ledger: Ledger, bills: list[Bill], options: Options) -> list[Loaded]:
    """Store one command's bills. An export that cannot be stored leaves the others alone."""
    results = {bill: _described(bill) for bill in bills}
    with ledger.transaction():
        ledger.run("bills/live")
        files = [] if options.replace else ledger.rows("bills/files")
        digests = {file["digest"] for file in files if options.account in (None, file["account"])}
        firsts = {b.digest: b for b in reversed(bills) if b.extent.height or b.faults}
        distinct = [bill for bill in bills if bill in firsts.values()]
        new = [bill for bill in distinct if bill.digest not in digests]
        source_ids: dict[Bill, int] = {}
        for export in parts.group(new, [bill for bill in distinct if bill not in new]):
            fresh = {bill: results[bill] for bill in export if bill in new}
            try:
                parts.refuse_lookalikes(export[0], list(source_ids))
                source_ids |= _store_export(ledger, export, fresh, options)
            except CcostError as error:
                for bill in fresh:
                    name = bill.file.name
                    results[bill] = Loaded(name, error=f"{name} was not loaded: {error}")
        if source_ids:
            settle(ledger)
            ledger.layers.clear()
            attach_bills(ledger)
            standing = {row["source_id"]: row for row in ledger.rows("bills/standing")}
            for bill, source_id in source_ids.items():
                results[bill].notes += _standing(standing[source_id], results[bill])
    return list(results.values())


def remove(ledger: Ledger, source_ids: list[int]) -> int:
    """Take files out, within the caller's transaction. What they had replaced stands again."""
    lines = _delete(ledger, source_ids)
    settle(ledger)
    return lines


def _delete(ledger: Ledger, source_ids: list[int]) -> int:
    ledger.stage("removed_files", {"source_id": "integer"}, [{"source_id": n} for n in source_ids])
    return int(ledger.run("bills/delete").fetchall()[0][0])


def _store_export(
    ledger: Ledger, export: list[Bill], fresh: dict[Bill, Loaded], options: Options
) -> dict[Bill, int]:
    """Judge a whole export, then write it. `fresh` has the result of each part that is new."""
    files, first = ledger.rows("bills/files"), export[0]
    rows = in_cells(export)
    claims_of = {bill: claims(bill, rows[bill]) for bill in export}
    claimed = {cell for bill in fresh for cell in claims_of[bill]}
    resumed = parts.resumed(export, files, options.account)
    old, new = [], []
    if claimed and not first.has_requests:  # requests are told apart by their ids instead
        days = {
            "first": min(c.first_day for c in claimed),
            "last": max(c.last_day for c in claimed),
        }
        old = ledger.rows("bills/stored", format=first.draft.format, resumed=resumed, **days)
        new = pl.concat(rows.values()).to_dicts() if old else []
    stored = by_cell(old)
    verdicts = judge(claimed, new, stored, options.replace)

    if resumed:
        ledger.run("bills/resume", export_id=resumed)
    if options.replace:  # these files may have been loaded before, with other settings
        copies = [f for f in files if f["digest"] in {bill.digest for bill in export}]
        copies = [f for f in copies if not first.is_pulled or f["account"] == options.account]
        _delete(ledger, [file["source_id"] for file in copies])
    source_ids = {bill: ledger.run("bills/next_id").fetchall()[0][0] for bill in export}
    export_id = resumed or source_ids[first]

    def edition(cell: Cell) -> int:
        """A cell's highest edition stands, and claims of one edition add up."""
        if verdicts[cell] is Verdict.CONTINUES:
            return int(stored[cell][0]["edition"])
        if verdicts[cell] is Verdict.EARLIER:
            return -export_id
        return 0 if first.has_requests else export_id

    for bill, source_id in source_ids.items():
        cells = [(*c, edition(c), covers) for c, covers in claims_of[bill].items() if c in claimed]
        _insert(ledger, bill, rows[bill], cells, source_id, export_id, options)
    for bill, result in fresh.items():
        _count(result, rows[bill], verdicts)
        if bill.has_requests:
            [(seen,)] = ledger.run("bills/known_requests", source_id=source_ids[bill]).fetchall()
            result.added, result.duplicate = result.added - seen, result.duplicate + seen
    replaced = (stored[cell] for cell, verdict in verdicts.items() if verdict is Verdict.REPLACES)
    fresh[first].replaced = sum(row["lines"] for cell in replaced for row in cell)
    return source_ids


class _Stream:
    """A frame in the form in which DuckDB reads it without pyarrow."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self.__arrow_c_stream__ = frame.__arrow_c_stream__


def _insert(
    ledger: Ledger,
    bill: Bill,
    rows: pl.DataFrame,
    cells: Sequence[tuple[object, ...]],
    source_id: int,
    export_id: int,
    options: Options,
) -> None:
    columns = rows.select(*Cell._fields, edition=0, is_covered=True).schema
    claimed = pl.DataFrame(cells, columns, orient="row").with_row_index("claim")
    file = {
        "source_id": source_id,
        "export_id": export_id,
        "path": bill.file.path,
        "format": bill.draft.format,
        "options": msgspec.json.encode({k: v for k, v in asdict(options).items() if v}).decode(),
        "digest": bill.digest,
        "bytes": bill.size,
        "records": bill.records,
        "is_pulled": bill.is_pulled,
        "is_forced": options.replace,
    }
    lines = rows.join(claimed.select("claim", *Cell._fields), Cell._fields, nulls_equal=True)
    faults = {"line": list(bill.faults), "reason": list(bill.faults.values())}
    frames = {
        "new_file": pl.DataFrame([file]),
        "new_claims": claimed,
        "new_rows": lines.drop(*Cell._fields, "part", "amount"),
        "new_faults": pl.DataFrame(faults, {"line": pl.Int64, "reason": pl.String}),
    }
    for name, frame in frames.items():
        ledger.db.register(name, _Stream(frame))
    ledger.run("bills/insert")


def _described(bill: Bill) -> Loaded:
    """Every line is a duplicate until `_count` finds it to be new."""
    rows = bill.rows
    result = Loaded(bill.file.name, bill.draft.format, skipped=bill.draft.skipped)
    result.duplicate = int(rows["lines"].sum()) + bill.draft.repeated
    result.rejected = len(bill.faults)
    result.problems = sorted(bill.faults.items())[:_SHOWN_PROBLEMS]
    if rows.height:
        first, last, tokens, usd = rows.select(
            pl.min("first_day"), pl.max("last_day"), pl.sum("tokens", "usd")
        ).row(0)
        figures = [str(Period(first, last))]
        figures += [words.plural(tokens, "token")] if rows["tokens"].count() else []
        figures += [words.usd(usd)] if rows["usd"].count() else []
        result.notes.append(", ".join(figures))
    elif not bill.faults:
        result.notes.append("no LLM usage in it")
    result.notes += bill.notes
    return result


def _count(result: Loaded, rows: pl.DataFrame, verdicts: dict[Cell, Verdict]) -> None:
    for row in rows.group_by(Cell._fields).agg(pl.sum("lines")).to_dicts():
        if verdicts[cell_of(row)] not in (Verdict.SAME, Verdict.EARLIER):
            result.added += row["lines"]
            result.duplicate -= row["lines"]
    if Verdict.EARLIER in verdicts.values():
        result.notes.append(
            "an earlier state of a loaded export, whose figures are kept. Add --replace if it "
            "restates that bill, or --account NAME if it is a second account's"
        )


def _standing(row: Row, result: Loaded) -> list[str]:
    notes = []
    if row["disagrees_since"]:
        notes.append(
            f"another kind of export has other figures from {row['disagrees_since']}; the finer "
            "one is used, and `ccost reconcile` shows both. If it is another account's, add "
            "--replace --account NAME"
        )
    elif result.added and not row["is_used"]:
        notes.append("another export states the same usage, so it is counted once")
    if row["unmapped"]:
        notes.append(
            f"no model is known for {words.plural(len(row['unmapped']), 'line')}, such as "
            f"{min(row['unmapped'])!r}. The dollars count; [[bills.lines]] in ccost.toml maps them"
        )
    return notes
