"""Reconciling providers' own exports, real files, and faults reported in other tools."""

from decimal import Decimal as D

import pytest
from builders import call, write
from reconcile_builders import HAIKU, bill, calls, compare, found, load, paste

COST = (
    "usage_date_utc,model,workspace,api_key,usage_type,context_window,token_type,cost_usd,cost_type"
)
USAGE = (
    "usage_date_utc,model_version,api_key,workspace,usage_type,context_window,"
    "usage_input_tokens_no_cache,usage_input_tokens_cache_write_5m,"
    "usage_input_tokens_cache_write_1h,usage_input_tokens_cache_read,usage_output_tokens"
)
OPENAI_COST = (
    "start_time,end_time,start_time_iso,end_time_iso,amount_value,amount_currency,line_item"
)
NOVEMBER_3 = "1793664000,1793750400,2026-11-03T00:00:00,2026-11-04T00:00:00"


def cost(kind, usd, day=3, model="Claude Haiku 4.5", window="≤ 200k"):
    return f"2026-11-{day:02},{model},Default,app,message,{window},{kind},{usd},token"


def test_the_real_account(ccost, samples):
    folder = samples / "real-account"
    fields = ("ts=timestamp", "model=model_version", "usage=usage_raw", "conversation_id=run_id")
    ccost("ingest", folder / "calls.jsonl", *(f"--map={field}" for field in fields))
    ccost("ingest", folder / "claude_api_cost.csv")
    assert ccost("reconcile", "--period", "2026-06-21").code == 0
    assert ccost("reconcile", "--period", "2026-06-28").code == 1
    result = compare("2026-06-28")
    drifting = {r["model"]: round(r["gap_usd"], 2) for r in result.rows if r["status"] != "ok"}
    assert drifting == {"claude-opus-4-8": D("6.93")}
    assert [finding.model for finding in result.findings] == ["claude-opus-4-8"]
    assert compare("2026-06..2026-07").total["billed_usd"] == D("190.34")


def test_an_aborted_stream_neither_vanishes_nor_counts_as_free():
    sonnet = {"model": "claude-sonnet-4-6", "conversation_id": "c"}
    logged = [call(1000, 500, **sonnet), call(**sonnet) | {"usage": None, "status": "error"}]
    write("ccost.toml", "[reconcile]\ntolerance_usd = 0")
    load(logged, ["2026-11-03,anthropic,claude-sonnet-4-6,,,0.0150"])
    result = compare()
    [row] = result.rows
    assert (row["logged_usd"], row["gap_usd"]) == (D("0.0105"), D("0.0045"))
    assert row["unknown_usage_calls"] == 1
    assert "1 logged call with no usage" in result.findings[0].message


@pytest.mark.parametrize("rows", [[], ["2026-11-03,openai,gpt-5.4-nova,input,821452,1.642904"]])
def test_a_model_with_no_rate_fails_and_is_never_free(rows):
    load([call(821_452, 0, provider="openai", model="gpt-5.4-nova")], rows)
    result = compare()
    assert found(result) == [("unpriced", "gpt-5.4-nova", 3, D("1.642904") if rows else None)]
    assert result.findings[0].details["tokens"] == 821_452
    assert (result.status, result.total["unpriced_calls"]) == ("drift", 1)
    paste(result.findings[0].fix.replace("# input =", "input = 2"))
    assert compare().status == ("ok" if rows else "incomplete")


def test_days_are_cut_in_the_billing_timezone_and_sum_to_the_range():
    write("ccost.toml", '[providers.anthropic]\ntimezone = "Asia/Kolkata"')
    logged = [call(1_000_000, 0, ts=f"2026-05-29T{hour}:00:00Z") for hour in (12, 20)]
    load(logged, [f"2026-05-{day},anthropic,{HAIKU},input,1000000,1" for day in (29, 30)])
    result = compare("2026-05")
    assert [(row["day"].day, row["logged_usd"]) for row in result.days] == [(29, 1), (30, 1)]
    assert (result.status, result.total["logged_usd"]) == ("ok", 2)


