"""The template engine. Whatever a template prints is escaped, so names from logs stay text."""

import re
from decimal import Decimal
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from ccost import words
from ccost.cli.output import Grid, cells


def render(template: str, **values: Any) -> str:
    engine = Environment(
        loader=PackageLoader("ccost.cli.html"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    engine.globals |= {"words": words, "cells": cells, "short_usd": short_usd}
    engine.filters["prose"] = _prose
    engine.tests["grid"] = lambda block: isinstance(block, Grid)
    return engine.get_template(template).render(values)


def is_about_a_moved_month(note: str) -> bool:
    """Whoever has the closed figures must see this note before today's."""
    return "`ccost close " in note


def short_usd(value: Decimal | None) -> str:
    """Dollars per case, in cents once they reach a dollar."""
    return words.usd(value) if value and value >= 1 else words.unit_usd(value)


def _prose(text: str) -> Markup:
    escaped = str(escape(words.text(text)))
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", escaped))
