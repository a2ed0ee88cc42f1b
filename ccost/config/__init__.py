"""ccost.toml, checked whole by every command so that a typo never passes for a default."""

import os
import re
import tomllib
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ccost.config.bills import Bills
from ccost.config.check import Check, Close, MonthlyBudget
from ccost.config.context import ContextBudgets
from ccost.config.logs import SavedMapping
from ccost.config.prices import Pricing
from ccost.config.reconcile import Reconcile
from ccost.config.report import Report
from ccost.errors import CcostError, unknown

T = TypeVar("T")


class Config(Pricing, frozen=True):
    mappings: tuple[SavedMapping, ...] = ()
    bills: Bills = Bills()
    reconcile: Reconcile = Reconcile()
    check: Check = Check()
    budgets: tuple[MonthlyBudget, ...] = ()
    close: Close = Close()
    report: Report = Report()
    context_budget: ContextBudgets | None = None


def load_config(path: str | Path | None = None) -> Config:
    """The file at `path` or CCOST_CONFIG, else ccost.toml if there is one, else the defaults."""
    named = path or os.environ.get("CCOST_CONFIG")
    file = Path(named or "ccost.toml")
    if not named and not file.exists():
        return Config()
    try:
        data = tomllib.loads(file.read_text(encoding="utf-8-sig"), parse_float=Decimal)
    except OSError as error:
        raise CcostError(f"{file}: {error.strerror}. Check --config and CCOST_CONFIG.") from None
    except (ValueError, ArithmeticError, RecursionError) as error:
        raise CcostError(f"{file}: {error}. Fix the file: it must be TOML, in UTF-8.") from None
    return convert(data, Config, str(file))


def convert(data: Any, kind: type[T], origin: str) -> T:
    """Check parsed settings against `kind`. An error names the key and what it takes."""
    try:
        return msgspec.convert(data, kind)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$")
    place = place.strip(".`")
    if match := re.fullmatch("Object contains unknown field `(.*)`", problem, re.DOTALL):
        problem = unknown("key", match[1], _keys_at(kind, place))
    problem = problem.replace("Object missing required field", "add the missing key")
    raise CcostError(": ".join(filter(None, [origin, place, problem])))


def _keys_at(kind: type, place: str) -> list[str]:
    """The keys of the table at a path such as `prices[0]`."""

    def fields(node: Any) -> dict[str, Any]:
        while not isinstance(node, msgspec.inspect.StructType):
            inner = getattr(node, "item_type", None) or getattr(node, "value_type", None)
            node = inner or next(t for t in node.types if t != msgspec.inspect.NoneType())
        return {field.encode_name: field.type for field in node.fields}

    table = fields(msgspec.inspect.type_info(kind))
    for key in re.findall(r"\w+", re.sub(r"\[.*?\]", "", place)):
        table = fields(table[key])
    return list(table)
