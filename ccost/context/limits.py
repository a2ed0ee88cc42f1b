"""Budgets as a table, for the queries in sql/context."""

from ccost.config.context import LAYERS, Budget, ContextBudgets
from ccost.ledger import Ledger, Row
from ccost.usage import attach_calls

_LINES = ("max_input_tokens", "soft_tokens", "hard_tokens")
_COLUMNS = (
    {"journey": "varchar", "step": "varchar"}
    | dict.fromkeys(_LINES, "bigint")
    | {f"{layer}_cap": "bigint" for layer in LAYERS}
    | {f"{layer}_stable": "boolean" for layer in LAYERS}
)


def attach_limits(ledger: Ledger, budgets: ContextBudgets | None) -> list[Row]:
    """Define sql/context/sized.sql's macros. Returns the limits of each journey and step."""
    attach_calls(ledger)
    limits = [
        labels | _limits(budgets.for_call(**labels) if budgets else None)
        for labels in ledger.rows("context/labels")
    ]
    ledger.stage("budget_limits", _COLUMNS, limits)
    ledger.run("context/sized")
    return limits


def _limits(budget: Budget | None) -> Row:
    if not budget:
        return dict.fromkeys(_COLUMNS.keys() - {"journey", "step"}) | {
            "system_stable": True,
            "tools_stable": True,
        }
    limits = {line: getattr(budget, line) for line in _LINES}
    for name in LAYERS:
        layer = budget.layer(name)
        limits[f"{name}_cap"] = layer.max_tokens
        limits[f"{name}_stable"] = layer.pinned or layer.cache_stable
    return limits
