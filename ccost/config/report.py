"""[report]: what counts as resolved, and what a human costs."""

from decimal import Decimal

from ccost.config.section import Section

_HIGHEST_COST = 1_000_000


class Report(Section, frozen=True):
    resolved_outcomes: tuple[str, ...] = ()  # besides `resolved`
    human_cost_usd: Decimal | None = None  # of one case, in any journey not named below
    human_cost_usd_by_journey: dict[str, Decimal] = {}  # noqa: RUF012 (msgspec copies it)
    min_cases: int = 30  # a row with fewer is marked

    def __post_init__(self) -> None:
        for key, cost in [
            ("human_cost_usd", self.human_cost_usd),
            *self.human_cost_usd_by_journey.items(),
        ]:
            if cost is not None and not (cost.is_finite() and 0 < cost <= _HIGHEST_COST):
                raise ValueError(
                    f"`{key}` is {cost}. Give the dollars that one case costs a human, above 0 "
                    f"and up to {_HIGHEST_COST:,}."
                )
        if not 0 <= self.min_cases < 2**63:
            raise ValueError(f"`min_cases` is {self.min_cases}. Give a count, such as 30.")

    @property
    def has_human_cost(self) -> bool:
        return bool(self.human_cost_usd or self.human_cost_usd_by_journey)
