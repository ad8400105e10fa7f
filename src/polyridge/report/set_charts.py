"""Charts of one target's models over all levels, in each of which one level is highlighted."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import altair as alt
import numpy as np

from ..model.fit_result import FitResult
from ..notes.sentences import beats_the_mean, honest_score
from ..support.arrays import Floats
from ..support.cached import cached_property
from . import axes, marks, style, words
from .axes import Ruler
from .figure import Figure, Records, rows_of, source
from .points import MOST_POINTS, Points
from .profiles import drawn_at
from .style import Look

# For each level, the columns of each dataset that shows it highlighted. set.js reads them.
Highlights = list[dict[str, dict[str, list[Any]]]]

# All of a set's models share this many points, and this many steps along their curves.
_SHARED = 16_000
# The least and the most of either that one model gets.
_LEAST, _MOST_STEPS = 16, 120
# More curves than this, behind the highlighted one, only blot the chart.
_MOST_CURVES = 60
_EVERY = Look("every model", style.GREY, style.CIRCLE)
_PICKED = Look("highlighted", style.VERMILION, style.CIRCLE)


def badness(result: FitResult) -> tuple[bool, float]:
    """Larger for a worse model. A dead sensor's is the worst, though its error may well be 0."""
    score = honest_score(result)
    return not beats_the_mean(result), score.rmse if score else np.inf


