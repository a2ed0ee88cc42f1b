"""The user's own prices and discounts, laid over list prices."""

from datetime import datetime
from fractions import Fraction

from ccost.config.prices import Agreement, Discount, Price
from ccost.rates.list_prices import Amounts, ListPrices, Quote
from ccost.rates.names import STANDARD, home_region
from ccost.rates.terms import FEES, TOKEN_SUBSETS, TOKEN_TYPES

OWN_PRICE = "your [[prices]]"


def discounted(quote: Quote, discount: Discount | None) -> Quote:
    if not (discount and quote.usd):
        return quote
    share = 1 - Fraction(discount.percent) / 100
    note = f"less {discount.percent:f}%: your [[discounts]]{_dates(discount)}"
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
    label = OWN_PRICE + _dates(price)
    given = {unit: Fraction(rate) for unit, rate in price.rates().items()}
    fees = {unit: given.pop(unit) for unit in FEES if unit in given}
    listed = model.quote(at, above, tier, region)
    untouched = discounted(listed, discount)
    own_tier, own_region = price.terms()
    home = home_region(model.model.provider)
    base = model.quote(at, -1, own_tier, own_region)
    if not base.usd:  # a tier or region that the catalogue lacks takes its standard ratios
        base = model.quote(at, -1, STANDARD, home)
        listed = model.quote(
            at,
            above,
            STANDARD if tier == own_tier else tier,
            region if own_region == home else home,
        )
    if price.free or {"input", "output"} & set(given):
        kept = discounted(listed, discount).usd
        untouched = Quote({fee: kept[fee] for fee in FEES if fee in kept}, ())

    if price.free:
        own = Quote(dict.fromkeys((*TOKEN_TYPES, *TOKEN_SUBSETS), Fraction(0)), (f"free: {label}",))
    elif base.usd and listed.usd:
        own = Quote(_scaled(given, base.usd, listed.usd), (label,))
        if own.usd != given:
            own = Quote(own.usd, (label, f"the rest in the ratios of {'; '.join(listed.sources)}"))
    elif tier != own_tier:
        return Quote({}, (f"no rate is known for the service tier {tier}",))
    else:
        own = model.in_region(Quote(given, (label,)), region if own_region == home else home)
        if given and not own.usd:
            return own
    sources = (*own.sources, *(untouched.sources if untouched.usd else ()))
    return model.completed(Quote(untouched.usd | own.usd | fees, sources))


def _scaled(given: Amounts, base: Amounts, listed: Amounts) -> Amounts:
    """`given` is to `base` what the result is to `listed`."""
    usd = {}
    for unit, rate in listed.items():
        parent = unit.rpartition("_")[0] if unit in TOKEN_SUBSETS else unit
        anchors = [name for name in (unit, parent, "input", "output") if name in given]
        if anchors and base.get(anchors[0]) and unit not in FEES:
            usd[unit] = given[anchors[0]] * rate / base[anchors[0]]
    for unit in given.keys() - usd.keys():  # the catalogue has no rate to compare it with
        side = "output" if unit.startswith("output") and base.get("output") else "input"
        usd[unit] = given[unit] * (listed[side] / base[side] if base.get(side) else 1)
    return usd


def _dates(entry: Agreement) -> str:
    dates = {"from": entry.start, "until": entry.until}
    return "".join(f" {key} {day.isoformat()}" for key, day in dates.items() if day)
