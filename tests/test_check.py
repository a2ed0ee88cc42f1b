"""`ccost check` night after night: statuses, memory, acknowledgements and the webhook."""

import json
import socket
import threading
from datetime import date, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from builders import call, write, write_log

from ccost.check import webhook

SECRET = "T0/B0/s3cr3t-t0k3n"


def day(number):
    """Counted from 1 November."""
    return date(2026, 10, 31) + timedelta(number)


@pytest.fixture
def load(ccost):
    """Logs of $10 a day, and a bill that is `leak(day)` percent higher."""

    def run(leak, days=30, billed_days=None, count=lambda n: 10, step="answer", db="ccost.duckdb"):
        lines = [
            call(100_000, 180_000, ts=f"{day(n)}T{2 + k % 20:02}:00:00Z", step=step)
            | {"conversation_id": f"c{n}-{k}"}
            for n in range(1, days + 1)
            for k in range(count(n))
        ]
        bill = ["date,provider,model,token_type,tokens,amount_usd"]
        for n in range(1, (billed_days or days) + 1):
            for kind, each, rate in (("input", 100_000, 1), ("output", 180_000, 5)):
                tokens = round(count(n) * each * (1 + leak(n) / 100))
                bill.append(
                    f"{day(n)},anthropic,claude-haiku-4-5,{kind},{tokens},{tokens * rate / 1e6}"
                )
        files = write_log("calls.jsonl", lines), write("bill.csv", "\n".join(bill))
        assert ccost("ingest", *files, "--db", db).code == 0

    return run


@pytest.fixture
def night(ccost):
    return lambda number, *more: ccost("check", "--as-of", day(number), "--format", "json", *more)


def states(run):
    return [(finding["kind"], finding["state"]) for finding in run.json["findings"]]


def test_all_is_well_though_the_bill_lags(ccost, load):
    load(lambda n: 0, billed_days=27)
    before = Path("ccost.duckdb").read_bytes()
    result = ccost("check", "--as-of", "2026-11-30")
    assert result.code == 0
    assert "all is well" in result.out
    assert "anthropic through 2026-11-27" in result.out
    assert vars(ccost("check", "--as-of", "2026-11-30", "--quiet")) == {
        "code": 0,
        "out": "",
        "err": "",
    }
    assert Path("ccost.duckdb").read_bytes() == before


def test_nothing_to_compare_is_not_all_is_well(ccost):
    assert ccost("check").code == 2
    assert not Path("ccost.duckdb").exists()
    ccost("ingest", write_log("calls.jsonl", [call(conversation_id="c1")]))
    result = ccost("check", "--as-of", "2026-11-03", "--quiet")
    assert result.code == 3
    assert "cannot tell" in result.out


def test_the_default_day_is_yesterday(ccost, load, monkeypatch):
    load(lambda n: 0)
    monkeypatch.setattr("ccost.periods.today", lambda: date(2026, 11, 21))
    assert ccost("check", "--format", "json").json["period"] == "2026-10-17..2026-11-20"


def test_a_growing_leak_is_reported_before_it_reaches_three_percent(load, night):
    def leak(n):
        return 1 + 7 * (n - 1) / 29

    first = None
    for n in range(3, 31):  # each night brings one day of logs, and a bill that is a day behind
        load(leak, days=n, billed_days=n - 1)
        if first := night(n).json["findings"]:
            break
    assert leak(n) < 3
    assert [(f["kind"], f["model"]) for f in first] == [("unlogged", "claude-haiku-4-5")]


def test_a_monthly_bill_is_compared_after_its_first_day_has_left_the_window(ccost, night):
    lines = [call(1_000_000, 0, ts=f"{day(n)}T12:00:00Z", job="evals") for n in range(-1, 51)]
    bill = "date,provider,model,tokens,amount_usd\n2026-11,anthropic,claude-haiku-4-5,40000000,40"
    ccost("ingest", write_log("calls.jsonl", lines), write("bill.csv", bill))
    assert [(f["kind"], f["usd"]) for f in night(50).json["findings"]] == [("unlogged", "10")]
    assert night(20).code == 3


