"""Finding the line numbers of the lines that a scan rejected. Only such files are read twice."""

from collections.abc import Iterator
from itertools import islice

from ccost.ingest import lines
from ccost.ingest.pieces import Piece
from ccost.ledger import Ledger, Row

SHOWN = 10
_COLUMNS = {"source_id": "integer", "line": "bigint", "reason": "varchar"}
_UNFINISHED = "the last line is cut off"


def record(ledger: Ledger, pieces: list[Piece]) -> None:
    rows: list[Row] = []
    for piece in pieces:
        problems = list(_bad_lines(ledger, piece)) if piece.result.rejected else []
        if piece.survey.has_unfinished_line and piece.log.may_grow:
            piece.result.notes += ["its last line is unfinished, and is left for the next ingest"]
        elif piece.survey.has_unfinished_line:
            problems.append(
                (lines.lines_before(piece.log.lines, piece.survey.size) + 1, _UNFINISHED)
            )
        if piece.log.faults:
            done = lines.lines_before(piece.log.lines, piece.start)
            problems = sorted(problems + [f for f in piece.log.faults.items() if f[0] > done])
        piece.result.rejected, piece.result.problems = len(problems), problems[:SHOWN]
        source = {"source_id": piece.reading.source_id}
        rows += [source | {"line": n, "reason": why} for n, why in problems]
    ledger.stage("new_rejects", _COLUMNS, rows)
    mended = [vars(p.reading) for p in pieces if p.result.duplicate and p.reading.path != "-"]
    ledger.stage("mended", {"source_id": "integer"}, mended)
    ledger.run("ingest/clear_rejects", unfinished=_UNFINISHED)
    ledger.db.execute("insert into rejected_lines by name from new_rejects")


def _bad_lines(ledger: Ledger, piece: Piece) -> Iterator[tuple[int, str]]:
    assert piece.content
    found = ledger.run(
        "ingest/bad_lines", path=str(piece.content), source_id=piece.reading.source_id
    ).fetchall()
    first = lines.lines_before(piece.log.lines, piece.start) + 1
    with piece.content.open("rb") as content:
        # DuckDB does not count blank lines.
        filled = (item for item in enumerate(content, first) if not item[1].isspace())
        passed = 0
        for place, reason in found:
            number, line = next(islice(filled, place - passed - 1, None), (first, b""))
            passed = place
            yield number, (reason == "not valid JSON" and lines.fault(line)) or reason
