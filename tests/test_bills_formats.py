"""Each format, against totals worked by hand from its fixture or published with its sample."""

import json
import shutil
from decimal import Decimal

import polars as pl
import pytest
from bill_builders import FIXTURES, HAIKU, billed, dollars, ours, page, query, span
from builders import write

MINI, FLASH = "gpt-4o-mini", "gemini-2.5-flash"
TYPES = ("input", "cache_read", "cache_write", "cache_write_1h", "output")


def tokens():
    counts = billed("tokens", "token_type")
    return tuple(int(counts.get(name, 0)) for name in TYPES)


# File: its format, tokens in the order of TYPES, and dollars by model, or else by charge type.
FORMATS = {
    "ours.csv": (
        "bill CSV",
        (1_200_000, 4000, 0, 0, 250_000),
        {HAIKU: "2.4504", "tax": "0.49", "credit": "-1"},
    ),
    "anthropic-console-usage.csv": (
        "Anthropic Console usage",
        (1_300_000, 400_000, 20_000, 3000, 51_000),
        {},
    ),
    "anthropic-console-cost.csv": (
        "Anthropic Console cost",
        None,
        {HAIKU: "1", "claude-3-5-haiku": "1250.25", "usage": "0.06", "service": "0.15"},
    ),
    "anthropic-admin-usage.json": ("Anthropic Admin API usage", (1500, 200, 700, 1000, 500), {}),
    # Cents: 41280.000000 and 250.5.
    "anthropic-admin-cost.json": ("Anthropic Admin API cost", None, {HAIKU: "415.305"}),
    "anthropic-analytics-usage.json": ("Anthropic Analytics API usage", (900, 80, 60, 0, 7), {}),
    "anthropic-analytics-cost.json": ("Anthropic Analytics API cost", None, {HAIKU: "0.905"}),
    # Its input count holds what was read from the cache and written to it.
    "openai-completions.csv": ("OpenAI dashboard completions", (580, 1920, 6, 0, 340), {}),
    "openai-embeddings.csv": ("OpenAI dashboard embeddings", (7000, 0, 0, 0, 0), {}),
    "openai-cost.csv": (
        "OpenAI dashboard cost",
        (1_000_000, 1_000_000, 0, 0, 1_000_000),
        {MINI: "0.225", "gpt-5.1": "5", "usage": "0.38"},
    ),
    "openai-api-completions.json": ("OpenAI API completions", (200, 800, 0, 0, 500), {}),
    # Dollars, not cents, and never a binary float.
    "openai-api-cost.json": ("OpenAI API cost", None, {"gpt-4o": "412.801615"}),
    "openrouter.csv": ("OpenRouter activity", (5356, 800, 0, 0, 121), {MINI: "0.000936"}),
    "openrouter-daily.csv": (
        "OpenRouter daily activity",
        (1_000_000, 0, 0, 0, 100_000),
        {MINI: "0.21"},
    ),
    "aws-cur2.csv": (
        "AWS CUR",
        (2_500_000, 1_000_000, 0, 10_000, 50_000),
        {HAIKU: "2.62", "nova-pro": "0.16", "tax": "0.26"},
    ),
    "aws-legacy.csv": (
        "AWS CUR",
        (1_003_000, 0, 0, 0, 0),
        {"nova-pro": "0.8", "usage": "0.03", "credit": "-0.5"},
    ),
    # AUD 3.75 + 0.90 - 0.45, and credits of 0.75, at 1.5 to the dollar.
    "google-export.jsonl": (
        "Google Cloud billing export",
        (1_000_000, 0, 0, 0, 1_000_000),
        {FLASH: "2.8", "credit": "-0.5"},
    ),
    "google-report.csv": (
        "Google Cloud report",
        (1_234_000, 0, 0, 0, 0),
        {FLASH: "0.3702", "credit": "-0.1"},
    ),
    "google-cost-table.csv": (
        "Google Cloud report",
        (0, 5_000_000, 0, 0, 0),
        {"claude-sonnet-4-6": "1.5"},
    ),
    "azure.csv": (
        "Azure cost details",
        (2_000_000, 4_000_000, 0, 0, 0),
        {MINI: "0.3", "gpt-5.4": "1"},
    ),
    "focus.csv": ("FOCUS", (1_000_000, 0, 0, 0, 500_000), {MINI: "0.3", FLASH: "0.3"}),
}
NAME = "coalesce(if(charge_type = 'usage', model, null), charge_type)"


@pytest.mark.parametrize("name", sorted(path.name for path in FIXTURES.iterdir()))
def test_each_format_gives_its_totals(ccost, name):
    shutil.copy(FIXTURES / name, "download")  # the content tells the format
    run = ccost("ingest", "download", "--format", "json")
    kind, counts, usd = FORMATS[name]
    assert (run.code, run.json["files"][0]["format"]) == (0, kind)
    assert tokens() == (counts or (0,) * 5)
    assert billed("usd", NAME) == usd


