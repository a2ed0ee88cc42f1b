"""Each cause, on logs and bills small enough to work out by hand."""

from datetime import date
from decimal import Decimal as D

import pytest
from builders import call, write
from reconcile_builders import HAIKU, HEAD, SONNET, bill, calls, compare, day_of, found, load, paste

ALL_DAY = range(24)
OFFICE = range(8, 18)


def from_day(first, factor, kinds=("input", "output"), models=(HAIKU, SONNET), last=31):
    return lambda day, model, kind: (
        factor if first <= day <= last and kind in kinds and model in models else 1
    )


def varied(days=range(1, 11), **fields):
    """Six to ten calls a day, in no rhythm."""
    return [c for day in days for c in calls([day], OFFICE[: 6 + day * day % 5], **fields)]


def test_matching_logs_and_bill():
    load(calls(), bill(calls()))
    result = compare()
    assert (result.status, result.findings) == ("ok", [])
    [row] = result.rows
    assert (row["logged_tokens"], row["billed_tokens"]) == (1_100_000, 1_100_000)
    assert (row["logged_usd"], row["billed_usd"], row["causes"]) == (D("1.5"), D("1.5"), {})
    assert result.compared_through == {"anthropic": date(2026, 11, 10)}
    assert compare(None).period == result.period


@pytest.mark.parametrize("without", [(), ("token_type",), ("tokens",), ("tokens", "token_type")])
def test_a_price_is_dated_and_its_fix_reconciles(without):
    made = varied() + calls(model=SONNET)
    load(made, bill(made, from_day(6, 1.2, models=[HAIKU]), without))
    result = compare()
    # 7, 10, 10, 7 and 6 calls, each $0.03 dearer.
    assert found(result) == [("price", HAIKU, 6, D("1.20"))]
    assert "input $1.20 (ours $1.00), output $6.00 (ours $5.00)" in result.findings[0].message
    paste(result.findings[0].fix)
    assert compare().status == "ok"
    assert compare().total["gap_usd"] == 0


def test_a_price_that_ended_and_one_that_followed_get_an_entry_each():
    made = calls(hours=OFFICE)
    load(made, bill(made, lambda day, *_: {3: 2, 4: 2, 8: 0.8, 9: 0.8, 10: 0.8}.get(day, 1)))
    [finding] = compare().findings
    assert finding.fix.count("[[prices]]") == 2
    assert "until = 2026-11-04" in finding.fix
    paste(finding.fix)
    assert compare().total["gap_usd"] == 0


def test_rates_wrong_in_opposite_directions_do_not_cancel():
    made = calls(hours=OFFICE)
    load(made, bill(made, lambda day, model, kind: 1.1 if kind == "input" else 0.8))
    result = compare()
    assert found(result) == [("price", HAIKU, 1, 0)]
    paste(result.findings[0].fix)
    assert compare().status == "ok"


def test_a_new_output_rate_is_found_in_dollars_that_are_not_split_by_type():
    made = calls(hours=OFFICE)
    for event in made:
        event["usage"]["output_tokens"] += 3000 * (day_of(event) % 4)
    load(made, bill(made, from_day(4, 1.4, ["output"]), ["token_type"]))
    [finding] = compare().findings
    assert (finding.kind, finding.since.day) == ("price", 4)
    assert "output $7.00 (ours $5.00)" in finding.message
    paste(finding.fix)
    assert compare().total["gap_usd"] == 0


@pytest.mark.parametrize("without", [(), ("tokens",), ("tokens", "token_type", "model")])
def test_a_discount_on_every_model_is_one_finding(without):
    made = varied() + calls(hours=OFFICE, model=SONNET)
    load(made, bill(made, from_day(6, 0.85), without))
    result = compare()
    assert found(result) == [("price", None, 6, D("-4.275"))]  # 15% of 40 x 0.15 + 50 x 0.45
    assert "percent = 15" in result.findings[0].fix
    paste(result.findings[0].fix)
    assert compare().total["gap_usd"] == 0


def test_opposite_errors_are_two_findings_though_the_totals_agree():
    made = calls(hours=range(6, 17))
    wrong = f'[[prices]]\nprovider = "anthropic"\nmodel = "{HAIKU}"\nfrom = 2026-11-01\n'
    write("ccost.toml", wrong + "input = 1.1\noutput = 5.5")
    load([event for event in made if "T12" not in event["ts"]], bill(made))
    result = compare()
    assert result.total["gap_usd"] == 0
    assert found(result) == [("price", HAIKU, 1, D("-1.65")), ("unlogged", HAIKU, 1, D("1.65"))]
    [price] = [finding for finding in result.findings if finding.fix]
    assert "in place of the entry" in price.message
    write("ccost.toml", price.fix)
    assert found(compare()) == [("unlogged", HAIKU, 1, D("1.5"))]


