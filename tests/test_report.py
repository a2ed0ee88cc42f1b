"""Reports on small logs, with figures worked by hand. A plain `call()` costs $0.0015."""

import csv
import io
import subprocess
import sys
from datetime import date
from decimal import Decimal as D

import polars as pl
import pytest
from builders import call, write
from report_builders import column, load

from ccost import frames
from ccost.reports import report


def cases(journey, count, resolved, tokens, **fields):
    """Cases of one call each, at a millionth of a dollar a token."""
    return [
        call(tokens, 0, conversation_id=f"{journey}{n}", journey=journey, **fields)
        | {"outcome": "resolved" if n < resolved else "handoff"}
        for n in range(count)
    ]


def on(day, **fields):
    return call(ts=f"2026-11-{day:02}T12:00:00Z", **fields)


BOT = cases("copy", 10, 9, 80_000) + cases("dispute", 10, 5, 420_000)


def test_cost_per_resolution_carries_the_cases_that_were_not_resolved(ccost):
    load(BOT).close()
    dispute, copy = ccost("report", "--by", "journey", "--format", "json").json["rows"]
    assert (copy["cost_per_case_usd"], copy["resolution_rate"]) == ("0.08", "0.9")
    assert copy["cost_per_resolution_usd"] == "0.088888888889"
    assert (dispute["cost_per_resolution_usd"], dispute["handed_off_usd"]) == ("0.84", "2.1")
    table = [line.split() for line in ccost("report").out.splitlines()]
    assert ["copy", "*10", "90.0%", *["$0.0800"] * 3, "$0.0889"] in table
    assert ["dispute", "*10", "50.0%", *["$0.4200"] * 3, "$0.8400"] in table


def test_waste_and_cache_writes_are_apart_from_effective_cost():
    talk = {"conversation_id": "c", "journey": "j", "turn": 1, "step": "answer"}
    cached = {"input_tokens": 1000, "cache_write_tokens": 4000, "cache_read_tokens": 2000}
    lines = [
        call(usage=cached, attempt=1, **talk),
        call(usage=cached, attempt=2, outcome="resolved", **talk),
    ]
    with load(lines) as ledger:
        total = report(ledger).total
    assert total["retry_waste_usd"] == total["total_usd"] / 2 == D("0.0062")
    assert (total["effective_usd"], total["cache_write_usd"]) == (D("0.0012"), D("0.005"))
    assert total["cache_savings_usd"] == D("0.0036")
    assert total["cost_per_resolution_usd"] == D("0.0012")
    assert total["total_per_resolution_usd"] == D("0.0124")


def test_a_null_dimension_has_a_row_for_each_scope():
    lines = [call(conversation_id="c", journey="j"), call(conversation_id="d"), call(job="eval")]
    with load([*lines, call(id="stray")]) as ledger:
        result = report(ledger)
    assert column(result, "cases") == {"j": 1, "(none)": 1, "(jobs)": 0, "(unattributed)": 0}
    assert set(column(result, "total_usd").values()) == {D("0.0015")}
    assert result.total["cost_per_resolution_usd"] is None


def test_a_case_belongs_whole_to_the_period_of_its_last_call():
    talk = {"conversation_id": "c", "journey": "j"}
    with load([on(1, **talk), on(2, outcome="resolved", **talk)]) as ledger:
        first, second = (report(ledger, period=f"2026-11-0{day}").total for day in (1, 2))
    assert first["total_usd"] == second["total_usd"] == D("0.0015")
    assert (first["cases"], second["cases"]) == (0, 1)
    assert second["cost_per_resolution_usd"] == D("0.003")


def test_the_bot_is_weighed_against_humans(ccost):
    config = "[report]\nhuman_cost_usd = 4\nmin_cases = 10\nhuman_cost_usd_by_journey.dispute = 0.6"
    with load(BOT + cases("rare", 1, 1, 1000), config) as ledger:
        result = report(ledger, where={"journey": ["copy", "dispute"]})
        assert column(report(ledger), "few_cases") == {
            "copy": False,
            "dispute": False,
            "rare": True,
        }
        assert "saving_usd" not in report(ledger, "journey,step").total
    assert column(result, "blended_per_case_usd") == {"copy": D("0.48"), "dispute": D("0.72")}
    assert column(result, "saving_usd") == {"copy": D("35.2"), "dispute": D("-1.2")}
    assert column(result, "break_even_rate") == {"copy": D("0.02"), "dispute": D("0.7")}
    assert result.total["saving_usd"] == 34
    assert "-$1.20" in ccost("report").out


def test_no_saving_is_claimed_without_a_human_cost_or_an_outcome():
    lines = [*BOT, call(conversation_id="c", journey="new")]
    with load(lines, "[report.human_cost_usd_by_journey]\ncopy = 4\nnew = 4") as ledger:
        result = report(ledger)
    assert column(result, "saving_usd") == {"copy": D("35.2"), "dispute": None, "new": None}
    assert result.total["saving_usd"] is None


