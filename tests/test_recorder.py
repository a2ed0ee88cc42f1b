"""Scopes, record_usage and the log file."""

import asyncio
import enum
import os
import subprocess
import sys
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextvars import Context, copy_context
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import pytest
from fake_provider import CLAUDE, EMBEDDER, facts, logged

import ccost
from ccost import cost_scope
from ccost.recorder.scope import set_next_context

USAGE = {"input_tokens": 1000, "output_tokens": 100}


@pytest.fixture(autouse=True)
def default_log(own_folder):
    ccost.configure()


def record(**fields):
    ccost.record_usage(**{"model": CLAUDE, "usage": USAGE, **fields})


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)


def test_scopes_nest_and_a_call_outside_them_is_still_written():
    conversation = uuid.uuid4()
    with cost_scope(conversation_id=conversation, journey="a", tags={"x": 1, "y": 1}):
        with cost_scope(step="answer", journey=None, tags={"y": [2]}):
            record()
            record(step="grade")
        with cost_scope(conversation_id="other"):
            record()
    record()
    assert facts("conversation_id", "journey", "step", "tags") == [
        (str(conversation), "a", "answer", {"x": 1, "y": "[2]"}),
        (str(conversation), "a", "grade", {"x": 1, "y": "[2]"}),
        ("other", None, None, {"x": 1, "y": 1}),
        (None, None, None, None),
    ]
    assert logged()[-1].keys() == {"id", "ts", "model", "usage"}
    assert len(set(facts("id"))) == 4


def test_a_call_may_be_recorded_after_the_fact():
    record(ts=datetime.fromisoformat("2026-11-03T23:00:00-03:00"), service_tier="batch")
    assert facts("ts", "service_tier") == [("2026-11-04T02:00:00Z", "batch")]


def test_a_misspelt_label_is_named():
    with pytest.raises(TypeError, match="Did you mean 'conversation_id'"):
        cost_scope(conversation="c1")


def test_scopes_follow_tasks_and_threads():
    @cost_scope(step="task")
    async def in_task(name, step=None):
        await asyncio.sleep(0)
        record(id=name, step=step)

    async def conversation(name, pool):
        async with cost_scope(conversation_id=name):
            await asyncio.create_task(in_task(name))
            await cost_scope(tenant="t")(lambda: in_task(name, "wrapped"))()
            await asyncio.to_thread(cost_scope(step="thread")(record), id=name)
            list(pool.map(ccost.keep_scope(lambda step: record(id=name, step=step)), "ab"))

    async def serve(pool):
        await asyncio.gather(*(conversation(f"c{n}", pool) for n in range(20)))

    with ThreadPoolExecutor(2) as pool:
        asyncio.run(serve(pool))
        assert pool.submit(ccost.current_scope).result() is None
    assert sorted(facts("id", "conversation_id", "step")) == sorted(
        (f"c{n}", f"c{n}", step)
        for n in range(20)
        for step in ("task", "wrapped", "thread", "a", "b")
    )
    assert {step for step, tenant in facts("step", "tenant") if tenant} == {"wrapped"}


def test_a_decorated_generator_keeps_its_scope_from_its_consumer():
    @cost_scope(step="sync")
    def pieces():
        try:
            record(tenant=(yield))
            yield
        finally:
            record()

    @cost_scope(step="async")
    async def async_pieces():
        with cost_scope(tenant="inner"):
            yield
            record()

    async def consume():
        async for _ in async_pieces():
            record()

    stream = pieces()
    next(stream)
    record()
    Context().run(stream.send, "sent")  # as a web server does, from another thread
    stream.close()
    asyncio.run(consume())
    assert facts("step", "tenant") == [
        (None, None),
        ("sync", "sent"),
        ("sync", None),
        (None, None),
        ("async", "inner"),
    ]


def test_a_block_that_a_generator_leaves_open_does_not_outlive_its_conversation():
    def pieces():
        with cost_scope(step="stream"):
            yield

    stream = pieces()
    with cost_scope(conversation_id="first"):
        next(stream)
    with cost_scope(conversation_id="second"):
        stream.close()
        record()
    assert facts("conversation_id", "step") == [("second", None)]
    assert ccost.current_scope() is None


def test_a_journey_set_deep_inside_holds_for_the_conversation():
    with cost_scope(conversation_id="c1") as scope:
        with cost_scope(step="classify"):
            record()
            ccost.current_scope().set_journey("refund")
        record()
        scope.set_outcome("resolved")
    assert facts("conversation_id", "journey", "outcome") == [
        ("c1", None, None),
        ("c1", "refund", None),
        ("c1", "refund", "resolved"),
    ]


