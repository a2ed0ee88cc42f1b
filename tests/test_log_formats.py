"""Other tools' logs. The fixtures hold each format's traps, and their totals are worked by hand."""

import json
from pathlib import Path

import pytest
from builders import call, tokens, write, write_log

FIXTURES = Path(__file__).parent / "fixtures" / "logs"


@pytest.mark.parametrize(
    ("name", "calls", "unknown", "counts", "usd"),
    [
        ("claude-code.jsonl", 3, 0, (315, 2000, 2000, 0, 200), "0.004015"),
        ("responses.jsonl", 4, 0, (3200, 500, 0, 0, 170), "0.0004695"),
        ("litellm.jsonl", 3, 1, (2_000_400, 600, 0, 0, 100), "1.00096"),
        ("bedrock.jsonl", 4, 1, (2400, 600, 0, 0, 160), "0.00326"),
        ("otel.jsonl", 2, 0, (410, 1100, 0, 0, 105), "0.001045"),
        ("langfuse.json", 2, 0, (900, 1100, 0, 0, 150), "0.00176"),
    ],
)
def test_totals(ccost, spend, name, calls, unknown, counts, usd):
    run = ccost("ingest", FIXTURES / name, "--format", "json")
    assert (run.code, run.json["files"][0]["format"]) == (0, name.partition(".")[0])
    total = spend()
    assert (total["calls"], total["unknown_usage_calls"], tokens(total)) == (calls, unknown, counts)
    assert (total["total_usd"], total["unpriced_calls"]) == (usd, 0)


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        (
            "claude-code.jsonl",
            {"step": {"main": 2, "subagent": 1}, "tag:project": {"/src/shop": 3}},
        ),
        ("responses.jsonl", {"step": {"answer": 1, None: 3}, "tenant": {"acme": 1, None: 3}}),
        ("litellm.jsonl", {"step": {"answer": 2, "evals": 1}, "tenant": {"acme": 3}}),
        ("bedrock.jsonl", {"conversation": {"s1": 4}, "provider": {"aws": 4}}),
        ("otel.jsonl", {"conversation": {"s1": 2}, "step": {"chat": 1, "rerank": 1}}),
        ("langfuse.json", {"journey": {"refund": 2}, "tag:env": {"prod": 2}}),
    ],
)
def test_labels(ccost, spend, name, labels):
    ccost("ingest", FIXTURES / name)
    assert {dimension: spend(dimension, "calls") for dimension in labels} == labels


def test_map_and_set_override_a_format(ccost, spend):
    ccost("ingest", FIXTURES / "otel.jsonl", "--map=step=gen_ai.response.id", "--set=tenant=b")
    assert (spend("step", "calls"), spend("tenant", "calls")) == ({"msg_1": 1, None: 1}, {"b": 2})


def test_a_call_in_three_sources_counts_once(ccost, spend):
    usage = {"input_tokens": 400, "cache_read_tokens": 600, "output_tokens": 100}
    write_log("app.jsonl", [call(id="msg_1", usage=usage)])
    ccost("ingest", "app.jsonl", FIXTURES / "otel.jsonl", FIXTURES / "litellm.jsonl")
    assert (spend()["calls"], spend()["cache_read_tokens"]) == (4, 1100)


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_parents_and_children_in_separate_files_count_once(ccost, spend, order):
    lines = (FIXTURES / "otel.jsonl").read_text().splitlines()
    for number in order:
        ccost("ingest", write(f"{number}.jsonl", lines[number]))
    assert tokens(spend()) == (410, 1100, 0, 0, 105)
    assert spend("conversation", "calls") == {"s1": 2}


@pytest.mark.parametrize("name", [file.name for file in sorted(FIXTURES.glob("*.jsonl"))])
def test_a_broken_line_is_named_in_any_format(ccost, name):
    first, rest = (FIXTURES / name).read_text().split("\n", 1)
    run = ccost("ingest", write(name, f'{first}\n{{"cut": \n{rest}'))
    assert (run.code, run.err.split(": ")[:2]) == (1, [f"{name}:2", "not valid JSON"])


def test_a_bad_count_in_a_transcript_is_named(ccost, spend):
    text = (FIXTURES / "claude-code.jsonl").read_text().replace(":159", ":1.5")
    run = ccost("ingest", write("t.jsonl", text))
    assert (run.code, run.err.split(" must")[0]) == (1, "t.jsonl:4: output_tokens")
    assert spend()["output_tokens"] == 50


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("responses-anthropic.jsonl", (31, 1131629, 0, 0, 0, 28722)),
        ("responses-bedrock-converse.jsonl", (11, 1277, 0, 0, 0, 458)),
        ("responses-deepseek.jsonl", (4, 225, 640, 0, 0, 881)),
        ("responses-gemini.jsonl", (5, 85, 0, 0, 0, 3594)),
        ("responses-openai-chat.jsonl", (1, 16, 0, 0, 0, 363)),
        ("responses-openai-embeddings.jsonl", (1, 12, 0, 0, 0, 0)),
        ("responses-openai-responses.jsonl", (28, 94924, 12672, 0, 0, 14362)),
        ("responses-xai.jsonl", (2, 57, 246, 0, 0, 444)),
        ("claude-code.jsonl", (20, 129, 324259, 47747, 0, 3629)),
        ("langfuse-1.json", (2, 321, 0, 0, 0, 123)),
        ("langfuse-2.json", (2, 293, 0, 0, 0, 106)),
        ("litellm-spend.jsonl", (1, 10, 0, 0, 0, 20)),
        ("litellm-payload.jsonl", (1, 10, 0, 0, 0, 20)),
        ("otel-nested.jsonl", (2, 4648, 0, 0, 0, 129)),
        ("otel-openinference.jsonl", (6, 12448, 5504, 0, 0, 7122)),
    ],
)
def test_public_samples(ccost, spend, samples, name, expected):
    file = samples / "logs" / name
    if name.startswith("responses"):  # several kinds carry no time or model
        bodies = [json.loads(line) for line in file.read_text().splitlines()]
        known = {"ts": "2026-11-03T12:00:00Z", "model": "unknown"}
        file = write_log(name, [known | body for body in bodies])
    assert ccost("ingest", file).code == 0
    assert (spend()["calls"], *tokens(spend())) == expected


@pytest.mark.parametrize("name", ["otel.jsonl", "langfuse.json", "claude-code.jsonl"])
def test_replacing_a_log_with_itself_changes_nothing(ccost, spend, name):
    log = Path(__file__).parent / "fixtures" / "logs" / name
    ccost("ingest", log)
    before = spend()
    assert (ccost("ingest", log, "--replace").code, spend()) == (0, before)