@pytest.mark.parametrize(
    ("names", "counts", "usd"),
    [
        ("anthropic-a-usage anthropic-a-cost", (16_808, 3_301_672, 302_527, 34_378), "4.39"),
        ("anthropic-b-usage-03", (151, 3_063_892, 506_269, 21_597), "0"),
        ("anthropic-b-usage-05", (2_721_747, 0, 0, 657_683), "0"),
        ("anthropic-d-cost", None, "19.97"),
        ("../real-account/claude_api_cost", None, "190.34"),
        ("openrouter-1", None, "0.149515"),
        ("openrouter-1 openrouter-2-overlapping", None, "0.259679"),
        ("openrouter-2-overlapping openrouter-1", None, "0.259679"),
    ],
)
def test_real_bills(ccost, samples, names, counts, usd):
    for name in names.split():
        assert ccost("ingest", samples / "bills" / f"{name}.csv").code == 0
    assert dollars() == usd
    if counts:
        fresh, read, written, written_1h, output = tokens()
        assert (fresh, read, written + written_1h, output) == counts


def test_real_requests_are_counted_once(ccost, samples):
    files = sorted((samples / "bills").glob("openrouter-*"))
    total = ccost("ingest", *files, "--format", "json").json["total"]
    assert (total["added"], total["duplicate"]) == (242, 139)


@pytest.mark.parametrize(("name", "rows"), [("focus-1.0", 1000), ("azure-cost-details", 11)])
def test_real_bills_with_no_llm_rows(ccost, samples, name, rows):
    run = ccost("ingest", samples / "bills" / f"{name}.csv", "--format", "json")
    assert (run.code, run.json["total"]["skipped"]) == (0, rows)
    assert run.json["files"][0]["notes"] == ["no LLM usage in it"]
    assert query("from bill_coverage") == []


def test_a_private_layout_says_so(ccost, samples):
    run = ccost("ingest", samples / "bills" / "gemini-skus.csv")
    assert run.code == 2
    assert "no format that ccost knows" in run.err and "date,provider,model" in run.err


def test_dimensions_that_decide_a_rate(ccost):
    ccost("ingest", FIXTURES / "anthropic-console-usage.csv", FIXTURES / "openai-completions.csv")
    assert billed("tokens", "prompt_above")["200000"] == "301000"
    assert billed("tokens", "service_tier")["batch"] == "540"
    assert billed("uses", "unit") == {"web_search": "6"}


def test_searches_in_an_api_page(ccost):
    ccost("ingest", FIXTURES / "anthropic-admin-usage.json")
    assert billed("uses", "unit") == {"web_search": "10"}


def test_an_hour_belongs_to_the_providers_day(ccost):
    ccost("ingest", FIXTURES / "google-export.jsonl")  # 07:00 UTC on the 4th
    assert billed("usd", "first_day") == {"2026-11-03": "2.3"}


def test_a_request_listed_twice_is_a_duplicate(ccost):
    total = ccost("ingest", FIXTURES / "openrouter.csv", "--format", "json").json["total"]
    assert (total["added"], total["duplicate"]) == (2, 1)


def test_cur_in_parquet(ccost):
    frame = pl.read_csv(
        FIXTURES / "aws-cur2.csv",
        try_parse_dates=True,
        schema_overrides={"line_item_usage_account_id": pl.String},
    )
    names = [json.loads(product) for product in frame["product"]]
    product = pl.Series("product", names, pl.Map(pl.String, pl.String))
    frame.with_columns(product).write_parquet("cur.parquet")
    assert ccost("ingest", "cur.parquet", "--format", "json").json["total"]["skipped"] == 1
    assert billed("usd", NAME) == FORMATS["aws-cur2.csv"][2]


def test_a_line_with_no_model_is_kept_shown_and_mappable(ccost):
    run = ccost("ingest", FIXTURES / "aws-legacy.csv")
    assert "USE1-Mystery9-input-tokens" in run.out and "bills.lines" in run.out
    assert billed("usd", "is_unmapped")["true"] == "0.03"
    write("ccost.toml", '[[bills.lines]]\nline = "USE1-Mystery9-input-tokens"\nmodel = "nova-lite"')
    assert billed("usd", "model")["nova-lite"] == "0.03"  # with no second ingest


def test_another_currency_needs_a_rate(ccost):
    rows = ["2026-10-31,mistral,m,10,EUR", "2026-11-01,mistral,m,10,eur", "2026-11-01,xai,m,1,USD"]
    bill = ours("eu.csv", *rows, header="date,provider,model,amount,currency")
    run = ccost("ingest", bill)
    assert run.code == 2 and "EUR" in run.err and "[[bills.exchange_rates]]" in run.err
    rate = '[[bills.exchange_rates]]\ncurrency = "EUR"\nfrom = {}\nusd = {}\n'
    write("ccost.toml", rate.format("2026-11-01", 1.2) + rate.format("2026-10-01", 1.1))
    assert ccost("ingest", bill).code == 0
    assert dollars() == "24"


