"""The spellings of line items that providers use."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccost.bills.line_items import cloud_line, openai_line, tokens_per
from ccost.rates.terms import TOKEN_TYPES


def meaning(parsed):
    """Whatever is not the default."""
    return " ".join(str(part) for part in parsed if part not in (None, "standard", "usage"))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        *{
            "ft-gpt-4o-2024-08-06, input": "ft-gpt-4o-2024-08-06 input",
            "evals | gpt-4o-mini-2024-07-18, input": "gpt-4o-mini-2024-07-18 input",
            "priority | gpt-5_1-2025-11-13, cached input": "gpt-5.1-2025-11-13 cache_read priority",
            "gpt-5.4, cache writes, long context": "gpt-5.4 cache_write 272000",
            "gpt-image-1 image, output": "gpt-image-1 output output_image",
            "text-embedding-3-small": "text-embedding-3-small input",
            "web search tool calls": "web_search",
            "assistants api | file search": "service",
            "whisper": "",
        }.items()
    ],
)
def test_openai(line, expected):
    assert meaning(openai_line(line)) == expected


SONNET = "Claude Sonnet 4.5 (Amazon Bedrock Edition): USE1-MP:USE1_"
# Each line, and then what it means.
CLOUDS = f"""\
USE1-NovaPro-cache-read-input-token-count
    nova-pro cache_read regional
USE1-NovaPro-input-tokens-batch
    nova-pro input batch regional
USE1-NovaPro-output-tokens-cross-region-global
    nova-pro output global
{SONNET}CacheWrite1hInputTokenCount-Units
    claude-sonnet-4.5 cache_write_1h regional
{SONNET}OutputTokenCount_Global_Batch-Units
    claude-sonnet-4.5 output batch global
{SONNET}InputTokenCount_LCtx-Units
    claude-sonnet-4.5 input regional 200000
Generate_content cached text input token count for gemini 3 flash
    gemini-3-flash cache_read
Generate content input token count gemini 3.7 flash image flex caching
    gemini-3.7-flash cache_read flex
Generate content output token count gemini 2.5 flash short input text
    gemini-2.5-flash output
Gemini 2.5 Pro Text Input (Long) - Predictions
    gemini-2.5-pro input 200000
Gemini 2.5 Flash Input Text Caching Storage
    service
gpt-4o-0806-Outp-regnl Tokens
    gpt-4o-0806 output regional
5.4 cd inp Gl 1M Tokens
    gpt-5.4 cache_read global
""".splitlines()


@pytest.mark.parametrize(("line", "expected"), [*zip(CLOUDS[::2], CLOUDS[1::2], strict=True)])
def test_clouds(line, expected):
    assert meaning(cloud_line(line)) == expected.strip()


WORDS = "claude gpt 4.5 5_1 | , - : _ USE1 MP input output cached cache write 1h image batch long"


@given(st.text() | st.lists(st.sampled_from([" ", *WORDS.split()])).map("".join))
def test_any_line_item_has_a_meaning(line):
    for meaning in (openai_line(line), cloud_line(line)):
        assert meaning.token_type in (None, *TOKEN_TYPES) and meaning.raw_model != ""
    assert tokens_per(line) in (None, 1, 1000, 1_000_000)
