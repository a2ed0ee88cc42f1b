"""What to say of a file that nothing recognises: what it holds, and the mapping that may fit."""

import re
import shlex
from collections.abc import Iterator
from typing import Any

from ccost.errors import CcostError
from ccost.logs.mapping import Mapping

_LIKELY_KEYS = {
    "ts": r"ts|.*time(stamp)?|(created|started|logged)_?(at)?|when|at",
    "model": r".*model(_?(id|name|version))?|engine|llm",
    "id": r"(request|response|call|message)_?id",
    "conversation_id": r"(conversation|conv|session|thread|run|chat)(_?id)?",
    "usage.input_tokens": r"(input|in)(_?tok(ens)?)?|tok(ens?)?_?(in|input|prompt)",
    "usage.prompt_tokens": r"prompt(_?tokens)?",
    "usage.output_tokens": r"(completion|out(put)?)(_?tok(ens)?)?|tok(ens?)?_?(out|completion)\w*",
    "usage.cache_read_tokens": r"cache_?read\w*",
    "usage.cached_tokens": r"cached\w*",
    "usage.cache_write_tokens": r"cache_?(write|creation)\w*",
}
_PATH_SAMPLE = 1000
_BLOCK_KEY = r".+\.(input|prompt)_?token(s|_?count)"


def check_paths(name: str, mapping: Mapping, records: Iterator[dict[str, Any]]) -> list[str]:
    """Notes on the mapped paths that the first lines lack. A count in no line would pass for 0."""
    counts = {field for field in mapping.paths if field.startswith("usage.")}
    needed = {field for field in counts if "cache" not in field.lower()}
    missing = dict(mapping.paths)
    for number, record in enumerate(records):
        for field in mapping.found_in(record):
            missing.pop(field, None)
        if not missing or (number >= _PATH_SAMPLE and not needed & missing.keys()):
            break
    if counts - missing.keys() and (lacking := sorted(needed & missing.keys())):
        raise CcostError(
            f"{name} was not loaded: no line has {missing[lacking[0]]!r}, for {lacking[0]}. "
            "Correct that mapping, or leave it out if these calls have no such tokens."
        )
    return [f"its first lines have no {path!r}, for {field}" for field, path in missing.items()]


def unrecognised(name: str, records: list[dict[str, Any]], mapping: Mapping) -> str:
    start = f"{name} is in no format that ccost knows"
    if not records:
        return f"{start}: it holds neither JSON objects nor rows under a header."
    keys = list(dict.fromkeys(key[:40] for record in records for key in record))
    message = f"{start}. It has the fields {', '.join(keys[:20])}{', ...' * (len(keys) > 20)}."
    found = {
        path: value for record in records for path, value in _leaves(record) if value is not None
    }
    guess = mapping._replace(paths=_guess(found) | mapping.paths)
    flags = [f"--map {shlex.quote(f'{f}={path}')}" for f, path in guess.paths.items() if f != path]
    flags += [f"--map {field}=PATH" for field in ("ts", "model", "usage") if not guess.names(field)]
    return (
        f"{message}\nIf it is a usage log, try:\n  ccost ingest {shlex.quote(name)} "
        f"{' '.join(flags)}\nIf it is a bill, save it with these columns:\n"
        "  date,provider,model,token_type,tokens,amount_usd"
    )


def _leaves(value: Any, prefix: str = "", depth: int = 4) -> Iterator[tuple[str, Any]]:
    for key, item in value.items() if isinstance(value, dict) and depth else ():
        yield prefix + key, item
        yield from _leaves(item, f"{prefix}{key}.", depth - 1)


def _guess(found: dict[str, Any]) -> dict[str, str]:
    guess = {}
    for field, pattern in _LIKELY_KEYS.items():
        kind = int | float if field.startswith("usage.") else str | int | float
        paths = [
            path
            for path, value in found.items()
            if isinstance(value, kind) and re.fullmatch(pattern, path.rpartition(".")[2], re.I)
        ]
        if paths:
            guess[field] = min(paths, key=lambda path: path.count("."))
    # A provider's whole block is better than some of its counts.
    if blocks := [path for path in found if re.fullmatch(_BLOCK_KEY, path, re.I)]:
        guess = {f: path for f, path in guess.items() if "." not in f}
        guess["usage"] = blocks[0].rpartition(".")[0]
    return guess
