"""An expansion as its mean, plus an effect for each feature, for each pair, and so on.

This is the functional ANOVA decomposition for independent features. A part is a product of
functions of one feature: its value, its blank's mark and, for a date, all of its calendar. Writing
each part as its mean plus its deviation, and multiplying out, leaves products of deviations, each
of which belongs to the set of features that it holds.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...support.arrays import Floats, Ints, Numbers
from ...support.cached import cached_property
from ...terms.design import Design, products
from ..predictor import Predictor
from .parts import blocks_of, design_of, distinct, stepped

# One feature's distribution: values of the variables, (n_variables, n), and their probabilities.
Distribution = tuple[Floats, Floats]


@dataclass(frozen=True, eq=False)
class Parts:
    """The parts of a model's terms. Part 0 is the constant.

    design: has a term for each part. owners: the place of each part's feature, or −1.
    terms, coef: the model's terms, as products of parts, and their coefficients.
    """

    design: Design
    owners: Ints
    terms: Ints
    coef: Floats

    @classmethod
    def of(cls, predictor: Predictor) -> "Parts":
        design = predictor.expansion.design
        features = np.append(predictor.encoder.owners, -1)[design.variables]
        owners, width = features[design.terms], design.terms.shape[1]
        # A part is listed at the first of its term's codes that belong to its feature.
        alike = owners[:, :, None] == owners[:, None, :]
        is_first = alike.argmax(axis=2) == np.arange(width)
        codes = design.terms[:, None, :] * (alike & is_first[:, :, None])
        parts, places = distinct(codes.reshape(-1, width))
        terms, coef = places.reshape(-1, width), predictor.expansion.coef
        return cls(Design(design.factors, parts), features[parts[:, 0]], terms, coef)

    def values(self, feature: int, x: Floats) -> Iterator[tuple[slice, Numbers]]:
        """The values of one feature's parts, a block of rows at a time."""
        own = design_of(self.design, self.design.terms[self.owners == feature])
        for rows in blocks_of(x.shape[1], max(len(own), own.firsts[-1])):
            yield rows, products(stepped(own, x[:, rows]), own.terms)

    def means(self, distributions: Sequence[Distribution]) -> Numbers:
        means = np.ones(len(self.owners), dtype=np.complex128)
        for feature, (x, chances) in enumerate(distributions):
            blocks = self.values(feature, x)
            means[self.owners == feature] = sum(own @ chances[rows] for rows, own in blocks)
        return means if means.imag.any() else means.real


@dataclass(frozen=True, eq=False)
class Decomposition:
    """Σ coef[j] · Π (part − its mean) over the parts of terms[j]. Term 0 is the mean."""

    parts: Parts
    means: Numbers
    terms: Ints
    coef: Numbers

    @classmethod
    def of(cls, parts: Parts, means: Numbers) -> "Decomposition":
        terms, coef = parts.terms, parts.coef.astype(means.dtype)
        for place in range(terms.shape[1]):
            own = np.flatnonzero(terms[:, place])
            coef = np.append(coef, coef[own] * means[terms[own, place]])
            terms = np.vstack([terms, terms[own] * (np.arange(terms.shape[1]) != place)])
        terms, places = distinct(terms)
        summed = np.zeros(len(terms), dtype=coef.dtype)
        np.add.at(summed, places, coef)
        return cls(parts, means, terms, summed)

    @cached_property
    def sets(self) -> dict[tuple[int, ...], Ints]:
        """The terms of each set of features, which are named by their places."""
        sets, places = distinct(self.parts.owners[self.terms] + 1)
        order = places.argsort(kind="stable")
        terms = np.split(order, np.flatnonzero(np.diff(places[order])) + 1)
        named = (tuple(place - 1 for place in own[::-1] if place) for own in sets.tolist())
        return {features: own for features, own in zip(named, terms, strict=True) if features}

    def deviations(self, distributions: Sequence[Distribution]) -> dict[tuple[int, ...], float]:
        """The standard deviation of each set's effect, with the features independent.

        The covariance of two terms of one set is the product of their parts' covariances.
        """
        owners, covariances = self.parts.owners, []
        places = np.zeros(len(owners), dtype=np.int64)
        for feature, (x, chances) in enumerate(distributions):
            own = np.flatnonzero(owners == feature)
            places[own], total = np.arange(len(own)), np.zeros((len(own), len(own)))
            for rows, values in self.parts.values(feature, x):
                centred = (values - self.means[own, None]).real * np.sqrt(chances[rows])
                total += centred @ centred.T
            covariances.append(total)
        found = {}
        for features, own in self.sets.items():
            terms, coef = self.terms[own], self.coef[own].real
            covariance = np.ones((len(own), len(own)))
            for feature in features:
                parts = places[terms[owners[terms] == feature]]
                covariance *= covariances[feature][parts[:, None], parts]
            # Scaled, so that the squares neither overflow nor underflow.
            scale = float(np.abs(coef).max()) or 1.0
            found[features] = scale * max((coef / scale) @ covariance @ (coef / scale), 0) ** 0.5
        return found
