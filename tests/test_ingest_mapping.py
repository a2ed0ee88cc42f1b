"""Logs under other field names, and as people save them."""

import json
import shlex
from pathlib import Path

import polars as pl
import pytest
from builders import call, tokens, write, write_log

OWN = {
    "logged_at": "2026-11-03T12:00:00Z",
    "llm": {"model_name": "claude-haiku-4-5", "spent": {"input_tokens": 1000, "output_tokens": 9}},
    "thread_id": "t1",
}
MAP = ("--map", "ts=logged_at", "--map", "model=llm.model_name", "--map", "usage=llm.spent")


def test_an_unknown_log_comes_with_a_command_that_reads_it(ccost, spend):
    run = ccost("ingest", write_log("my app.jsonl", [OWN]))
    assert run.code == 2
    assert "It has the fields logged_at, llm, thread_id." in run.err
    [command] = [line for line in run.err.splitlines() if "ccost ingest" in line]
    assert ccost(*shlex.split(command)[1:]).code == 0
    assert spend("conversation") == {"t1": "0.001045"}


def test_a_log_goes_on_being_read_with_its_mapping(ccost, spend):
    ccost("ingest", write_log("app.jsonl", [OWN]), *MAP, "--set", "job=it's evals")
    assert ccost("ingest", write_log("app.jsonl", [OWN, OWN])).code == 0
    assert spend("job", "calls") == {"it's evals": 2}


def test_a_corrected_mapping_replaces_the_first_reading(ccost, spend):
    ccost("ingest", write_log("app.jsonl", [OWN]), *MAP, "--map", "step=thread_id")
    ccost("ingest", "app.jsonl", *MAP, "--map", "tenant=thread_id")
    assert (spend("step", "calls"), spend("tenant", "calls")) == ({None: 1}, {"t1": 1})


def test_counts_and_tags_map_one_by_one(ccost, spend):
    line = {"ts": 1793707200, "model": "claude-haiku-4-5", "n": [7, 3], "deploy.env": "eu"}
    flags = ["usage.input_tokens=n[0]", "usage.output_tokens=n.1", "tags.env=deploy.env"]
    ccost("ingest", write_log("app.jsonl", [line]), *(f"--map={flag}" for flag in flags))
    assert tokens(spend()) == (7, 0, 0, 0, 3)
    assert spend("tag:env", "calls") == {"eu": 1}


def test_saved_mappings_apply_by_path_and_yield_to_flags(ccost, spend):
    write(
        "ccost.toml",
        '[[mappings]]\npath = "app-*.jsonl"\nset = { step = "saved", tenant = "acme" }\n'
        'map = { ts = "logged_at", model = "llm.model_name", usage = "llm.spent" }\n',
    )
    ccost("ingest", write_log("app-1.jsonl", [OWN]), "--set", "step=flag")
    ccost("ingest", write_log("other.jsonl", [call()]))
    assert spend("step", "calls") == {"flag": 1, None: 1}
    assert spend("tenant", "calls") == {"acme": 1, None: 1}


def test_a_mistyped_field_names_the_nearest(ccost):
    run = ccost("ingest", write_log("app.jsonl", [OWN]), "--map", "modle=llm.model_name")
    assert (run.code, "Did you mean 'model'?" in run.err) == (2, True)


@pytest.mark.parametrize(
    "ts",
    [
        *("2026-11-13T23:30:00Z", "2026-11-13T23:30:00", "2026-11-13 23:30:00.000000123"),
        *("2026-11-14T05:00:00+05:30", "2026-11-13T15:30:00-0800", "2026-11-13 23:30:00 UTC"),
        *(1794612600, 1794612600.0, "1794612600", 1794612600000, 1794612600000000000),
        *("13/11/2026 23:30", "11/13/2026 11:30:00 PM", "13.11.2026 23:30", "2026/11/13 23:30"),
        *("Fri, 13 Nov 2026 23:30:00 GMT", "2026-11-13 23:30:00,000", "20261113T233000Z"),
    ],
)
def test_times_as_they_are_written(ccost, ts):
    run = ccost("ingest", write_log("a.jsonl", [call(ts=ts)]), "--dry-run", "--format", "json")
    assert run.json["calls"][0]["ts"] == "2026-11-13T23:30:00Z"


@pytest.mark.parametrize(("order", "day"), [("dmy", "2026-04-03"), ("mdy", "2026-03-04")])
def test_date_order_settles_an_ambiguous_day(ccost, spend, order, day):
    ccost("ingest", write_log("a.jsonl", [call(), call(ts="03/04/2026 10:00")]))
    ccost("ingest", "a.jsonl", "--date-order", order)
    assert spend("day", "calls") == {day: 1, "2026-11-03": 1}


