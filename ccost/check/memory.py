"""Which findings are new, which are known, and which someone has acknowledged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import count

import msgspec
import xxhash

from ccost import words
from ccost.errors import CcostError
from ccost.findings import Finding
from ccost.ledger import Ledger, Row
from ccost.periods import DAY, Period

# More evidence can name a leak's step or a spike's model. It is the same fault.
_NOT_IDENTITY = {"unlogged": {"step"}, "overlogged": {"step"}, "spend_spike": {"provider", "model"}}
WEEK = 7 * DAY
_COLUMNS = {
    **dict.fromkeys(("finding_id", "identity", "kind", "provider", "model", "step"), "varchar"),
    **dict.fromkeys(("since", "last_day"), "date"),
    **dict.fromkeys(("reported_at", "posted_at"), "timestamp"),
    "usd": "decimal(38, 18)",
    "count": "bigint",
    "has_stopped": "boolean",
    "message": "varchar",
}


@dataclass(frozen=True, kw_only=True)
class Tracked(Finding):
    id: str
    state: str = "new"  # or known, acknowledged, or grown: past what was acknowledged
    reason: str | None = None  # of its acknowledgement
    has_stopped: bool  # a clean week has followed its last bad day
    was_posted: bool = False


def track(
    ledger: Ledger, findings: Sequence[Finding], window: Period, through: Mapping[str, date]
) -> list[Tracked]:
    """`through` has the last day that could be judged, for providers whose bills lag."""
    known = ledger.rows("check/known")
    taken = {row["finding_id"] for row in known}
    tracked = []
    for finding in findings:
        names = (f"{_identity(finding)}{finding.since}{n}".encode() for n in count())
        ids = (xxhash.xxh32_hexdigest(name)[:6] for name in names)
        taken.add(unused := next(id for id in ids if id not in taken))
        clean = through.get(finding.provider or "", window.last) - _last_day(finding, window)
        one = Tracked(**vars(finding), id=unused, has_stopped=clean >= WEEK)
        if same := [row for row in known if _is_same(finding, row, window)]:
            known.remove(row := min(same, key=lambda row: row["since"] != finding.since))
            one = _recognised(one, row, window)
        tracked.append(one)
    return tracked


def _identity(finding: Finding) -> str:
    ignored = _NOT_IDENTITY.get(finding.kind, ())
    names = [getattr(finding, key) for key in ("provider", "model", "step") if key not in ignored]
    more = [finding.details.get(key) for key in ("account", "job", "side", "budget")]
    return msgspec.json.encode([finding.kind, *names, *more]).decode()


def _last_day(finding: Finding, window: Period) -> date:
    last: date = finding.details.get("last_day") or window.last
    return min(last, window.last)


def _count(finding: Finding) -> int:
    return abs(int(finding.details.get("calls") or finding.details.get("tokens") or 0))


def _is_same(finding: Finding, row: Row, window: Period) -> bool:
    """Their days overlap, and the finding neither clearly started later nor has come back."""
    last = _last_day(finding, window)
    if row["identity"] != _identity(finding) or (row["has_stopped"] and last > row["last_day"]):
        return False
    if not (finding.since and row["since"]):
        return bool(row["last_day"] >= window.first)
    # `since` moves with the window's edge, and may skip a quiet week there.
    latest_start = min(row["last_day"], max(row["since"], window.first) + WEEK)
    return bool(finding.since <= latest_start and row["since"] <= last)


def _recognised(finding: Tracked, row: Row, window: Period) -> Tracked:
    state = "known" if row["reported_at"] else "new"
    if row["acknowledged_at"]:
        if finding.usd or row["up_to_usd"]:
            has_grown = abs(finding.usd or Decimal(0)) > (row["up_to_usd"] or 0)
        else:
            has_grown = _count(finding) > (row["up_to_count"] or 0)
        state = "grown" if has_grown else "acknowledged"
    # The window no longer reaches the first bad day, but an earlier check saw it.
    is_cut = finding.since and row["since"] and row["since"] < min(window.first, finding.since)
    return replace(
        finding,
        id=row["finding_id"],
        since=row["since"] if is_cut else finding.since,
        state=state,
        reason=row["reason"],
        was_posted=bool(row["posted_at"]),
    )


def remember(
    ledger: Ledger, findings: Sequence[Tracked], window: Period, posted: bool | None = None
) -> None:
    """Make findings known, unless `posted` is False: then a webhook failed, and nobody saw them."""
    now = datetime.now(UTC).replace(tzinfo=None)
    rows = [
        vars(finding)
        | {
            "finding_id": finding.id,
            "identity": _identity(finding),
            "last_day": _last_day(finding, window),
            "usd": None if finding.usd is None else f"{finding.usd:.12f}",
            "count": _count(finding) or None,
            "reported_at": None if posted is False else now,
            "posted_at": now if posted and finding.state != "acknowledged" else None,
        }
        for finding in findings
    ]
    ledger.stage("seen", _COLUMNS, rows)
    ledger.run("check/remember")


def acknowledgements(ledger: Ledger) -> list[Row]:
    keys = ("kind", "provider", "model", "step", "since", "usd", "message", "acknowledged_at")
    return [
        {"id": row["finding_id"]}
        | {k: row[k] for k in (*keys, "reason", "up_to_usd", "up_to_count")}
        for row in ledger.rows("check/known")
        if row["acknowledged_at"]
    ]


def acknowledge(
    ledger: Ledger, ids: Sequence[str], reason: str, up_to_usd: Decimal | None = None
) -> list[Row]:
    """Silence findings until they pass `up_to_usd`, by default half as much again as now."""
    if not reason.strip():
        raise CcostError('Say why, for whoever reads this later: add --reason "TEXT".')
    if up_to_usd is not None and not (up_to_usd.is_finite() and 0 < up_to_usd < 10**12):
        raise CcostError("--up-to must be dollars above zero, such as 500.")
    growth = 1 + Decimal(ledger.config.check.ack_growth_percent) / 100
    with ledger.transaction():
        for row in _named(ledger, ids):
            id, usd = row["finding_id"], abs(Decimal(row["usd"] or 0))
            if up_to_usd and not 0 < usd <= up_to_usd:
                has = f"is at {words.usd(usd)} already" if usd else "has no dollars"
                raise CcostError(f"Finding {id} {has}. Change --up-to, or leave it out.")
            most = None if usd or not row["count"] else int(row["count"] * growth)
            limit = round(up_to_usd or usd * growth, 12) if usd else None
            ledger.run("check/withdraw", id=id)
            ledger.run("check/unpost", id=id)
            ledger.run("check/acknowledge", id=id, reason=reason, up_to_usd=limit, up_to_count=most)
    return [row for row in acknowledgements(ledger) if row["id"] in ids]


def withdraw(ledger: Ledger, ids: Sequence[str]) -> None:
    with ledger.transaction():
        for row in _named(ledger, ids):
            if not row["acknowledged_at"]:
                raise CcostError(
                    f"Finding {row['finding_id']} is not acknowledged. See `ccost ack`."
                )
            ledger.run("check/withdraw", id=row["finding_id"])


def _named(ledger: Ledger, ids: Sequence[str]) -> list[Row]:
    known = {row["finding_id"]: row for row in ledger.rows("check/known")}
    if missing := [id for id in ids if id not in known]:
        raise CcostError(f"No finding has the id {missing[0]!r}. `ccost check` prints the ids.")
    return [known[id] for id in dict.fromkeys(ids)]
