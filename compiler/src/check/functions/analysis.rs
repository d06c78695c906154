//! The functions that reduce, scan, search and select.

use super::How::{Library, Reduction};
use super::{Builtin, row};
use crate::check::reduce::Reduction::*;

#[rustfmt::skip]
pub(super) const REDUCTIONS: &[Builtin] = &[
    row("sum([a], (axis)=None, dtype=None, *, keepdims=False, initial=None, where=None)", Reduction(Sum),
        "The sum, in [a fixed order](language.md#the-order-of-a-sum).").method(),
    row("prod([a], (axis)=None, dtype=None, *, keepdims=False, initial=None, where=None)", Reduction(Prod),
        "The product.").method(),
    row("mean([a], (axis)=None, dtype=None, *, keepdims=False, where=None)", Reduction(Mean),
        "The arithmetic mean.").method(),
    row("amin([a], (axis)=None, *, keepdims=False, initial=None, where=None)", Reduction(Min),
        "The least element, or NaN if there is one. It is what `np.min` means.").or(&["ndarray.min"]).method(),
    row("amax([a], (axis)=None, *, keepdims=False, initial=None, where=None)", Reduction(Max),
        "The greatest element, or NaN if there is one. It is what `np.max` means.").or(&["ndarray.max"]).method(),
    row("min([a], *others, (axis)=None, keepdims=False, initial=None)", Reduction(Min),
        "`amin` of one argument, and `minimum` of several. Python's numbers alone give one of those."),
    row("max([a], *others, (axis)=None, keepdims=False, initial=None)", Reduction(Max),
        "`amax` of one argument, and `maximum` of several. Python's numbers alone give one of those."),
    row("argmin([a], (axis)=None, *, keepdims=False)", Reduction(ArgMin), "Where the least element first is.").method(),
    row("argmax([a], (axis)=None, *, keepdims=False)", Reduction(ArgMax),
        "Where the greatest element first is.").method(),
    row("any([a], (axis)=None, *, keepdims=False, where=None)", Reduction(Any),
        "Whether some element is true.").method(),
    row("all([a], (axis)=None, *, keepdims=False, where=None)", Reduction(All),
        "Whether every element is true.").method(),
    row("count_nonzero([a], (axis)=None, *, keepdims=False)", Library, "How many elements are true."),
    row("ptp([a], (axis)=None, *, keepdims=False)", Library, "The greatest element less the least."),
    row("trace([a], offset=0, axis1=0, axis2=1, dtype=None)", Library, "The sum of a diagonal.").method(),
    row("allclose(a, b, rtol=1e-05, atol=1e-08, equal_nan=False)", Library, "`all(isclose(...))`"),
    row("array_equal(a1, a2)", Library, "Whether shapes and elements are equal."),
    row("logsumexp([a], (axis)=None, *, keepdims=False|True)", Library, "SciPy's `log(sum(exp(a)))`, without overflow."),
    row("softmax([x], (axis)=None)", Library, "SciPy's `exp(x) / sum(exp(x))`, without overflow."),
];

