"""`ccost context` and its alarm. claude-haiku-4-5 is $1 in, $0.10 read and $1.25 written per 1M."""

import gzip
import json
import runpy
from decimal import Decimal
from pathlib import Path

import pytest
from builders import call, write, write_log

from ccost import configure, open_ledger, sample_data
from ccost.context.alarm import context_findings
from ccost.periods import parse_period

BUDGET = """\
context_budget:
  max_input_tokens: 120000        # the product's ceiling
  soft_threshold: 0.70
  hard_threshold: 0.90
  layers:
    system:
      pinned: true
      max_tokens: 18000
    tools:
      max_tokens: 24000
      cache_stable: true
    working_memory:
      max_tokens: 42000
      verbatim_tail_turns: 6
    retrieval:
      max_tokens: 36000
      strategy: just_in_time
"""


@pytest.fixture
def audited(ccost):
    def run(calls, *flags, budget=BUDGET):
        lines = [{"id": f"r{n}", **line} for n, line in enumerate(calls)]
        assert ccost("ingest", write_log("log.jsonl", lines)).code == 0
        named = ["--budget", write("budget.yaml", budget)] if budget else []
        return ccost("context", *named, *(flags or ["--format", "json"]))

    return run


def turn(number, conversation="c1", **fields):
    when = f"2026-11-03T12:{number:02}:00Z"
    return call(**{"ts": when, "conversation_id": conversation, "turn": number, **fields})


def layers(result):
    return {layer["layer"]: layer for layer in result.json["layers"]}


def picked(row, *keys):
    return [row[key] for key in keys]


def test_each_count_includes_the_next_and_a_call_on_a_line_is_not_above_it(audited):
    sizes = [84_000, 84_001, 108_000, 108_001, 120_000, 120_001]
    result = audited([call(size) for size in sizes])
    total = result.json["total"]
    assert picked(total, "calls", "over_soft", "over_hard", "over_budget") == [6, 5, 3, 1]
    assert picked(total, "median_tokens", "peak_tokens") == [108_000, 120_001]
    assert total["median_utilisation"] == "0.9"
    assert total["estimated_savings_usd"] == "0.024002"  # 1 + 12,000 + 12,001 tokens
    assert (result.code, total["layered_calls"], result.json["layers"]) == (1, 0, [])


def test_cached_tokens_fill_the_window_and_soft_alone_is_no_finding(audited):
    usage = {"input_tokens": 1, "cache_read_tokens": 80_000, "cache_write_tokens": 4_000}
    result = audited([call(usage=usage | {"cache_write_1h_tokens": 9, "output_tokens": 50_000})])
    assert picked(result.json["total"], "peak_tokens", "over_soft", "over_hard") == [84_010, 1, 0]
    assert result.code == 0


def test_layers_pay_the_rates_of_their_place_in_the_prompt(audited):
    usage = {"cache_read_tokens": 12_000, "cache_write_tokens": 8_000, "input_tokens": 51_000}
    context = {"system": 10_000, "tools": 5_000, "working_memory": 15_000, "retrieval": 40_000}
    result = audited([call(usage=usage | {"output_tokens": 100}, context=context, journey="faq")])
    assert {name: layer["usd"] for name, layer in layers(result).items()} == {
        "system": "0.001",
        "tools": "0.00395",  # 2,000 read and 3,000 written
        "working_memory": "0.01625",  # 5,000 written and 10,000 fresh
        "retrieval": "0.04",
    }
    assert picked(result.json["total"], "other_usd", "input_usd") == ["0.001", "0.0622"]
    assert picked(layers(result)["retrieval"], "calls_over", "above_cap_usd") == [1, "0.004"]
    assert result.json["headline"].startswith("Retrieval is 64% of your input spend")
    assert result.code == 1


def test_layers_that_overstate_the_prompt_cost_no_more_than_it(audited):
    result = audited([call(30_000, context={"system": 15_000, "retrieval": "45000", "notes": 7})])
    assert layers(result)["system"]["usd"] == "0.0075"
    assert picked(layers(result)["retrieval"], "usd", "above_cap_usd") == ["0.0225", "0.0045"]


