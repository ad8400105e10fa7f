"""What a procedure is given: the training rows, how they are encoded, and the settings."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..features.encoder import Encoder
from ..features.indicators import Indicators
from ..features.weighting import Weighting
from ..settings import Settings
from ..sums.rows import Rows
from ..sums.summary import SumPlan
from ..sums.training_data import TrainingData
from ..support.arrays import Floats
from ..support.cached import cached_property
from ..terms.polynomial.domain import Domain
from ..terms.polynomial.terms import Shape
from .by_degree.defaults import default_top_degree
from .curves.form import Form


@dataclass(frozen=True, eq=False)
class Task:
    """`data` holds the encoder's variables and its transformed target.

    shape: the rules for a plain polynomial's terms, which are in `Indicators`.
    summed: the rows as `polynomial` gives them, if they were gathered so in the first place.
    form: that of a curve, where it was chosen for a whole run.
    """

    data: TrainingData
    encoder: Encoder
    settings: Settings
    shape: Shape
    weighting: Weighting | None = None
    summed: TrainingData | None = None
    form: Form | None = None

    @classmethod
    def of_polynomial(
        cls, data: TrainingData, encoder: Encoder, settings: Settings, weighting: Weighting | None
    ) -> "Task":
        """The task for rows that were gathered in a plain polynomial's inputs."""
        collapsed = partial(_with_x, Indicators(encoder).collapsed)
        coded = data
        if encoder.has_text:
            coded = replace(data.viewed(collapsed), plan=sampling_plan(encoder, settings))
        return cls(coded, encoder, settings, data.shape, weighting, data)

    @property
    def is_curve(self) -> bool:
        return is_curve(self.encoder)

    @cached_property
    def domain(self) -> Domain:
        """The variables' ranges."""
        return self.encoder.ranges(self.data.domain[:-1])

    @cached_property
    def polynomial(self) -> TrainingData:
        """The rows in a plain polynomial's inputs. A long table may have to be read again."""
        if self.summed is not None:
            return self.summed
        plan = polynomial_plan(self.shape, self.settings)
        summed = self.data.plan.degree == plan.degree > 0
        if not self.encoder.has_text and (self.data.held or summed):
            return replace(self.data, plan=plan)
        spread = partial(_with_x, Indicators(self.encoder).spread)
        return replace(self.data, plan=plan).adjusted(spread)

    def periods_of(self, place: int) -> list[float]:
        """Those that the user gave the feature at this place."""
        name = self.encoder.features[place].name
        return [period for column, period in self.settings.periods if column == name]

    def on(self, data: TrainingData) -> "Task":
        """The same task for other rows."""
        return replace(self, data=data, summed=None)

    def in_fold(self, data: TrainingData) -> "Task":
        """The task that an outer fold repeats."""
        return replace(self.on(data), settings=self.settings.in_fold())

    def encoded(self, encoder: Encoder) -> "Task":
        """The task under an encoder that has transforms where this one has none.

        A transform keeps the order, so a long table's sample, edges and counts serve as they are.
        """
        if encoder == self.encoder:
            return self
        data = self.data.viewed(Recoding(self.encoder, encoder))
        plan = sampling_plan(encoder, self.settings)
        data = replace(data, plan=plan, target_transform=encoder.target_transform)
        return replace(self.on(data), encoder=encoder)


@dataclass(frozen=True)
class Recoding:
    """Takes rows to an encoder that adds transforms. It can be sent to a worker."""

    old: Encoder
    new: Encoder

    def __call__(self, rows: Rows) -> Rows:
        x, y = rows.x.copy(), rows.y
        for at, old, new in zip(self.old.firsts, self.old.features, self.new.features, strict=True):
            if new.transform and not old.transform:
                x[at] = new.transform.forward(x[at])
        if self.new.target_transform and not self.old.target_transform:
            y = self.new.target_transform.forward(y)
        return replace(rows, x=x, y=y)


def is_curve(encoder: Encoder) -> bool:
    """Whether there is one variable, a number or a date."""
    return len(encoder.owners) == 1 and not encoder.has_text


def polynomial_plan(shape: Shape, settings: Settings) -> SumPlan:
    """What the search by degree needs summed."""
    top = settings.top_degree
    return SumPlan(
        shape, default_top_degree(shape, np.inf, settings) if top is None else top, settings
    )


def sampling_plan(encoder: Encoder, settings: Settings) -> SumPlan:
    """What keeps only a long table's sample, its edges and the sums of its target."""
    return SumPlan(Shape.numeric(len(encoder.owners)), 0, settings)


def _with_x(change: Callable[[Floats], Floats], rows: Rows) -> Rows:
    return replace(rows, x=change(rows.x))
