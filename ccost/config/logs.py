"""[[mappings]]: `--map` and `--set`, saved for the files whose path matches a pattern."""

from collections.abc import Iterable

from ccost.config.section import Section
from ccost.errors import unknown

JSON_FIELDS = ("usage", "tool_usage", "tags", "context")
FIELDS = (
    *("id", "ts", "provider", "model", "service_tier", "region", "account", "conversation_id"),
    *("turn", "journey", "step", "job", "tenant", "channel", "operation_id", "attempt", "status"),
    *("outcome", *JSON_FIELDS),
)


def check_fields(names: Iterable[str]) -> None:
    for name in names:
        if name.endswith("_tokens") and "." not in name:
            raise ValueError(f"a count is a part of usage: write usage.{name}")
        if name not in FIELDS and name.partition(".")[0] not in JSON_FIELDS:
            raise ValueError(unknown("field", name, FIELDS))


class SavedMapping(Section, frozen=True):
    path: str
    map: dict[str, str] = {}  # noqa: RUF012 (msgspec copies it)
    set: dict[str, str] = {}  # noqa: RUF012

    def __post_init__(self) -> None:
        check_fields({**self.map, **self.set})
