"""Record every attempt that an `anthropic` or `openai` client makes.

Both SDKs build and send one HTTP request per attempt, whichever method or helper the app called.
Hooks on those two steps see them all, and leave the SDK's own objects and types as they are.
"""

import functools
import os
import re
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar
from urllib.parse import unquote

from ccost.errors import CcostError
from ccost.recorder import log
from ccost.recorder.calls import Call
from ccost.recorder.hosts import seller
from ccost.recorder.replies import BedrockStream, EventStream, Reply
from ccost.recorder.tap import watch

Client = TypeVar("Client")

_billed_path = re.compile(
    r"(?:/v1/messages|/completions|/responses|/responses/compact|/embeddings"
    r"|/model/(?P<bedrock>[^/]+)/invoke(?P<frames>-with-response-stream)?"
    r"|/models/(?!count-tokens)(?P<vertex>[^/:]+):(?:raw|streamRaw)Predict)(?:\?|$)"
).search
# These end a Chat stream with its usage unasked, and some refuse the option that asks.
_SEND_USAGE = ("deepseek", "mistral", "openrouter", "perplexity")


class _Settings(NamedTuple):
    provider: str | None = None
    account: str | None = None
    stream_usage: bool | None = None


def instrument(
    client: Client,
    *,
    provider: str | None = None,
    account: str | None = None,
    stream_usage: bool | None = None,
) -> Client:
    """Make `client` and its copies record their calls, and return it.

    `provider` names who bills for a `base_url` that ccost does not know. `stream_usage=False` is
    for a server that refuses `stream_options`; its Chat streams may then have unknown usage.
    """
    sdk: Any = client
    if not (hasattr(type(sdk), "_build_request") and hasattr(sdk, "_client")):
        raise CcostError(
            f"instrument() takes a client such as anthropic.Anthropic() or openai.OpenAI(), not a "
            f"{type(sdk).__name__}. For other providers, call ccost.record_usage()."
        )
    if "_ccost" not in vars(sdk):
        sdk._ccost = _Settings()
        sdk._build_request = _labelling(sdk, sdk._build_request)
        sdk.copy = sdk.with_options = _instrumenting(sdk, sdk.copy)
        # openai treats an HTTP client with its own `send` differently, and offers this instead.
        owner, name = (
            (sdk, "_send_request") if hasattr(sdk, "_send_request") else (sdk._client, "send")
        )
        if not hasattr(getattr(owner, name), "_ccost"):  # clients can share an HTTP client
            setattr(owner, name, _watching(getattr(owner, name), hasattr(sdk, "__aenter__")))
    given = _Settings(provider, account, stream_usage)._asdict()
    sdk._ccost = sdk._ccost._replace(**{k: v for k, v in given.items() if v is not None})
    return client


def _instrumenting(client: Any, copy: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(copy)
    def instrumented_copy(*args: Any, **kwargs: Any) -> Any:
        other = copy(*args, **kwargs)
        # The settings describe a server, and do not follow the copy to another.
        settings = client._ccost if other.base_url == client.base_url else _Settings()
        return instrument(other, **settings._asdict())

    return instrumented_copy


def _labelling(client: Any, build: Callable[..., Any]) -> Callable[..., Any]:
    def build_request(options: Any, **kwargs: Any) -> Any:
        reply = None
        try:
            reply = _expect_reply(client, options, kwargs.get("retries_taken", 0))
        except Exception as error:
            log.count_failure(f"a request has an unknown shape ({type(error).__name__})")
        request = build(options, **kwargs)
        if reply:
            request._ccost = reply
        return request

    return build_request


def _expect_reply(client: Any, options: Any, retries: int) -> Reply | None:
    path = _billed_path(options.url)
    if not path or options.method.lower() != "post":
        return None
    body = {**(options.json_data or {}), **(options.extra_json or {})}
    provider, region = seller(client)
    settings: _Settings = client._ccost
    if settings.provider and settings.provider != provider:
        provider, region = settings.provider, None
    # The SDK gives the attempts of one call the same random key.
    operation = options.idempotency_key or os.urandom(12).hex()
    model = unquote(path["bedrock"] or path["vertex"] or "") or body.get("model")
    call = Call(
        {
            "provider": provider,
            "model": model if model and isinstance(model, str) else "unknown",
            "region": region,
            "account": settings.account,
            "operation_id": operation.removeprefix("stainless-python-retry-"),
            "attempt": retries + 1,
        },
        embedding=path[0].startswith("/embeddings"),
    )
    if path["frames"]:
        return BedrockStream(call)
    if not body.get("stream"):
        return Reply(call)
    asked = body.get("stream_options") or {}
    ask = settings.stream_usage
    if ask is None:
        # Azure refuses the option together with `data_sources`.
        ask = provider not in _SEND_USAGE and "data_sources" not in body
    if not ask or not path[0].startswith("/completions") or asked.get("include_usage"):
        return EventStream(call)
    asked = {**asked, "include_usage": True}
    options.extra_json = {**(options.extra_json or {}), "stream_options": asked}
    return EventStream(call, hide_usage=True)


def _watching(send: Callable[..., Any], is_async: bool) -> Callable[..., Any]:
    def sync_send(request: Any, *args: Any, **kwargs: Any) -> Any:
        if (reply := vars(request).pop("_ccost", None)) is None:
            return send(request, *args, **kwargs)
        try:
            response = send(request, *args, **kwargs)
        except BaseException as error:
            reply.end(failed=isinstance(error, Exception))
            raise
        watch(response, reply)
        return response

    async def async_send(request: Any, *args: Any, **kwargs: Any) -> Any:
        if (reply := vars(request).pop("_ccost", None)) is None:
            return await send(request, *args, **kwargs)
        try:
            response = await send(request, *args, **kwargs)
        except BaseException as error:
            reply.end(failed=isinstance(error, Exception))
            raise
        watch(response, reply)
        return response

    hook: Any = async_send if is_async else sync_send
    hook._ccost = True
    return hook  # type: ignore[no-any-return]
