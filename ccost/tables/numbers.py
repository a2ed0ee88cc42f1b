"""Numbers as people write them: 1,234.50, 1.234,50, $ 12, (3.10), 1e-6."""

import polars as pl

DECIMAL = pl.Decimal(38, 18)
_DOLLARS = r"(?i)US\$|USD|\$"
_ANY_CURRENCY = r"[A-Z]{0,2}\p{Sc}|^[A-Z]{3}|[A-Z]{3}$"


def bare(cells: pl.Series, any_currency: bool = False) -> pl.Series:
    """Without the currency sign and the other ways to write a minus or to group thousands."""
    if not cells.str.contains(r"[^0-9.,eE-]|-$").any():
        return cells
    return (
        cells.str.replace(_ANY_CURRENCY if any_currency else _DOLLARS, "")
        .str.replace_all("\u2212", "-")
        .str.replace_all(r"(\d)[\s'\u2019](\d{3})", "${1}_${2}")
        .str.replace_all(r"(\d)[\s'\u2019](\d{3})", "${1}_${2}")
        .str.replace_all(r"^['\s]+|\s+$|([-(])\s+|\s+([-)])", "${1}${2}")
        .str.replace(r"^(?:\((.+)\)|(.+)-)$", "-${1}${2}")
    )


def parse(cells: pl.Series, mark: str) -> pl.Series:
    """Bare cells as decimals, with null for any that is not a number under this decimal mark."""
    plain = cells.str.replace_all(f"[_{_other(mark)}]", "").str.replace(",", ".", literal=True)
    return pl.select(
        pl.when(_fits(cells, mark)).then(plain.cast(DECIMAL, strict=False))
    ).to_series()


def evident_mark(cells: pl.Series) -> str | None:
    """The decimal mark of most cells that can be read in only one way."""
    points, commas = _fits(cells, "."), _fits(cells, ",")
    lead = int(points.sum()) - int(commas.sum())
    return None if lead == 0 else "." if lead > 0 else ","


def _other(mark: str) -> str:
    return "," if mark == "." else "."


def _fits(cells: pl.Series, mark: str) -> pl.Series:
    gap = f"[_{_other(mark)}]"
    # Groups of two before the last are India's lakhs and crores.
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{2,3}})*{gap}[0-9]{{3}})"
    digits = rf"(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)"
    return cells.str.contains(rf"^[-+]?{digits}(?:[eE][-+]?[0-9]{{1,4}})?$")
