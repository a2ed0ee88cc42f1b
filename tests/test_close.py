"""`ccost close`. Each call costs $0.10, at $1 a million input tokens."""

import shutil
import signal
import subprocess
import sys
from datetime import date

import pytest
from builders import call, write, write_log

from ccost import open_ledger
from ccost.close import closed_notes

DISCOUNT = '[[discounts]]\nprovider = "anthropic"\nfrom = 2026-11-21\npercent = 50\n'


def refund(day, conversation, **fields):
    scope = {"conversation_id": conversation, "journey": "refund", "step": "answer"}
    return call(100_000, 0, ts=f"2026-11-{day:02}T12:00:00Z", **scope) | fields


def bill(days=range(1, 31), usd=lambda day: "0.10"):
    rows = [f"2026-11-{day:02},anthropic,claude-haiku-4-5,input,100000,{usd(day)}" for day in days]
    return write("bill.csv", "\n".join(["date,provider,model,token_type,tokens,amount_usd", *rows]))


@pytest.fixture(autouse=True)
def settled(monkeypatch):
    monkeypatch.setattr("ccost.close.closing.today", lambda: date(2026, 12, 8))


@pytest.fixture
def logs(ccost):
    lines = [
        refund(day, f"c{day}", outcome="resolved" if day <= 20 else None) for day in range(1, 31)
    ]
    assert ccost("ingest", write_log("calls.jsonl", lines)).code == 0


@pytest.fixture
def close(ccost):
    return lambda *more: ccost("close", "2026-11", "--format", "json", *more)


@pytest.fixture
def closed(ccost, logs, close):
    ccost("ingest", bill())
    return close().json


def moved(run, *figures):
    found = {row["figure"]: (row["change"], *row["causes"]) for row in run.json["adjustments"]}
    return {figure: found[figure] for figure in figures or found if figure in found}


def test_a_close_keeps_the_figures_rates_and_bills(ccost, closed, close):
    assert (closed["logged_usd"], closed["billed_usd"], closed["forced_past"]) == ("3", "3", [])
    assert closed["report"]["total"]["cost_per_resolution_usd"] == "0.15"
    [rates] = closed["rates"]
    assert (rates["input"], rates["output"], rates["last_day"]) == ("1", "5", "2026-11-30")
    assert [file["path"].endswith("bill.csv") for file in closed["bills"]] == [True]
    assert close().json == closed
    assert "No adjustments" in ccost("close", "2026-11").out


def test_a_later_price_is_an_adjustment_beside_every_figure(ccost, closed, close):
    write("ccost.toml", DISCOUNT)
    after = close()
    assert moved(after, "logged_usd", "calls") == {"logged_usd": ("-0.5", "prices")}
    for part in ("logged_usd", "report", "reconciliation", "rates"):
        assert after.json[part] == closed[part]
    for command in (["report"], ["reconcile", "--period", "2026-11-25..2026-12-03"]):
        assert "logged -$0.50 from $3.00" in " ".join(ccost(*command).out.split())
        assert "-$0.50" in ccost(*command, "--format", "json").out
        assert "-$0.50" in ccost(*command, "--format", "csv").err
    assert "-$0.50" in ccost("close", "2026-11").out


def test_late_calls_and_outcomes_are_adjustments(ccost, closed, close):
    outcome = {"conversation_id": "c25", "outcome": "resolved", "ts": "2026-12-09T00:00:00Z"}
    ccost("ingest", write_log("outcomes.jsonl", [outcome]))
    assert moved(close()) == {"resolved": (1, "outcomes"), "pending": (-1, "outcomes")}
    ccost("ingest", write_log("late.jsonl", [refund(9, "late")]))
    assert moved(close(), "logged_usd", "calls") == {
        "logged_usd": ("0.1", "calls"),
        "calls": (1, "calls"),
    }


def test_a_december_call_takes_its_case_out_of_november(ccost, closed, close):
    ccost("ingest", write_log("next.jsonl", [refund(1, "c30", ts="2026-12-01T09:00:00Z")]))
    assert moved(close(), "cases", "logged_usd") == {"cases": (-1, "calls")}


def test_a_restated_bill_shows_even_when_its_total_holds(ccost, closed, close):
    ccost("ingest", bill(usd=lambda day: {3: "0.15", 4: "0.05"}.get(day, "0.10")), "--replace")
    assert moved(close()) == {"billed_usd": ("0", "bills")}
    with open_ledger() as ledger:
        assert "the same totals, split another way" in closed_notes(ledger, "2026-11")[0]
        assert closed_notes(ledger, "2026-12") == []


