"""[check] and [[budgets]]: when the nightly check raises an alarm."""

from ccost.config.section import Section


class Check(Section, frozen=True):
    pass


class MonthlyBudget(Section, frozen=True):
    pass
