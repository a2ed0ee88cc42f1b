"""What a difference in tokens is worth, at our rates."""

from collections import Counter
from decimal import Decimal

from ccost.ledger import Row
from ccost.rates.names import STANDARD, tier_name
from ccost.rates.terms import TOKEN_TYPES, Meter
from ccost.reconcile.cells import ZERO, Cell
from ccost.reconcile.evidence import Evidence

# What a part's token gap is worth, under each way of reading the bill:
#   usual    the one to take when the bill's dollars don't choose
#   logged   at the rate of the logged calls in the model's main tier
#   mixed    at the average rate of all logged calls
#   stated   the bill's tokens, in the tiers and regions that it names, less the logged dollars
#   batch 0  and so on: at each rate that the model has that day
Readings = dict[str, Decimal]
TERMS = ("service_tier", "region", "account", "unit", "prompt_above")
_TIERS = (STANDARD, "batch", "flex", "priority")
_FINEST = Decimal("1e-18")


def value_tokens(evidence: Evidence, cells: list[Cell]) -> None:
    """Give one model's parts their causes, which sum to the bill's tokens less the logged ones."""
    tiers: Counter[str | None] = Counter()
    for row in (row for cell in cells for row in cell.logs):
        tiers[row["service_tier"]] += row["tokens"]
    main_tier = tier_name(max(tiers, key=tiers.__getitem__, default=None))
    readings = {
        cell: [_readings(evidence, cell, part, main_tier) for part in cell.parts]
        for cell in cells
        if any(part.gap or part.in_flight for part in cell.parts)
        or (cell.parts and abs(cell.rest) > cell.rounding)
    }
    fits = {cell: _fitting(cell, parts) for cell, parts in readings.items()}
    # Another tier explains the gap only if it does so on most days: once may be chance.
    doubtful = [names for c, names in fits.items() if c.is_compared and "usual" not in names]
    votes = Counter(name for names in doubtful for name in names)
    common = [name for name, count in votes.most_common(1) if count > 0.6 * len(doubtful)]
    for cell, parts in readings.items():
        name = next((n for n in (*common, "usual", "stated", "logged") if n in fits[cell]), None)
        for part, values in zip(cell.parts, parts, strict=True):
            if values:
                _split(evidence, part, values.get(name or [*common, "usual"][0], values["usual"]))


def bounds(evidence: Evidence, part: Cell) -> tuple[Decimal, Decimal]:
    """The least and the most that a part's token gap can be worth, under any tier."""
    rates = [*_other_rates(evidence, part).values(), *part.rates]
    if not rates:
        return (sum(part.causes.values(), ZERO),) * 2
    ends = [sorted([n * min(rates), n * max(rates)]) for n in (part.left, part.in_flight)]
    return ends[0][0] + ends[1][0], ends[0][1] + ends[1][1]


def volume_cause(part: Cell) -> str:
    if not part.is_compared:
        return "uncovered"
    return "unlogged" if part.left > 0 else "overlogged" if part.left < 0 else "timing"


def _readings(evidence: Evidence, cell: Cell, part: Cell, main_tier: str) -> Readings:
    """Empty if there is no rate at all."""
    rates = _other_rates(evidence, part)
    logs = [] if part.is_unpriced else part.logs
    if logs:
        rates["mixed"] = _average(logs)
    if main := [row for row in logs if tier_name(row["service_tier"]) == main_tier]:
        rates["logged"] = _average(main)
    names = ("logged", f"{main_tier} 0", "mixed") if part.billed_tokens else ("mixed",)
    usual = next((rates[name] for name in names if name in rates), None)
    billed_tokens = sum(other.billed_tokens or 0 for other in cell.parts)
    if usual is None and cell.billed_usd is not None and billed_tokens:
        usual = (cell.billed_usd / billed_tokens).quantize(_FINEST)  # the bill's own rate
    values = {
        name: part.in_flight * usual + part.left * rate
        for name, rate in (rates | {"usual": usual}).items()
        if usual is not None and rate is not None
    }
    stated = [_stated_rate(evidence, part, line) for line in part.lines]
    has_terms = any(line[term] for line in part.lines for term in TERMS)
    if has_terms and None not in stated and not part.is_unpriced:
        billed = sum(line["tokens"] * rate for line, rate in zip(part.lines, stated, strict=True))
        values["stated"] = billed - part.logged_usd
        if _is_special(part) or "usual" not in values:
            values["usual"] = values["stated"]
    return values


def _fitting(cell: Cell, parts: list[Readings]) -> list[str]:
    """The readings under which the bill's tokens come to its dollars."""
    return [
        name
        for name in dict.fromkeys(name for values in parts for name in values)
        if cell.billed_usd is None
        or abs(cell.rest - sum(values.get(name, values["usual"]) for values in parts if values))
        <= cell.rounding
    ]


def _split(evidence: Evidence, part: Cell, value: Decimal) -> None:
    if part.is_compared and part.logs and not part.is_unpriced:
        low, high = bounds(evidence, part)
        plain = part.gap * _average(part.logs)
        if (
            value != plain
            and not low <= value <= high
            and any(x[t] for x in part.lines for t in TERMS)
        ):
            # Not a matter of volume: the bill puts logged calls in another tier or region.
            part.causes["unexplained"], value = value - plain, plain
        if part.in_flight and part.left:
            part.causes["timing"] = part.in_flight * _average(part.logs)
            value -= part.causes["timing"]
    part.causes[volume_cause(part)] += value


def _average(logs: list[Row]) -> Decimal:
    usd, tokens = sum((row["usd"] for row in logs), ZERO), sum(row["tokens"] for row in logs)
    return Decimal(usd / tokens).quantize(_FINEST)


def _is_special(part: Cell) -> bool:
    """Whether the bill says more about the rate than the logged calls' average does."""
    billed = {tier_name(line["service_tier"]) for line in part.lines if line["service_tier"]}
    logged = {tier_name(row["service_tier"]) for row in part.logs}
    has_own_rate = any(line["prompt_above"] or line["unit"] for line in part.lines)
    return has_own_rate or not logged or bool(billed and billed | logged != {STANDARD})


def _stated_rate(evidence: Evidence, part: Cell, line: Row) -> Decimal | None:
    as_written = evidence.ledger.prices.identify(evidence.provider, line["raw_model"]).name
    name = line["raw_model"] if as_written == line["model"] else line["model"]
    meter = Meter(evidence.provider, name, line["service_tier"], line["region"], line["account"])
    prompt = (line["prompt_above"] or -1) + 1
    for rate in evidence.rates(meter, part.span) if name else []:
        if rate.prompt_upto is None or prompt <= rate.prompt_upto:
            return rate.usd.get(line["unit"] or line["token_type"])
    return None


def _other_rates(evidence: Evidence, part: Cell) -> dict[str, Decimal]:
    """Every rate at which the model sells this token type, in the tiers that the bill allows."""
    stated = {tier_name(line["service_tier"]) for line in part.lines if line["service_tier"]}
    rates: dict[str, Decimal] = {}
    for tier in (sorted(stated) or _TIERS) if part.model and (part.gap or part.left) else ():
        meter = Meter(evidence.provider, part.model, tier, None, evidence.account)
        for number, rate in enumerate(evidence.rates(meter, part.span)):
            if part.token_type in rate.usd:
                rates[f"{tier} {number}"] = rate.usd[part.token_type]
            elif not part.token_type:
                rates |= {f"{tier} {number} {t}": rate.usd[t] for t in TOKEN_TYPES if t in rate.usd}
    return rates
