"""The log formats. An adapter recognises a line; its query in sql/logs renames the fields."""

from collections.abc import Callable
from typing import Any, NamedTuple

Line = dict[str, Any]


class Adapter(NamedTuple):
    format: str
    recognises: Callable[[Line], bool]
    is_trace: bool = False  # its query gives spans, of which only the leaves are calls
    has_snapshots: bool = False  # it logs a response several times, as its output grows
    needs: tuple[str, ...] = ()  # fields that such a line lacks, and a mapping must give

    @property
    def query(self) -> str:
        return f"logs/{self.format.replace('-', '_')}"


def _any(line: Line, *keys: str) -> bool:
    return any(key in line for key in keys)


def _is_event(line: Line) -> bool:
    if "outcome" in line and "model" not in line:
        return _any(line, "conversation_id", "conversationId")
    has_usage = "usage" in line or line.get("status") == "error"
    return has_usage and "model" in line and _any(line, "ts", "timestamp")


def _is_response(line: Line) -> bool:
    if "custom_id" in line:
        return _any(line, "response", "result")
    return _any(line, "usageMetadata", "usage_metadata") or (
        "usage" in line and _any(line, "object", "choices", "stop_reason", "stopReason")
    )


def _is_timed_response(line: Line) -> bool:
    times = ("ts", "timestamp", "created", "created_at", "createTime", "create_time", "response")
    return _is_response(line) and _any(line, *times)


def _is_claude_code(line: Line) -> bool:
    if "type" not in line:
        return False
    is_sdk = "session_id" in line and _any(line, "subtype", "parent_tool_use_id")
    return (
        is_sdk
        or _any(line, "leafUuid", "parentUuid")
        or (_any(line, "sessionId", "snapshot") and not _any(line, "usage", "model"))
    )


def _is_litellm(line: Line) -> bool:
    return "startTime" in line and _any(line, "call_type", "custom_llm_provider", "model_group")


def _is_langfuse(line: Line) -> bool:
    if isinstance(page := line.get("data"), list) and page and isinstance(page[0], dict):
        return _is_langfuse(page[0])
    return (
        _any(line, "observations", "bookmarked")
        or (_any(line, "traceId", "trace_id") and _any(line, "usageDetails", "usage_details"))
        or ("traceId" in line and "parentObservationId" in line)
    )


EVENTS = Adapter("events", _is_event)
# The first that recognises a line reads the file.
ADAPTERS = (
    Adapter("otel", lambda line: _any(line, "resourceSpans", "batches"), is_trace=True),
    Adapter("langfuse", _is_langfuse, is_trace=True),
    Adapter("litellm", _is_litellm),
    Adapter("bedrock", lambda line: line.get("schemaType") == "ModelInvocationLog"),
    Adapter("claude-code", _is_claude_code, has_snapshots=True),
    Adapter("responses", _is_timed_response),
    EVENTS,
    Adapter("responses", _is_response, needs=("ts",)),
)
