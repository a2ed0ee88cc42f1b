"""[[mappings]]: `--map` and `--set`, saved for the files whose path matches a pattern."""

from ccost.config.section import Section


class SavedMapping(Section, frozen=True):
    path: str
    map: dict[str, str] = {}  # noqa: RUF012 (msgspec copies it)
    set: dict[str, str] = {}  # noqa: RUF012
