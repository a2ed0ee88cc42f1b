"""`ccost.context`: the planner, shrinking tool output and checking a compaction."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from builders import write
from hypothesis import given
from hypothesis import strategies as st

import ccost
from ccost.context import (
    Budget,
    BudgetError,
    Item,
    Layer,
    Priority,
    load_budget,
    lost_facts,
    plan_turn,
    shrink_log,
    shrink_rows,
)

LAYERS = ["system", "tools", "working_memory", "retrieval"]
BUDGET = Budget(max_input_tokens=1000)


def memory(tokens, priority=None, **fields):
    return Item("working_memory", tokens, priority, **fields)


def planned(items, budget=BUDGET):
    return plan_turn(items, budget, record=False)


def test_the_lowest_priority_goes_first_and_then_the_oldest():
    items = [memory(300, priority) for priority in (90, 60, 80, 60, 40)]
    assert planned(items).evicted == [items[1], items[4]]


@pytest.mark.parametrize(
    ("tokens", "compact", "hold"),
    [(700, False, False), (701, True, False), (900, True, False), (901, True, True)],
)
def test_thresholds(tokens, compact, hold):
    plan = planned([memory(tokens - 1, Priority.PINNED), memory(1)])
    assert (plan.compact, plan.hold_retrieval) == (compact, hold)


def test_the_soft_threshold_evicts_stale_retrieval_and_marks_finished_subtasks():
    stale, finished = Item("retrieval", 100, Priority.STALE_RETRIEVAL), memory(100, 40)
    assert planned([stale, finished, memory(500)]).evicted == []
    plan = planned([stale, finished, memory(650)])
    assert (plan.evicted, plan.to_compact) == ([stale], [finished])


def test_a_cap_evicts_from_its_own_layer_and_asks_for_compaction():
    budget = Budget(max_input_tokens=1000, layers={"working_memory": Layer(100)})
    items = [Item("retrieval", 50, 20), memory(60), memory(60)]
    plan = planned(items, budget)
    assert (plan.evicted, plan.to_compact, plan.compact) == ([items[1]], [items[1]], True)


def test_an_item_that_can_never_fit_takes_no_other_with_it():
    huge = memory(5000, Priority.FAILED_RESULT)
    assert planned([memory(100, 40), memory(100), huge]).evicted == [huge]


def test_pins_that_do_not_fit_say_by_how_much():
    budget = Budget(
        max_input_tokens=1000, layers={"working_memory": Layer(500, verbatim_tail_turns=2)}
    )
    with pytest.raises(
        BudgetError, match="600 tokens in working_memory, but its max_tokens is 500"
    ):
        planned([memory(300, turn=n) for n in range(5)], budget)
    with pytest.raises(BudgetError, match="1,001 tokens, but max_input_tokens is 1,000"):
        planned([Item("system", 1001)])


@pytest.mark.parametrize("fields", [("retreival", 1), ("tools", -1), ("tools", "5")])
def test_a_bad_item_is_refused(fields):
    with pytest.raises(ValueError, match=r"Did you mean 'retrieval'|whole number"):
        Item(*fields)


items = st.builds(
    Item,
    st.sampled_from(LAYERS),
    st.integers(0, 200),
    st.sampled_from([20, 40, 60, 60, 80, 90, 100]),
    turn=st.none() | st.integers(1, 9),
    tool_call_id=st.none() | st.sampled_from("abcdef"),
)
layer = st.builds(
    Layer,
    st.none() | st.integers(0, 900),
    pinned=st.sampled_from([False] * 5 + [True]),
    verbatim_tail_turns=st.integers(0, 2),
)
budgets = st.builds(
    Budget,
    max_input_tokens=st.integers(300, 2000),
    layers=st.dictionaries(st.sampled_from(LAYERS), layer),
)


def pins(items, budget):
    def is_pinned(item):
        rules = budget.layer(item.layer)
        later = {
            i.turn for i in items if i.layer == item.layer and (i.turn or 0) > (item.turn or 0)
        }
        in_tail = item.turn and len(later) < rules.verbatim_tail_turns
        return item.priority == 100 or rules.pinned or in_tail

    calls = {item.tool_call_id for item in items if is_pinned(item)} - {None}
    return [item for item in items if is_pinned(item) or item.tool_call_id in calls]


def size(items, layer=None):
    return sum(item.tokens for item in items if layer in (None, item.layer))


def fits(items, budget, most):
    caps = [(name, rules.max_tokens) for name, rules in budget.layers.items()]
    return size(items) <= most and all(
        cap is None or size(items, name) <= cap for name, cap in caps
    )


@given(st.lists(items, min_size=5, max_size=25), budgets)
def test_a_plan_holds_its_caps_and_pins(items, budget):
    pinned, ceiling = pins(items, budget), budget.max_input_tokens
    if not fits(pinned, budget, ceiling):
        with pytest.raises(BudgetError):
            planned(items, budget)
        return
    plan = planned(items, budget)
    assert plan == planned(items, budget)
    assert plan.kept == [item for item in items if item not in plan.evicted]
    assert set(pinned) <= set(plan.kept) - set(plan.to_compact)
    assert fits(plan.kept, budget, max(ceiling * 9 // 10, size(pinned)))
    assert plan.layers == {name: size(plan.kept, name) for name in LAYERS}
    calls = [{item.tool_call_id for item in side} for side in (plan.kept, plan.evicted)]
    assert calls[0] & calls[1] <= {None}
    assert planned(plan.kept, budget).evicted == []
    if fits(items, budget, ceiling * 7 // 10):
        assert (plan.evicted, plan.compact) == ([], False)


def test_a_plan_reaches_the_next_recorded_call_only():
    ccost.configure("usage.jsonl")
    plan_turn([Item("system", 10), Item("retrieval", 30)], BUDGET)
    planned([Item("system", 999)])
    for _ in range(2):
        ccost.record_usage(model="claude-haiku-4-5", usage={"input_tokens": 40})
    first, second = map(json.loads, Path("usage.jsonl").read_text().splitlines())
    assert first["context"] == {"system": 10, "tools": 0, "working_memory": 0, "retrieval": 30}
    assert "context" not in second


def test_the_app_reads_the_budget_that_the_audit_reads():
    with pytest.raises(ccost.CcostError, match="has no budget"):
        load_budget()
    write("ccost.toml", "[context_budget]\nmax_input_tokens = 100\nsteps.a.soft_threshold = 0.29")
    assert (load_budget().soft_tokens, load_budget(step="a").soft_tokens) == (70, 29)


def test_importing_loads_nothing_heavy():
    code = "import sys, ccost.context; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"duckdb", "polars", "genai_prices", "yaml", "rich"} & set(loaded)


def test_rows_become_a_count_columns_and_a_sample():
    rows = (
        {"id": n, "note": "x" * 50} | ({"late": 1} if n == 9_000 else {}) for n in range(10_000)
    )
    assert json.loads(shrink_rows(rows, sample=1, width=4)) == {
        "count": 10_000,
        "columns": ["id", "note", "late"],
        "sample": [{"id": 0, "note": "xxxx…"}],
    }
    assert shrink_rows([(1, None)], ["a", "b"]) == (
        '{"count": 1, "columns": ["a", "b"], "sample": [[1, null]]}'
    )


def test_a_log_becomes_the_lines_around_its_errors():
    lines = [f"step {n}" for n in range(1, 501)]
    assert shrink_log(lines, around=0) == "500 lines, 0 with errors, 1 shown\n500: step 500"
    lines[249] = "x" * 900 + " KeyError: 'id'"
    assert shrink_log("\n".join(lines), around=1, width=20).splitlines() == [
        "500 lines, 1 with errors, 3 shown",
        "249: step 249",
        "250: …xxxxx KeyError: 'id'",
        "251: step 251",
    ]
    assert shrink_log("") == "0 lines, 0 with errors, 0 shown"


def test_a_repeated_error_does_not_crowd_out_a_rare_one():
    lines = [f"ERROR retry {n}" for n in range(200)]
    lines[120] = "FATAL disk is full"
    shown = shrink_log(lines, max_lines=10).splitlines()
    assert (len(shown), "121: FATAL disk is full" in shown) == (11, True)


@pytest.mark.parametrize(
    ("kind", "facts"),
    [
        ("id", "#8842;REF-12;ch_3Nx9;123456;a@example.com;550e8400-e29b-41d4-a716-446655440000"),
        ("amount", "$240;R$ 1.240,50;40 EUR;15%;-$4"),
        ("date", "2026-11-03;2026-11-04T10:00:00Z;03/11/2026;3 November 2026;Nov 5"),
        (
            "path",
            "src/pay/gateway.py;/var/log/app;README.md;C:\\logs\\a.txt;https://a.example/b?c=1",
        ),
    ],
)
def test_lost_facts_are_listed_once_each(kind, facts):
    original = [f"On the 3rd try, in 250ms and/or so, see {fact}." for fact in facts.split(";")] * 2
    assert lost_facts(original, "There was a billing question.") == [
        (kind, fact) for fact in facts.split(";")
    ]
    assert lost_facts(original, facts.replace(";", " and ")) == []


@pytest.mark.parametrize(
    ("fact", "summary", "is_lost"),
    [
        ("$1,240.00", "$1240", False),
        ("#42", "ticket 42.", False),
        ("$240", "$2400", True),
        ("$240", "$240.50", True),
        ("#240", "$240", True),
        ("REF-12", "REF-123", True),
        ("src/a.py", "a.py", True),
    ],
)
def test_a_fact_survives_a_new_spelling_but_not_a_new_value(fact, summary, is_lost):
    assert bool(lost_facts(fact, summary)) == is_lost
