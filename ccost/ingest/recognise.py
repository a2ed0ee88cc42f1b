"""Telling from its content whether a file is a log or a bill, and of which format."""

import time
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from ccost.config import Config
from ccost.errors import CcostError
from ccost.ingest import lines
from ccost.ingest.files import Found, scratch_file, stamp, unpack
from ccost.ingest.history import History
from ccost.ingest.pieces import Log
from ccost.inputs import Input, Loaded, Options
from ccost.logs.adapters import ADAPTERS, EVENTS, Adapter
from ccost.logs.hints import check_paths, unrecognised
from ccost.logs.mapping import Mapping

if TYPE_CHECKING:
    from ccost.bills.bill import Bill

# A file that was written to this recently may still get the rest of its last line.
GROWING_SECONDS = 600


def recognise(
    found: Found, options: Options, config: Config, history: History, scratch: Path
) -> "Log | Bill | Loaded":
    """A `Loaded` means that there is nothing to read."""
    seen_as = stamp(found.file)
    mapping = Mapping.for_file(found.path, options, config)
    last = None if options.replace else history.last_at(found.path)
    if last and seen_as and seen_as == last.stamp and mapping.dumps() in ("", last.options):
        return Loaded(found.name, last.format, duplicate=last.records)
    file = unpack(found, scratch)
    facts = file.content.stat()
    may_grow = str(file.content) == found.file and time.time() - facts.st_mtime < GROWING_SECONDS
    path = lines.json_lines(file, mapping.encoding, scratch)
    adapter, head = _by_content(file.name, path)
    if not head and lines.holds_nothing(path or file.content, may_grow):
        return Loaded(found.name, notes=["it is empty"])
    if not adapter:
        from ccost.bills import read

        if bill := read.recognise(file, options, config):
            return bill
    faults: dict[int, str] = {}
    if not path:
        if last and not any(mapping):
            mapping = Mapping.loads(last.options)
        path, faults = _table_lines(file, options, mapping, scratch)
        adapter, head = _by_content(file.name, path)
    elif head and not any(mapping) and not options.replace:
        # A log goes on being read as it was, with no need to repeat its options.
        earlier = last if last and last.head == head else None
        earlier = earlier or history.last_like(head)
        mapping = Mapping.loads(earlier.options if earlier else "")
    adapter = adapter or (EVENTS if mapping.paths or mapping.values.keys() - {"account"} else None)
    if not (head and adapter and all(map(mapping.names, adapter.needs))):
        records = list(islice(lines.sample(file.name, path), 20))
        raise CcostError(unrecognised(file.name, records, mapping))
    notes = []
    if adapter is EVENTS and mapping.paths:
        notes += check_paths(file.name, mapping, lines.sample(file.name, path, None))
    if last and last.options and not any(mapping) and not options.replace:
        notes.append("this path held another log, whose options are not used. Give them again")
    return Log(file, path, adapter, mapping, head, seen_as, may_grow, faults, notes)


def _by_content(name: str, path: Path | None) -> tuple[Adapter | None, str | None]:
    """The adapter for some JSON lines, and the digest of their first object."""
    head = None
    for line in lines.sample(name, path) if path else ():
        head = head or lines.head_digest(line)
        if adapter := next((a for a in ADAPTERS if a.recognises(line)), None):
            return adapter, head
    return None, head


def _table_lines(
    file: Input, options: Options, mapping: Mapping, scratch: Path
) -> tuple[Path, dict[int, str]]:
    from ccost.logs.table import write_events
    from ccost.tables.read import read_table

    table = read_table(file, options)
    with scratch_file(scratch) as out:
        return Path(out.name), write_events(table, mapping, Path(out.name))
