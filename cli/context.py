"""`ccost context`"""

from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer
from rich.text import Text

from ccost import words
from ccost.cli.options import (
    EXIT_CODES,
    ConfigOption,
    DbOption,
    Format,
    FormatOption,
    PeriodOption,
)
from ccost.cli.output import Block, Column, Grid, Line, Row, show

if TYPE_CHECKING:
    from ccost.config.context import Budget
    from ccost.context.audit import Audit

BAR_CELLS = 40
# Letters, so that a bar can be read without colour.
SEGMENTS = {
    "system": ("S", "blue"),
    "tools": ("T", "magenta"),
    "working_memory": ("M", "green"),
    "retrieval": ("R", "yellow"),
    "other": ("o", "dim"),
}
MARKS = {"soft_tokens": ":", "hard_tokens": "|", "max_input_tokens": "]"}
TARGET = (Decimal("0.60"), Decimal("0.75"))


def context(
    budget: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="YAML or TOML. Default: the config's [context_budget]."),
    ] = None,
    by: Annotated[
        str, typer.Option(metavar="DIM[,DIM]", help="journey, step or conversation.")
    ] = "journey",
    period: PeriodOption = None,
    top: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, help="Only the N fullest peaks. Default: all, or 20 conversations."
        ),
    ] = None,
    output: FormatOption = Format.table,
    db: DbOption = None,
    config: ConfigOption = None,
) -> None:
    """Show what fills the context window, and what it costs.

    With a budget, it exits 1 if a call is above the hard threshold or a layer is above its cap.
    With none, it describes the prompts and proposes one.

    \b
    Examples:
      ccost context
      ccost context --budget budget.yaml --period 7d
      ccost context --by journey,step
      ccost context --by conversation --top 5
    """
    from ccost.context.audit import audit
    from ccost.ledger import open_ledger

    with open_ledger(db, config) as ledger:
        result = audit(ledger, period, by, budget, top)
    document = vars(result) | {
        "findings": [vars(finding) for finding in result.findings],
        "proposed_budget": msgspec.to_builtins(result.proposed_budget),
    }
    show(output, document, result.rows, lambda: _page(result))
    raise typer.Exit(EXIT_CODES[result.status])


def _page(result: "Audit") -> Iterator[Block]:
    total = result.total
    yield Line(result.headline, "bold")
    if not total["sized_calls"]:
        return
    if result.layers:
        yield _layers(result)
    names = [Column(name, name.capitalize()) for name in result.by]
    rows = [_named(row, result.by) for row in result.rows]
    yield Grid([*names, *_size_columns(total)], rows, total | {result.by[0]: "Total"})
    yield from _bars(result, rows)
    yield Line("\n".join(_notes(result)))
    for finding in result.findings:
        yield Line(finding.message, "yellow")
    if savings := total["estimated_savings_usd"]:
        yield Line(
            f"Estimate: keeping to the budget would have saved {words.usd(savings)} of "
            f"{words.usd(total['total_usd'])}, before the cost of compacting."
        )
    if result.proposed_budget:
        yield Line(
            "No budget is set. This one is sized to these calls at p95; put it in ccost.toml:"
        )
        yield Line(_toml(result.proposed_budget), verbatim=True)
    elif result.status == "ok":
        yield Line("No call is above the hard threshold, and no layer above its cap.", "green")


def _named(row: Row, by: tuple[str, ...]) -> Row:
    missing = "(none)" if row["scope"] == "conversation" else f"({row['scope']})"
    return {**row, **{name: missing for name in by if row[name] is None}}


def _layers(result: "Audit") -> Grid:
    total = result.total
    columns = [
        Column("layer", "Layer"),
        Column("mean_tokens", "Mean tokens", words.count),
        Column("usd", "Input cost", words.usd),
        Column("share", "Share", words.percent),
    ]
    if total["budgeted_calls"]:
        columns += [
            Column("calls_over", "Calls over cap", words.count),
            Column("above_cap_usd", "Above cap", words.usd),
        ]
    if total["unpriced_calls"] and not total["input_usd"]:
        columns = [column for column in columns if not column.key.endswith(("usd", "share"))]
        return Grid(columns, result.layers)
    other = {"layer": "other", "usd": total["other_usd"], "share": total["other_share"]}
    rows = [*result.layers, other] if total["other_usd"] else result.layers
    return Grid(columns, rows, {"layer": "Total", "usd": total["input_usd"]})


