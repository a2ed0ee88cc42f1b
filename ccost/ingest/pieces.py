"""Deciding how much of a log to read, and what stored readings it takes the place of."""

import re
from dataclasses import dataclass
from pathlib import Path

from ccost.ingest import lines
from ccost.ingest.files import stamp
from ccost.ingest.history import History, Reading
from ccost.inputs import Input, Loaded
from ccost.logs.adapters import Adapter
from ccost.logs.mapping import Mapping


@dataclass
class Log:
    file: Input
    lines: Path  # its content as JSON lines
    adapter: Adapter
    mapping: Mapping
    head: str
    stamp: str | None
    may_grow: bool
    faults: dict[int, str]  # by line, the rows of a table that are not among `lines`
    notes: list[str]


@dataclass
class Piece:
    """The bytes of a log that the ledger has not seen."""

    log: Log
    survey: lines.Survey
    reading: Reading
    result: Loaded
    before: Reading | None = None  # the reading that it goes on from
    content: Path | None = None  # what DuckDB reads; None if nothing is new
    reread_root: int | None = None  # the stored root whose every line this reads again
    replaces: bool = False  # whether the earlier versions at its path go
    remapped: Reading | None = None  # the reading of the same lines under other options
    content_stamp: str | None = None

    @property
    def start(self) -> int:
        return self.before.bytes if self.before else 0

    def copy_content(self, scratch: Path) -> None:
        self.content = lines.excerpt(self.log.lines, self.start, self.survey.size, scratch)
        self.content_stamp = None

    def has_moved(self) -> bool:
        """Whether the file was written to while DuckDB read it in place."""
        try:
            return self.content_stamp is not None and stamp(self.log.lines) != self.content_stamp
        except OSError:
            return True


def plan(log: Log, history: History, replace: bool, scratch: Path) -> Piece:
    seen_as = stamp(log.lines)
    survey = lines.survey(log.file.name, log.lines, history.sizes(log.head))
    source_id = history.next_id()
    last = history.last_at(log.file.path)
    # A file that had bad lines may be back with its first line mended.
    alike = history.last_like(log.head) or (last if last and last.rejected else None)
    is_waiting = survey.has_unfinished_line and log.may_grow
    reading = Reading(
        source_id=source_id,
        root_id=source_id,
        path=log.file.path,
        stamp=None if is_waiting else log.stamp,
        format=log.adapter.format,
        options=log.mapping.dumps(),
        head=log.head,
        writer=alike.writer if alike else log.head,
        digest=survey.digests[survey.size],
        bytes=survey.size,
        records=0,
    )
    piece = Piece(log, survey, reading, Loaded(log.file.name, log.adapter.format))
    before = history.start_of(log.head, survey.digests)
    is_grown_trace = before and log.adapter.is_trace and before.bytes < survey.size
    if before and reading.options in ("", before.options) and not (replace or is_grown_trace):
        piece.before, reading.root_id, reading.options = before, before.root_id, before.options
    elif before and history.is_whole(before):
        piece.reread_root = before.root_id
        piece.remapped = before if before.options != reading.options else None
        history.drop(before.root_id)
    piece.replaces = replace and last is not None
    if piece.start < survey.size:
        # DuckDB reads whole files only, and takes some characters of a name for a pattern.
        is_odd = re.search(r"[*?\[\\\ud800-\udfff]", str(log.lines))
        if piece.start or survey.has_unfinished_line or is_odd:
            piece.copy_content(scratch)
        else:
            piece.content, piece.content_stamp = log.lines, seen_as
    history.add(reading)
    return piece
