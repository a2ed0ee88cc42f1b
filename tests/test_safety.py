"""Real processes that are killed, overlap or run out of room, and ledgers that are not ours."""

import gzip
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import duckdb
import pytest
from builders import call, write, write_log

from ccost import open_ledger
from ccost.ledger import storage

CCOST = [sys.executable, "-m", "ccost"]
STOPS = int(os.environ.get("STOPS", 7))  # set it higher for a long run
LEDGER = Path("ccost.duckdb")
LEDGERS = Path(__file__).parent / "fixtures" / "ledgers"
# Signals the process at the nth line that the ledger's code runs: a statement, a commit, a copy.
STOPPER = """
import os, sys, ccost.ledger
from ccost.cli.app import main
left, signal = int(sys.argv.pop(1)), int(sys.argv.pop(1))
def count(frame, event, _):
    global left
    module = frame.f_globals.get("__name__", "")
    if module.startswith("ccost.ledger") and "<" not in frame.f_code.co_name:
        left -= event == "line"
        if left == 0 and event == "line":
            os.kill(os.getpid(), signal)
        return count
sys.settrace(count)
try:
    main()
finally:
    print(-left, file=sys.stderr)
"""


def start(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*CCOST, *arguments], **pipes, **options)


def stopped_at(step, how, *arguments, before=""):
    command = [sys.executable, "-c", before + STOPPER, str(step), str(int(how)), *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def steps_of(*arguments, before=""):
    return int(stopped_at(0, 0, *arguments, before=before).stderr.split()[-1])


def many_calls(name, count, first=0):
    line = json.dumps(call(id="@", conversation_id="c@")) + "\n"
    return write(name, "".join(line.replace("@", str(n)) for n in range(first, first + count)))


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.parametrize("is_first", [True, False])
def test_an_ingest_stopped_at_any_step_gives_the_clean_result_when_rerun(
    ccost, spend, how, is_first
):
    write("bill.csv", "date,provider,amount_usd\n2026-11-03,anthropic,1.50\n")
    files = [write_log("a.jsonl", [call(), call(), call(id="0")]), "bill.csv"]
    if not is_first:
        ccost("ingest", many_calls("old.jsonl", 2), "--db", "old.duckdb")

    def reset():
        for file in Path().glob("ccost.duckdb*"):
            file.unlink()
        if not is_first:
            shutil.copy("old.duckdb", LEDGER)

    reset()
    steps = steps_of("ingest", *files)
    for step in range(10 + how, steps, steps // STOPS):
        reset()
        stopped = stopped_at(step, how, "ingest", *files)
        assert stopped.returncode in (-how, 128 + how) and "Traceback" not in stopped.stderr
        if LEDGER.exists():
            assert spend()["calls"] in ((0, 3) if is_first else (2, 4))
        assert ccost("ingest", *files).code == 0
        [held] = ccost("status", "--format", "json").json["providers"]
        assert (held["calls"], held["billed_usd"]) == (3 if is_first else 4, "1.5")


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_an_ingest_stopped_while_duckdb_writes(ccost, spend, how):
    ccost("ingest", many_calls("old.jsonl", 1))
    size, ingest = LEDGER.stat().st_size, start("ingest", many_calls("big.jsonl", 300_000))
    while ingest.poll() is None and LEDGER.stat().st_size == size:
        time.sleep(0.002)
    ingest.send_signal(how)
    assert "Traceback" not in ingest.communicate()[1]
    assert spend()["calls"] in (1, 300_000)
    assert ccost("ingest", "big.jsonl").code == 0
    assert spend()["total_usd"] == "450"


@pytest.mark.parametrize("is_first", [True, False])
def test_a_full_disk_loses_nothing(ccost, spend, is_first):
    if not is_first:
        ccost("ingest", many_calls("old.jsonl", 1))
    room = 4096 if is_first else LEDGER.stat().st_size
    ingest = start(
        "ingest",
        many_calls("big.jsonl", 150_000),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    message = ingest.communicate()[1]
    assert (ingest.returncode, "Traceback" in message) == (2, False)
    assert not LEDGER.exists() if is_first else spend()["calls"] == 1
    assert ccost("ingest", "big.jsonl").code == 0
    assert spend()["calls"] == 150_000


def test_overlapping_jobs_take_turns(spend):
    logs = [many_calls(f"{n}.jsonl", 1000, first=500 * n) for n in range(3)]
    jobs = [start("ingest", log) for log in logs]
    assert [(job.communicate()[1], job.returncode) for job in jobs] == [("", 0)] * 3
    assert spend()["calls"] == 2000


def test_a_report_waits_for_a_writer_and_then_says_who_it_is(ccost):
    ccost("ingest", many_calls("a.jsonl", 1))
    with open_ledger(mode="write"):
        patient = start("report", "--by", "model")
        hasty = start("report", "--by", "model", env=os.environ | {"CCOST_WAIT": "1"})
        assert f"PID {os.getpid()}" in hasty.communicate()[1]
        assert (hasty.returncode, patient.poll()) == (2, None)
    assert "claude-haiku-4-5" in patient.communicate()[0]


def test_a_log_that_is_written_during_ingests_counts_each_line_once(ccost, spend):
    writer = subprocess.Popen(
        [
            sys.executable,
            "-c",
            "import sys, time\nlog = open('live.jsonl', 'ab', 0)\nfor n in range(1500):\n"
            "    for half in sys.argv[1][:40], sys.argv[1][40:]:\n"
            "        log.write(half.encode()); time.sleep(0.0005)",
            json.dumps(call()) + "\n",
        ]
    )
    Path("live.jsonl").touch()
    while writer.poll() is None:
        assert ccost("ingest", "live.jsonl").code == 0
    ccost("ingest", "live.jsonl")
    assert spend()["calls"] == 1500


def _newer():
    with duckdb.connect(LEDGER) as db:
        db.execute("update ledger_format set version = 999")


def _foreign():
    LEDGER.unlink()
    with duckdb.connect(LEDGER) as db:
        db.execute("create table calls as select 1")


def _overwritten():
    content = LEDGER.read_bytes()
    LEDGER.write_bytes(content[:12288] + b"\xaa" * (len(content) - 12288))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (_newer, "written by a newer ccost"),
        (_foreign, "not a ccost ledger"),
        (_overwritten, "could not be opened"),
        (lambda: os.truncate(LEDGER, 20_000), "could not be opened"),
        (lambda: LEDGER.write_text("date,usd\n"), "could not be opened"),
    ],
)
def test_a_file_that_is_not_a_sound_ledger_is_refused_and_untouched(ccost, spoil, message):
    ccost("ingest", many_calls("a.jsonl", 1))
    spoil()
    before = LEDGER.read_bytes()
    for command in (["ingest", many_calls("b.jsonl", 2)], ["status"]):
        run = ccost(*command)
        assert (run.code, message in run.err, LEDGER.read_bytes() == before) == (2, True, True)


@pytest.mark.parametrize(
    "command", ["status", "reconcile", "report --by step", "check", "context", "close 2026-11"]
)
def test_a_job_in_the_wrong_folder_fails(ccost, command):
    run = ccost(*command.split())
    assert (run.code, "There is no ledger" in run.err, LEDGER.exists()) == (2, True, False)


def test_the_ledger_is_its_owners_alone(ccost):
    ccost("ingest", many_calls("a.jsonl", 1))
    assert LEDGER.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("version", range(1, storage.latest_format() + 1))
def test_a_ledger_of_each_format_opens_whole(ccost, spend, version):
    LEDGER.write_bytes(gzip.decompress((LEDGERS / f"format-{version}.duckdb.gz").read_bytes()))
    assert spend("journey") == {"refund": "0.003", None: "0.0015"}
    assert spend()["resolved"] == 1
    assert ccost("reconcile", "--format", "json").json["total"]["billed_usd"] == "0.0045"
    assert len(ccost("status", "--rejected", "--format", "json").json["rejected"]) == 1
    assert ccost("ingest", write_log("again.jsonl", [call(id="a"), call(id="new")])).code == 0
    assert spend()["calls"] == 4
    assert "closed" in ccost("report", "--by", "model", "--period", "2026-11").out


@pytest.fixture
def next_format(ccost, monkeypatch):
    """A ledger of today's format, and a ccost that has one more migration."""
    ccost("ingest", many_calls("a.jsonl", 2))
    steps = Path(shutil.copytree(storage.MIGRATIONS, "migrations")).absolute()
    step = steps / f"{storage.latest_format() + 1}_notes.sql"
    step.write_text("alter table calls add column note varchar; update calls set note = 'kept';")
    monkeypatch.setattr(storage, "MIGRATIONS", steps)
    return step


def notes():
    with open_ledger() as ledger:
        return ledger.db.execute("select note from calls").fetchall()


def test_a_failed_migration_changes_nothing_and_keeps_a_backup(ccost, next_format):
    sound = next_format.read_text()
    next_format.write_text(sound + "select error('no room');")
    run = ccost("status")
    [backup] = Path().glob("*.backup")
    assert (run.code, str(backup) in run.err) == (2, True)
    with duckdb.connect(backup, read_only=True) as db:
        assert db.execute("select count(*) from calls").fetchall() == [(2,)]
    next_format.write_text(sound)
    assert (notes(), backup.exists()) == ([("kept",)] * 2, False)


def test_a_migration_killed_at_any_step_is_done_by_the_next_command(next_format):
    use = "import pathlib, ccost.ledger.storage as s; s.MIGRATIONS = pathlib.Path('migrations')\n"
    shutil.copy(LEDGER, "old.duckdb")
    upgrading = steps_of("status", before=use) - steps_of("status", before=use)
    opening = 25
    for step in range(opening, opening + upgrading, max(1, upgrading // STOPS)):
        shutil.copy("old.duckdb", LEDGER)
        assert stopped_at(step, signal.SIGKILL, "status", before=use).returncode == -signal.SIGKILL
        assert notes() == [("kept",)] * 2


@pytest.mark.parametrize("output", ["table", "csv", "json"])
def test_a_closed_pipe_ends_quietly(ccost, output):
    ccost("ingest", many_calls("a.jsonl", 3))
    report = start("report", "--by", "conversation", "--format", output)
    report.stdout.close()
    assert (report.stderr.read(), report.wait()) == ("", 141)


def test_output_is_utf8_whatever_the_locale(ccost, monkeypatch):
    ccost("ingest", write_log("a.jsonl", [call(step="café")]))
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    report = subprocess.run([*CCOST, "report", "--by", "step"], capture_output=True, check=True)
    assert "café".encode() in report.stdout


def test_duckdb_never_fetches_an_extension(ccost):
    ccost("ingest", many_calls("a.jsonl", 1))
    with open_ledger() as ledger:
        query = "select value from duckdb_settings() where name like 'auto%_known_extensions'"
        assert ledger.db.execute(query).fetchall() == [("false",)] * 2


def test_nothing_else_opens_a_socket():
    watch = (
        "import os, sys; from ccost.cli.app import run\n"
        "sys.addaudithook(lambda event, _: event.startswith('socket.') and os._exit(99))\n"
        "run(['demo', '--keep', 'sample']); os.chdir('sample')\n"
        "commands = 'check', 'prices', 'context', 'reconcile --output a.html'\n"
        "sys.exit(2 in [run(command.split()) for command in commands])"
    )
    assert subprocess.run([sys.executable, "-c", watch], capture_output=True).returncode == 0
