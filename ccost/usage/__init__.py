"""Priced usage: the relations that every report reads."""

from ccost.ledger import Ledger
from ccost.usage import cache


def attach_usage(ledger: Ledger) -> None:
    """Create the temporary view `priced_usage`, which its .sql file describes, and two more:

    `cases`: conversation_id, journey, last_ts, day (of its last call), outcome (else `pending`),
    and over its whole life total_usd, effective_usd, unpriced_calls and unknown_usage_calls.
    `case_ends`: its first three columns, which stay quick to read after a price has changed.
    """
    if "usage" in ledger.layers:
        return
    stored, recipe = cache.stored_recipe(ledger), cache.current_recipe(ledger)
    cache.define_rules(ledger)
    if stored.tokens == recipe.tokens:
        cache.point_at_cache(ledger, *cache.TOKEN_TABLES)
    else:
        for table in cache.TOKEN_TABLES:
            ledger.db.execute(
                f"create or replace temp table fresh_{table} as from {table}_among('calls');"
                f"create or replace temp view {table} as from fresh_{table}"
            )
    cache.define_pricing(ledger)
    ledger.run("usage/priced_usage")
    cases = "cache.cases" if stored == recipe else "cases_among('calls', 'outcomes')"
    ends = "cache.cases" if stored.tokens == recipe.tokens else "cases"
    ledger.db.execute(
        f"create or replace temp view cases as from {cases};"
        "create or replace temp view case_ends as "
        f"select conversation_id, journey, last_ts from {ends}"
    )
    ledger.layers.add("usage")


def attach_calls(ledger: Ledger) -> None:
    """Add `priced_calls`. It is slow even to define, and most commands can do without it."""
    attach_usage(ledger)
    if "calls" not in ledger.layers:
        ledger.run("usage/priced_calls")
        ledger.layers.add("calls")
