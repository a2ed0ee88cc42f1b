"""What a bill's line of free text stands for."""

import re
from collections.abc import Callable
from typing import NamedTuple

import polars as pl

from ccost.rates.terms import TOKEN_SUBSETS
from ccost.tables.table import each_distinct


class Meaning(NamedTuple):
    raw_model: str | None = None
    token_type: str | None = None
    unit: str | None = None
    service_tier: str | None = None
    region: str | None = None
    prompt_above: int | None = None
    charge_type: str = "usage"


# The first that matches. Cache comes before input, as in CacheReadInputTokenCount.
_TOKEN_TYPES = {
    "cache_write_1h": "(cache|cd) (writes?|wr|creation).* (1h|1 hour|3600s?)",
    "cache_write": "(cache|cd) (writes?|wr|creation)",
    "cache_read": "cache read|cached|caching|cd|cchd",
}
_INPUT, _OUTPUT = "input|inp|inpt|in", "output|outp|outpt|opt|out|response"
_FEES = {"web_search": "web search|grounding", "file_search": "file search.* calls?"}
_SERVICES = (
    "storage|provisioned|ptu|model units?|training|hosting|guardrails?|code interpreter|containers?"
    "|sessions?|file search|vector store|knowledge base|agent core|customization"
)
_GLOBAL, _REGIONAL = "global|glbl|gl", "regional|regnl|rgnl|dz|dzn|dzone|data zone"
# All that a cloud's line may hold besides the model's name. Any other word is taken as part of
# the name, so that a line we don't understand maps to no model rather than to the wrong one.
_NOT_THE_MODEL = (
    f"(cache|cd) (writes?|wr|creation|read)|cached|caching|cd|cchd|1h|5m|1 hour|ttl \\w+|{_INPUT}"
    f"|{_OUTPUT}|{_GLOBAL}|{_REGIONAL}|cross region|geo|batch|flex|priority|pp|standard|std"
    "|amazon bedrock edition|generate content|tokens?|count|for|units|1[km]|predictions?|ga"
    "|(non )?thinking( on| off)?|text|txt|audio|image|video|(short|long)( co| context| ctx)?|lctx"
)


def openai_line(text: str) -> Meaning:
    """`[prefix | ]model[ modality][, kind][, long context]`"""
    prefix, _, rest = text.lower().rpartition("|")
    name, _, kind = (part.strip() for part in rest.partition(","))
    model, _, modality = name.partition(" ")
    words = _words(f"{prefix} {modality} {kind}")
    meaning = _meaning(words, 272_000)
    if "embedding" in model and not meaning.token_type:
        meaning = meaning._replace(token_type="input")
    if not meaning.token_type or modality not in ("", "text", "audio", "image"):
        return _without_tokens(_words(text))
    return meaning._replace(raw_model=re.sub(r"(?<=\d)_(?=\d)", ".", model) or None)


