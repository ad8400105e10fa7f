"""Decide what each column of a table is for, from what the user named."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from ...errors import DataError
from ...features.columns import Feature
from ...features.encoder import Encoder
from ...features.transforms import Transform
from ...features.weighting import FORMULAS, Weighting, formula_named
from ...settings import Settings
from ...tables import Roles, Table, alike, choose_roles, listed, resolve
from .columns import TARGET, Columns


@dataclass(frozen=True)
class Request:
    """A table and the user's names for its columns. None leaves the choice to us.

    A target given beside the table is the column TARGET, and is reported as `target_label`.
    `taken` names columns that have a role elsewhere, and so are no features by default.
    """

    table: Table
    target: str | None = None
    features: Sequence[str] | None = None
    weights: str | None = None
    uncertainty: str | None = None
    groups: str | None = None
    time: str | None = None
    test: Table | None = None
    na: tuple[str, ...] = ()
    target_label: str = "y"
    taken: Sequence[str] = ()


def assign_roles(request: Request, settings: Settings) -> tuple[Columns, Sequence[str]]:
    """The columns to read, and notes on that choice. The encoder still lacks its levels."""
    table = request.table
    if request.weights is not None and request.uncertainty is not None:
        raise DataError(
            "Give --weights or --uncertainty, but not both: each sets the rows' weights."
        )
    if request.uncertainty is not None and settings.noise == "varying":
        raise DataError(
            "--uncertainty gives each row's noise, so there is none left for --noise varying to "
            "estimate. Give one of the two."
        )
    formula = None
    if request.weights is not None and not alike(request.weights, table.columns):
        formula = formula_named(request.weights)
    weights = None if formula else request.uncertainty or request.weights
    ungrouped = request.groups == "none" and "none" not in table.columns
    groups = [] if ungrouped else _group_columns(request.groups, table)
    roles = _choose(request, weights, groups, settings.automatic)

    free = tuple(feature for feature in roles.features if feature.name not in request.taken)
    features = free if free and request.features is None else roles.features
    names = [feature.name for feature in features]
    label = request.target_label + " (target)" * (request.target_label in names)
    target = label if roles.target == TARGET else roles.target
    # A row whose only feature is blank has nothing to be predicted from.
    fills = settings.missing == "fill" and (len(features) > 1 or not settings.chooses("missing"))
    encoder = _with_transforms(Encoder(target, features, None, fills), settings)

    weighting = None
    if formula:
        weighting = _by_formula(formula, features)
    elif roles.weights is not None:
        kind = "column" if request.uncertainty is None else "uncertainty"
        weighting = Weighting(kind, shown_name(roles.weights))  # type: ignore[arg-type]
    time = None if roles.time is None else (roles.time, table.survey.kind(roles.time) or "number")
    columns = Columns(encoder, names, roles.target, weighting, roles.weights, groups, time)
    return replace(columns, never_filled=roles.written_once), roles.notes


def settled(settings: Settings, request: Request, columns: Columns) -> Settings:
    """The settings with the columns' own spellings, less the choices that the roles have made."""
    encoder = columns.encoder
    numeric = [feature.name for feature in encoder.features if feature.kind != "text"]
    periods = []
    for column, period in settings.periods:
        found = alike(column, numeric) if column else numeric
        if len(found) != 1:
            raise DataError(
                f"--period needs one feature that holds numbers or dates, and {column!r} is not "
                f"one of {listed(numeric) or 'any'}. For example: --period angle=360."
            )
        periods.append((found[0], period))
    names = [*(feature.name for feature in encoder.features), encoder.target]
    transforms = tuple((alike(column, names)[0], kind) for column, kind in settings.transforms)
    made = {"groups"} if request.groups is not None else set()
    made |= {"noise"} if columns.weighting is not None else set()
    left_open = settings.left_open - made
    return replace(settings, periods=tuple(periods), transforms=transforms, left_open=left_open)


def shown_name(column: str) -> str:
    """A column's name, or "" for values that were given beside the table."""
    return "" if column.startswith("\0") else column


def _group_columns(given: str | None, table: Table) -> list[str]:
    """One column, or several joined by commas: rows that agree in all of them are a group."""
    if given is None:
        return []
    names = [given] if alike(given, table.columns) else given.split(",")
    return [resolve(name, table.columns, table.name) for name in names]


def _choose(request: Request, weights: str | None, groups: list[str], automatic: bool) -> Roles:
    """One column of groups is no feature by default, unless nothing else is left."""
    choose = partial(
        choose_roles,
        request.table,
        request.target,
        weights=weights,
        time=request.time,
        automatic=automatic,
    )
    if len(groups) != 1:
        roles = choose(features=request.features, groups=None)
        if roles.target in groups:
            raise DataError(f"{roles.target!r} is the target, and cannot be among the groups too.")
        return roles
    try:
        return choose(features=request.features, groups=groups[0])
    except DataError as refusal:
        if request.features is not None or not shown_name(groups[0]):
            raise
        try:
            return choose(features=groups, groups=groups[0])
        except DataError:
            raise refusal from None


def _by_formula(weighting: Weighting, features: Sequence[Feature]) -> Weighting:
    formula = weighting.described
    if FORMULAS[weighting.name][0] == "x" and [feature.kind for feature in features] != ["number"]:
        raise DataError(
            f"--weights {formula} needs one numeric feature to stand for x, and this fit has "
            f"{listed([feature.name for feature in features])}. Name one with --features, or use "
            f"--weights {formula.replace('x', 'y')}."
        )
    return weighting


def _with_transforms(encoder: Encoder, settings: Settings) -> Encoder:
    features = {feature.name: feature for feature in encoder.features}
    names, seen = [*features, encoder.target], set()
    for column, spelling in settings.transforms:
        name = next(iter(alike(column, names)), None)
        if name is None or name in seen:
            fault = "has two transforms" if name else "is neither a feature nor the target"
            raise DataError(f"{column!r} {fault}. --transform takes one each for {listed(names)}.")
        seen.add(name)
        if spelling == "logistic" and name in features and features[name].kind == "number":
            continue  # The fit learns its midpoint and its rate.
        if name not in features:
            encoder = replace(encoder, target_transform=Transform.parse(spelling))
        elif features[name].kind == "number":
            features[name] = replace(features[name], transform=Transform.parse(spelling))
        else:
            raise DataError(f"{name!r} does not hold numbers, so it cannot be transformed.")
    return replace(encoder, features=tuple(features.values()))
