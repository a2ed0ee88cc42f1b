"""The real SDKs, instrumented, against a local server."""

import asyncio
import base64
import gc
import json
import pickle
import struct
import subprocess
import sys
import zlib
from contextlib import suppress

import anthropic
import httpx2
import openai
import pydantic
import pytest
from fake_provider import (
    ANSWER,
    CLAUDE,
    EMBEDDER,
    GPT,
    FakeProvider,
    ask,
    facts,
    logged,
    messages,
    sse,
)

import ccost
from ccost.recorder.scope import set_next_context

TOKENS = {"input": 100, "cache_read": 2000, "cache_write": 300, "output": 40}
MESSAGE_USAGE = {
    "input_tokens": 100,
    "cache_read_input_tokens": 2000,
    "cache_creation_input_tokens": 300,
    "output_tokens": 40,
    "service_tier": "standard",
}
CHAT_USAGE = {
    "prompt_tokens": 2100,
    "completion_tokens": 40,
    "total_tokens": 2140,
    "prompt_tokens_details": {"cached_tokens": 2000},
}
RESPONSE_USAGE = {
    "input_tokens": 2100,
    "input_tokens_details": {"cached_tokens": 2000},
    "output_tokens": 40,
    "output_tokens_details": {"reasoning_tokens": 3},
    "total_tokens": 2140,
}
# For each API: the client, the resource, the arguments for a prompt, and the first call's usage.
APIS = {
    "messages": (
        "Anthropic",
        lambda client: client.messages,
        lambda prompt: {"model": CLAUDE, "max_tokens": 99, "messages": prompt},
        MESSAGE_USAGE,
    ),
    "chat": (
        "OpenAI",
        lambda client: client.chat.completions,
        lambda prompt: {"model": GPT, "messages": prompt},
        CHAT_USAGE,
    ),
    "responses": (
        "OpenAI",
        lambda client: client.responses,
        lambda prompt: {"model": GPT, "input": prompt},
        RESPONSE_USAGE,
    ),
}
APIS["beta"] = ("Anthropic", lambda client: client.beta.messages, *APIS["messages"][2:])
every_api = pytest.mark.parametrize("api", APIS)
SDK_ERRORS = (anthropic.APIError, openai.APIError)


class Answer(pydantic.BaseModel):
    answer: str


@pytest.fixture
def server(own_folder, monkeypatch):
    for sdk in (anthropic, openai):
        monkeypatch.setattr(sdk._base_client, "INITIAL_RETRY_DELAY", 0.001)
    ccost.configure()
    failures = ccost.recording_failures()
    with FakeProvider() as server:
        yield server
    assert ccost.recording_failures() == failures


def prepare(server, api, fault="", prefix=""):
    name, resource, arguments, _ = APIS[api]
    return resource(ccost.instrument(server.client(prefix + name))), arguments(ask(fault=fault))


def run(client, work):
    async def then_close():
        async with client:
            await work

    asyncio.run(then_close())


def mocked(kind, reply, **options):
    """A client whose every request is answered in memory, whatever its address."""
    transport = httpx2.MockTransport(reply)
    return ccost.instrument(kind(http_client=httpx2.Client(transport=transport), **options))


@every_api
def test_every_way_to_call_is_recorded_once(server, api):
    resource, arguments = prepare(server, api)
    shape = {"chat": "response_format", "responses": "text_format"}.get(api, "output_format")
    with ccost.cost_scope(conversation_id="c1"):
        resource.create(**arguments)
        list(resource.create(**arguments, stream=True))
        with resource.stream(**arguments) as stream:
            list(stream)
        resource.parse(**arguments, **{shape: Answer})
        resource.with_raw_response.create(**arguments)
        list(resource.with_raw_response.create(**arguments, stream=True).parse())
        with resource.with_streaming_response.create(**arguments) as response:
            list(response.iter_bytes(64))
        with resource.with_streaming_response.create(**arguments, stream=True) as response:
            list(response.iter_lines())

    assert facts("id", "status", "conversation_id") == [
        (f"reply_{number}", "ok", "c1") for number in range(8)
    ]
    outputs = [
        usage.get("output_tokens", usage.get("completion_tokens")) for (usage,) in facts("usage")
    ]
    assert outputs == list(range(40, 48))
    assert len(set(facts("operation_id"))) == 8
    assert "SECRET" not in json.dumps(logged())