@pytest.mark.parametrize("without", [(), ("usd",)])
def test_the_step_that_stopped_logging_is_named(without):
    answers, reranks = varied(step="answer"), varied(step="rerank")
    logged = answers + [event for event in reranks if day_of(event) < 6]
    load(logged, bill(answers + reranks, without=without))
    result = compare()
    assert found(result) == [("unlogged", HAIKU, 6, D("6.00"))]
    assert "Since 2026-11-06, step `rerank` no longer logs its" in result.findings[0].message
    assert result.total["gap_usd"] == (None if without else 6)
    [late] = compare("2026-11-09").findings
    assert (late.step, late.since.day, late.details["began"].day) == ("rerank", 9, 6)


def test_a_step_that_stops_is_no_price_on_a_bill_of_dollars():
    answers, reranks = varied(step="answer"), varied(step="rerank")
    logged = answers + [event for event in reranks if day_of(event) < 6]
    load(logged, bill(answers + reranks, without=["tokens"]))
    [finding] = compare().findings
    assert (finding.kind, finding.step, finding.fix) == ("unexplained", "rerank", None)
    assert "usage CSV" in finding.message


def test_a_new_code_path_blames_no_step_but_names_its_workspace():
    logged, extra = varied(step="answer"), calls(range(6, 11), [9, 10])
    rows = [f"{row},app" for row in bill(logged)] + [f"{row},lab" for row in bill(extra)]
    load(logged, rows, HEAD + ",workspace")
    [finding] = compare().findings
    assert (finding.usd, finding.step, finding.details["workspace"]) == (D("1.5"), None, "lab")
    assert finding.details["token_types"] == ["input", "output"]
    assert not finding.details["is_growing"]


def test_a_step_logged_twice_for_a_while():
    made = varied(step="answer") + varied(step="rerank")
    load(made + varied([7, 8], step="rerank"), bill(made))
    result = compare()
    assert found(result) == [("overlogged", HAIKU, 7, D("-3.00"))]
    assert result.findings[0].message.startswith("From 2026-11-07 to 2026-11-08, step `rerank`")
    assert [row["day"].day for row in result.days if row["status"] == "drift"] == [7, 8]


@pytest.mark.parametrize("without", [(), ("token_type",)])
def test_unlogged_batch_calls_are_not_a_price(without):
    logged = varied()
    load(logged, bill(logged + calls(range(4, 11), [3, 4], service_tier="batch"), without=without))
    assert compare().total["causes"] == {"unlogged": D("1.05")}


def test_batch_calls_logged_as_standard_are_not_a_price():
    rows = [f"{row},batch" for row in bill(calls(service_tier="batch"))]
    load(calls(), rows, HEAD + ",service_tier")
    result = compare()
    assert result.total["causes"] == {"unexplained": D("-0.75")}
    assert "service_tier batch" in result.findings[0].message


def test_cached_tokens_logged_as_input():
    cached = f"2026-11-03,anthropic,{HAIKU},cache_read,9000000,0.9"
    load([call(10_000_000, 0)], [f"2026-11-03,anthropic,{HAIKU},input,1000000,1", cached])
    result = compare()
    assert result.total["causes"] == {"unlogged": D("0.9"), "overlogged": -9}
    assert all("wrong token type" in finding.message for finding in result.findings)


@pytest.mark.parametrize(("extra", "status"), [(9_000, "ok"), (21_000, "drift")])
def test_a_gap_under_the_tolerance_each_day_adds_up(extra, status):
    """Each day is $1.50 and off by under 5 cents: by 0.6% or by 1.4%."""
    made = calls(hours=OFFICE)
    more = [e | {"usage": {"input_tokens": extra, "output_tokens": 0}} for e in calls()]
    load(made, bill(made + more))
    assert (compare().status, compare("2026-11-05").status) == (status, "ok")
    write("ccost.toml", "[reconcile]\ntolerance_percent = 0.5")
    assert compare().status == "drift"


def test_one_bad_day_is_drift_though_the_period_is_within_tolerance():
    made = calls(range(1, 31), OFFICE)
    load(made, bill(made + calls([9])))
    assert found(compare()) == [("unlogged", HAIKU, 9, D("0.15"))]


