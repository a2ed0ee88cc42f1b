"""Bad lines and bad files: each is named, and the rest loads."""

import gzip
import json
import os
from pathlib import Path

import pytest
from builders import call, write, write_log

GOOD = json.dumps(call(id="good")) + "\n"
LONG_AGO = (1_700_000_000, 1_700_000_000)


def without(key):
    return {name: value for name, value in call().items() if name != key}


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        *[
            (call(input=count), "input_tokens must be a whole number")
            for count in (-1, 1.6, 0.4, -0.0001, 10**10, 10**30, 1e300, "many", "", True, [1], {})
        ],
        (call(usage={"prompt_tokens": 5, "completion_tokens": 2.5}), "completion_tokens must be"),
        (call(usage={}), "no count that ccost knows"),
        (call(usage={"words": 5}), "no count that ccost knows"),
        (call(usage={"total_tokens": 5}), "no count that ccost knows"),
        (call(usage={"tokens_in": 5, "output_tokens": 2}), "a count that ccost does not know"),
        (call(usage={"output_tokens": 2}), "no input count"),
        (call(input=None), "no input count"),
        (call(usage=5), "usage must be an object"),
        (call(usage=[5]), "usage must be an object"),
        (call(usage={"prompt_tokens": 5, "cached_tokens": 6}), "more cached tokens than"),
        (without("usage"), "usage is missing"),
        (without("ts"), "ts is missing"),
        (without("model"), "model is missing"),
        *[
            (call(ts=ts), "is not a time")
            for ts in ("2026-02-30T00:00:00Z", "2026-11-03T25:00:00Z", "soon", 0, 1e30, "infinity")
        ],
        (call(ts="2026-11-03 12:00:00 CST"), "is not a time"),
        (call(ts="03/04/2026 10:00"), "--date-order"),
        (call(model=4), "model must be a name"),
        (call(step={"name": "x"}), "step must be text"),
        (call(attempt=1.5), "attempt must be a whole number"),
        (call(turn=-1), "turn must be a whole number"),
        (call(status="perhaps"), "status must be ok or error"),
        (call(tags={"a": {"b": 1}}), "tags must be a flat object"),
        (call(context={"system": -1}), "context must hold"),
        ({"outcome": "resolved"}, "needs a conversation_id"),
    ],
)
def test_a_bad_value_is_rejected_and_never_coerced(ccost, line, reason):
    run = ccost("ingest", write("log.jsonl", f"{GOOD}\n{json.dumps(line)}\n"), "--format", "json")
    assert (run.code, run.json["total"]["added"]) == (1, 1)
    assert run.err.startswith("log.jsonl:3: ") and reason in run.err


def test_bad_lines_are_listed_later_by_file_and_line(ccost, spend):
    Path("log.jsonl").write_bytes(GOOD.encode() + b'{"a": "\xff"}\n[]\n \n7\n{"a": \n')
    assert ccost("ingest", "log.jsonl").code == 1
    rejected = ccost("status", "--rejected", "--format", "json").json["rejected"]
    assert [(row["line"], row["reason"].split(":")[0]) for row in rejected] == [
        (2, "not UTF-8"),
        (3, "not a JSON object"),
        (5, "not a JSON object"),
        (6, "not valid JSON"),
    ]
    assert spend()["calls"] == 1


def test_lines_are_numbered_from_the_top_of_a_grown_file(ccost):
    ccost("ingest", write("log.jsonl", GOOD * 3))
    assert ccost("ingest", write("log.jsonl", GOOD * 4 + "oops\n")).err.startswith("log.jsonl:5:")


def test_a_mended_file_adds_the_mended_line_and_clears_its_rejection(ccost, spend):
    ccost("ingest", write_log("log.jsonl", [call(input=-1), call(), call()]))
    assert ccost("ingest", write_log("log.jsonl", [call(input=1), call(), call()])).code == 0
    assert ccost("status", "--rejected").out == "No line was rejected.\n"
    assert spend()["input_tokens"] == 2001


