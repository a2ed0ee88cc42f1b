"""Runs of days on which a step departs from its own history.

A day is odd when it passes the config's threshold. A run of odd days is an episode only when it is
also too far out to be chance, given how much that step usually varies. Floats are for that
judgement alone.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from math import asin, sqrt
from statistics import fmean, median, median_high

HISTORY_DAYS = 28  # also how long a change lasts before it is the new normal
FEWEST_DAYS = 7
SIGMAS = 5
LONGEST_PAUSE = 3  # a fault that rests over a weekend is still one fault


@dataclass(frozen=True)
class Point:
    day: date
    value: float  # dollars, or a share of one
    calls: int


@dataclass(frozen=True)
class Odd(Point):
    usual: float
    sigmas: float


Judge = Callable[[Point, Sequence[Point]], Odd | None]


def episodes(points: Sequence[Point], judge: Judge) -> list[list[Odd]]:
    found: list[list[Odd]] = []
    for run in _runs(points, judge):
        if found and (run[0].day - found[-1][-1].day).days <= LONGEST_PAUSE + 1:
            found[-1] += run
        else:
            found.append(run)
    return found


def _runs(points: Sequence[Point], judge: Judge) -> Iterator[list[Odd]]:
    """An episode's days are kept out of the history that later days are judged by."""
    history: list[Point] = []
    run: list[Odd] = []
    for point in points:
        if run and (point.day - run[0].day).days >= HISTORY_DAYS:
            yield from _beyond_chance(run)
            history, run = [*run], []
        is_ready = len(history) >= 4 and (point.day - history[0].day).days >= FEWEST_DAYS
        if is_ready and (odd := judge(point, history[-HISTORY_DAYS:])):
            run.append(odd)
            continue
        yield from (episode := _beyond_chance(run))
        history += [point] if episode else [*run, point]
        run = []
    yield from _beyond_chance(run)


def _beyond_chance(run: list[Odd]) -> list[list[Odd]]:
    """The run, less any days before the fault that were a little high by chance."""
    scores = [odd.sigmas for odd in run]
    if not run or max(*scores, sum(scores) / sqrt(len(run)) - 1) < SIGMAS:
        return []
    clear = min(SIGMAS, max(scores) / 2)
    return [run[next(n for n, score in enumerate(scores) if score >= clear) :]]


def high_spend(point: Point, history: Sequence[Point], factor: float) -> Odd | None:
    """Against the same weekday of earlier weeks, carried forward at the step's rate of growth."""
    spend = {past.day.toordinal(): past.value for past in history}
    weeks = [(spend[n - 7], now) for n, now in spend.items() if n - 7 in spend]
    ratios = [now / before for before, now in weeks[-14:] if before and now]
    growth = min(max(median(ratios), 1), 2) if ratios else 1
    alike = [
        past.value * growth ** ((point.day - past.day).days // 7)
        for past in history
        if past.day.weekday() == point.day.weekday()
    ]
    if not alike or not any(spend.values()):
        return None
    usual = median_high(alike)
    if len(alike) < 3:  # one of so few may have been a holiday
        usual = max(usual, median(past.value for past in history[-7:]))
    if point.value <= usual * factor:
        return None
    # A sum of calls' costs varies by about the same at any volume, once its root is taken.
    changes = [(sqrt(now) - sqrt(before)) / sqrt(2) for before, now in weeks if before or now]
    if len(changes) < 4:
        changes = [sqrt(value) - sqrt(fmean(spend.values())) for value in spend.values()]
    calls = max(sum(past.calls for past in history), 1)
    # With a few calls a day, one long conversation can dwarf any that the history holds.
    sparse = min(1 + 8 * len(history) / calls, 3)
    noise = _noise([sparse * change for change in changes], sqrt(sum(spend.values()) / calls) / 2)
    return Odd(**vars(point), usual=usual, sigmas=(sqrt(point.value) - sqrt(usual)) / noise)


def high_share(
    point: Point, history: Sequence[Point], limit: Callable[[float], float]
) -> Odd | None:
    """Against the step's usual share, or that weekday's if higher: quiet days miss the cache."""
    overall = _pooled(history)
    alike = [past for past in history if past.day.weekday() == point.day.weekday()]
    usual = max(overall, _pooled(alike)) if alike else overall
    if point.value <= limit(usual):
        return None

    def distance(one: Point, share: float) -> float:
        """In the deviations that independent calls would have."""
        return 2 * sqrt(one.calls) * (asin(sqrt(one.value)) - asin(sqrt(share)))

    noise = _noise([distance(past, overall) for past in history], 1)
    return Odd(**vars(point), usual=usual, sigmas=distance(point, usual) / noise)


def _pooled(points: Sequence[Point]) -> float:
    return min(fmean([p.value for p in points], [p.calls for p in points]), 1)


def _noise(deviations: list[float], least: float) -> float:
    """Their spread, widened when there are too few to trust it."""
    return max(sqrt(fmean(d * d for d in deviations)), least) * (1 + 3 / len(deviations))
