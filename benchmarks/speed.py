"""The figures of docs/performance.md: `python benchmarks/speed.py [GROUP...]`.

Inputs and peers are made once, in BENCH_DIR (default build/bench), and need about 25 GB. A row is
ccost's time, CPU time and peak memory, the same for its comparison, and the ratio of the times.
"""

import compileall
import gzip
import multiprocessing
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import inputs
from timing import ENVIRONMENT, Work, once, row

MILLION = 1_000_000
MONTH, PER_DAY = 10 * MILLION + 20, 333_334  # 30 whole days
DIMENSIONS = (
    *("journey", "step", "model", "provider", "tenant", "channel", "conversation", "outcome"),
    *("scope", "job", "day", "week", "month", "tag:release", "journey,step,model"),
)
PLAIN_REPORT = """
with calls as (
    select *, lead(attempt) over (partition by conversation_id, turn, step order by ts) > attempt
        as is_waste
    from events
)
select
    journey, count(*), count(distinct conversation_id),
    count(distinct conversation_id) filter (outcome = 'resolved'),
    sum(usage.input_tokens + 5 * usage.output_tokens) filter (is_waste is not true),
    sum(usage.input_tokens + 5 * usage.output_tokens) filter (is_waste)
from calls group by journey
"""


def made(path, write, *arguments):
    if not Path(path).exists():
        # In a process of its own, since a child's peak memory starts at its parent's.
        with multiprocessing.Pool(1) as pool:
            pool.apply(write, (f"draft-{path}", *arguments))
        Path(f"draft-{path}").rename(path)
    return path


def python(code):
    return f"python -c {shlex.quote(code)}"


def duck(database, query):
    return python(f"import duckdb; duckdb.connect({database!r}).execute({query!r}).fetchall()")


def erase(*paths):
    for path in paths:
        Path(path).unlink(missing_ok=True)


def load(path, *after, codes=(0,)):
    return Work([f"ccost ingest {path}", *after], lambda: erase("ccost.duckdb"), codes)


def month_ledger():
    log = made("month.jsonl", inputs.log, 0, MONTH, PER_DAY)
    bill = made("month.csv", inputs.bill, MONTH, PER_DAY)
    once(Work([f"ccost ingest {log} {bill} --db month.duckdb"]))
    return "month.duckdb"


def ingest():
    log = made("2m.jsonl", inputs.log, 0, 2 * MILLION, 66_667)
    bare = duck("bare.duckdb", f"create table events as from read_json('{log}')")
    row("Ingest 2M events", load(log), Work([bare], lambda: erase("bare.duckdb")))


def month():
    db = month_ledger()
    raw = "create table if not exists events as from read_json('month.jsonl')"
    once(Work([duck("raw.duckdb", raw)]))
    plain = Work([duck("raw.duckdb", PLAIN_REPORT)])
    row("report --by journey", Work([f"ccost report --by journey --db {db}"]), plain)
    imports = Work([python("import duckdb, typer, rich.table")])
    row("reconcile", Work([f"ccost reconcile --period 2026-11 --db {db}"]), imports)
    row("check", Work([f"ccost check --as-of 2026-11-30 --db {db}"]), imports)
    day = made("day.jsonl", inputs.log, MONTH, MONTH + PER_DAY, PER_DAY)
    more = Work([f"ccost ingest {day}"], lambda: shutil.copyfile(db, "ccost.duckdb"))
    row("One more day", more, load(day))


def reports(db=None, runs=3, period=""):
    """`period` narrows the commands that hold a value for each call or case in memory."""
    db = db or month_ledger()
    for command in (
        *(f"report --by {by}" for by in DIMENSIONS),
        f"report --by step --format json {period}",
        f"report --by conversation --output all.parquet {period}",
        "report --by step --period 2026-11-16..2026-11-30 --compare 2026-11-01..2026-11-15",
        "report --by step --what-if step=answer:model=claude-haiku-4-5",
        "report --by step --amortize-cache",
        "report --by tenant --period 2026-11 --chargeback",
        "report --format html",
        "reconcile --period 2026-11 --format html",
        "reconcile --period 2026-11",
        "check --as-of 2026-11-30",
        f"context {period}",
        "status",
    ):
        row(command, Work([f"ccost {command} --db {db}"], codes=(0, 1)), runs=runs)
    api = f"import ccost; ccost.report(ccost.open_ledger({db!r}), 'journey').to_polars()"
    row("Python: report by journey, to Polars", Work([python(api)]), runs=runs)


