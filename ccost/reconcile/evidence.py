"""What the logs and the bills say, read once and split by provider."""

from bisect import bisect_left
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property
from itertools import accumulate
from zoneinfo import ZoneInfo

from ccost.ledger import Ledger, Row
from ccost.periods import DAY, Period
from ccost.rates.terms import Meter, Rate
from ccost.usage.rates import midnight

# Days before the period that show what is normal. The day after it shows what was in flight.
_CONTEXT = 14 * DAY


@dataclass
class Evidence:
    """One provider's logs and bills, or one account's where both name it."""

    ledger: Ledger
    provider: str
    account: str | None
    period: Period
    window: Period
    zone: ZoneInfo
    extents: list[Row]
    coverage: list[Row]
    lines: list[Row]
    logged: list[Row]
    steps: list[Row]
    _rates: dict[Meter, list[Rate]] = field(default_factory=dict, init=False)

    @cached_property
    def log_ends(self) -> list[datetime]:
        """The first and the last call, on the billing clock. Empty with no logs."""
        times = sorted(row[end] for row in self.extents for end in ("first_ts", "last_ts"))
        return [ts.replace(tzinfo=UTC).astimezone(self.zone) for ts in times[:1] + times[-1:]]

    def has_logs(self, span: Period) -> bool:
        ends = self.log_ends
        return bool(ends) and ends[0].date() <= span.last and span.first <= ends[1].date()

    def recut(self, zone: ZoneInfo) -> None:
        """From now on, see the logs in the days of another timezone."""
        self.zone = zone
        vars(self).pop("log_ends", None)
        rows = _read_logs(self.ledger, {self.provider: zone}, self.window)
        self.logged = _of(rows, self.provider, self.account)

    def rates(self, meter: Meter, span: Period) -> list[Rate]:
        if meter not in self._rates:
            self._rates[meter] = self.ledger.prices.rates(meter, *_instants(self.window))
        zone = self.ledger.prices.timezone(self.provider)
        start, end = midnight(span.first, zone), midnight(span.last + DAY, zone)
        return [rate for rate in self._rates[meter] if rate.start < end and start < rate.end]

    def between(self, model: str | None, measure: str, start: float, end: float) -> float:
        """The calls, tokens or usd logged in the quarter hours that start in `start..end`."""
        return sum(
            row[measure][bisect_left(row["slot"], end)]
            - row[measure][bisect_left(row["slot"], start)]
            for row in self._running
            if model in (None, row["model"])
        )

    @cached_property
    def _running(self) -> list[Row]:
        start, end = _instants(self.window)
        owner = {"provider": self.provider, "account": self.account}
        rows = self.ledger.rows("reconcile/running", **owner, start=start, end=end)
        sums = ("calls", "tokens", "usd")
        return [row | {key: [0, *accumulate(row[key])] for key in sums} for row in rows]

    @cached_property
    def conversations(self) -> dict[date, int]:
        first, after = self.window.first, self.window.last + DAY
        start, end = midnight(first, self.zone), midnight(after, self.zone)
        found = self.ledger.run("reconcile/conversations", first=first, start=start, end=end)
        return dict(found.fetchall())


def epoch(day: date, zone: ZoneInfo, at: time = time.min) -> float:
    return datetime.combine(day, at, zone).timestamp()


def gather(
    ledger: Ledger, period: Period, extents: list[Row], coverage: list[Row]
) -> list[Evidence]:
    window = Period(period.first - _CONTEXT, period.last + DAY)
    coverage = [row for row in coverage if row["day"] in window]
    lines = ledger.rows("reconcile/lines", first=window.first, last=window.last)
    known = [row[end].date() for row in extents for end in ("first_ts", "last_ts")]
    known += [row[end] for row in lines for end in ("first_day", "last_day")]
    known += [row["day"] for row in coverage]
    if known:  # a period of decades needs no more days than the data has
        window = Period(max(window.first, min(known) - DAY), min(window.last, max(known) + DAY))
    providers = sorted({row["provider"] for row in (*extents, *coverage, *lines)})
    zones = {provider: ledger.prices.timezone(provider) for provider in providers}
    logged = _read_logs(ledger, zones, window)
    steps = ledger.rows("reconcile/steps")
    tables = {"extents": extents, "coverage": coverage, "lines": lines, "logged": logged}
    return [
        Evidence(
            ledger,
            provider,
            account,
            period,
            window,
            zones[provider],
            steps=_of(steps, provider, account),
            **{name: _of(rows, provider, account) for name, rows in tables.items()},
        )
        for provider in providers
        for account in _accounts(_of(steps, provider), _of(coverage + lines, provider))
    ]


def _accounts(logged: list[Row], billed: list[Row]) -> list[str | None]:
    """Accounts are summed, unless both sides name all of theirs, and alike."""
    ours, theirs = ({row["account"] for row in rows} for rows in (logged, billed))
    return sorted(ours | theirs) if ours & theirs and None not in ours | theirs else [None]


def _of(rows: list[Row], provider: str, account: str | None = None) -> list[Row]:
    return [r for r in rows if r["provider"] == provider and account in (None, r["account"])]


def _instants(window: Period) -> tuple[datetime, datetime]:
    """Wide enough for the window's days in any timezone."""
    first, after = window.first - DAY, window.last + 2 * DAY
    return datetime.combine(first, time()), datetime.combine(after, time())


def _read_logs(ledger: Ledger, zones: dict[str, ZoneInfo], window: Period) -> list[Row]:
    ledger.stage(
        "reconcile_days",
        {"provider": "varchar", "day": "date", "starts_at": "timestamp", "ends_at": "timestamp"},
        [
            {"provider": provider, "day": day}
            | {"starts_at": midnight(day, zone), "ends_at": midnight(day + DAY, zone)}
            for provider, zone in zones.items()
            for day in Period(window.first - DAY, window.last + DAY).days()
        ],
    )
    start, end = _instants(window)
    in_flight = timedelta(minutes=ledger.config.reconcile.in_flight_minutes)
    ledger.run("reconcile/usage", start=start, end=end, in_flight=in_flight)
    return ledger.rows("reconcile/logged")
