"""A report for people: the columns that suit its dimensions."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from ccost import words
from ccost.cli.output import Block, Column, Grid, Line, Row
from ccost.rates.terms import TOKEN_TYPES

if TYPE_CHECKING:
    from ccost.reports import Conversation, Report

_OF_CASES = {"journey", "tenant", "channel", "outcome"}
_BAR = 20


def _change(value: Decimal) -> str:
    """Less than a hundredth of a cent is what rounding left over."""
    return words.signed_usd(round(value, 4))


_CALLS = Column("calls", "Calls", words.count)
_TOTAL = Column("total_usd", "Total", words.usd)
_SHARE = Column("share", "Share", words.percent)
_RETRIES = Column("retry_waste_usd", "Retry waste", words.usd)
_CASES = Column("marked_cases", "Cases", str)
_RESOLVED = Column("resolution_rate", "Resolved", words.percent)
_PER_CASE = [
    Column("cost_per_case_usd", "Per case", words.unit_usd),
    Column("median_case_usd", "Median", words.unit_usd),
    Column("p95_case_usd", "p95", words.unit_usd),
]
_PER_RESOLUTION = Column("cost_per_resolution_usd", "Per resolution", words.unit_usd)
_PARTS = [
    Column("effective_usd", "Effective", words.usd),
    _RETRIES,
    Column("cache_write_usd", "Cache writes", words.usd),
    _TOTAL,
]
_HUMANS = [
    Column("human_per_case_usd", "Human alone", words.usd),
    Column("blended_per_case_usd", "Blended", words.usd),
    Column("saving_usd", "Saving", words.usd),
    _RESOLVED,
    Column("break_even_rate", "Break-even", words.percent),
]
_CHANGE = [
    Column("change_usd", "Change", words.signed_usd),
    Column("volume_usd", "Volume", _change),
    Column("tokens_per_call_usd", "Tokens per call", _change),
    Column("model_mix_usd", "Model mix", _change),
    Column("price_usd", "Price", _change),
]
_WHAT_IF = [
    Column("what_if_calls", "Calls moved", words.count),
    Column("total_usd", "Actual", words.usd),
    Column("what_if_usd", "Estimate", words.usd),
    Column("what_if_change_usd", "Change", words.signed_usd),
]
_CHARGES = [
    Column(f"{part}_usd", part.capitalize(), words.usd)
    for part in ("direct", "indirect", "unattributed", "gap", "charge")
]


def shows_cases(by: Sequence[str]) -> bool:
    return all(name in _OF_CASES or name.startswith("tag:") for name in by)


def report_tables(result: "Report") -> Iterator[Block]:
    yield Line(_title(result), "bold")
    total = _marked(result.total) | dict.fromkeys(result.by[:1], "Total")
    rows = [_marked(row) | result.names(row) for row in result.rows]
    names = [Column(name, name.replace("_", " ").capitalize()) for name in result.by]
    tables = list(_tables(result, rows)) if rows else []
    if tables and result.sorted_by not in {None, "cases", *result.by, *_keys(tables)}:
        columns = tables[0][0]
        columns[:] = [*(c for c in columns if c.key != "bar"), _column(str(result.sorted_by))]
    for columns, shown, caption in tables:
        yield Grid([*names, *columns], shown, total)
        if caption:
            yield Line(caption, "dim")
    if "marked_cases" in _keys(tables) and any(r["few_cases"] and r["cases"] for r in rows):
        yield Line("* Too few cases to trust.", "yellow")
    yield from (Line(note, "yellow") for note in result.notes)


Table = tuple[list[Column], list[dict[str, Any]], str]


def _keys(tables: list[Table]) -> set[str]:
    return {column.key for columns, _, _ in tables for column in columns}


def _tables(result: "Report", rows: list[dict[str, Any]]) -> Iterator[Table]:
    by, total = result.by, result.total
    lenses: list[Table] = []
    if result.compared_with:
        caption = f"From {words.usd(total['previous_usd'])} to {words.usd(total['total_usd'])}."
        lenses.append(([*_CHANGE], rows, caption))
    if "what_if_usd" in total:
        lenses.append(([*_WHAT_IF], rows, ""))
    if "charge_usd" in total:
        lenses.append(([*_CHARGES], [r for r in rows if any(r[c.key] for c in _CHARGES)], ""))
    if lenses:
        yield from lenses
    elif shows_cases(by) and total["cases"]:
        yield from _case_tables(result, rows)
    elif "conversation" in by:
        caption = "For one, call by call: ccost report --conversation ID"
        yield [_CALLS, _RETRIES, _TOTAL], rows, caption
    elif by == ("model",):
        tokens = [_column(f"{kind}_tokens") for kind in ("input", "output")]
        yield [_CALLS, *tokens, _TOTAL, _SHARE], rows, ""
    else:
        width = _BAR // len(by)
        largest = max(row["total_usd"] for row in rows) or 1
        bar = Column("bar", "", lambda usd: "█" * round(width * usd / largest), left=True)
        per_call = [Column("total_per_call_usd", "Per call", words.unit_usd)] * (len(by) == 1)
        barred = [row | {"bar": row["total_usd"]} for row in rows]
        yield [_CALLS, *per_call, _TOTAL, _SHARE, *[bar] * (len(by) < 3)], barred, ""


def _case_tables(result: "Report", rows: list[dict[str, Any]]) -> Iterator[Table]:
    by, total, filtered = result.by, result.total, bool(result.where)
    with_cases = [row for row in rows if row["cases"]]
    if "outcome" in by:
        yield [_CASES, *_PER_CASE[: 3 if len(by) == 1 else 1], _TOTAL, _SHARE], rows, ""
        return
    caption = "On effective cost, which leaves out retry waste and cache writes."
    if total["pending"] == total["cases"]:
        caption += " No case has an outcome yet: load outcomes with `ccost ingest FILE`."
    elif total["pending"]:
        caption += f" {words.plural(total['pending'], 'pending case')}: not counted as resolved."
    per_case = _PER_CASE if len(by) == 1 else _PER_CASE[:1]
    yield [_CASES, _RESOLVED, *per_case, _PER_RESOLUTION], with_cases, caption
    handed_off = Column("handed_off_usd", "On handoffs", words.usd)
    hint = "To weigh the bot against humans, set human_cost_usd under [report] in ccost.toml."
    is_judged = "saving_usd" in total
    parts = _PARTS if len(by) == 1 else [_RETRIES, _TOTAL]
    yield [*parts, handed_off], rows, "" if is_judged or by != ("journey",) or filtered else hint
    if is_judged:
        caption = (
            "Blended is a case's total cost, with a human taking each one that was not resolved. "
            "Saving is over all cases."
        )
        yield [_CASES, *(_HUMANS if len(by) == 1 else _HUMANS[1:])], with_cases, caption


def _marked(row: Row) -> dict[str, Any]:
    mark = "*" if row.get("few_cases") and row["cases"] else ""
    return {**row, "marked_cases": mark + words.count(row.get("cases"))}


def _column(key: str) -> Column:
    title = key.removesuffix("_usd").replace("_", " ").capitalize()
    if key.endswith("_usd"):
        return Column(key, title, words.unit_usd if "case" in key or "per_" in key else words.usd)
    return Column(key, title, words.percent if key.endswith(("rate", "share")) else words.count)


def _title(result: "Report") -> str:
    parts = [f"Cost by {words.listed(result.by)}", str(result.period or "all data")]
    if result.compared_with:
        parts[1] += f" against {result.compared_with}"
    for name, values in result.where.items():
        parts.append(f"{name} {' or '.join(value or '(none)' for value in values)}")
    return words.text(", ".join(parts))


def conversation_page(result: "Conversation") -> Iterator[Block]:
    cases = [f"{case['journey'] or 'no journey'} ({case['outcome']})" for case in result.cases]
    started = f"{result.rows[0]['ts']:%Y-%m-%d %H:%M} UTC"
    yield Line(words.text(f"Conversation {result.id}, from {started}: {', '.join(cases)}"), "bold")
    used = [kind for kind in TOKEN_TYPES if result.total[f"{kind}_tokens"]]
    rates = list(dict.fromkeys(_rate(call, used) for call in result.rows))
    rows = [
        call
        | {
            "rate": rates.index(_rate(call, used)) + 1,
            "step": f"{call['step'] or words.UNKNOWN}{' (waste)' * call['is_waste']}",
            "total_usd": None if call["unknown_usage_calls"] else call["total_usd"],
        }
        for call in result.rows
    ]
    columns = [
        Column("ts", "Time", lambda ts: f"{ts:%H:%M:%S}", left=True),
        Column("turn", "Turn", words.count),
        Column("step", "Step"),
        *(_column(f"{kind}_tokens")._replace(title=_column(kind).title) for kind in used),
        Column("rate", "Rate", words.count),
        Column("total_usd", "Cost", words.unit_usd),
    ]
    yield Grid(columns, rows, result.total | {"step": "Total"})
    yield Line("\n".join(f"Rate {n}: {rate}" for n, rate in enumerate(rates, start=1)))
    yield from (Line(note, "yellow") for note in result.notes)


def _rate(call: Row, kinds: Sequence[str]) -> str:
    rates = ", ".join(
        f"{kind.replace('_', ' ')} {words.exact_usd(usd)}"
        for kind in kinds
        if (usd := call[f"{kind}_per_mtok"]) is not None
    )
    per_million = f" at {rates} per million" if rates else ""
    return words.text(f"{call['model']}{per_million} ({call['rate_source']})")
