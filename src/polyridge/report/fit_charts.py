"""The curve through the rows of one feature, and the axes of any chart along a feature."""

from typing import Literal

import altair as alt
import numpy as np

from ..support.arrays import Floats
from . import axes, marks, style
from .figure import Figure, Records, rows_of, source
from .profiles import MOST_LEVELS, Profile, drawn_at, unit_of
from .scene import Scene
from .style import CONFIDENCE, FIT, PREDICTION, THROUGH, UNPENALIZED, Look

_BANDS: dict[Literal["prediction", "confidence"], Look] = {
    "prediction": PREDICTION,
    "confidence": CONFIDENCE,
}
HEIGHT = 360  # In pixels.


def curve(
    scene: Scene, compared: bool = False, name: str = "curve0", height: int = HEIGHT
) -> Figure:
    """`compared` adds the curve without a penalty, which a page's slider may hide."""
    profile, result, ruler, points = scene.profiles[0], scene.result, scene.ruler, scene.points
    x, y, top, side, height = channels(profile, ruler, result.target, axes.WIDE, height)

    def along(heights: Floats, **more: Floats) -> Records:
        return rows_of(x=profile.at, y=ruler.tamed(heights), **more)

    data = {"fit": along(scene.fit(profile.x), **profile.transformed_input(profile.x))}
    data["unpenalized"] = []
    if compared and scene.has_unpenalized:
        data["unpenalized"] = along(scene.unpenalized(profile.x))
    looks = [*points.looks, *[THROUGH] * bool(result.through), FIT, *[UNPENALIZED] * compared]
    layers, said = [], [levels_remark(profile)]
    for band, look in _BANDS.items():
        if limits := scene.band(profile.x, band):
            data[band] = along(limits[0], top=ruler.tamed(limits[1]))
            layers.append(marks.band(source(name, band), profile, look).encode(x, y, top, *side))
            looks.append(look)
    at = profile.position(points.x)
    data["points"] = points.rows(at, points.y, **profile.transformed_input(points.x))
    tip = marks.tip(marks.feature_tip(profile), (result.target, ruler.written("datum.y")))
    layers += marks.scatter(name, points, looks, tip, x, y)
    layers += [
        marks.line(source(name, key), profile, look).encode(x, y, *side)
        for key, look in (("unpenalized", UNPENALIZED), ("fit", FIT))
    ]
    if not profile.levels:
        data["edges"], remark = edges(scene)
        layers.append(edge_rules(name, x))
        said.append(remark)
    if result.through:
        across, up = np.array(result.through).T
        data["through"] = rows_of(x=across * unit_of(profile.feature), y=up)
        required = source(name, "through").mark_point(
            shape=THROUGH.shape, color=THROUGH.colour, filled=True, opacity=1, size=110
        )
        layers.append(required.encode(x, y))
    title, caption = f"{result.target} against {profile.feature.name}", " ".join(filter(None, said))
    return Figure(name, title, caption, alt.layer(*layers), data, height, looks)


def channels(
    profile: Profile, ruler: axes.Ruler, title: str, room: float, height: int
) -> tuple[alt.X, alt.Y, alt.X2 | alt.Y2, list[alt.X2 | alt.Y2], int]:
    """The two axes, the channels for a band's top and a level's right side, and the height."""
    if is_crowded(profile, room):
        # The categories go down the side, where their names have room.
        y, height = axes.listed("x", profile.levels)
        x = alt.X("y:Q", scale=ruler.scale(), axis=ruler.axis(title, axes.NARROW))
        return x, y, alt.X2("top"), [alt.Y2("right")], height
    side: list[alt.X2 | alt.Y2] = [alt.X2("right")] if profile.levels else []
    return x_along(profile, room), ruler.y(title, height), alt.Y2("top"), side, height


def x_along(profile: Profile, room: float = axes.WIDE) -> alt.X:
    if not profile.levels:
        return profile.ruler.x(profile.feature.name, room)
    axis = axes.named_axis(profile.feature.name, profile.levels, room)
    axis["labelOverlap"] = False
    return alt.X("x:Q", scale=profile.ruler.scale(), axis=axis)


def is_crowded(profile: Profile, room: float = axes.WIDE) -> bool:
    """Whether the names of the categories would run into each other along the x axis."""
    widths = [axes.width_of(f"{level} ") for level in profile.levels]
    return len(widths) * max(widths, default=0) > room


def edges(scene: Scene) -> tuple[Records, str]:
    """Where the only feature's pieces meet and, if the chart goes further, where its range ends."""
    profile, domain = scene.profiles[0], scene.result.predictor.domain
    breaks = [own.lower * unit_of(profile.feature) for own in (scene.result.raw.pieces or ())[1:]]
    ends = np.array([domain.lower[0], domain.upper[0]])
    passed = ends[[profile.x[0].min() < ends[0], profile.x[0].max() > ends[1]]]
    passed = passed if ends[0] < ends[1] else passed[:0]
    marked = ["where two pieces meet"] * bool(len(breaks))
    marked += ["where the training range, and the equation, end"] * bool(len(passed))
    said = f"Dotted lines mark {' and '.join(marked)}." if marked else ""
    return rows_of(x=np.append(breaks, drawn_at(profile.feature, passed))), said


def edge_rules(name: str, x: alt.X) -> alt.Chart:
    rules = source(name, "edges").mark_rule(color=style.GREY, strokeDash=style.DOTS)
    encoded: alt.Chart = rules.encode(x)
    return encoded


def levels_remark(profile: Profile) -> str:
    n_levels = len(profile.feature.levels)
    return f"The {MOST_LEVELS} commonest of {n_levels:,} categories." * (n_levels > MOST_LEVELS)
