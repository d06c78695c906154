"""Weighted minimax approximation by polynomials and their ratios, with Remez's exchange algorithm."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby

from mpmath import mp, mpf

Function = Callable[[mpf], mpf]

GRID_POINTS = 800
MAX_EXCHANGES = 60


@dataclass(frozen=True)
class Sample:
    """The value wanted at x, and what an error of 1 there costs."""

    x: mpf
    value: mpf
    weight: mpf


@dataclass(frozen=True)
class Ratio:
    """Coefficients, lowest power first. A polynomial's denominator is [1]."""

    numerator: list[mpf]
    denominator: list[mpf]

    def error(self, sample: Sample) -> mpf:
        value = evaluate(self.numerator, sample.x) / evaluate(self.denominator, sample.x)
        return (value - sample.value) * sample.weight

    def worst_error(self, samples: Sequence[Sample]) -> mpf:
        return max(abs(self.error(sample)) for sample in samples)


def minimax(samples: Sequence[Sample], terms: int, denominator_terms: int = 1) -> Ratio:
    """The ratio whose largest weighted error is least. Its denominator starts with 1."""
    unknowns = terms + denominator_terms - 1
    nodes = [samples[(2 * i + 1) * len(samples) // (2 * unknowns)] for i in range(unknowns)]
    ratio = solve(nodes, terms, denominator_terms, None)
    for _ in range(MAX_EXCHANGES):
        nodes = alternating_extremes(ratio, samples, unknowns + 1)
        sizes = [abs(ratio.error(node)) for node in nodes]
        if max(sizes) < min(sizes) * mpf("1.001"):
            return ratio
        for _ in range(1 if denominator_terms == 1 else 6):
            ratio = solve(nodes, terms, denominator_terms, ratio)
    raise ArithmeticError("the exchange did not converge")


def tabulate(function: Function, weight: Function, low: mpf, high: mpf) -> list[Sample]:
    """Samples at Chebyshev points, which crowd towards the ends as the error's extremes do, and never touch them."""
    angles = (mp.pi * (i + mpf(0.5)) / GRID_POINTS for i in range(GRID_POINTS))
    points = ((low + high) / 2 - (high - low) / 2 * mp.cos(angle) for angle in angles)
    return [Sample(x, function(x), abs(weight(x))) for x in points]


def solve(nodes: Sequence[Sample], terms: int, denominator_terms: int, previous: Ratio | None) -> Ratio:
    """Interpolate the nodes or, given an earlier ratio, make the errors at them equal and alternating.

    The common error multiplies the denominator. Taking the earlier denominator there keeps the system linear.
    """
    rows = []
    for i, node in enumerate(nodes):
        row = [node.x**k for k in range(terms)] + [-node.value * node.x**k for k in range(1, denominator_terms)]
        if previous:
            row.append((-1) ** i * evaluate(previous.denominator, node.x) / node.weight)
        rows.append(row)
    solution = list(mp.lu_solve(mp.matrix(rows), mp.matrix([node.value for node in nodes])))
    return Ratio(solution[:terms], [mpf(1), *solution[terms : terms + denominator_terms - 1]])


def alternating_extremes(ratio: Ratio, samples: Sequence[Sample], count: int) -> list[Sample]:
    errors = [(ratio.error(sample), sample) for sample in samples]
    lobes = (lobe for _, lobe in groupby(errors, key=lambda pair: pair[0] > 0))
    peaks = [max(lobe, key=lambda pair: abs(pair[0])) for lobe in lobes]
    if len(peaks) < count:
        raise ArithmeticError(f"the error alternates {len(peaks)} times, and {count} are needed")
    while len(peaks) > count:
        peaks.pop(0 if abs(peaks[0][0]) < abs(peaks[-1][0]) else -1)
    return [sample for _, sample in peaks]


def evaluate(coefficients: Sequence[mpf], x: mpf) -> mpf:
    total = mpf(0)
    for coefficient in reversed(coefficients):
        total = total * x + coefficient
    return total
