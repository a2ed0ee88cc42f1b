"""Tool output, made small before it enters the window."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

ERRORS = (
    r"(?i)(?:error|exception)s?\b|\b(?:err|fatal|panic|critical|traceback"
    r"|fail(?:s|ed|ures?)?|timeout|timed out|denied|refused)\b"
)


def shrink_rows(
    rows: Iterable[Mapping[str, Any] | Sequence[Any]],
    columns: Sequence[str] | None = None,
    *,
    sample: int = 3,
    width: int = 200,
) -> str:
    """JSON with the `count` of rows, their `columns` and a `sample`, its cells cut to `width`.

    Rows are mappings, or sequences in the order of `columns`. They are read once and not kept.
    """
    names = dict.fromkeys(columns or ())
    first: list[Any] = []
    count = 0
    for row in rows:
        count += 1
        if isinstance(row, Mapping):
            names.update(dict.fromkeys(row))
        if len(first) < sample:
            first.append(
                {str(name): _cell(value, width) for name, value in row.items()}
                if isinstance(row, Mapping)
                else [_cell(value, width) for value in ([row] if isinstance(row, str) else row)]
            )
    return json.dumps(
        {"count": count, "columns": list(map(str, names)), "sample": first}, ensure_ascii=False
    )


def _cell(value: Any, width: int) -> Any:
    return value if value is None or isinstance(value, int | float) else _cut(str(value), width)


def _cut(text: str, width: int, focus: int = 0) -> str:
    """`width` characters of `text`, from a little before `focus`: an error's detail follows it."""
    start = max(0, min(focus - width // 4, len(text) - width))
    return "…" * (start > 0) + text[start : start + width] + "…" * (start + width < len(text))


def shrink_log(
    log: str | Iterable[str],
    *,
    around: int = 2,
    max_lines: int = 40,
    width: int = 300,
    pattern: str = ERRORS,
) -> str:
    """The numbered lines that match `pattern`, with `around` each side; else the last few.

    An error that repeats with other numbers is shown once, unless there is room to spare.
    """
    lines = log.splitlines() if isinstance(log, str) else [line.rstrip("\r\n") for line in log]
    search = re.compile(pattern).search
    errors = {n: match.start() for n, line in enumerate(lines) if (match := search(line))}
    first_of_kind: dict[str, int] = {}
    for n in errors:
        first_of_kind.setdefault(re.sub(r"\d+", "", lines[n]), n)
    kinds = list(first_of_kind.values())
    # The last kind of error is often the one that ended the run.
    centres = [*kinds[-1:], *kinds, *errors] or [len(lines) - 1 - around]
    nearest_first = sorted(range(-around, around + 1), key=abs)
    wanted = (n + step for n in centres for step in nearest_first if 0 <= n + step < len(lines))
    shown = sorted(list(dict.fromkeys(wanted))[:max_lines])
    head = f"{len(lines):,} lines, {len(errors):,} with errors, {len(shown):,} shown"
    return "\n".join(
        [head, *(f"{n + 1}: {_cut(lines[n], width, errors.get(n, 0))}" for n in shown)]
    )