def test_a_past_day_is_judged_as_it_was_then(load, night):
    def judged(days):
        db = f"{days}.duckdb"
        load(
            lambda n: 10 * (n > 14) + 30 * (n > 18), days, count=lambda n: 10 + 40 * (n > 18), db=db
        )
        return night(18, "--db", db).json

    then = judged(18)
    assert [finding["usd"] for finding in then["findings"]] == ["4"]
    assert judged(30)["findings"] == then["findings"]


def test_a_finding_stays_known_while_its_first_day_slides_out_of_the_window(load, night):
    load(lambda n: 10 * (n >= 5), days=90)
    [first] = night(10).json["findings"]
    assert (first["state"], first["since"]) == ("new", "2026-11-05")
    for number in (11, 40, 41, 65, 90):
        result = night(number)
        [finding] = result.json["findings"]
        assert (result.code, finding["state"]) == (1, "known")
        assert (finding["id"], finding["since"]) == (first["id"], "2026-11-05")


def test_an_acknowledged_finding_is_quiet_until_it_grows(ccost, load, night):
    load(lambda n: 10 * (n > 10))
    id = night(20).json["findings"][0]["id"]
    assert "until it passes $15.00" in ccost("ack", id, "--reason", "fix ships soon").out
    quiet = night(25)
    assert (quiet.code, quiet.json["findings"]) == (0, [])
    assert quiet.json["acknowledged"][0]["reason"] == "fix ships soon"
    assert states(night(26)) == [("unlogged", "grown")]
    assert ccost("ack", id, "--reason", "later", "--up-to", "10").code == 2
    assert ccost("ack", id, "--reason", "later", "--up-to", "100").code == 0
    assert night(30).code == 0
    assert [row["reason"] for row in ccost("ack", "--format", "json").json["acknowledged"]] == [
        "later"
    ]
    assert ccost("ack", id, "--undo").code == 0
    assert states(night(30)) == [("unlogged", "known")]


def test_an_acknowledgement_does_not_cover_the_next_spike(ccost, load, night):
    load(lambda n: 0, count=lambda n: {18: 90, 28: 60}.get(n, 10))
    ccost("ack", night(18).json["findings"][0]["id"], "--reason", "backfill")
    assert night(27).code == 0
    [finding] = night(28).json["findings"]
    assert (finding["since"], finding["state"]) == ("2026-11-28", "new")


def test_an_acknowledgement_does_not_cover_a_later_leak(ccost, load, night):
    load(lambda n: 90 * (n in (3, 4)) + 5 * (n >= 33), days=45)
    ccost("ack", night(10).json["findings"][0]["id"], "--reason", "fixed")
    assert night(32).code == 0
    assert states(night(34)) == [("unlogged", "new")]
    assert states(night(35)) == [("unlogged", "known")]
    assert night(45).code == 1


def test_ack_needs_a_known_id_and_a_reason(ccost, load, night):
    load(lambda n: 10)
    id = night(30).json["findings"][0]["id"]
    assert "--reason" in ccost("ack", id).err
    assert "No finding has the id 'nope'" in ccost("ack", id, "nope", "--reason", "x").err
    assert "not acknowledged" in ccost("ack", id, "--undo").err
    assert night(30).code == 1


