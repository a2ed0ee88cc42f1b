"""`ccost pull`, against a local server with the vendors' documented paging, limits and errors."""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import parse_qs, urlsplit

import pytest
from bill_builders import HAIKU, billed, console, dollars, query

KEY = "sk-admin-0123456789abcdef"
DAY = 86_400
PERIOD = "2026-10-01..2026-11-09"  # 40 days: more than a page of 31
MINI = "gpt-4o-mini-2024-07-18"
# Path: the most daily buckets on a page, and what it can be grouped by.
ENDPOINTS = {
    "/v1/organizations/usage_report/messages": (
        31,
        "model api_key_id workspace_id service_tier context_window inference_geo speed",
    ),
    "/v1/organizations/cost_report": (31, "description workspace_id"),
    "/v1/organization/usage/completions": (31, "model batch service_tier project_id api_key_id"),
    "/v1/organization/usage/embeddings": (31, "model project_id api_key_id"),
    "/v1/organization/costs": (180, "line_item project_id api_key_id"),
}


def result(report, groups, cents):
    """A day's figures. What is not grouped by is null."""
    figures, dimensions = {
        "messages": (
            {
                "uncached_input_tokens": 1000,
                "cache_creation": {"ephemeral_5m_input_tokens": 20, "ephemeral_1h_input_tokens": 3},
                "cache_read_input_tokens": 400,
                "output_tokens": 50,
            },
            {"model": {"model": HAIKU}},
        ),
        "cost_report": (
            {"amount": str(cents), "currency": "USD"},
            {"description": {"model": HAIKU, "cost_type": "tokens", "token_type": "output_tokens"}},
        ),
        "completions": (
            {"input_tokens": 1000, "input_cached_tokens": 400, "output_tokens": 50},
            {"model": {"model": MINI}},
        ),
        "embeddings": ({"input_tokens": 7}, {"model": {"model": "text-embedding-3-small"}}),
        "costs": (
            {"amount": {"value": cents / 100, "currency": "usd"}},
            {"line_item": {"line_item": f"{MINI}, output"}},
        ),
    }[report]
    [(group, values)] = dimensions.items()
    return figures | (values if group in groups else dict.fromkeys(values))