def ccusage():
    if not Path("node_modules").exists():
        subprocess.run(["npm", "install", "--prefix", ".", "ccusage@20.0.24"], check=True)
    folder = ENVIRONMENT["CLAUDE_CONFIG_DIR"] = made("claude", inputs.transcripts, 1500, 100, 10500)
    peer = Work(["node_modules/.bin/ccusage claude daily --offline --json"])
    first = load(folder, "ccost report --by day")
    row("2 GB of transcripts", first, peer)
    row("The same, nothing new", Work(first.commands), peer)


def tokenbill():
    if not Path("peer").exists():
        once(Work(["python -m venv peer", "peer/bin/pip install tokenbill==0.2.0"]))
    folder = made("short", inputs.transcripts, 200, 1000, 200)

    def start_afresh():
        shutil.rmtree(".tokenbill", ignore_errors=True)
        once(Work(["peer/bin/tokenbill init"]))

    jobs = (f"ingest {folder}", "bill --since 2026-11-01 --until 2026-12-01")
    peer = Work([f"peer/bin/tokenbill {job} --db .tokenbill/db" for job in jobs], start_afresh)
    row("200,000 calls", load(folder, "ccost report --by day"), peer, runs=3)


def compressed(path, source):
    Path(path).write_bytes(gzip.compress(Path(source).read_bytes(), 6))


def formats():
    calls, files = 200_000, {}
    for number, kind in enumerate(inputs.LINES):
        files[kind] = made(f"format-{number}.jsonl", inputs.log, 0, calls, calls // 30, kind)
    files |= {
        "events, gzip": made("events.gz", compressed, files["events"]),
        "events, CSV": made("events.csv", inputs.table, calls),
        "events, Parquet": made("events.parquet", inputs.table, calls),
        "50,000 files of one event": made("tiny", inputs.tiny_files, 50_000),
        "AWS bill of 1M rows": made("cur.csv", inputs.cloud_bill, MILLION),
        "100 events": made("small.jsonl", inputs.log, 0, 100, 10),
    }
    for kind, name in files.items():
        size = sum(file.stat().st_size for file in [*Path(name).glob("*")] or [Path(name)])
        row(f"{kind} | {size / MILLION:.0f} MB", load(name, codes=(0, 1)), runs=3)
    row("report on 100 events", Work(["ccost report"]))
    api = "import ccost, ccost.ingest as i; i.ingest(ccost.open_ledger(mode='create'), '{}')"
    fresh = Work([python(api.format(files["events"]))], lambda: erase("ccost.duckdb"))
    row("Python: ingest events", fresh)
    row("--help", Work(["ccost --help"]))


def scale():
    """Ten months like the one above, each loaded as one file."""
    erase("year.duckdb")
    bill = made("year.csv", inputs.bill, 10 * MONTH, PER_DAY)
    for number in range(10):
        erase("piece.jsonl")
        log = made("piece.jsonl", inputs.log, number * MONTH, (number + 1) * MONTH, PER_DAY)
        work = Work([f"ccost ingest {log} --db year.duckdb"])
        row(f"10M events into {10 * number}M", work, runs=1)
    once(Work([f"ccost ingest {bill} --db year.duckdb"]))
    print(f"The ledger has {Path('year.duckdb').stat().st_size / 1e9:.1f} GB")
    reports("year.duckdb", runs=1, period="--period 2027-03")


if __name__ == "__main__":
    groups = {job.__name__: job for job in (ingest, month, ccusage, tokenbill, formats, reports)}
    for package in ("ccost", "cli", "sql", "pricing"):  # as pip does when it installs them
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
    folder = Path(os.environ.get("BENCH_DIR", "build/bench"))
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    for name in sys.argv[1:] or groups:
        print(f"\n{name}", flush=True)
        (groups | {"scale": scale})[name]()
