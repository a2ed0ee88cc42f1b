"""Spikes, budgets and stale data. A million tokens cost $1, or $0.10 from the cache."""

import runpy
from pathlib import Path

import pytest
from builders import call, write, write_log

ALARMS = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "alarms.py"))
WEEKENDS = (1, 7, 8, 14, 15, 21, 22, 28, 29)


def calls(day, count=20, usage=(), **fields):
    """`count` calls of $0.10 each, in step `answer` unless another is named."""
    return [
        call(ts=f"2026-11-{day:02}T12:{n // 60:02}:{n % 60:02}Z", conversation_id=f"c{day}-{n}")
        | {"step": "answer", "usage": {"input_tokens": 100_000, "output_tokens": 0, **dict(usage)}}
        | fields
        for n in range(count)
    ]


@pytest.fixture
def check(ccost):
    def run(each_day, as_of="2026-11-30", days=range(1, 31)):
        lines = [line for day in days for line in each_day(day)]
        assert ccost("ingest", write_log("calls.jsonl", lines)).code == 0
        return ccost("check", "--as-of", as_of, "--format", "json").json

    return run


def brief(result):
    return [(f["kind"], f["step"], f["since"], f["usd"]) for f in result["findings"]]


def test_a_spike_is_one_finding_in_its_own_step(check):
    result = check(lambda day: calls(day, 60 if day >= 28 else 20) + calls(day, 90, step="other"))
    assert brief(result) == [("spend_spike", "answer", "2026-11-28", "12")]
    assert result["findings"][0]["message"] == (
        "Since 2026-11-28, step `answer` on claude-haiku-4-5 spent $6.00 a day, against a usual "
        "$2.00: about $12.00 extra. It made more calls: look for a loop, a backfill or one heavy "
        "user."
    )


def test_a_weekday_level_on_a_quiet_sunday_is_a_spike(check):
    result = check(lambda day: calls(day, 10 if day in WEEKENDS and day != 29 else 60))
    assert brief(result) == [("spend_spike", "answer", "2026-11-29", "5")]


def test_a_dearer_model_is_a_spike_of_the_step(check):
    result = check(lambda d: calls(d, model="claude-opus-4-6") if d == 30 else calls(d))
    [finding] = result["findings"]
    assert (finding["model"], finding["usd"]) == ("claude-opus-4-6", "8")
    assert "A call cost $0.5000, up from $0.1000" in finding["message"]


@pytest.mark.parametrize(
    "each_day",
    [
        lambda day: calls(day, 5 if day in WEEKENDS else 60),
        lambda day: calls(day, round(10 * 1.07**day)),
        lambda day: calls(day) + calls(day, 100 * (day % 7 == 2), step="weekly", job="evals"),
        lambda day: calls(day, 1 if day == 3 else 40),
    ],
    ids=["weekends", "growth", "weekly job", "holiday"],
)
def test_ordinary_change_is_no_alarm(check, each_day):
    assert check(each_day)["findings"] == []


def test_a_cache_regression_is_not_also_a_spend_spike(check):
    cached = {"input_tokens": 10_000, "cache_read_tokens": 90_000}
    result = check(lambda day: calls(day, usage=cached if day < 26 else {}))
    # 5 days of 20 calls, each paying $0.90 a million more for 90,000 tokens.
    assert brief(result) == [("cache_regression", "answer", "2026-11-26", "8.1")]


def test_longer_prompts_are_not_blamed_on_the_cache(check):
    def each_day(day):
        fresh = 10_000 if day < 30 else 100_000
        return calls(day, 50, {"input_tokens": fresh, "cache_read_tokens": 90_000})

    assert brief(check(each_day)) == [("spend_spike", "answer", "2026-11-30", "4.5")]


def test_a_retry_spike_is_not_also_a_spend_spike(check):
    failed = {"status": "error", "turn": 9}
    result = check(lambda day: calls(day) + calls(day, 20 * (day in (24, 25)), **failed))
    assert brief(result) == [("retry_spike", "answer", "2026-11-24", "4")]
    assert result["findings"][0]["message"].startswith("From 2026-11-24 to 2026-11-25, step")


def test_failures_without_usage_have_an_unknown_cost(check):
    failed = [line | {"usage": None} for line in calls(30, status="error", turn=9)]
    result = check(lambda day: calls(day) + failed * (day == 30))
    assert brief(result) == [("retry_spike", "answer", "2026-11-30", None)]


def test_thresholds_come_from_the_config(check):
    write("ccost.toml", "[check]\nspend_spike_percent = 250\n")
    assert check(lambda day: calls(day, 60 if day == 30 else 20))["findings"] == []


