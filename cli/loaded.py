"""What `ingest` and `pull` say when they end."""

from collections import Counter
from collections.abc import Iterator, Sequence

import typer

from ccost import words
from ccost.cli.options import Format
from ccost.cli.output import Block, Column, Grid, Line, Row, say, show
from ccost.inputs import Loaded

COUNTS = ("added", "duplicate", "replaced", "skipped", "rejected")
LISTED_FILES = 20
LISTED_PROBLEMS = 50


def finish(results: list[Loaded], output: Format, preview: Sequence[Row] | None = None) -> None:
    """Print and exit. `preview` marks a dry run, and holds some of the calls as they were read."""
    rows = [vars(result) for result in results]
    total = {name: sum(row[name] for row in rows) for name in COUNTS}
    problems = [f"{r.name}:{line}: {reason}" for r in results for line, reason in r.problems]
    if problems:
        say("\n".join(map(words.text, problems[:LISTED_PROBLEMS])), "yellow")
    errors = [result.error for result in results if result.error]
    for error in errors:
        say(error, "red")
    document = {"files": rows, "total": total} | ({} if preview is None else {"calls": preview})
    show(output, document, rows, lambda: _page(results, total, preview))
    raise typer.Exit(2 if errors else 1 if total["rejected"] else 0)


def _page(
    results: list[Loaded], total: dict[str, int], preview: Sequence[Row] | None
) -> Iterator[Block]:
    loaded = [result for result in results if not result.error]
    if not loaded:
        return
    rows = [vars(r) for r in loaded] if len(loaded) <= LISTED_FILES else _by_format(loaded)
    counts = [name for name in COUNTS if total[name] or name not in ("replaced", "skipped")]
    columns = [Column("name", "File"), Column("format", "Format")]
    columns += [Column(name, name.title(), words.count) for name in counts]
    yield Grid(columns, rows, {"name": "Total", **total} if len(rows) > 1 else None)
    notes = [words.text(f"{result.name}: {note}") for result in loaded for note in result.notes]
    if notes:
        more = f"\n... and {len(notes) - LISTED_FILES:,} more notes: see --format json"
        yield Line("\n".join(notes[:LISTED_FILES]) + more * (len(notes) > LISTED_FILES))
    if preview:
        yield _first_calls(preview)
    if preview is not None:
        yield Line("This was a dry run: the ledger is unchanged.")
    elif total["rejected"]:
        yield Line(
            "The other lines were loaded. `ccost status --rejected` lists the rejected ones."
        )
    elif total["added"]:
        yield Line("Next: `ccost reconcile`, or `ccost report --by journey`.", "dim")


def _by_format(results: list[Loaded]) -> list[dict[str, object]]:
    return [
        {"name": words.plural(files, "file"), "format": kind}
        | {name: sum(getattr(r, name) for r in results if r.format == kind) for name in COUNTS}
        for kind, files in Counter(result.format for result in results).items()
    ]


def _first_calls(calls: Sequence[Row]) -> Grid:
    """One column a call, since the fields are too many for a line."""
    writers = {"ts": lambda ts: f"{ts:%Y-%m-%d %H:%M:%S}", "total_usd": words.unit_usd}
    return Grid(
        [Column("field", "Field"), *(Column(str(n), f"Call {n + 1}") for n in range(len(calls)))],
        [
            {"field": field}
            | {str(n): writers.get(field, words.text)(call[field]) for n, call in enumerate(calls)}
            for field in calls[0]
        ],
    )
