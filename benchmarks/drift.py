"""How often reconcile names a planted fault, and how often a clean month raises an alarm.

    python benchmarks/drift.py [--seed FIRST] [--faulty 200] [--clean 100] [--verbose]

Every month is compared with a bill by day, model and type; every fifth one with the other kinds.
"""

import argparse
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterator
from decimal import Decimal

from traffic import BILLS, Month, Truth

from ccost.check import check
from ccost.config import Config, convert
from ccost.findings import Finding
from ccost.ingest import ingest, remove
from ccost.ledger import Ledger, temporary_ledger
from ccost.reconcile import Reconciliation, reconcile

MAIN = next(iter(BILLS))


def findings_of(month: Month, bills: list[str]) -> Iterator[tuple]:
    """For each kind of bill, what reconcile finds and, in a clean month, what check does."""
    with temporary_ledger(Config()) as ledger:
        log, bill = (ledger.path.with_name(name) for name in ("calls.jsonl", "bill.csv"))
        log.write_text(month.log())
        for name in bills:
            bill.write_text(month.bill(BILLS[name]))
            loaded = ingest(ledger, [log, bill] if name == bills[0] else [bill])
            assert not any(file.error for file in loaded), loaded
            result = reconcile(ledger, f"{month.days[0]:%Y-%m}")
            for row in result.rows + result.days:
                assert sum(row["causes"].values()) == (row["gap_usd"] or 0), row
            alarms = [] if month.truths else check(ledger, month.days[-1]).findings
            yield name, result.findings, alarms, is_mended(ledger, result)
            if name != bills[-1]:
                remove(ledger, [bill])


def is_mended(ledger: Ledger, result: Reconciliation) -> bool | None:
    """Whether pasting the fixes ends every finding of their kinds. None if none was offered."""
    if not (fixable := [finding for finding in result.findings if finding.fix]):
        return None
    pasted = tomllib.loads("\n".join(finding.fix for finding in fixable), parse_float=Decimal)
    again = reconcile(Ledger(ledger.db, ledger.path, convert(pasted, Config, "")), result.period)
    ledger.layers.clear()  # both share a connection, and so its views
    return not {(f.kind, f.model) for f in fixable} & {(f.kind, f.model) for f in again.findings}


def judge(truth: Truth, findings: list[Finding], without: tuple[str, ...]) -> tuple[bool, bool]:
    """Whether the fault was noticed, and whether all that this bill can show of it is right."""
    model = None if "model" in without and truth.kind != "unattributed" else truth.model
    same = [f for f in findings if f.model == model or (f.kind == "price" and not f.model)]
    # Dollars alone cannot prove a gap in the logs, and saying so is the right answer.
    kinds = (
        {truth.kind, "unexplained"}
        if "tokens" in without and "logged" in truth.kind
        else {truth.kind}
    )
    days = [f.since for f in same if f.kind in kinds]
    is_noticed = bool(findings if truth.kind == "timing" else same)
    return is_noticed, bool(days) and ("day" in without or min(days) == truth.since)


def run(seed: int, faulty: int, clean: int, others: int = 5, verbose: bool = False) -> dict:
    scores: dict[str, Counter] = defaultdict(Counter)
    for n in range(faulty + clean):
        month = Month(seed + n, 1 + n // 2 % 2 if n < faulty else 0)
        bills = list(BILLS) if others and n % others == 0 else [MAIN]
        for name, findings, alarms, mended in findings_of(month, bills):
            score, truths = scores[name], month.truths
            verdicts = [judge(truth, findings, BILLS[name]) for truth in truths]
            kinds = {t.kind for t in truths} | (
                {"unexplained"} if "tokens" in BILLS[name] else set()
            )
            extra = [f for f in findings if f.kind not in kinds or not truths]
            if truths:
                score.update(faulty=1, faults=len(truths), noticed=sum(v[0] for v in verdicts))
                score.update(fixes=mended is not None, mended=bool(mended))
                score["right"] += sum(v[1] for v in verdicts)
                score["whole"] += all(v[1] for v in verdicts) and not extra
            else:
                score.update(clean=1, check=bool(findings or alarms))
            steps = {(t.model, t.step) for t in truths if t.fault == "step stops logging"}
            named = {(f.model, f.step) for f in findings if f.step and f.kind != "unattributed"}
            if name == MAIN:
                score.update(steps=len(steps), named=len(steps & named))
                score["other steps"] += len(named - {(t.model, t.step) for t in truths})
            if verbose and (extra or alarms or mended is False or not all(v[1] for v in verdicts)):
                planted = [f"{t.fault} {t.model} {t.since}" for t in truths]
                found = [
                    f"{f.kind} {f.model} {f.since} {f.usd or 0:.2f}" for f in findings or alarms
                ]
                print(f"{seed + n} ({name}): {planted} -> {found}, mended: {mended}")
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"seed": 910_000, "faulty": 200, "clean": 100, "others": 5}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--verbose", action="store_true", help="Print each miss.")
    scores = run(**vars(parser.parse_args()))
    print("| Bill | Faults | Noticed | Right | Months all right | Fixes that work | False alarms |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, s in scores.items():
        shares = " | ".join(f"{s[key] / (s['faults'] or 1):.1%}" for key in ("noticed", "right"))
        print(
            f"| {name} | {s['faults']} | {shares} | {s['whole']} of {s['faulty']} "
            f"| {s['mended']} of {s['fixes']} | {s['check']} of {s['clean']} |"
        )
    s = scores[MAIN]
    print(f"\nSteps that stopped logging: {s['named']} of {s['steps']} named.", end=" ")
    print(f"Steps named wrongly: {s['other steps']}.")


if __name__ == "__main__":
    main()
