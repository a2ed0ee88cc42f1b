"""[report]: what counts as resolved, and what a human costs."""

from ccost.config.section import Section


class Report(Section, frozen=True):
    resolved_outcomes: tuple[str, ...] = ()  # besides `resolved`