def test_later_days_are_not_judged(check):
    assert check(lambda day: calls(day, 60 if day > 20 else 20), "2026-11-20")["findings"] == []


def test_at_most_one_in_a_hundred_clean_months_alarms():
    nights = ALARMS["MONTH"].days()[9::5]
    assert len(ALARMS["false_alarms"](range(10_000, 10_100), nights)) <= 1


@pytest.mark.parametrize("fault", ALARMS["FAULTS"])
def test_faults_in_noisy_traffic_are_found_by_the_third_night(fault):
    results = [ALARMS["caught"](seed, fault) for seed in range(10_000, 10_030)]
    busy = [third for volume, _, third in results if volume >= 30]
    assert sum(busy) >= 0.8 * len(busy) > 5


def test_a_budget_warns_before_it_is_passed_and_again_when_it_is(check, ccost):
    write("ccost.toml", '[[budgets]]\nmonthly_usd = 40\nstep = "answer"\n')
    result = check(
        lambda d: calls(d, 10 if d in WEEKENDS else 20) + calls(d, step="other"), "2026-11-14"
    )
    # 10 weekdays at $2 and 4 weekend days at $1 so far; 11 and 5 to come.
    [budget] = result["budgets"]
    assert (budget["spent_usd"], budget["forecast_usd"]) == ("24", "51")
    assert brief(result) == [("budget", "answer", None, "11")]
    later = ccost("check", "--as-of", "2026-11-25", "--format", "json").json
    assert brief(later) == [("budget", "answer", "2026-11-24", "3")]
    assert later["findings"][0]["state"] == "new"


def test_budgets_for_a_tenant_a_snapshot_and_a_typo(check):
    budgets = ('tenant = "acme"', 'model = "claude-haiku-4-5-20251001"', 'journey = "refnud"')
    write("ccost.toml", "".join(f"[[budgets]]\nmonthly_usd = 500\n{key}\n" for key in budgets))
    result = check(lambda day: calls(day) + calls(day, 5, tenant="acme", turn=2))
    assert [budget["spent_usd"] for budget in result["budgets"]] == ["15", "75", "0"]
    assert result["findings"] == []
    assert "budget for journey refnud. Check its names." in result["notes"][-1]


@pytest.mark.parametrize(
    ("each_day", "as_of", "since"),
    [
        (lambda day: calls(day, 30 * (day <= 24)), "2026-11-24", None),
        (lambda day: calls(day, 30 * (day <= 24)), "2026-11-25", "2026-11-25"),
        (lambda day: calls(day, 30 * (day <= 24)), "2027-06-01", "2026-11-25"),
        (lambda day: calls(day, 30 * (day not in WEEKENDS)), "2026-11-29", None),
        (
            lambda day: calls(day, 30 * (day < 30) * (day not in WEEKENDS)),
            "2026-11-30",
            "2026-11-28",
        ),
        (lambda day: calls(day, day % 4 == 0 and day < 24), "2026-11-27", None),
    ],
)
def test_logs_are_stale_after_a_silence_unusual_for_them(check, each_day, as_of, since):
    assert brief(check(each_day, as_of)) == ([("stale", None, since, None)] if since else [])


@pytest.mark.parametrize(
    ("pulled", "fine", "late"),
    [(False, "2026-12-06", "2026-12-07"), (True, "2026-11-04", "2026-11-05")],
)
def test_bills_go_stale(ccost, pulled, fine, late):
    from ccost import open_ledger

    bill = "date,provider,model,amount_usd\n2026-11-01,anthropic,claude-haiku-4-5,2\n"
    ccost("ingest", write("bill.csv", bill))
    with open_ledger(mode="write") as ledger:
        ledger.db.execute("update bill_files set is_pulled = ?", [pulled])
    assert ccost("check", "--as-of", fine).code == 3
    result = ccost("check", "--as-of", late, "--format", "json").json
    assert brief(result) == [("stale", None, "2026-11-02", None)]
    assert ("ccost pull" in result["findings"][0]["message"]) == pulled


def test_a_retired_provider_stops_being_stale(check):
    write("ccost.toml", "[check]\nlookback_days = 10\n")
    old = {"provider": "openai", "model": "gpt-4o-mini", "step": "old"}
    assert check(lambda day: calls(day) + calls(day, 30 * (day < 15), **old))["findings"] == []


@pytest.mark.parametrize(
    "config",
    ["[check]\nlookback_days = 0", "[check]\nmin_usd = nan", "[[budgets]]\nmonthly_usd = -1"],
)
def test_a_bad_threshold_is_named(ccost, config):
    write("ccost.toml", config)
    result = ccost("check")
    assert result.code == 2
    assert config.split()[1] in result.err
