"""A bill is never doubled, and never overwritten by a different one."""

import shutil
from pathlib import Path

import pytest
from bill_builders import (
    FIXTURES,
    HAIKU,
    admin_cost,
    billed,
    by_day,
    console,
    dollars,
    ours,
    page,
    query,
    span,
)
from builders import write

WEEK = {1: "1", 2: "2", 3: "3", 4: "4", 5: "5", 6: "6", 7: "7"}  # $28


@pytest.fixture
def load(ccost):
    """Ingest, which must succeed. Gives the counts."""

    def command(*arguments):
        run = ccost("ingest", *arguments, "--format", "json")
        assert run.code == 0, run.err
        return run.json["total"]

    return command


def edited(name, fixture, old, new):
    return write(name, (FIXTURES / fixture).read_text(encoding="utf-8").replace(old, new))


def disagreements():
    return query("select day(first_day), used, other from bill_disagreements order by all")


def test_loading_again_changes_nothing(load):
    load(console("a.csv", WEEK))
    shutil.copy("a.csv", "renamed.csv")
    Path("resaved.csv").write_bytes(Path("a.csv").read_bytes().replace(b"\n", b"\r\n"))
    for name in ("a.csv", "renamed.csv", "resaved.csv"):
        counts = load(name)
        assert (counts["added"], counts["duplicate"], dollars()) == (0, 7, "28")


def test_a_later_export_adds_days_and_grows_the_last_three(load):
    load(console("a.csv", WEEK))
    later = WEEK | {5: "5.5", 7: "7.5", 8: "8"}
    counts = load(console("b.csv", later))
    assert (counts["added"], counts["duplicate"], counts["replaced"]) == (3, 5, 2)
    assert by_day() == later


@pytest.mark.parametrize("account", [[], ["--account", "prod"]])
@pytest.mark.parametrize("order", ["abc", "bca", "cba"])
def test_the_order_of_loading_does_not_matter(load, order, account):
    console("a", {1: "1", 2: "2", 3: "0.5"})
    console("b", {1: "1", 2: "2", 3: "3", 4: "4", 5: "0.5"})
    console("c", WEEK)
    for name in order:
        load(name, *account)
    assert by_day() == WEEK


def test_states_of_an_export_in_one_command(load):
    load(console("new.csv", WEEK), console("old.csv", {1: "1", 2: "0.5"}))
    assert by_day() == WEEK


@pytest.mark.parametrize(
    "other",
    [
        WEEK | {4: "4.5"},  # growth before the last three days
        WEEK | {2: "1.5"},
        {day: usd for day, usd in WEEK.items() if day != 2},
        WEEK | {7: "6", 8: "8"},  # later, yet smaller
        WEEK | {6: "5", 7: "9"},  # neither an earlier state nor a later one
        dict.fromkeys(WEEK, "9"),
    ],
)
def test_any_other_difference_stops_the_file(ccost, load, other):
    load(console("a.csv", WEEK))
    run = ccost("ingest", console("b.csv", other))
    assert run.code == 2
    assert all(word in run.err for word in ("b.csv", "a.csv", "--replace", "--account NAME"))
    assert by_day() == WEEK
    load("b.csv", "--replace")
    assert by_day() == other


def test_a_stopped_file_leaves_the_others_to_load(ccost, load):
    load(console("a.csv", WEEK))
    assert ccost("ingest", console("b.csv", {1: "9"}), console("c.csv", {20: "2"})).code == 2
    assert dollars() == "30"


def test_a_second_account_adds(load):
    load(console("a.csv", WEEK))
    load(console("b.csv", dict.fromkeys(WEEK, "10")), "--account", "lab")
    assert billed("usd", "account") == {None: "28", "lab": "70"}
    load("a.csv", "b.csv")  # as a nightly job would
    assert dollars() == "98"


def test_a_second_account_with_the_same_figures_adds(load):
    load(console("a.csv", WEEK))
    load(console("b.csv", WEEK, key="other"), "--account", "lab")
    assert dollars() == "56"


def test_a_named_account_restates_without_a_flag(load):
    load(console("a.csv", WEEK), "--account", "prod")
    load(console("b.csv", WEEK | {1: "0.5", 7: "6"}), "--account", "prod")
    assert dollars() == "26.5"


@pytest.mark.parametrize("flags", [[], ["--replace"]])
def test_naming_the_account_later_does_not_double_it(load, flags):
    load(console("a.csv", WEEK))
    load("a.csv", "--account", "prod", *flags)
    assert billed("usd", "account") == {"prod": "28"}


