"""List prices: genai-prices mended by pricing/, flattened once and kept in the user's cache."""

import os
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from fnmatch import fnmatchcase
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import msgspec
import xxhash

from ccost.rates import names


class Step(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Rates per million tokens or thousand uses. Of the steps that apply, the last one wins."""

    usd: dict[str, Decimal]
    source: str = ""
    start: str | None = msgspec.field(default=None, name="from")  # ISO days or instants
    until: str | None = None
    hours: tuple[tuple[time, time], ...] = ()  # UTC
    workdays_only: bool = False
    prompt_above: int = -1
    tier: str = names.STANDARD
    route: str | None = None  # global, regional or vertex; None for every route


class Listing(msgspec.Struct):
    name: str
    steps: list[Step]


class Rule(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    providers: tuple[str, ...] = ("*",)
    models: tuple[str, ...] = ("*",)
    source: str

    def covers(self, provider: str, model: str) -> bool:
        return matches(provider, self.providers) and matches(model, self.models)


class TierRule(Rule):
    tier: str
    factor: Decimal
    with_cache: bool = False


class RegionRule(Rule):
    regions: tuple[str, ...]
    factor: Decimal


class UnitRule(Rule):
    units: dict[str, str]
    factor: Decimal = Decimal(1)


class Rules(msgspec.Struct, forbid_unknown_fields=True):
    tiers: list[TierRule]
    tier_history: Rule
    regions: list[RegionRule]
    units: list[UnitRule]
    holidays: frozenset[date]


class Shelf(msgspec.Struct):
    """One provider's listings. Each is decoded when it is asked for."""

    index: dict[str, tuple[str, int]]  # spelling: the name to show, and its listing
    listings: list[msgspec.Raw]
    resells: list[str]


class Contents(msgspec.Struct):
    version: str
    prompt_thresholds: tuple[int, ...]
    rules: Rules
    shelves: dict[str, msgspec.Raw]


class Catalogue:
    def __init__(self, encoded: bytes) -> None:
        self.contents = msgspec.msgpack.decode(encoded, type=Contents)
        self._shelves: dict[str, Shelf] = {}

    def shelf(self, provider: str) -> Shelf:
        if provider not in self._shelves:
            raw = self.contents.shelves.get(provider)
            shelf = msgspec.msgpack.decode(raw, type=Shelf) if raw else Shelf({}, [], [])
            self._shelves[provider] = shelf
        return self._shelves[provider]

    def find(self, provider: str, model: str) -> Listing | None:
        """By its id, else as a dated snapshot. A cloud falls back on the maker's list."""
        for spelling in (model.strip().lower(), names.cleaned(model), names.undated(model)):
            for seller in (provider, *self.shelf(provider).resells):
                shelf = self.shelf(seller)
                if found := shelf.index.get(index_key(spelling)):
                    steps = msgspec.msgpack.decode(shelf.listings[found[1]], type=list[Step])
                    return Listing(found[0], steps if seller == provider else _resold(steps))
        return None


def _resold(steps: list[Step]) -> list[Step]:
    """A cloud matches the maker's token rates, but has its own search tools and hours."""
    if any(step.hours for step in steps):
        return []
    return [
        msgspec.structs.replace(s, usd={u: r for u, r in s.usd.items() if "search" not in u})
        for s in steps
    ]


def index_key(spelling: str) -> str:
    return spelling.replace(".", "-")  # Azure's deployments write gpt-4.1 as gpt-4-1


def matches(name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def moment(text: str | None) -> date | None:
    return (datetime if "T" in text else date).fromisoformat(text) if text else None


@cache
def catalogue_digest() -> str:
    """Of all that list prices are made from. Importing genai-prices would take 0.1 s."""
    package = find_spec("genai_prices")
    assert package and package.origin
    files = [Path(package.origin).with_name("data.py"), *sorted(names.DATA.glob("*.toml"))]
    files += [*sorted(Path(__file__).parent.glob("*.py"))]
    files += [Path(__file__).parents[1] / "config" / "prices.py"]
    return xxhash.xxh3_64_hexdigest(b"".join(file.read_bytes() for file in files))


@cache
def load_catalogue() -> Catalogue:
    home = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111
    folder = home / "ccost"
    file = folder / f"prices-{catalogue_digest()}"
    with suppress(OSError):
        stored = file.read_bytes()
        if stored[:8] == xxhash.xxh3_64_digest(stored[8:]):
            return Catalogue(stored[8:])

    from ccost.rates.flatten import flatten

    encoded = msgspec.msgpack.encode(flatten())
    draft = file.with_suffix(f".{os.urandom(4).hex()}")
    with suppress(OSError):  # with no cache, each run is only slower
        if folder.is_absolute():  # else the user has no home
            folder.mkdir(parents=True, exist_ok=True)
            try:
                draft.write_bytes(xxhash.xxh3_64_digest(encoded) + encoded)
                draft.replace(file)
            finally:
                draft.unlink(missing_ok=True)
    return Catalogue(encoded)
