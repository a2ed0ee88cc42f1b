"""What the clouds' bills share: most rows are not for LLMs, and a line of text names the model."""

import polars as pl

from ccost.bills.bill import DAY, HOUR, Draft, rows_of
from ccost.bills.line_items import cloud_line, described
from ccost.tables import Table

# Tested on a row's service and line together.
LLM_ROWS = {
    "aws": r"(?i)bedrock|\bclaude\b|MP:.*token",
    "google": r"(?i)gemini api|generative language|\bclaude\b|(vertex|agent platform|llama|mistral)"
    r".*(gemini|gemma|token|llama|mistral|embedding|grounding)",
    "azure": r"(?i)open ?ai|foundry models|\bclaude\b|(cognitive services|foundry).*token",
}
# Usage has no entry: its line says what it is. A kind that none of these match is a fee.
_CHARGES = {"tax": "^tax", "credit": "credit|refund|discount$|negation"}


def llm_rows(
    table: Table, is_llm: pl.Series, **columns: object
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Leave only LLM rows in the table. Returns `columns` for them, and for the other rows."""
    rows, is_llm = rows_of(table, **columns), is_llm.fill_null(False)
    table.keep(is_llm)
    return rows.filter(is_llm), rows.filter(~is_llm)


def invoice_month(table: Table, *names: str) -> pl.Series:
    return (table.instants(*names, months=True) + DAY / 2).dt.date().cast(pl.String).str.head(7)


def charge(kinds: pl.Series) -> pl.Expr:
    kinds = kinds.str.to_lowercase()
    named = (pl.when(kinds.str.contains(s)).then(pl.lit(name)) for name, s in _CHARGES.items())
    return pl.when(~kinds.str.contains("usage$|^regular$")).then(pl.coalesce(*named, pl.lit("fee")))


def last_segment(ids: pl.Series) -> pl.Series:
    """Azure writes one id both bare and as a path."""
    return ids.str.extract("([^/]+)$").str.to_lowercase()


def cloud_draft(name: str, table: Table, rows: pl.DataFrame, others: pl.DataFrame) -> Draft:
    table.reject(rows["amount"].head(table.frame.height).is_null(), "no cost")
    rows = described(rows, cloud_line)
    # Rows that are not for LLMs still show which days the export covers.
    owner = ["provider", "organization", "portion"]
    ends = others.join(rows, owner, "semi", nulls_equal=True).sort("start", nulls_last=True)
    ends = pl.concat(ends.unique(owner, keep=end) for end in ("first", "last"))
    rows = pl.concat([rows, ends.drop("#line")], how="diagonal")
    # Tax and fees span the month. Beside daily usage they go on their first day.
    start, end = pl.col("start"), pl.col("end")
    is_long = end - start > DAY + HOUR
    is_usage = pl.col("token_type").is_not_null() & pl.col("charge").is_null()
    is_monthly = (is_long & is_usage).any()
    month = (start + DAY / 2 * is_long.cast(pl.Int8).fill_null(0)).dt.truncate("1mo")
    rows = rows.with_columns(
        start=pl.when(is_monthly).then(month).otherwise(start),
        end=pl.when(is_monthly)
        .then(month.dt.offset_by("1mo"))
        .when(is_long)
        .then(start + DAY)
        .otherwise(end),
    )
    return Draft(name, rows, skipped=others.height, has_parts=True)
