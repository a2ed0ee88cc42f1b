"""Logs and bills that stopped arriving."""

from datetime import date
from itertools import pairwise

from ccost import words
from ccost.config.check import Check
from ccost.findings import Finding
from ccost.ledger import Ledger, Row
from ccost.periods import DAY, Period

MISSED_CALLS = 20  # so many that they cannot be absent by chance


def stale_findings(ledger: Ledger, as_of: date) -> list[Finding]:
    """Needs `daily`."""
    limits = ledger.config.check
    feeds = ledger.rows("check/arrivals", as_of=as_of)
    newest = max((feed["last_day"] for feed in feeds), default=as_of)
    # A provider with no logs or bills for a whole window, while others had some, is retired.
    in_use = {f["provider"] for f in feeds if (newest - f["last_day"]).days <= limits.lookback_days}
    return [
        _finding(feed, as_of)
        for feed in feeds
        if feed["provider"] in in_use and _is_stale(feed, as_of, limits)
    ]


def _is_stale(feed: Row, as_of: date, limits: Check) -> bool:
    silence: int = (as_of - feed["last_day"]).days
    if feed["side"] == "bills":
        is_pulled = feed["is_pulled"]
        return silence > (limits.stale_pulled_days if is_pulled else limits.stale_downloaded_days)
    if limits.stale_log_days:
        return silence >= limits.stale_log_days
    calls = {row["day"]: row["calls"] for row in feed["recent"]}
    # One earlier outage must not excuse the next, so a long history forgets its longest pause.
    pauses = sorted((b - a).days - 1 for a, b in pairwise(sorted(calls))) or [0]
    pause = pauses[-2] if len(pauses) >= 21 else pauses[-1]
    missed = sum(
        min((calls.get(past, 0) for past in _weeks_before(day) if past >= min(calls)), default=0)
        for day in Period(feed["last_day"] + DAY, as_of).days()[:7]
    )
    patience = max(4 * (pause + 1), 14 - len(calls))
    return silence > pause and (missed >= MISSED_CALLS or silence >= patience)


def _weeks_before(day: date) -> list[date]:
    return [day - 7 * DAY * weeks for weeks in (1, 2, 3)]


def _finding(feed: Row, as_of: date) -> Finding:
    provider, side, account, last = (feed[k] for k in ("provider", "side", "account", "last_day"))
    if side == "logs":
        advice = "Check that the app still logs, and that the job which runs `ccost ingest` works."
    elif feed["is_pulled"]:
        advice = "Check the job that runs `ccost pull`, and its key."
    else:
        advice = "Download a newer export, and load it with `ccost ingest`."
    silence = (as_of - last).days
    return Finding(
        kind="stale",
        provider=provider,
        since=last + DAY,
        message=f"The {provider} {side}{f' of account `{account}`' if account else ''} end on "
        f"{last}, {words.plural(silence, 'day')} before {as_of}. {advice}",
        details={"side": side, "account": account, "silent_days": silence},
    )