@pytest.mark.parametrize("without", [(), ("tokens",), ("usd",)])
@pytest.mark.parametrize(("hours", "zone"), [(-8, "America/Los_Angeles"), (9, "Asia/Tokyo")])
def test_a_wrong_timezone_is_one_finding(without, hours, zone):
    made = calls(range(3, 14), ALL_DAY) + calls(range(3, 14), ALL_DAY, SONNET)
    for number, event in enumerate(made):
        event["usage"]["input_tokens"] += number**3 % 97 * 5000
    load(made, bill(made, without=without, hours=hours))
    [finding] = compare().findings
    assert (finding.kind, finding.model, finding.details["timezone"]) == ("timing", None, zone)
    assert compare("2026-11-07").findings[0].kind == "timing"
    paste(finding.fix)
    assert compare().status == "ok"


@pytest.mark.parametrize("without", [(), ("tokens",)])
def test_calls_in_flight_at_midnight_are_no_alarm(without):
    late = calls([3, 4, 7], [23], minute="59:50")
    load(calls() + late, bill(calls() + calls([4, 5, 8], [0]), without=without))
    result = compare()
    assert (result.status, result.total["causes"]) == ("ok", {})
    moved = {row["day"].day: row["causes"]["timing"] for row in result.days if row["causes"]}
    assert moved == {3: D("-0.15"), 5: D("0.15"), 7: D("-0.15"), 8: D("0.15")}
    assert compare("2026-11-08").status == "ok"


def test_calls_near_midnight_hide_none_of_a_leak():
    made = (
        calls(hours=ALL_DAY) + calls(hours=[23], minute="59:50") + calls(hours=[0], minute="00:05")
    )
    load(made, bill(made + calls(range(4, 8))))
    assert compare().total["causes"] == {"unlogged": D("0.6")}


def test_days_that_only_one_side_covers():
    load(calls(range(1, 9)), bill(calls(range(4, 11))))
    result = compare()
    assert (result.status, result.total["causes"]) == ("incomplete", {"uncovered": D("-0.15")})
    assert "no bill covers calls on 2026-11-01..2026-11-03" in result.notes[1]
    assert compare("2026-11-04..2026-11-08").status == "ok"
    assert compare("2026-11-02").rows[0]["billed_usd"] is None
    assert compare("2026-11-10").rows[0]["logged_usd"] is None
    nothing = compare("2026-12")
    assert (nothing.status, nothing.rows, nothing.compared_through) == ("incomplete", [], {})


@pytest.mark.parametrize("without", [(), ("tokens",), ("usd",)])
@pytest.mark.parametrize("short", ["logs start at noon", "logs stop at 14:00", "export at 14:00"])
def test_a_partial_edge_day_is_incomplete(short, without):
    made = calls(hours=ALL_DAY) + calls(hours=ALL_DAY, model=SONNET)
    first, after = ("2026-11-01T12", "3") if "noon" in short else ("1", "2026-11-10T14")
    part = [event for event in made if first < event["ts"] < after]
    logged, billed = (made, part) if "export" in short else (part, made)
    load(logged, bill(billed, without=without))
    result = compare()
    assert (result.status, result.findings) == ("incomplete", [])
    assert result.compared_through["anthropic"].day == (10 if "noon" in short else 9)


@pytest.mark.parametrize("kind", ["unlogged", "overlogged"])
def test_a_gap_in_one_model_on_the_last_day_is_not_partial(kind):
    made = calls(hours=ALL_DAY) + calls(hours=ALL_DAY, model=SONNET)
    part = [e for e in made if e["model"] == SONNET or e["ts"] < "2026-11-10T14"]
    load(*((part, bill(made)) if kind == "unlogged" else (made, bill(part))))
    assert found(compare()) == [(kind, HAIKU, 10, D("1.5") * (1 if kind == "unlogged" else -1))]


def test_a_monthly_bill_is_compared_only_with_its_whole_month():
    made = calls(range(1, 31))
    load(made, bill(made + calls([5, 6]), without=["day"]))
    assert found(compare()) == [("unlogged", HAIKU, 1, D("0.3"))]
    half = compare("2026-11-01..2026-11-15")
    assert (half.status, half.total["billed_usd"]) == ("incomplete", None)
    assert any("--period 2026-11" in note for note in half.notes)