def test_money_is_exact_in_json_and_csv(ccost):
    load(
        [call(246, 100, provider="openai", model="gpt-4o")], ["2026-11-03,openai,gpt-4o,,,0.001615"]
    )
    total = ccost("reconcile", "--format", "json").json["total"]
    assert (total["logged_usd"], total["billed_usd"], total["gap_usd"]) == ("0.001615",) * 2 + (
        "0",
    )
    assert ",0.001615,0.001615,0," in ccost("reconcile", "--format", "csv").out


def test_cents_in_a_cost_report_are_not_dollars():
    page = """{"data": [{"starting_at": "2026-11-03T00:00:00Z", "ending_at": "2026-11-04T00:00:00Z",
    "results": [{"amount": "41280.000000", "currency": "USD"}]}], "has_more": false}"""
    load([call(412_800_000, 0)], [], files=[write("page.json", page)])
    result = compare()
    assert (result.status, result.total["billed_usd"]) == ("ok", D("412.80"))


def test_a_summed_row_is_not_one_long_prompt_and_a_long_one_is_no_price():
    """Sonnet 4.5 is $3 a million, and $6 above 200,000 tokens."""
    model = "claude-sonnet-4-5"
    usage = [
        f"2026-11-03,{model},app,Default,standard,≤ 200k,300000,0,0,0,0",
        f"2026-11-03,{model},app,Default,standard,200k - 1M,250000,0,0,0,0",
    ]
    costs = [cost("input_no_cache", "0.90", model=model)]
    costs += [cost("input_no_cache", "1.50", model=model, window="200k - 1M")]
    files = [write("usage.csv", "\n".join([USAGE, *usage]))]
    load([call(100_000, 0, model=model)] * 2, costs, COST, files)
    assert compare().total["causes"] == {"unlogged": D("1.80")}


@pytest.mark.parametrize(
    ("searches", "causes"),
    [(0, {"other_charges": D("0.2")}), (20, {}), (5, {"unexplained": D("0.15")})],
)
def test_per_use_fees(searches, causes):
    event = call(1_000_000, 0)
    event["usage"]["server_tool_use"] = {"web_search_requests": searches}
    fee = "2026-11-03,--,Default,app,--,--,--,0.20,web_search"
    load([event], [cost("input_no_cache", "1.00"), fee], COST)
    assert compare().total["causes"] == causes


def test_a_cost_export_made_before_the_usage_export_is_partial():
    usage = [
        f"2026-11-0{d},{HAIKU},app,Default,standard,≤ 200k,2400000,0,0,0,240000" for d in (1, 2, 3)
    ]
    costs = [cost("input_no_cache", "2.40", day) for day in (1, 2)] + [
        cost("input_no_cache", "1.40")
    ]
    costs += [cost("output", "1.20", day) for day in (1, 2)] + [cost("output", "0.70")]
    load(calls([1, 2, 3], range(24)), costs, COST, [write("usage.csv", "\n".join([USAGE, *usage]))])
    result = compare()
    assert (result.status, result.total["causes"]) == ("incomplete", {"uncovered": D("-1.5")})


def test_a_line_that_maps_to_no_model_comes_with_its_mapping():
    rows = [f'{NOVEMBER_3},2.5,usd,"gpt-4o, input"', f"{NOVEMBER_3},4,usd,widgets"]
    load([call(1_000_000, 0, provider="openai", model="gpt-4o")], rows, OPENAI_COST)
    result = compare()
    assert found(result) == [("unexplained", None, 3, 4)]
    paste(result.findings[0].fix + '\ncharge_type = "service"')
    assert (compare().status, compare().total["causes"]) == ("ok", {"other_charges": 4})


def test_exports_that_disagree_are_noted():
    rows = bill(calls([3]), without=["tokens", "token_type"])
    load(calls([3]), rows, files=[write("cost.csv", f"{COST}\n{cost('input_no_cache', '0.90')}")])
    assert any("two exports disagree" in note for note in compare().notes)


def test_openrouter_counts_cache_writes_as_input():
    event = call(provider="openrouter", model="anthropic/claude-haiku-4.5")
    event["usage"] = {"input_tokens": 600_000, "cache_write_tokens": 400_000, "output_tokens": 0}
    head = "generation_id,created_at,cost_total,model_permaslug,tokens_prompt,tokens_completion"
    load([event], ["g1,2026-11-03 12:00:00,1.1,anthropic/claude-haiku-4.5,1000000,0"], head)
    result = compare()
    assert (result.status, result.total["causes"]) == ("ok", {})
