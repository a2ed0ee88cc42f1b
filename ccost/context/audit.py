"""Logged calls against a context budget: what fills the window, and what it costs."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from math import ceil
from pathlib import Path

from ccost.config.context import LAYERS, Budget, ContextBudgets, Layer
from ccost.context import verdict
from ccost.context.budget import read_budgets
from ccost.context.limits import attach_limits
from ccost.errors import CcostError, unknown
from ccost.findings import Finding
from ccost.ledger import Ledger, Row
from ccost.periods import Period, parse_period

DIMENSIONS = ("journey", "step", "conversation")
CONVERSATIONS_SHOWN = 20
_ALL_DAYS = Period(date(1900, 1, 1), date(9000, 1, 1))
_COUNTS = ("calls", "sized_calls", "layered_calls", "unknown_usage_calls", "unpriced_calls")
_POINTS = ("median", "p95", "peak")


@dataclass(frozen=True)
class Audit:
    """docs/context.md describes each field. What needs a budget is None where there is none."""

    status: str  # ok, drift (a breach) or incomplete (nothing to judge)
    period: Period | None
    by: tuple[str, ...]
    headline: str
    total: Row
    layers: list[Row]  # empty when no call has layer data
    rows: list[Row]  # like `total`, with their dimensions; the dearest first, or the fullest peak
    has_more_rows: bool
    findings: list[Finding]
    proposed_budget: Budget | None


def audit(
    ledger: Ledger,
    period: Period | str | None = None,
    by: str | Sequence[str] = "journey",
    budget: ContextBudgets | str | Path | None = None,
    top: int | None = None,
) -> Audit:
    """Audit against `budget` (a file's path), else the config's. With neither, propose one."""
    dimensions = _dimensions(by)
    days = parse_period(period) if period else None
    budgets = read_budgets(budget) if isinstance(budget, str | Path) else budget
    budgets = budgets or ledger.config.context_budget
    limits = attach_limits(ledger, budgets)
    if top is None and "conversation" in dimensions:
        top = CONVERSATIONS_SHOWN
    span = vars(days or _ALL_DAYS)
    values = span | {"by": list(dimensions)}
    # DuckDB takes priced calls for few, and would build each join's hash table from them.
    with ledger.setting("disabled_optimizers", "join_order,build_side_probe_side"):
        ledger.run("context/peaks", **values, top=top or 0)
        sizes = ledger.rows("context/sizes", **values, all_rows=not top)
        followed = ledger.rows("context/threads", **values, all_rows=not top)
    threads = {_identity(row): row for row in followed}
    whole = next(row for row in sizes if row["level"] == "total")
    total = _figures(whole, threads[_identity(whole)])
    keyed = [row for row in sizes if row["level"] == "row"]
    rows = [
        {name: row["key"][name] for name in (*dimensions, "scope")}
        | _figures(row, threads.get(_identity(row), {}))
        for row in keyed
        if row["key"]
    ]
    rows.sort(key=lambda row: (*_rank(row, bool(top)), [row[name] or "" for name in dimensions]))
    journeys = [row for row in sizes if row["level"] == "journey" and row["journey"] is not None]
    layers = [
        _layer(name, whole, threads[_identity(whole)], journeys)
        for name in (LAYERS if whole["layered_calls"] else ())
    ]
    is_judged = whole["budgeted_calls"] if budgets else whole["sized_calls"]
    can_propose = not budgets and whole["sized_calls"]
    return Audit(
        status="drift" if whole["breaches"] else "ok" if is_judged else "incomplete",
        period=days,
        by=dimensions,
        headline=verdict.headline(total, layers),
        total=total,
        layers=layers,
        rows=rows,
        has_more_rows=len(keyed) > len(rows),
        findings=verdict.findings(total, layers) + verdict.unused_names(budgets, limits),
        proposed_budget=_proposal(ledger.rows("context/usual", **span)[0]) if can_propose else None,
    )


def has_layers(ledger: Ledger) -> bool:
    """Whether any call logged its layers, which is far quicker to learn than an audit."""
    return bool(ledger.db.execute("from calls where context is not null limit 1").fetchall())


def _dimensions(by: str | Sequence[str]) -> tuple[str, ...]:
    names = [name.strip() for name in (by.split(",") if isinstance(by, str) else by)]
    names = ["conversation" if name == "conversation_id" else name for name in names]
    for name in names or [""]:
        if name not in DIMENSIONS:
            raise CcostError(f"--by: {unknown('dimension', name, DIMENSIONS)}")
    return tuple(dict.fromkeys(names))


def _identity(row: Row) -> tuple[str | None, ...]:
    return (row["level"], *(row["key"] or {}).values())


def _rank(row: Row, by_peak: bool) -> list[Decimal | int]:
    keys = ["peak_utilisation", "peak_tokens"] if by_peak else ["input_usd", "calls"]
    return [-(row[key] or 0) for key in keys]


def _share(part: Decimal | None, whole: Decimal | None) -> Decimal | None:
    return round(part / whole, 12) if part is not None and whole else None


def _figures(sizes: Row, threads: Row) -> Row:
    nothing = [None] * len(_POINTS)
    layered_usd = sum(sizes[f"{name}_usd"] or 0 for name in LAYERS)
    input_usd = sizes["input_usd"] or Decimal(0)
    against_budget = {
        **{key: sizes[key] for key in ("over_soft", "over_hard", "over_budget", "breaches")},
        **{key: threads.get(key, 0) for key in ("never_compacted", "retrieval_past_hard")},
        "largest_uncompacted": threads.get("largest_uncompacted"),
        "estimated_savings_usd": sizes["estimated_savings_usd"],
    }
    return {
        **{key: sizes[key] or 0 for key in (*_COUNTS, "budgeted_calls")},
        **{f"{p}_tokens": n for p, n in zip(_POINTS, sizes["tokens"] or nothing, strict=True)},
        **{
            f"{point}_utilisation": None if share is None else round(Decimal(share), 12)
            for point, share in zip(_POINTS, sizes["utilisation"] or nothing, strict=True)
        },
        **(against_budget if sizes["budgeted_calls"] else dict.fromkeys(against_budget)),
        "growth_per_turn": threads.get("growth_per_turn"),
        "total_usd": sizes["total_usd"] or Decimal(0),
        "input_usd": input_usd,
        "other_usd": input_usd - layered_usd,
        "other_share": _share(input_usd - layered_usd, input_usd),
        "mean_tokens": {name: sizes[f"{name}_tokens"] for name in (*LAYERS, "other")},
        **{key: sizes[key] for key in ("max_input_tokens", "soft_tokens", "hard_tokens")},
    }


def _layer(name: str, whole: Row, threads: Row, journeys: list[Row]) -> Row:
    usd, above, excess = (f"{name}_{end}" for end in ("usd", "above_cap_usd", "excess"))

    def worst(*keys: str) -> Row:
        ranked = sorted(journeys, key=lambda j: ([-(j[key] or 0) for key in keys], j["journey"]))
        return ranked[0] if ranked and any(ranked[0][key] for key in keys) else {}

    dearest = worst(usd, f"{name}_tokens")
    has_budget = whole["budgeted_calls"] > 0
    return {
        "layer": name,
        "mean_tokens": whole[f"{name}_tokens"],
        "usd": whole[usd],
        "share": _share(whole[usd], whole["input_usd"]),
        "calls_over": whole[excess] if has_budget else None,
        "above_cap_usd": whole[above] if has_budget else None,
        "most_over_journey": worst(excess).get("journey"),
        "dearest_journey": dearest.get("journey"),
        "dearest_journey_usd": dearest.get(usd),
        "dearest_journey_tokens": dearest.get(f"{name}_tokens"),
        "changes": threads[f"{name}_changes"],
        "lost_cache_usd": threads[f"{name}_lost_usd"] if threads[f"{name}_changes"] else Decimal(0),
    }


def _proposal(usual: Row) -> Budget:
    """Caps at each layer's p95, and a ceiling that puts the prompts' p95 at the soft threshold."""

    def rounded(tokens: float) -> int:
        return max(1, ceil(tokens / 1000)) * 1000

    return Budget(
        max_input_tokens=rounded(usual["prompt"] * 10 / 7),
        layers={
            name: Layer(rounded(tokens), pinned=name == "system", cache_stable=name == "tools")
            for name in LAYERS
            if (tokens := usual[f"{name}_tokens"])
        },
    )
