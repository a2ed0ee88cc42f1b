"""A summary must keep the ids, amounts, dates and paths of what it replaces."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_NUMBER = r"\d+(?:[.,]\d+){0,6}"  # bounded, or a long row of figures would take quadratic time
_CURRENCY = r"(?:USD|EUR|GBP|BRL|JPY|CAD|AUD|CHF|INR)"
_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_FILE_TYPES = (
    "py|js|jsx|ts|tsx|go|rs|java|rb|c|h|cpp|sh|sql|json|jsonl|ya?ml|toml|ini|cfg|md|txt|log|csv"
    "|html|css|xml|pdf|xlsx|docx"
)
# The first that matches wins, so that a date inside a path is not also a date.
_PATTERNS = {
    "date": r"\d{4}-\d\d-\d\d(?:T[\d:.]*\dZ?)?(?![\d/]|[-_.][A-Za-z])"
    r"|(?:\d\d?/\d\d?/(?:\d\d){1,2}|\d{4}/\d\d/\d\d)(?![\w/])"
    rf"|(?:{_DAY} {_MONTH}|{_MONTH} {_DAY})(?:,? \d{{4}})?\b",
    "path": r"https?://[^\s<>\"'`)\]]*[\w/]|[A-Za-z]:\\[\w.\\-]*\w|(?:~|\.\.?)?/[\w.][\w./-]*\w"
    rf"|[\w.-]+/[\w./-]*\.[A-Za-z]\w*|[\w.-]+\.(?:{_FILE_TYPES})\b"
    r"|[a-z_][\w.-]*/[\w.-]+/[\w./-]*\w",
    "amount": rf"-?(?:(?:R|US)?[$€£¥₹]|{_CURRENCY}) ?{_NUMBER}[kKM]?"
    rf"|-?{_NUMBER} ?(?:[%€]|(?:{_CURRENCY}|dollars|euros|reais)\b)",
    "id": r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+|#\d+\b|\d{1,3}(?:\.\d{1,3}){3}\b|\d{4,}(?![\w-]|[.,]\d)"
    r"|\d+(?:-\d+){2,}(?![\w-])"
    r"|(?!\d+(?:st|nd|rd|th|ms|min|[KMG]B|[a-z])\b)"  # 3rd and 250ms are not ids
    r"(?=[\w-]*\d)(?=[\w-]*[A-Za-z])\w[\w-]+\w",
}
_FACT = re.compile(
    r"(?:(?<![\w./\\+-])|(?=[$€£#]))(?:"
    + "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _PATTERNS.items())
    + ")"
)


class Fact(NamedTuple):
    kind: str  # id, amount, date or path
    text: str


def lost_facts(original: str | Iterable[str], summary: str) -> list[Fact]:
    """The facts of `original` that `summary` lacks, each once, in order. Empty means accept it."""
    text = original if isinstance(original, str) else "\n".join(original)
    kept = {_essence(fact) for fact in _facts(summary)}
    kept.update(re.findall(r"(?<![\w.,$-])\d+(?![\w-]|[.,]\d)", summary))  # 42 keeps #42
    found: dict[str, Fact] = {}
    for fact in _facts(text):
        found.setdefault(_essence(fact), fact)
    return [fact for essence, fact in found.items() if essence not in kept]


def _facts(text: str) -> list[Fact]:
    return [Fact(str(match.lastgroup), match[0]) for match in _FACT.finditer(text)]


def _essence(fact: Fact) -> str:
    """$1,240.00 is $1240, #8842 is 8842, and an instant is its day."""
    if fact.kind == "amount":
        return re.sub(r" |,(?=\d{3}\b)|[.,]00\b", "", fact.text)
    return fact.text.partition("T")[0] if fact.kind == "date" else fact.text.removeprefix("#")
