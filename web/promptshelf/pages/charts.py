"""The geometry of charts, which templates draw as SVG."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from promptshelf.catalog.usage_report import Totals


@dataclass(frozen=True)
class Bar:
    """Positions and sizes are percentages of the plot."""

    day: date
    totals: Totals
    x: float
    width: float
    uses_height: float
    errors_height: float
    label: str  # the version that appeared on this day, if any


@dataclass(frozen=True)
class BarChart:
    bars: list[Bar]
    top: int


def sparkline(values: list[int], width: int = 64, height: int = 16) -> str:
    step, peak = width / (len(values) - 1), max(values) or 1
    return " ".join(f"{n * step:.0f},{height * (1 - v / peak):.0f}" for n, v in enumerate(values))


def daily(days: Mapping[date, Totals], labels: Mapping[date, str]) -> BarChart:
    top = _round_up(max(totals.uses + totals.errors for totals in days.values()))
    slot = 100 / len(days)
    bars = [
        Bar(
            day,
            totals,
            x=round((number + 0.15) * slot, 2),
            width=round(0.7 * slot, 2),
            uses_height=round(100 * totals.uses / top, 2),
            errors_height=round(100 * totals.errors / top, 2),
            label=labels.get(day, ""),
        )
        for number, (day, totals) in enumerate(days.items())
    ]
    return BarChart(bars, top)


def _round_up(peak: int) -> int:
    """A round top whose half is a whole number too."""
    unit: int = 10 ** int(math.log10(max(peak, 1)))
    return next(unit * step for step in (2, 4, 6, 8, 10) if unit * step >= peak)
