"""The usage log: one appended line per event, from any thread or process."""

import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

DEFAULT_PATH = "ccost-usage.jsonl"
SECONDS_BETWEEN_WARNINGS = 60
_APPEND = os.O_WRONLY | os.O_APPEND | os.O_CREAT

_encode = msgspec.json.Encoder(enc_hook=str, decimal_format="number").encode
_pattern: str | None = None
_torn = False
_failures = 0
_warn_after = 0.0


def configure(path: str | os.PathLike[str] | None = None) -> None:
    """Log to `path`, else CCOST_LOG, else ccost-usage.jsonl.

    The path may hold `{pid}` and strftime codes, such as `%Y-%m-%d`, which are read in UTC.
    """
    global _pattern, _warn_after
    file = Path(path or os.environ.get("CCOST_LOG") or DEFAULT_PATH).expanduser()
    # Anchored now, because the app may change its working folder later.
    _pattern = str(file if file.is_absolute() else str(Path.cwd()).replace("%", "%%") / file)
    _warn_after = 0.0


def recording_failures() -> int:
    """How many events this process could not record. Export it as a metric."""
    return _failures


def count_failure(reason: object) -> None:
    import logging

    global _failures, _warn_after
    _failures += 1
    if time.monotonic() >= _warn_after:
        _warn_after = time.monotonic() + SECONDS_BETWEEN_WARNINGS
        logging.getLogger("ccost").error(
            "ccost could not record an event (%d so far): %s", _failures, reason
        )


def write(event: Mapping[str, Any]) -> bytes:
    """Append the event and return its line. Never raises."""
    line = b""
    try:
        line = _encode(event) + b"\n"
        _append(line)
    except OSError as error:
        count_failure(f"{error}. Check the path in ccost.configure() or CCOST_LOG.")
    except Exception as error:
        count_failure(error)
    return line


def _append(line: bytes) -> None:
    # One write to a file opened for this line alone. The kernel keeps appends whole, and there is
    # no lock, buffer or descriptor for a fork, a crash or a rotation to strand.
    global _torn
    if _pattern is None:
        configure()
    path = str(_pattern)
    if "%" in path:
        path = time.strftime(path, time.gmtime())
    if "{pid}" in path:
        path = path.replace("{pid}", str(os.getpid()))
    try:
        file = os.open(path, _APPEND, 0o666)
    except FileNotFoundError:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        file = os.open(path, _APPEND, 0o666)
    try:
        # A line that a full disk cut short must not spoil the next one.
        data = b"\n" + line if _torn else line
        _torn = os.write(file, data) < len(data)
    finally:
        os.close(file)
    if _torn:
        raise OSError(f"no room for a whole line in {path}")
