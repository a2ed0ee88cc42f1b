"""[check], [[budgets]] and [close]: when the check raises an alarm, and when a month is final."""

from decimal import Decimal
from typing import Annotated

from msgspec import Meta

from ccost.config.section import Section

Days = Annotated[int, Meta(ge=1, le=366)]
Percent = Annotated[int, Meta(ge=1, le=100)]
Growth = Annotated[int, Meta(ge=1, le=100_000)]
Name = Annotated[str, Meta(min_length=1)]


class Check(Section, frozen=True):
    lookback_days: Days = 35
    spend_spike_percent: Growth = 50  # above the step's usual spend for that weekday
    cache_drop_percent: Percent = 25  # of the usual share of prompt tokens read from the cache
    retry_spike_points: Percent = 5  # above the usual percentage of calls that are waste
    min_usd: Decimal = Decimal("0.25")
    stale_pulled_days: Days = 3
    stale_downloaded_days: Days = 35
    stale_log_days: Days | None = None  # None: a silence that is unusual for these logs
    ack_growth_percent: Growth = 50
    repeat_posts: bool = True

    def __post_init__(self) -> None:
        if not (self.min_usd.is_finite() and self.min_usd >= 0):
            raise ValueError("min_usd must be dollars, zero or more")


class MonthlyBudget(Section, frozen=True):
    monthly_usd: Decimal
    name: Name | None = None
    provider: Name | None = None
    model: Name | None = None
    account: Name | None = None
    journey: Name | None = None
    step: Name | None = None
    job: Name | None = None
    tenant: Name | None = None

    def __post_init__(self) -> None:
        if not (self.monthly_usd.is_finite() and Decimal("1e-9") <= self.monthly_usd < 10**12):
            raise ValueError("monthly_usd must be dollars above zero, such as 5000")

    def filters(self) -> dict[str, str | None]:
        return {key: getattr(self, key) for key in self.__struct_fields__[2:]}


class Close(Section, frozen=True):
    # Anthropic's figures can change for about 7 days after a month ends, and Azure's for 5.
    settle_days: Annotated[int, Meta(ge=0, le=366)] = 7
