"""From recorded calls to dollars: summaries, reports and reconciliation."""

import asyncio
import random
import shutil
import subprocess
from collections import Counter
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

import anthropic
import openai
import pytest
from builders import write
from fake_provider import CLAUDE, EMBEDDER, GPT, FakeProvider, ask, logged

from ccost import CcostError, configure, cost_scope, instrument, record_usage
from ccost.recorder import scope as scopes

LOG = "ccost-usage.jsonl"
USAGE = {"input_tokens": 1000, "output_tokens": 100}  # $0.0015


@pytest.fixture(autouse=True)
def default_log(own_folder):
    configure()


def test_a_summary_follows_the_reports_rules():
    record_usage(model=CLAUDE, usage=USAGE)
    with cost_scope(conversation_id="c1") as conversation:
        assert conversation.summary().total_usd == 0
        record_usage(model=CLAUDE, usage={**USAGE, "cache_write_tokens": 2000})  # and $0.0025
        with cost_scope(step="answer") as answer:
            for attempt in (1, 2):
                record_usage(model=CLAUDE, usage=USAGE, operation_id="op", attempt=attempt)
        record_usage(model=CLAUDE, usage=None, step="cut")
        record_usage(model="home-made", usage=USAGE, step="cut")

    summary = conversation.summary()
    assert (summary.total_usd, summary.effective_usd) == (Decimal("0.007"), Decimal("0.003"))
    assert summary.by_step == {None: Decimal("0.004"), "answer": Decimal("0.003"), "cut": 0}
    assert (summary.calls, summary.unpriced_calls, summary.unknown_usage_calls) == (5, 1, 1)
    config = write("half.toml", '[[discounts]]\nprovider="anthropic"\nfrom=2026-01-01\npercent=50')
    assert answer.summary(config).total_usd == Decimal("0.0015")


def test_a_summary_never_leaves_out_a_call_in_silence():
    with cost_scope(job="evals") as scope:
        record_usage(model=CLAUDE, usage=USAGE)
        record_usage(model=CLAUDE, usage={"words": 5})
    with pytest.raises(CcostError, match="usage"):
        scope.summary()


def test_a_long_scope_stops_keeping_calls(monkeypatch):
    monkeypatch.setattr(scopes, "MAX_SUMMARY_CALLS", 2)
    with cost_scope(job="evals") as scope:
        for _ in range(4):
            record_usage(model=CLAUDE, usage=USAGE)
    with pytest.raises(CcostError, match="over 2 calls"):
        scope.summary()
    assert len(logged()) == 4


@pytest.mark.parametrize(("usage", "usd"), [(USAGE, "0.003"), (None, "0.0015")])
def test_a_journey_named_after_the_last_call_reaches_the_report(ccost, usage, usd):
    with cost_scope(conversation_id="c1") as scope:
        record_usage(model=CLAUDE, usage=USAGE)
        record_usage(model=CLAUDE, usage=usage)
        scope.set_journey("refund")
        scope.set_outcome("resolved")
    assert ccost("ingest", LOG).code == 0
    (row,) = ccost("report", "--by", "journey", "--format", "json").json["rows"]
    assert (row["journey"], row["calls"], row["resolved"]) == ("refund", 2, 1)
    assert Decimal(row["total_usd"]) == Decimal(usd)


@pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")
def test_the_node_example(ccost):
    script = Path(__file__).parents[1] / "examples" / "node" / "support-bot.mjs"
    subprocess.run(["node", script], check=True)
    assert ccost("ingest", LOG).code == 0
    rows = ccost("report", "--by", "journey", "--format", "json").json["rows"]
    assert {row["journey"]: (Decimal(row["total_usd"]), row["resolved"]) for row in rows} == {
        "second-copy": (Decimal("0.003"), 1),  # two calls of 1,000 in and 100 out
        "exchange": (Decimal("0.005"), 0),  # two of 2,000 and 100
    }