#[rustfmt::skip]
pub(super) const STATISTICS: &[Builtin] = &[
    row("var([a], (axis)=None, dtype=None, *, ddof=0, keepdims=False, correction=None)", Library,
        "The variance, with `ddof` or `correction` taken from the count.").method(),
    row("std([a], (axis)=None, dtype=None, *, ddof=0, keepdims=False, correction=None)", Library,
        "The square root of `var`.").method(),
    row("average([a], (axis)=None, weights=None, *, keepdims=False)", Library, "The weighted mean."),
    row("median([a], (axis)=None, *, keepdims=False)", Library, "The middle element, or the mean of the middle two."),
    row("quantile([a], q, (axis)=None, *, method='linear'|'lower'|'higher'|'nearest'|'midpoint', keepdims=False)",
        Library, "The value at each fraction `q` of the way through the sorted elements."),
    row("percentile([a], q, (axis)=None, *, method='linear', keepdims=False)", Library, "`quantile` at `q / 100`."),
    row("cov([m], y=None, rowvar=True|False, bias=False, ddof=None)", Library, "The covariances of the rows."),
    row("corrcoef([x], y=None, rowvar=True|False)", Library, "The correlations of the rows."),
    row("bincount([x], weights=None, minlength=0)", Library, "How often each integer from 0 up occurs."),
    row("histogram([a], bins=10, (range)=None, density=None|False|True, weights=None)", Library,
        "The counts and the edges of a number of equal bins, or of those between given edges."),
    row("nansum([a], (axis)=None, dtype=None, *, keepdims=False)", Library, "`sum` without the NaNs."),
    row("nanprod([a], (axis)=None, dtype=None, *, keepdims=False)", Library, "`prod` without the NaNs."),
    row("nanmean([a], (axis)=None, dtype=None, *, keepdims=False)", Library, "`mean` without the NaNs."),
    row("nanvar([a], (axis)=None, dtype=None, *, ddof=0, keepdims=False)", Library, "`var` without the NaNs."),
    row("nanstd([a], (axis)=None, dtype=None, *, ddof=0, keepdims=False)", Library, "`std` without the NaNs."),
    row("nanmin([a], (axis)=None, *, keepdims=False)", Library, "`amin` without the NaNs."),
    row("nanmax([a], (axis)=None, *, keepdims=False)", Library, "`amax` without the NaNs."),
    row("nanargmin([a], axis=None, *, keepdims=False)", Library, "`argmin` without the NaNs."),
    row("nanargmax([a], axis=None, *, keepdims=False)", Library, "`argmax` without the NaNs."),
    row("nanmedian([a], (axis)=None, *, keepdims=False)", Library, "`median` without the NaNs."),
    row("nanquantile([a], q, (axis)=None, *, method='linear'|'lower'|'higher'|'nearest'|'midpoint', keepdims=False)",
        Library, "`quantile` without the NaNs."),
    row("nanpercentile([a], q, (axis)=None, *, method='linear', keepdims=False)", Library,
        "`percentile` without the NaNs."),
];

#[rustfmt::skip]
pub(super) const SCANS: &[Builtin] = &[
    row("cumsum([a], axis=None, dtype=None)", Library,
        "Running sums, in [a fixed order](language.md#the-order-of-a-sum).").method(),
    row("cumprod([a], axis=None, dtype=None)", Library, "Running products, in order.").method(),
    row("cumulative_sum([x], *, axis=None, dtype=None, include_initial=False|True)", Library,
        "`cumsum`, which may start with 0."),
    row("cumulative_prod([x], *, axis=None, dtype=None, include_initial=False|True)", Library,
        "`cumprod`, which may start with 1."),
    row("nancumsum([a], axis=None, dtype=None)", Library, "`cumsum` with 0 for NaN."),
    row("nancumprod([a], axis=None, dtype=None)", Library, "`cumprod` with 1 for NaN."),
    row("diff([a], n=1, axis=-1, prepend=None, append=None)", Library, "Differences of neighbours, `n` times over."),
    row("gradient([f], *varargs, (axis)=None)", Library, "Central differences, for even spacings."),
    row("unwrap([p], *, axis=-1)", Library, "Angles without their jumps of whole turns."),
    row("trapezoid([y], x=None, dx=1.0, axis=-1)", Library, "The integral by the trapezoid rule."),
    row("apply_along_axis(func1d, axis, [arr], *args)", Library, "What a function makes of each line along an axis."),
    row("ufunc.outer(ufunc, A, B)", Library, "As in `subtract.outer(a, b)`: the function of every pair."),
    row("ufunc.reduce(ufunc, [array], (axis)=0, dtype=None, *, keepdims=False, initial=None)", Library,
        "As in `maximum.reduce(a)`: the elements combined from the first on."),
    row("ufunc.accumulate(ufunc, [array], axis=0, dtype=None)", Library,
        "As in `maximum.accumulate(a)`: each step of `reduce`."),
    row("ufunc.at(ufunc, [a], {indices}, b=None)", Library,
        "As in `add.at(a, indices, b)`: updates `a` in place, once for each time that an index occurs."),
];