def test_half_a_month_of_logs_cannot_judge_a_monthly_bill():
    load(calls(range(16, 31)), bill(calls(range(1, 31)), without=["day"]))
    result = compare()
    assert (result.status, result.total["causes"]) == ("incomplete", {"uncovered": D("2.25")})


@pytest.mark.parametrize("coarse", [("day",), ("model", "token_type")])
def test_fine_tokens_date_a_leak_beside_coarse_dollars(coarse):
    logged = calls(range(1, 31)) + calls(range(1, 31), model=SONNET)
    made = logged + calls(range(20, 31))
    load(logged, bill(made, without=["usd"]) + bill(made, without=["tokens", *coarse]))
    result = compare()
    assert found(result) == [("unlogged", HAIKU, 20, D("1.65"))]
    assert result.total["causes"] == {"unlogged": D("1.65")}
    assert compare(model=HAIKU).status == "drift"


def test_tax_credits_and_cents_are_never_drift():
    rows = [
        f"2026-11-03,anthropic,{HAIKU},input,1004000,1.00,usage",
        "2026-11-03,anthropic,,,,0.20,tax",
        "2026-11-03,anthropic,,,,-0.90,credit",
    ]
    load([call(1_004_000, 0)], rows, HEAD + ",charge_type")
    result = compare()
    assert result.status == "ok"
    assert result.total["causes"] == {"rounding": D("-0.004"), "other_charges": D("-0.7")}


def test_accounts_are_compared_apart_when_both_sides_name_them():
    one, two = calls(account="one"), calls(hours=[9], account="two")
    rows = [f"{r},one" for r in bill(one + calls([5]))] + [f"{r},two" for r in bill(two)]
    load(one + two + calls([5], account="two"), rows, HEAD + ",account")
    result = compare()
    assert result.total["gap_usd"] == 0
    by_account = {f.details["account"]: f.kind for f in result.findings}
    assert by_account == {"one": "unlogged", "two": "overlogged"}


def test_accounts_are_summed_when_the_logs_name_none():
    rows = [f"{row},{name}" for name in ("one", "two") for row in bill(calls())]
    load(calls(hours=[9, 10]), rows, HEAD + ",account")
    assert compare().status == "ok"


def test_a_model_that_was_never_logged():
    load(calls(), bill(calls() + calls([4, 5], model=SONNET), without=["tokens"]))
    assert found(compare()) == [("unlogged", SONNET, 4, D("0.9"))]


def test_tokens_billed_at_no_known_rate_are_still_a_finding():
    load(calls(), [*bill(calls(), without=["usd"]), "2026-11-04,anthropic,claude-next,input,5000,"])
    assert found(compare()) == [("unlogged", "claude-next", 4, None)]


def test_unattributed_spend_is_found_by_step_and_model():
    made = calls(hours=OFFICE) + calls(range(7, 11), step="warm-up", conversation_id=None)
    load(made, bill(made))
    result = compare()
    assert found(result) == [("unattributed", HAIKU, 7, D("0.6"))]
    assert (result.findings[0].step, result.total["unattributed_usd"]) == ("warm-up", D("0.6"))
    write("ccost.toml", "[reconcile]\nunattributed_percent = 10")
    assert compare().status == "ok"


@pytest.mark.parametrize(("growth", "status"), [(0, "ok"), (1000, "drift")])
def test_unattributed_spend_under_the_limit_is_found_if_it_grows(growth, status):
    loose = [call(2000 + growth * d, 0, ts=f"2026-11-{d:02}T12:00:00Z") for d in range(1, 11)]
    made = calls(hours=OFFICE) + loose
    load(made, bill(made))
    assert compare().status == status


def test_a_ledger_with_no_scopes_gets_a_hint_and_no_alarm():
    load(calls(conversation_id=None), bill(calls()))
    result = compare()
    assert (result.status, result.total["unattributed_usd"]) == ("ok", D("1.5"))
    assert "No call names a conversation_id" in result.notes[-1]


def test_an_idle_day_and_a_century_both_reconcile():
    made = calls([1, 2, 4]) + calls([2], model=SONNET, usage=None, status="error")
    load(made, bill(made[:3], without=["usd"]))
    assert [compare(period).status for period in ("2026-11-03", "2000-01..2099-12")] == ["ok"] * 2


def test_a_model_declared_free_that_is_billed():
    paste(f'[[prices]]\nprovider = "anthropic"\nmodel = "{HAIKU}"\nfree = true')
    load(calls(), bill(calls()))
    assert found(compare()) == [("price", HAIKU, 1, D("1.5"))]
