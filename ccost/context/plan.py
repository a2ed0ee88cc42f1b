"""What enters the window on one turn, and what is evicted."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from enum import IntEnum
from typing import Any

from ccost.config.context import LAYERS, Budget
from ccost.errors import CcostError, unknown
from ccost.recorder.scope import set_next_context


class BudgetError(CcostError):
    """What may never be evicted does not fit."""


class Priority(IntEnum):
    """The lowest is evicted first. Any other whole number may be used too."""

    PINNED = 100  # the user's message and the system's policy: never evicted
    CONSTRAINT = 90
    FAILED_RESULT = 80
    CURRENT_RESULT = 60
    FINISHED_SUBTASK = 40
    STALE_RETRIEVAL = 20


_LAYER_PRIORITY = {"system": Priority.PINNED, "tools": Priority.CONSTRAINT}


@dataclass(frozen=True, eq=False)  # two items that look alike are still two
class Item:
    """A piece of the prompt. `tokens` is the caller's count, and `content` is never read."""

    layer: str
    tokens: int
    priority: int | None = None  # default: 100 in system, 90 in tools, else 60
    _: KW_ONLY
    content: Any = None
    turn: int | None = None  # places it in, or before, the verbatim tail
    tool_call_id: str | None = None  # items that share one stay or go together

    def __post_init__(self) -> None:
        if self.layer not in LAYERS:
            raise ValueError(unknown("layer", self.layer, LAYERS))
        if not isinstance(self.tokens, int) or self.tokens < 0:
            raise ValueError(f"tokens must be a whole number, 0 or more, not {self.tokens!r}.")


@dataclass(frozen=True)
class Plan:
    """Each list is in the order in which the items were given."""

    kept: list[Item]
    evicted: list[Item]
    to_compact: list[Item]  # finished subtasks and evicted working memory
    compact: bool
    hold_retrieval: bool
    layers: dict[str, int]  # tokens kept
    tokens: int


@dataclass
class _Unit:
    """Items that stay or go together."""

    places: list[int] = field(default_factory=list)
    sizes: Counter[str] = field(default_factory=Counter)
    priority: float = float("-inf")
    is_kept: bool = True


def plan_turn(items: Iterable[Item], budget: Budget, *, record: bool = True) -> Plan:
    """Fit `items`, given oldest first, within each layer's cap and the hard threshold.

    The plan depends on the arguments alone. With `record`, its layer sizes are also put on the
    next call that the recorder logs.
    """
    items = list(items)
    units = _units(items, budget)
    caps = {
        name: layer.max_tokens
        for name, layer in budget.layers.items()
        if layer.max_tokens is not None
    }
    pinned = _sizes(unit for unit in units if unit.priority >= Priority.PINNED)
    _check_pins(pinned, caps, budget)
    # The sort is stable, so the oldest of equals goes first.
    spare = sorted((u for u in units if u.priority < Priority.PINNED), key=lambda u: u.priority)
    offered, sizes = _sizes(units), _sizes(units)

    def evict(unit: _Unit) -> None:
        if unit.is_kept:
            unit.is_kept = False
            sizes.subtract(unit.sizes)

    # What could not stay even alone goes first, so that it does not push out the rest in vain.
    for unit in spare:
        alone = pinned + unit.sizes
        if _over_cap(alone, caps) or alone.total() > budget.hard_tokens:
            evict(unit)
    for unit in spare:
        if any(unit.sizes[name] for name in _over_cap(sizes, caps)):
            evict(unit)
    for unit in spare:
        is_stale = unit.priority <= Priority.STALE_RETRIEVAL
        if sizes.total() > (budget.soft_tokens if is_stale else budget.hard_tokens):
            evict(unit)

    # The thresholds judge what the turn asked for: eviction only puts the compaction off.
    asked = sum(min(tokens, caps.get(name, tokens)) for name, tokens in offered.items())
    unit_at = {place: unit for unit in units for place in unit.places}
    placed = [(item, unit_at[place]) for place, item in enumerate(items)]
    plan = Plan(
        kept=[item for item, unit in placed if unit.is_kept],
        evicted=[item for item, unit in placed if not unit.is_kept],
        to_compact=[item for item, unit in placed if _needs_summary(unit)],
        compact=asked > budget.soft_tokens or "working_memory" in _over_cap(offered, caps),
        hold_retrieval=asked > budget.hard_tokens,
        layers={name: sizes[name] for name in LAYERS},
        tokens=sizes.total(),
    )
    if record:
        set_next_context(plan.layers)
    return plan


def _units(items: list[Item], budget: Budget) -> list[_Unit]:
    tails = {}
    for name in LAYERS:
        turns = {item.turn for item in items if item.layer == name and item.turn is not None}
        tails[name] = sorted(turns, reverse=True)[: budget.layer(name).verbatim_tail_turns]
    units: dict[object, _Unit] = {}
    for place, item in enumerate(items):
        priority = item.priority
        if budget.layer(item.layer).pinned or item.turn in tails[item.layer]:
            priority = Priority.PINNED
        elif priority is None:
            priority = _LAYER_PRIORITY.get(item.layer, Priority.CURRENT_RESULT)
        key = place if item.tool_call_id is None else ("call", item.tool_call_id)
        unit = units.setdefault(key, _Unit())
        unit.places.append(place)
        unit.sizes[item.layer] += item.tokens
        unit.priority = max(unit.priority, priority)
    return list(units.values())


def _sizes(units: Iterable[_Unit]) -> Counter[str]:
    return sum((unit.sizes for unit in units), Counter())


def _over_cap(sizes: Counter[str], caps: Mapping[str, int]) -> list[str]:
    return [name for name, cap in caps.items() if sizes[name] > cap]


def _needs_summary(unit: _Unit) -> bool:
    is_finished = Priority.STALE_RETRIEVAL < unit.priority <= Priority.FINISHED_SUBTASK
    return is_finished or (not unit.is_kept and "working_memory" in unit.sizes)


def _check_pins(pinned: Counter[str], caps: Mapping[str, int], budget: Budget) -> None:
    limits = [(f" in {name}", pinned[name], "its max_tokens", cap) for name, cap in caps.items()]
    limits.append(("", pinned.total(), "max_input_tokens", budget.max_input_tokens))
    for where, tokens, key, limit in limits:
        if tokens > limit:
            raise BudgetError(
                f"Pinned items and the verbatim tail take {tokens:,} tokens{where}, but {key} is "
                f"{limit:,}. Shrink them, lower verbatim_tail_turns, or raise that limit."
            )