#[rustfmt::skip]
pub(super) const SEARCHES: &[Builtin] = &[
    row("sort([a], axis=-1, kind=None|'stable'|'quicksort'|'mergesort'|'heapsort', *, stable=None, \
         descending=False|True)", Library, "A sorted copy, with -0.0 before 0.0 and NaN last."),
    row("ndarray.sort([a], axis=-1, kind=None|'stable'|'quicksort'|'mergesort'|'heapsort')", Library,
        "Sorts in place.").method(),
    row("argsort([a], axis=-1, kind=None|'stable'|'quicksort'|'mergesort'|'heapsort', *, stable=None, \
         descending=False|True)", Library, "The indices that sort. Equal elements always keep their order.").method(),
    row("lexsort((keys))", Library, "The indices that sort by several vectors, of which the last decides first."),
    row("partition([a], kth, axis=-1)", Library, "Lesser, equal and greater elements, each in their order. Several `kth` give `sort`."),
    row("argpartition([a], kth, axis=-1)", Library, "The indices that give `partition`.").method(),
    row("searchsorted([a], v, side='left'|'right')", Library, "Where each value would go in a sorted vector.")
        .method().pointwise(),
    row("digitize(x, [bins], right=False|True)", Library, "The bin of each value.").pointwise(),
    row("interp(x, [xp], [fp], left=None, right=None)", Library, "Linear interpolation between points.").pointwise(),
    row("isin(element, test_elements, *, invert=False|True)", Library, "Whether each element is among the others."),
    row("unique([ar], return_index=False|True, return_inverse=False|True, return_counts=False|True)", Library,
        "The different elements, sorted."),
    row("unique_values([x])", Library, "`unique(x)`"),
    row("unique_counts([x])", Library, "A named tuple of `values` and `counts`."),
    row("unique_inverse([x])", Library, "A named tuple of `values` and `inverse_indices`."),
    row("unique_all([x])", Library, "A named tuple of `values`, `indices`, `inverse_indices` and `counts`."),
    row("union1d([ar1], [ar2])", Library, "The different elements of either, sorted."),
    row("intersect1d([ar1], [ar2])", Library, "The different elements of both, sorted."),
    row("setdiff1d([ar1], [ar2])", Library, "The different elements of the first that the second lacks, sorted."),
];

#[rustfmt::skip]
pub(super) const SELECTIONS: &[Builtin] = &[
    row("nonzero([a])", Library, "The indices of the true elements, as a tuple with an array for each axis.").method(),
    row("flatnonzero([a])", Library, "The positions of the true elements, in C order."),
    row("argwhere([a])", Library, "The indices of the true elements, with a row for each."),
    row("take([a], indices, axis=None, *, mode='raise'|'wrap'|'clip')", Library,
        "The elements at some indices. A negative one counts from the end.").method().pointwise(),
    row("take_along_axis([arr], [indices], axis=-1)", Library, "From each line, the elements at its own indices."),
    row("compress([condition], [a], axis=None)", Library, "The parts along an axis where a vector is true."),
    row("extract([condition], [arr])", Library, "The elements where the condition holds, both in C order."),
    row("select((condlist), (choicelist), default=0)", Library, "The choice whose condition is the first to hold.")
        .pointwise(),
    row("put([a], ind, v)", Library, "Stores at some positions in C order.").method(),
    row("putmask([a], [mask], values)", Library, "Stores the values, repeated to the array's size, under a mask."),
    row("put_along_axis([arr], [indices], values, axis)", Library, "Stores what `take_along_axis` would read."),
    row("copyto([dst], src, *, where=None)", Library, "`dst[...] = src`, or only where a mask is true."),
    row("ndarray.fill([a], value)", Library, "`a[...] = value`, with a cast.").method(),
    row("fill_diagonal([a], val)", Library, "Stores on the diagonal of a matrix."),
    row("unravel_index(indices, (shape))", Library, "The indices of positions in C order, as a tuple."),
    row("ravel_multi_index({multi_index}, (dims))", Library, "The positions in C order of a tuple of indices."),
    row("tril_indices(n, k=0, m=None)", Library, "The indices of a lower triangle."),
    row("triu_indices(n, k=0, m=None)", Library, "The indices of an upper triangle."),
    row("diag_indices(n)", Library, "The indices of a matrix's diagonal."),
    row("ix_(*args)", Library, "Indices that select every combination of these."),
];
