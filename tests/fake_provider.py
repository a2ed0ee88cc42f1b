"""A loopback server that speaks Anthropic's and OpenAI's protocols, and keeps its own accounts.

A prompt is `SECRET <tag> <fault>`. The faults are `429` and `drop` (on the first attempt only),
`500`, `cut` (the connection breaks mid-reply), `short` (the body ends early), `overloaded` (an
error event mid-stream) and `stall` (the reply stops until the server does).
"""

import gzip
import itertools
import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import anthropic
import openai

CLAUDE, GPT, EMBEDDER = "claude-haiku-4-5", "gpt-4.1-mini", "text-embedding-3-small"
SNAPSHOTS = {CLAUDE: f"{CLAUDE}-20251001", GPT: f"{GPT}-2025-04-14"}
ANSWER = '{"answer": "SECRET usage é"}'


@dataclass
class Charge:
    id: str
    tag: str
    day: date
    provider: str
    model: str
    tokens: dict
    reported: bool  # whether the reply got as far as its usage


def ask(tag="-", fault=""):
    return [{"role": "user", "content": f"SECRET {tag} {fault}"}]


def logged(path="ccost-usage.jsonl"):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def facts(*names):
    return [tuple(event.get(name) for name in names) for event in logged()]


def messages(id, model, tokens, _):
    usage = {
        "input_tokens": tokens["input"],
        "cache_read_input_tokens": tokens["cache_read"],
        "cache_creation_input_tokens": tokens["cache_write"],
        "output_tokens": tokens["output"],
        "service_tier": "standard",
    }
    shell = {"id": id, "type": "message", "role": "assistant", "model": model}
    text = {"type": "text", "text": ANSWER}
    start = {**shell, "content": [], "usage": {**usage, "output_tokens": 1}}
    return {**shell, "content": [text], "stop_reason": "end_turn", "usage": usage}, [
        {"type": "message_start", "message": start},
        {"type": "content_block_start", "index": 0, "content_block": {**text, "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {**text, "type": "text_delta"}},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "end_turn"},
            "usage": {"input_tokens": None, "output_tokens": tokens["output"]},
        },
        {"type": "message_stop"},
    ]


def chat(id, model, tokens, request):
    usage = {
        "prompt_tokens": tokens["input"] + tokens["cache_read"],
        "completion_tokens": tokens["output"],
        "total_tokens": sum(tokens.values()),
        "prompt_tokens_details": {"cached_tokens": tokens["cache_read"]},
    }
    shell = {"id": id, "created": 1, "model": model, "service_tier": "default"}
    choice = {"index": 0, "message": {"role": "assistant", "content": ANSWER}}
    chunks = [
        {**shell, "object": "chat.completion.chunk", "choices": [{"index": 0, **part}]}
        for part in [
            {"delta": {"role": "assistant"}},
            {"delta": {"content": ANSWER[:5]}},
            {"delta": {"content": ANSWER[5:]}},
            {"delta": {}, "finish_reason": "stop"},
        ]
    ]
    if request.get("stream_options", {}).get("include_usage"):
        chunks = [{**chunk, "usage": None} for chunk in chunks]
        chunks.append({**chunks[0], "choices": [], "usage": usage})
    whole = {**shell, "choices": [{**choice, "finish_reason": "stop"}], "usage": usage}
    return whole, [*chunks, "[DONE]"]


def responses(id, model, tokens, _):
    usage = {
        "input_tokens": tokens["input"] + tokens["cache_read"],
        "input_tokens_details": {"cached_tokens": tokens["cache_read"]},
        "output_tokens": tokens["output"],
        "output_tokens_details": {"reasoning_tokens": 3},
        "total_tokens": sum(tokens.values()),
    }
    part = {"type": "output_text", "text": ANSWER, "annotations": []}
    item = {"id": "m", "type": "message", "role": "assistant", "content": [part]}
    shell = {"id": id, "object": "response", "model": model, "error": None}
    whole = {**shell, "output": [item], "service_tier": "default", "usage": usage}
    start = {**shell, "output": [], "service_tier": "auto", "usage": None}
    place = {"output_index": 0, "content_index": 0, "item_id": "m"}
    return whole, [
        {"type": "response.created", "response": start},
        {"type": "response.output_item.added", **place, "item": {**item, "content": []}},
        {"type": "response.content_part.added", **place, "part": {**part, "text": ""}},
        {"type": "response.output_text.delta", **place, "delta": ANSWER, "logprobs": []},
        {"type": "response.completed", "response": whole},
    ]


def embeddings(_, model, tokens, __):
    usage = {"prompt_tokens": tokens["input"], "total_tokens": tokens["input"]}
    return {"model": model, "data": [{"index": 0, "embedding": [0.5]}], "usage": usage}, []


def sse(event):
    name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
    data = event if isinstance(event, str) else json.dumps(event, separators=(",", ":"))
    return f"{name}data: {data}\n\n".encode()


ENDPOINTS = {
    "messages": (messages, "anthropic", ("input", "cache_read", "cache_write", "output")),
    "completions": (chat, "openai", ("input", "cache_read", "output")),
    "responses": (responses, "openai", ("input", "cache_read", "output")),
    "embeddings": (embeddings, "openai", ("input",)),
}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):  # a client may hang up mid-stream
            super().handle()

    def do_POST(self):
        text = self.rfile.read(int(self.headers["content-length"])).decode()
        request = json.loads(text)
        self.server.requests.append(request)
        tag, fault = re.search(r"SECRET (\S+) (\w*)", text).groups()
        first = self.headers["x-stainless-retry-count"] == "0"
        endpoint = self.path.partition("?")[0].rpartition("/")[2]
        if endpoint not in ENDPOINTS:
            return self.send_json(200, {"input_tokens": 9})
        if fault == "500" or (fault == "429" and first):
            return self.send_json(int(fault), {"error": {"message": "SECRET"}})
        if fault == "drop" and first:
            self.close_connection = True
            return None

        build, provider, kinds = ENDPOINTS[endpoint]
        number, model = next(self.server.numbers), request["model"]
        sizes = {"input": 100, "cache_read": 2000, "cache_write": 300, "output": 40}
        tokens = {kind: sizes[kind] + number for kind in kinds}
        id = f"reply_{number}"
        whole, events = build(id, SNAPSHOTS.get(model, model), tokens, request)
        broken = fault in ("cut", "short", "overloaded", "stall")
        day = datetime.now(UTC).date()
        self.server.charges.append(Charge(id, tag, day, provider, model, tokens, not broken))
        if not request.get("stream") and not broken:
            return self.send_json(200, whole)

        body = b"".join(map(sse, events[:3] if broken else events))
        if fault == "overloaded":
            body += sse({"type": "error", "error": {"type": "overloaded", "message": "SECRET"}})
        if not request.get("stream"):
            body = json.dumps(whole).encode()[:50]
        return self.send_pieces(body, fault)

    def send_json(self, status, value):
        body = gzip.compress(json.dumps(value).encode())
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-encoding", "gzip")
        self.send_header("content-length", str(len(body)))
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(body)

    def send_pieces(self, body, fault):
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        for start in range(0, len(body), 211):  # so that events straddle the pieces
            piece = body[start : start + 211]
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
        if fault == "stall":
            self.server.stopping.wait()
        if fault in ("cut", "stall"):
            self.close_connection = True
        else:
            self.wfile.write(b"0\r\n\r\n")


class FakeProvider(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.numbers = itertools.count()
        self.requests, self.charges = [], []
        self.stopping = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self.shutdown()
        self.server_close()

    def client(self, name, **options):
        """A real SDK client, by its class's name, that reaches only this server."""
        sdk = anthropic if "Anthropic" in name else openai
        return getattr(sdk, name)(api_key="dummy", base_url=self.url, **options)
