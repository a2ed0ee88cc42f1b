"""Every page of a report, with retries. No message from here holds the key."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from time import sleep
from typing import Any

import httpx

from ccost.bills.documents import DECODER, is_page
from ccost.errors import CcostError
from ccost.periods import Period
from ccost.pull.apis import Api, Report

ATTEMPTS = 6
LONGEST_WAIT_SECONDS = 300
FIRST_WAIT_SECONDS = 0.5
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Client:
    def __init__(self, api: Api, base_url: str | None, say: Callable[[str], None]) -> None:
        self._api, self._say = api, say
        keys = (os.environ.get(name, "").strip() for name in api.key_variables)
        self._key = next(filter(None, keys), "")
        if not re.fullmatch(r"[!-~]+", self._key):
            raise CcostError(
                f"Set {api.key_variables[0]} to an admin key of your organisation, and nothing "
                "else. An ordinary API key cannot read bills."
            )
        url = _checked(base_url or api.url)
        self.organization: str | None = None
        self.http = httpx.Client(
            base_url=url,
            headers=api.headers(self._key),
            timeout=60,
            trust_env=url.scheme == "https",  # a proxy would see a plain request's key
        )

    def pages(self, report: Report, period: Period) -> list[Any]:
        query = self._api.span(period) | {"bucket_width": "1d", "limit": report.limit}
        query[self._api.group_by] = report.group_by
        pages, cursors = [], set()
        while True:
            pages.append(page := self._page(report.path, query))
            if not page.get("has_more"):
                return pages
            query["page"] = cursor = str(page.get("next_page") or "")
            if not cursor or cursor in cursors or len(pages) > 100 + 10 * len(period.days()):
                raise self._failure(report.path, "has more pages but gave no way to reach them")
            cursors.add(cursor)

    def _page(self, path: str, query: dict[str, Any]) -> Any:
        response = self._get(path, query)
        self.organization = self._api.organization(response.headers) or self.organization
        with suppress(ValueError, RecursionError):
            if is_page(page := DECODER.decode(response.content)):
                return page
        raise self._failure(path, "answered with something that is not a report")

    def _get(self, path: str, query: dict[str, Any]) -> httpx.Response:
        for attempt in range(1, ATTEMPTS + 1):
            wait = FIRST_WAIT_SECONDS * 2 ** (attempt - 1)
            try:
                response = self.http.get(path, params=query)
            except httpx.HTTPError as error:
                problem = f"could not be reached ({self._redacted(str(error))})"
            else:
                if response.is_success:
                    return response
                problem = f"answered {response.status_code} ({self._reason(response)})"
                if response.status_code in (401, 403):
                    raise self._failure(
                        path, problem, f"Check that {self._api.key_variables[0]} is an admin key."
                    )
                if response.status_code not in (408, 429) and not response.is_server_error:
                    raise self._failure(path, problem, "Check --period and --base-url.")
                wait = _asked_wait(response.headers.get("retry-after", ""), wait)
            if wait > LONGEST_WAIT_SECONDS:
                raise self._failure(path, f"{problem} and asks to wait {wait:.0f} s")
            if attempt < ATTEMPTS:
                self._say(f"{path} {problem}; trying again in {wait:.1f} s")
                sleep(wait)
        raise self._failure(path, f"{problem}, {ATTEMPTS} times")

    def _reason(self, response: httpx.Response) -> str:
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            return self._redacted(str(response.json()["error"]["message"]))
        return httpx.codes.get_reason_phrase(response.status_code) or "no reason given"

    def _redacted(self, text: str) -> str:
        """Providers quote a rejected key, whole or in part."""
        return re.sub(r"\bsk-\S+", "[key]", text.replace(self._key, "[key]"))[:200]

    def _failure(self, path: str, problem: str, advice: str = "Try again later.") -> CcostError:
        return CcostError(
            f"{self.http.base_url.host}{path} {problem}. Nothing was changed. {advice}"
        )


def _checked(text: str) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        url = httpx.URL(text.rstrip("/").removesuffix("/v1"))
        if url.host and (url.scheme == "https" or (url.scheme == "http" and url.host in _LOOPBACK)):
            return url
    raise CcostError("--base-url must start with https://, as it is sent the key, or be localhost.")


def _asked_wait(header: str, otherwise: float) -> float:
    """Retry-After is a number of seconds or a date."""
    if re.fullmatch(r"\d+(\.\d+)?", header):
        return float(header)
    with suppress(ValueError, TypeError):
        return max(0, (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds())
    return otherwise
