"""`ccost prices`"""

from collections.abc import Iterator
from datetime import date as Day
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ccost import words
from ccost.cli.options import ConfigOption, DbOption, Format, FormatOption
from ccost.cli.output import Block, Column, Grid, Line, show
from ccost.periods import parse_day

if TYPE_CHECKING:
    from ccost.rates.lookup import RateInForce
    from ccost.usage.models import ModelInUse


def _option(flag: str, metavar: str, help: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=help)


def prices(
    model: Annotated[
        str | None, typer.Argument(metavar="MODEL", help="As a log or bill names it.")
    ] = None,
    provider: Annotated[str | None, _option("--provider", "NAME", "Who bills it.")] = None,
    date: Annotated[str, _option("--date", "DAY", "The billing day.")] = "today",
    tier: Annotated[str | None, _option("--tier", "NAME", "batch, flex, priority, fast.")] = None,
    region: Annotated[str | None, _option("--region", "NAME", "Such as us or eu.")] = None,
    account: Annotated[str | None, _option("--account", "NAME", "For its own rates.")] = None,
    output: FormatOption = Format.table,
    db: DbOption = None,
    config: ConfigOption = None,
) -> None:
    """Show the rates in force, and what has none.

    With no MODEL, lists the models in the ledger, with TOML to fill in for unpriced usage.

    \b
    Examples:
      ccost prices
      ccost prices claude-haiku-4-5
      ccost prices gpt-5.6-sol --date 2026-09-01 --tier batch
    """
    from ccost.config import load_config
    from ccost.rates.book import PriceBook
    from ccost.rates.lookup import rates_on
    from ccost.rates.terms import Meter
    from ccost.usage.models import models_in_use

    day, meter = parse_day(date), Meter(provider, model, tier, region, account)
    book = PriceBook(settings := load_config(config))
    if model:
        rates = rates_on(book, meter, day)
        rows, page = [_row(rate) for rate in rates], _model_page(rates, day)
    else:
        from ccost.ledger import open_ledger

        with open_ledger(db, settings) as ledger:
            used = models_in_use(ledger, day, meter)
        rows = [
            _row(use.rate) | {k: v for k, v in vars(use).items() if k != "rate"} for use in used
        ]
        page = _ledger_page(used, day)
    show(
        output, {"date": day, "catalogue": book.catalogue_version, "rows": rows}, rows, lambda: page
    )


def _row(rate: "RateInForce") -> dict[str, Any]:
    return {key: value for key, value in vars(rate).items() if key != "usd"} | rate.usd


def _rate(value: Decimal | None) -> str:
    """Every digit that a rate has, up to six."""
    return words.usd(value, max(2, len(f"{value or 0:.6f}".rstrip("0").partition(".")[2])))


def _name(rate: "RateInForce") -> str:
    terms = [rate.service_tier, rate.region, rate.account]
    notable = ", ".join(t for t in terms if t and t not in ("standard", "global"))
    return f"{rate.model} ({notable})" if notable else rate.model


def _model_page(rates: list["RateInForce"], day: Day) -> Iterator[Block]:
    from ccost.rates.entries import blank_price
    from ccost.rates.lookup import near_names, sellers
    from ccost.rates.names import UNKNOWN
    from ccost.rates.terms import TOKEN_TYPES, Model

    first = rates[0]
    model = Model(first.provider, first.model)
    seller = "" if model.provider == UNKNOWN else f" at {model.provider}"
    yield Line(f"{_name(first)}{seller}, on {day}", "bold")
    keys = [key for key in first.usd if any(rate.usd[key] is not None for rate in rates)]
    if not keys:
        yield Line(f"It is {first.source}.", "yellow")
        if (others := sellers(model.name)) and model.provider not in others:
            yield Line(f"To see another provider's rates, add --provider: {', '.join(others)}.")
        elif near := near_names(model):
            yield Line(f"Did you mean {' or '.join(near)}?")
        yield Line("To price it, add this to ccost.toml and fill in the rates:")
        entry = blank_price(model, first.service_tier, first.region, day, ("input", "output"))
        yield Line(entry, verbatim=True)
        return
    rows = [
        {"unit": key} | {str(n): rate.usd[key] for n, rate in enumerate(rates)}
        for key in first.usd
        if key in TOKEN_TYPES or (key in keys and any(rate.usd[key] != 0 for rate in rates))
    ]
    titles = [_title(rate, rates) for rate in rates]
    columns = [Column(str(n), title, _rate) for n, title in enumerate(titles)]
    yield Grid([Column("unit", "Unit"), *columns], rows)
    yield Line("Per million tokens, or per 1,000 uses. A unit with no rate here is unpriced.")
    sources = dict.fromkeys(rate.source for rate in rates)
    for source in sources:
        where = ", ".join(t for t, r in zip(titles, rates, strict=True) if r.source == source)
        yield Line(f"Source{f' ({where})' if len(sources) > 1 else ''}: {source}")


def _title(rate: "RateInForce", rates: list["RateInForce"]) -> str:
    parts = []
    if rates[0].start != rates[-1].start:
        parts.append(f"From {rate.start:%H:%M}Z")
    if rate.prompt_above is not None:
        parts.append(f"Prompt over {rate.prompt_above:,}")
    elif rate.prompt_upto is not None:
        parts.append(f"Prompt up to {rate.prompt_upto:,}")
    return " ".join(parts) or "Rate"


def _ledger_page(used: list["ModelInUse"], day: Day) -> Iterator[Block]:
    if not used:
        yield Line(
            "No logged calls to price. Load a log with `ccost ingest FILE`, or name a MODEL."
        )
        return
    sources = list(dict.fromkeys(use.rate.source for use in used))
    yield Line(f"USD per million tokens, on {day}", "bold")
    yield Grid(
        [
            Column("provider", "Provider"),
            Column("model", "Model"),
            Column("input", "Input", _rate),
            Column("output", "Output", _rate),
            Column("source", "Source", words.count),
            Column("calls", "Calls", words.count),
            Column("unpriced_calls", "Unpriced calls", words.count),
        ],
        [
            _row(use.rate)
            | vars(use)
            | {"model": _name(use.rate), "source": sources.index(use.rate.source) + 1}
            for use in used
        ],
    )
    yield Line("\n".join(f"{n}: {words.text(source)}" for n, source in enumerate(sources, 1)))
    entries = list(dict.fromkeys(use.toml for use in used if use.toml))
    if not entries:
        yield Line("All logged usage has a rate. For all of a model's rates: ccost prices MODEL")
        return
    yield Line(
        "Totals leave out usage that has no rate. Add this to ccost.toml, then uncomment and fill "
        "in each rate. For a model that costs nothing, write `free = true`; for another name of a "
        "listed model, use [aliases].",
        "yellow",
    )
    yield Line("\n\n".join(entries), verbatim=True)
