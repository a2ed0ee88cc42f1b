"""The read side of bills: `billed`, `bill_coverage` and `bill_disagreements`."""

from ccost.ledger import Ledger
from ccost.rates.catalogue import load_catalogue

_CLOUDS = ("aws", "azure", "google")
_MAPPED = ("token_type", "service_tier", "charge_type")
_NAMES = (
    *("provider", "raw_model", "line_item", "model", "mapped_provider"),
    *(f"mapped_{name}" for name in _MAPPED),
)


def attach_bills(ledger: Ledger) -> None:
    """Create the temporary views that sql/bills/views.sql describes."""
    if "bills" in ledger.layers:
        return
    mappings = {mapping.line.lower(): mapping for mapping in ledger.config.bills.lines}
    names = ledger.rows("bills/names")
    for row in names:
        mapping = mappings.get((row["line_item"] or row["raw_model"] or "").lower())
        row |= {f"mapped_{name}": getattr(mapping, name, None) for name in _MAPPED}
        provider = (mapping and mapping.provider) or row["provider"]
        model = (mapping and mapping.model) or row["raw_model"]
        if model and row["line_item"] and provider in _CLOUDS and not (mapping and mapping.model):
            model = _listed(ledger, provider, model)
        known = ledger.prices.identify(provider, model) if model else (provider, None)
        row["mapped_provider"], row["model"] = known
    ledger.stage("bill_names", dict.fromkeys(_NAMES, "varchar"), names)
    ledger.run("bills/views")
    ledger.layers.add("bills")


def _listed(ledger: Ledger, provider: str, guess: str) -> str | None:
    """A name pieced together from a cloud's line is a model only if some price list has it."""
    priced = {ledger.prices.identify(price.provider, price.model) for price in ledger.config.prices}
    for name in (guess, f"{guess}-preview", f"{guess}-instruct"):
        model = ledger.prices.identify(provider, name)
        if model in priced or load_catalogue().find(provider, model.name):
            return name
    return None
