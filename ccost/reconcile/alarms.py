"""Findings that need no bill: usage with no rate, and spend that no scope claims."""

from collections import defaultdict
from datetime import date
from decimal import Decimal

from ccost import words
from ccost.config.reconcile import Reconcile
from ccost.findings import Finding
from ccost.ledger import Row
from ccost.rates.terms import Meter
from ccost.reconcile.cells import ZERO
from ccost.reconcile.compare import Comparison
from ccost.reconcile.culprits import is_growing
from ccost.usage.models import models_in_use


def unpriced(comparison: Comparison) -> list[Finding]:
    evidence = comparison.evidence
    models = defaultdict(list)
    for row in evidence.steps:
        if row["unpriced_calls"] and row["day"] in evidence.period:
            models[row["model"]].append(row)
    if not models:
        return []
    in_use = models_in_use(evidence.ledger, evidence.period.last, Meter(evidence.provider, None))
    findings = []
    for model, rows in models.items():
        calls, tokens = (sum(row[f"unpriced_{key}"] for row in rows) for key in ("calls", "tokens"))
        billed = [
            c.causes["unpriced"]
            for c in comparison.cells
            if c.model == model and "unpriced" in c.causes
        ]
        usd = sum(billed, ZERO) if billed else None
        blanks = [used.toml for used in in_use if used.rate.model == model and used.toml]
        days = [row["day"] for row in rows]
        message = (
            f"{words.text(model)} has no rate for {words.count(tokens)} tokens in "
            f"{words.plural(calls, 'call')} since {min(days)}, so logged dollars are too low"
            f"{f' by {words.usd(usd)}' if usd else ''}. Fill in its rates in ccost.toml:"
        )
        findings.append(
            Finding(
                kind="unpriced",
                provider=evidence.provider,
                model=model,
                since=min(days),
                usd=usd,
                message=message,
                fix="\n\n".join(dict.fromkeys(blanks)),
                details={"calls": calls, "tokens": tokens, "last_day": max(days)},
            )
        )
    return findings


def unattributed(limits: Reconcile, steps: list[Row]) -> list[Finding]:
    """`steps` holds the period's rows of every provider, since the limit is on a day's spend."""
    spend: dict[date, Decimal] = defaultdict(Decimal)
    loose: dict[date, Decimal] = defaultdict(Decimal)
    sources = defaultdict(list)
    for row in sorted(steps, key=lambda row: row["day"]):
        spend[row["day"]] += row["usd"]
        loose[row["day"]] += row["unattributed_usd"]
        if row["unattributed_usd"]:
            sources[row["provider"], row["model"], row["step"]].append(row)
    shares = {day: loose[day] / usd for day, usd in spend.items() if usd}
    limit = limits.unattributed_percent / 100
    bad = {day for day, share in shares.items() if share > limit}
    rising = [share for share in shares.values() if share]
    grows = len(rising) >= 9 and is_growing(rising) and rising[-1] > limit / 4
    bad = {day for day, share in shares.items() if share} if grows else bad
    findings = []
    for (provider, model, step), rows in sources.items():
        # Each source that holds a real part of a bad day, and the largest in any case.
        days = [
            row["day"]
            for row in rows
            if row["day"] in bad and row["usd"] * max(10, len(sources)) >= loose[row["day"]]
        ]
        if not days:
            continue
        is_new = sum(day < rows[0]["day"] for day in shares) > 1  # else it was there, but small
        since = rows[0]["day"] if is_new else days[0]
        rows = [row for row in rows if row["day"] >= since]
        usd, calls = sum((row["usd"] for row in rows), ZERO), sum(row["calls"] for row in rows)
        peak = max(shares[day] for day in days)
        where = f" in step `{words.text(step)}`" if step else ""
        message = (
            f"Since {since}, {words.plural(calls, f'{words.text(model)} call')}{where} had no "
            f"conversation or job: {words.usd(usd)}. Such calls reached {words.percent(peak)} of a "
            f"day's spend{', and are growing' * grows}. Make them inside `cost_scope`, or log a "
            "conversation_id or job."
        )
        findings.append(
            Finding(
                kind="unattributed",
                provider=provider,
                model=model,
                step=step,
                since=since,
                usd=usd,
                message=message,
                details={"calls": calls, "is_growing": grows, "last_day": days[-1]},
            )
        )
    return findings
