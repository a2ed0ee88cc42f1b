"""Results in files: CSV, Excel and Parquet."""

import csv
import zipfile
from datetime import date
from decimal import Decimal
from pathlib import Path
from xml.etree import ElementTree

import polars as pl
import pytest
from builders import call, write
from report_builders import load

FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "{=1}", "<r><f>1</f></r>", "mailto:a", "007"]


@pytest.fixture(autouse=True)
def ledger_file(own_folder):
    """At $1 a million, the tenants spend $0.000001, $0.000002 and so on. The bill is $0.25."""
    lines = [call(n, 0, tenant=name, job="j") for n, name in enumerate(FORMULAS, start=1)]
    load(lines, bill=["2026-11-03,anthropic,usage,0.25"]).close()


COSTS = {name: Decimal(n) / 10**6 for n, name in enumerate(FORMULAS, start=1)}


def test_csv_has_exact_money_and_nothing_that_a_spreadsheet_would_run(ccost):
    assert ccost("report", "--by", "tenant", "-o", "a.csv").out == ""
    rows = list(csv.DictReader(Path("a.csv").read_text().splitlines()))
    names = [f"'{name}" for name in FORMULAS[:5]] + FORMULAS[5:]
    assert {row["tenant"]: row["total_usd"] for row in rows} == {
        name: f"0.00000{n}" for n, name in enumerate(names, start=1)
    }


def test_a_negative_amount_stays_a_number_in_csv(ccost):
    assert ccost("sql", "select -1.50 as usd", "--format", "csv").out == "usd\n-1.5\n"


def test_excel_has_names_as_text_and_money_as_numbers(ccost):
    assert ccost("report", "--by", "tenant,day", "-o", "a.xlsx").code == 0
    with zipfile.ZipFile("a.xlsx") as book:
        parts = [book.read(f"xl/{name}.xml") for name in ("worksheets/sheet1", "sharedStrings")]
    tags = {e.tag.split("}")[1] for part in parts for e in ElementTree.fromstring(part).iter()}
    assert not tags & {"f", "hyperlink"}
    sheet = pl.read_excel("a.xlsx")
    assert dict(sheet.select("tenant", "total_usd").rows()) == {
        name: float(usd) for name, usd in COSTS.items()
    }
    assert set(sheet["day"]) == {date(2026, 11, 3)}


def test_excel_gives_each_cause_a_column(ccost):
    ccost("reconcile", "-o", "a.xlsx")
    (row,) = pl.read_excel("a.xlsx").to_dicts()
    causes = [usd for name, usd in row.items() if name.startswith("causes.")]
    assert row["gap_usd"] == 0.249955
    assert sum(causes) == pytest.approx(0.249955)


def test_parquet_keeps_names_and_decimals_as_they_are(ccost):
    assert ccost("report", "--by", "tenant", "-o", "a.parquet").code == 0
    assert dict(pl.read_parquet("a.parquet").select("tenant", "total_usd").rows()) == COSTS
    ccost("sql", "select 123456789012.000000000001 as usd", "-o", "b.parquet")
    assert pl.read_parquet("b.parquet").item() == Decimal("123456789012.000000000001")


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
def test_an_empty_result_is_a_file_and_a_note(ccost, ending):
    run = ccost("report", "--period", "2026-01", "-o", f"a.{ending}")
    assert (run.code, Path(f"a.{ending}").exists()) == (0, True)
    assert "No logged call was found in 2026-01" in run.err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--format xlsx", "Add --output costs.xlsx"),
        ("-o a.pdf", "End the name in .html, .xlsx"),
        ("-o missing/a.csv", "Cannot write missing/a.csv"),
        ("-o ccost.duckdb --format csv", "holds a ledger"),
        ("-o old.csv --by nothing", "unknown dimension"),
    ],
)
def test_a_failed_export_changes_no_file(ccost, flags, message):
    write("old.csv", "last month")
    before = {file: file.read_bytes() for file in Path().iterdir()}
    run = ccost("report", *flags.split())
    assert run.code == 2
    assert message in run.err
    assert {file: file.read_bytes() for file in Path().iterdir()} == before
