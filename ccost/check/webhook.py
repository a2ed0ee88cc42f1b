"""A Slack-compatible message. The URL is a secret, so no error from here holds any of it."""

import html
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from urllib.parse import urlsplit

from ccost import words
from ccost.check.memory import Tracked
from ccost.errors import CcostError

ATTEMPTS = 3
TIMEOUT_SECONDS = 10.0
FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 30
# Slack cuts a message at 40,000 characters.
MOST_FINDINGS, LONGEST_LINE = 20, 1500


def checked_url(text: str) -> str:
    """Called on quiet nights too, so that a bad URL does not wait for the night that matters."""
    with suppress(ValueError):
        parts = urlsplit(url := text.strip())
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url
    raise CcostError("The webhook is not an http(s) URL. Check --webhook and CCOST_WEBHOOK.")


def message(findings: Sequence[Tracked], as_of: date) -> dict[str, object]:
    new = sum(finding.state == "new" for finding in findings)
    lines = [f"ccost check through {as_of}: {words.plural(len(findings), 'finding')}, {new} new"]
    lines += [f"• {f.state} {f.kind} [{f.id}]: {f.message}" for f in findings[:MOST_FINDINGS]]
    if len(findings) > MOST_FINDINGS:
        lines.append(f"Run `ccost check` for the other {len(findings) - MOST_FINDINGS}.")
    # A name from a log must not become a link or a mention.
    safe = (html.escape(words.text(line), quote=False).replace("@", "@\u200b") for line in lines)
    text = "\n".join(line[:LONGEST_LINE] for line in safe)
    return {"text": text, "mrkdwn": False, "unfurl_links": False}


def post(url: str, findings: Sequence[Tracked], as_of: date) -> None:
    import httpx

    for attempt in range(1, ATTEMPTS + 1):
        wait = FIRST_WAIT_SECONDS * attempt
        try:
            response = httpx.post(
                url,
                json=message(findings, as_of),
                timeout=TIMEOUT_SECONDS,
                trust_env=url.lower().startswith("https"),  # a proxy would see a plain URL
            )
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            problem = f"could not be reached ({type(error).__name__})"
        else:
            if response.is_success:
                return
            code = response.status_code
            problem = f"answered {code} {httpx.codes.get_reason_phrase(code)}".strip()
            if code not in (408, 429) and not response.is_server_error:
                break
            if (asked := response.headers.get("retry-after", "")).isdecimal():
                wait = min(float(asked), LONGEST_WAIT_SECONDS)
        if attempt < ATTEMPTS:
            time.sleep(wait)
    raise CcostError(
        f"The webhook {problem}, so the findings were not delivered. The next check will send "
        "them. Check --webhook and CCOST_WEBHOOK."
    )