def test_replaced_rows_are_kept_and_stand_again_after_remove(ccost, load):
    load(console("a.csv", WEEK))
    load(console("b.csv", {1: "10", 2: "20"}), "--replace")
    load("a.csv")
    assert dollars() == "55"
    assert ccost("remove", "b.csv").code == 0 and by_day() == WEEK
    assert ccost("remove", "a.csv").code == 0 and query("from bill_coverage") == []
    assert load("a.csv")["added"] == 7


def test_an_earlier_state_stands_once_the_later_is_removed(ccost, load):
    load(console("new.csv", WEEK))
    assert "earlier state" in ccost("ingest", console("old.csv", {1: "1", 2: "0.5"})).out
    ccost("remove", "new.csv")
    assert by_day() == {1: "1", 2: "0.5"}


def test_a_dry_run_changes_nothing(ccost, load):
    assert load(console("a.csv", WEEK), "--dry-run")["added"] == 7
    assert not Path("ccost.duckdb").exists()
    load("a.csv")
    assert ccost("ingest", console("b.csv", {1: "9"}), "--dry-run").code == 2
    assert load("b.csv", "--dry-run", "--replace")["replaced"] == 1
    assert by_day() == WEEK


def test_a_mended_line_loads_without_a_flag(ccost, load):
    assert ccost("ingest", console("a.csv", WEEK | {2: "two"})).code == 1
    load(console("a.csv", WEEK))
    assert by_day() == WEEK


def test_only_the_same_workspace_is_replaced(load):
    load(console("a.csv", WEEK))
    load(console("b.csv", WEEK, workspace="Lab"), "--replace")
    assert billed("usd", "workspace") == {"Default": "28", "Lab": "28"}


def test_only_the_same_provider_measure_and_charge_type_are_replaced(load):
    header = "date,provider,charge_type,tokens,amount_usd"
    rows = ["anthropic,usage,,1", "openai,usage,,2", "anthropic,tax,,4", "anthropic,usage,500,"]
    for number, row in enumerate([*rows, "anthropic,usage,,8"]):
        load(ours(f"{number}.csv", f"2026-11-03,{row}", header=header), "--replace")
    assert (dollars(), billed("tokens")) == ("14", {"all": "500"})


def test_completions_and_embeddings_add(load):
    load(FIXTURES / "openai-completions.csv")
    load(FIXTURES / "openai-embeddings.csv", "--replace")
    assert billed("tokens") == {"all": "9846"}
    assert query("select tokens_only_for from bill_coverage order by day") == [
        (None,),
        ("completions",),
    ]


@pytest.mark.parametrize("step", [1, -1])
def test_openais_tokens_come_from_its_usage_export(load, step):
    usage = edited("usage.csv", "openai-completions.csv", "key_1", "")
    for name in [usage, FIXTURES / "openai-cost.csv"][::step]:
        load(name)
    assert (billed("tokens", "account"), dollars()) == ({"org-1": "2846"}, "5.605")


def test_two_organisations_add(load):
    load(FIXTURES / "openai-cost.csv")
    load(edited("b.csv", "openai-cost.csv", "-1\n", "-2\n"))
    assert billed("usd", "account") == {"org-1": "5.605", "org-2": "5.605"}


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 2, 0), (2, 1, 0)])
def test_kinds_of_export_never_add_and_the_finest_is_used(load, order):
    files = [
        console("console.csv", {1: "1.00", 2: "2.00"}),
        admin_cost("grouped.json", {1: "100.4", 2: "200"}),
        admin_cost("ungrouped.json", {1: "100.4", 2: "200", 3: "300"}, model=None),
    ]
    for number in order:
        load(files[number])
    assert billed("usd", "model") == {HAIKU: "3", None: "3"}
    assert disagreements() == []


def test_a_disagreement_is_shown(ccost, load):
    load(console("console.csv", {1: "1", 2: "2"}))
    run = ccost("ingest", admin_cost("api.json", {1: "150", 2: "200"}))
    assert "other figures from 2026-11-01" in " ".join(run.out.split())
    assert (dollars(), disagreements()) == ("3", [(1, 1, 1.5)])


def test_an_unfinished_last_day_gives_way_to_a_later_export(load):
    load(console("console.csv", {1: "1", 2: "0.5"}))
    load(admin_cost("api.json", {1: "100", 2: "200", 3: "300"}))
    assert (dollars(), disagreements()) == ("6", [])


