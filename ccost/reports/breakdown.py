"""Spend and cases, split by any dimensions."""

from collections.abc import Sequence

from ccost import sql
from ccost.errors import CcostError, unknown
from ccost.ledger import Ledger, Row, fetch
from ccost.periods import Period, parse_period
from ccost.reports import dimensions
from ccost.reports.dimensions import Where
from ccost.reports.result import Report, missing_cost_notes
from ccost.usage import attach_usage

_HUMAN = ("human_per_case_usd", "blended_per_case_usd", "saving_usd", "break_even_rate")


def report(
    ledger: Ledger,
    by: str | Sequence[str] = "journey",
    period: str | Period | None = None,
    *,
    where: Where | None = None,
    sort: str | None = None,
    top: int | None = None,
) -> Report:
    names, filters = dimensions.read_dimensions(by), dimensions.read_filters(where)
    span = parse_period(period) if period is not None else None
    used = {*names, *filters}
    attach_usage(ledger)
    settings = ledger.config.report
    in_period = f"day between '{span.first}' and '{span.last}'" if span else "true"
    spent = "report_calls" if dimensions.needs_calls(used) else "priced_usage"
    ledger.db.execute("create or replace temp view report_calls as from priced_calls")
    ledger.run("reports/calls_in_cases")
    ledger.run("reports/exact")
    costs = "".join(
        f"when {sql.literal(j)} then {c:f} " for j, c in settings.human_cost_usd_by_journey.items()
    )
    ledger.db.execute(
        f"create or replace temp view spent as from {'calls_in_cases' if 'outcome' in used else spent};"
        f"create or replace temp macro in_period(day) as {in_period};"
        f"create or replace temp macro human_cost(journey) as (case journey {costs} when null then null else {settings.human_cost_usd or 'null'} end)::decimal(18, 9);"
        f"create or replace temp macro keyed(source) as table select *, {dimensions.key(names)} as key "
        f"from query_table(source) where {dimensions.condition(ledger, filters)};"
        f"set variable min_cases = {settings.min_cases}"
    )
    ledger.db.execute(
        "set variable resolved_outcomes = ?", [["resolved", *settings.resolved_outcomes]]
    )
    ledger.run("reports/sums")
    ledger.run("reports/split_cases" if dimensions.splits_cases(used) else "reports/whole_cases")
    ledger.run("reports/figures")
    ledger.db.execute("create or replace temp table left_out as select key from row_sums limit 0")
    [total] = ledger.rows("reports/merged")
    ledger.db.execute(
        "create or replace temp table row_figures as from figures('row_sums', 'row_cases')"
    )
    limit = f"order by total_usd desc, key limit {top or 2**40}"
    rows = []
    for row in fetch(ledger.db.execute(f"from row_figures {limit}")):
        key = row.pop("key")
        rows.append({name: key[f"d{n}"] for n, name in enumerate(names)} | row)
    ledger.db.execute(f"insert into left_out select key from row_figures {limit}")
    [(count,)] = ledger.db.execute("select count(*) from row_figures").fetchall()
    if count > len(rows):
        rows.append(
            dict.fromkeys(names)
            | ledger.rows("reports/merged")[0]
            | {"other_rows": count - len(rows)}
        )
    del total["scope"]
    return Report(names, span, rows, total, missing_cost_notes(total), filters)
