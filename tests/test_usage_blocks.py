"""Each provider's usage block, from a log line to dollars. Amounts are worked by hand."""

import pytest
from builders import call, tokens, write, write_log

BLOCKS = {
    "ours": (
        {"input_tokens": 1, "cache_read_tokens": 2, "cache_write_tokens": 3}
        | {"cache_write_1h_tokens": 4, "output_tokens": 5},
        (1, 2, 3, 4, 5),
    ),
    "camelCase": (
        {"inputTokens": 10, "outputTokens": 5, "cacheReadTokens": 7, "cacheWriteTokens": 3},
        (10, 7, 3, 0, 5),
    ),
    "counts as text and floats": (
        {"input_tokens": "1000", "output_tokens": 5.0},
        (1000, 0, 0, 0, 5),
    ),
    "the largest count": ({"input_tokens": 9_999_999_999}, (9_999_999_999, 0, 0, 0, 0)),
    "in a string": ('{"input_tokens": 7, "output_tokens": 2}', (7, 0, 0, 0, 2)),
    "Anthropic": (
        {"input_tokens": 5, "cache_read_input_tokens": 100, "output_tokens": 9}
        | {"cache_creation_input_tokens": 30, "output_tokens_details": {"thinking_tokens": 4}}
        | {"cache_creation": {"ephemeral_5m_input_tokens": 10, "ephemeral_1h_input_tokens": 20}},
        (5, 100, 10, 20, 9),
    ),
    "Anthropic, null cache": (
        {"input_tokens": 5, "cache_read_input_tokens": None, "output_tokens": 9},
        (5, 0, 0, 0, 9),
    ),
    "Anthropic, home-made total": (
        {"input_tokens": 50, "cache_read_input_tokens": 20, "output_tokens": 9, "total_tokens": 59},
        (50, 20, 0, 0, 9),
    ),
    "Anthropic, compaction": (
        {
            "input_tokens": 180,
            "output_tokens": 8,
            "iterations": [
                {"type": "compaction", "cache_creation_input_tokens": 55096, "output_tokens": 82},
                {"type": "message", "input_tokens": 180, "output_tokens": 8},
            ],
        },
        (180, 0, 55096, 0, 90),
    ),
    "OpenAI Chat": (
        {"prompt_tokens": 2000, "completion_tokens": 50, "total_tokens": 2050}
        | {"prompt_tokens_details": {"cached_tokens": 500, "cache_write_tokens": 300}}
        | {"completion_tokens_details": {"reasoning_tokens": 40}},
        (1200, 500, 300, 0, 50),
    ),
    "OpenAI Responses": (
        {"input_tokens": 100, "output_tokens": 9, "input_tokens_details": {"cached_tokens": 60}},
        (40, 60, 0, 0, 9),
    ),
    "embeddings": ({"prompt_tokens": 12, "total_tokens": 12}, (12, 0, 0, 0, 0)),
    "DeepSeek": (
        {"prompt_tokens": 100, "completion_tokens": 9, "prompt_cache_hit_tokens": 64}
        | {"prompt_cache_miss_tokens": 36, "prompt_tokens_details": {"cached_tokens": 64}},
        (36, 64, 0, 0, 9),
    ),
    "Mistral": (
        {"prompt_tokens": 100, "completion_tokens": 9, "num_cached_tokens": 30},
        (70, 30, 0, 0, 9),
    ),
    "xAI": (
        {"prompt_tokens": 12, "completion_tokens": 1, "total_tokens": 241}
        | {"completion_tokens_details": {"reasoning_tokens": 228}},
        (12, 0, 0, 0, 229),
    ),
    "Gemini": (
        {"promptTokenCount": 100, "cachedContentTokenCount": 60, "toolUsePromptTokenCount": 7}
        | {"candidatesTokenCount": 1, "thoughtsTokenCount": 98, "totalTokenCount": 206},
        (47, 60, 0, 0, 99),
    ),
    "Gemini's Python SDK": (
        {"prompt_token_count": 8, "candidates_token_count": 1, "thoughts_token_count": None},
        (8, 0, 0, 0, 1),
    ),
    "Gemini Interactions": (
        {"total_input_tokens": 30, "total_cached_tokens": 10, "total_output_tokens": 2}
        | {"total_thought_tokens": 5},
        (20, 10, 0, 0, 7),
    ),
    "Converse": (
        {"inputTokens": 5, "outputTokens": 9, "totalTokens": 144, "cacheReadInputTokens": 100}
        | {"cacheReadInputTokenCount": 100, "cacheWriteInputTokens": 30}
        | {"cacheDetails": [{"ttl": "1h", "inputTokens": 20}, {"ttl": "5m", "inputTokens": 10}]},
        (5, 100, 10, 20, 9),
    ),
}


