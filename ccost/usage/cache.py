"""Stored results of the rules in sql/usage, so that a report need not read every call.

The cache is no part of the ledger's format. It is marked with what it was computed from: when that
differs, a reader computes the same SQL afresh and the next writer rebuilds it.
"""

from typing import NamedTuple

import duckdb
import xxhash

from ccost import sql
from ccost.ledger import Ledger
from ccost.usage.rates import stage_rates

# In the order in which they depend on each other. Only `cases` holds dollars.
TOKEN_TABLES = ("retried", "inherited", "usage")


class Recipe(NamedTuple):
    tokens: str
    dollars: str


def current_recipe(ledger: Ledger) -> Recipe:
    rules = [duckdb.__version__, sql.text("usage/rules"), ledger.prices.prompt_thresholds]
    prices = [*rules, sql.text("usage/pricing"), ledger.prices.fingerprint]
    return Recipe(*(xxhash.xxh3_64_hexdigest(repr(part).encode()) for part in (rules, prices)))


def stored_recipe(ledger: Ledger) -> Recipe:
    return Recipe(*ledger.run("usage/recipe").fetchall()[0])


def define_rules(ledger: Ledger) -> None:
    ledger.db.execute(
        f"set variable prompt_thresholds = {list(ledger.prices.prompt_thresholds)}::bigint[];"
        "set variable split_slots = []::timestamp[]"
    )
    ledger.run("usage/rules")


def define_pricing(ledger: Ledger) -> None:
    """Needs `usage`. Adds `exact_usage`, in which no row spans a change of price."""
    split_slots = stage_rates(ledger, ledger.rows("usage/meters"))
    ledger.run("usage/pricing")
    if split_slots:
        ledger.db.execute("set variable split_slots = ?", [split_slots])
        ledger.run("usage/split_usage")
    else:
        ledger.db.execute("create or replace temp view exact_usage as from usage")


def point_at_cache(ledger: Ledger, *tables: str) -> None:
    for table in tables:
        ledger.db.execute(f"create or replace temp view {table} as from cache.{table}")


def begin_change(ledger: Ledger) -> bool:
    """Call in the transaction, before calls or outcomes change. Says whether there are no calls."""
    define_rules(ledger)
    if stored_recipe(ledger).tokens != current_recipe(ledger).tokens:
        ledger.run("usage/rehash")
    ledger.run("usage/begin_change")
    return not ledger.db.execute("select 1 from calls limit 1").fetchall()


def refresh(ledger: Ledger, everything: bool = False) -> None:
    """Bring the cache up to date with the rows that the transaction put into `changed`."""
    stored, recipe = stored_recipe(ledger), current_recipe(ledger)
    rebuild_tokens = everything or stored.tokens != recipe.tokens
    if rebuild_tokens:
        for table in TOKEN_TABLES:
            ledger.db.execute(
                f"create or replace table cache.{table} as from {table}_among('calls')"
            )
            point_at_cache(ledger, table)
    else:
        point_at_cache(ledger, *TOKEN_TABLES)
        ledger.run("usage/refresh_tokens")
    define_pricing(ledger)
    if rebuild_tokens or stored.dollars != recipe.dollars:
        ledger.db.execute(
            "create or replace table cache.cases as from cases_among('calls', 'outcomes')"
        )
    else:
        ledger.run("usage/refresh_cases")
    ledger.db.execute("update cache.recipe set tokens = ?, dollars = ?", recipe)