def test_reopening_keeps_the_history(ccost, closed, close):
    write("ccost.toml", DISCOUNT)
    assert close("--reopen", "--reason", "new contract").code == 0
    assert "was closed" not in ccost("report").out
    assert "is not closed" in close("--reopen").err
    assert close().json["adjustments"] == []
    history = ccost("close", "--format", "json").json["closes"]
    assert [(row["logged_usd"], row["reopen_reason"]) for row in history] == [
        ("3", "new contract"),
        ("2.5", None),
    ]


@pytest.mark.parametrize(
    "rows",
    [
        None,
        {"days": range(1, 28)},
        {"days": range(1, 28), "usd": lambda day: "0.50"},  # drift must not hide missing days
    ],
)
def test_an_incomplete_month_needs_force(ccost, logs, close, rows):
    if rows:
        ccost("ingest", bill(**rows))
    refused = close()
    assert (refused.code, refused.out) == (2, "")
    assert "incomplete" in refused.err
    assert ccost("close", "--format", "json").json == {"closes": []}
    [objection] = close("--force").json["forced_past"]
    assert "incomplete" in objection


def test_a_month_whose_logs_and_bill_both_stop_early_is_incomplete(ccost, close):
    lines = [refund(day, f"c{day}") for day in range(1, 21)]
    ccost("ingest", write_log("calls.jsonl", lines), bill(range(1, 21)))
    assert "incomplete" in close().err


def test_an_unpriced_or_recent_month_is_refused(ccost, logs, close, monkeypatch):
    ccost("ingest", bill(), write_log("new.jsonl", [refund(5, "x", model="claude-next")]))
    monkeypatch.setattr("ccost.close.closing.today", lambda: date(2026, 12, 7))
    refused = close()
    assert refused.code == 2
    assert "1 unpriced call" in refused.err
    assert "may still restate it. Load the bills again from 2026-12-08" in refused.err


def test_only_a_whole_month_with_data_can_be_closed(ccost, logs):
    assert "not a whole month" in ccost("close", "2026-11-03").err
    assert "no calls or bills" in ccost("close", "2026-01", "--force").err


KILLER = """
import os, signal, sys
from ccost.cli.app import main
from ccost.ledger import Ledger

def dying(method, when):
    def call(self, *arguments, **values):
        if when(*arguments):
            os.kill(os.getpid(), signal.SIGKILL)
        return method(self, *arguments, **values)
    return call

moment = sys.argv.pop()
if moment == "mid-transaction":
    Ledger.run = dying(Ledger.run, lambda query: query == "close/freeze")
else:
    Ledger.close = dying(Ledger.close, lambda: True)
main()
"""


@pytest.mark.parametrize(("moment", "closes"), [("mid-transaction", 0), ("before-checkpoint", 1)])
def test_a_killed_close_is_all_or_nothing(ccost, logs, close, moment, closes):
    ccost("ingest", bill())
    shutil.copy("ccost.duckdb", "clean.duckdb")
    command = [sys.executable, "-c", KILLER, "close", "2026-11", "--force", moment]
    assert subprocess.run(command, capture_output=True).returncode == -signal.SIGKILL
    assert len(ccost("close", "--format", "json").json["closes"]) == closes
    again, clean = close().json, close("--db", "clean.duckdb").json
    assert (len(again["history"]), again["adjustments"]) == (1, [])
    for part in ("report", "reconciliation", "rates", "bills"):
        assert again[part] == clean[part]


@pytest.mark.parametrize(
    ("row", "kind", "words"),
    [
        ("2026-11,anthropic,90", "disagreement", "two exports disagree"),
        ("2026-11-30,anthropic,1O", "rejected", "may lack 1 rejected line"),
    ],
)
def test_a_file_in_doubt_is_said_wherever_people_act(ccost, logs, row, kind, words):
    ccost("ingest", bill(), write("invoice.csv", f"date,provider,amount_usd\n{row}\n"))
    nightly = ccost("check", "--as-of", "2026-11-30", "--format", "json")
    assert (nightly.code, [found["kind"] for found in nightly.json["findings"]]) == (1, [kind])
    assert words in " ".join(ccost("close", "2026-11").err.split())
    charges = ccost("report", "--period", "2026-11", "--chargeback", "--format", "json")
    assert words in " ".join(charges.json["notes"])
    assert words in ccost("report", "--format", "html").out
    ccost("remove", "invoice.csv")
    assert ccost("close", "2026-11").code == 0