def cloud_line(text: str) -> Meaning:
    """An AWS usage type, a Google SKU or an Azure meter. Its model is a guess, to be looked up."""
    window = re.search(r"(?i)context window size from (\d{1,7}) to \d+", text)
    place = re.search(r"\b(us|europe|asia|australia|me|\w+america)-[a-z]+\d+\b", text)
    rest = text.replace(window[0], "") if window else text
    rest = rest.replace(place[0], "") if place else rest
    rest, is_aws = re.subn(r"(^|: )(?!GPT|GLM)[A-Z]{2,4}\d?-(MP:[A-Z]{2,4}\d?_)?", " ", rest)
    words = _words(rest)
    # The prompt size above which the model's maker calls a context long.
    is_gpt = not (is_aws or _has(words, "gemini|claude"))
    meaning = _meaning(words, 128_000 if "1.5" in words else 272_000 if is_gpt else 200_000)
    if _has(words, "embeddings?|embed") and not meaning.token_type:
        meaning = meaning._replace(token_type="input")
    if _has(words, f"{_SERVICES}|grounding"):
        return _without_tokens(words)
    name = re.sub(rf"(?<!\S)({_NOT_THE_MODEL})(?!\S)", "", words).split()
    # `image` is a kind of input, unless the model makes images or the line has another modality.
    makes_images = (
        meaning.unit == "output_image" or len(re.findall("text|image|audio|video", words)) > 1
    )
    if "image" in words and makes_images and name[-1:] != ["image"]:
        name.append("image")
    model = re.sub(r"^(?=\d)", "gpt-", "-".join(name).replace("nova-2.0", "nova-2"))
    region = place[0] if place else "regional" if is_aws or _has(words, _REGIONAL) else None
    return meaning._replace(
        raw_model=re.sub("^embedding", "text-embedding", model) or None,
        region="global" if _has(words, _GLOBAL) else region,
        prompt_above=(int(window[1]) // 1000 * 1000 or None) if window else meaning.prompt_above,
    )


def tokens_per(unit: str) -> int | None:
    """How many tokens one of a bill's units is: None if it counts something else."""
    scale = "(1 ?k|1,?000|thousand)|(1 ?m|1,?000,?000|million)|1"
    match = re.fullmatch(f"(?:{scale})?[ _]*(tokens?|count|requests|units?)?", unit.lower())
    return None if not match else 1000 if match[1] else 1_000_000 if match[2] else 1


def described(rows: pl.DataFrame, parse: Callable[[str], Meaning]) -> pl.DataFrame:
    """Add what each `line_item` means, and `quantity` of `quantity_unit` as tokens."""
    items = rows["line_item"].drop_nulls().unique()
    kinds = dict.fromkeys(Meaning._fields, pl.String()) | {"prompt_above": pl.Int64()}
    meanings = pl.DataFrame([parse(item[:300]) for item in items], kinds, orient="row")
    rows = rows.join(meanings.with_columns(items), "line_item", "left", maintain_order="left")
    is_usage = pl.col("charge").is_null() if "charge" in rows.columns else pl.lit(True)
    has_tokens = is_usage & pl.col("token_type").is_not_null()
    scale = each_distinct(rows["quantity_unit"], tokens_per, pl.Int64)
    tokens = (pl.col("quantity") * scale).round().cast(pl.Int64, strict=False)
    # A count that is left blank is unknown, and then so is the bill's total.
    is_blank = pl.col("quantity").is_null() | pl.col("quantity_unit").is_null()
    is_whole = ~(has_tokens & is_blank & (pl.col("amount") != 0)).any()
    return rows.with_columns(
        tokens=pl.when(has_tokens & is_whole).then(tokens),
        charge_type=pl.coalesce(pl.col("^charge$"), "charge_type"),
    )


def _words(text: str) -> str:
    text = re.sub(
        r"(?<=[a-z])(?=[A-Z])|(?<=\d)(?=[A-Z][a-z])", " ", text.replace("DeepSeek", "Deepseek")
    )
    text = re.sub(r"(claude|nova|write|gpt)(?=\d)", r"\1 ", text.lower())
    return " ".join(re.findall(r"[a-z0-9]+(?:\.\d[a-z0-9]*)*", text))


def _has(words: str, pattern: str) -> re.Match[str] | None:
    return re.search(rf"(?<!\S)({pattern})(?!\S)", words)


def _meaning(words: str, long_context: int) -> Meaning:
    token_type = next((name for name, sign in _TOKEN_TYPES.items() if _has(words, sign)), None)
    # The first counts: "output token count gemini 2.5 flash short input text" is output.
    if not token_type and (direction := _has(words, f"{_INPUT}|{_OUTPUT}")):
        token_type = "input" if direction[0].startswith("in") else "output"
    subsets = [f"{token_type}_{kind}" for kind in re.findall("text|audio|image|video|12h", words)]
    subset = next((name for name in subsets if name in TOKEN_SUBSETS), None)
    tier = _has(words, "batch|flex|priority|pp")
    return Meaning(
        token_type=token_type,
        unit=None if _has(words, "text") else subset,
        service_tier=tier[0].replace("pp", "priority") if tier else "standard",
        prompt_above=long_context if _has(words, "long|lctx") else None,
    )


def _without_tokens(words: str) -> Meaning:
    if fee := next((name for name, sign in _FEES.items() if _has(words, sign)), None):
        return Meaning(unit=fee)
    return Meaning(charge_type="service" if _has(words, _SERVICES) else "usage")
