"""What to say of JSON that no adapter recognises: what it holds, and the mapping that may fit."""

import re
import shlex
from typing import Any

from ccost.logs.mapping import Mapping, leaves

_REQUIRED = ("ts", "model", "usage")
_LIKELY_KEYS = {
    "ts": r"ts|.*time(stamp)?|(created|started|logged)_?(at)?|date|when|at",
    "model": r".*model(_?(id|name|version))?|engine|llm",
    "id": r"(request|response|call|message)_?id",
    "conversation_id": r"(conversation|conv|session|thread|run|chat)(_?id)?",
    "usage.input_tokens": r"(prompt|input|in)(_?tokens)?|tokens?_?(in|input|prompt)",
    "usage.output_tokens": r"(completion|output|out)(_?tokens)?|tokens?_?(out|output|completion)",
}
_BLOCK_KEY = r".+\.(input|prompt)_?token(s|_?count)"


def unrecognised(name: str, lines: list[dict[str, Any]], mapping: Mapping) -> str:
    found = {path: value for line in reversed(lines) for path, value in leaves(line)}
    keys = list(dict.fromkeys(key[:40] for line in lines for key in line))
    message = (
        f"{name} is in no format that ccost knows. Its records have the fields "
        f"{', '.join(keys[:20]) or '(none)'}{', ...' * (len(keys) > 20)}."
    )
    guess = {**_guess(found), **mapping.paths}
    missing = [field for field in _REQUIRED if not _covers(field, {**guess, **mapping.values})]
    flags = [f"--map {shlex.quote(f'{f}={path}')}" for f, path in guess.items() if f != path]
    flags += [f"--map {field}=PATH" for field in missing]
    return f"{message}\nIf it is a usage log, try:\n  ccost ingest {shlex.quote(name)} {' '.join(flags)}"


def _covers(field: str, names: dict[str, str]) -> bool:
    return any(name.partition(".")[0] == field for name in names)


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
    # A provider's whole block is better than two of its counts: it has the cache too.
    blocks = [p.rpartition(".")[0] for p in found if re.fullmatch(_BLOCK_KEY, p, re.I)]
    if blocks:
        guess = {f: path for f, path in guess.items() if "." not in f} | {"usage": blocks[0]}
    return guess