@every_api
def test_async_clients_too(server, api):
    resource, arguments = prepare(server, api, prefix="Async")

    async def calls():
        async for _ in await resource.create(**arguments, stream=True):
            pass
        await resource.create(**arguments)
        async with resource.stream(**arguments) as stream:
            await stream.until_done()
        async with resource.with_streaming_response.create(**arguments) as response:
            await response.parse()

    run(resource._client, calls())
    assert facts("id", "status") == [(f"reply_{number}", "ok") for number in range(4)]
    assert logged()[0]["usage"] == APIS[api][3]


@every_api
@pytest.mark.parametrize("stream", [False, True])
def test_the_app_sees_what_it_saw_before(server, api, stream):
    name, resource, arguments, usage = APIS[api]

    def seen(client):
        result = resource(client).create(**arguments(ask()), stream=stream)
        return type(result), [item.to_dict() for item in (result if stream else [result])]

    client = server.client(name)
    with FakeProvider() as other:
        assert seen(ccost.instrument(client)) == seen(other.client(name))
    assert type(client).__name__ == name
    assert facts("usage") == [(usage,)]


def test_a_chat_stream_shows_its_usage_only_if_the_app_asked(server):
    resource, arguments = prepare(server, "chat")
    options = {"include_obfuscation": False}
    hidden = list(resource.create(**arguments, stream=True, stream_options=options))
    shown = list(resource.create(**arguments, stream=True, stream_options={"include_usage": True}))

    assert [len(hidden), len(shown), shown[-1].usage.completion_tokens] == [4, 5, 41]
    assert server.requests[0]["stream_options"] == {**options, "include_usage": True}
    assert options == {"include_obfuscation": False}
    assert [usage["completion_tokens"] for (usage,) in facts("usage")] == [40, 41]


def test_stream_usage_can_be_left_unasked(server):
    client = ccost.instrument(server.client("OpenAI"), stream_usage=False)
    list(client.chat.completions.create(model=GPT, messages=ask(), stream=True))
    assert "stream_options" not in server.requests[0]
    assert facts("status", "usage") == [("ok", None)]


@every_api
@pytest.mark.parametrize("fault", ["429", "drop"])
def test_the_sdks_retries_share_an_operation(server, api, fault):
    resource, arguments = prepare(server, api, fault)
    resource.create(**arguments)
    assert facts("attempt", "status", "usage") == [(1, "error", None), (2, "ok", APIS[api][3])]
    assert [len(set(facts(name))) for name in ("operation_id", "id")] == [1, 2]


@pytest.mark.parametrize("api", ["messages", "chat"])
@pytest.mark.parametrize("fault", ["500", "cut"])
def test_a_call_that_fails_for_good_raises_as_before(server, api, fault):
    resource, arguments = prepare(server, api, fault)
    with pytest.raises(SDK_ERRORS):
        resource.create(**arguments)
    assert facts("model", "attempt", "status", "usage") == [
        (arguments["model"], attempt, "error", None) for attempt in (1, 2, 3)
    ]


@every_api
@pytest.mark.parametrize("fault", ["cut", "short", "overloaded"])
def test_a_stream_that_the_server_cuts_has_failed_with_unknown_usage(server, api, fault):
    resource, arguments = prepare(server, api, fault)
    with suppress(*SDK_ERRORS):
        list(resource.create(**arguments, stream=True))
    assert facts("id", "status", "usage") == [("reply_0", "error", None)]


@every_api
def test_a_stream_that_the_app_leaves_has_unknown_usage_but_has_not_failed(server, api):
    resource, arguments = prepare(server, api, "stall")
    with resource.create(**arguments, stream=True) as stream:
        next(stream)
    assert facts("id", "status", "usage") == [("reply_0", None, None)]
    resource.create(**arguments, stream=True)  # never read, never closed
    gc.collect()
    assert facts("status", "usage") == [(None, None)] * 2


@pytest.mark.parametrize("api", ["messages", "chat"])
@pytest.mark.parametrize("stream", [False, True])
def test_a_cancelled_call_is_recorded(server, api, stream):
    resource, arguments = prepare(server, api, "stall", "Async")

    async def call():
        async for _ in await resource.create(**arguments, stream=stream):
            pass

    async def cancel():
        task = asyncio.create_task(call())
        while not server.charges:
            await asyncio.sleep(0.01)
        await asyncio.sleep(0.02)
        task.cancel()
        await asyncio.wait([task])

    run(resource._client, cancel())
    assert facts("status", "usage") == [(None, None)]


