"""Each fault as one finding: what happened, and what to do next."""

from collections import Counter
from datetime import date
from decimal import Decimal
from typing import Any

from ccost import words
from ccost.findings import Finding
from ccost.rates.entries import toml_entry, toml_value
from ccost.rates.terms import TOKEN_TYPES, Meter
from ccost.reconcile import fixes
from ccost.reconcile.cells import ZERO, Cell, probes
from ccost.reconcile.compare import Comparison
from ccost.reconcile.culprits import changed_step, holder, is_growing
from ccost.reconcile.faults import Fault
from ccost.reconcile.tokens import TERMS

_MOST_ENTRIES = 3
_NEXT = {
    "unlogged": "Look for a new code path around the instrumented client.",
    "overlogged": "Look for calls logged twice under different ids, or billed to another account.",
}
_TOKEN_EXPORTS = {
    "anthropic": "the Console's usage CSV (or run `ccost pull anthropic`)",
    "openai": "the dashboard's usage CSV, by model (or run `ccost pull openai`)",
}


def diagnose(comparison: Comparison, faults: list[Fault]) -> list[Finding]:
    prices = [fault for fault in faults if fault.kind == "price"]
    discount = _discount(comparison, prices)
    return [
        *_timezone(comparison),
        *([discount] if discount else [_price(comparison, fault) for fault in prices]),
        *(_gap(comparison, fault) for fault in faults if fault.kind != "price"),
        *_unvalued(comparison),
    ]


def _finding(comparison: Comparison, message: str, details: dict[str, Any], **rest: Any) -> Finding:
    evidence = comparison.evidence
    if evidence.account:
        message = f"Account {words.text(evidence.account)}: {message}"
        details = {"account": evidence.account, **details}
    return Finding(provider=evidence.provider, message=message, details=details, **rest)


def _of_fault(
    comparison: Comparison, fault: Fault, message: str, details: dict[str, Any], **rest: Any
) -> Finding:
    fields = {"kind": fault.kind, "model": fault.model, "since": fault.since, "usd": fault.usd}
    return _finding(comparison, message, {"last_day": fault.span.last, **details}, **fields | rest)


def _name(comparison: Comparison, model: str | None) -> str:
    return words.text(model or comparison.evidence.provider)


def _when(fault: Fault) -> str:
    if len(fault.bad) == 1:
        return f"{'On' if fault.since == fault.span.last else 'In'} {fault.bad[0]}"
    if fault.bad[-1] == list(fault.shares)[-1]:
        return f"Since {fault.since}"
    return f"From {fault.since} to {fault.span.last}"


def _timezone(comparison: Comparison) -> list[Finding]:
    moved: Counter[date] = Counter()
    for cell in comparison.cells if comparison.zone else []:
        moved[cell.span.first] += cell.logged_usd - cell.shown_usd  # type: ignore[assignment]
    if not (days := sorted(day for day in moved if moved[day])):
        return []
    provider, zone = comparison.evidence.provider, str(comparison.zone)
    offset = f"{comparison.evidence.log_ends[1]:%z}"
    message = (
        f"The logs fit {words.text(provider)}'s bill when days are cut at UTC{offset[:3]}:"
        f"{offset[3:]}, not in {comparison.evidence.ledger.prices.timezone(provider)}: "
        f"{words.plural(len(days), 'day')} differ for that reason. If the logs have local times "
        "with no offset, log UTC. Otherwise set the billing timezone in ccost.toml:"
    )
    key = provider if provider.isascii() and provider.isalnum() else toml_value(provider)
    fix = f'[providers.{key}]\ntimezone = "{zone}"'
    usd = sum(moved.values(), ZERO)
    details = {"timezone": zone, "last_day": days[-1]}
    return [_finding(comparison, message, details, kind="timing", since=days[0], usd=usd, fix=fix)]


