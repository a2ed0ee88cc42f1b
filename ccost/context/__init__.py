"""Keep an app's turns within a context budget. This loads no database and calls no model."""

from ccost.config.context import Budget, Layer
from ccost.context.budget import load_budget
from ccost.context.facts import Fact, lost_facts
from ccost.context.plan import BudgetError, Item, Plan, Priority, plan_turn
from ccost.context.shrink import shrink_log, shrink_rows

__all__ = [
    "Budget",
    "BudgetError",
    "Fact",
    "Item",
    "Layer",
    "Plan",
    "Priority",
    "load_budget",
    "lost_facts",
    "plan_turn",
    "shrink_log",
    "shrink_rows",
]
