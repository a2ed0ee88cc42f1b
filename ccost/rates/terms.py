"""What a price depends on, and what it is."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

# Disjoint counts that every call has.
TOKEN_TYPES = ("input", "cache_read", "cache_write", "cache_write_1h", "output")
# Tokens with a rate of their own. Each lies inside the count of the type that it starts with.
TOKEN_SUBSETS = (
    "input_audio",
    "input_image",
    "input_video",
    "cache_read_audio",
    "cache_write_12h",
    "output_audio",
    "output_image",
)
# Charged per use. Every call is one `request`.
FEES = ("request", "web_search", "file_search", "image_generation")


class Meter(NamedTuple):
    """All that decides a rate besides the instant and the prompt size, as a file wrote it."""

    provider: str | None
    model: str | None
    service_tier: str | None = None
    region: str | None = None
    account: str | None = None


class Model(NamedTuple):
    """The names on which logs and bills meet."""

    provider: str
    name: str


@dataclass(frozen=True)
class Rate:
    """The price of calls with `start <= ts < end` and `prompt_above < prompt <= prompt_upto`."""

    start: datetime  # instants are naive UTC, as in the ledger
    end: datetime
    prompt_above: int  # -1 for the base tier
    prompt_upto: int | None
    usd: dict[str, Decimal]  # for one token or one use; a unit that is absent is unpriced
    source: str