def _discount(comparison: Comparison, faults: list[Fault]) -> Finding | None:
    """One share off every model from one day is one fault."""
    evidence, config = comparison.evidence, comparison.evidence.ledger.config
    runs = [run for fault in faults for run in comparison.runs[fault.model]]
    is_wide = len(faults) > 1 or (faults and not faults[0].model)
    if not is_wide or len(runs) != len(faults) or not (common := fixes.common_ratio(runs)):
        return None
    run, ratio = min(runs, key=lambda run: run.since), fixes.roundest(*common)
    for cell in comparison.cells:
        if cell.is_compared and run.since <= cell.span.first <= (run.until or date.max):
            slack = (
                cell.rounding
                + cell.expected / 200
                + (0 if cell.parts else sum(cell.reach.values()))
            )
            if cell.billed_usd is not None and abs(cell.billed_usd - cell.expected * ratio) > slack:
                return None
    book = evidence.ledger.prices
    agreed = {book.identify(x.provider, x.model).provider for x in config.prices + config.discounts}
    if not 0 < ratio < 1 or evidence.provider in agreed or len({run.until for run in runs}) > 1:
        return None
    first, percent = min(faults, key=lambda fault: fault.since), (100 - ratio * 100).normalize()
    usd = sum((fault.usd for fault in faults), ZERO)
    fix = fixes.entry(evidence, "discounts", None, run, percent=percent)
    message = (
        f"{_when(first)}, {_name(comparison, None)} bills {percent:f}% less than list prices: "
        f"{words.signed_usd(usd)}. If that is your discount, add this to ccost.toml:"
    )
    details = {"percent": percent, "models": [fault.model for fault in faults if fault.model]}
    return _of_fault(comparison, first, message, details, model=None, usd=usd, fix=fix)


def _price(comparison: Comparison, fault: Fault) -> Finding:
    evidence, runs = comparison.evidence, comparison.runs[fault.model]

    opening = f"{_when(fault)}, {_name(comparison, fault.model)} is billed at"
    has_tokens = all(cell.has_tokens for cell in fault.cells)
    entries, ours, implied = [], {}, {}
    for run in runs if fault.model and len(runs) <= _MOST_ENTRIES else []:
        ours = fixes.our_rates(evidence, fault.model or "", run)
        implied = fixes.implied_rates(ours, run)
        rates = implied if any(run_cell.billed_usd for run_cell in run.cells) else {}
        entry = fixes.entry(evidence, "prices", fault.model, run, **rates)
        entries.append(entry if rates else f"{entry}\nfree = true")
    changed = [kind for kind in ours if implied[kind] != ours[kind]]
    if not changed or min(implied.values()) < 0:
        ours_usd = sum((cell.expected for cell in fault.cells), ZERO)
        message = (
            f"{opening} {words.usd(ours_usd + fault.usd)} for tokens that cost "
            f"{words.usd(ours_usd)} at our rates. No one set of rates fits: compare a cost export "
            "by model and token type with `ccost prices`."
        )
        return _of_fault(comparison, fault, message, {})
    fix = "\n\n".join(entries)
    kinds = [kind for kind in changed if kind in ("input", "output")] or changed
    message = f"{opening} {fixes.rate_words(ours, implied, kinds)}: {words.signed_usd(fault.usd)}."
    if not has_tokens:
        message += " The bill has no tokens, but its ratio to the logs is steady."
    if fault.bad[0].first < fault.bad[0].last:
        message += " A monthly bill shows only the average, not the day of a change."
    batch = Meter(evidence.provider, fault.model, "batch", account=evidence.account)
    rate = evidence.rates(batch, fault.bad[-1])[0].usd.get(kinds[0], ZERO)
    if rate and rate * fixes.MILLION == implied[kinds[0]]:
        message += " That is the batch rate: if these are batch calls, log their service_tier."
    message += f" If that is your price, {fixes.advice(evidence, fix)}"
    return _of_fault(comparison, fault, message, {"rates": implied, "our_rates": ours}, fix=fix)


