"""A choice of model under one set of transforms, and the columns that might take others."""

from collections.abc import Callable
from dataclasses import dataclass

from ..features.encoder import Encoder
from ..search.choice import Choice
from ..search.procedure import FoldMaker
from ..sums.training_data import TrainingData


@dataclass(frozen=True, eq=False)
class Attempt:
    """A choice, with its encoder and its rows: all of them, and those that a robust fit kept."""

    encoder: Encoder
    every_row: TrainingData
    data: TrainingData
    choice: Choice


# Given the rows, their encoder, what makes outer folds and the share of the work that this is.
Attempter = Callable[[TrainingData, Encoder, FoldMaker, float], Attempt]


def untransformed(data: TrainingData, encoder: Encoder) -> tuple[list[int], bool]:
    """The inputs that may be given a transform, and whether the target may."""
    free = [
        at
        for feature, at in zip(encoder.features, encoder.firsts.tolist(), strict=True)
        if feature.kind == "number" and feature.transform is None
    ]
    # Weights say how the noise varies in the target's own units, so they rule out another scale.
    free_target = encoder.target_transform is None and not data.weighted
    return free, free_target
