"""Logs and bills side by side, at the finest grain that both have."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

from ccost.ledger import Row
from ccost.periods import DAY, Period
from ccost.rates.terms import FEES
from ccost.reconcile.evidence import Evidence

ZERO = Decimal(0)
_FLOAT_NOISE = Decimal("1e-9")  # a bill that claims no rounding was still summed in doubles


@dataclass(eq=False)
class Cell:
    """A model's token type on one day or month. None stands for all models, or all types.

    A cell holds dollars. Its `parts` hold the same usage's tokens, which a bill may state finer.
    """

    span: Period
    model: str | None
    token_type: str | None  # or `fees`; or `aside`, for charges that have no logged side
    is_compared: bool
    billed_usd: Decimal | None = None
    billed_tokens: int | None = None
    logged_usd: Decimal = ZERO
    logged_tokens: int = 0
    # The logs in the configured timezone. They differ from the above if another one fits the bill.
    shown_usd: Decimal = ZERO
    shown_tokens: int = 0
    rounding: Decimal = ZERO
    lines: list[Row] = field(default_factory=list)
    logs: list[Row] = field(default_factory=list)
    parts: list["Cell"] = field(default_factory=list)
    # What calls in flight could add (True) or take away (False), at its start (-1) and end (1).
    reach: dict[tuple[int, bool], Decimal] = field(default_factory=lambda: defaultdict(Decimal))
    in_flight: Decimal = ZERO
    causes: dict[str, Decimal] = field(default_factory=lambda: defaultdict(Decimal))

    @property
    def measure(self) -> str:
        """What `logged`, `gap`, `reach` and `in_flight` count."""
        return "usd" if self.billed_tokens is None else "tokens"

    @property
    def logged(self) -> Decimal:
        return self.logged_usd if self.billed_tokens is None else Decimal(self.logged_tokens)

    @property
    def gap(self) -> Decimal:
        return (self.billed_tokens or self.billed_usd or 0) - self.logged

    @property
    def left(self) -> Decimal:
        """The gap that neither calls in flight nor rounding account for."""
        left = self.gap - self.in_flight
        return left if abs(left) > self.rounding else ZERO

    @property
    def has_tokens(self) -> bool:
        return bool(self.parts) and sum(p.logged_tokens for p in self.parts) == self.logged_tokens

    @property
    def is_unpriced(self) -> bool:
        return any(row["is_unpriced"] for row in self.logs)

    @property
    def rates(self) -> list[Decimal]:
        """What the logged tokens cost: on average too, since subsets have rates of their own."""
        average = [row["usd"] / row["tokens"] for row in self.logs if row["tokens"]]
        return [rate for row in self.logs for rate in row["rates"]] + average

    @property
    def expected(self) -> Decimal:
        """The bill's tokens at our rates, once the parts have their causes."""
        return self.logged_usd + sum(sum(part.causes.values()) for part in self.parts)

    @property
    def rest(self) -> Decimal:
        """The dollars that have no cause yet."""
        if self.billed_usd is None:
            return ZERO
        return self.billed_usd - self.expected - sum(self.causes.values())


def probes(cells: list[Cell]) -> list[Cell]:
    """Where a difference in volume shows: in tokens, or failing that in dollars."""
    return [
        probe
        for cell in cells
        for probe in cell.parts or [cell]
        if probe.is_compared and (cell.parts or not cell.is_unpriced)
    ]


class _Grain:
    """What all of some lines state."""

    def __init__(self, lines: list[Row]) -> None:
        self.by_model = all(line["model"] for line in lines)
        self.untyped = {line["model"] for line in lines if not line["token_type"]}
        self.typed = {line["model"] for line in lines} - self.untyped
        self.merged = {inner: line["token_type"] for line in lines for inner in line["includes"]}

    def key(self, model: str | None, token_type: str | None) -> tuple[str | None, str | None]:
        is_typed = not self.untyped or (self.by_model and model in self.typed)
        return (
            model if self.by_model else None,
            self.merged.get(token_type, token_type) if is_typed else None,
        )


