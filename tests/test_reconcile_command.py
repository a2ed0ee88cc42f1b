import json
from decimal import Decimal
from pathlib import Path

import pytest
from builders import write
from reconcile_builders import HAIKU, SONNET, bill, calls, compare, found, load, paste

from ccost import sample_data


@pytest.fixture
def leak():
    logged = calls() + calls(model=SONNET)
    load(logged, bill(logged + calls(range(6, 11))))


def test_the_sample_month(ccost):
    folder = Path(sample_data.__file__).parent
    ccost("ingest", folder / "*.gz", folder / "*.csv")
    result = compare()
    assert [row[:3] for row in found(result)] == [("price", SONNET, 15), ("unlogged", HAIKU, 17)]
    paste(next(finding.fix for finding in result.findings if finding.fix))
    page = ccost("reconcile").out
    assert "step `rerank` no longer logs" in page
    assert "Price" not in page
    assert len(page.splitlines()) <= 25
    assert max(map(len, page.splitlines())) <= 80


def test_the_page_leads_with_the_verdict_and_shows_the_trend(ccost, leak):
    run = ccost("reconcile")
    assert run.code == 1
    assert run.out.startswith("2026-11: drift, 1 finding. Billed $0.75 more than logged.")
    assert f"Daily gap: ▁▁▁▁▁█████ {HAIKU}, up to 50%" in run.out
    assert ccost("reconcile", "--period", "2026-11-01..2026-11-05").code == 0
    assert ccost("reconcile", "--period", "2026-12").code == 3


def test_totals_that_differ_by_more_than_the_gap_say_why(ccost):
    load(calls(), [*bill(calls()), "2026-11-03,openai,gpt-4o,input,1000000,2.50"])
    assert "Not in the gap: +$2.50 in rows" in ccost("reconcile").out


def test_json_has_the_public_keys(ccost, leak):
    document = ccost("reconcile", "--period", "2026-11", "--format", "json").json
    row = {"provider": "anthropic", "model": HAIKU, "status": "drift", "unattributed_usd": "0"}
    row |= {"logged_tokens": 1_100_000, "billed_tokens": 1_650_000, "logged_usd": "1.5"}
    row |= {"billed_usd": "2.25", "gap_usd": "0.75", "causes": {"unlogged": "0.75"}}
    assert {key: document["rows"][0][key] for key in row} == row
    finding = {"kind": "unlogged", "model": HAIKU, "step": None, "since": "2026-11-06"}
    assert {key: document["findings"][0][key] for key in finding} == finding
    assert (document["status"], document["total"]["billed_usd"]) == ("drift", "6.75")


def test_drilling_down(ccost, leak):
    run = ccost("reconcile", "--by", "day", "--model", f"{HAIKU}-20251001", "--format", "json")
    assert [row["gap_usd"] for row in run.json["rows"]] == ["0"] * 5 + ["0.15"] * 5
    assert run.json["rows"][5]["day"] == "2026-11-06"
    assert ccost("reconcile", "--by", "day").out.count("  2026-11-06") == 2
    assert ccost("reconcile", "--model", SONNET).code == 0


def test_a_typo_is_an_error_and_never_all_is_well(ccost, leak):
    for flag, typo, meant in (
        ("--model", "claude-haiku-45", HAIKU),
        ("--provider", "antropic", "anthropic"),
    ):
        run = ccost("reconcile", flag, typo)
        assert (run.code, f"Did you mean {meant!r}" in run.err) == (2, True)
    write("ccost.toml", "[reconcile]\ntolerance_percent = -1")
    assert "`tolerance_percent` is -1" in ccost("reconcile").err


def test_every_format(ccost, leak):
    for name in ("out.html", "out.xlsx", "out.parquet", "out.md", "out.csv", "out.json"):
        assert ccost("reconcile", "--output", name).code == 1
    assert HAIKU in Path("out.html").read_text()
    assert Decimal(json.loads(Path("out.json").read_text())["total"]["gap_usd"]) == Decimal("0.75")


def test_names_stay_text(ccost):
    name = '[red]x\x1b[2J"\n[[discounts]]'
    load(calls([1], model=name, step=name, conversation_id=None) + calls([1]), bill(calls([1])))
    run = ccost("reconcile")
    assert "[red]x" in run.out
    assert "\x1b" not in run.out
    assert "\n[[discounts]]" not in run.out


def test_a_closed_month_says_so(ccost):
    load(calls(), bill(calls()))
    ccost("close", "2026-11", "--force")
    assert "was closed on" in ccost("reconcile").out
