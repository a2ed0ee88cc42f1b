"""Cost scopes: labels that follow the code's execution, so that no function has to pass them."""

import functools
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator, Mapping
from contextvars import ContextVar, copy_context
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypedDict, TypeVar, Unpack, cast

from ccost.errors import CcostError, unknown
from ccost.recorder import log

if TYPE_CHECKING:
    from ccost.config import Config
    from ccost.recorder.summary import Summary

P = ParamSpec("P")
T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])
Event = dict[str, Any]

MAX_SUMMARY_CALLS = 20_000  # about 10 MB of lines


class Labels(TypedDict, total=False):
    conversation_id: object
    turn: int | None
    tenant: object
    journey: str | None
    step: str | None
    job: str | None
    channel: str | None
    account: str | None
    tags: Mapping[str, object] | None
    context: Mapping[str, int] | None


def checked(labels: Labels) -> Event:
    """The labels that are set, in the shape that the log takes."""
    given: Event = {}
    for name, value in labels.items():
        if name not in Labels.__optional_keys__:
            raise TypeError(unknown("label", name, Labels.__annotations__))
        if value is not None:
            given[name] = value
    if "tags" in given:
        given["tags"] = {
            str(name): value if isinstance(value, str | int | float) else str(value)
            for name, value in given["tags"].items()
            if value is not None
        }
    if "context" in given:
        given["context"] = dict(given["context"])
    return given


def inherit(outer: Event, inner: Event) -> Event:
    labels = outer | inner
    if "tags" in inner and "tags" in outer:
        labels["tags"] = outer["tags"] | inner["tags"]
    if "conversation_id" in outer and outer["conversation_id"] != labels["conversation_id"]:
        for name in {"journey", "turn", "context"} - inner.keys():
            labels.pop(name, None)  # they describe the other conversation
    return labels


class Scope:
    """One run of a `cost_scope` block."""

    def __init__(self, opener: "cost_scope") -> None:
        self._opener = opener
        self._own = dict(opener.labels)
        self._parent = _current.get()
        self._lines: list[bytes] | None = []
        self._last_call: Event | None = None

    @property
    def labels(self) -> Event:
        return inherit(self._parent.labels, self._own) if self._parent else dict(self._own)

    def set_journey(self, journey: str) -> None:
        """Name the journey for the rest of the conversation's scope, from any depth in it."""
        scope = self
        while scope._parent and not scope._own.keys() & {"conversation_id", "journey"}:
            scope = scope._parent
        scope._own["journey"] = journey

    def set_outcome(self, outcome: str) -> None:
        """Record how the current journey ended, or the conversation if there is no journey."""
        labels = self.labels
        if "conversation_id" not in labels:
            log.count_failure("set_outcome() needs a cost_scope with a conversation_id.")
            return
        case: Event = {key: labels[key] for key in ("conversation_id", "journey") if key in labels}
        log.write({"ts": datetime.now(UTC), **case, "outcome": outcome})

    def summary(self, config: "Config | str | Path | None" = None) -> "Summary":
        """Price the calls that have ended in this scope and those inside it, as reports do."""
        from ccost.recorder.summary import summarise

        if self._lines is None:
            raise CcostError(
                f"this scope has over {MAX_SUMMARY_CALLS:,} calls, too many to keep for a summary. "
                "They are in the log: use `ccost ingest`, then `ccost report --by step`."
            )
        return summarise(b"".join(self._lines), config)

    def _keep(self, call: Event, line: bytes) -> None:
        self._last_call = call
        if (lines := self._lines) is not None:
            lines.append(line)
            if len(lines) > MAX_SUMMARY_CALLS:
                self._lines = None
        if self._parent:
            self._parent._keep(call, line)

    def _end(self) -> None:
        # Earlier calls take their journey from a later one. If none came, the last call is
        # written again with it: ingest merges the two lines by their id.
        call = self._last_call
        if call and "journey" in self._own and "journey" not in call:
            conversation = call.get("conversation_id")
            if conversation is not None and conversation == self.labels.get("conversation_id"):
                call["journey"] = self._own["journey"]
                log.write(call)