def test_context_layers_go_to_the_next_call_only():
    def turns():
        with cost_scope(conversation_id="c1"):
            set_next_context({"system": 1})
            record(model=EMBEDDER)
            record(operation_id="op", attempt=1)
            record(operation_id="op", attempt=2)
            record()
            set_next_context({"system": 2})  # and no call follows
        with cost_scope(conversation_id="c2"):
            record()
            with cost_scope(context={"tools": 3}):
                record()
                record(context={"tools": 4})

    copy_context().run(turns)
    first = {"system": 1}
    expected = [None, first, first, None, None, {"tools": 3}, {"tools": 4}]
    assert [event.get("context") for event in logged()] == expected


def test_a_usage_block_keeps_its_counts_and_no_text():
    modality = enum.Enum("Modality", {"AUDIO": "AUDIO"}, type=str).AUDIO
    record(
        usage=SimpleNamespace(
            prompt_token_count=9,
            candidates_token_count="4",
            prompt_tokens_details=[SimpleNamespace(modality=modality, token_count=5)],
            traffic_type="ON_DEMAND",
            thoughts_token_count=None,
            text="SECRET",
            type="a SECRET sentence",
            context=[1, 2, "SECRET"],
            raw={"a SECRET key": 1, "cost": 0.25, "audio": b"SECRET"},
        )
    )
    assert logged()[0]["usage"] == {
        "prompt_token_count": 9,
        "candidates_token_count": "4",
        "prompt_tokens_details": [{"modality": "AUDIO", "token_count": 5}],
        "traffic_type": "ON_DEMAND",
        "context": [],
        "raw": {"cost": 0.25},
    }


def test_unreadable_usage_leaves_a_call_of_unknown_usage(caplog):
    record(usage="SECRET")
    assert logged()[0]["usage"] is None
    assert "usage of type str is unreadable" in caplog.text


def test_a_failure_to_write_is_counted_and_logged_but_not_raised(caplog):
    before = ccost.recording_failures()
    Path("taken").mkdir()
    ccost.configure("taken")
    record()
    record()
    assert ccost.recording_failures() == before + 2
    assert len(caplog.records) == 1
    assert "Check the path" in caplog.text
    Path("taken").rmdir()
    record()
    assert len(logged("taken")) == 1


def test_a_line_cut_by_a_full_disk_spoils_no_other(monkeypatch):
    write = os.write
    with monkeypatch.context() as full_disk:
        full_disk.setattr(os, "write", lambda file, data: write(file, data[:9]))
        record(id="torn")
    record(id="whole")
    assert Path("ccost-usage.jsonl").read_text().splitlines()[1].startswith('{"id":"whole"')


def test_a_path_may_hold_the_date_and_the_process(monkeypatch, tmp_path):
    Path("100%d").mkdir()
    monkeypatch.chdir("100%d")
    monkeypatch.setenv("CCOST_LOG", "logs/%Y-%m-%d.{pid}.jsonl")
    ccost.configure()
    monkeypatch.chdir("..")
    for day in (3, 4):
        now = datetime(2026, 11, day, tzinfo=UTC).timetuple()
        monkeypatch.setattr(time, "gmtime", lambda now=now: now)
        record()
    assert sorted(file.name for file in tmp_path.glob("100%d/logs/*")) == [
        f"2026-11-0{day}.{os.getpid()}.jsonl" for day in (3, 4)
    ]


EIGHT_WRITERS = """
import os, threading, ccost
def write(name):
    for n in range(250):
        ccost.record_usage(id=f"{name}-{n}", model="m", usage=None, tags={"pad": "x" * 37 * n})
ccost.record_usage(id="parent", model="m", usage=None)
for process in range(8):
    if os.fork() == 0:
        threads = [threading.Thread(target=write, args=(f"{process}-{t}",)) for t in range(2)]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
        os._exit(0)
[os.wait() for _ in range(8)]
"""


@pytest.mark.parametrize("rotated", [False, True])
def test_eight_forked_processes_lose_and_tear_no_line(rotated):
    writers = threading.Thread(target=python, args=(EIGHT_WRITERS,))
    writers.start()
    log = Path("ccost-usage.jsonl")
    while rotated and writers.is_alive():
        if log.exists():
            log.rename(f"{time.monotonic_ns()}.jsonl")
        time.sleep(0.002)
    writers.join()

    files = list(Path().glob("*.jsonl"))
    assert (len(files) > 1) == rotated
    expected = [f"{p}-{t}-{n}" for p in range(8) for t in range(2) for n in range(250)]
    assert sorted(e["id"] for file in files for e in logged(file)) == sorted([*expected, "parent"])


@pytest.mark.parametrize(
    ("statement", "loaded"),
    [("import ccost", []), ("from ccost import instrument, cost_scope", ["ccost.recorder"])],
)
def test_importing_loads_nothing_heavy(statement, loaded):
    heavy = ["duckdb", "polars", "genai_prices", "anthropic", "openai", "httpx", "ccost.recorder"]
    result = python(f"{statement}; import sys; print([m for m in {heavy} if m in sys.modules])")
    assert result.stdout.strip() == str(loaded)


def test_every_export_loads():
    assert [getattr(ccost, name).__name__ for name in ccost.__all__] == ccost.__all__
