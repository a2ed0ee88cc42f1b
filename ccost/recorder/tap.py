"""Watch an httpx response as the app reads it, and never read ahead of the app."""

import weakref
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, closing
from typing import Any

from ccost.recorder.replies import Reply

_HOOKS = ("iter_bytes", "aiter_bytes", "close", "aclose")


def watch(response: Any, reply: Reply) -> None:
    if not 200 <= response.status_code < 300:
        reply.end(failed=True)
    elif hasattr(response, "_content") and not reply.hide_usage:
        reply.feed(response.content)
        reply.flush()
        reply.end(failed=True)
    else:
        _Tap(response, reply)


class _Tap:
    """Stands in for four methods of one response, until its body ends."""

    def __init__(self, response: Any, reply: Reply) -> None:
        self.response = response
        self.kind = type(response)
        self.reply = reply
        # httpx closes a response from inside its last read, before the last bytes come out.
        self.reading = False
        # A stream that the app drops unread, or leaves open at exit, is still a call.
        self.finalizer = weakref.finalize(response, reply.end)
        for name in _HOOKS:
            setattr(response, name, getattr(self, name))

    def end(self, failed: bool = False) -> None:
        if self.finalizer.detach():
            for name in _HOOKS:
                delattr(self.response, name)
        self.reply.end(failed)

    def iter_bytes(self, *args: Any, **kwargs: Any) -> Iterator[bytes]:
        with self, closing(self.kind.iter_bytes(self.response, *args, **kwargs)) as chunks:
            for chunk in chunks:
                self.reading = False
                if shown := self.reply.feed(chunk):
                    yield shown
                self.reading = True
            rest = self.reply.flush()
        if rest:
            yield rest

    async def aiter_bytes(self, *args: Any, **kwargs: Any) -> AsyncIterator[bytes]:
        with self:
            async with aclosing(self.kind.aiter_bytes(self.response, *args, **kwargs)) as chunks:
                async for chunk in chunks:
                    self.reading = False
                    if shown := self.reply.feed(chunk):
                        yield shown
                    self.reading = True
            rest = self.reply.flush()
        if rest:
            yield rest

    def __enter__(self) -> None:
        self.reading = True

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        # An app that stops reading, or is cancelled, has not seen the call fail. A body that
        # ends before its last event has.
        self.end(failed=error is None or isinstance(error, Exception))

    def close(self) -> None:
        if not self.reading:
            self.end()
        self.kind.close(self.response)

    async def aclose(self) -> None:
        if not self.reading:
            self.end()
        await self.kind.aclose(self.response)
