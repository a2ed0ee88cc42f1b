"""Dates as people and spreadsheets write them, as naive UTC."""

import re
import warnings
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from dateutil.parser import UnknownTimezoneWarning, parse

_DAY_AND_MONTH = re.compile(r"([0-9]{1,2})[-/.]([0-9]{1,2})[-/.]([0-9]{4}|[0-9]{2})(?![0-9])(.*)")
_EXCEL_EPOCH = datetime(1899, 12, 30)
# Nov-26 is how Excel shows a month.
_MONTH_FORMS = ("%Y-%m", "%Y/%m", "%m/%Y", "%m.%Y", "%m-%Y", "%b %Y", "%B %Y", "%b-%Y", "%b-%y")


def month(text: str) -> datetime | None:
    """The start of a month that is written without a day."""
    text = re.sub(r"^(20\d\d)(\d\d)$", r"\1-\2", text)
    for form in _MONTH_FORMS:
        with suppress(ValueError):
            return _in_range(datetime.strptime(text, form))
    return None


def orders(text: str) -> set[str]:
    """Which of dmy and mdy a date needs: both if it reads in two ways, none if it needs neither."""
    match = _DAY_AND_MONTH.fullmatch(text)
    if not match or int(match[1]) == int(match[2]):
        return set()
    return {order for order in ("dmy", "mdy") if instant(text, order)}


def instant(text: str, order: str) -> datetime | None:
    try:
        value = _parse(text, order)
        return _in_range(value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value)
    except (ValueError, ArithmeticError, UnknownTimezoneWarning):
        return None


def _in_range(value: datetime) -> datetime | None:
    return value if 2000 <= value.year <= 2099 else None


def _parse(text: str, order: str) -> datetime:
    if re.fullmatch(r"\d{5}(\.\d+)?", text):
        return _EXCEL_EPOCH + timedelta(seconds=round(float(text) * 86400))
    if re.fullmatch(r"(\d{10}|\d{13})(\.\d+)?", text):
        seconds = float(text) / (1000 if float(text) > 1e11 else 1)
        return datetime(1970, 1, 1) + timedelta(seconds=seconds)
    if match := _DAY_AND_MONTH.fullmatch(text):
        day, number = (match[1], match[2]) if order == "dmy" else (match[2], match[1])
        year = match[3] if len(match[3]) == 4 else f"20{match[3]}"
        text = f"{year}-{number:0>2}-{day:0>2}{match[4]}"
    # dateutil would quietly swap an impossible month with the day.
    if (match := re.match(r"\d{4}[-/.](\d+)", text)) and int(match[1]) > 12:
        raise ValueError(text)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    # dateutil follows POSIX, where GMT+3 lies west of Greenwich.
    text = re.sub(r"(?:UTC|GMT)(?=[-+]\d)", "", text)
    with warnings.catch_warnings(action="error", category=UnknownTimezoneWarning):
        # What the text leaves out comes from the default, so two defaults show what it holds.
        one, other = (parse(text, default=datetime(2000 + n, n, n)) for n in (1, 3))
    if one != other:
        raise ValueError(text)
    return one