def test_savings_cut_layers_to_their_caps_then_the_prompt_to_the_hard_threshold(audited):
    context = {"system": 18_000, "tools": 24_000, "working_memory": 50_000, "retrieval": 40_000}
    total = audited([call(132_000, context=context)]).json["total"]
    assert total["estimated_savings_usd"] == "0.024"  # 132,000 less 108,000, counted once


def test_what_has_no_size_or_price_is_counted_and_said(audited, ccost):
    embedding = call(500_000, 0, provider="openai", model="text-embedding-3-small")
    calls = [call(), call(usage=None, status="error"), call(9_000, model="own-1"), embedding]
    total = audited(calls).json["total"]
    counts = picked(total, "calls", "sized_calls", "unknown_usage_calls", "unpriced_calls")
    assert (counts, total["peak_tokens"]) == ([4, 2, 1, 1], 9_000)
    page = ccost("context").out
    for words in ("0 of 4 calls had layer data", "1 call of unknown usage", "1 unpriced call"):
        assert words in page


def test_an_unpriced_excess_is_not_shown_as_free(audited):
    page = audited([call(50_000, model="own-1", context={"retrieval": 40_000})], "--top", "1")
    assert (page.code, "$" in page.out) == (1, False)
    assert "Retrieval was above its cap on 1 call" in page.out


def test_a_sliver_of_layer_data_is_no_headline(audited):
    result = audited([call(50_000, context={"system": 50})])
    assert result.json["headline"] == "The median prompt is 50,000 tokens, and the largest 50,000."


def test_a_layer_may_be_logged_in_camel_case(audited):
    result = audited([call(50_000, context={"workingMemory": 45_000})])
    assert picked(layers(result)["working_memory"], "calls_over", "usd") == [1, "0.045"]


def test_a_conversation_that_never_compacts_is_told_from_one_that_does(audited):
    stories = {
        "stuck": [80_000, 90_000, 95_000],
        "back": [90_000, 100_000, 40_000],
        "ends": [70_000, 75_000, 90_000],  # it had no later call in which to compact
    }
    calls = [
        turn(n, name, input=size, step="answer")
        for name, sizes in stories.items()
        for n, size in enumerate(sizes, 1)
    ]
    calls.append(turn(3, "stuck", input=500, step="classify"))
    result = audited(calls, "--by", "conversation", "--format", "json").json
    assert picked(result["total"], "never_compacted", "largest_uncompacted") == [1, "stuck"]
    assert [picked(row, "conversation", "growth_per_turn") for row in result["rows"]] == [
        ["back", -25_000],
        ["stuck", 7_500],
        ["ends", 10_000],
    ]


def test_retrieval_that_grows_above_the_hard_threshold(audited):
    story = [(90_000, 10_000), (100_000, 20_000), (110_000, 30_000), (115_000, 30_000)]
    calls = [turn(n, input=size, context={"retrieval": r}) for n, (size, r) in enumerate(story)]
    assert audited(calls).json["total"]["retrieval_past_hard"] == 1


def test_a_stable_layer_that_changes_loses_the_cache_behind_it(audited):
    def prompt(n, tools, read):
        usage = {"input_tokens": 0, "output_tokens": 1, "cache_read_tokens": read}
        usage["cache_write_tokens"] = 30_000 - read
        context = {"system": 4_000, "tools": tools, "working_memory": 26_000 - tools}
        return turn(n, usage=usage, context=context)

    result = audited([prompt(1, 6_000, 0), prompt(2, 6_000, 30_000), prompt(3, 6_100, 4_000)])
    # 26,000 tokens written at $1.25 that could have been read at $0.10.
    assert picked(layers(result)["tools"], "changes", "lost_cache_usd") == [1, "0.0299"]
    assert layers(result)["system"]["changes"] == layers(result)["working_memory"]["changes"] == 0


