"""Read the usage out of a reply's bytes: whole JSON, server-sent events or Bedrock's frames."""

import json
import os
import re
from binascii import a2b_base64
from typing import Any, TypedDict

import msgspec

from ccost.recorder import log
from ccost.recorder.calls import Call
from ccost.recorder.scope import Event

# Most of a stream is text, which is not worth parsing.
_matters = re.compile(rb'"usage":\s*\{|"error"|"message_stop"|"response\.failed"').search
_without_null_usage = re.compile(rb',\s*"usage":\s*null').sub
_RESPONSE_ENDS = ("response.completed", "response.incomplete", "response.failed")


class _Body(TypedDict, total=False):
    id: Any
    model: Any
    service_tier: Any
    error: Any
    status: Any
    usage: Any
    tool_usage: Any


_decode: Any = msgspec.json.Decoder(_Body).decode


def _fields(body: bytes) -> Any:
    """What `Reply.read` needs. The rest, such as an embedding's vectors, is skipped unbuilt."""
    try:
        return _decode(body)
    except msgspec.DecodeError:
        return json.loads(body)  # the SDKs also accept a logprob of -Infinity


class Reply:
    """One attempt at a call. Its event is written exactly once, however the attempt ends."""

    hide_usage = False  # we asked for it, and the app did not

    def __init__(self, call: Call) -> None:
        self.call = call
        self.usage: Event | None = None
        self.tool_usage: object = None
        self.final = False  # the usage will not grow
        self.identified = False
        self.pending: list[bytes] = []
        self.unwritten = {os.getpid(): True}  # a forked child must not write its parent's calls

    def feed(self, chunk: bytes) -> bytes:
        """Take the body's next bytes, and return those that the app should see."""
        self.pending.append(chunk)
        return chunk

    def flush(self) -> bytes:
        """Take the end of the body."""
        try:
            self.read(_fields(b"".join(self.pending)))
            self.final = True
        except (ValueError, AttributeError):
            self.call.event["status"] = "error"
        return b""

    def read(self, body: Event) -> None:
        event = self.call.event
        if body.get("id"):
            event["id"], self.identified = body["id"], True
        # Bedrock prices the id that was asked for (us., global.), which its reply leaves out.
        if body.get("model") and event["provider"] != "aws":
            event["model"] = body["model"]
        if body.get("service_tier"):
            event["service_tier"] = body["service_tier"]
        if body.get("error") or body.get("status") == "failed":
            event["status"] = "error"
        self.usage = body.get("usage") or self.usage
        self.tool_usage = body.get("tool_usage") or self.tool_usage

    def end(self, failed: bool = False) -> None:
        if not self.unwritten.pop(os.getpid(), False):
            return
        if self.final:
            self.call.event.setdefault("status", "ok")
            self.call.write(self.usage, self.tool_usage)
        else:
            # Counts from a reply cut short are a lower bound, and would pass for the whole.
            self.call.event.setdefault("status", "error" if failed else None)
            self.call.write(None)


class EventStream(Reply):
    def __init__(self, call: Call, hide_usage: bool = False) -> None:
        super().__init__(call)
        self.hide_usage = hide_usage
        self.hiding = False

    def feed(self, chunk: bytes) -> bytes:
        whole, newline, rest = chunk.rpartition(b"\n")
        shown = b""
        if newline:
            lines = b"".join([*self.pending, whole, newline]).splitlines(keepends=True)
            self.pending = []
            shown = b"".join([self.line(line) for line in lines])
        self.pending.append(rest)
        return shown if self.hide_usage else chunk

    def flush(self) -> bytes:
        shown = self.line(b"".join(self.pending))
        return shown if self.hide_usage else b""

    def line(self, line: bytes) -> bytes:
        hidden, self.hiding = self.hiding and not line.strip(), False
        if line.startswith(b"data:"):
            hidden = self.hiding = self.data(line[5:].strip())
        if hidden or not self.hide_usage:
            return b""
        return _without_null_usage(b"", line)

    def data(self, data: bytes) -> bool:
        """Read one event, and say whether it holds nothing but usage."""
        if data == b"[DONE]":
            self.final = True
            self.end()
        elif not self.identified or _matters(data):
            try:
                return self.event(json.loads(data))
            except ValueError:
                pass  # a keep-alive, or a line cut short
            except Exception as error:
                log.count_failure(f"a streamed event has an unknown shape ({type(error).__name__})")
        return False

    def event(self, event: Event) -> bool:
        kind = event.get("type")
        if kind == "message_start":
            self.read(event["message"])
        elif kind == "message_delta":
            self.message_delta(event)
        elif kind == "message_stop":
            self.end()
        elif kind == "error" or event.get("error"):
            self.call.event["status"] = "error"
            self.end()
        elif "response" in event:
            self.read(event["response"])
            if kind in _RESPONSE_ENDS:
                self.final = True
                self.end()
        elif kind is None:
            self.read(event)
            if event.get("usage"):
                # Some of OpenAI's look-alikes put a running count on every chunk.
                choices = event.get("choices") or []
                self.final = all(choice.get("finish_reason") for choice in choices)
                return not choices
        return False

    def message_delta(self, event: Event) -> None:
        """Anthropic's counts are cumulative, and those that a delta omits still stand."""
        counts = {name: value for name, value in event["usage"].items() if value is not None}
        self.read({"usage": (self.usage or {}) | counts})
        for iteration in counts.get("iterations", ()):
            if iteration.get("type") == "fallback_message":
                self.read({"model": iteration.get("model")})
        self.final = bool(event["delta"].get("stop_reason"))


class BedrockStream(EventStream):
    """Each frame is two lengths, a checksum, headers, a JSON payload and another checksum."""

    buffer = b""

    def feed(self, chunk: bytes) -> bytes:
        self.buffer += chunk
        while len(self.buffer) >= (size := max(16, int.from_bytes(self.buffer[:4]))):
            frame, self.buffer = self.buffer[:size], self.buffer[size:]
            try:
                payload: Any = json.loads(frame[12 + int.from_bytes(frame[4:8]) : -4])
                self.data(a2b_base64(payload["bytes"]))
            except (ValueError, LookupError, TypeError):
                self.end(failed=True)  # an exception's frame
        return chunk