class Grid:
    """Sorts the rows of both sides into cells. `shown` is the logs in the configured timezone."""

    def __init__(self, evidence: Evidence, shown: list[Row]) -> None:
        self._evidence = evidence
        self._cells: dict[object, Cell] = {}
        self._parts: dict[object, Cell] = {}
        self._places: dict[object, list[Cell]] = {}
        self._grains: dict[object, _Grain] = {}
        usage = [line for line in evidence.lines if line["charge_type"] == "usage"]
        self._fees = [line for line in usage if line["unit"] in FEES and line["usd"] is not None]
        self._usage = [x for x in usage if x["unit"] not in FEES and not x["is_unmapped"]]
        self._stated: dict[str, dict[date, list[Row]]] = {"tokens": {}, "usd": {}}
        for line in self._usage:
            days = self._stated["usd" if line["is_usd"] else "tokens"]
            days.setdefault(line["first_day"], []).append(line)
        self._logs_fees = any(row["token_type"] == "fees" for row in evidence.logged)
        self.spans = {measure: self._covered(measure) for measure in ("tokens", "usd")}
        self._silent = {measure: self._left_out(measure) for measure in self.spans}
        self._portions = {row["day"]: row["tokens_only_for"] for row in evidence.coverage}
        for line in evidence.lines:
            self._add_line(line)
        for row in evidence.logged:
            self._add_log(row)
        for row in shown:
            for cell in self._place(row["day"], row["model"], row["token_type"]):
                cell.shown_usd += row["usd"]
                cell.shown_tokens += row["tokens"]
        self.cells = sorted(self._cells.values(), key=lambda cell: cell.span.first)
        # A bill may leave out a row that rounds to nothing.
        least = min((x["rounding_usd"] for x in self._usage if x["rounding_usd"]), default=ZERO)
        for cell in self.cells:
            cell.rounding = (cell.rounding if cell.lines else least) + _FLOAT_NOISE

    def _covered(self, measure: str) -> dict[date, Period]:
        """The day or month that the bill states for each day. A month counts only whole."""
        period, spans = self._evidence.period, {}
        is_monthly = "is_usd_monthly" if measure == "usd" else "are_tokens_monthly"
        rows = [row for row in self._evidence.coverage if row[f"has_{measure}"]]
        months = {Period.month_of(row["day"]) for row in rows if row[is_monthly]}
        for day in (row["day"] for row in rows):
            if (month := Period.month_of(day)) not in months:
                spans[day] = Period(day, day)
            elif month.first in period and month.last in period:
                spans[day] = month
        return spans

    def _left_out(self, measure: str) -> set[str | None]:
        """Models that the bill has, but never in this measure: that is unstated, not zero."""
        stated = {line["model"] for line in self._usage if line[measure] is not None}
        return set() if None in stated else {line["model"] for line in self._usage} - stated

    def _span(self, measure: str, day: date, model: str | None) -> Period | None:
        portion = self._portions.get(day) if measure == "tokens" and model else None
        is_outside = portion and (portion == "embeddings") != ("embed" in (model or ""))
        is_silent = model and model in self._silent[measure]
        return None if is_outside or is_silent else self.spans[measure].get(day)

    def _grain(self, span: Period, *measures: str) -> _Grain:
        if (span, measures) not in self._grains:
            lines = []
            for measure in measures:
                days = self._stated[measure]
                own = [line for day in span.days() for line in days.get(day, [])]
                lines += own or next(iter(days.values()), [])  # an idle day is like any other
            self._grains[span, measures] = _Grain(lines)
        return self._grains[span, measures]

    def _place(self, day: date, model: str | None, token_type: str | None) -> list[Cell]:
        """The cell that some usage belongs to, and its part if the bill states those tokens."""
        if (day, model, token_type) in self._places:
            return self._places[day, model, token_type]
        spans = {m: span for m in self.spans if (span := self._span(m, day, model))}
        span = max(spans.values(), key=lambda s: s.last - s.first, default=Period(day, day))
        key = self._grain(span, *spans).key(model, token_type)
        if token_type == "fees" and self._fees:
            key = (key[0] if all(line["model"] for line in self._fees) else None, "fees")
        is_compared = bool(spans) and self._evidence.has_logs(span)
        new = Cell(span, *key, is_compared, billed_usd=ZERO if "usd" in spans else None)
        place = [self._cells.setdefault((span, key, "usd" in spans), new)]
        if "tokens" in spans and token_type != "fees":
            span = spans["tokens"]
            key = self._grain(span, "tokens").key(model, token_type)
            if (span, key) not in self._parts:
                part = Cell(span, *key, self._evidence.has_logs(span), billed_tokens=0)
                self._parts[span, key] = part
                place[0].parts.append(part)
            place.append(self._parts[span, key])
        self._places[day, model, token_type] = place
        return place

    def _add_line(self, line: Row) -> None:
        span, period = Period(line["first_day"], line["last_day"]), self._evidence.period
        if span.first < span.last and not (span.first in period and span.last in period):
            return
        is_fee = line["unit"] in FEES
        if line["charge_type"] != "usage" or (is_fee and not self._logs_fees):
            self._set_aside(span, line, "other_charges")
        elif line["is_unmapped"]:
            is_logged = self._evidence.has_logs(span)
            self._set_aside(span, line, "unexplained" if is_logged else "uncovered")
        else:
            token_type = "fees" if is_fee else line["token_type"]
            cell, *parts = self._place(span.first, line["model"], token_type)
            if line["usd"] is not None and cell.billed_usd is not None:
                cell.billed_usd += line["usd"]
                cell.rounding += line["rounding_usd"]
                cell.lines.append(line)
            elif parts and line["tokens"] is not None:
                parts[0].billed_tokens += line["tokens"]
                parts[0].lines.append(line)
            else:
                self._set_aside(span, line, "uncovered")

    def _set_aside(self, span: Period, line: Row, cause: str) -> None:
        if line["usd"]:
            cell = Cell(span, line["model"], "aside", False, line["usd"], lines=[line])
            cell.causes[cause] = line["usd"]
            self._cells[cell] = cell

    def _add_log(self, row: Row) -> None:
        day, usage = row["day"], (row["model"], row["token_type"])
        place = self._place(day, *usage)
        for cell in place:
            cell.logged_usd += row["usd"]
            cell.logged_tokens += row["tokens"]
            cell.logs.append(row)
        for side, near in ((-1, "early"), (1, "late")):
            if row[f"{near}_tokens"] or row[f"{near}_usd"]:
                here, there = place[-1], self._place(day + side * DAY, *usage)[-1]
                if here is not there:
                    here.reach[side, False] += row[f"{near}_{here.measure}"]
                    there.reach[-side, True] += row[f"{near}_{there.measure}"]
