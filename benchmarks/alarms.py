"""False alarms and misses of the spike detectors: `python benchmarks/alarms.py [FIRST_SEED]`.

Each seed is a team with 2 to 5 steps, from 1 to 300 conversations a day. Its traffic has a weekly
rhythm, growth, holidays, day-to-day noise, conversations of very uneven cost and bursts of retries.
"""

import random
import sys
from datetime import date
from decimal import Decimal
from math import log

from ccost.check.spikes import findings_among
from ccost.config.check import Check
from ccost.periods import DAY, Period

MONTH = Period(date(2026, 11, 1), date(2026, 11, 30))
FAULTS = ("spend_spike", "cache_regression", "retry_spike")
SUMS = ("calls", "wasted_calls", "read_tokens", "missed_tokens", "usd", "waste_usd")


def traffic(seed, fault=None, since=date.max):
    """Rows like sql/check/daily.sql's. From `since`, step 0 has `fault`."""
    rng = random.Random(seed)
    days = Period(MONTH.first - rng.choice([0, 0, 14, 45]) * DAY, MONTH.last).days()
    volume, growth = 300 ** rng.random(), rng.choice([1, 1.02, 1.05, 1.15])
    week = [rng.uniform(0.85, 1.25) for _ in range(5)] + [rng.choice([0, 0.2, 0.6, 1, 1.6])] * 2
    noise, holiday = rng.uniform(0.02, 0.15), rng.choice(days)
    steps = [
        {
            "name": f"step{n}",
            "reach": rng.uniform(0.2, 1) if n else 1,
            "rate": rng.choice([1, 3, 5]) / 1e6,
            "fresh": rng.uniform(500, 6000),
            "prefix": rng.choice([0, 4000, 20_000]) if n else 20_000,
            "hits": rng.uniform(0.6, 0.95),
            "failures": rng.choice([0, 0.01, 0.04]),
        }
        for n in range(rng.randint(2, 5))
    ]
    rows = []
    for day in days:
        demand = volume * growth ** ((day - MONTH.first).days / 7) * rng.lognormvariate(0, noise)
        demand *= week[day.weekday()] * (0.3 if day == holiday else 1)
        for step in steps:
            active = fault if step is steps[0] and day >= since else None
            row = _day(rng, step, demand, week[day.weekday()] < 0.7, active)
            rows += [row | {"day": day}] if row["calls"] else []
    return rows, volume


def _day(rng, step, demand, is_quiet, fault):
    hits = 0.1 if fault == "cache_regression" else step["hits"] * (0.85 if is_quiet else 1)
    failures = 0.3 if fault == "retry_spike" else step["failures"] * rng.lognormvariate(0, 0.3)
    left = demand * step["reach"] * (3 if fault == "spend_spike" else 1)
    row = dict.fromkeys(SUMS, 0)
    while (left := left + log(1 - rng.random())) > 0:  # Poisson arrivals
        fresh = round(step["fresh"] * rng.lognormvariate(0, 0.7))
        for _ in range(1 + int(rng.expovariate(0.5))):
            wasted = rng.choice([1, 1, 2, 3]) if rng.random() < failures else 0
            read = step["prefix"] * (rng.random() < hits)
            missed = fresh + step["prefix"] - read
            usd = (missed + read / 10 + 5 * 300) * step["rate"]
            tries = 1 + wasted
            parts = (tries, wasted, read * tries, missed * tries, usd * tries, usd * wasted)
            for key, part in zip(SUMS, parts, strict=True):
                row[key] += part
    row["miss_usd"] = row["missed_tokens"] * step["rate"] * 0.9
    row |= {key: Decimal(f"{row[key]:.8f}") for key in ("usd", "waste_usd", "miss_usd")}
    names = {"provider": "p", "model": "m", "step": step["name"], "job": None}
    return row | names | {"measured_calls": row["calls"]}


def alarms(rows, night):
    seen = [row for row in rows if row["day"] <= night]
    return findings_among(seen, Period(MONTH.first, night), Check())


def false_alarms(seeds, nights):
    """The first alarm of each clean month that has one."""
    months = (traffic(seed)[0] for seed in seeds)
    firsts = (next((f for night in nights for f in alarms(rows, night)), None) for rows in months)
    return [finding for finding in firsts if finding]


def caught(seed, fault):
    """The team's volume, and whether the fault alone is found on its first night, and its third."""
    since = date(2026, 11, 16) + seed % 3 * DAY + seed % 2 * 7 * DAY  # Monday to Wednesday
    rows, volume = traffic(seed, fault, since)
    found = ([(f.kind, f.step) for f in alarms(rows, since + n * DAY)] for n in (0, 2))
    return volume, *(findings == [(fault, "step0")] for findings in found)


if __name__ == "__main__":
    first = int(sys.argv[1]) if sys.argv[1:] else 700_000
    wrong = false_alarms(range(first, first + 500), MONTH.days())
    print(f"Clean months with an alarm on any of 30 nights: {len(wrong)} of 500")
    for fault in FAULTS:
        results = [caught(seed, fault) for seed in range(first, first + 200)]
        for name, low, high in (("30 or more", 30, 300), ("under 30", 0, 30)):
            band = [result for result in results if low <= result[0] < high]
            nights = (sum(result[n] for result in band) for n in (1, 2))
            print(fault, f"{name} a day:", "night 1 {}, night 3 {}, of".format(*nights), len(band))
