"""Which calls are copies of each other, and what loading a file again adds."""

import gzip
import json
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
from builders import call, tokens, write, write_log


def counts(run):
    total = run.json["total"]
    return total["added"], total["duplicate"], total["rejected"]


@pytest.fixture
def ingest(ccost):
    return lambda *arguments: counts(ccost("ingest", *arguments, "--format", "json"))


def numbered(numbers, **fields):
    return [call(ts=f"2026-11-03T12:00:{n:02}.5Z", **fields) for n in numbers]


def test_it_ends_with_what_it_did(ccost):
    write_log("log.jsonl", [call(id="a"), call(id="a"), call(id="b"), call(input=-1)])
    run = ccost("ingest", "log.jsonl")
    assert run.code == 1
    assert run.out.splitlines()[2].split() == ["log.jsonl", "events", "2", "1", "1"]
    assert run.err.startswith("log.jsonl:4: input_tokens must be a whole number")


@pytest.mark.parametrize("outputs", [(9, 9, 159), (159, 9, 9), (9, 159, 9)])
def test_the_largest_output_of_a_stream_wins(ingest, spend, outputs):
    assert ingest(write_log("a.jsonl", [call(5, n, id="a") for n in outputs])) == (1, 2, 0)
    assert tokens(spend()) == (5, 0, 0, 0, 159)


def test_copies_merge_field_by_field(ingest, spend):
    ingest(write_log("a.jsonl", [call(id="a", step="answer", model="claude-haiku-4-5-20251001")]))
    ingest(write_log("b.jsonl", [call(id="a", tenant="acme", provider=None)]))
    assert (spend("step", "calls"), spend("tenant", "calls")) == ({"answer": 1}, {"acme": 1})


def test_one_id_with_another_model_or_prompt_is_another_call(ingest):
    lines = [call(id="1"), call(7, id="1"), call(id="1", model="claude-opus-4-6")]
    assert ingest(write_log("a.jsonl", lines)) == (3, 0, 0)


def test_a_fork_adds_only_its_own_calls(ingest, spend):
    parent = call(100, 0, id="a", conversation_id="parent")
    again = parent | {"ts": "2026-11-04T08:00:00Z", "conversation_id": "fork"}
    write_log("fork.jsonl", [again, call(50, 0, id="b", conversation_id="fork")])
    ingest("fork.jsonl", write_log("parent.jsonl", [parent]))
    assert spend("conversation", "input_tokens") == {"parent": 100, "fork": 50}


def test_without_ids_equal_lines_are_calls_in_one_file_and_copies_in_two(ingest):
    assert ingest(write_log("a.jsonl", numbered([1, 2, 2]))) == (3, 0, 0)
    assert ingest(write_log("b.jsonl", numbered([2, 2, 2, 3]))) == (2, 2, 0)


def test_two_servers_may_write_the_same_line(ingest):
    shared = call(ts="2026-11-03T12:00:05Z")
    assert ingest(write_log("web1.jsonl", [call(1), shared])) == (2, 0, 0)
    assert ingest(write_log("web2.jsonl", [call(2), shared])) == (2, 0, 0)
    assert ingest(write_log("web1-export.jsonl", [call(1), call(3), shared])) == (1, 2, 0)


def test_a_file_again_renamed_compressed_or_grown_adds_only_what_is_new(ingest, spend):
    lines = [call(), call()]
    assert ingest(write_log("log.jsonl", lines)) == (2, 0, 0)
    assert ingest("log.jsonl") == (0, 2, 0)
    assert ingest(write_log("log.jsonl", lines * 2)) == (2, 2, 0)
    Path("log.jsonl").rename("log.jsonl.1")
    assert ingest("log.jsonl.1") == (0, 4, 0)
    Path("old.gz").write_bytes(gzip.compress(Path(write_log("x", lines * 3)).read_bytes()))
    assert ingest("old.gz") == (2, 4, 0)
    assert ingest(write_log("earlier.jsonl", [*lines, call()])) == (0, 3, 0)
    assert spend()["calls"] == 6


def test_a_truncated_and_refilled_log_keeps_both_fillings(ingest, spend):
    ingest(write_log("log.jsonl", numbered([1, 2])))
    assert ingest(write("log.jsonl", "")) == (0, 0, 0)
    assert ingest(write_log("log.jsonl", numbered([3, 4]))) == (2, 0, 0)
    assert spend()["calls"] == 4


def test_folders_globs_zstd_and_odd_names(ingest):
    zstd = import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")

    Path("logs/[eu] *").mkdir(parents=True)
    write_log("logs/[eu] */o'clock; ü.jsonl", numbered([1]))
    write("logs/README.md", "Not a log.")
    Path("logs/b.zst").write_bytes(zstd.compress(json.dumps(call(id="b")).encode()))
    assert ingest("logs/*.zst") == (1, 0, 0)
    assert ingest("logs") == (1, 1, 0)


def test_stdin(spend):
    command = [sys.executable, "-m", "ccost", "ingest", "-"]
    for _ in range(2):
        subprocess.run(command, input=gzip.compress(json.dumps(call()).encode()), check=True)
    assert spend()["calls"] == 1