class Vendor(BaseHTTPRequestHandler):
    def do_GET(self):
        server, url = self.server, urlsplit(self.path)
        server.requests += 1
        if fault := server.faults.get(server.requests):
            return fault(self)
        asked = parse_qs(url.query)
        is_anthropic = "/organizations/" in url.path
        key = self.headers["x-api-key" if is_anthropic else "authorization"]
        if key != (KEY if is_anthropic else f"Bearer {KEY}"):
            return self.fail(401, f"Incorrect API key provided: {key}")
        most, allowed = ENDPOINTS[url.path]
        limit = int(asked.get("limit", [7])[0])
        groups = asked.get("group_by[]" if is_anthropic else "group_by", [])
        if (
            limit > most
            or not set(groups) <= set(allowed.split())
            or (is_anthropic and not self.headers["anthropic-version"])
            or ("speed" in groups and "fast-mode" not in self.headers.get("anthropic-beta", ""))
        ):
            return self.fail(400, "invalid request")
        names = ("starting_at", "ending_at") if is_anthropic else ("start_time", "end_time")
        read = (lambda text: datetime.fromisoformat(text).timestamp()) if is_anthropic else int
        write = (lambda n: f"{datetime.fromtimestamp(n, UTC):%FT%TZ}") if is_anthropic else int
        days = range(*(int(read(asked[name][0])) for name in names), DAY)
        offset, report = int(asked.get("page", [0])[0]), url.path.rpartition("/")[2]
        row = result(report, groups, server.cents)
        if not is_anthropic:
            row["object"] = f"organization.{'usage.' * (report != 'costs')}{report}.result"
        data = [
            {
                names[0]: write(day),
                names[1]: write(day + DAY),
                "results": [row] * bool(server.cents),
            }
            for day in days[offset : offset + limit]
        ]
        more = offset + limit < len(days)
        page = {"data": data, "has_more": more, "next_page": str(offset + limit) if more else None}
        header = "anthropic-organization-id" if is_anthropic else "openai-organization"
        return self.answer(200, page, {header: server.organization})

    def fail(self, status, message="no", headers=None):
        self.answer(status, {"error": {"type": "error", "message": message}}, headers)

    def answer(self, status, body, headers=None):
        self.send_response(status)
        for header in (headers or {}).items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    """`faults` has what to do instead of answering the request of each number."""
    for name in ("ANTHROPIC_ADMIN_KEY", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(name, KEY)
    with ThreadingHTTPServer(("127.0.0.1", 0), Vendor) as vendor:
        vars(vendor).update(requests=0, faults={}, cents=250, organization="org-a", waits=[])
        vendor.flags = ["--base-url", f"http://127.0.0.1:{vendor.server_port}"]
        monkeypatch.setattr("ccost.pull.client.sleep", vendor.waits.append)
        Thread(target=vendor.serve_forever, args=[0.01]).start()
        yield vendor
        vendor.shutdown()


@pytest.fixture
def pull(ccost, server):
    def command(provider="anthropic", *flags, period=PERIOD):
        run = ccost("pull", provider, "--period", period, *server.flags, *flags)
        files = b"".join(path.read_bytes() for path in Path().glob("ccost.duckdb*"))
        assert "0123456789" not in run.out + run.err and KEY.encode() not in files
        return run

    return command


def test_anthropic(pull, server):
    assert (pull().code, server.requests) == (0, 4)
    assert billed("usd", "model") == {HAIKU: "100"}
    assert billed("tokens", "token_type") == {
        "input": "40000",
        "cache_write": "800",
        "cache_write_1h": "120",
        "cache_read": "16000",
        "output": "2000",
    }
    assert query("select count(*) from bill_coverage where is_pulled and has_usd") == [(40,)]


def test_openai(pull, server):
    assert (pull("openai").code, server.requests) == (0, 5)
    assert billed("usd", "model") == {"gpt-4o-mini": "100"}
    assert billed("tokens", "token_type") == {
        "input": "24280",
        "cache_read": "16000",
        "output": "2000",
    }


@pytest.mark.parametrize("provider", ["anthropic", "openai"])
def test_pulling_again_takes_the_new_figures(pull, server, provider):
    pull(provider)
    assert pull(provider, "--format", "json").json["total"]["added"] == 0
    server.cents = 100
    pull(provider, period="2026-11-05..2026-11-14")
    assert dollars() == "97.5"  # 35 days at 2.50 and 10 at 1
    server.cents = 0
    pull(provider, period="2026-11")
    assert dollars() == "77.5"
    assert query("select count(*) from bill_coverage where has_usd and has_tokens") == [(61,)]


def test_a_pull_and_the_consoles_export_never_add(ccost, pull):
    ccost("ingest", console("console.csv", {1: "2.50", 2: "2.50"}))
    pull()
    assert billed("usd", "account") == {"org-a": "100"}


@pytest.mark.parametrize("provider", ["anthropic", "openai"])
def test_two_organisations_add(pull, server, provider):
    pull(provider)
    server.organization, server.cents = "org-b", 100
    pull(provider)
    assert billed("usd", "account") == {"org-a": "100", "org-b": "40"}


def test_accounts_that_only_the_user_names(pull, server):
    server.organization = "a-name"
    pull("openai", "--account", "prod")
    pull("openai", "--account", "lab")
    assert billed("usd", "account") == {"prod": "100", "lab": "100"}


def test_an_empty_report_that_names_nobody_erases_nothing(pull, server):
    server.organization = "a-name"
    pull("openai", period="2026-11-01")
    server.cents = 0
    assert "other figures" in " ".join(pull("openai", period="2026-11-01").out.split())
    assert dollars() == "2.5"


def test_retries_wait_as_asked(pull, server):
    soon = format_datetime(datetime.now(UTC) + timedelta(seconds=200), usegmt=True)
    server.faults = {
        2: lambda request: request.fail(429, headers={"retry-after": "7"}),
        3: lambda request: request.fail(529),
        4: lambda request: None,  # the connection drops
        5: lambda request: request.fail(503, headers={"retry-after": soon}),
    }
    assert pull().code == 0 and dollars() == "100"
    assert server.waits[:3] == [7, 1, 2] and 100 < server.waits[3] <= 200


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda request: request.fail(500, f"bad {KEY}"), "500 (bad [key]), 6 times"),
        (lambda request: request.fail(403), "is an admin key"),
        (lambda request: request.fail(429, headers={"retry-after": "9000"}), "wait 9000 s"),
        (lambda request: request.fail(302, headers={"location": "/elsewhere"}), "302"),
        (lambda request: request.answer(200, "<html>"), "not a report"),
        (lambda request: request.answer(200, {"data": [], "has_more": True}), "no way to reach"),
        (
            lambda request: request.answer(200, {"data": [{"starting_at": "x", "results": [7]}]}),
            "cannot be read",
        ),
        (
            lambda request: request.answer(
                200, {"data": [{"starting_at": "2026-11-01", "results": [{"amount": KEY}]}]}
            ),
            "cannot be read",
        ),
    ],
)
def test_a_failure_on_the_last_page_changes_nothing(pull, server, fault, cause):
    server.faults = dict.fromkeys(range(4, 20), fault)
    run = pull()
    assert run.code == 2 and cause in run.err and "Nothing was changed" in run.err
    assert not Path("ccost.duckdb").exists()


@pytest.mark.parametrize(
    ("key", "requests"), [("", 0), ("sk-0123456789\nx", 0), ("0123456789-wrong", 1)]
)
def test_a_missing_or_wrong_key(pull, server, monkeypatch, key, requests):
    monkeypatch.setenv("OPENAI_ADMIN_KEY", key)
    monkeypatch.delenv("OPENAI_ADMIN_API_KEY", raising=False)
    run = pull("openai")
    assert (run.code, server.requests) == (2, requests) and "OPENAI_ADMIN_KEY" in run.err


def test_bad_arguments_ask_for_nothing(pull, server):
    assert "Did you mean 'openai'" in pull("opnai").err
    assert "has not begun" in pull(period="2099-01").err
    assert "https://" in pull("openai", "--base-url", server.flags[1].replace("http", "ftp")).err
    assert server.requests == 0


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
@pytest.mark.parametrize("moment", ["fetching", "bills/insert", "bills/settle"])
def test_kill_9_loses_nothing(pull, server, moment):
    pull()
    server.cents, server.requests = 100, 0
    # The process kills itself just after a statement of its transaction.
    program = f"""
import os, ccost.cli.app, ccost.ledger
run = ccost.ledger.Ledger.run
def fatal(self, query, /, **values):
    result = run(self, query, **values)
    return os.kill(os.getpid(), 9) if query == {moment!r} else result
ccost.ledger.Ledger.run = fatal
ccost.cli.app.main()
"""
    if moment == "fetching":
        server.faults = {4: lambda request: process.kill()}
    arguments = ["pull", "anthropic", "--period", PERIOD, *server.flags]
    process = subprocess.Popen([sys.executable, "-P", "-c", program, *arguments])
    assert process.wait() == -9
    assert dollars() == "100"
    assert pull().code == 0 and dollars() == "40"