def _size_columns(total: Row) -> list[Column]:
    has_budget = total["budgeted_calls"]
    unit, write = ("utilisation", _utilisation) if has_budget else ("tokens", words.count)
    over = [Column(f"over_{line}", f"Over {line}", words.count) for line in ("soft", "hard")]
    return [
        Column("calls", "Calls", words.count),
        *(Column(f"{p.lower()}_{unit}", p, write) for p in ("Median", "p95", "Peak")),
        Column("growth_per_turn", "Growth a turn", words.count),
        *(over if has_budget else []),
    ]


def _utilisation(share: Decimal | None) -> Text:
    return Text(words.percent(share, 0), "yellow" if share and share > TARGET[1] else "")


def _bars(result: "Audit", rows: list[Row]) -> Iterator[Block]:
    bars: list[Row] = [
        {"name": " / ".join(row[name] for name in result.by), "bar": row}
        for row in rows
        if row["sized_calls"]
    ]
    longest = max(max(_length(bar["bar"]), bar["bar"]["max_input_tokens"] or 1) for bar in bars)
    title = f"Mean call, from 0 to {longest:,} tokens"
    draw = partial(_bar, longest)
    yield Grid(
        [Column("name", " / ".join(result.by).capitalize()), Column("bar", title, draw, True)], bars
    )
    legend = "  ".join(f"{letter} {name}" for name, (letter, _) in SEGMENTS.items())
    marks = "\n: soft threshold  | hard threshold  ] budget" * bool(result.total["budgeted_calls"])
    yield Line(legend + marks, "dim")


def _length(row: Row) -> int:
    return sum(tokens or 0 for tokens in row["mean_tokens"].values())


def _bar(longest: int, row: Row) -> Text:
    cells: list[tuple[str, str]] = []
    end = 0
    for name, segment in SEGMENTS.items():
        end += row["mean_tokens"][name] or 0
        cells += [segment] * (round(end * BAR_CELLS / longest) - len(cells))
    if row["max_input_tokens"]:
        places = [(round(row[key] * BAR_CELLS / longest), mark) for key, mark in MARKS.items()]
        cells += [(".", "dim")] * (places[-1][0] - len(cells))
        for place, mark in reversed(places):  # between cells, so that no layer is hidden
            cells.insert(place, (mark, "bold"))
    return Text.assemble(*cells)


def _notes(result: "Audit") -> Iterator[str]:
    total = result.total
    if total["budgeted_calls"]:
        median, (low, high) = total["median_utilisation"], TARGET
        place = "below" if median < low else "above" if median > high else "within"
        share = words.percent(median, 0)
        yield f"The median call uses {share} of its budget, {place} the 60 to 75% target."
    layered = total["layered_calls"]
    yield f"{layered:,} of {words.plural(total['calls'], 'call')} had layer data."
    if not layered:
        yield "To see layers, log a `context` field, or plan turns with ccost.context."
    elif layered < total["sized_calls"]:
        yield "The rest count as other, and a bar leaves them out if its row has layer data."
    if not result.proposed_budget and total["budgeted_calls"] < total["sized_calls"]:
        yield f"The budget covers {words.plural(total['budgeted_calls'], 'call')}, and no others."
    if calls := total["unknown_usage_calls"]:
        yield f"Sizes leave out {words.plural(calls, 'call')} of unknown usage."
    if calls := total["unpriced_calls"]:
        yield f"Dollars leave out {words.plural(calls, 'unpriced call')}: see `ccost prices`."
    if result.has_more_rows:
        yield "Only the rows with the fullest peaks are shown. For more, raise --top."


def _toml(budget: "Budget") -> str:
    lines = ["[context_budget]", f"max_input_tokens = {budget.max_input_tokens}"]
    for name, layer in budget.layers.items():
        flags = "".join(
            f", {key} = true" for key in ("pinned", "cache_stable") if getattr(layer, key)
        )
        lines.append(f"layers.{name} = {{ max_tokens = {layer.max_tokens}{flags} }}")
    return "\n".join(lines)
