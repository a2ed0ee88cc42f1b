"""[bills]: how to read providers' exports."""

from ccost.config.section import Section


class Bills(Section, frozen=True):
    pass