@pytest.mark.parametrize("name", BLOCKS)
def test_a_block_becomes_disjoint_counts(ccost, spend, name):
    usage, expected = BLOCKS[name]
    assert ccost("ingest", write_log("log.jsonl", [call(usage=usage)])).code == 0
    assert tokens(spend()) == expected


def openai(prompt, completion=0, **details):
    return {"prompt_tokens": prompt, "completion_tokens": completion} | {
        "prompt_tokens_details": details
    }


MISPRICED_ELSEWHERE = {
    "cached input counts once": (
        openai(2006, 300, cached_tokens=1920),
        {"input": 2.5, "cache_read": 1.25, "output": 10},
        "0.005615",
    ),
    "cache writes count once": (
        openai(2000, cached_tokens=500, cache_write_tokens=300),
        {"input": 3, "cache_read": 0.3, "cache_write": 3.75},
        "0.004875",
    ),
    "cache is not taken from a count that never held it": (
        {"input_tokens": 1, "output_tokens": 82, "cache_creation_input_tokens": 225}
        | {"cache_read_input_tokens": 965602},
        {"input": 5, "output": 25, "cache_write": 6.25, "cache_read": 0.5},
        "0.48626225",
    ),
    "reasoning counts once": (
        openai(14746, 1944) | {"completion_tokens_details": {"reasoning_tokens": 1360}},
        {"input": 30, "output": 180},
        "0.7923",
    ),
    "thinking counts": (
        {"promptTokenCount": 8, "candidatesTokenCount": 1, "thoughtsTokenCount": 98},
        {"input": 0.3, "output": 2.5},
        "0.0002499",
    ),
    "one-hour writes pay their own rate": (
        {"input_tokens": 0, "cache_creation_input_tokens": 344139}
        | {"cache_creation": {"ephemeral_1h_input_tokens": 344139}},
        {"input": 5, "cache_write": 6.25, "cache_write_1h": 10},
        "3.44139",
    ),
    "searches pay a fee": (
        {"input_tokens": 1000, "output_tokens": 500, "server_tool_use": {"web_search_requests": 2}},
        {"input": 3, "output": 15, "web_search_per_1k": 10},
        "0.0305",
    ),
    "audio pays its own rate": (
        openai(1000, audio_tokens=400),
        {"input": 2.5, "input_audio": 40},
        "0.0175",
    ),
    "money is exact": (openai(246, 100), {"input": 2.5, "output": 10}, "0.001615"),
}