def test_a_step_wins_over_a_journey_which_wins_over_the_rest(audited):
    write(
        "ccost.toml",
        """[context_budget]
        max_input_tokens = 100000
        layers.retrieval = { max_tokens = 5000 }
        journeys.refund = { max_input_tokens = 20000, hard_threshold = 0.8 }
        steps.classify = { max_input_tokens = 10000, layers.retrieval.pinned = true }
        steps.clasify = { max_input_tokens = 10 }""",
    )
    labels = [("faq", "answer"), ("refund", "answer"), ("refund", "classify")]
    calls = [
        turn(1, f"c{n}", input=8_500, journey=journey, step=step, context={"retrieval": 6_000})
        for n, (journey, step) in enumerate(labels)
    ]
    result = audited(calls, "--by", "journey,step", "--format", "json", budget=None)
    assert [picked(row, "peak_utilisation", "over_hard") for row in result.json["rows"]] == [
        ["0.085", 0],
        ["0.425", 0],
        ["0.85", 1],
    ]
    assert layers(result)["retrieval"]["calls_over"] == 3
    assert "'clasify', which no logged call has" in result.json["findings"][-1]["message"]


def test_a_budget_that_covers_no_call_cannot_tell(audited):
    assert audited([call()], budget="steps: {answer: {max_input_tokens: 10}}").code == 3


def test_periods_are_billing_days_and_an_empty_one_is_missing_data(audited, ccost):
    late = call(200_000, ts="2026-11-04T03:00:00Z", provider="google", model="gemini-2.5-flash")
    assert audited([late], "--period", "2026-11-03").code == 1
    empty = ccost("context", "--period", "2026-11-04")
    assert (empty.code, empty.out.startswith("No logged prompts")) == (3, True)


def test_top_keeps_the_fullest_peaks_and_the_whole_total(audited):
    calls = [turn(1, f"c{n}", input=1000 * n) for n in range(1, 26)] + [call(90_000, job="evals")]
    result = audited(calls, "--by", "conversation", "--top", "2", "--format", "json").json
    assert [picked(row, "conversation", "scope") for row in result["rows"]] == [
        [None, "job"],
        ["c25", None],
    ]
    assert (result["total"]["calls"], result["has_more_rows"]) == (26, True)


def test_the_page_draws_layers_and_both_thresholds_and_keeps_names_as_text(audited):
    context = {"system": 6_000, "tools": 9_000, "working_memory": 30_000, "retrieval": 42_000}
    page = audited([turn(1, input=90_000, context=context, journey="[b]\x1b")], "--top", "9").out
    assert "[b]\\x1b  SSTTTMMMMMMMMMMRRRRRRRRRRRRR:Ro......|....]" in page
    assert "\x1b" not in page
    assert max(map(len, page.splitlines())) <= 80


def test_the_proposed_budget_can_be_pasted(audited, ccost):
    calls = [call(1000 * n, context={"retrieval": 500 * n}) for n in range(1, 21)]
    result = audited(calls, "--format", "table", budget=None)
    write("ccost.toml", result.out[result.out.index("[context_budget]") :])
    judged = ccost("context", "--format", "json")
    assert judged.json["total"]["max_input_tokens"] == 28_000  # p95 is 19,000, at 70%
    assert (result.code, layers(judged)["retrieval"]["calls_over"]) == (0, 0)


@pytest.mark.parametrize(
    ("budget", "words"),
    [
        (BUDGET.replace("retrieval:", "retreival:"), "Did you mean 'retrieval'?"),
        (BUDGET.replace("pinned", "pined"), "Did you mean 'pinned'?"),
        (BUDGET.replace("0.70", "70"), "such as 0.70"),
        (BUDGET.replace("120000", "0"), "max_input_tokens must be"),
        (BUDGET.replace("36000", "-1"), "max_tokens must be"),
        ("context_budget: {soft_threshold: 0.5}", "add max_input_tokens"),
        (BUDGET + "  steps: {a: {hard_threshold: 0.5}}", "steps.a: soft_threshold is 0.7"),
        (BUDGET + "  journeys: {a: {max_tokens: 5}}", "journeys.a: unknown key 'max_tokens'"),
        ("a: [1\nb: 2", "line 2"),
        ("- 1", "holds no budget"),
    ],
)
def test_a_bad_budget_is_explained(audited, budget, words):
    result = audited([call()], budget=budget)
    assert result.code == 2
    assert "budget.yaml" in result.err
    assert words in result.err


