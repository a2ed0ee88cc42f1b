"""The template engine. Whatever a template prints is escaped, so names from logs stay text."""

import re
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
    engine.globals |= {"words": words, "cells": cells}
    engine.filters["prose"] = _prose
    engine.tests["grid"] = lambda block: isinstance(block, Grid)
    return engine.get_template(template).render(values)


def _prose(text: str) -> Markup:
    escaped = str(escape(words.text(text)))
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", escaped))