@pytest.mark.parametrize("name", MISPRICED_ELSEWHERE)
def test_calls_that_other_tools_have_mispriced(ccost, spend, name):
    usage, rates, expected = MISPRICED_ELSEWHERE[name]
    entry = "".join(f"{unit} = {usd}\n" for unit, usd in rates.items())
    write("ccost.toml", f'[[prices]]\nprovider = "in-house"\nmodel = "m"\n{entry}')
    ccost("ingest", write_log("log.jsonl", [call(provider="in-house", model="m", usage=usage)]))
    assert (spend()["total_usd"], spend()["unpriced_calls"]) == (expected, 0)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"model": "claude-sonnet-4-5", "service_tier": "batch"}, "0.00525"),
        ({"model": "us.anthropic.claude-sonnet-4-5-20250929-v1:0", "provider": None}, "0.01155"),
        ({"model": "global.anthropic.claude-sonnet-4-5-20250929-v1:0", "provider": None}, "0.0105"),
        ({"model": "openai/gpt-4o-mini", "provider": None}, "0.00045"),
    ],
)
def test_tier_route_and_prefix_choose_the_rate(ccost, spend, fields, expected):
    ccost("ingest", write_log("log.jsonl", [call(1000, 500, **fields)]))
    assert spend()["total_usd"] == expected


@pytest.mark.parametrize(
    ("usage", "expected"),
    [
        # Gemini 2.5 Pro: $1.25, $0.125 cached and $10; above 200,000 tokens $2.50, $0.25 and $15.
        ({"input_tokens": 200_000, "output_tokens": 1000}, "0.26"),
        ({"input_tokens": 200_001, "output_tokens": 1000}, "0.5150025"),
        ({"input_tokens": 190_000, "cache_read_tokens": 20_000}, "0.48"),
        ({"input_tokens": 400_000, "num_model_requests": 40}, "0.5"),
    ],
)
def test_a_long_prompt_reprices_its_whole_call(ccost, spend, usage, expected):
    line = call(provider="google", model="gemini-2.5-pro", usage=usage)
    ccost("ingest", write_log("log.jsonl", [line]))
    assert spend()["total_usd"] == expected


def test_short_calls_of_one_moment_do_not_add_up_to_a_long_prompt(ccost, spend):
    line = call(150_000, 0, provider="google", model="gemini-2.5-pro")
    ccost("ingest", write_log("log.jsonl", [line, line]))
    assert spend()["total_usd"] == "0.375"


def test_an_advisor_is_priced_as_its_own_model(ccost, spend):
    advice = {"type": "advisor_message", "model": "claude-opus-4-6", "input_tokens": 2000}
    usage = {"input_tokens": 1000, "output_tokens": 100, "iterations": [advice]}
    ccost("ingest", write_log("log.jsonl", [call(usage=usage)]))
    assert spend("model") == {"claude-haiku-4-5": "0.0015", "claude-opus-4-6": "0.01"}
    assert spend()["calls"] == 1


def test_a_call_keeps_the_rate_of_its_day_and_a_correction_needs_no_second_ingest(ccost, spend):
    days = [call(100_000, 10_000, ts=f"2026-08-{day}T12:00:00Z") for day in (20, 22)]
    ccost("ingest", write_log("log.jsonl", days))
    entry = '[[prices]]\nprovider = "anthropic"\nmodel = "claude-haiku-4-5"\n'
    cut = "from = 2026-08-21\ninput = 4\noutput = 20\n"
    write("ccost.toml", f"{entry}input = 5\noutput = 30\n{entry}{cut}")
    assert spend("day") == {"2026-08-20": "0.8", "2026-08-22": "0.6"}


def test_local_days_do_not_overlap(ccost, spend):
    write("ccost.toml", '[providers.anthropic]\ntimezone = "Asia/Kolkata"\n')
    lines = [call(1_000_000, 0, ts=f"2026-05-29T{hour}:00:00Z") for hour in (12, 20)]
    ccost("ingest", write_log("log.jsonl", lines))
    assert spend("day") == {"2026-05-29": "1", "2026-05-30": "1"}


def test_unknown_is_counted_and_never_free(ccost, spend):
    lines = [call(), call(usage=None), call(821_452, 0, model="claude-haiku-4-5-turbo")]
    assert ccost("ingest", write_log("log.jsonl", lines)).code == 0
    total = spend()
    assert (total["calls"], total["unknown_usage_calls"], total["unpriced_calls"]) == (3, 1, 1)
    assert total["total_usd"] == "0.0015"
