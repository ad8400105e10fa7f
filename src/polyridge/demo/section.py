"""The parts of the lesson, which the terminal and the page each lay out in their own way."""

import math
from dataclasses import dataclass

from ..model.scores import Score


@dataclass(frozen=True)
class TextTable:
    """Cells of text. The first row holds the headings."""

    rows: list[list[str]]


@dataclass(frozen=True)
class ShownFormula:
    text: str


@dataclass(frozen=True)
class ShownCommand:
    """A line to be pasted into a shell, and so never wrapped."""

    text: str


@dataclass(frozen=True)
class Section:
    """A plain string is a paragraph, as the first block always is."""

    title: str
    blocks: list[str | TextTable | ShownFormula | ShownCommand]


def number(value: float | None) -> str:
    if value is None or not math.isfinite(value):
        return "undefined"
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e9 else f"{value:.3g}"


def r2(value: float | None) -> str:
    if value is None or not abs(value) < 100:
        return number(value)
    # Near 1, show as many places as tell it from 1.
    places = next((n for n in range(3, 8) if 1 - value >= 10 ** (1 - n)), 3)
    return f"{round(value, places) + 0.0:.{places}f}"


def cells(score: Score | None) -> list[str]:
    """RMSE and R²."""
    return ["undefined"] * 2 if score is None else [number(score.rmse), r2(score.r2)]