def test_an_unfinished_last_line_waits_while_the_file_may_grow(ccost, spend):
    last = json.dumps(call(id="last"))
    assert ccost("ingest", write("log.jsonl", GOOD + last[:30])).code == 0
    assert ccost("ingest", write("log.jsonl", GOOD + last)).code == 0
    assert ccost("ingest", write("log.jsonl", f"{GOOD}{last}\n{json.dumps(call())}\n")).code == 0
    assert spend()["calls"] == 3


def test_an_unfinished_last_line_is_rejected_once_the_file_has_stopped(ccost):
    assert ccost("ingest", write("log.jsonl", GOOD + GOOD[:30])).code == 0
    os.utime("log.jsonl", LONG_AGO)
    run = ccost("ingest", "log.jsonl")
    assert (run.code, run.err) == (1, "log.jsonl:2: the last line is cut off\n")


def test_a_cut_off_gzip_and_an_unreadable_file_leave_the_good_ones_loaded(ccost, spend):
    packed = gzip.compress("".join(json.dumps(call(n)) + "\n" for n in range(999)).encode())
    Path("cut.jsonl.gz").write_bytes(packed[:-200])
    Path("gone.jsonl").symlink_to("nowhere")
    run = ccost("ingest", "cut.jsonl.gz", "gone.jsonl", write("good.jsonl", GOOD))
    assert run.code == 2
    assert "cut.jsonl.gz is cut off" in run.err and "gone.jsonl was not loaded" in run.err
    assert spend()["calls"] == 1


def test_lines_may_end_in_a_carriage_return_alone(ccost, spend):
    lines = "".join(json.dumps(call(id=name)) + "\r" for name in "ab")
    assert ccost("ingest", write("old-mac.jsonl", lines)).code == 0
    assert spend()["total_usd"] == "0.003"


def test_a_long_real_line_loads(ccost, spend):
    write_log("log.jsonl", [call(), call(text="x" * 30_000_000), call()])
    assert ccost("ingest", "log.jsonl").code == 0
    assert spend()["calls"] == 3


def test_a_line_past_the_limit_is_refused(ccost):
    with Path("log.jsonl").open("wb") as log:
        log.write(GOOD.encode())
        log.truncate(1 << 30)
    run = ccost("ingest", "log.jsonl")
    assert (run.code, "a line of more than 128 MiB" in run.err) == (2, True)


def test_a_file_that_unpacks_past_the_limit_is_refused(ccost):
    Path("bomb.gz").write_bytes(gzip.compress(b"\n" * (1 << 24)) * 64)
    run = ccost("ingest", "bomb.gz")
    assert (run.code, "unpacks to more than 500 times" in run.err) == (2, True)


@pytest.mark.parametrize("key", ["text", "usage", "tags", "step"])
def test_a_line_nested_past_the_limit_is_rejected(ccost, spend, key):
    deep = json.dumps(call() | {key: "@"}).replace('"@"', '{"a":' * 10_000 + "1" + "}" * 10_000)
    run = ccost("ingest", write("log.jsonl", f"{GOOD}{deep}\n"))
    assert (run.code, run.err) == (1, "log.jsonl:2: nested more than 10,000 levels deep\n")
    assert spend()["calls"] == 1


def test_a_wide_line_and_one_at_the_nesting_limit_load(ccost):
    wide = json.dumps(call(logprobs=[{"top": [{"token": "[{"}]}] * 20_000))
    deep = json.dumps(call(text="@")).replace('"@"', "[" * 9999 + "]" * 9999)
    assert ccost("ingest", write("log.jsonl", f"{GOOD}{wide}\n{deep}\n")).code == 0


def test_a_mistyped_path_makes_no_ledger(ccost):
    run = ccost("ingest", "usage.jsnol")
    assert (run.code, run.err) == (2, "ccost: usage.jsnol: not found. Check the path.\n")
    assert not Path("ccost.duckdb").exists()