@pytest.fixture
def slack(monkeypatch):
    """A local webhook that gives `answers` in turn, then 200."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            server.posts.append((self.path, self.headers["content-type"], json.loads(body)))
            answer = server.answers.pop(0) if server.answers else 200
            if answer == "hang":
                done.wait()
            elif answer != "drop":
                self.send_response(answer)
                self.send_header("location", "/elsewhere")
                self.send_header("retry-after", "0")
                self.end_headers()
                self.wfile.write(self.path.encode())

        def log_message(self, *_):
            pass

    monkeypatch.setattr(webhook, "FIRST_WAIT_SECONDS", 0)
    server, done = ThreadingHTTPServer(("127.0.0.1", 0), Handler), threading.Event()
    server.posts, server.answers = [], []
    server.url = f"http://127.0.0.1:{server.server_port}/{SECRET}"
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    yield server
    done.set()
    server.shutdown()
    server.server_close()


def test_findings_are_posted_and_a_quiet_night_is_not(load, night, slack, monkeypatch):
    load(lambda n: 10 * (n > 20))
    monkeypatch.setenv("CCOST_WEBHOOK", slack.url)
    assert (night(20).code, slack.posts) == (0, [])
    result = night(30)
    [(path, kind, body)] = slack.posts
    assert (result.code, path, kind) == (1, f"/{SECRET}", "application/json")
    assert body["text"].startswith("ccost check through 2026-11-30: 1 finding, 1 new\n")
    assert result.json["findings"][0]["message"] in body["text"]
    assert SECRET.encode() not in Path("ccost.duckdb").read_bytes()
    night(30)
    assert "1 finding, 0 new" in slack.posts[1][2]["text"]


def test_without_repeats_a_finding_is_posted_once_even_if_seen_by_hand(ccost, load, night, slack):
    load(lambda n: 10 * (n > 20))
    write("ccost.toml", "[check]\nrepeat_posts = false\n")
    id = night(22).json["findings"][0]["id"]
    for number in (22, 23):
        night(number, "--webhook", slack.url)
    assert len(slack.posts) == 1
    ccost("ack", id, "--reason", "on it")
    for number in (24, 29, 30):
        night(number, "--webhook", slack.url)
    assert len(slack.posts) == 2
    assert "grown unlogged" in slack.posts[1][2]["text"]


@pytest.mark.parametrize(
    ("answers", "said"),
    [
        ([500] * 3, "answered 500"),
        ([404], "answered 404"),
        ([302], "answered 302"),
        (["drop"] * 3, "could not be reached"),
        (["hang"], "ReadTimeout"),
    ],
)
def test_a_failed_post_is_exit_2_and_the_finding_stays_new(
    load, night, slack, monkeypatch, answers, said
):
    load(lambda n: 10)
    slack.answers = list(answers)
    with monkeypatch.context() as patch:
        if "hang" in answers:
            patch.setattr(webhook, "TIMEOUT_SECONDS", 0.3)
            patch.setattr(webhook, "ATTEMPTS", 1)
        failed = night(30, "--webhook", slack.url)
    assert (failed.code, len(slack.posts)) == (2, len(answers))
    assert said in failed.err
    assert states(failed) == [("unlogged", "new")]
    assert "s3cr3t" not in failed.out + failed.err
    assert states(night(30, "--webhook", slack.url)) == [("unlogged", "new")]
    assert states(night(30)) == [("unlogged", "known")]


def test_a_busy_webhook_is_tried_again(load, night, slack):
    load(lambda n: 10)
    slack.answers = [429, 503]
    assert (night(30, "--webhook", slack.url).code, len(slack.posts)) == (1, 3)


def test_a_refused_connection_and_a_bad_url(load, night, slack):
    load(lambda n: 10 * (n > 20))
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        refused = night(30, "--webhook", f"http://127.0.0.1:{deaf.getsockname()[1]}/{SECRET}")
    for result in (refused, night(20, "--webhook", SECRET), night(20, "--webhook", "")):
        assert result.code == 2
        assert "s3cr3t" not in result.err


def test_a_name_from_a_log_cannot_ping_a_channel(ccost, load, night, slack):
    step = "<!channel> @all & \x1b[31m\n[red]"
    load(lambda n: 0, count=lambda n: 60 if n == 30 else 10, step=step)
    result = ccost("check", "--as-of", "2026-11-30", "--webhook", slack.url)
    assert "&lt;!channel&gt; @\u200ball &amp; \\x1b[31m\\n[red]" in slack.posts[0][2]["text"]
    assert "\x1b" not in result.out
