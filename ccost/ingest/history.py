"""What the ledger has read of each log before, so that only what is new is read again."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from ccost.ledger import Ledger


@dataclass
class Reading:
    """A row of `sources`."""

    source_id: int
    root_id: int
    path: str
    stamp: str | None
    format: str
    options: str
    head: str
    writer: str
    digest: str
    bytes: int
    records: int
    rejected: int = 0  # over its whole root


_COLUMNS = {
    **dict.fromkeys(["source_id", "root_id", "bytes", "records"], "bigint"),
    **dict.fromkeys(["path", "stamp", "format", "options", "head", "writer", "digest"], "varchar"),
}


class History:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._by_path: dict[str, Reading] = {}
        self._by_head: dict[str, list[Reading]] = defaultdict(list)
        self._longest: dict[int, Reading] = {}
        self._ids: list[int] = []
        for row in ledger.rows("ingest/readings"):
            self.add(Reading(**row))

    def add(self, reading: Reading) -> None:
        self._by_path[reading.path] = reading
        self._by_head[reading.head].append(reading)
        if reading.bytes >= self._longest.get(reading.root_id, reading).bytes:
            self._longest[reading.root_id] = reading

    def drop(self, root_id: int) -> None:
        alike = self._by_head[self._longest.pop(root_id).head]
        alike[:] = [reading for reading in alike if reading.root_id != root_id]

    def last_at(self, path: str) -> Reading | None:
        reading = self._by_path.get(path)
        return reading if reading and reading.root_id in self._longest else None

    def last_like(self, head: str) -> Reading | None:
        return self._by_head[head][-1] if self._by_head[head] else None

    def sizes(self, head: str) -> set[int]:
        return {reading.bytes for reading in self._by_head[head]}

    def start_of(self, head: str, digests: dict[int, str]) -> Reading | None:
        """An earlier reading that this file equals, or the end of a root that it goes on from."""
        matches = [
            reading
            for reading in self._by_head[head]
            if digests.get(reading.bytes) == reading.digest
            and (reading.bytes == max(digests) or self.is_whole(reading))
        ]
        return max(matches, key=lambda reading: (reading.bytes, reading.source_id), default=None)

    def is_whole(self, reading: Reading) -> bool:
        """Whether nothing was read beyond it."""
        return reading.bytes == self._longest[reading.root_id].bytes

    def next_id(self) -> int:
        if not self._ids:
            batch = max(1, len(self._by_path) // 8)
            self._ids = [n for (n,) in self._ledger.run("ingest/new_ids", count=batch).fetchall()]
        return self._ids.pop()


def store(ledger: Ledger, readings: list[Reading]) -> None:
    rows: list[dict[str, Any]] = [vars(reading) for reading in readings]
    ledger.stage("readings", _COLUMNS, rows)
    ledger.run("ingest/store_readings", now=datetime.now(UTC).replace(tzinfo=None))
