"""Spend and cases, split by any dimensions."""

from collections.abc import Collection, Sequence

from ccost import words
from ccost.doubts import rejections
from ccost.errors import CcostError
from ccost.ledger import Ledger, Row
from ccost.periods import Period, parse_period
from ccost.reports import dimensions, ranking, relations
from ccost.reports.chargeback import add_charges
from ccost.reports.dimensions import Where
from ccost.reports.result import Report, missing_cost_notes
from ccost.reports.what_if import add_what_if, read_swap, what_if_notes
from ccost.usage import attach_usage

_AGAINST_HUMANS = ("human_per_case_usd", "blended_per_case_usd", "saving_usd", "break_even_rate")
_PER_CASE = (
    *("cases", "resolved", "handed_off", "pending", "resolution_rate", "cost_per_case_usd"),
    *("median_case_usd", "p95_case_usd", "cost_per_resolution_usd", "total_per_case_usd"),
    *("total_per_resolution_usd", "handed_off_usd", "unpriced_cases", "few_cases"),
    *_AGAINST_HUMANS,
)


def report(
    ledger: Ledger,
    by: str | Sequence[str] = "journey",
    period: str | Period | None = None,
    *,
    where: Where | None = None,
    sort: str | None = None,
    top: int | None = None,
    compare: str | Period | None = None,
    what_if: str | Sequence[str] = (),
    amortize_cache: bool = False,
    chargeback: bool = False,
    per_case: bool = True,
) -> Report:
    """Where the money went. The arguments are the flags of `ccost report`.

    `per_case=False` leaves out the per-case figures, which by step or model take every call to
    work out.
    """
    names, filters = dimensions.read_dimensions(by), dimensions.read_filters(where)
    span, baseline = (None if p is None else parse_period(p) for p in (period, compare))
    swaps = [read_swap(text) for text in ([what_if] if isinstance(what_if, str) else what_if)]
    used = {*names, *filters}
    spent_by = used.union(*(swap.calls for swap in swaps))
    if top is not None and top < 1:
        raise CcostError(f"--top is {top}. Give the number of rows to show, from 1.")
    if amortize_cache and (baseline or swaps):
        raise CcostError(
            "--compare and --what-if follow each call's own tokens, so they cannot be combined "
            "with --amortize-cache. Run them apart."
        )
    if baseline:
        _check_comparison(span, used)
    ranks_by = (sort or "").partition(":")[0]
    per_case = per_case or ranks_by in _PER_CASE or f"{ranks_by}_usd" in _PER_CASE

    attach_usage(ledger)
    if per_case or "outcome" in spent_by:
        relations.keep_cases(ledger)
    ledger.run("reports/exact")
    relations.define_settings(ledger)
    relations.define_period(ledger, "in_period", span)
    relations.define_keys(ledger, names, filters)
    relations.define_spend(ledger, spent_by, amortize_cache)
    ledger.run("reports/sums")
    relations.define_cases(ledger, used, amortize_cache, per_case)
    notes = add_charges(ledger, span, filters) if chargeback else []
    if swaps:
        add_what_if(ledger, swaps)
    if baseline:
        relations.define_period(ledger, "in_baseline", baseline)
        ledger.run("reports/compare")
    ledger.run("reports/figures")
    ledger.run("reports/rows")

    # Part of a case's cost says nothing against a human who would do the whole of it.
    is_judged = ledger.config.report.has_human_cost and not used & {"step", *dimensions.MODEL}
    total = ranking.total_row(
        ledger, (() if is_judged else _AGAINST_HUMANS) if per_case else _PER_CASE
    )
    rows = ranking.ranked_rows(ledger, names, list(total), sort, top)
    notes += what_if_notes(total) if swaps else []
    notes += _comparison_notes(total, span, baseline) if span and baseline else []
    if amortize_cache:
        notes.append("Each cache write is spread over the reads that follow within its lifetime.")
    notes += [] if total["calls"] else [_no_calls_note(span, filters)]
    notes += [
        f"None of these calls has the tag {name.removeprefix('tag:')!r}. Check its spelling."
        for name in names
        if name.startswith("tag:") and rows and all(row[name] is None for row in rows)
    ]
    notes += missing_cost_notes(total) + [found.message for found in rejections(ledger, span)]
    sorted_by = ranking.read_sort(sort, [*names, *total])[0] if sort else None
    return Report(names, span, rows, total, notes, filters, baseline, sorted_by)


def _no_calls_note(period: Period | None, filters: Collection[str]) -> str:
    when = f" in {period}" if period else ""
    if filters:
        by = ",".join(filters)
        return f"No logged call matches{when}. `ccost report --by {by}` shows the names in use."
    return f"No logged call was found{when}. `ccost status` shows what is loaded."


def _check_comparison(period: Period | None, used: Collection[str]) -> None:
    if not period:
        raise CcostError("--compare needs a period to set against the earlier one. Add --period.")
    if dates := [name for name in dimensions.TIME if name in used]:
        raise CcostError(
            f"--compare matches rows across two periods, which {dates[0]} cannot do. Use another "
            "dimension, such as --by step."
        )


def _comparison_notes(total: Row, period: Period, baseline: Period) -> list[str]:
    notes = []
    after, before = len(period.days()), len(baseline.days())
    if not total["previous_calls"]:
        notes.append(f"No calls were logged in {baseline}, so the whole change counts as volume.")
    elif after != before:
        notes.append(
            f"{period} has {words.plural(after, 'day')} and {baseline} has {before}: "
            "that shows as volume."
        )
    unpriced, unknown = total["previous_unpriced_calls"], total["previous_unknown_usage_calls"]
    if unpriced or unknown:
        notes.append(
            f"The dollars for {baseline} leave out {words.plural(unpriced, 'unpriced call')} and "
            f"{unknown:,} of unknown usage."
        )
    return notes
