"""What a difference in tokens is worth, at our rates."""

from decimal import Decimal

from ccost.ledger import Row
from ccost.rates.names import STANDARD, tier_name
from ccost.rates.terms import TOKEN_TYPES, Meter
from ccost.reconcile.cells import ZERO, Cell
from ccost.reconcile.evidence import Evidence

_TIERS = (STANDARD, "batch", "flex", "priority")
_FINEST = Decimal("1e-18")


def value_tokens(evidence: Evidence, cells: list[Cell]) -> None:
    """Give one model's parts their causes, which sum to the bill's tokens less the logged ones."""
    readings = {
        cell: [_readings(evidence, cell, part) for part in cell.parts]
        for cell in cells
        if any(part.gap for part in cell.parts)
        or (cell.parts and cell.is_compared and abs(cell.rest) > cell.rounding)
    }
    fits = {cell: _fitting(cell, parts) for cell, parts in readings.items()}
    doubtful = [name for cell, name in fits.items() if name != "usual" and cell.is_compared]
    # Another tier explains a gap only if it does so throughout: once may be chance.
    trusts_tiers = doubtful.count(None) <= len(doubtful) / 5
    for cell, parts in readings.items():
        name = fits[cell] if trusts_tiers or fits[cell] in ("stated", "logged") else None
        for part, values in zip(cell.parts, parts, strict=True):
            if values:
                _split(evidence, part, values.get(name or "usual", values["usual"]))


def bounds(evidence: Evidence, part: Cell) -> tuple[Decimal, Decimal]:
    """The least and the most that a part's token gap can be worth, under any tier."""
    rates = [*_other_rates(evidence, part).values(), *(r for x in part.logs for r in x["rates"])]
    values = [part.gap * rate for rate in rates] or [sum(part.causes.values(), ZERO)]
    return min(values), max(values)


def volume_cause(part: Cell) -> str:
    if not part.is_compared:
        return "uncovered"
    return "unlogged" if part.left > 0 else "overlogged" if part.left < 0 else "timing"


def _readings(evidence: Evidence, cell: Cell, part: Cell) -> dict[str, Decimal]:
    """What the gap is worth under each reading of the bill. Empty if there is no rate at all."""
    values = {name: part.gap * rate for name, rate in _other_rates(evidence, part).items()}
    if part.logged_tokens and not part.is_unpriced:
        values["logged"] = part.gap * _per_token(part.logged_usd, part.logged_tokens)
    rates = [_stated_rate(evidence, part, line) for line in part.lines]
    if None not in rates and not part.is_unpriced:
        stated = sum(x["tokens"] * rate for x, rate in zip(part.lines, rates, strict=True))
        values["stated"] = stated - part.logged_usd
    order = ("stated", "logged") if _states_terms(part) else ("logged", "stated")
    usual = next((values[name] for name in order if name in values), None)
    billed_tokens = sum(other.billed_tokens or 0 for other in cell.parts)
    if usual is None and cell.billed_usd is not None and billed_tokens:
        usual = part.gap * _per_token(cell.billed_usd, billed_tokens)  # the bill's own rate
    return {} if usual is None else {"usual": usual, **values}


def _fitting(cell: Cell, parts: list[dict[str, Decimal]]) -> str | None:
    """The first reading under which the bill's tokens come to its dollars."""
    if cell.billed_usd is None:
        return "usual"
    for name in dict.fromkeys(name for values in parts for name in values):
        total = sum(values.get(name, values["usual"]) for values in parts if values)
        if abs(cell.rest - total) <= cell.rounding:
            return name
    return None


def _split(evidence: Evidence, part: Cell, value: Decimal) -> None:
    if part.is_compared and part.logged_tokens and not part.is_unpriced:
        low, high = bounds(evidence, part)
        usual = part.gap * _per_token(part.logged_usd, part.logged_tokens)
        if not min(low, usual) <= value <= max(high, usual):
            # Not a matter of volume: the bill puts logged calls in another tier or region.
            part.causes["unexplained"], value = value - usual, usual
    if part.is_compared and part.in_flight and part.left:
        moved = part.in_flight * _per_token(*_basis(part, value))
        part.causes["timing"], value = moved, value - moved
    part.causes[volume_cause(part)] += value


def _basis(part: Cell, value: Decimal) -> tuple[Decimal, int]:
    return (value, int(part.gap)) if part.gap else (part.logged_usd, part.logged_tokens or 1)


def _per_token(usd: Decimal, tokens: int) -> Decimal:
    return (usd / tokens).quantize(_FINEST)


def _states_terms(part: Cell) -> bool:
    """Whether the bill says more about the rate than the logged calls' average does."""
    billed = {tier_name(line["service_tier"]) for line in part.lines if line["service_tier"]}
    logged = {tier_name(row["service_tier"]) for row in part.logs}
    is_special = any(line["prompt_above"] or line["unit"] for line in part.lines)
    return is_special or bool(billed and billed | logged != {STANDARD})


def _stated_rate(evidence: Evidence, part: Cell, line: Row) -> Decimal | None:
    is_known = evidence.ledger.prices.identify(evidence.provider, line["raw_model"]).name
    name = line["raw_model"] if is_known == line["model"] else line["model"]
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
    for tier in (sorted(stated) or _TIERS) if part.model and part.gap else ():
        meter = Meter(evidence.provider, part.model, tier, None, evidence.account)
        for number, rate in enumerate(evidence.rates(meter, part.span)):
            if part.token_type in rate.usd:
                rates[f"{tier} {number}"] = rate.usd[part.token_type]
            elif not part.token_type:
                rates |= {f"{tier} {number} {t}": rate.usd[t] for t in TOKEN_TYPES if t in rate.usd}
    return rates
