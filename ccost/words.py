"""How one value is written for people, in tables and messages. Only this rounds for display."""

import re
from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal, localcontext
from typing import Any

UNKNOWN = "-"
HALF_CENT = Decimal("0.005")
# Control characters and direction overrides: with these, a name could drive the terminal.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def text(value: Any) -> str:
    if value is None:
        return UNKNOWN
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(value))


def count(value: int | None) -> str:
    return UNKNOWN if value is None else f"{value:,}"


def usd(value: Decimal | None, places: int = 2) -> str:
    """Dollars. An amount too small for `places` gets more of them, so that it is never $0.00."""
    if value is None:
        return UNKNOWN
    if value and value.adjusted() < -places:
        places = -value.adjusted()
    with localcontext(rounding=ROUND_HALF_UP):
        return f"{'-' if value < 0 else ''}${abs(value):,.{places}f}"


def unit_usd(value: Decimal | None) -> str:
    """Dollars per call or per case."""
    return usd(value, 4)


def exact_usd(value: Decimal) -> str:
    """A rate, with every digit that it has."""
    return usd(value, max(2, len(f"{value.normalize():f}".partition(".")[2])))


def signed_usd(value: Decimal | None) -> str:
    return ("+" if value and value > 0 else "") + usd(value)


def gap(value: Decimal | None) -> str:
    return "<$0.01" if value and abs(value) < HALF_CENT else signed_usd(value)


def percent(share: Decimal | float | None, places: int = 1) -> str:
    with localcontext(rounding=ROUND_HALF_UP):
        return UNKNOWN if share is None else f"{share:.{places}%}"


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
