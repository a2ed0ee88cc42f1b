"""Files of JSON lines: getting a log into that form, and measuring it before DuckDB reads it."""

import io
import json
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import xxhash

from ccost.errors import CcostError
from ccost.ingest.files import BLOCK, scratch_file
from ccost.inputs import Input

LONGEST_LINE = 128 << 20
_SAMPLE_LINES = 5000
_NOT_JSON = (ValueError, RecursionError)


class Survey(NamedTuple):
    size: int  # up to the end of the last finished line
    digests: dict[int, str]  # of the first `size` bytes, and of each prefix that was asked for
    longest: int  # no line is longer
    has_unfinished_line: bool


def json_lines(file: Input, encoding: str | None, scratch: Path) -> Path | None:
    """The file as UTF-8 with a JSON value on each line, or None if it is not JSON."""
    with file.content.open("rb") as content:
        start = content.read(4096)
    encoding = encoding or json.detect_encoding(start)
    try:
        opening = start.decode(encoding, "replace").lstrip("\ufeff")
    except LookupError:
        raise CcostError(f"Unknown encoding {encoding!r}. Try --encoding cp1252.") from None
    if not re.search(r'(?m)\A\s*[\[{]|^\s*\{"', opening) or start.startswith((b"PK\3", b"PAR1")):
        return None
    is_ready = encoding == "utf-8" and not re.search(r"\r[^\n]", opening)
    path = file.content if is_ready else _as_utf8(file, encoding, scratch)
    is_document = re.match(r"\s*(\[\s*[\[{\]]|\{\s*\n)", opening)
    return (is_document and _document_lines(file.name, path, scratch)) or path


def _as_utf8(file: Input, encoding: str, scratch: Path) -> Path:
    try:
        with (
            file.content.open(encoding=encoding, errors="surrogateescape") as text,
            io.TextIOWrapper(scratch_file(scratch), "utf-8", "surrogateescape", "\n") as out,
        ):
            shutil.copyfileobj(text, out, BLOCK)
    except UnicodeError:
        raise CcostError(f"{file.name} is not {encoding} text. Name it with --encoding.") from None
    return Path(out.name)


def _document_lines(name: str, path: Path, scratch: Path) -> Path | None:
    """One line for each item of a list, or for a whole object that is spread over lines."""
    import duckdb

    with scratch_file(scratch) as out:
        link = Path(f"{out.name}.json")  # a name that DuckDB will not take for a pattern
        link.symlink_to(path)
    try:
        with duckdb.connect() as db:
            objects = db.sql(
                "select json(json) from read_json_objects($path, maximum_object_size = $longest)",
                params={"path": str(link), "longest": min(LONGEST_LINE, path.stat().st_size + 64)},
            )
            objects.write_csv(out.name, header=False, quotechar="", sep="\x01")
    except duckdb.InvalidInputException:
        return None
    return Path(out.name)


def holds_nothing(path: Path, may_grow: bool) -> bool:
    """Empty, as a log is after rotation, or with a first line that is still being written."""
    with path.open("rb") as content:
        start = content.read(BLOCK).strip(b" \r\t")
    is_unfinished = may_grow and start.startswith(b"{") and b"\n" not in start
    return len(start) < BLOCK // 2 and (start.split() in ([], [b"[]"]) or is_unfinished)


def sample(name: str, path: Path, most: int | None = _SAMPLE_LINES) -> Iterator[dict[str, Any]]:
    """The objects in a file's first lines."""
    with path.open("rb") as content:
        for line in islice(iter(lambda: content.readline(LONGEST_LINE + 1), b""), most):
            if len(line) > LONGEST_LINE:
                raise _too_long(name)
            with suppress(*_NOT_JSON):
                if isinstance(value := json.loads(line.decode(errors="replace")), dict):
                    yield value


def head_digest(first: dict[str, Any]) -> str:
    """The same for files that begin alike, however they are spaced or encoded."""
    text = json.dumps(first, sort_keys=True, ensure_ascii=False)
    return xxhash.xxh3_128_hexdigest(text.encode("ascii", "ignore"))


def survey(name: str, path: Path, prefixes: Iterable[int]) -> Survey:
    with path.open("rb", buffering=0) as content:
        size = content.seek(0, io.SEEK_END)
        last_line = _last_line(name, content, size)
        is_unfinished = bool(last_line.strip()) and fault(last_line) is not None
        size -= len(last_line) if is_unfinished else 0
        content.seek(0)
        digest, digests, longest, run = xxhash.xxh3_128(), {}, 0, 0
        for end in sorted({size, *(prefix for prefix in prefixes if prefix < size)}):
            while block := content.read(min(BLOCK, end - content.tell())):
                digest.update(block)
                first = block.find(b"\n")
                longest = max(longest, run + (len(block) if first < 0 else first))
                run = run + len(block) if first < 0 else len(block) - block.rfind(b"\n") - 1
                if longest > LONGEST_LINE:
                    raise _too_long(name)
            digests[end] = digest.hexdigest()
    return Survey(size, digests, max(longest, BLOCK), is_unfinished)


def _last_line(name: str, content: io.FileIO, size: int) -> bytes:
    """What follows the last newline."""
    reach = 1
    while True:
        content.seek(max(0, size - reach))
        _, newline, line = content.read(min(reach, size)).rpartition(b"\n")
        if len(line) > LONGEST_LINE:
            raise _too_long(name)
        if newline or reach >= size:
            return line
        reach = min(reach * 1024, LONGEST_LINE + 1)


def _too_long(name: str) -> CcostError:
    return CcostError(
        f"{name} has a line of more than {LONGEST_LINE >> 20} MiB, so nothing of it was loaded. "
        "Remove that line, or write one JSON object per line."
    )


def fault(line: bytes) -> str | None:
    """Why a line is not JSON, in words that hold none of its text."""
    try:
        msgspec.json.decode(line.decode(), type=msgspec.Raw)
    except UnicodeError:
        return "not UTF-8: if the file was saved in another encoding, use --encoding cp1252"
    except RecursionError:
        return "nested too deeply"
    except ValueError as error:
        return f"not valid JSON: {str(error).removeprefix('JSON is malformed: ').lower()}"
    return None


def lines_before(path: Path, offset: int) -> int:
    with path.open("rb") as content:
        blocks = iter(lambda: content.read(min(BLOCK, offset - content.tell())), b"")
        return sum(block.count(b"\n") for block in blocks)


def excerpt(path: Path, start: int, end: int, scratch: Path) -> Path:
    """A copy of some bytes that a writer cannot change while they are read."""
    with path.open("rb") as content, scratch_file(scratch) as out:
        content.seek(start)
        while block := content.read(min(BLOCK, end - content.tell())):
            out.write(block)
    return Path(out.name)
