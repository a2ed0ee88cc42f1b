"""The small views and macros through which a report's choices reach sql/reports."""

from collections.abc import Collection, Sequence

from ccost.ledger import Ledger
from ccost.periods import Period
from ccost.reports import dimensions
from ccost.sql import literal
from ccost.usage import attach_calls
from ccost.usage.cache import current_recipe, stored_recipe


def define_macro(ledger: Ledger, signature: str, body: str) -> None:
    ledger.db.execute(f"create or replace temp macro {signature} as {body}")


def define_view(ledger: Ledger, name: str, body: str) -> None:
    ledger.db.execute(f"create or replace temp view {name} as {body}")


def define_period(ledger: Ledger, name: str, period: Period | None) -> None:
    test = f"day between date '{period.first}' and date '{period.last}'" if period else "true"
    define_macro(ledger, f"{name}(day)", test)


def define_settings(ledger: Ledger) -> None:
    """[report] in ccost.toml."""
    settings = ledger.config.report
    outcomes = ", ".join(
        literal(name.lower()) for name in ["resolved", *settings.resolved_outcomes]
    )
    define_macro(ledger, "counts_as_resolved(outcome)", f"outcome in ({outcomes})")
    define_macro(ledger, "are_few(cases)", f"cases < {settings.min_cases}")
    cost = f"{settings.human_cost_usd:f}" if settings.human_cost_usd else "null"
    if own := settings.human_cost_usd_by_journey:
        whens = " ".join(f"when {literal(journey)} then {usd:f}" for journey, usd in own.items())
        cost = f"case journey {whens} else {cost} end"
    define_macro(ledger, "human_cost(journey)", f"({cost})::decimal(18, 9)")


def define_keys(ledger: Ledger, by: Sequence[str], filters: dimensions.Filters) -> None:
    """`keyed(source)`: the rows that pass the filters, with the `key` of their report row."""
    family = [name for name in by if name not in dimensions.MODEL]
    define_macro(
        ledger,
        "keyed(source)",
        f"table select *, {dimensions.key(by)} as key, {dimensions.key(family)} as family "
        f"from query_table(source) where {dimensions.condition(ledger, filters)}",
    )


def keep_cases(ledger: Ledger) -> None:
    """After a change of price `cases` reads every call: do that once, and not inside a join."""
    if "cases" not in ledger.layers and stored_recipe(ledger) != current_recipe(ledger):
        ledger.db.execute("create or replace temp table fresh_cases as from cases")
        define_view(ledger, "cases", "from fresh_cases")
    ledger.layers.add("cases")


def define_spend(ledger: Ledger, used: Collection[str], amortize: bool) -> None:
    """`spent`: the smallest priced relation that has the dimensions in use."""
    if "outcome" in used:
        source = _calls_in_cases(ledger, amortize)
    elif amortize or dimensions.needs_calls(used):
        source = _calls(ledger, amortize)
    else:
        source = "priced_usage"
    define_view(ledger, "spent", f"from {source}")


def define_cases(ledger: Ledger, used: Collection[str], amortize: bool, per_case: bool) -> None:
    """`row_cases`, from the stored cases unless the report cuts across them."""
    if per_case and (amortize or dimensions.splits_cases(used)):
        _calls_in_cases(ledger, amortize)
        ledger.run("reports/split_cases")
    else:
        define_macro(ledger, "once_each(parts)", "table from query_table(parts)")
        ledger.run("reports/whole_cases" if per_case else "reports/no_cases")


def _calls(ledger: Ledger, amortize: bool) -> str:
    attach_calls(ledger)
    if amortize and "amortized" not in ledger.layers:
        ledger.run("reports/amortized")
        ledger.layers.add("amortized")
    return "amortized_calls" if amortize else "priced_calls"


def _calls_in_cases(ledger: Ledger, amortize: bool) -> str:
    define_macro(ledger, "report_calls()", f"table from {_calls(ledger, amortize)}")
    ledger.run("reports/calls_in_cases")
    return "calls_in_cases()"
