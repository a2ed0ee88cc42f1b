"""What a report can be split and filtered by, and the SQL for each."""

import re
from collections.abc import Iterable, Mapping, Sequence

from ccost.errors import CcostError, unknown
from ccost.ledger import Ledger
from ccost.periods import parse_day, parse_period
from ccost.sql import literal

Filters = dict[str, list[str | None]]
Where = Mapping[str, str | Sequence[str | None] | None] | Sequence[str] | str

TIME = {
    "day": "day",
    "week": "date_trunc('week', day)::date",
    "month": "strftime(day, '%Y-%m')",
}
MODEL = ("model", "provider", "service_tier")
_IN_ROLLUP = {*TIME, *MODEL, "journey", "step", "scope", "job", "account"}
_IN_CASES = {*TIME, "journey", "conversation", "outcome", "scope", "job"}
_NAMES = (
    *("journey", "step", "model", "provider", "tenant", "channel", "conversation", "outcome"),
    *("scope", "job", "account", "service_tier", *TIME),
)
_EXPRESSIONS = TIME | {
    "conversation": "conversation_id",
    "outcome": "case_outcome",
    "service_tier": "coalesce(service_tier, 'standard')",
}
_SCOPES = ("conversation", "job", "unattributed")


def read_dimensions(by: str | Sequence[str]) -> tuple[str, ...]:
    names = [name.strip() for name in (by.split(",") if isinstance(by, str) else by)]
    for name in names:
        if name not in _NAMES and not (name.startswith("tag:") and name != "tag:"):
            raise CcostError(unknown("dimension", name, [*_NAMES, "tag:NAME"]))
        _check_text(name)
    if not names:
        raise CcostError("A report needs a dimension, such as journey. Its `total` has the whole.")
    return tuple(dict.fromkeys(names))


def read_filters(where: Where | None) -> Filters:
    """From `DIM=VALUE` texts or a mapping. No value means that the dimension is null."""
    pairs: list[tuple[str, str | None]] = []
    if isinstance(where, Mapping):
        for name, given in where.items():
            values = [given] if given is None or isinstance(given, str) else given
            pairs += [(name, value) for value in values]
    else:
        for text in [where] if isinstance(where, str) else where or ():
            name, equals, written = text.partition("=")
            if not equals:
                raise CcostError(f"{text!r} is not a filter. Write it like journey=refund.")
            pairs.append((name, written))
    filters: Filters = {}
    for name, value in pairs:
        _check_text(value or "")
        filters.setdefault(read_dimensions([name])[0], []).append(value or None)
    return filters


def _check_text(text: str) -> None:
    if re.search("[\0\ud800-\udfff]", text):
        raise CcostError(f"{text!r} is not text in UTF-8. Check the terminal's encoding.")


def needs_calls(names: Iterable[str]) -> bool:
    """Whether the rollup of usage lacks one of these."""
    return not _IN_ROLLUP.issuperset(names)


def splits_cases(names: Iterable[str]) -> bool:
    """Whether one case can have calls in several rows."""
    return not _IN_CASES.issuperset(names)


def expression(name: str) -> str:
    if name.startswith("tag:"):
        pointer = "/" + name.removeprefix("tag:").replace("~", "~0").replace("/", "~1")
        return f"(tags ->> {literal(pointer)})"
    return _EXPRESSIONS.get(name, name)


def key(by: Sequence[str]) -> str:
    """A row's identity: a struct of d0, d1..., and the scope where one of them is null."""
    fields = "".join(f"d{n} := {expression(name)}, " for n, name in enumerate(by))
    is_unnamed = " or ".join(f"{expression(name)} is null" for name in by) or "false"
    return f"struct_pack({fields}scope := if({is_unnamed}, scope, null))"


def condition(ledger: Ledger, filters: Filters) -> str:
    """Values of one dimension are alternatives; different dimensions must all match."""
    tests = [
        " or ".join(_matches(ledger, name, value) for value in values)
        for name, values in filters.items()
    ]
    return " and ".join(f"({test})" for test in tests) or "true"


def _matches(ledger: Ledger, name: str, value: str | None) -> str:
    if value is None:
        return f"{expression(name)} is null"
    if name == "week":
        return f"date_trunc('week', day) = date_trunc('week', date '{parse_day(value)}')"
    if name in TIME:
        period = parse_period(value)
        return f"day between '{period.first}' and '{period.last}'"
    if name == "scope" and value not in _SCOPES:
        raise CcostError(unknown("scope", value, _SCOPES))
    spellings = [value.lower() if name == "outcome" else value]
    if name == "model":
        spellings.append(ledger.prices.identify(None, value).name)
    elif name == "provider":
        spellings.append(ledger.prices.identify(value, None).provider)
    return f"{expression(name)} in ({', '.join(map(literal, spellings))})"
