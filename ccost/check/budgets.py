"""Monthly budgets: what was logged so far, and where the month is heading."""

from datetime import date
from decimal import Decimal
from itertools import accumulate

from ccost import words
from ccost.config.check import MonthlyBudget
from ccost.findings import Finding
from ccost.ledger import Ledger, Row
from ccost.periods import DAY, Period
from ccost.usage import attach_calls

FORECAST_DAYS = 14
FEWEST_DAYS = 3


def standing(ledger: Ledger, budget: MonthlyBudget, as_of: date) -> Row:
    """One budget in the month of `as_of`."""
    month, filters = Period.month_of(as_of), budget.filters()
    label = ", ".join(f"{key} {value}" for key, value in filters.items() if value)
    provider, model = ledger.prices.identify(budget.provider, budget.model)
    filters |= {"provider": budget.provider and provider, "model": budget.model and model}
    first = month.first - FORECAST_DAYS * DAY
    attach_calls(ledger)
    rows = ledger.rows("check/budget", first=first, last=as_of, **filters)
    this_month = [row for row in rows if row["day"] in month]
    running = list(accumulate((row["usd"] for row in this_month), initial=Decimal(0)))
    over = (
        r["day"] for r, usd in zip(this_month, running[1:], strict=True) if usd > budget.monthly_usd
    )
    to_come = _to_come({row["day"]: row["usd"] for row in rows}, as_of)
    return {
        "name": budget.name or label or "all spend",
        "month": str(month),
        **filters,
        "monthly_usd": budget.monthly_usd,
        "spent_usd": running[-1],
        "forecast_usd": None if to_come is None else running[-1] + to_come,
        "over_since": next(over, None),
        "unpriced_calls": sum(row["unpriced_calls"] for row in this_month),
        "matches_nothing": bool(label) and not rows,
    }


def _to_come(spend: dict[date, Decimal], as_of: date) -> Decimal | None:
    """Each day left in the month costs what its weekday did in the last two weeks."""
    left = Period(as_of + DAY, Period.month_of(as_of).last).days()
    if not left:
        return Decimal(0)
    start = max(min(spend, default=as_of), as_of - (FORECAST_DAYS - 1) * DAY)
    recent = Period(start, as_of).days()
    if len(recent) < FEWEST_DAYS:
        return None
    total = Decimal(0)
    for day in left:
        alike = [past for past in recent if past.weekday() == day.weekday()] or recent
        total += sum((spend[past] for past in alike if past in spend), Decimal(0)) / len(alike)
    return round(total, 6)


def budget_findings(budget: Row) -> list[Finding]:
    limit, spent, forecast = (budget[f"{key}_usd"] for key in ("monthly", "spent", "forecast"))
    name = f"The budget of {words.usd(limit)} for {budget['name']} in {budget['month']}"
    if budget["over_since"]:
        usd, what = spent - limit, f"was passed on {budget['over_since']}"
    elif forecast is not None and forecast > limit:
        usd, what = forecast - limit, "will not last at this pace"
    else:
        return []
    stage = "passed" if budget["over_since"] else "forecast"
    heading = "" if forecast in (None, spent) else f", heading for {words.usd(forecast)}"
    return [
        Finding(
            kind="budget",
            provider=budget["provider"],
            model=budget["model"],
            step=budget["step"],
            since=budget["over_since"],
            usd=usd,
            message=f"{name} {what}: {words.usd(spent)} spent{heading}. "
            f"See `ccost report --by step --period {budget['month']}`.",
            # Passing a budget is news, even if the forecast was known.
            details={"budget": f"{budget['name']}, {budget['month']}, {stage}", **budget},
        )
    ]
