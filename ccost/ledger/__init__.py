"""The ledger: one DuckDB file, with the config and prices that it is read under."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import duckdb
import msgspec

from ccost import sql
from ccost.config import Config, load_config
from ccost.ledger.storage import connect, ledger_path

if TYPE_CHECKING:
    from ccost.rates.book import PriceBook

Row = dict[str, Any]


class Ledger:
    def __init__(self, db: duckdb.DuckDBPyConnection, path: Path, config: Config) -> None:
        self.db = db
        self.path = path
        self.config = config
        self.layers: set[str] = set()  # temporary views that are up to date on this connection

    @cached_property
    def prices(self) -> "PriceBook":
        from ccost.rates.book import PriceBook

        return PriceBook(self.config)

    def run(self, query: str, /, **values: Any) -> duckdb.DuckDBPyConnection:
        """Run `sql/<query>.sql`. Values bind to the `$names` of its last statement."""
        return self.db.execute(sql.text(query), values)

    def rows(self, query: str, /, **values: Any) -> list[Row]:
        return fetch(self.run(query, **values))

    def stage(self, table: str, columns: Mapping[str, str], rows: Sequence[Row]) -> None:
        """Put Python rows into a temporary table. `columns` maps each name to its SQL type."""
        # One JSON value: binding rows one by one is a hundred times slower.
        self.db.execute(
            f"create or replace temp table {table} as "
            "select unnest(from_json_strict($rows, $shape), max_depth := 2)",
            {
                "rows": msgspec.json.encode(
                    [{c: row[c] for c in columns} for row in rows]
                ).decode(),
                "shape": msgspec.json.encode([columns]).decode(),
            },
        )

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.db.begin()
        try:
            yield
            self.db.commit()
        except BaseException:
            with suppress(duckdb.Error):  # a failed commit has rolled back already
                self.db.rollback()
            raise
        finally:
            self.layers.clear()

    @contextmanager
    def setting(self, name: str, value: str | bool) -> Iterator[None]:
        """Change one of DuckDB's settings for a while."""
        [(usual,)] = self.db.execute("select current_setting(?)", [name]).fetchall()
        self.db.execute(f"set {name} = ?", [value])
        try:
            yield
        finally:
            with suppress(duckdb.TransactionException):
                self.db.execute(f"set {name} = ?", [usual])

    def close(self) -> None:
        self.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def fetch(result: duckdb.DuckDBPyConnection) -> list[Row]:
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def open_ledger(
    path: str | Path | None = None,
    config: Config | str | Path | None = None,
    mode: Literal["read", "write", "create"] = "read",
) -> Ledger:
    """Open `path`, else CCOST_DB, else ccost.duckdb. Only `create` makes one that is missing."""
    settings = config if isinstance(config, Config) else load_config(config)
    file = ledger_path(path)
    return Ledger(connect(file, mode), file, settings)


@contextmanager
def temporary_ledger(
    config: Config | str | Path | None = None, copy_of: Path | None = None
) -> Iterator[Ledger]:
    with tempfile.TemporaryDirectory(prefix="ccost-") as folder:
        path = Path(folder, "ledger.duckdb")
        if copy_of and copy_of.exists():
            with open_ledger(copy_of, config):  # keeps writers out
                # The ledger last: closing it drops this process's lock.
                for suffix in (".wal", ""):
                    with suppress(FileNotFoundError):
                        shutil.copyfile(f"{copy_of}{suffix}", f"{path}{suffix}")
        with open_ledger(path, config, "create") as ledger:
            yield ledger