def test_more_files_than_one_batch_holds(ingest, spend, monkeypatch):
    monkeypatch.setattr("ccost.ingest.run.BATCH_FILES", 2)
    files = [write_log(f"{n}.jsonl", [call(id=f"{n}"), call(id=f"{n + 1}")]) for n in range(5)]
    assert ingest(*files) == (6, 4, 0)
    assert spend()["total_usd"] == "0.009"


def test_remove_keeps_what_another_file_holds(ccost, ingest, spend):
    write_log("a.jsonl", [call(id="1"), call(1000, 200, id="2", step="from-a")])
    write_log("b.jsonl", [call(id="2"), call(id="3")])
    ingest("a.jsonl", "b.jsonl")
    assert ccost("remove", "a.jsonl").out.startswith("Removed 1 call, 0 outcomes")
    assert spend("step", "output_tokens") == {None: 200}
    assert ingest("a.jsonl") == (1, 1, 0)


def test_remove_keeps_a_log_that_was_also_loaded_under_another_name(ccost, ingest, spend):
    ingest(write_log("a.jsonl", [call(), call()]))
    ingest(write_log("copy.jsonl", [call(), call()]))
    ccost("remove", "a.jsonl")
    assert spend()["calls"] == 2
    ccost("remove", "copy.jsonl")
    assert ccost("status", "--format", "json").json["files"] == []


def test_removing_an_unknown_file_removes_nothing(ccost, ingest, spend):
    ingest(write_log("a.jsonl", [call()]))
    run = ccost("remove", "a.jsonl", "b.jsonl")
    assert (run.code, "b.jsonl is not in the ledger" in run.err, spend()["calls"]) == (2, True, 1)


def test_replace_takes_the_place_of_an_edited_log(ingest, spend):
    ingest(write_log("a.jsonl", numbered([1, 2], step="typo")))
    ingest(write_log("a.jsonl", numbered([1, 2], step="answer")), "--replace")
    assert spend("step", "calls") == {"answer": 2}


def test_a_dry_run_shows_calls_and_changes_nothing(ccost, ingest, spend):
    write_log("a.jsonl", [call(id="a", step="answer")])
    run = ccost("ingest", "a.jsonl", "--dry-run")
    assert "answer" in run.out and "$0.0015" in run.out
    assert not Path("ccost.duckdb").exists()
    ingest("a.jsonl")
    assert ingest(write_log("b.jsonl", [call(id="a"), call(id="b")]), "--dry-run") == (1, 1, 0)
    assert spend()["calls"] == 1


def test_status_says_which_days_each_side_covers(ccost, ingest):
    write_log("a.jsonl", [call(), call(ts="2026-11-05T23:59:59Z")])
    bill = "date,provider,amount_usd\n2026-11-02,anthropic,1.50\n2026-11-04,anthropic,2\n"
    ingest("a.jsonl", write("bill.csv", bill))
    assert [line.split() for line in ccost("status").out.splitlines()[2:4]] == [
        ["anthropic", "logs", "2026-11-03", "2026-11-05", "2", "$0.003"],
        ["anthropic", "bills", "2026-11-02", "2026-11-04", "$3.50"],
    ]


def test_prompt_text_is_never_stored(ccost):
    secret = "my card number is"
    write("a.jsonl", f'{json.dumps(call(prompt=secret))}\n{{"prompt": "{secret}\n')
    run = ccost("ingest", "a.jsonl")
    assert secret not in run.out + run.err + ccost("status", "--rejected").out
    assert secret.encode() not in Path("ccost.duckdb").read_bytes()


def test_an_outcome_counts_in_any_letter_case(ingest, spend):
    ends = ["Resolved", "resolved ", "PENDING", "Handoff"]
    ingest(write_log("a.jsonl", [call(conversation_id=end, outcome=end) for end in ends]))
    assert spend("outcome", "cases") == {"resolved": 2, "pending": 1, "handoff": 1}


def on_day(day, tokens=1000):
    return call(tokens, id=f"r{day}", ts=f"2026-11-{day:02}T12:00:00Z")


@pytest.mark.parametrize("days", [[5], [3, 4, 5], [1]])
def test_replace_keeps_what_a_log_held_before_it_was_rotated(ccost, ingest, spend, days):
    ingest(write_log("a.jsonl", map(on_day, [2, 3, 4])))
    run = ccost("ingest", write_log("a.jsonl", map(on_day, days)), "--replace")
    assert (spend()["calls"], "`ccost remove 1`" in " ".join(run.out.split())) == (4, True)


def test_replace_and_remove_reach_each_earlier_version_but_no_earlier_filling(ccost, ingest, spend):
    for lines in ([on_day(1)], [on_day(2)], [on_day(2, 2000)]):
        ingest(write_log("a.jsonl", lines))
    ingest("a.jsonl", "--replace")
    assert spend("day", "input_tokens") == {"2026-11-01": 1000, "2026-11-02": 2000}
    ingest(write_log("a.jsonl", [on_day(2, 3000)]))
    ccost("remove", "a.jsonl")
    assert spend("day", "input_tokens") == {"2026-11-01": 1000}
