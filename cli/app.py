"""The `ccost` program: its commands, and how a failure becomes a message and an exit code."""

import gc
import io
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from ccost.errors import CcostError

# Each is the function of that name in the module of that name.
COMMANDS = (
    "demo",
    "ingest",
    "pull",
    "status",
    "reconcile",
    "report",
    "check",
    "ack",
    "context",
    "prices",
    "close",
    "remove",
    "sql",
)
COULD_NOT_RUN = 2
INTERRUPTED, PIPE_CLOSED = 130, 141  # as a shell reports SIGINT and SIGPIPE


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"ccost {version('ccost')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, help="Print the version.")
    ] = False,
) -> None:
    """Reconcile LLM usage logs with providers' bills, and see what a resolved case costs.

    \b
    Start with:
      ccost demo
      ccost ingest usage.jsonl bill.csv
      ccost reconcile --period last-month
      ccost report --by journey

    Exit codes: 0 fine, 1 a finding, 2 could not run, 3 data is missing.
    """


def run(arguments: list[str]) -> int:
    """Run one command line and return its exit code."""
    app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_root)
    # Only the command that was asked for is imported.
    for name in [name for name in COMMANDS if [name] == arguments[:1]] or COMMANDS:
        app.command(name)(getattr(import_module(f"ccost.cli.{name}"), name))
    try:
        try:
            app(arguments, prog_name="ccost")
        finally:
            sys.stdout.flush()
    except (SystemExit, BrokenPipeError) as end:
        if isinstance(end, BrokenPipeError) or isinstance(end.__context__, BrokenPipeError):
            # The reader has gone, as `head` does. Typer and Rich would exit 1, like a finding.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return PIPE_CLOSED
        return int(end.code or 0)
    except Exception as error:
        return _fail(error)
    return 0


def _fail(error: Exception) -> int:
    import traceback

    import duckdb

    from ccost.cli.output import say

    if isinstance(error.__cause__, KeyboardInterrupt) or "Query interrupted" in str(error):
        return INTERRUPTED
    if isinstance(error, CcostError | OSError):
        say(f"ccost: {error}", "red")
    elif isinstance(error, duckdb.OutOfMemoryException):
        say(
            f"ccost: {str(error).splitlines()[0]}\nThe ledger keeps what it held. Take less at "
            "once (--period, or fewer files), or allow more memory, as in CCOST_MEMORY=8GB.",
            "red",
        )
    elif isinstance(error, duckdb.OperationalError | duckdb.FatalException):
        say(
            f"ccost: {str(error).splitlines()[0]}\nThe ledger keeps what it held. Check free disk "
            "space; if the file is damaged, restore it from a backup.",
            "red",
        )
    else:  # a bug, which must not exit 1 and pass for a finding
        traceback.print_exception(error)
    return COULD_NOT_RUN


def main() -> None:
    os.umask(0o077)  # the ledger's log and DuckDB's spill files are as private as the ledger
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    gc.set_threshold(200_000)  # searching fresh imports for garbage takes a sixth of a short run
    code = run(sys.argv[1:])
    gc.freeze()  # and so does searching them again at exit
    sys.exit(code)
