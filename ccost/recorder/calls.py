"""One call's event: labelled when the call starts, written when it ends."""

import os
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from decimal import Decimal
from enum import Enum
from typing import Any, Literal, Unpack

from ccost.recorder import log
from ccost.recorder.scope import Event, Labels, checked, current_scope, inherit, take_next_context

# The only text in a usage block that decides a price.
_PRICED_WORDS = frozenset(
    {"type", "model", "speed", "inference_geo", "modality", "ttl"}
    | {"service_tier", "serviceTier", "traffic_type", "trafficType"}
)
_is_word = re.compile(r"[\w.:/@-]{1,200}").fullmatch
_is_embedding_model = re.compile("embed|voyage|rerank", re.IGNORECASE).search


class Call:
    def __init__(self, event: Event, labels: Event | None = None, embedding: bool = False) -> None:
        self.scope = current_scope()
        inherited = self.scope.labels if self.scope else {}
        if labels:
            inherited = inherit(inherited, labels)
        self.event = {"id": os.urandom(12).hex(), "ts": datetime.now(UTC), **event, **inherited}
        if embedding:
            self.event.pop("context", None)
        elif layers := take_next_context(
            event.get("operation_id") or self.event["id"], inherited.get("conversation_id")
        ):
            self.event["context"] = layers
        if labels and "context" in labels:
            self.event["context"] = labels["context"]

    def write(self, usage: object, tool_usage: object = None) -> None:
        event = {name: value for name, value in self.event.items() if value is not None}
        event["usage"] = None
        try:
            event["usage"] = counts_only(usage) or None
            if tool_usage:
                event["tool_usage"] = counts_only(tool_usage)
        except Exception:
            kind = type(usage).__name__
            log.count_failure(f"usage of type {kind} is unreadable: pass a dict or an SDK's block.")
        line = log.write(event)
        if self.scope:
            self.scope._keep(event, line)


def counts_only(block: Any) -> Event:
    """A usage block as plain data, without anything that could be a prompt or a response."""
    if block is None:
        return {}
    if type(block) is not dict and not isinstance(block, Mapping):
        block = block.model_dump() if hasattr(block, "model_dump") else vars(block)
    kept: Event = {}
    for name, value in block.items():
        if value is None or not name.isidentifier():
            continue
        if type(value) is int:
            kept[name] = value
        elif isinstance(value, str | Enum):
            word = str(value.value) if isinstance(value, Enum) else value
            if word.isdigit() or (name in _PRICED_WORDS and _is_word(word)):
                kept[name] = word
        elif isinstance(value, list | tuple):
            # A list of bare numbers could be a prompt's token ids.
            kept[name] = [counts_only(item) for item in value if _is_block(item)]
        elif _is_block(value):
            kept[name] = counts_only(value)
        elif isinstance(value, bool | float | Decimal):
            kept[name] = value
        elif hasattr(value, "__index__"):
            kept[name] = int(value)
    return kept


def _is_block(value: object) -> bool:
    return isinstance(value, dict | Mapping) or hasattr(value, "__dict__")


def record_usage(
    *,
    model: str,
    usage: object,
    provider: str | None = None,
    id: str | None = None,
    ts: datetime | None = None,
    status: Literal["ok", "error"] | None = None,
    operation_id: str | None = None,
    attempt: int | None = None,
    service_tier: str | None = None,
    region: str | None = None,
    tool_usage: object = None,
    **labels: Unpack[Labels],
) -> None:
    """Record a call that no instrumented client made, in the current scope.

    `usage` is the provider's own block, as an object or a dict, or None if it is unknown.
    """
    event: Event = {
        "provider": provider,
        "model": model,
        "status": status,
        "operation_id": operation_id,
        "attempt": attempt,
        "service_tier": service_tier,
        "region": region,
    }
    if id:
        event["id"] = id
    if ts:
        event["ts"] = ts.astimezone(UTC)
    Call(event, checked(labels), bool(_is_embedding_model(str(model)))).write(usage, tool_usage)
