"""Choose a blend of learned terms and `smooth`, fit it to all rows, and score the whole choice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...settings import Settings
from ...sums.limits import MAX_TERMS
from ...sums.row_sample import SAMPLE_ROWS
from ...sums.training_data import TrainingData
from ...support.arrays import Floats, Ints
from ...validation.nested import OuterFold
from ..by_degree.choose import nested_search
from ..by_degree.folds.validation import HeldOut
from ..choice import Advance, Choice
from ..trials import HeldOutRows, enough_folds, mixed
from .blend import Blender
from .equation import blended, terms_of
from .learner import Member
from .long_tables import held_out_subsets, refitted
from .stages import Trial, learn, learner_for, try_stages

# Folds are run until they hold out this many rows, which give an RMSE of normal errors to 3.5%.
_HELD_OUT_ROWS = 400
# From this many rows, the luck in the held-out error of `smooth` itself is under 1%.
_LUCKLESS_ROWS = 500
# The share of the progress bar that the folds take.
_FOLDS_SHARE = 0.7


@dataclass(frozen=True, eq=False)
class _Contest:
    """The rivals on the held-out rows: each stage of the learner, and last `smooth`."""

    rows: HeldOutRows
    trials: Sequence[Trial]
    smooth: Choice
    blender: Blender

    def predictions(self, of_smooth: HeldOut | None = None) -> Floats:
        last = self.rows.taken_from(of_smooth or self.smooth.cv)
        return np.array([*(trial.predictions for trial in self.trials), last])

    def weights(self) -> Floats:
        return self.blender(self.rows.misses(self.predictions()))


def choose_adaptive(
    data: TrainingData,
    folds: Sequence[OuterFold],
    smooth: Choice,
    settings: Settings,
    advance: Advance,
) -> Choice:
    """`smooth`, unless a blend with learned terms predicts better, with the nested score of both.

    Where the user asked for the adaptive penalty, `smooth` takes no part in the blend.
    """
    used, long = enough_folds(folds, _HELD_OUT_ROWS), data.n_rows > SAMPLE_ROWS
    # One fold of a long table is as good a sample as any, so its terms serve for all rows.
    subsets = held_out_subsets(data, used[0]) if long and len(used) == 1 else None
    rows = HeldOutRows.of(used)
    learners = [learner_for(f.train, settings, None if subsets is None else data) for f in used]
    trials = try_stages(learners, used, settings, lambda done: advance(done * _FOLDS_SHARE))
    del learners
    contest = _Contest(
        rows, trials, smooth, Blender.of(len(trials), settings.penalty == "adaptive")
    )

    members: dict[int, Member] = {}
    if wanted := np.flatnonzero(contest.weights()[:-1]).tolist():
        members, contest = _on_all_rows(contest, wanted, used[0], subsets, settings)
        contest = _within_limit(contest, members)
    choice = _blend(contest, members, settings)
    nested = _nested(contest, folds, choice is smooth, settings) if settings.nested else None
    advance(1 - _FOLDS_SHARE)
    return replace(choice, nested=nested)


def _on_all_rows(
    contest: _Contest, wanted: list[int], fold: OuterFold, subsets: Ints | None, settings: Settings
) -> tuple[dict[int, Member], _Contest]:
    """The wanted stages' fits. A long table's pass also gives the fold's fits all their rows."""
    data, trials = contest.rows.data, list(contest.trials)
    if subsets is None:
        members = learn(data, settings, wanted)
        if data.n_rows > SAMPLE_ROWS:
            members = refitted(members, data, None)[1]
    else:
        apart, members = refitted([trials[at].members[0] for at in wanted], data, subsets)
        for at, member in zip(wanted, apart, strict=True):
            trials[at] = Trial.of([member], [fold], settings)
    return dict(zip(wanted, members, strict=True)), replace(contest, trials=trials)


def _within_limit(contest: _Contest, members: dict[int, Member]) -> _Contest:
    """The contest without the rivals that have no fit, or that would take it past MAX_TERMS."""
    while True:
        weights = contest.weights()
        taking_part = np.flatnonzero(weights[:-1]).tolist()
        struck = [at for at in taking_part if at not in members]
        if taking_part and not struck:
            smooth = contest.smooth if weights[-1] else None
            if len(terms_of([members[at] for at in taking_part], smooth)[0]) > MAX_TERMS:
                struck = [int(np.where(weights > 0, weights, np.inf).argmin())]
        if not struck:
            return contest
        contest = replace(contest, blender=contest.blender.without(struck))


def _blend(contest: _Contest, members: dict[int, Member], settings: Settings) -> Choice:
    data, smooth, weights = contest.rows.data, contest.smooth, contest.weights()
    stages = [at for at in np.argsort(weights[:-1], kind="stable") if weights[at]]
    if not stages:
        return smooth
    solution, variances = blended(
        data,
        settings,
        [members[at] for at in stages],
        weights[stages],
        smooth if weights[-1] else None,
    )
    predictions = mixed(weights, contest.predictions())
    heaviest, z = members[stages[-1]], contest.trials[stages[-1]].z
    sigma = heaviest.sigma * (heaviest.unit_weight * data.n_rows / data.total_weight) ** 0.5
    return replace(
        smooth,
        solution=replace(solution, noise=(sigma * _understatement(z), len(z))),
        degree=int(solution.series.basis.terms.degrees[-1]),
        eta=float(1 / (2 * data.n_rows * variances.max())),
        penalty="adaptive",
        cv=contest.rows.steadied(predictions, smooth.cv),
        problem=None,
        prior=np.sqrt(variances / variances.max()),
    )


def _nested(
    contest: _Contest, folds: Sequence[OuterFold], smooth_won: bool, settings: Settings
) -> HeldOut | None:
    """Each row's prediction by the blend that the other rows would have chosen."""
    rows, smooth = contest.rows, contest.smooth
    weights = rows.cross_fitted(contest.predictions(), contest.blender)
    own = smooth.nested
    matters = smooth_won or (weights[-1].any() and rows.data.n_rows < _LUCKLESS_ROWS)
    if own is None and smooth.search is not None and matters:
        own = nested_search(smooth.search, folds, replace(settings, penalty="smooth"))
    if smooth_won and (weights[-1] == 1).all():
        return own
    everywhere = own or smooth.cv
    return rows.steadied(mixed(weights, contest.predictions(own)), everywhere)


def _understatement(z: Floats) -> float:
    """By how much the posterior understates the held-out errors, at the 95% level.

    It takes its terms and its prior as given, though both were fitted to the rows.
    """
    sizes = np.abs(z[np.isfinite(z)])
    return float(np.quantile(sizes, 0.95, method="weibull")) / 1.96 if sizes.any() else 1.0