async def serve_conversations(server, count):
    claude = instrument(server.client("AsyncAnthropic"))
    gpt = instrument(server.client("AsyncOpenAI"))
    threaded_gpt = instrument(server.client("OpenAI"))
    connections = asyncio.Semaphore(40)

    async def drain(request):
        async for _ in await request:
            pass

    async def claude_helper(prompt):
        async with claude.messages.stream(model=CLAUDE, max_tokens=99, messages=prompt) as stream:
            await stream.until_done()

    def embed(prompt):
        text = prompt[0]["content"]
        return asyncio.to_thread(threaded_gpt.embeddings.create, model=EMBEDDER, input=text)

    plain = [
        embed,
        lambda prompt: claude.messages.create(model=CLAUDE, max_tokens=99, messages=prompt),
        lambda prompt: gpt.chat.completions.create(model=GPT, messages=prompt),
        lambda prompt: gpt.responses.create(model=GPT, input=prompt),
    ]
    streamed = [
        claude_helper,
        lambda prompt: drain(gpt.chat.completions.create(model=GPT, messages=prompt, stream=True)),
        lambda prompt: drain(gpt.responses.create(model=GPT, input=prompt, stream=True)),
    ]

    async def conversation(number):
        dice, faults = random.Random(number), ["429", "drop", *[""] * 12]
        steps = [("classify", plain, faults), ("answer", streamed, [*faults, "cut"])]
        with cost_scope(conversation_id=f"c{number}", journey="support"):
            for step, ways, possible in steps:
                prompt = ask(f"c{number}/{step}", dice.choice(possible))
                with cost_scope(step=step), suppress(anthropic.APIError, openai.APIError):
                    async with connections:
                        await dice.choice(ways)(prompt)

    async with claude, gpt:
        await asyncio.gather(*map(conversation, range(count)))


def test_500_interleaved_conversations_match_the_servers_tally(ccost):
    with FakeProvider() as server:
        asyncio.run(serve_conversations(server, 500))
    assert len(logged()) == len(server.requests) > len(server.charges) == 1000
    assert "SECRET" not in Path(LOG).read_text()

    by_step, by_model, cut_off, bill = Counter(), Counter(), Counter(), Counter()
    for charge in server.charges:
        tokens = sum(charge.tokens.values())
        by_step[charge.tag] += tokens * charge.reported
        by_model[charge.model] += tokens
        cut_off[charge.model] += tokens * (not charge.reported)
        for kind, count in charge.tokens.items():
            bill[charge.day, charge.provider, charge.model, kind, charge.reported] += count
    assert cut_off[CLAUDE] > 0 < cut_off[GPT]

    def reconcile(name, with_cut_streams):
        lines = [
            f"{day},{provider},{model},{kind},{count}\n"
            for (day, provider, model, kind, reported), count in bill.items()
            if reported or with_cut_streams
        ]
        write(f"{name}.csv", "date,provider,model,token_type,tokens\n" + "".join(lines))
        assert ccost("ingest", "--db", f"{name}.duckdb", LOG, f"{name}.csv").code == 0
        period = f"{min(bill)[0]}..{max(bill)[0]}"
        return ccost("reconcile", "--db", f"{name}.duckdb", "--period", period, "--format", "json")

    def tokens(result):
        return {r["model"]: (r["logged_tokens"], r["billed_tokens"]) for r in result.json["rows"]}

    exact = reconcile("exact", with_cut_streams=False)
    assert (exact.code, exact.json["status"]) == (0, "ok")
    assert tokens(exact) == {model: (n, n) for model, n in (by_model - cut_off).items()}
    # A provider that bills for broken streams leaves a gap of just their tokens.
    assert tokens(reconcile("all", with_cut_streams=True)) == {
        model: (billed - cut_off[model], billed) for model, billed in by_model.items()
    }

    dimensions = ("--by", "conversation,step")
    report = ccost("report", "--db", "exact.duckdb", *dimensions, "--format", "json").json
    kinds = ("input", "cache_read", "cache_write", "output")
    assert {
        f"{row['conversation']}/{row['step']}": sum(row[f"{kind}_tokens"] for kind in kinds)
        for row in report["rows"]
    } == dict(by_step)
    answered = sum(charge.reported for charge in server.charges)
    assert report["total"]["unknown_usage_calls"] == len(server.requests) - answered
