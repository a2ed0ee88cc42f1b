"""From the paths that a user gives to plain files that can be read more than once."""

import glob
import gzip
import os
import re
import shutil
import stat
import sys
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, NamedTuple, Self

from ccost.errors import CcostError
from ccost.inputs import Input

BLOCK = 1 << 20
# A compressed file may unpack to 256 MiB or 500 times its size, whichever is more.
UNPACKED_BYTES, UNPACKED_RATIO = 256 << 20, 500
_DATA_FILE = re.compile(
    r"(?i)[^.~].*\.(jsonl?|ndjson|log|csv|tsv|xlsx|parquet)([-.][\d._-]+)?(\.(gz|zstd?))?|.*\.(gz|zst)"
)
# What Claude Code and AWS keep beside their transcripts and reports.
_COMPANION = re.compile(r"(\.meta|sessions-index|-Manifest)\.json$|[/\\]tool-results[/\\]")


class Found(NamedTuple):
    name: str  # as the user wrote it
    file: str  # absolute, or `-`
    path: str  # the same, printable: what the ledger knows it by

    @classmethod
    def at(cls, name: str) -> Self:
        file = name if name == "-" else os.path.abspath(name)  # noqa: PTH100
        return cls(_printable(name), file, _printable(file))


def find_files(paths: Iterable[str | Path]) -> list[Found]:
    """Files as they are named; in folders, those whose names say that they hold data."""
    files: list[str] = []
    for path in map(str, paths):
        is_literal = path == "-" or os.path.lexists(path)
        matches = [path] if is_literal else sorted(glob.glob(path, recursive=True))  # noqa: PTH207
        found = [
            f for match in matches for f in (_walk(match) if Path(match).is_dir() else [match])
        ]
        if not found:
            cause = (
                "holds no .jsonl, .json, .csv, .xlsx or .parquet file" if matches else "not found"
            )
            raise CcostError(f"{_printable(path)}: {cause}. Check the path.")
        files += found
    return list({found.path: found for found in map(Found.at, files)}.values())


def _walk(folder: str) -> Iterator[str]:
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.is_dir(follow_symlinks=False):
            yield from () if entry.name.startswith(".") else _walk(entry.path)
        elif _DATA_FILE.fullmatch(entry.name) and not _COMPANION.search(entry.path):
            yield entry.path


def _printable(path: str) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")


def stamp(file: str | Path) -> str | None:
    """Changes whenever the file does. None for a pipe."""
    if file == "-" or not stat.S_ISREG((facts := os.stat(file)).st_mode):  # noqa: PTH116
        return None
    return f"{facts.st_size}:{facts.st_mtime_ns}:{facts.st_ctime_ns}:{facts.st_ino}"


def scratch_file(scratch: Path) -> IO[bytes]:
    return tempfile.NamedTemporaryFile(dir=scratch, delete=False)


def unpack(found: Found, scratch: Path) -> Input:
    content = Path(found.file)
    if stamp(found.file) is None:
        with (
            sys.stdin.buffer if found.file == "-" else content.open("rb") as pipe,
            scratch_file(scratch) as copy,
        ):
            shutil.copyfileobj(pipe, copy, BLOCK)
        content = Path(copy.name)
    with content.open("rb", buffering=0) as packed:
        magic = packed.read(4)
    if magic.startswith((b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")):
        content = _decompress(found.name, content, magic.startswith(b"\x1f"), scratch)
    return Input(found.name, found.path, content)


def _decompress(name: str, packed: Path, is_gzip: bool, scratch: Path) -> Path:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    limit = max(UNPACKED_BYTES, UNPACKED_RATIO * packed.stat().st_size)
    try:
        with (gzip.open if is_gzip else zstd.open)(packed) as stream, scratch_file(scratch) as out:
            while block := stream.read(BLOCK):
                if out.tell() > limit:
                    raise CcostError(
                        f"{name} unpacks to more than {UNPACKED_RATIO} times its size, so nothing "
                        "of it was loaded. If it is a real log, unpack it first."
                    )
                out.write(block)
    except (EOFError, gzip.BadGzipFile, zlib.error, zstd.ZstdError) as error:
        raise CcostError(
            f"{name} is cut off or damaged ({error}), so nothing of it was loaded. "
            "Copy or download it again."
        ) from None
    return Path(out.name)