def test_a_stream_still_open_at_exit_is_written_once_even_after_a_fork(server):
    program = f"""if True:
        import os, sys, ccost, openai
        client = ccost.instrument(openai.OpenAI(api_key="dummy", base_url={server.url!r}))
        stream = client.responses.create(model="m", input="SECRET - stall", stream=True)
        if os.fork():
            os.wait()
    """
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).stderr == b""
    assert facts("model", "usage") == [("m", None)]


def test_a_stream_belongs_to_the_scope_that_started_it(server):
    resource, arguments = prepare(server, "messages")
    with ccost.cost_scope(conversation_id="starts"):
        stream = resource.create(**arguments, stream=True)
    with ccost.cost_scope(conversation_id="reads"):
        list(stream)
    assert facts("conversation_id", "usage") == [("starts", MESSAGE_USAGE)]
    assert pickle.loads(pickle.dumps(stream.response)).status_code == 200


@pytest.mark.parametrize("api", ["messages", "chat"])
def test_copies_record_once_and_other_clients_do_not(server, api):
    name, resource, arguments, _ = APIS[api]
    shared = httpx2.Client()
    client = ccost.instrument(server.client(name, http_client=shared), provider="p", account="a")
    copies = [ccost.instrument(client), client.with_options(timeout=9).copy()]
    for each in [*copies, ccost.instrument(client.copy()), server.client(name, http_client=shared)]:
        resource(each).create(**arguments(ask()))
    assert facts("id", "provider", "account") == [(f"reply_{n}", "p", "a") for n in range(3)]


def test_each_request_that_middleware_makes_is_recorded(server):
    def twice(request, call_next):
        call_next(request)
        return call_next(request)

    client = ccost.instrument(server.client("Anthropic")).with_middleware(twice)
    client.messages.create(model=CLAUDE, max_tokens=9, messages=ask())
    assert facts("id", "attempt") == [("reply_0", 1), ("reply_1", 1)]


def test_counting_tokens_is_not_a_call(server):
    resource, arguments = prepare(server, "messages")
    resource.count_tokens(model=CLAUDE, messages=ask())
    resource.create(**arguments)
    assert len(logged()) == 1


def test_context_layers_skip_embeddings_and_reach_every_attempt_of_one_call(server):
    client = ccost.instrument(server.client("AsyncOpenAI"))

    async def turn():
        set_next_context({"system": 7})
        await client.embeddings.create(model=EMBEDDER, input="SECRET - ")
        await asyncio.wait_for(client.responses.create(model=GPT, input=ask(fault="429")), 30)
        await client.responses.create(model=GPT, input=ask())

    run(client, turn())
    assert facts("context") == [(None,), ({"system": 7},), ({"system": 7},), (None,)]
    assert logged()[0]["usage"] == {"prompt_tokens": 100, "total_tokens": 100}


@pytest.mark.parametrize(
    ("url", "provider", "region"),
    [
        ("https://api.openai.com/v1", "openai", None),
        ("https://eu.api.openai.com/v1", "openai", "eu"),
        ("https://api.deepseek.com", "deepseek", None),
        ("https://openrouter.ai/api/v1", "openrouter", None),
        ("https://generativelanguage.googleapis.com/v1beta/openai", "google", None),
        ("https://acme.openai.azure.com/openai/v1", "azure", None),
        ("https://bedrock-mantle.us-east-1.api.aws/v1", "aws", "us-east-1"),
        ("https://api.openai.com.gateway.example/v1", None, None),
    ],
)
def test_the_provider_is_whoever_bills(server, url, provider, region):
    body = {"id": "r", "model": GPT, "service_tier": "flex", "usage": RESPONSE_USAGE}
    body["tool_usage"] = {"web_search": {"num_requests": 2, "query": "SECRET"}}
    client = mocked(
        openai.OpenAI, lambda _: httpx2.Response(200, json=body), api_key="dummy", base_url=url
    )
    client.responses.create(model=GPT, input="hello")
    assert facts("provider", "region", "model", "service_tier", "tool_usage") == [
        (provider, region, GPT, "flex", {"web_search": {"num_requests": 2}})
    ]


