"""Charts. Leather draws those with axes; ranked bars are HTML, so that long names can wrap."""

from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal
from math import ceil
from typing import NamedTuple
from xml.etree.ElementTree import tostring

import leather  # type: ignore[import-untyped]
from markupsafe import Markup

from ccost.periods import Period

# Text in an SVG shrinks with it, so a phone gets its own drawing: width, height and dates.
_SIZES = {"wide": (920, 250, 8), "narrow": (340, 220, 3)}
leather.theme.margin = 0.02
# The page has its own legend, which can wrap.
leather.theme.legend_font_char_height = leather.theme.legend_gap = 0


class Bar(NamedTuple):
    name: str
    value: Decimal | None
    figure: str
    detail: str = ""
    is_alarm: bool = False


class Series(NamedTuple):
    name: str
    colour: str
    values: Mapping[date, Decimal]


def columns_by_day(layers: Sequence[Series], unit: str = "$") -> Markup | None:
    """Each series is drawn over the one before it. None without two days to set side by side."""
    if not any(value for layer in layers for value in layer.values.values()):
        return None
    known = [day for layer in layers for day in layer.values]
    days = Period(min(known), max(known)).days()
    if len(days) == 1:
        return None
    drawings = []
    for size, (width, height, dates) in _SIZES.items():
        chart = leather.Chart()
        for name, colour, values in layers:
            chart.add_columns(
                [(str(day), Decimal(values.get(day, 0))) for day in days], None, None, name, colour
            )
        step = ceil(len(days) / dates)
        chart.set_x_scale(leather.Ordinal([str(day) for day in days]))
        chart.add_x_axis([str(day) for day in days[step // 3 :: step]], _date_tick)
        chart.add_y_axis(tick_formatter=lambda value, *_: _amount_tick(Decimal(value), unit))
        group = chart.to_svg_group(width, height)
        group[1][0].clear()  # the legend
        drawing = tostring(group, encoding="unicode")
        drawings.append(f'<svg class="{size}" viewBox="0 0 {width} {height}">{drawing}</svg>')
    return Markup("".join(drawings))


def _date_tick(text: str, *_: int) -> str:
    day = date.fromisoformat(text)
    return f"{day.day} {day:%b}"


def _amount_tick(value: Decimal, unit: str) -> str:
    size, suffix = next(
        s for s in ((10**6, "M"), (1000, "k"), (1, "")) if abs(value) >= s[0] or not s[1]
    )
    return f"{'-' * (value < 0)}{unit}{round(abs(value) / size, 12).normalize():,f}{suffix}"
