"""The ledger's file: creating it, waiting for it, checking its format and migrating it."""

import os
import re
import shutil
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import duckdb

from ccost import sql
from ccost.errors import CcostError

# sql/ledger/<n>_*.sql take a ledger from format n - 1 to n. A released file never changes.
MIGRATIONS = sql.ROOT / "ledger"
WAIT_SECONDS = 120
MEMORY_LIMIT = "1400MB"


def ledger_path(path: str | Path | None) -> Path:
    return Path(path or os.environ.get("CCOST_DB") or "ccost.duckdb")


def latest_format() -> int:
    return max(int(step.name.split("_")[0]) for step in MIGRATIONS.glob("*.sql"))


def connect(path: Path, mode: str) -> duckdb.DuckDBPyConnection:
    if not path.exists():
        if mode != "create":
            raise CcostError(
                f"There is no ledger at {path.absolute()}. "
                "Load a file with `ccost ingest FILE`, or name the ledger with --db or CCOST_DB."
            )
        _create(path)
    # Look before writing: a file that is not ours must stay untouched.
    db = _attach(path, read_only=True)
    try:
        version = _format(db, path)
    except BaseException:
        db.close()
        raise
    if mode == "read" and version == latest_format():
        return db
    db.close()
    if version < latest_format():
        _upgrade(path)
    return _attach(path, read_only=mode == "read")


def _attach(path: Path, read_only: bool) -> duckdb.DuckDBPyConnection:
    """Readers share a ledger and a writer has it alone; each waits for its turn."""
    db = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "memory_limit": os.environ.get("CCOST_MEMORY", MEMORY_LIMIT),
            "temp_directory": str(Path(tempfile.gettempdir(), f"ccost-{os.urandom(8).hex()}")),
            "python_enable_replacements": False,
        }
    )
    db.execute(
        "set timezone = 'UTC'; set enable_progress_bar = false;"
        "set enable_progress_bar_print = false"
    )
    attach = f"attach {sql.literal(str(path.absolute()))} as ledger"
    options = "read_only" if read_only else "storage_version 'v2.0.0'"
    patience = _patience()
    deadline = time.monotonic() + patience
    while True:
        try:
            db.execute(f"{attach} (type duckdb, {options}); use ledger")
            return db
        except duckdb.Error as error:
            is_held = re.search("Could not set lock|already open in|being used by", str(error))
            if not is_held or time.monotonic() >= deadline:
                db.close()
                raise (
                    _held(path, error, patience) if is_held else _unreadable(path, error)
                ) from None
            time.sleep(0.1)


def _patience() -> float:
    try:
        return float(os.environ.get("CCOST_WAIT", WAIT_SECONDS))
    except ValueError:
        raise CcostError("CCOST_WAIT must be a number of seconds, such as 300.") from None


def _held(path: Path, error: Exception, waited: float) -> CcostError:
    holder = re.search(r"(\S+ \(PID \d+\)( by user \w+)?|PID \d+)", str(error))
    return CcostError(
        f"{path} is held by {holder[1] if holder else 'another process'}, and still was after "
        f"{waited:g} s. Run this again when it ends, or wait longer with CCOST_WAIT=SECONDS."
    )


def _unreadable(path: Path, error: Exception) -> CcostError:
    return CcostError(
        f"{path} could not be opened as a ccost ledger, and was left untouched. Check --db; "
        f"if the ledger is damaged, restore it from a backup. ({str(error).splitlines()[0]})"
    )


def _format(db: duckdb.DuckDBPyConnection, path: Path) -> int:
    try:
        [(version,)] = db.execute("select version::integer from ledger_format").fetchall()
    except (duckdb.CatalogException, duckdb.BinderException, ValueError):
        raise CcostError(
            f"{path} is a DuckDB file but not a ccost ledger, and was left untouched. "
            "Name another file with --db."
        ) from None
    except duckdb.Error as error:
        raise _unreadable(path, error) from None
    if version > latest_format():
        raise CcostError(
            f"{path} was written by a newer ccost (format {version}; this one reads up to "
            f"{latest_format()}), and was left untouched. Upgrade ccost."
        )
    return int(version)


def _migrate(db: duckdb.DuckDBPyConnection, version: int) -> None:
    db.begin()
    for target in range(version + 1, latest_format() + 1):
        for step in sorted(MIGRATIONS.glob(f"{target}_*.sql")):
            db.execute(step.read_text(encoding="utf-8"))
    db.execute("update ledger_format set version = ?", [latest_format()])
    db.commit()
    db.execute("checkpoint ledger")


def _create(path: Path) -> None:
    """Build the ledger aside, so that it appears whole or not at all, and for its owner alone."""
    try:
        with tempfile.TemporaryDirectory(prefix=".ccost-", dir=path.parent) as folder:
            draft = Path(folder, "ledger")
            with closing(_attach(draft, read_only=False)) as db:
                _migrate(db, 0)
            draft.chmod(0o600)
            with suppress(FileExistsError):  # another ccost got there first
                path.hardlink_to(draft)
    except OSError as error:
        raise CcostError(
            f"Cannot create the ledger {path}: {error.strerror}. Check --db."
        ) from None


def _upgrade(path: Path) -> None:
    with closing(_attach(path, read_only=False)) as db:
        version = _format(db, path)
        if version == latest_format():  # another ccost got there first
            return
        backup = path.with_name(f"{path.name}.format-{version}.backup")
        backup.touch(mode=0o600)
        db.execute("checkpoint ledger")
        # Closing any descriptor of a file drops the process's locks on it, so this one stays open.
        with path.open("rb") as original:
            with backup.open("wb") as copy:
                shutil.copyfileobj(original, copy)
                copy.flush()
                os.fsync(copy.fileno())
            try:
                _migrate(db, version)
            except duckdb.Error as error:
                raise CcostError(
                    f"{path} could not be upgraded from format {version} and is as it was; "
                    f"{backup} is a copy. ({error})"
                ) from None
            finally:
                db.close()
        backup.unlink()
