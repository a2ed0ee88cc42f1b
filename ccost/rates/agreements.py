"""The user's own prices and discounts, laid over list prices."""

from datetime import datetime
from fractions import Fraction

from ccost.config.prices import Agreement, Discount, Price
from ccost.rates.list_prices import Amounts, ListPrices, Quote
from ccost.rates.names import GLOBAL, STANDARD
from ccost.rates.terms import FEES, TOKEN_SUBSETS, TOKEN_TYPES


def discounted(quote: Quote, discount: Discount | None) -> Quote:
    if not (discount and quote.usd):
        return quote
    share = 1 - Fraction(discount.percent) / 100
    note = f"less {discount.percent:f}%: {_label('discounts', discount)}"
    return Quote({unit: rate * share for unit, rate in quote.usd.items()}, (*quote.sources, note))


def overridden(
    price: Price,
    discount: Discount | None,
    model: ListPrices,
    at: datetime,
    above: int,
    tier: str,
    region: str,
) -> Quote:
    """What `price` leaves out keeps the catalogue's ratio to what it gives."""
    label = _label("prices", price)
    given = {unit: Fraction(rate) for unit, rate in price.rates().items()}
    fees = {unit: given.pop(unit) for unit in FEES if unit in given}
    listed = model.quote(at, above, tier, region)
    fallback = discounted(listed, discount)
    if price.free or {"input", "output"} & set(given):
        fallback = Quote({u: rate for u, rate in fallback.usd.items() if u in FEES}, ())
    if price.free:
        zeroes = dict.fromkeys((*TOKEN_TYPES, *TOKEN_SUBSETS), Fraction(0))
        return Quote(zeroes | fallback.usd | fees, (f"free: {label}",))

    own_tier, own_region = price.terms()
    own = Quote(given, (label,))
    if own_region == GLOBAL:
        own = model.in_region(own, region) if given else own
    if tier != own_tier:
        own = Quote({}, (f"no rate is known for the service tier {tier}",))
    # Where the catalogue lacks the entry's own tier or region, its standard ratios serve.
    for ratio_tier, ratio_region in ((own_tier, own_region), (STANDARD, GLOBAL)):
        base = model.quote(at, -1, ratio_tier, ratio_region).usd
        if base:
            wanted_tier = ratio_tier if tier == own_tier else tier
            wanted_region = region if own_region == GLOBAL else ratio_region
            listed = model.quote(at, above, wanted_tier, wanted_region)
            break
    scaled = _scaled(given, base, listed.usd)
    usd = fallback.usd | own.usd | scaled
    if not usd and (given or not fees):
        return own
    sources = [label] if scaled else [*(own.sources if own.usd else [label])]
    if scaled and scaled != given:
        sources += [f"other rates in the ratios of {listed.sources[0]}", *listed.sources[1:]]
    return model.completed(Quote(usd | fees, (*sources, *(fallback.usd and fallback.sources))))


def _scaled(given: Amounts, base: Amounts, listed: Amounts) -> Amounts:
    usd = {}
    for unit, rate in listed.items():
        parent = unit.rpartition("_")[0] if unit in TOKEN_SUBSETS else unit
        anchors = (name for name in (unit, parent, "input", "output") if name in given)
        anchor = next(anchors, "")
        if base.get(anchor) and unit not in FEES:
            usd[unit] = given[anchor] * rate / base[anchor]
    return usd


def _label(table: str, entry: Agreement) -> str:
    dates = {"from": entry.start, "until": entry.until}
    when = "".join(f" {key} {day.isoformat()}" for key, day in dates.items() if day)
    return f"your [[{table}]]{when}"
