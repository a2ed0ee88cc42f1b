"""[context_budget]: limits on what fills the window. The audit and the planner share this model."""

from decimal import Decimal
from itertools import product
from typing import Any

import msgspec

from ccost.config.section import Section
from ccost.errors import CcostError, unknown

# In the order of a prompt: what is stable comes first, where a cache can hold it.
LAYERS = ("system", "tools", "working_memory", "retrieval")
_MOST_TOKENS = 10**10


class Layer(Section, frozen=True):
    max_tokens: int | None = None
    pinned: bool = False
    cache_stable: bool = False
    verbatim_tail_turns: int = 0
    strategy: str | None = None  # a note for the app, such as just_in_time

    def __post_init__(self) -> None:
        for key in ("max_tokens", "verbatim_tail_turns"):
            if not 0 <= (getattr(self, key) or 0) <= _MOST_TOKENS:
                raise ValueError(f"{key} must be from 0 to {_MOST_TOKENS:,}.")


class _Shares(Section, frozen=True, kw_only=True):
    soft_threshold: float = 0.70
    hard_threshold: float = 0.90
    layers: dict[str, Layer] = msgspec.field(default_factory=dict)

    def __post_init__(self) -> None:
        if not 0 < self.soft_threshold <= self.hard_threshold <= 1:
            raise ValueError(
                f"soft_threshold is {self.soft_threshold} and hard_threshold is "
                f"{self.hard_threshold}. Write shares of max_input_tokens, such as 0.70 and 0.90, "
                "with the soft one no higher than the hard one."
            )
        for name in self.layers:
            if name not in LAYERS:
                raise ValueError(unknown("layer", name, LAYERS))


class Budget(_Shares, frozen=True, kw_only=True):
    """What one call may hold."""

    max_input_tokens: int

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.max_input_tokens <= _MOST_TOKENS:
            raise ValueError(f"max_input_tokens must be from 1 to {_MOST_TOKENS:,}.")

    @property
    def soft_tokens(self) -> int:
        return int(Decimal(str(self.soft_threshold)) * self.max_input_tokens)

    @property
    def hard_tokens(self) -> int:
        return int(Decimal(str(self.hard_threshold)) * self.max_input_tokens)

    def layer(self, name: str) -> Layer:
        return self.layers.get(name) or Layer()


class ContextBudgets(_Shares, frozen=True, kw_only=True):
    """A budget for every call, and the keys of it that a journey or a step changes."""

    max_input_tokens: int | None = None
    journeys: dict[str, dict[str, Any]] = msgspec.field(default_factory=dict)
    steps: dict[str, dict[str, Any]] = msgspec.field(default_factory=dict)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.max_input_tokens is None and not (self.journeys or self.steps):
            raise ValueError("add max_input_tokens, the most that a prompt may hold.")
        for journey, step in product([None, *self.journeys], [None, *self.steps]):
            try:
                self.for_call(journey, step)
            except CcostError as error:
                raise ValueError(str(error)) from None

    def for_call(self, journey: str | None = None, step: str | None = None) -> Budget | None:
        """A step's keys win over its journey's, and those over the rest."""
        from ccost.config import convert

        changes = {
            f"{kind}.{name}": tables[name]
            for kind, name, tables in (
                ("journeys", journey, self.journeys),
                ("steps", step, self.steps),
            )
            if name is not None and name in tables
        }
        if self.max_input_tokens is None and not changes:
            return None
        keys = {key: getattr(self, key) for key in Budget.__struct_fields__}
        keys = msgspec.to_builtins({key: value for key, value in keys.items() if value is not None})
        for change in changes.values():
            keys = _merged(keys, change)
        return convert(keys, Budget, " with ".join(changes))


def _merged(base: Any, change: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(change, dict)):
        return change
    return base | {key: _merged(base.get(key), value) for key, value in change.items()}
