"""Budgets from a file of their own, or from ccost.toml."""

import tomllib
from pathlib import Path

from ccost.config import convert, load_config
from ccost.config.context import Budget, ContextBudgets
from ccost.errors import CcostError


def read_budgets(path: str | Path) -> ContextBudgets:
    """The `context_budget` of a YAML, JSON or TOML file, which may also be the whole file."""
    import yaml

    file = Path(path)
    parse = tomllib.loads if file.suffix == ".toml" else yaml.safe_load
    try:
        data = parse(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise CcostError(f"{file}: {error.strerror}. Check the budget's path.") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        problem = " ".join(str(error).replace('in "<unicode string>",', "at").split())
        raise CcostError(f"{file}: {problem}. Fix the file: it must be YAML or TOML.") from None
    data = data.get("context_budget", data) if isinstance(data, dict) else None
    if not isinstance(data, dict):
        raise CcostError(f"{file} holds no budget. Give it a context_budget with max_input_tokens.")
    return convert(data, ContextBudgets, str(file))


def load_budget(
    path: str | Path | None = None, *, journey: str | None = None, step: str | None = None
) -> Budget:
    """The budget for a journey and step, from `path`, else from CCOST_CONFIG or ccost.toml."""
    budgets = read_budgets(path) if path else load_config().context_budget
    if budget := budgets and budgets.for_call(journey, step):
        return budget
    raise CcostError(
        f"{path or 'The config'} has no budget for journey {journey!r} and step {step!r}. "
        "Add max_input_tokens to its context_budget."
    )
