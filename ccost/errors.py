"""The one exception that users are meant to see."""

from collections.abc import Iterable


class CcostError(Exception):
    """A fault in the input or the set-up. The message gives the cause and the next step."""


def unknown(kind: str, name: str, choices: Iterable[str]) -> str:
    """Words for a name that is not among `choices`, with the nearest one."""
    from difflib import get_close_matches

    choices = list(choices)
    nearest = get_close_matches(name, choices, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return f"unknown {kind} {name!r}.{hint} Use one of: {', '.join(choices)}."
