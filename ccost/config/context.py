"""[context_budget]: limits on what fills the window."""

from ccost.config.section import Section


class ContextBudgets(Section, frozen=True):
    pass
