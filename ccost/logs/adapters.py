"""The log formats. An adapter recognises a line; its query in sql/logs renames the fields."""

from collections.abc import Callable
from typing import Any, NamedTuple


class Adapter(NamedTuple):
    format: str
    recognises: Callable[[dict[str, Any]], bool]
    # Its lines refer to each other, so a file that has grown is read again from the top.
    is_trace: bool = False

    @property
    def query(self) -> str:
        return f"logs/{self.format.replace('-', '_')}"


def _is_event(line: dict[str, Any]) -> bool:
    if "outcome" in line and line.keys() & {"conversation_id", "conversationId"}:
        return True
    has_usage = "usage" in line or line.get("status") == "error"
    return has_usage and "model" in line and bool(line.keys() & {"ts", "timestamp"})


EVENTS = Adapter("events", _is_event)
# The first that recognises a line reads the file.
ADAPTERS = (EVENTS,)