@pytest.mark.parametrize("step", [1, -1])
def test_a_month_and_its_days_never_add(load, step):
    month = ours("month.csv", f"2026-11,anthropic,{HAIKU},31")
    for name in [month, console("days.csv", dict.fromkeys(range(1, 31), "1"))][::step]:
        load(name)
    assert (dollars(), disagreements()) == ("30", [(1, 30, 31)])


def test_hours_of_a_day_add(load):
    for name, hour in (("am.csv", "09"), ("pm.csv", "15")):
        text = Path(console(name, {3: "2"})).read_text()
        load(write(name, text.replace("11-03", f"11-03 {hour}:00")))
    load(console("day.csv", {3: "4"}))
    assert dollars() == "4"


@pytest.fixture(params=["together", "apart", "as they arrive"])
def load_all(request, load):
    """The ways in which the files of one export reach the ledger."""

    def command(*names):
        commands = {
            "together": [names],
            "apart": [[name] for name in names],
            "as they arrive": [names[: n + 1] for n in range(len(names))],
        }
        for arguments in commands[request.param]:
            load(*arguments)

    return command


def test_the_parts_of_a_cloud_bill_add(load, load_all):
    parts = [edited(f"cur-0000{n}.csv", "aws-legacy.csv", ",0.8", f",{n}") for n in (2, 1, 3)]
    load_all(*parts)
    assert dollars() == "4.59"  # 6, and three times 0.03 - 0.50
    load_all(*(edited(name, "aws-legacy.csv", ",0.8", f",1{name[8]}") for name in parts))
    assert dollars() == "34.59"  # AWS has written them again


def test_cloud_files_that_may_be_parts_or_versions_are_not_guessed_at(ccost):
    one = edited("one.csv", "azure.csv", "2000,1K,0.3", "1000,1K,0.15")
    write(
        "two.csv",
        Path(one).read_text().replace(",1000,1K,0.15", ",3,1K,2").replace("4,1M,1", "8,1M,2"),
    )
    run = ccost("ingest", one, "two.csv")
    assert run.code == 2 and "part1" in run.err


def test_pages_that_break_inside_a_day_add(load_all):
    def saved(model):
        return page(
            f"{model}.json", [span(3) | {"group": {"model": model}, "cost": {"amount": "100"}}]
        )

    load_all(saved(HAIKU), saved("claude-opus-4-6"), saved("claude-sonnet-4-6"))
    assert dollars() == "3"


def test_pages_of_days_add(load_all):
    load_all(admin_cost("1.json", {1: "100"}, has_more=True), admin_cost("2.json", {2: "100"}))
    assert by_day() == {1: "1", 2: "1"}


def test_a_late_charge_on_the_next_invoice_adds(load):
    load(FIXTURES / "google-export.jsonl")
    load(edited("december.jsonl", "google-export.jsonl", "202611", "202612"))
    assert by_day() == {3: "4.6"}


def test_requests_stay_while_any_file_lists_them(ccost, load):
    load(shutil.copy(FIXTURES / "openrouter.csv", "a.csv"))
    load(edited("b.csv", "openrouter.csv", "gen-1", "gen-3"))
    assert dollars() == "0.001722"
    ccost("remove", "b.csv")
    assert dollars() == "0.000936"


def test_some_days_do_not_displace_their_months_invoice(load):
    days = [f"2026-11-{day:02},anthropic,claude-haiku-4-5,1" for day in range(1, 31)]
    load(ours("invoice.csv", "2026-11,anthropic,claude-haiku-4-5,30"), ours("week.csv", *days[:7]))
    assert (dollars(), query("from settled_disagreements")) == ("30", [])
    load(ours("rest.csv", *days[7:]))
    assert (dollars(), len(by_day())) == ("30", 30)


@pytest.mark.parametrize("other", [500, 300])
def test_another_total_for_a_month_is_not_taken_for_the_same_bill(ccost, load, other):
    load(ours("team-a.csv", "2026-11,mistral,,310"))
    run = ccost("ingest", ours("team-b.csv", f"2026-11,mistral,,{other}"))
    assert (run.code, "--account" in run.err, dollars()) == (2, True, "310")


def test_a_mended_row_is_no_longer_rejected(ccost, load):
    good = "2026-11-01,mistral,,5"
    assert ccost("ingest", ours("a.csv", good, "2026-11-02,mistral,,1O")).code == 1
    load(ours("a.csv", good, "2026-11-02,mistral,,10"))
    assert (dollars(), query("from rejected_lines")) == ("15", [])
