"""Periods: runs of billing days, which each provider cuts in its own timezone."""

import re
from calendar import monthrange
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Self

from ccost.errors import CcostError

DAY = timedelta(days=1)
_FORMS = "2026-11, 2026-11-03, 2026-11-01..2026-11-15, yesterday, this-month, last-month or 7d"


@dataclass(frozen=True)
class Period:
    """Billing days from `first` to `last`, both included."""

    first: date
    last: date

    @classmethod
    def month_of(cls, day: date) -> Self:
        return cls(day.replace(day=1), day.replace(day=monthrange(day.year, day.month)[1]))

    def days(self) -> list[date]:
        return [self.first + DAY * n for n in range((self.last - self.first).days + 1)]

    def __contains__(self, day: date) -> bool:
        return self.first <= day <= self.last

    def __str__(self) -> str:
        if self == self.month_of(self.first):
            return f"{self.first:%Y-%m}"
        return str(self.first) if self.first == self.last else f"{self.first}..{self.last}"


def today() -> date:
    return datetime.now(UTC).date()


def parse_period(text: str | Period, now: date | None = None) -> Period:
    """Read a period as users write it. Relative ones count from `now`, today in UTC."""
    if isinstance(text, Period):
        return text
    start, dots, end = text.lower().partition("..")
    try:
        first = _span(start.strip(), now or today()).first
        last = _span((end if dots else start).strip(), now or today()).last
    except (ValueError, ArithmeticError):
        raise CcostError(f"{text!r} is not a period. Write it like {_FORMS}.") from None
    if first > last:
        raise CcostError(f"The period {text!r} ends before it starts. Put the earlier day first.")
    if first.year < 2000 or last.year > 2099:
        raise CcostError(f"The period {text!r} is out of range. Use the years 2000 to 2099.")
    return Period(first, last)


def parse_day(text: str | date, now: date | None = None) -> date:
    if isinstance(text, date):
        return text
    period = parse_period(text, now)
    if period.first != period.last:
        raise CcostError(f"{text!r} is more than one day. Write a day like 2026-11-03.")
    return period.first


def _span(text: str, now: date) -> Period:
    named = {
        "today": Period(now, now),
        "yesterday": Period(now - DAY, now - DAY),
        "this-month": Period.month_of(now),
        "last-month": Period.month_of(now.replace(day=1) - DAY),
    }
    if text in named:
        return named[text]
    if re.fullmatch(r"[1-9]\d*d", text):
        # Whole days only: today is still running.
        return Period(now - DAY * int(text[:-1]), now - DAY)
    if match := re.fullmatch(r"(\d{4})[-/](\d\d?)(?:[-/](\d\d?))?", text):
        day = date(int(match[1]), int(match[2]), int(match[3] or 1))
        return Period(day, day) if match[3] else Period.month_of(day)
    return _spelled_out(text)


def _spelled_out(text: str) -> Period:
    """`November 2026` or `3 Nov 2026`. Digits alone could put the day or the month first."""
    from dateutil.parser import parse

    if not (re.search("[a-z]{3}", text) and re.search(r"\b\d{4}\b", text)):
        raise ValueError(text)
    # What the text leaves out comes from the default, so two defaults show what it holds.
    one, other = (parse(text, default=datetime(2000, n, n), ignoretz=True).date() for n in (1, 3))
    if (one.year, one.month) != (other.year, other.month):
        raise ValueError(text)
    return Period(one, one) if one == other else Period.month_of(one)
