"""CSV, Excel and Parquet files, as people save them."""

from ccost.tables.read import read_table
from ccost.tables.table import LINE, Table

__all__ = ["LINE", "Table", "read_table"]