def test_azure_behind_a_gateway_logs_the_model_and_not_the_deployment(server):
    client = mocked(
        openai.AzureOpenAI,
        lambda _: httpx2.Response(200, json={"model": GPT, "usage": CHAT_USAGE}),
        api_key="dummy",
        api_version="2024-10-21",
        azure_endpoint=server.url,
    )
    client.with_options(timeout=9).chat.completions.create(model="my-deployment", messages=ask())
    assert facts("provider", "model", "usage") == [("azure", GPT, CHAT_USAGE)]


def test_vertex(server):
    whole, _ = messages("m", CLAUDE, TOKENS, {})
    client = mocked(
        anthropic.AnthropicVertex,
        lambda _: httpx2.Response(200, json=whole),
        region="us-east5",
        project_id="p",
        access_token="dummy",
    )
    client.messages.count_tokens(model=CLAUDE, messages=ask())
    client.messages.create(model=f"{CLAUDE}@20251001", max_tokens=9, messages=ask())
    assert facts("provider", "region", "usage") == [("vertex", "us-east5", MESSAGE_USAGE)]


def test_bedrock_keeps_the_priced_model_id_and_reads_binary_streams(server):
    whole, events = messages("m", CLAUDE, TOKENS, {})

    def frame(event):
        headers = b"\x0b:event-type\x07\x00\x05chunk"
        payload = json.dumps({"bytes": base64.b64encode(json.dumps(event).encode()).decode()})
        data = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
        data += struct.pack(">I", zlib.crc32(data)) + headers + payload.encode()
        return data + struct.pack(">I", zlib.crc32(data))

    def reply(request):
        if request.url.path.endswith("/invoke"):
            return httpx2.Response(200, json=whole)
        return httpx2.Response(200, content=(bytes([b]) for b in b"".join(map(frame, events))))

    client = mocked(anthropic.AnthropicBedrock, reply, api_key="dummy", aws_region="us-east-1")
    model = "us.anthropic.claude-haiku-4-5-20251001-v1:0"
    arguments = {"model": model, "max_tokens": 9, "messages": ask()}
    client.messages.create(**arguments)
    with client.messages.with_streaming_response.create(**arguments, stream=True) as response:
        response.read()
    assert facts("provider", "model", "usage") == [("aws", model, MESSAGE_USAGE)] * 2


def test_a_streamed_fallback_is_logged_as_the_model_that_answered(server):
    _, events = messages("m", "claude-opus-5", TOKENS, {})
    iterations = [
        {"type": "message", "model": "claude-opus-5", "input_tokens": 100, "output_tokens": 5},
        {"type": "fallback_message", "model": CLAUDE, "input_tokens": 100, "output_tokens": 40},
    ]
    events[-2]["usage"]["iterations"] = iterations
    client = mocked(
        anthropic.Anthropic,
        lambda _: httpx2.Response(200, content=map(sse, events)),
        api_key="dummy",
    )
    with client.beta.messages.stream(model="claude-opus-5", max_tokens=9, messages=ask()) as stream:
        assert stream.get_final_text() == ANSWER
    assert facts("provider", "model", "usage") == [
        ("anthropic", CLAUDE, {**MESSAGE_USAGE, "iterations": iterations})
    ]


@pytest.mark.parametrize(("chunks", "usage"), [(1, None), (2, CHAT_USAGE)])
def test_a_running_count_is_usage_only_once_the_answer_has_ended(server, chunks, usage):
    events = [
        {"id": "r", "choices": [{"delta": {}}], "usage": {**CHAT_USAGE, "completion_tokens": 1}},
        {"id": "r", "choices": [{"delta": {}, "finish_reason": "stop"}], "usage": CHAT_USAGE},
    ][:chunks]
    client = mocked(
        openai.OpenAI, lambda _: httpx2.Response(200, content=map(sse, events)), api_key="dummy"
    )
    seen = client.chat.completions.create(model=GPT, messages=ask(), stream=True)
    assert [chunk.to_dict() for chunk in seen] == events
    assert facts("usage") == [(usage,)]


def test_a_reply_that_only_python_calls_json_keeps_its_usage(server):
    body = json.dumps({"choices": [{"logprob": float("-inf")}], "usage": CHAT_USAGE})
    client = mocked(openai.OpenAI, lambda _: httpx2.Response(200, content=body), api_key="dummy")
    client.chat.completions.create(model=GPT, messages=ask())
    assert facts("status", "usage") == [("ok", CHAT_USAGE)]


def test_instrument_refuses_what_it_cannot_record():
    with pytest.raises(ccost.CcostError, match="record_usage"):
        ccost.instrument(openai)
