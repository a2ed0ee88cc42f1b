"""Files as people save them give the same result as the clean file, or say what is ambiguous."""

import csv
import io
import re
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter
from bill_builders import FIXTURES, billed, dollars, ours
from hypothesis import given
from hypothesis import strategies as st

from ccost.bills.read import recognise
from ccost.config import Config
from ccost.errors import CcostError
from ccost.inputs import Input, Options
from ccost.tables import LINE, Table, read_table

NUMBER, DAY = r"-?\d+(\.\d+)?", r"\d{4}-\d\d-\d\d"


def text(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return out.getvalue()


def each(rows, pattern, change):
    return [[change(c) if re.fullmatch(pattern, c) else c for c in row] for row in rows]


def grouped(marks):
    return lambda cell: f"{Decimal(cell):,}".translate(str.maketrans(",.", marks))


def dated(form):
    return lambda rows: text(each(rows, DAY, lambda c: date.fromisoformat(c).strftime(form)))


def totalled(label):
    figures = lambda row: ["9" if re.fullmatch(NUMBER, c) else "" for c in row[1:]]  # noqa: E731
    return lambda rows: text([*rows, [label, *figures(rows[1])]])


def workbook(rows):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"default_date_format": "dd/mm/yy"}) as book:
        book.add_worksheet("Notes").write(0, 0, "For the November close")
        sheet = book.add_worksheet()
        for number, row in enumerate([["November"], [], *rows]):
            cells = [date.fromisoformat(c) if re.fullmatch(DAY, c) else c for c in row]
            sheet.write_row(
                number, 0, [float(c) if re.fullmatch(NUMBER, str(c)) else c for c in cells]
            )
    return out.getvalue()


WAYS = {
    "BOM": lambda rows: text(rows).encode("utf-8-sig"),
    "UTF-16 with tabs": lambda rows: text(rows, delimiter="\t").encode("utf-16"),
    "UTF-16 with no BOM": lambda rows: text(rows).encode("utf-16-be"),
    "Windows-1252": lambda rows: text(rows).encode("cp1252", "replace"),
    "CRLF": lambda rows: text(rows, lineterminator="\r\n"),
    "CR": lambda rows: text(rows, lineterminator="\r"),
    "quotes": lambda rows: text(rows, quoting=csv.QUOTE_ALL),
    "spaces": lambda rows: text(rows).replace(",", " , "),
    "trailing comma": lambda rows: text([*row, ""] for row in rows),
    "sep line": lambda rows: "sep=;\n" + text(rows, delimiter=";"),
    "1.234,5": lambda rows: text(each(rows, NUMBER, grouped(".,")), delimiter=";"),
    "1 234,5": lambda rows: text(each(rows, NUMBER, grouped("\u202f,")), delimiter=";"),
    "1,234.5": lambda rows: text(each(rows, NUMBER, grouped(",."))),
    "$1.50": lambda rows: text(each(rows, r"\d+\.\d+", "${}".format)),
    "(1.50)": lambda rows: text(each(rows, r"-\d+\.\d+", lambda c: f"(${c[1:]})")),
    "1000.0": lambda rows: text(each(rows, r"\d+", "{}.0".format)),
    "1E+3": lambda rows: text(each(rows, NUMBER, lambda c: f"{Decimal(c):E}")),
    "title": lambda rows: text([["Costs, November"], ["Exported", "2026-12-01"], [], *rows]),
    "blank rows": lambda rows: text([*rows[:2], [], [""] * 5, *rows[2:], [" "]]),
    "header again": lambda rows: text([*rows[:2], rows[0], *rows[2:]]),
    "total": totalled("Total"),
    "total with no label": totalled(""),
    "Header Words": lambda rows: text([[c.replace("_", " ").title() for c in rows[0]], *rows[1:]]),
    "other order": lambda rows: text(row[::-1] for row in rows),
    "day first": dated("%d/%m/%Y"),
    "month first": dated("%m/%d/%y"),
    "month's name": dated("%d %b %Y"),
    "midnight": dated("%Y-%m-%dT00:00:00Z"),
    "xlsx": workbook,
}


def saved(content):
    path = Path("März [1] *'.csv")
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Input(path.name, str(path.absolute()), path)


