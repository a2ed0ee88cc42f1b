"""Recognising a bill from its content."""

from ccost.bills import anthropic, aws, azure, documents, focus, google, openai, openrouter, plain
from ccost.bills.bill import Bill, finish
from ccost.config import Config
from ccost.inputs import Input, Options
from ccost.tables import Table
from ccost.tables.read import NotATable, as_utf8, is_binary, read_table

# Each has `read(table, config)`, which returns None for a table that is not in its format.
ADAPTERS = (anthropic, openai, openrouter, aws, google, azure, focus, plain, documents)


def recognise(file: Input, options: Options, config: Config) -> Bill | None:
    """None if the file is no bill. Raises if it is one that cannot be read."""
    start, source = ("", b"") if is_binary(file) else as_utf8(file, options)
    try:
        if "".join(start[:200].split()).startswith(('{"', '[{"')):
            table = documents.read_document(file, start, source, options)
        else:
            table = read_table(file, options)
    except NotATable:
        return None
    return adapt(table, file, config)


def adapt(table: Table, file: Input, config: Config) -> Bill | None:
    draft = next(filter(None, (adapter.read(table, config) for adapter in ADAPTERS)), None)
    return finish(draft, table, file, config) if draft else None
