"""Make the sample files: `python -m ccost.sample_data.generate`.

The bills come from the rates below and use none of ccost's code, so they are a test of it.
"""

import gzip
import json
import random
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

Event = dict[str, Any]

OPUS, SONNET, HAIKU = "claude-opus-4-6", "claude-sonnet-4-6", "claude-haiku-4-5-20251001"
FLASH = "gemini-2.5-flash"
CONSOLE_NAMES = {OPUS: "Claude Opus 4.6", SONNET: "Claude Sonnet 4.6", HAIKU: "Claude Haiku 4.5"}
# In the order of the Console's columns, under the names of its cost export.
TYPES = {
    "input": "input_no_cache",
    "cache_write": "input_cache_write_5m",
    "cache_read": "input_cache_read",
    "output": "output",
}
# USD per million tokens of each type.
RATES = {
    OPUS: "5 6.25 0.50 25",
    SONNET: "3 3.75 0.30 15",
    HAIKU: "1 1.25 0.10 5",
    FLASH: "0.30 0 0.03 2.50",
}
CONTRACT_DAY, CONTRACT_RATES = date(2026, 11, 15), {SONNET: "2.70 3.375 0.27 13.50"}
LEAK_DAY = date(2026, 11, 17)
ZONES = {"anthropic": ZoneInfo("UTC"), "google": ZoneInfo("America/Los_Angeles")}
# The hours that are in November for both providers.
START, END = datetime(2026, 11, 1, 7, tzinfo=UTC), datetime(2026, 11, 30, 23, 45, tzinfo=UTC)
BUSY_HOURS = [5, 4, 3, 2, 1, 1, 1, 1, 1, 1, 1, 2, 3, 5, 7, 8, 9, 9, 9, 9, 8, 8, 7, 6]  # UTC
# Cases a weekday, the model that answers, fewest and most turns, retrieval tokens, share resolved.
JOURNEYS = {
    "order-status": (62, FLASH, (1, 2), 0, 0.93),
    "refund": (36, HAIKU, (1, 3), 6_000, 0.78),
    "product-help": (30, SONNET, (1, 4), 56_000, 0.66),
    "billing-dispute": (12, OPUS, (4, 7), 19_000, 0.08),
}
PREFIX = {"system": 3_200, "tools": 4_800}  # what every answer starts with, and caches


