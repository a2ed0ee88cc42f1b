"""[reconcile]: how large a gap is drift."""

from ccost.config.section import Section


class Reconcile(Section, frozen=True):
    pass
