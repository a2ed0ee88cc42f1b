"""An audit in words: what matters most, and what to do about each fault."""

from collections.abc import Iterator
from decimal import Decimal

from ccost import words
from ccost.config.context import ContextBudgets
from ccost.findings import Finding
from ccost.ledger import Row

HEADLINE_SHARE = Decimal("0.1")  # below it, most of the spend has no layer data
ADVICE = {
    "system": "Shorten the system prompt, or retrieve its rarely used parts.",
    "tools": "Offer fewer tools on each call, or shorten their schemas.",
    "working_memory": "Shrink tool output, and compact older turns.",
    "retrieval": "Retrieve fewer or shorter passages, and drop stale ones.",
    "hard": "Compact at the soft threshold, and hold retrieval at the hard one.",
}


def _title(layer: str) -> str:
    return layer.replace("_", " ").capitalize()


def headline(total: Row, layers: list[Row]) -> str:
    if not total["sized_calls"]:
        return "No logged prompts to audit. Check --period, or load a log with `ccost ingest FILE`."
    dearest = max(layers, key=lambda layer: layer["usd"], default=None)
    if not dearest or (dearest["share"] or 0) < HEADLINE_SHARE:
        return (
            f"The median prompt is {total['median_tokens']:,} tokens, and the largest "
            f"{total['peak_tokens']:,}."
        )
    text = (
        f"{_title(dearest['layer'])} is {words.percent(dearest['share'], 0)} of your input spend: "
        f"{words.usd(dearest['usd'])} of {words.usd(total['input_usd'])}."
    )
    if dearest["dearest_journey"] is None:
        return text
    return (
        f"{text} The journey {words.text(dearest['dearest_journey'])} spends "
        f"{words.usd(dearest['dearest_journey_usd'])} on it, at "
        f"{dearest['dearest_journey_tokens']:,} tokens a call."
    )


def findings(total: Row, layers: list[Row]) -> list[Finding]:
    return [
        Finding(kind="context", usd=usd, message=message, details={"check": check})
        for check, usd, message in _faults(total, layers)
    ]


def _faults(total: Row, layers: list[Row]) -> Iterator[tuple[str, Decimal | None, str]]:
    for layer in layers:
        if calls := layer["calls_over"]:
            journey, usd = layer["most_over_journey"], layer["above_cap_usd"]
            where = "" if journey is None else f", most often in {words.text(journey)}"
            cost = f" The excess cost {words.usd(usd)}." if usd else ""  # zero if it is unpriced
            text = (
                f"{_title(layer['layer'])} was above its cap on {words.plural(calls, 'call')}"
                f"{where}.{cost} {ADVICE[layer['layer']]}"
            )
            yield "cap", usd or None, text
    if calls := total["over_hard"]:
        text = (
            f"{words.plural(calls, 'call')} went above the hard threshold, and "
            f"{total['over_budget']:,} above the whole budget. {ADVICE['hard']}"
        )
        yield "hard_threshold", None, text
    if conversations := total["never_compacted"]:
        text = (
            f"{words.plural(conversations, 'conversation')} crossed the soft threshold and never "
            f"compacted; the largest is {words.text(total['largest_uncompacted'])}. "
            "Summarise older turns at that point."
        )
        yield "never_compacted", None, text
    if calls := total["retrieval_past_hard"]:
        text = (
            f"Retrieval grew on {words.plural(calls, 'call')} above the hard threshold. "
            "Fetch nothing new there until the conversation is compacted."
        )
        yield "retrieval_past_hard", None, text
    for layer in layers:
        if changes := layer["changes"]:
            usd = layer["lost_cache_usd"]
            cost = "" if usd is None else f", and the lost cache cost about {words.usd(usd)}"
            text = (
                f"The {layer['layer']} layer should be stable, but changed size "
                f"{words.plural(changes, 'time')} within conversations{cost}. "
                "Move what varies to the end of the prompt."
            )
            yield "unstable_layer", usd, text


def unused_names(budgets: ContextBudgets | None, limits: list[Row]) -> list[Finding]:
    """A misspelt journey or step would otherwise pass for a budget that is being kept."""
    named = {"journey": budgets.journeys, "step": budgets.steps} if budgets else {}
    return [
        Finding(
            kind="context",
            message=f"The budget names the {label} {name!r}, which no logged call has. "
            "Check its spelling.",
            details={"check": "unused_name"},
        )
        for label, names in named.items()
        for name in sorted(names.keys() - {row[label] for row in limits})
    ]
