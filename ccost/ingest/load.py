"""Loading logs that share a format and a mapping: one scan and one transaction for them all."""

from pathlib import Path

from ccost import sql
from ccost.errors import CcostError
from ccost.ingest import history, rejects
from ccost.ingest.copies import forget, merge_copies
from ccost.ingest.pieces import Piece
from ccost.ingest.removal import is_version, readings_of, release_path
from ccost.ledger import Ledger, Row
from ccost.logs.adapters import EVENTS
from ccost.usage import cache

SMALL_FILE_BYTES = 128 << 10


class _MovedError(Exception):
    pass


def load(ledger: Ledger, pieces: list[Piece], scratch: Path) -> None:
    trials = _try_out(ledger, [p for p in pieces if p.content and (p.replaces or p.remapped)])
    try:
        with ledger.transaction():
            _load(ledger, pieces, trials)
    except _MovedError:
        for piece in pieces:
            if piece.content_stamp:
                piece.copy_content(scratch)
        load(ledger, pieces, scratch)


def _try_out(ledger: Ledger, pieces: list[Piece]) -> dict[int, Row]:
    """Look first at what will take the place of stored calls, which may be the only copy."""
    if not pieces:
        return {}
    ledger.db.begin()
    try:
        cache.begin_change(ledger)
        _scan(ledger, pieces)
        return {row["source_id"]: row for row in ledger.rows("ingest/trial")}
    finally:
        ledger.db.rollback()


def _load(ledger: Ledger, pieces: list[Piece], trials: dict[int, Row]) -> None:
    was_empty = cache.begin_change(ledger)
    _clear_the_way(ledger, pieces, trials)
    history.store(ledger, [piece.reading for piece in pieces])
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


def _clear_the_way(ledger: Ledger, pieces: list[Piece], trials: dict[int, Row]) -> None:
    doomed: list[int] = []
    for piece in pieces:
        piece.result.replaced, piece.result.notes = 0, [*piece.log.notes]  # this may be a retry
        trial = trials.get(piece.reading.source_id, {"since": None, "reason": None})
        if piece.remapped and trial["reason"] and trial["records"] < piece.remapped.records:
            raise CcostError(
                f"{piece.log.file.name} stays as it was loaded, since these options would reject "
                f"lines that are in the ledger: {trial['reason']}"
            )
        if piece.replaces:
            doomed += _earlier_versions(ledger, piece, trial | {"head": piece.reading.head})
        if piece.reread_root:
            doomed += readings_of(ledger, piece.reread_root)
    if doomed:
        forget(ledger, doomed)


def _earlier_versions(ledger: Ledger, piece: Piece, log: Row) -> list[int]:
    doomed, kept = [], []
    for filling in ledger.rows("ingest/fillings", path=piece.reading.path):
        if is_version(filling, log):
            doomed += release_path(ledger, piece.reading.path, filling["root_id"])
            piece.result.replaced += filling["records"]
        else:
            kept.append(filling["root_id"])
    if kept:
        piece.result.notes.append(
            "the other lines that this path once held stay, as those of a rotated log. "
            f"`ccost remove {kept[-1]}` takes out the latest of them"
        )
    return doomed


def _scan(ledger: Ledger, pieces: list[Piece]) -> None:
    adapter, mapping = pieces[0].log.adapter, pieces[0].log.mapping
    for macros in ("ingest/macros", "ingest/passes", "logs/macros"):
        ledger.run(macros)
    for name, value in {
        "first_source": pieces[0].reading.source_id,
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
