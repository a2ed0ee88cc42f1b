"""Loading logs that share a format and a mapping: one scan and one transaction for them all."""

from pathlib import Path

from ccost import sql
from ccost.ingest import history, rejects
from ccost.ingest.copies import forget, merge_copies
from ccost.ingest.pieces import Piece
from ccost.ingest.removal import readings_of, release_path
from ccost.ledger import Ledger
from ccost.logs.adapters import EVENTS
from ccost.usage import cache

SMALL_FILE_BYTES = 128 << 10


class _MovedError(Exception):
    pass


def load(ledger: Ledger, pieces: list[Piece], scratch: Path) -> None:
    try:
        with ledger.transaction():
            _load(ledger, pieces)
    except _MovedError:
        for piece in pieces:
            if piece.content_stamp:
                piece.copy_content(scratch)
        load(ledger, pieces, scratch)


def _load(ledger: Ledger, pieces: list[Piece]) -> None:
    was_empty = cache.begin_change(ledger)
    _clear_the_way(ledger, pieces)
    history.store(ledger, [piece.reading for piece in pieces])
    ledger.db.execute("set variable first_source = ?", [pieces[0].reading.source_id])
    tally = {}
    if fresh := [piece for piece in pieces if piece.content]:
        _scan(ledger, fresh)
        ledger.run("ingest/route")
        merge_copies(ledger)
        tally = {row["source_id"]: row for row in ledger.rows("ingest/tally")}
        if not was_empty:
            ledger.run("ingest/note_arrivals")
    for piece in pieces:
        counts = tally.get(piece.reading.source_id, {"records": 0, "added": 0, "rejected": 0})
        piece.reading.records = counts["records"] + (piece.before.records if piece.before else 0)
        piece.result.added = counts["added"]
        piece.result.duplicate = piece.reading.records - counts["added"]
        piece.result.rejected = counts["rejected"]
    rejects.record(ledger, pieces)
    if any(piece.has_moved() for piece in pieces):
        raise _MovedError
    history.store(ledger, [piece.reading for piece in pieces])
    cache.refresh(ledger, everything=was_empty)


def _clear_the_way(ledger: Ledger, pieces: list[Piece]) -> None:
    doomed: list[int] = []
    for piece in pieces:
        if piece.replaces:
            doomed += release_path(ledger, piece.replaces.path, piece.replaces.root_id)
            piece.result.replaced = piece.replaces.records
        if piece.reread_root:
            doomed += readings_of(ledger, piece.reread_root)
    if doomed:
        forget(ledger, doomed)


def _scan(ledger: Ledger, pieces: list[Piece]) -> None:
    adapter, mapping = pieces[0].log.adapter, pieces[0].log.mapping
    for macros in ("ingest/macros", "ingest/passes", "logs/macros"):
        ledger.run(macros)
    for name, value in {
        "files": [str(piece.content) for piece in pieces],
        "file_sources": [piece.reading.source_id for piece in pieces],
        "longest_line": max(piece.survey.longest for piece in pieces) + 2,
        "date_order": mapping.date_order,
    }.items():
        ledger.db.execute(f"set variable {name} = ?", [value])
    ledger.run("ingest/lines")
    if sum(piece.survey.size - piece.start for piece in pieces) < len(pieces) * SMALL_FILE_BYTES:
        ledger.run("ingest/pack_lines")
    ledger.db.execute(f"create or replace temp view events as {sql.text(EVENTS.query)}")
    if adapter.is_trace:
        ledger.db.execute(f"create or replace temp table spans as {sql.text(adapter.query)}")
        ledger.run("logs/leaves")
    else:
        ledger.db.execute(f"create or replace temp view adapted as {sql.text(adapter.query)}")
    adapted = [row[0] for row in ledger.db.execute("describe adapted").fetchall()]
    steps = {
        "mapped": f"select {mapping.select(adapted)} from adapted",
        "fields": sql.text("ingest/snapshots") if adapter.has_snapshots else "from mapped",
        "counted": sql.text("ingest/counts"),
        "checked": sql.text("ingest/validate"),
    }
    chain = ", ".join(f"{name} as ({query})" for name, query in steps.items())
    # A filter that is pushed below from_json() parses the line again for each field that it names.
    with (
        ledger.setting("disabled_optimizers", "filter_pushdown"),
        ledger.setting("enable_progress_bar", True),
    ):
        ledger.db.execute(f"insert into calls by name with {chain} from checked")