def _gap(comparison: Comparison, fault: Fault) -> Finding:
    """Unlogged, overlogged or unexplained dollars."""
    evidence, name, first = comparison.evidence, _name(comparison, fault.model), fault.cells[0]
    when, amount = _when(fault), words.usd(abs(fault.usd))
    if first.token_type == "aside":
        items = sorted({cell.lines[0]["line_item"] for cell in fault.cells})
        message = (
            f"{when}, {amount} is on {words.plural(len(items), 'line')} of the bill that ccost "
            f"cannot match to a model, such as {words.text(items[0])}. Map each in ccost.toml:"
        )
        blank = '# model =  # or: charge_type = "service", if no log can show it'
        fix = "\n\n".join(f"{toml_entry('bills.lines', {'line': x})}\n{blank}" for x in items)
        return _of_fault(comparison, fault, message, {"lines": items}, fix=fix)
    if fault.kind == "unexplained" and first.measure == "tokens":
        terms = sorted({f"{k} {x[k]}" for c in fault.cells for x in c.lines for k in TERMS if x[k]})
        message = (
            f"{when}, the bill has {name} tokens on other terms ({words.text(', '.join(terms))}) "
            f"than the logs do: {words.signed_usd(fault.usd)}. The rates are right. Log each "
            "call's service_tier, region and account, and the provider's whole usage block."
        )
        return _of_fault(comparison, fault, message, {"billed_terms": terms})

    volumes = [
        cell
        for cell in probes(comparison.cells)
        if (cell.model, cell.measure) == (fault.model, first.measure)
        and cell.span.first in fault.span
    ]
    types = [t for t in (*TOKEN_TYPES, "fees") if any(c.token_type == t for c in fault.cells)]
    shares = list(fault.shares.values())
    details: dict[str, Any] = {"token_types": types, "is_growing": is_growing(shares)}
    amount += " so far" * when.startswith("Since")
    if first.measure == "tokens":
        details["tokens"] = int(sum(cell.left for cell in fault.cells))
        if abs(int(sum(cell.left for cell in volumes))) * 20 < abs(details["tokens"]):
            message = (
                f"{when}, {name} has {'more' if fault.usd > 0 else 'fewer'} {words.listed(types)} "
                f"tokens on the bill than in the logs ({amount}), though all types together agree. "
                "The logs have the wrong token type: log the provider's usage block unchanged."
            )
            return _of_fault(comparison, fault, message, details)
    change = changed_step(evidence, fault.model, fault.began, fault.span, fault.usd)
    if change and fault.kind != "unexplained":
        verb = (
            "logs extra"
            if fault.usd < 0
            else "logs fewer"
            if change.after
            else "no longer logs its"
        )
        sentences = [f"{when}, step `{words.text(change.step)}` {verb} {name} calls: {amount}."]
    else:
        more = "more" if fault.usd > 0 else "less"
        kinds = f", in {words.listed(types)}" if types else ""
        sentences = [f"{when}, {name} is billed for {more} than was logged{kinds}: {amount}."]
    if fault.began < fault.since:
        details["began"] = fault.began
        sentences.append(f"It goes back at least to {fault.began}.")
    if change:
        details |= {f"calls_per_{change.per}": [round(change.before, 3), round(change.after, 3)]}
        sentences.append(
            f"Calls of `{words.text(change.step)}` per {change.per} went from "
            f"{change.before:,.2f} to {change.after:,.2f}."
        )
    if details["is_growing"]:
        start, end = words.percent(shares[0]), words.percent(shares[-1])
        sentences.append(f"It is growing: from {start} to {end} of a day's bill.")
    if fault.usd > 0 and volumes and (held := holder(evidence, volumes, fault.span)):
        details[held["kind"]] = held["name"]
        label = held["kind"].replace("api_key", "API key")
        sentences.append(f"The bill has that much under the {label} `{words.text(held['name'])}`.")
    steps = [
        r for r in evidence.steps if fault.model in (None, r["model"]) and r["day"] in fault.span
    ]
    if fault.usd > 0 and (unknown := sum(row["unknown_usage_calls"] for row in steps)):
        sentences.append(
            f"{words.plural(unknown, 'logged call')} with no usage may hold some of it."
        )
    if empty := [
        span for span in fault.bad if not any(row["day"] in span for row in evidence.steps)
    ]:
        sentences.append(f"No call at all was logged on {empty[0]}: is a log file missing?")
    export = _TOKEN_EXPORTS.get(evidence.provider, "an export with tokens by model and day")
    settle = f"Dollars alone cannot tell a price from a gap in the logs: load {export}."
    if types == ["fees"]:
        settle = "Compare the per-use fees in `ccost prices` with the bill's."
    sentences.append(_NEXT.get(fault.kind, settle))
    return _of_fault(comparison, fault, " ".join(sentences), details, step=change and change.step)


def _unvalued(comparison: Comparison) -> list[Finding]:
    """Token gaps that neither a rate nor the bill's dollars put a value on."""
    limit = comparison.evidence.ledger.config.reconcile.tolerance_percent
    gaps: dict[tuple[str | None, bool], list[Cell]] = {}
    for part in probes(comparison.cells):
        if (
            part.measure == "tokens"
            and not part.causes
            and abs(part.left) * 100 > limit * part.logged
        ):
            gaps.setdefault((part.model, part.left > 0), []).append(part)
    findings = []
    for (model, is_more), parts in gaps.items():
        kind, since = "unlogged" if is_more else "overlogged", parts[0].span.first
        tokens = int(sum((part.left for part in parts), Decimal(0)))
        message = (
            f"From {since}, {_name(comparison, model)} is billed for {words.count(abs(tokens))} "
            f"{'more' if is_more else 'fewer'} tokens than were logged, at no known rate. "
            + _NEXT[kind]
        )
        details = {"tokens": tokens, "last_day": parts[-1].span.last}
        findings.append(_finding(comparison, message, details, kind=kind, model=model, since=since))
    return findings
