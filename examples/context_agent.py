"""A simulated 40-turn agent, with and without a context budget. It calls no model.

python examples/context_agent.py
ccost ingest agent.jsonl --db agent.duckdb
ccost context --budget agent-budget.yaml --db agent.duckdb
"""

import json
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

import ccost
from ccost.context import Item, Priority, load_budget, lost_facts, plan_turn, shrink_rows

BUDGET = """\
context_budget:
  max_input_tokens: 120000
  soft_threshold: 0.70
  hard_threshold: 0.90
  layers:
    system: {max_tokens: 18000, pinned: true}
    tools: {max_tokens: 24000, cache_stable: true}
    working_memory: {max_tokens: 42000, verbatim_tail_turns: 6}
    retrieval: {max_tokens: 36000}
"""
CONSTRAINT = "Never refund more than $240 on invoice #8842, under policy REF-12."
PREFIX = [Item("system", 9_000), Item("tools", 14_000)]
TURNS, TURNS_PER_SUBTASK = 40, 5


def remembered(text, priority=None, **fields):
    tokens = len(text) // 4  # a real app uses its model's tokenizer
    return Item("working_memory", tokens, priority, content=text, **fields)


def work(turn, present):
    """What a turn adds: a question, a tool call with its result, and the model's reasoning."""
    rows = [{"charge": f"ch_{turn}_{n}", "usd": n, "state": "settled"} for n in range(200)]
    call = {"turn": turn, "tool_call_id": f"call_{turn}"}
    return [
        remembered(f"What happened to order ORD-{turn}?", turn=turn),
        remembered(f"list_charges(ORD-{turn})", **call),
        remembered(present(rows), **call),
        remembered("These charges look settled, so I will go on. " * 150, turn=turn),
    ]


def call_model(items, turn, **labels):
    """Stands for an instrumented client, whose provider caches the system prompt and tools."""
    prefix = sum(item.tokens for item in PREFIX)
    usage = {
        "input_tokens": sum(item.tokens for item in items) - prefix,
        "cache_write_tokens" if turn == 1 else "cache_read_tokens": prefix,
        "output_tokens": 1_700,
    }
    ccost.record_usage(model="claude-sonnet-4-6", usage=usage, turn=turn, **labels)


def without_budget():
    items = [*PREFIX, remembered(CONSTRAINT)]
    for turn in range(1, TURNS + 1):
        items += [*work(turn, json.dumps), Item("retrieval", 3_000)]
        layers = dict.fromkeys((item.layer for item in items), 0)
        for item in items:
            layers[item.layer] += item.tokens
        call_model(items, turn, context=layers)
    return items


def with_budget(budget):
    items = [*PREFIX, remembered(CONSTRAINT, Priority.CONSTRAINT, turn=1)]
    may_retrieve = True
    for turn in range(1, TURNS + 1):
        items += work(turn, shrink_rows)
        if may_retrieve:
            items.append(Item("retrieval", 3_000, turn=turn))
        plan = plan_turn(items, budget)
        call_model(plan.kept, turn)  # the plan's layer sizes are logged with this call
        items, may_retrieve = plan.kept, not plan.hold_retrieval
        if plan.compact and plan.to_compact:
            items = [item for item in items if item not in plan.to_compact]
            items.append(remembered(summarise(plan.to_compact), Priority.CONSTRAINT))
        if turn % TURNS_PER_SUBTASK == 0:
            items = [finished(item) for item in items]
    return plan.kept


def finished(item):
    """When a subtask ends, its results can be summarised and its passages are stale."""
    if item in PREFIX or item.priority is not None:
        return item
    is_passage = item.layer == "retrieval"
    return replace(
        item, priority=Priority.STALE_RETRIEVAL if is_passage else Priority.FINISHED_SUBTASK
    )


def summarise(items):
    summary = "The charges of the earlier orders were settled."  # a real app asks a small model
    lost = lost_facts([item.content for item in items], summary)
    return f"{summary} Facts: {', '.join(fact.text for fact in lost)}"


def main():
    Path("agent-budget.yaml").write_text(BUDGET)
    ccost.configure("agent.jsonl")
    budget = load_budget("agent-budget.yaml")
    for journey, agent in {
        "with-budget": lambda: with_budget(budget),
        "without-budget": without_budget,
    }.items():
        with ccost.cost_scope(conversation_id=f"{journey}-{uuid4().hex[:6]}", journey=journey):
            prompt = agent()
        tokens = sum(item.tokens for item in prompt)
        state = "intact" if any(item.content == CONSTRAINT for item in prompt) else "lost"
        print(f"{journey}: turn {TURNS} has {tokens:,} tokens; the first constraint is {state}.")
    print("\nccost ingest agent.jsonl --db agent.duckdb")
    print("ccost context --budget agent-budget.yaml --db agent.duckdb")


if __name__ == "__main__":
    main()