@dataclass(frozen=True, eq=False)
class Family:
    """One target's models, keyed by their place in `levels`, of which a failed level has none.

    n_models: in the whole set. picked: the level that is highlighted at first.
    """

    name: str
    target: str
    models: Mapping[int, FitResult]
    levels: Sequence[str]
    n_models: int
    picked: int

    @cached_property
    def charts(self) -> list[tuple[Figure, Highlights]]:
        found = [self._curves()] if self._along_feature else []
        if any(len(points) for points in self.points.values()):
            found.append(self._residuals())
        if len(self.levels) > 1 and any(map(honest_score, self.models.values())):
            found.append(self._errors())
        return found

    @cached_property
    def _first(self) -> FitResult:
        return next(iter(self.models.values()))

    @cached_property
    def _along_feature(self) -> bool:
        """Whether all models have the same one number or date for a feature."""
        kinds = {tuple((f.name, f.kind) for f in own.features) for own in self.models.values()}
        features = self._first.features
        return len(kinds) == len(features) == 1 and features[0].kind != "text"

    @cached_property
    def _share(self) -> int:
        return max(_LEAST, _SHARED // self.n_models)

    @cached_property
    def points(self) -> dict[int, Points]:
        most = min(self._share, MOST_POINTS)
        return {level: Points.of(result, most) for level, result in self.models.items()}

    @cached_property
    def _predicted(self) -> dict[int, Floats]:
        return {
            level: self.models[level].predictor.unguarded().evaluate(points.x)
            for level, points in self.points.items()
        }

    @cached_property
    def _across(self) -> dict[int, Floats]:
        """Each point's place on the x axis."""
        if not self._along_feature:
            return self._predicted
        return {
            level: drawn_at(self.models[level].features[0], points.x[0])
            for level, points in self.points.items()
        }

    def _curves(self) -> tuple[Figure, Highlights]:
        name, feature, lines, dots = f"{self.name}curves", self._first.features[0], {}, {}
        shares = np.linspace(0, 1, min(self._share, _MOST_STEPS))
        for level, result in self.models.items():
            domain, points = result.predictor.domain, self.points[level]
            path = np.zeros((len(domain.lower), len(shares)))
            path[0] = domain.lower[0] * (1 - shares) + domain.upper[0] * shares
            heights = result.predictor.unguarded().evaluate(path)
            lines[level] = {"x": drawn_at(result.features[0], path[0]), "y": heights}
            dots[level] = {"x": self._across[level], "y": points.y, "row": points.numbers}
        known = [own["y"] for own in dots.values() if len(own["y"])]
        known = known or [own["y"] for own in lines.values()]
        logarithmic = axes.is_logarithm(self._first.predictor.encoder.target_transform)
        up = Ruler.around(np.concatenate(known), 0.06, logarithmic)
        along = Ruler.along(feature, np.concatenate([own["x"] for own in lines.values()]))
        for own in lines.values():
            own["y"] = up.tamed(own["y"])
        x, y = along.x(feature.name), up.y(self.target, 260)
        tip = marks.tip(
            (feature.name, along.written("datum.x")), (self.target, up.written("datum.y"))
        )
        behind = source(name, "every").mark_line(
            color=_EVERY.colour, strokeWidth=1, opacity=0.5, clip=True
        )
        chart = alt.layer(
            behind.encode(x, y, alt.Detail("level:N")),
            source(name, "line").mark_line(color=self._colour, clip=True).encode(x, y),
            self._dots(name, "dots", tip, True).encode(x, y),
        )
        some = list(lines)[:: -(-len(lines) // _MOST_CURVES)]
        caption = "Each curve runs over its own training range."
        caption += f" {len(some)} of the {len(lines):,} are drawn in grey." * (
            len(some) < len(lines)
        )
        said = name, f"{self.target} against {feature.name}", caption
        return self._figure(said, chart, _joined(lines, some), {"line": lines, "dots": dots})

    def _residuals(self) -> tuple[Figure, Highlights]:
        name, feature = f"{self.name}residuals", self._first.features[0]
        dots = {
            level: {
                "x": self._across[level],
                "y": own.y - self._predicted[level],
                "row": own.numbers,
                "worst": own.worst.astype(int),
            }
            for level, own in self.points.items()
        }
        across, title = np.concatenate(list(self._across.values())), f"predicted {self.target}"
        along = Ruler.along(feature, across) if self._along_feature else Ruler.around(across)
        title = feature.name if self._along_feature else title
        up = Ruler.around(np.concatenate([[0], *(own["y"] for own in dots.values())]))
        x, y = along.x(title), up.y("actual − predicted", 260)
        tip = marks.tip((title, along.written("datum.x")), ("residual", "format(datum.y, '.4~g')"))
        named = source(name, "dots").transform_filter("datum.worst")
        named = named.transform_calculate(number="'row ' + datum.row")
        chart = alt.layer(
            self._dots(name, "every", f"{self._level_name} + '\\n' + {tip}", False).encode(x, y),
            alt.Chart(alt.InlineData(values=[{"y": 0}])).mark_rule(color=style.INK).encode(y),
            self._dots(name, "dots", tip, True).encode(x, y),
            named.mark_text(dy=-10).encode(x, y, alt.Text("number:N")),
        )
        every = _joined(dots, list(dots))
        every = every[:: len(every) // MOST_POINTS + 1]
        n_rows = sum(result.rows + result.test_rows for result in self.models.values())
        caption = "A wave or a bow is shape that the models missed."
        caption += f" The points are {len(every):,} of the {n_rows:,} rows." * (len(every) < n_rows)
        return self._figure((name, "Residuals", caption), chart, every, {"dots": dots})

    def _errors(self) -> tuple[Figure, Highlights]:
        name = f"{self.name}errors"
        scores = {
            level: own for level, result in self.models.items() if (own := honest_score(result))
        }
        ranked = sorted(scores, key=lambda level: badness(self.models[level]))
        dots = {
            level: {"x": np.array([rank]), "y": np.array([scores[level].rmse])}
            for rank, level in enumerate(ranked, 1)
        }
        errors = np.array([own.rmse for own in scores.values()])
        up = Ruler.around(errors, logarithmic=True)
        up = up if up.kind == "log" else Ruler.around(np.append(errors, 0))
        axis = alt.Axis(title="models, from the best to the worst", format="d", tickMinStep=1)
        x = alt.X(
            "x:Q", scale=Ruler.around(np.array([0.5, len(dots) + 0.5]), 0.01).scale(), axis=axis
        )
        y, tip = up.y(f"held-out {words.rmse_name(self._first)}", 260), "format(datum.y, '.4~g')"
        chart = alt.layer(
            self._dots(name, "every", f"{self._level_name} + '\\n' + {tip}", False).encode(x, y),
            self._dots(name, "dots", tip, True).encode(x, y),
        )
        said = (
            name,
            "Each model's error",
            "The error to expect on new rows. A model that explains nothing ranks last.",
        )
        return self._figure(said, chart, _joined(dots, ranked), {"dots": dots})

    @property
    def _colour(self) -> str:
        return _PICKED.colour if len(self.levels) > 1 else style.BLUE

    @property
    def _level_name(self) -> str:
        return f"{json.dumps([axes.label(level) for level in self.levels])}[datum.level]"

    def _dots(self, name: str, key: str, tip: str, picked: bool) -> alt.Chart:
        colour, opacity, size = (self._colour, 0.9, 50) if picked else (_EVERY.colour, 0.5, 24)
        dots = source(name, key).transform_calculate(tip=tip)
        dots = dots.mark_point(filled=True, color=colour, opacity=opacity, size=size, clip=True)
        encoded: alt.Chart = dots.encode(alt.Tooltip("tip:N"))
        return encoded

    def _figure(
        self,
        said: tuple[str, str, str],
        chart: alt.LayerChart | alt.FacetChart,
        every: Records,
        picked: Mapping[str, Mapping[int, Mapping[str, Any]]],
    ) -> tuple[Figure, Highlights]:
        """`picked` has the columns of each highlighted dataset, by level."""
        rows = [
            {key: rows_of(**own[level]) if level in own else [] for key, own in picked.items()}
            for level in range(len(self.levels))
        ]
        several = len(self.levels) > 1
        data, key = {"every": every * several, **rows[self.picked]}, [_EVERY, _PICKED] * several
        highlights = [{key: _columns(own) for key, own in level.items()} for level in rows]
        return Figure(*said, chart, data, key=key), highlights * several


def _joined(columns: Mapping[int, Mapping[str, Any]], levels: Sequence[int]) -> Records:
    return [row for level in levels for row in rows_of(**columns[level], level=level)]


def _columns(rows: Records) -> dict[str, list[Any]]:
    return {name: [row[name] for row in rows] for name in rows[0]} if rows else {}
