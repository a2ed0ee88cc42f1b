"""One ingest: each file is recognised, then logs load in batches and bills together."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb

from ccost.errors import CcostError
from ccost.ingest.files import Found, find_files
from ccost.ingest.history import History
from ccost.ingest.load import load
from ccost.ingest.pieces import Log, plan
from ccost.ingest.recognise import recognise
from ccost.inputs import Loaded, Options
from ccost.ledger import Ledger
from ccost.logs.mapping import check_options

if TYPE_CHECKING:
    from ccost.bills.bill import Bill

BATCH_BYTES, BATCH_FILES = 2 << 30, 5000
Progress = Callable[[int, int], None]


def ingest(
    ledger: Ledger, paths: str | Path | Iterable[str | Path], options: Options | None = None
) -> list[Loaded]:
    """Load files, folders or globs. A file that cannot be loaded has an `error`; the rest go on."""
    files = find_files([paths] if isinstance(paths, str | Path) else paths)
    return ingest_files(ledger, files, options or Options(), lambda done, total: None)


def ingest_files(
    ledger: Ledger, files: list[Found], options: Options, progress: Progress
) -> list[Loaded]:
    check_options(options)
    with tempfile.TemporaryDirectory(prefix="ccost-") as scratch:
        run = _Run(ledger, options, Path(scratch))
        for number, found in enumerate(files, start=1):
            progress(number, len(files))
            with run.noting_failure(found.name):
                run.take(found)
            if run.waiting_bytes > BATCH_BYTES or sum(map(len, run.logs.values())) >= BATCH_FILES:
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
        content = recognise(found, self.options, self.ledger.config, self.history, self.scratch)
        if isinstance(content, Loaded):
            self.results.append(content)
        elif isinstance(content, Log):
            key = (content.adapter.format, content.mapping.dumps())
            self.logs.setdefault(key, []).append(content)
            self.waiting_bytes += content.lines.stat().st_size
        else:
            self.bills.append(content)

    def load_logs(self) -> None:
        for logs in self.logs.values():
            self._load_batch(logs)
        self.logs, self.waiting_bytes = {}, 0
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
        except (duckdb.InvalidInputException, duckdb.DataError, CcostError) as error:
            # Halve the batch until the file that cannot be loaded stands alone.
            self.history = History(self.ledger)
            logs = [piece.log for piece in pieces]
            if len(logs) > 1:
                self._load_batch(logs[: len(logs) // 2])
                self._load_batch(logs[len(logs) // 2 :])
            elif isinstance(error, CcostError):
                self.results.append(Loaded(logs[0].file.name, error=str(error)))
            else:
                name, cause = logs[0].file.name, str(error).splitlines()[0][:80]
                self.results.append(Loaded(name, error=f"{name} was not loaded: {cause}"))

    def load_bills(self) -> None:
        if self.bills:
            from ccost.bills.load import store

            self.results += store(self.ledger, self.bills, self.options)