@pytest.mark.parametrize("amount", ["€1.20", "A$1.20", "1.20 EUR", "£1.20"])
def test_another_currencys_sign_is_not_read_as_dollars(ccost, amount):
    run = ccost("ingest", ours("b.csv", f"2026-11-03,anthropic,{HAIKU},{amount}"))
    assert run.code == 1 and "b.csv:2:" in run.err and dollars() == "0"


def test_googles_dollar_sign_must_be_named(ccost):
    write("r.csv", (FIXTURES / "google-report.csv").read_text().replace("US$", "$"))
    assert "dollar_sign" in ccost("ingest", "r.csv").err
    rate = '[[bills.exchange_rates]]\ncurrency = "AUD"\nusd = 0.5'
    write("ccost.toml", f'[bills]\ndollar_sign = "AUD"\n{rate}')
    assert ccost("ingest", "r.csv").code == 0 and dollars() == "0.1351"


def test_our_csv_may_be_monthly_and_coarse(ccost):
    ccost("ingest", ours("b.csv", "2026-11,anthropic,99.50", header="date,provider,amount_usd"))
    assert query("select model, last_day::text, tokens, usd from billed") == [
        (None, "2026-11-30", None, Decimal("99.5"))
    ]
    assert query("select count(*) from bill_coverage where is_monthly") == [(30,)]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("2026-02-30,anthropic,input,1,1", "is not a date"),
        (",anthropic,input,1,1", "no date"),
        ("2026-11-03,,input,1,1", "no provider"),
        ("2026-11-03,anthropic,inptu,1,1", "is not one of"),
        ("2026-11-03,anthropic,input,-1,1", "is not a whole number"),
        ("2026-11-03,anthropic,input,1.5,1", "is not a whole number"),
        ("2026-11-03,anthropic,input,1e30,1", "is not a whole number"),
        ("2026-11-03,anthropic,input,1,NaN", "is not an amount"),
        ("2026-11-03,anthropic,input,,", "no tokens and no amount"),
        ("2026-11-03,anthropic,input,1,200,3", "more cells"),
    ],
)
def test_a_bad_line_is_rejected_and_the_rest_load(ccost, row, reason):
    header = "date,provider,token_type,tokens,amount_usd"
    run = ccost("ingest", ours("b.csv", row, "2026-11-04,anthropic,input,5,2", header=header))
    assert run.code == 1 and "b.csv:2: " in run.err and reason in run.err
    assert dollars() == "2"


@pytest.mark.parametrize("count", ["1000000", "50000"])
def test_a_blank_count_is_not_zero(ccost, count):
    text = (FIXTURES / "anthropic-console-usage.csv").read_text(encoding="utf-8")
    run = ccost("ingest", write("u.csv", text.replace(f",{count},", ",,")))
    assert run.code == 1 and "u.csv:2: no count" in run.err


def test_an_export_covers_the_range_in_its_name(ccost):
    name = "claude_api_cost_2026_11_01_to_2026_11_30.csv"
    ccost("ingest", shutil.copy(FIXTURES / "anthropic-console-cost.csv", name))
    assert query("select count(*), bool_or(has_tokens) from bill_coverage") == [(30, False)]


def test_pages_in_one_file(ccost):
    def saved(day, model):
        result = {"amount": "100", "model": model}
        return json.dumps({"data": [span(day) | {"results": [result]}], "has_more": True}, indent=1)

    # One page is saved twice, and a day runs over two.
    pages = [saved(3, HAIKU), saved(3, HAIKU), saved(3, "claude-opus-4-6"), saved(4, HAIKU)]
    run = ccost("ingest", write("pages.json", "\n".join(pages)))
    assert dollars() == "3"
    assert "more pages follow" in run.out


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text[:-60], "cut off"),
        (lambda text: text + '{"error": {"message": "overloaded"}}', "error message"),
        (lambda text: text + (FIXTURES / "anthropic-admin-usage.json").read_text(), "mixes"),
        (lambda text: text.replace("11-04T", "11-10T"), "neither a day nor a month"),
    ],
)
def test_damaged_pages_load_nothing(ccost, change, cause):
    text = (FIXTURES / "anthropic-admin-cost.json").read_text()
    run = ccost("ingest", write("p.json", change(text)))
    assert run.code == 2 and cause in run.err and dollars() == "0"


def test_a_page_with_no_results_covers_nothing(ccost):
    assert ccost("ingest", page("p.json", [span(3) | {"results": []}])).code == 0
    assert query("from bill_coverage") == []
