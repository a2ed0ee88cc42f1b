"""The same tokens at another model's rates."""

from collections.abc import Sequence
from typing import NamedTuple

from ccost import words
from ccost.errors import CcostError
from ccost.ledger import Ledger, Row
from ccost.rates.lookup import near_names, rates_on
from ccost.rates.terms import Meter
from ccost.reports import dimensions
from ccost.reports.relations import define_view
from ccost.usage.rates import stage_rates


class Swap(NamedTuple):
    text: str
    calls: dimensions.Filters
    model: str


def read_swap(text: str) -> Swap:
    selector, mark, model = f":{text}".rpartition(":model=")
    if not (mark and model.strip()):
        raise CcostError(
            f"{text!r} is not a what-if. Write it like step=classify:model=claude-haiku-4-5, or "
            "model=claude-haiku-4-5 for every call."
        )
    filters = dimensions.read_filters(selector[1:].split(",") if selector[1:] else None)
    return Swap(text, filters, model.strip())


def add_what_if(ledger: Ledger, swaps: Sequence[Swap]) -> None:
    """A call takes the first swap that matches it."""
    whens = " ".join(
        f"when {dimensions.condition(ledger, swap.calls)} then {n}" for n, swap in enumerate(swaps)
    )
    define_view(ledger, "swappable", f"select *, case {whens} end as swap_number from spent")
    used = ledger.rows("reports/what_if_meters")
    for n, swap in enumerate(swaps):
        if not any(meter["swap"] == n for meter in used):
            raise CcostError(
                f"The what-if {swap.text!r} matches no call in this report. To see the names in "
                f"use, run `ccost report --by {','.join(swap.calls) or 'model'}`."
            )
    others = [meter | _priced_meter(ledger, meter, swaps[meter["swap"]].model) for meter in used]
    stage_rates(ledger, [*ledger.rows("usage/meters"), *others])
    ledger.run("reports/what_if")


def _priced_meter(ledger: Ledger, used: Row, model: str) -> Row:
    """At the same provider if it sells the model. Else at the maker, where no account is known."""
    same = Meter(used["provider"], model, used["service_tier"], used["region"], used["account"])
    for meter in (same, Meter(None, model, used["service_tier"]), Meter(None, model)):
        rates = rates_on(ledger.prices, meter, used["last_day"])
        if any(usd is not None for rate in rates for usd in rate.usd.values()):
            return meter._asdict()
    named = ledger.prices.identify(None, model)
    near = [name for name in near_names(named) if name != named.name]
    raise CcostError(
        f"{model!r} has no rate on {used['last_day']}."
        + (f" Did you mean {' or '.join(near)}?" if near else "")
        + " Write it as PROVIDER/MODEL, or add a [[prices]] entry: see `ccost prices MODEL`."
    )


def what_if_notes(total: Row) -> list[str]:
    notes = [
        f"An estimate: the tokens of {words.plural(total['what_if_calls'], 'call')} at the other "
        "model's rates. That model will use more or fewer tokens, and may resolve fewer cases."
    ]
    if unpriced := total["what_if_unpriced_calls"]:
        notes.append(
            f"The estimate is too low: {words.plural(unpriced, 'call')} used something for which "
            "the other model had no rate. See `ccost prices MODEL --date DAY`."
        )
    return notes
