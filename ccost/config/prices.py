"""[providers], [[prices]] and [[discounts]]: what a call costs."""

from ccost.config.section import Section


class Pricing(Section, frozen=True):
    pass