LINES = [call(step="revisão", conversation_id="c"), call(2000, step="revisão", conversation_id="c")]
JSONL = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in LINES)
CSV = (
    "Usage export\n\nTimestamp;Model;Step;Conversation ID;Input Tokens;Output Tokens\n"
    "2026-11-03 12:00:00;claude-haiku-4-5;revisão;c;1000;100\n"
    "2026-11-03 12:00:01;claude-haiku-4-5;revisão;c;2000;100\n"
)


@pytest.mark.parametrize(
    "content",
    [
        JSONL.encode("utf-8-sig"),
        JSONL.encode("utf-16"),
        JSONL.replace("\n", "\r\n\r\n").encode(),
        JSONL.strip().encode(),
        json.dumps(LINES).encode(),
        json.dumps(LINES, indent=2).encode(),
        "\n".join(json.dumps(line, indent=2) for line in LINES).encode(),
        CSV.encode(),
        CSV.encode("cp1252"),
    ],
    ids=["BOM", "UTF-16", "CRLF", "no newline", "list", "spread list", "spread", "CSV", "cp1252"],
)
def test_a_log_saved_another_way_gives_the_same_result(ccost, spend, content):
    Path("log").write_bytes(content)
    assert ccost("ingest", "log").code == 0
    assert spend("step") == {"revisão": "0.004"}


def test_a_log_saved_again_in_another_encoding_adds_nothing(ccost, spend):
    Path("a.jsonl").write_bytes(JSONL.encode())
    Path("b.jsonl").write_bytes(JSONL.replace("\n", "\r\n").encode("utf-16"))
    Path("c.jsonl").write_bytes(JSONL.encode("cp1252"))
    ccost("ingest", "a.jsonl", "b.jsonl")
    assert ccost("ingest", "c.jsonl", "--encoding", "cp1252").code == 0
    assert spend("step") == {"revisão": "0.004"}


def test_parquet_with_a_nested_usage_block(ccost, spend):
    frame = pl.DataFrame(LINES).with_columns(pl.col("ts").str.to_datetime(time_zone="UTC"))
    frame.write_parquet("log.parquet")
    assert ccost("ingest", "log.parquet").code == 0
    assert (spend("step"), spend("day", "calls")) == ({"revisão": "0.004"}, {"2026-11-03": 2})


def test_a_bad_row_of_a_table_is_named_by_its_line(ccost):
    run = ccost("ingest", write("log.csv", CSV.replace("2000", "-2")))
    assert (run.code, run.err.startswith("log.csv:5: ")) == (1, True)


def test_the_real_account(ccost, spend, samples):
    fields = ("ts=timestamp", "model=model_version", "usage=usage_raw", "conversation_id=run_id")
    ccost("ingest", samples / "real-account/calls.jsonl", *(f"--map={field}" for field in fields))
    assert (spend()["calls"], *tokens(spend())) == (424, 709965, 121680, 24336, 0, 265567)


def test_a_mistyped_path_is_named(ccost, spend):
    line = {"ts": "2026-11-03T12:00:00Z", "model": "claude-haiku-4-5", "n_in": 10, "n_out": 5}
    start = ("ingest", write_log("app.jsonl", [line]), "--map", "usage.input_tokens=n_in")
    run = ccost(*start, "--map", "usage.output_tokens=n_ot")
    assert (run.code, "no line has 'n_ot'" in run.err, spend()["calls"]) == (2, True, 0)
    run = ccost(*start, "--map", "usage.output_tokens=n_out", "--map", "step=nope")
    assert (run.code, "have no 'nope', for step" in run.out) == (0, True)


def test_a_mapping_that_would_reject_loaded_calls_changes_nothing(ccost, spend):
    ccost("ingest", write_log("a.jsonl", [call()]))
    run = ccost("ingest", "a.jsonl", write_log("b.jsonl", [call(id="b")]), "--map", "ts=tiem")
    assert (run.code, "a.jsonl stays as it was" in run.err, spend()["calls"]) == (2, True, 1)


def test_options_follow_a_log_that_grew_and_was_renamed(ccost, spend):
    ccost("ingest", write_log("a.jsonl", [call(id="1")]), "--set", "tenant=x")
    write_log("a.jsonl.1", [call(id="1"), call(id="2")])
    run = ccost("ingest", "a.jsonl.1", write_log("a.jsonl", [call(id="3")]))
    assert spend("tenant", "calls") == {"x": 2, None: 1}
    assert "held another log" in run.out


def test_a_column_can_be_mapped_under_a_name_that_is_known_anyway(ccost, spend):
    table = "Timestamp,Model,input_tokens\n2026-11-03T12:00:00Z,claude-haiku-4-5,1000\n"
    ccost("ingest", write("a.csv", table), "--map", "ts=Timestamp", "--map", "step=Model")
    assert spend("step") == {"claude-haiku-4-5": "0.001"}
