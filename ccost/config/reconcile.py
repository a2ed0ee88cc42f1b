"""[reconcile]: how large a gap is drift."""

from decimal import Decimal

from ccost.config.section import Section

_HIGHEST = {
    "tolerance_percent": 100,
    "tolerance_usd": 10**9,
    "unattributed_percent": 100,
    "in_flight_minutes": 360,
}


class Reconcile(Section, frozen=True):
    tolerance_percent: Decimal = Decimal(1)
    tolerance_usd: Decimal = Decimal("0.05")
    unattributed_percent: Decimal = Decimal(1)
    in_flight_minutes: int = 10

    def __post_init__(self) -> None:
        for key, highest in _HIGHEST.items():
            value = Decimal(getattr(self, key))
            if not (value.is_finite() and 0 <= value <= highest):
                raise ValueError(f"`{key}` is {value}. Give a number from 0 to {highest:,}.")

    def is_drift(self, usd: Decimal, bill: Decimal) -> bool:
        return abs(usd) > max(self.tolerance_usd, abs(bill) * self.tolerance_percent / 100)
