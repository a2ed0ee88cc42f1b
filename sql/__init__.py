"""Every query, as a .sql file whose first comment gives its grain."""

from functools import cache
from pathlib import Path

ROOT = Path(__file__).parent


@cache
def text(name: str) -> str:
    """The query in `<name>.sql`, such as `usage/priced`."""
    return (ROOT / f"{name}.sql").read_text(encoding="utf-8")


def literal(value: str) -> str:
    """Quote text for the few places where DuckDB takes no bound value."""
    return "'" + value.replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
