"""Dollars that the tokens don't account for: the rates that a bill implies."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from statistics import median

from ccost.periods import DAY, Period
from ccost.rates.terms import TOKEN_TYPES
from ccost.reconcile.cells import ZERO, Cell
from ccost.reconcile.evidence import Evidence
from ccost.reconcile.tokens import bounds, volume_cause

Range = tuple[Decimal, Decimal]
_STEADY_DAYS = 3


@dataclass
class Run:
    """Days on which the bill keeps one ratio to our rates, for each token type."""

    days: list[list[Cell]] = field(default_factory=list)
    ratios: dict[str | None, Range] = field(default_factory=dict)
    until: date | None = None  # None while it lasts
    follows_gap: bool = False  # the day before it was off too, in another way

    @property
    def since(self) -> date:
        return self.days[0][0].span.first

    @property
    def cells(self) -> list[Cell]:
        return [cell for day in self.days for cell in day]

    def take(self, day: list[Cell]) -> bool:
        """Add a day, if ratios remain that fit it and all before it."""
        ratios = dict(self.ratios)
        for cell in day:
            billed, slack = cell.billed_usd or ZERO, _slack(cell)
            if cell.expected > 0:
                low, high = (billed - slack) / cell.expected, (billed + slack) / cell.expected
                before = ratios.get(cell.token_type, (low, high))
                ratios[cell.token_type] = max(low, before[0]), min(high, before[1])
            elif billed > slack:
                return False
        if any(low > high for low, high in ratios.values()):
            return False
        self.days.append(day)
        self.ratios = ratios
        return True

    def is_steady(self) -> bool:
        """Without tokens, only a ratio that holds to the cent tells a price from a leak."""
        seen = defaultdict(list)
        for cell in self.cells:
            if cell.expected > 0:
                seen[cell.token_type].append((cell.billed_usd or 0) / cell.expected)
        ratios = {kind: median(values) for kind, values in seen.items()}
        telling = [day for day in self.days if any(abs(c.rest) > 3 * c.rounding for c in day)]
        holds = [
            all(
                abs((cell.billed_usd or 0) - cell.expected * ratios.get(cell.token_type, 0))
                <= cell.rounding + cell.expected / 1000
                for cell in day
            )
            for day in telling
        ]
        is_billed = any(cell.billed_usd for cell in self.cells)
        # A few days in the midst of a leak can agree by chance.
        needed = _STEADY_DAYS * (1 + self.follows_gap + bool(self.until))
        return is_billed and sum(holds) >= max(needed, 0.6 * len(holds))


def _slack(cell: Cell) -> Decimal:
    """How far a cell's dollars can be from their expected value, with the rates right."""
    if not cell.parts:
        return cell.rounding + max(sum(cell.reach[s, up] for s in (-1, 1)) for up in (True, False))
    slack = cell.rounding
    for part in cell.parts:  # a token gap was valued at the average of these rates
        rates = part.rates or [ZERO]
        slack += abs(part.gap) * (max(rates) - min(rates))
    return slack


def find_runs(cells: list[Cell]) -> list[Run]:
    """Cut one model's days that are off into as few runs as will fit."""
    days: dict[Period, list[Cell]] = defaultdict(list)
    for cell in cells:
        if cell.is_compared and cell.billed_usd is not None and not cell.is_unpriced:
            days[cell.span] += [cell] if cell.token_type != "fees" else []
    runs: list[Run] = []
    for span, day in days.items():
        if follows_gap := bool(runs and not runs[-1].until):
            if runs[-1].take(day):
                continue
            runs[-1].until = span.first - DAY
        is_off = any(abs(c.rest) > (_slack(c) if c.parts else c.rounding) for c in day)
        if is_off and (run := Run(follows_gap=follows_gap)).take(day):
            runs.append(run)
    later = [day for span, day in days.items() if runs and span.first >= runs[0].since and day]
    return (len(runs) > 1 and _by_side(later)) or runs


def _by_side(days: list[list[Cell]]) -> list[Run] | None:
    """One ratio for prompts and one for output, solved from dollars that don't tell them apart."""
    cells = [cell for day in days for cell in day]
    if len(cells) <= _STEADY_DAYS or any(c.token_type or not c.has_tokens for c in cells):
        return None
    points = []
    for cell in cells:
        output = sum((row["usd"] for row in cell.logs if row["token_type"] == "output"), ZERO)
        output += sum(sum(p.causes.values()) for p in cell.parts if p.token_type == "output")
        points.append((cell.expected - output, output, cell.billed_usd or ZERO))
    # Least squares, with x for prompts, y for output and z for the bill.
    xx, xy, xz, yy, yz = (
        sum((point[m] * point[n] for point in points), ZERO)
        for m, n in ((0, 0), (0, 1), (0, 2), (1, 1), (1, 2))
    )
    if (scale := xx * yy - xy * xy) <= xx * yy / 10**6:
        return None
    a, b = (xz * yy - yz * xy) / scale, (yz * xx - xz * xy) / scale
    slacks = [_slack(cell) for cell in cells]
    misses = (abs(a * x + b * y - z) for x, y, z in points)
    if min(a, b) <= 0 or any(miss > 2 * s for miss, s in zip(misses, slacks, strict=True)):
        return None
    da, db = (max(slacks) * (other / scale).sqrt() for other in (yy, xx))
    ratios: dict[str | None, Range] = dict.fromkeys(TOKEN_TYPES, (a - da, a + da))
    return [Run(days, ratios | {"output": (b - db, b + db)})]


def is_price(evidence: Evidence, run: Run) -> bool:
    if not all(cell.has_tokens for cell in run.cells if cell.logged_usd or cell.billed_usd):
        return run.is_steady()
    return not all(_is_mix(evidence, cell) for cell in run.cells) or run.is_steady()


def settle_rest(evidence: Evidence, cell: Cell, is_in_run: bool, is_logged: bool) -> None:
    """Give the last of a cell's dollars a cause."""
    if not (rest := cell.rest):
        return
    if not cell.is_compared:
        cell.causes["uncovered"] += rest
    elif cell.is_unpriced:
        cell.causes["unpriced"] += rest
    elif abs(rest) <= cell.rounding:
        cell.causes["rounding"] += rest
    elif is_in_run and cell.token_type != "fees":
        cell.causes["price"] += rest
    elif cell.has_tokens and _is_mix(evidence, cell):
        largest = max(cell.parts, key=lambda part: abs(part.gap))
        largest.causes[volume_cause(largest)] += rest
    elif cell.has_tokens and (cell.expected or cell.logs):
        cell.causes["price"] += rest
    else:  # dollars for a model with no logged call are unlogged, whatever their rate
        cell.causes["unexplained" if is_logged or rest < 0 else "unlogged"] += rest


def _is_mix(evidence: Evidence, cell: Cell) -> bool:
    """Whether the token gap, in some mix of tiers and types, accounts for the dollars."""
    ranges = [bounds(evidence, part) for part in cell.parts]
    low, high = (sum(pair[n] for pair in ranges) for n in (0, 1))
    return low - cell.rounding <= cell.gap <= high + cell.rounding
