"""A result as a document, on stdout or in a file: the text formats, HTML, Excel or Parquet."""

import io
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import redirect_stdout
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any

from ccost import words
from ccost.cli.options import FileFormat, Format
from ccost.cli.output import Block, Row, plain, say, show
from ccost.errors import CcostError
from ccost.frames import to_frame

_ENDINGS = {"": "table", ".txt": "table", ".md": "markdown", ".htm": "html"} | {
    f".{name}": name for name in FileFormat
}
_EXCEL_ROWS = 1_048_575


def deliver(
    format: FileFormat | None,
    output: Path | None,
    document: Any,
    rows: Sequence[Row],
    page: Callable[[], Iterable[Block]],
    html: Callable[[], str],
) -> None:
    """Like `show`. Excel and Parquet hold `rows`, as CSV does."""
    output = None if output == Path("-") else output
    format = format or format_of(output)
    if format in (FileFormat.xlsx, FileFormat.parquet):
        if not output:
            raise CcostError(f"--format {format} needs a file. Add --output costs.{format}.")
        _save(output, _workbook(rows) if format == FileFormat.xlsx else _parquet(rows))
    elif format == FileFormat.html:
        content = html().encode()
        _save(output, content) if output else sys.stdout.buffer.write(content)
    elif output:
        with redirect_stdout(io.StringIO()) as text:
            show(Format(format), document, rows, page)
        _save(output, text.getvalue().encode())
    else:
        show(Format(format), document, rows, page)


def format_of(output: Path | None) -> FileFormat:
    ending = output.suffix.lower() if output else ""
    if ending not in _ENDINGS:
        raise CcostError(
            f"{output}: cannot tell the format from {ending!r}. End the name in .html, .xlsx, "
            ".parquet, .csv, .json, .md or .txt, or add --format."
        )
    return FileFormat(_ENDINGS[ending])


def _save(output: Path, content: bytes) -> None:
    """The file changes whole or not at all."""
    try:
        if output.exists() and not output.is_file():  # a pipe or a device cannot be swapped
            output.write_bytes(content)
            return
        file = output.resolve()
        if _is_ledger(file.with_suffix("") if file.suffix == ".wal" else file):
            raise CcostError(f"{output} holds a ledger, and was left untouched. Change --output.")
        with tempfile.TemporaryDirectory(prefix=".ccost-", dir=file.parent) as folder:
            draft = Path(folder, "draft")
            draft.write_bytes(content)
            if file.exists():
                shutil.copymode(file, draft)
            draft.replace(file)
    except OSError as error:
        raise CcostError(f"Cannot write {output}: {error.strerror}. Check --output.") from None
    say(f"Wrote {output}")


def _is_ledger(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        return stream.read(12)[8:] == b"DUCK"


def _parquet(rows: Sequence[Row]) -> bytes:
    content = io.BytesIO()
    to_frame(rows).write_parquet(content)
    return content.getvalue()


def _workbook(rows: Sequence[Row]) -> bytes:
    from xlsxwriter import Workbook  # type: ignore[import-untyped]

    if len(rows) > _EXCEL_ROWS:
        raise CcostError(f"Excel cannot hold {len(rows):,} rows. Use --format parquet or --top.")
    cells = [_flat(row) for row in rows]
    content = io.BytesIO()
    with Workbook(content, {"in_memory": True}) as book:
        sheet, bold = book.add_worksheet("ccost"), book.add_format({"bold": True})
        amount, day = (book.add_format({"num_format": f}) for f in ("#,##0.00####", "yyyy-mm-dd"))
        names = dict.fromkeys(name for row in cells for name in row)
        for x, name in enumerate(names):
            sheet.write_string(0, x, words.text(name), bold)
            for y, value in enumerate((row.get(name) for row in cells), start=1):
                if isinstance(value, Decimal | float):
                    sheet.write_number(y, x, float(value), amount)
                elif type(value) is date:
                    sheet.write_datetime(y, x, value, day)
                elif isinstance(value, int):
                    sheet.write(y, x, value)
                elif value is not None:
                    text = words.text(plain(value))
                    if text.startswith("<r>"):  # XlsxWriter would take it for its own markup
                        sheet.write_rich_string(y, x, *text[:2], text[2:])
                    else:
                        sheet.write_string(y, x, text)
        sheet.freeze_panes(1, 0)
        sheet.autofit(400)
    return content.getvalue()


def _flat(row: Row, prefix: str = "") -> dict[str, Any]:
    """Each of a row's `causes` gets a column, so that it is a number too."""
    cells: dict[str, Any] = {}
    for name, value in row.items():
        key = f"{prefix}{name}"
        cells |= _flat(value, f"{key}.") if isinstance(value, Mapping) else {key: value}
    return cells
