"""One ingest: each file is recognised, then logs load in batches and bills together."""

import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb

from ccost.errors import CcostError
from ccost.ingest import lines
from ccost.ingest.files import Found, find_files, stamp, unpack
from ccost.ingest.history import History
from ccost.ingest.load import load
from ccost.ingest.pieces import Log, plan
from ccost.inputs import Input, Loaded, Options
from ccost.ledger import Ledger
from ccost.logs.adapters import ADAPTERS, EVENTS, Adapter
from ccost.logs.hints import unrecognised
from ccost.logs.mapping import Mapping, check_options

if TYPE_CHECKING:
    from ccost.bills.load import Bill

BATCH_BYTES = 2 << 30
# A file that was written to this recently may still get the rest of its last line.
GROWING_SECONDS = 600
Progress = Callable[[int, int], None]


def ingest(
    ledger: Ledger,
    paths: Iterable[str | Path],
    options: Options | None = None,
    progress: Progress = lambda done, total: None,
) -> list[Loaded]:
    """Load files, folders or globs. A file that cannot be loaded has an `error`; the rest go on."""
    options = options or Options()
    check_options(options)
    files = find_files([paths] if isinstance(paths, str) else paths)
    with tempfile.TemporaryDirectory(prefix="ccost-") as scratch:
        run = _Run(ledger, options, Path(scratch))
        for found in files:
            progress(len(run.results), len(files))
            with run.noting_failure(found.name):
                run.take(found)
            if run.waiting_bytes > BATCH_BYTES:
                run.load_logs()
        run.load_logs()
        run.load_bills()
    order = {found.name: number for number, found in enumerate(files)}
    return sorted(run.results, key=lambda result: order.get(result.name, len(order)))


class _Run:
    def __init__(self, ledger: Ledger, options: Options, scratch: Path) -> None:
        self.ledger = ledger
        self.options = options
        self.scratch = scratch
        self.history = History(ledger)
        self.results: list[Loaded] = []
        self.logs: dict[tuple[str, str], list[Log]] = {}  # by format and mapping
        self.bills: list[Bill] = []
        self.waiting_bytes = 0

    @contextmanager
    def noting_failure(self, name: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.results.append(Loaded(name, error=f"{name} was not loaded: {error.strerror}."))
        except CcostError as error:
            self.results.append(Loaded(name, error=str(error)))

    def take(self, found: Found) -> None:
        seen_as = stamp(found.file)
        mapping = Mapping.for_file(found.path, self.options, self.ledger.config)
        last = None if self.options.replace else self.history.last_at(found.path)
        if last and seen_as and seen_as == last.stamp and mapping.dumps() in ("", last.options):
            self.results.append(Loaded(found.name, last.format, duplicate=last.records))
            return
        file = unpack(found, self.scratch)
        path = lines.json_lines(file, mapping.encoding, self.scratch)
        adapter, head = _recognise(file.name, path)
        if head and not any(mapping):
            # A log goes on being read as it was, with no need to repeat its options.
            earlier = last if last and last.head == head else None
            earlier = earlier or (None if adapter else self.history.last_like(head))
            mapping = Mapping.loads(earlier.options if earlier else "")
        if not adapter and self._take_bill(file):
            return
        if not (path and head and (adapter or mapping.paths)):
            first = list(islice(lines.sample(file.name, path), 20)) if path else []
            raise CcostError(unrecognised(file.name, first, mapping))
        may_grow = file.content == Path(found.file) and _is_recent(file.content)
        log = Log(file, path, adapter or EVENTS, mapping, head, seen_as, may_grow)
        self.logs.setdefault((log.adapter.format, mapping.dumps()), []).append(log)
        self.waiting_bytes += path.stat().st_size

    def _take_bill(self, file: Input) -> bool:
        from ccost.bills.load import recognise

        bill = recognise(file, self.options, self.ledger.config)
        self.bills += [bill] if bill else []
        return bill is not None

    def load_logs(self) -> None:
        for logs in self.logs.values():
            self._load_batch(logs)
        self.logs, self.waiting_bytes = {}, 0
        if not self.bills:  # which may not have been read yet
            for copy in self.scratch.iterdir():
                copy.unlink()

    def _load_batch(self, logs: list[Log]) -> None:
        pieces = []
        for log in logs:
            with self.noting_failure(log.file.name):
                pieces.append(plan(log, self.history, self.options.replace, self.scratch))
        try:
            if pieces:
                load(self.ledger, pieces, self.scratch)
            self.results += [piece.result for piece in pieces]
        except (duckdb.InvalidInputException, duckdb.DataError) as error:
            # Halve the batch until the file that DuckDB cannot read stands alone.
            self.history = History(self.ledger)
            logs = [piece.log for piece in pieces]
            if len(logs) > 1:
                self._load_batch(logs[: len(logs) // 2])
                self._load_batch(logs[len(logs) // 2 :])
            else:
                name, cause = logs[0].file.name, str(error).splitlines()[0][:80]
                self.results.append(Loaded(name, error=f"{name} was not loaded: {cause}"))

    def load_bills(self) -> None:
        if self.bills:
            from ccost.bills.load import store

            self.results += store(self.ledger, self.bills, self.options)


def _recognise(name: str, path: Path | None) -> tuple[Adapter | None, str | None]:
    """The adapter for some JSON lines, and the digest of their first object."""
    head = None
    for line in lines.sample(name, path) if path else ():
        head = head or lines.head_digest(line)
        if adapter := next((a for a in ADAPTERS if a.recognises(line)), None):
            return adapter, head
    return None, head


def _is_recent(path: Path) -> bool:
    return time.time() - path.stat().st_mtime < GROWING_SECONDS