def test_other_outcomes_can_count_as_resolved():
    with load(BOT, '[report]\nresolved_outcomes = ["handoff"]') as ledger:
        assert report(ledger).total["resolved"] == 20


def test_filters_sorting_and_dates():
    lines = [
        on(1, step="a", tags={"a/b.c": "x", "n": 1}),
        on(2, step="b", input=9000, model="claude-haiku-4-5-20251001"),
        on(9, step="c", input=2000),
        on(9, input=0),
    ]
    with load(lines) as ledger:

        def steps(**choices):
            return [row["step"] for row in report(ledger, "step", **choices).rows]

        assert steps() == ["b", "c", "a", None]
        assert steps(sort="step:desc") == ["c", "b", "a", None]
        assert steps(sort="total:asc", top=1) == [None, None]
        assert steps(where=["step=a", "step=c", "day=2026-11-01..2026-11-02"]) == ["a"]
        assert steps(where="step=") == [None]
        assert steps(where=["tag:a/b.c=x", "tag:n=1"]) == ["a"]
        assert steps(where="week=2026-11-03") == ["b"]
        assert len(steps(where="model=claude-haiku-4-5-20251001")) == 4
        weeks = report(ledger, "month,week")
    assert list(column(weeks, "calls").items()) == [
        ("2026-11/2026-10-26", 1),
        ("2026-11/2026-11-02", 1),
        ("2026-11/2026-11-09", 2),
    ]


def test_days_are_the_providers_own_and_sum_to_the_range():
    lines = [call(1_000_000, 0, ts=f"2026-05-29T{hour}:00:00Z") for hour in (12, 20)]
    config = '[providers.anthropic]\ntimezone = "Asia/Kolkata"'
    with load(lines, config) as ledger:
        days = report(ledger, "day", "2026-05-29..2026-05-30")
        assert report(ledger, "day", "2026-05-29").total["total_usd"] == 1
    assert column(days, "total_usd") == {"2026-05-29": 1, "2026-05-30": 1}
    assert days.total["total_usd"] == 2


def test_money_is_exact_in_every_format(ccost):
    gpt = {"provider": "openai", "model": "gpt-4o"}  # $2.50 and $10 per million
    load(
        [call(246, 100, id=str(n), step="rest" if n else "one", **gpt) for n in range(1000)]
    ).close()
    document = ccost("report", "--by", "step", "--format", "json").json
    assert (document["rows"][1]["total_usd"], document["total"]["total_usd"]) == (
        "0.001615",
        "1.615",
    )
    rows = list(csv.DictReader(io.StringIO(ccost("report", "--by", "step", "--format", "csv").out)))
    assert rows[1]["total_usd"] == "0.001615"
    assert list(rows[1]) == list(document["rows"][1])
    ccost("report", "--by", "step", "--output", "costs.parquet")
    assert pl.read_parquet("costs.parquet")["total_usd"].to_list() == [D("1.613385"), D("0.001615")]


def test_unpriced_and_unknown_usage_show_beside_every_total(ccost):
    cut_off = {"ts": "2026-11-03T12:00:01Z", "model": "claude-haiku-4-5", "status": "error"}
    load([call(8000, 500), call(821_452, 0, model="claude-house-1"), cut_off]).close()
    total = ccost("report", "--format", "json").json["total"]
    assert (total["calls"], total["total_usd"]) == (3, "0.0105")
    assert (total["unpriced_calls"], total["unknown_usage_calls"]) == (1, 1)
    for flags in (["--by", "day"], ["--format", "markdown"], ["--format", "csv"]):
        run = ccost("report", *flags)
        assert run.code == 0
        assert "Unpriced: 1 call" in run.out + run.err
        assert "Unknown usage: 1 call" in run.out + run.err


def test_a_corrected_price_changes_case_figures_with_no_second_ingest(ccost):
    load(BOT).close()
    write("ccost.toml", '[[discounts]]\nprovider = "anthropic"\npercent = 50')
    for by in ("journey", "journey,step"):
        rows = ccost("report", "--by", by, "--format", "json").json["rows"]
        assert rows[0]["cost_per_resolution_usd"] == "0.42"


def test_an_empty_period_says_so(ccost):
    load(BOT).close()
    assert "No logged call was found in 2026-01" in ccost("report", "--period", "2026-01").out
    document = ccost("report", "--period", "2026-01", "--format", "json").json
    assert (document["rows"], document["total"]["total_usd"]) == ([], "0")


def test_a_misspelt_name_or_tag_says_so(ccost):
    load([call(conversation_id="c", journey="refund", tags={"team": "x"})]).close()
    assert "`ccost report --by journey`" in ccost("report", "--where", "journey=refnd").out
    assert "has the tag 'teem'" in ccost("report", "--by", "tag:teem").out
    assert "has the tag" not in ccost("report", "--by", "tag:team").out