def test_the_sample_names_its_bloated_journey_with_and_without_a_budget(ccost):
    folder = Path(sample_data.__file__).parent
    ccost("ingest", folder / "calls.jsonl.gz")
    events = map(json.loads, gzip.decompress((folder / "calls.jsonl.gz").read_bytes()).splitlines())
    over = sum(event.get("context", {}).get("retrieval", 0) > 36_000 for event in events)
    described = ccost("context")
    assert described.code == 0
    assert described.out.startswith("Retrieval is ")
    assert "product-help" in described.out.split("\n\n")[0]
    judged = ccost("context", "--budget", folder / "budget.toml", "--format", "json")
    retrieval = layers(judged)["retrieval"]
    assert picked(retrieval, "calls_over", "most_over_journey") == [over, "product-help"]
    assert judged.code == 1


def test_the_example_agent_keeps_its_budget_and_its_constraint(ccost, capfd):
    runpy.run_path(Path(__file__).parents[1] / "examples/context_agent.py", run_name="__main__")
    configure()
    assert capfd.readouterr().out.splitlines()[0].endswith("the first constraint is intact.")
    ccost("ingest", "agent.jsonl")
    result = ccost("context", "--budget", "agent-budget.yaml", "--format", "json")
    rows = {row["journey"]: row for row in result.json["rows"]}
    assert picked(rows["with-budget"], "calls", "layered_calls", "breaches") == [40, 40, 0]
    assert rows["with-budget"]["peak_tokens"] <= 108_000
    assert rows["without-budget"]["over_budget"] > 20


def month(breaches, journey="faq", first_day=1):
    """Twenty calls a day, of which `breaches[n]` hold 4,000 tokens of retrieval above the cap."""
    return [
        call(
            50_000,
            id=f"{journey}-{day}-{n}",
            ts=f"2026-11-{day:02}T12:{n:02}:00Z",
            conversation_id=f"{journey}-{day}-{n}",
            journey=journey,
            step="answer",
            context={"retrieval": 40_000 if n < count else 9_000},
        )
        for day, count in enumerate(breaches, first_day)
        for n in range(20)
    ]


CAP = "[context_budget]\nmax_input_tokens = 120000\nlayers.retrieval.max_tokens = 36000"


@pytest.mark.parametrize(
    ("calls", "since", "excess_calls"),
    [
        (month([0] * 10 + [8]), 11, 8),
        (month([1, 0, 2, 1, 0, 1, 1] + [10] * 9), 8, 90),
        (month([20] * 10, "chronic") + month([0] * 8 + [9, 9]), 9, 18),
        (month([0] * 8 + [9, 9]) + month([0] * 8 + [9, 9], "refund"), 9, 36),
        (month([0] * 10) + month([20, 20], "new", first_day=9), 9, 40),
        (month([0] * 10 + [2]), None, 0),
        (month([8, 6, 9, 7, 10, 8, 6, 9, 11]), None, 0),
        (month([20] * 10), None, 0),
        (month([0] * 8 + [15, 15, 0]), None, 0),
    ],
    ids=["sudden", "lasting", "masked", "shared", "new", "few", "steady", "always", "mended"],
)
def test_check_raises_one_finding_when_breaches_rise(ccost, calls, since, excess_calls):
    write("ccost.toml", CAP)
    ccost("ingest", write_log("log.jsonl", calls))
    with open_ledger() as ledger:
        found = context_findings(ledger, parse_period("2026-11"))
    expected = [("answer", since, excess_calls * Decimal("0.004"))] if since else []
    assert [(finding.step, finding.since.day, finding.usd) for finding in found] == expected


def test_the_finding_reaches_ccost_check(ccost):
    write("ccost.toml", CAP)
    ccost("ingest", write_log("log.jsonl", month([0] * 10 + [8])))
    result = ccost("check", "--as-of", "2026-11-11", "--format", "json")
    [finding] = [finding for finding in result.json["findings"] if finding["kind"] == "context"]
    assert finding["message"].startswith("40% of calls in journey faq, step answer broke")
    assert result.code == 1