class Bot:
    def __init__(self) -> None:
        self.random = random.Random(11)
        self.calls: list[Event] = []
        self.outcomes: list[Event] = []

    def about(self, number: int) -> int:
        return round(number * self.random.triangular(0.6, 1.4))

    def call(self, ts: datetime, model: str, usage: dict[str, int], **scope: Any) -> datetime:
        """Make one call, again if it is cut off, and return when the next can start."""
        provider = "google" if model == FLASH else "anthropic"
        attempts = ["error", "ok"] if self.random.random() < 0.02 else ["ok"]
        for attempt, status in enumerate(attempts, start=1):
            used = usage | {"output": usage["output"] // 3} if status == "error" else usage
            self.calls.append(
                {"id": f"req_{len(self.calls):05}", "ts": ts, "provider": provider, "model": model}
                | scope
                | {"attempt": attempt, "status": status}
                | {"usage": {f"{kind}_tokens": count for kind, count in used.items()}}
            )
            ts += timedelta(seconds=self.random.randint(2, 9))
        return ts

    def case(self, ts: datetime, conversation: str, journey: str) -> None:
        _, model, turns, retrieval, resolves = JOURNEYS[journey]
        scope: Event = {
            "conversation_id": conversation,
            "journey": journey,
            "tenant": self.random.choices(["north", "south", "outlet"], [5, 3, 2])[0],
            "channel": self.random.choices(["web", "whatsapp"], [3, 2])[0],
        }
        memory = 0
        for scope["turn"] in range(1, self.random.randint(*turns) + 1):
            usage = {"input": self.about(5_500), "output": 12}
            ts = self.call(ts, SONNET, usage, **scope, step="classify")
            if retrieval:
                usage = {"input": self.about(21_000), "output": 90}
                ts = self.call(ts, HAIKU, usage, **scope, step="rerank")
            memory += self.about(1_400)
            fresh = {"working_memory": memory, "retrieval": self.about(retrieval)}
            # Gemini caches on its own: a miss is plain input.
            miss = "input" if model == FLASH else "cache_write"
            usage = {"input": sum(fresh.values()), "output": self.about(450)}
            prefix = "cache_read" if self.random.random() < 0.9 else miss
            usage[prefix] = usage.get(prefix, 0) + sum(PREFIX.values())
            ts = self.call(ts, model, usage, **scope, step="answer", context=PREFIX | fresh)
            ts += timedelta(seconds=self.about(40))
        is_resolved = self.random.random() < resolves
        if not is_resolved:
            usage = {"input": memory + 900, "output": self.about(300)}
            ts = self.call(ts, FLASH, usage, **scope, step="handoff-note")
        # A case counts as resolved once the customer has not come back for a day.
        ts += timedelta(days=is_resolved)
        if self.random.random() < 0.99:
            outcome = "resolved" if is_resolved else "handoff"
            self.outcomes.append({"conversation_id": conversation, "outcome": outcome, "ts": ts})

    def day(self, midnight: datetime) -> None:
        demand = 0.65 if midnight.weekday() > 4 else 1
        for journey, (cases, *_) in JOURNEYS.items():
            count = round(cases * demand * self.random.uniform(0.9, 1.1))
            for hour in self.random.choices(range(24), BUSY_HOURS, k=count):
                ts = midnight + timedelta(hours=hour, seconds=self.random.randrange(3600))
                if START <= ts < END:
                    self.case(ts, f"c{len(self.calls):05}", journey)
        ts = midnight + timedelta(hours=10)
        for job, step, model in (("evals", "grade", SONNET), ("reindex", "summarise", FLASH)):
            for _ in range(15):
                usage = {"input": self.about(18_000), "output": self.about(600)}
                ts = self.call(ts, model, usage, job=job, step=step)


def billed(calls: list[Event], provider: str) -> Iterator[tuple[date, str, str, int, Decimal]]:
    """Tokens and dollars for each billing day, model and token type."""
    tokens: Counter[tuple[date, str, str]] = Counter()
    for call in calls:
        if call["provider"] == provider:
            day = call["ts"].astimezone(ZONES[provider]).date()
            for kind in TYPES:
                tokens[day, call["model"], kind] += call["usage"].get(f"{kind}_tokens", 0)
    for (day, model, kind), count in sorted(tokens.items(), key=lambda item: item[0][:2]):
        rates = (RATES | CONTRACT_RATES if day >= CONTRACT_DAY else RATES)[model]
        rate = dict(zip(TYPES, rates.split(), strict=True))[kind]
        yield day, model, kind, count, count * Decimal(rate) / 1_000_000


def bills(calls: list[Event]) -> dict[str, list[str]]:
    usage = [
        "usage_date_utc,model_version,api_key,workspace,usage_type,context_window,"
        "usage_input_tokens_no_cache,usage_input_tokens_cache_write_5m,"
        "usage_input_tokens_cache_write_1h,usage_input_tokens_cache_read,"
        "usage_output_tokens,web_search_count"
    ]
    cost = [
        "usage_date_utc,model,workspace,api_key,usage_type,context_window,token_type,"
        "cost_usd,cost_type"
    ]
    counts: dict[tuple[date, str], list[int]] = {}
    for day, model, kind, count, usd in billed(calls, "anthropic"):
        counts.setdefault((day, model), []).append(count)
        if count:
            where = "Default,support-bot,message,≤ 200k"
            cost.append(f"{day},{CONSOLE_NAMES[model]},{where},{TYPES[kind]},{usd:.2f},token")
    for (day, model), (fresh, written, read, output) in counts.items():
        where = "support-bot,Default,standard,≤ 200k"
        usage.append(f"{day},{model},{where},{fresh},{written},0,{read},{output},0")
    google = ["date,provider,model,token_type,tokens,amount_usd"] + [
        f"{day},google,{model},{kind},{count},{usd:.6f}"
        for day, model, kind, count, usd in billed(calls, "google")
        if count
    ]
    return {"anthropic-usage.csv": usage, "anthropic-cost.csv": cost, "google-bill.csv": google}


def jsonl(events: list[Event]) -> list[str]:
    return [
        json.dumps(event | {"ts": f"{event['ts']:%Y-%m-%dT%H:%M:%SZ}"}, separators=(",", ":"))
        for event in sorted(events, key=lambda event: event["ts"])
    ]


def generate() -> dict[str, bytes]:
    """Each file's content, before compression."""
    bot = Bot()
    for day in range(1, 31):
        bot.day(datetime(2026, 11, day, tzinfo=UTC))
    # The leak: these calls are still made and billed.
    logged = [c for c in bot.calls if c["step"] != "rerank" or c["ts"].date() < LEAK_DAY]
    files = {"calls.jsonl.gz": jsonl(logged), "outcomes.jsonl.gz": jsonl(bot.outcomes)}
    return {
        name: "\n".join([*lines, ""]).encode() for name, lines in (files | bills(bot.calls)).items()
    }


if __name__ == "__main__":
    for name, content in generate().items():
        packed = gzip.compress(content, mtime=0) if name.endswith(".gz") else content
        Path(__file__).with_name(name).write_bytes(packed)
