"""Which files are one export. Parts add up, whereas two states of an export never do."""

import re
from datetime import date
from pathlib import Path

import polars as pl

from ccost.bills.bill import AMOUNT, OWNER, Bill, Draft
from ccost.errors import CcostError
from ccost.ledger import Row

_NAMED_PART = r"(?i)(?<![a-z])(part|page|shard)[-_ ]?\d[\d_]*"
_NUMBERED_PART = r"[-_]00\d\d+(?=\.)"  # as the clouds write it
_DIMENSIONS = (
    *(*OWNER, "portion", "workspace", "measure", "first_day", "raw_model", "line_item"),
    *("token_type", "unit", "service_tier", "region", "prompt_above", "detail"),
)


def group(new: list[Bill], known: list[Bill]) -> list[list[Bill]]:
    """`new` as exports, oldest first. A `known` file is read again with new parts that need it."""
    exports: list[list[Bill]] = []
    for bill in new + known:
        if export := next((e for e in exports if _belongs(bill, e, bill in new)), None):
            export.append(bill)
        elif bill in new:
            exports.append([bill])
    return sorted(exports, key=lambda export: max(map(_last_day, export)))


def resumed(export: list[Bill], files: list[Row], account: str | None) -> int | None:
    """The stored export that these are further parts of. A part seen again starts a new one."""
    draft = export[0].draft
    if not (name := _family(export[0].file.path, draft)):
        return None
    ours = (name, draft.format, account)
    kin = [f for f in files if (_family(f["path"], draft), f["format"], f["account"]) == ours]
    latest = max((file["export_id"] for file in kin), default=None)
    paths = {file["path"] for file in kin if file["export_id"] == latest}
    return None if any(bill.file.path in paths for bill in export) else latest


def refuse_lookalikes(bill: Bill, earlier: list[Bill]) -> None:
    """Two states of a cloud bill repeat their first days. Files that don't may be its parts."""
    if not bill.draft.has_parts or _family(bill.file.path, bill.draft):
        return
    for other in (other for other in earlier if _layout(other) == _layout(bill)):
        shared = _shared_lines(bill, other)
        if shared.height and not shared["is_equal"].any():
            raise CcostError(
                f"it has the days of {other.file.name} with other figures. If it is a later "
                "version, load it on its own. If they are parts of one export, give them one "
                "name that ends in part1, part2 and load them again with --replace."
            )


def _belongs(bill: Bill, export: list[Bill], is_new: bool) -> bool:
    """Parts are named as such, or else share days but no line."""
    first = export[0]
    if bill.draft.format != first.draft.format or bill.has_requests:
        return False
    if (name := _family(bill.file.path, bill.draft)) and name == _family(
        first.file.path, first.draft
    ):
        return True
    if _layout(bill) != _layout(first):
        return False
    days = set(bill.rows["first_day"].unique())
    near = [part for part in export if days & set(part.rows["first_day"].unique())]
    if not near:
        return bill.draft.is_paged and is_new
    return not any(_shared_lines(bill, part).height for part in near)


def _family(path: str, draft: Draft) -> str | None:
    """What the paths of an export's parts have in common. Pages are known by their content."""
    pattern = f"{_NAMED_PART}|{_NUMBERED_PART}" if draft.has_parts else _NAMED_PART
    name, is_part = re.subn(pattern, "*", Path(path).name)
    return str(Path(path).with_name(name)) if is_part and not draft.is_paged else None


def _last_day(bill: Bill) -> date:
    return max(bill.extent["last_day"], default=date.min)


def _layout(bill: Bill) -> tuple[object, ...]:
    """The format, whether it is by month, and what a page is grouped by."""
    groups = set(bill.rows["detail"].str.extract(r"(.*)\|").drop_nulls())
    grouping = groups or (bill.draft.is_paged and bill.rows["raw_model"].count() > 0)
    return bill.draft.format, bill.extent["is_monthly"].any(), grouping


def _shared_lines(one: Bill, other: Bill) -> pl.DataFrame:
    """Lines that both files state for the same time, as far as their dimensions can tell."""
    # One model may be written with and without its snapshot's date.
    undated = pl.col("raw_model").str.replace(r"-20[\d-]{6,8}$", "")
    a, b = (bill.rows.with_columns(AMOUNT, undated) for bill in (one, other))
    stated = [name for name in _DIMENSIONS if a[name].count() and b[name].count()]
    # The Console gives a key's name, and a key that was renamed has the same figures.
    is_same_key = (pl.col("api_key") == pl.col("api_key_right")).fill_null(True)
    return (
        a.join(b, stated or "first_day", nulls_equal=True)
        .with_columns(is_equal=pl.col("amount") == pl.col("amount_right"))
        .filter(
            pl.col("first_at") <= pl.col("last_at_right"),
            pl.col("first_at_right") <= pl.col("last_at"),
            is_same_key | (pl.col("is_equal") & (not one.draft.is_paged)),
        )
    )
