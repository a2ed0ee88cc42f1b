"""`ccost sql`, and the views that it promises."""

import io
import select
import socket
from decimal import Decimal
from pathlib import Path

import pytest
from builders import call, write, write_log
from report_builders import load

from ccost.errors import CcostError
from ccost.ledger import open_ledger
from ccost.reports import query, report


@pytest.fixture(autouse=True)
def ledger_file(own_folder):
    talk = {"conversation_id": "c", "journey": "j", "outcome": "resolved"}
    lines = [
        call(step="a", tags={"team": "x"}, **talk),
        call(2000, step="b", **talk),
        call(job="j"),
    ]
    load(lines, bill=["2026-11-03,anthropic,usage,0.25"]).close()


def test_a_call_of_unknown_cost_is_null_and_not_zero(ccost):
    odd = [call(id="new", model="claude-next"), call(id="lost", usage=None), call(0, 0, id="nil")]
    ccost("ingest", write_log("odd.jsonl", odd))
    found = "select id, total_usd from call_costs where id in ('new', 'lost', 'nil') order by id"
    assert ccost("sql", found, "--format", "csv").out == "id,total_usd\nlost,\nnew,\nnil,0\n"


def test_each_view_has_the_same_dollars(ccost):
    totals = """select
        (select sum(total_usd) from call_costs) as calls,
        (select sum(total_usd) from daily_costs) as days,
        (select sum(total_usd) from case_costs where is_resolved) as cases,
        (select sum(total_usd) from call_costs where (tags ->> 'team') = 'x') as tagged,
        (select sum(usd) from bill_lines) as billed"""
    assert ccost("sql", totals, "--format", "json").json["rows"] == [
        {
            "calls": "0.0055",
            "days": "0.0055",
            "cases": "0.004",
            "tagged": "0.0015",
            "billed": "0.25",
        }
    ]


@pytest.mark.parametrize("view", ["call_costs", "daily_costs", "case_costs", "bill_lines"])
def test_the_docs_list_every_column(view):
    page = (Path(__file__).parents[1] / "docs" / "python.md").read_text()
    section = page.split(f"### `{view}`")[1].split("\n#")[0]
    with open_ledger() as ledger:
        columns = query(ledger, f"from {view}").columns
    assert [name for name in columns if f"`{name}`" not in section] == []


def test_results_keep_their_types_and_every_column(ccost, monkeypatch):
    text = "select 1 as a, 2 as a, sum(calls) as n, '2026-11-03 12:00+02'::timestamptz as t, '=1' s"
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{text} from daily_costs; -- all"))
    assert ccost("sql", "-", "--format", "csv").out.splitlines() == [
        "a,a_1,n,t,s",
        "1,2,3,2026-11-03T10:00:00Z,'=1",
    ]


def test_a_semicolon_in_a_string_is_kept(ccost):
    assert ccost("sql", "select 'é;' as a; /* ; */", "--format", "csv").out == "a\né;\n"


def test_a_pivot_is_one_query(ccost):
    text = "pivot (select step, calls from daily_costs) on step using sum(calls)"
    assert ccost("sql", text, "--format", "json").json["rows"] == [{"a": 1, "b": 1}]


def test_a_long_table_says_that_it_is_cut(ccost):
    assert "The first 1,000 of 1,001 rows" in ccost("sql", "from range(1001)").out


def test_python_binds_values_and_can_still_report_afterwards():
    with open_ledger() as ledger:
        found = query(ledger, "select total_usd from call_costs where step = $step", {"step": "b"})
        assert found.to_polars()["total_usd"].to_list() == [Decimal("0.0025")]
        assert report(ledger, "step").total["calls"] == 3
        assert query(ledger, "select count(*) as n from case_costs").rows == [{"n": 1}]
    with open_ledger(mode="write") as ledger, pytest.raises(CcostError, match="open for reading"):
        query(ledger, "select 1")


@pytest.mark.parametrize(
    "text",
    [
        "delete from calls",
        "select 1; drop view cases",
        "copy (select 1) to 'out.csv'",
        "copy (pivot daily_costs on step) to 'out.csv'",
        "attach 'out.db'",
        "explain analyze copy (select 1) to 'out.csv'",
        "set enable_external_access = true",
        "from 'private.csv'",
        "from read_text('private.csv')",
        "from glob('*')",
        "",
    ],
)
def test_a_query_changes_nothing_and_reads_no_other_file(ccost, text):
    write("private.csv", "word\nhidden\n")
    before = {file: file.read_bytes() for file in Path().iterdir()}
    run = ccost("sql", text)
    assert (run.code, run.out) == (2, "")
    assert "hidden" not in run.err
    assert {file: file.read_bytes() for file in Path().iterdir()} == before


def test_a_query_opens_no_connection(ccost):
    with socket.create_server(("127.0.0.1", 0)) as server:
        run = ccost("sql", f"from read_csv('http://127.0.0.1:{server.getsockname()[1]}/a.csv')")
        assert select.select([server], [], [], 0)[0] == []
    assert "no other file or address" in run.err


def test_a_mistake_names_the_views(ccost):
    run = ccost("sql", "select cost from costs")
    assert run.code == 2
    assert "call_costs, daily_costs, case_costs, bill_lines" in run.err
