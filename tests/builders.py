"""Small inputs for tests."""

import json
from pathlib import Path


def call(input=1000, output=100, **fields):
    """A claude-haiku-4-5 call: $1 in and $5 out per million tokens, so $0.0015 as it stands."""
    return {
        "ts": "2026-11-03T12:00:00Z",
        "provider": "anthropic",
        "model": "claude-haiku-4-5",
        "usage": {"input_tokens": input, "output_tokens": output},
        **fields,
    }


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


def write_log(name, lines):
    return write(name, "".join(json.dumps(line) + "\n" for line in lines))


def tokens(row):
    """Uncached input, cache reads, cache writes, one-hour writes and output."""
    kinds = ("input", "cache_read", "cache_write", "cache_write_1h", "output")
    return tuple(row[f"{kind}_tokens"] for kind in kinds)