def lines(content):
    bill = recognise(saved(content), Options(), Config())
    assert not bill.faults
    return sorted(bill.rows.rows(), key=str)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", ["ours", "anthropic-console-usage", "anthropic-console-cost"])
def test_saved_again(name, way):
    clean = (FIXTURES / f"{name}.csv").read_text(encoding="utf-8")
    assert lines(WAYS[way](list(csv.reader(clean.splitlines())))) == lines(clean)


def test_an_ambiguous_date_names_the_option(ccost):
    run = ccost("ingest", ours("b.csv", "03/04/2026,xai,m,1", "03/05/2026,xai,m,2"))
    assert run.code == 2 and "b.csv:2: date '03/04/2026'" in run.err and "--date-order" in run.err
    ccost("ingest", "b.csv", "--date-order", "mdy")
    ccost("ingest", "b.csv", "--date-order", "dmy", "--replace")
    assert billed("usd", "first_day") == {"2026-04-03": "1", "2026-05-03": "2"}


@pytest.mark.parametrize(("mark", "usd"), [(",", "1.234"), (".", "1234")])
def test_an_ambiguous_amount_names_the_option(ccost, mark, usd):
    run = ccost("ingest", ours("b.csv", "2026-11-03;xai;1,234", header="date;provider;amount_usd"))
    assert (
        run.code == 2 and "b.csv:2: amount_usd '1,234'" in run.err and "--decimal-mark" in run.err
    )
    ccost("ingest", "b.csv", "--decimal-mark", mark)
    assert dollars() == usd


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"PK\x03\x04 an archive", "not a workbook"),
        (b"PAR1 cut off", "damaged"),
        (b'date,provider,amount_usd\n2026-11-03,"xai,1\n2026-11-04,xai,1\n', "quotation mark"),
        (b"date,provider,amount_usd,amount_usd\n2026-11-03,xai,1,2\n", "two columns"),
    ],
)
def test_a_damaged_file_names_the_cause(ccost, content, cause):
    run = ccost("ingest", saved(content).name)
    assert run.code == 2 and cause in run.err


def column(*cells, **options):
    frame = pl.LazyFrame({"key": "k", "cell": cells}, {"key": pl.String, "cell": pl.String})
    return Table(
        "t", frame.with_row_index(LINE), {"key": "key", "cell": "cell"}, Options(**options)
    )


@given(st.text(st.characters(codec="utf-8", exclude_characters='\0\r\n",'), max_size=30))
def test_utf8_is_read_as_utf8(name):
    table = read_table(saved(f"first,second\n1,a{name}z\n"), Options())
    assert table.text("second").to_list() == [f"a{name}z"]


@given(
    st.decimals(-(10**12), 10**12, places=6) | st.integers(-(10**6), 10**6).map(Decimal),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from(["{}", "${}", "{} USD", "US$ {}"]),
    st.sampled_from(["-{}", "({})", "{}-", "\u2212{}"]),
)
def test_amounts_are_read_exactly(amount, marks, sign, minus):
    cell = sign.format(grouped(marks)(abs(amount)))
    table = column(minus.format(cell) if amount < 0 else cell, decimal_mark=marks[1])
    assert table.amounts("cell").to_list() == [amount]


@given(
    st.datetimes(datetime(2000, 1, 1), datetime(2099, 12, 31)).map(
        lambda t: t.replace(microsecond=0)
    ),
    st.sampled_from(["%Y-%m-%dT%X+00:00", "%d.%m.%Y %X", "%d/%m/%y %I:%M:%S %p", "%b %d, %Y %X"]),
)
def test_dates_are_read_exactly(instant, form):
    table = column(instant.strftime(form), date_order="dmy")
    assert table.instants("cell").to_list() == [instant]


@given(st.text() | st.text("0123456789.,-+eE$() _'/:TZ", max_size=26))
def test_any_cell_is_read_or_rejected(cell):
    for read in (Table.amounts, Table.counts, Table.instants):
        table = column(cell)
        with suppress(CcostError):  # it is ambiguous
            is_read = read(table, "cell")[0] is not None
            assert is_read + bool(table.faults) + (table.text("cell")[0] is None) == 1