def test_a_conversation_opens_call_by_call(ccost):
    talk = {"conversation_id": "c", "journey": "j", "step": "answer"}
    config = '[[discounts]]\nprovider = "anthropic"\nfrom = 2026-11-02\npercent = 20'
    load([on(2, **talk), on(1, status="error", **talk), *BOT], config).close()
    document = ccost("report", "--conversation", "c", "--format", "json").json
    assert [(r["is_waste"], r["output_per_mtok"], r["total_usd"]) for r in document["rows"]] == [
        (True, "5", "0.0015"),
        (False, "4", "0.0012"),
    ]
    assert document["total"]["total_usd"] == "0.0027"
    page = ccost("report", "--conversation", "c").out
    assert "Rate 2: claude-haiku-4-5 at input $0.80, output $4.00 per million" in page


def test_tables_fit_80_columns_with_large_figures(ccost):
    name = "a-journey-with-quite-a-long-name"
    labels = {"tenant": name, "step": name, "model": "claude-opus-4-6"}
    load(cases(name, 40, 30, 90_000_000, **labels), "[report]\nhuman_cost_usd = 900").close()
    for by in (
        "journey",
        "step",
        "model",
        "outcome",
        "conversation",
        "journey,tenant",
        "step,model",
    ):
        page = ccost("report", "--by", by).out
        assert "$18,000.00" in page
        assert max(map(len, page.splitlines())) <= 80, page
    assert "(20 more)" in ccost("report", "--by", "conversation").out


def test_names_stay_text(ccost):
    name = "=1+'); [red]\x1b[2J\""
    load([call(conversation_id=name, journey=name, tags={name[1:]: "x"})]).close()
    page = ccost("report", "--where", f"journey={name}").out
    assert "[red]" in page
    assert "\x1b" not in page + ccost("report", "--conversation", name).out
    assert ccost("report", "--format", "csv").out.splitlines()[1].startswith("\"'=1+")
    [row] = ccost("report", "--by", f"tag:{name[1:]}", "--format", "json").json["rows"]
    assert row[f"tag:{name[1:]}"] == "x"


def test_many_rows_read_like_few(ccost, monkeypatch):
    with load([*BOT, call(job="eval")]) as ledger:
        few = report(ledger, "conversation,day")
        document = ccost("report", "--by", "conversation,day", "--format", "json").json
        monkeypatch.setattr(frames, "MOST_DICTS", 5)
        many = report(ledger, "conversation,day")
    assert not isinstance(many.rows, list)
    assert (list(many.rows), many.rows[-1], list(many.rows[2:4])) == (
        few.rows,
        few.rows[-1],
        few.rows[2:4],
    )
    assert ccost("report", "--by", "conversation,day", "--format", "json").json == document
    for frame in (few.to_polars(), many.to_polars()):
        assert (frame["total_usd"].sum(), frame["day"][0]) == (D("5.0015"), date(2026, 11, 3))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--by jorney", "Did you mean 'journey'? Use one of: journey, step, model"),
        ("--where colour=red", "unknown dimension 'colour'"),
        ("--where step=\udcff", "is not text in UTF-8"),
        ("--where refund", "Write it like journey=refund"),
        ("--where scope=jobs", "Did you mean 'job'?"),
        ("--period soon", "Write it like 2026-11"),
        ("--sort price", "Use one of: journey, calls"),
        ("--top 0", "from 1"),
        ("--conversation nobody", "There is no conversation 'nobody'"),
        ("--conversation copy1 --by step", "--where conversation=ID"),
        ("--compare 2026-10", "Add --period"),
        ("--compare 2026-10 --period 2026-11 --by day", "which day cannot do"),
        ("--compare 2026-10 --period 2026-11 --amortize-cache", "Run them apart"),
        ("--what-if haiku", "Write it like step=classify:model="),
        ("--what-if step=none:model=gpt-4o", "matches no call"),
        ("--what-if model=claude-hiku-4-5", "Did you mean claude-haiku-4-5"),
        ("--chargeback", "Add --period"),
        ("--chargeback --period 2026-11 --where tenant=a", "can only choose providers"),
        ("--chargeback --period 2026-11", "No anthropic bill in dollars covers 1 day"),
    ],
)
def test_a_wrong_choice_says_what_to_do(ccost, flags, message):
    load(BOT[:2]).close()
    run = ccost("report", *flags.split())
    assert (run.code, run.out) == (2, "")
    assert message in run.err


def test_a_bad_human_cost_names_its_key(ccost):
    write("ccost.toml", "[report.human_cost_usd_by_journey]\nrefund = -1")
    assert "report: `refund` is -1" in ccost("report").err


def test_importing_ccost_loads_no_database_until_a_report_is_asked_for():
    script = "import ccost, sys; assert 'duckdb' not in sys.modules; assert callable(ccost.report)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