_current: ContextVar[Scope | None] = ContextVar("ccost_scope", default=None)


def current_scope() -> Scope | None:
    return _current.get()


class cost_scope:
    """Label every call made inside a `with` block or a decorated function. Scopes nest."""

    def __init__(self, **labels: Unpack[Labels]) -> None:
        self.labels = checked(labels)

    def __enter__(self) -> Scope:
        scope = Scope(self)
        _current.set(scope)
        return scope

    def __exit__(self, *_: object) -> None:
        # Not a token's reset: a generator may leave its block late, or in another context.
        scope = _current.get()
        while scope and scope._opener is not self:
            scope = scope._parent
        if scope:
            _current.set(scope._parent)
            scope._end()

    async def __aenter__(self) -> Scope:
        return self.__enter__()

    async def __aexit__(self, *_: object) -> None:
        self.__exit__()

    def __call__(self, function: F) -> F:
        import inspect

        def plain(*args: Any, **kwargs: Any) -> Any:
            with self:
                result = function(*args, **kwargs)
            # An async function inside a plain wrapper, as the SDKs' methods are, has yet to run.
            return finish(result) if inspect.iscoroutine(result) else result

        async def finish(work: Awaitable[T]) -> T:
            with self:
                return await work

        async def coroutine(*args: Any, **kwargs: Any) -> Any:
            return await finish(function(*args, **kwargs))

        def generator(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
            inner, steps = function(*args, **kwargs), _Steps(Scope(self))
            resume, value = inner.send, None
            while True:
                try:
                    with steps:
                        item = resume(value)
                except StopIteration as stop:
                    return stop.value
                try:
                    resume, value = inner.send, (yield item)
                except BaseException as error:
                    resume, value = inner.throw, error

        async def async_generator(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
            inner, steps = function(*args, **kwargs), _Steps(Scope(self))
            resume: Callable[[Any], Awaitable[Any]] = inner.asend
            value = None
            while True:
                try:
                    with steps:
                        item = await resume(value)
                except StopAsyncIteration:
                    return
                try:
                    resume, value = inner.asend, (yield item)
                except BaseException as error:
                    resume, value = inner.athrow, error

        wrapper: Callable[..., Any] = plain
        if inspect.iscoroutinefunction(function):
            wrapper = coroutine
        elif inspect.isgeneratorfunction(function):
            wrapper = generator
        elif inspect.isasyncgenfunction(function):
            wrapper = async_generator
        return cast(F, functools.wraps(function)(wrapper))


class _Steps:
    """Keeps a generator's scope current while it runs, and away from its consumer in between."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.inside: Scope | None = scope

    def __enter__(self) -> None:
        self.outside = _current.get()
        _current.set(self.inside)

    def __exit__(self, ending: object, *_: object) -> None:
        self.inside = _current.get()
        _current.set(self.outside)
        if ending:
            self.scope._end()


def keep_scope(function: Callable[P, T]) -> Callable[P, T]:
    """Make `function` run in the present scope on any thread: `pool.submit(keep_scope(f))`."""
    context = copy_context()

    @functools.wraps(function)
    def scoped(*args: P.args, **kwargs: P.kwargs) -> T:
        return context.copy().run(function, *args, **kwargs)

    return scoped


class _NextContext:
    """Shared with child tasks, so that a call in one of them uses it up for all."""

    def __init__(self, layers: Mapping[str, int]) -> None:
        scope = _current.get()
        self.layers = dict(layers)
        self.conversation = scope.labels.get("conversation_id") if scope else None
        self.owner: dict[str, object] = {}


_next_context: ContextVar[_NextContext | None] = ContextVar("ccost_next_context", default=None)


def set_next_context(layers: Mapping[str, int]) -> None:
    """Put tokens per context layer on every attempt of the next call, embeddings aside."""
    _next_context.set(_NextContext(layers))


def take_next_context(operation: object, conversation: object) -> dict[str, int] | None:
    waiting = _next_context.get()
    if waiting is None or waiting.conversation not in (None, conversation):
        return None
    # setdefault is atomic: of two threads that race for the layers, one wins.
    return waiting.layers if waiting.owner.setdefault("call", operation) == operation else None
