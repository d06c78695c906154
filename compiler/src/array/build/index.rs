//! Subscripts and sizes, with their checks.

use kernelrt::spec::FaultKind;

use super::array::Array;
use super::view::Axis;
use super::{Dimension, Lowerer};
use crate::check::tree::{Bound, Index, Local};
use crate::diagnostic::Diagnostic;
use crate::ir::{Binary, Compare, Linear, Op, Scalar, Unary, Value, Values};

/// Past any size, and small enough to add two of.
const FAR: i64 = 1 << 61;

impl<'a> Lowerer<'a> {
    /// The view that a subscript selects. An element is a view with no dimensions.
    pub(super) fn subscript(&mut self, array: &Array<'a>, indices: &[Index]) -> Array<'a> {
        let (mut shape, mut axes) = (Values::new(), Vec::new());
        for index in indices {
            let size = array.shape.get(axes.len()).copied();
            let size = || size.expect("there is one index for each axis");
            match *index {
                Index::NewAxis => shape.push(self.b.int(1)),
                Index::Trusted(index) => axes.push(Axis { start: self.scalar(index), along: None }),
                Index::Checked(index) => axes.push(Axis { start: self.checked_index(index, size()), along: None }),
                Index::Slice { start, stop, step } => {
                    let (start, step, length) = self.slice(start, stop, step, size());
                    axes.push(Axis { start, along: Some((shape.len(), step)) });
                    shape.push(length);
                }
            }
        }
        self.reindex(array, shape, axes)
    }

    /// The position that a bound stands for, which may be out of range.
    fn position(&mut self, bound: Bound, size: Value) -> Value {
        let written = self.scalar(bound.value);
        if !bound.from_end {
            return written;
        }
        let (is_negative, from_end) = (self.b.compare_to(Compare::Lt, written, 0), self.b.add(size, written));
        self.b.select(is_negative, from_end, written)
    }

    fn checked_index(&mut self, index: Bound, size: Value) -> Value {
        let (written, position) = (self.scalar(index.value), self.position(index, size));
        let ok = self.b.compare(Compare::Within, position, size);
        if let (Some(written), Some(size)) = (self.b.integer(written), self.b.integer(size))
            && self.is_certain_failure(ok)
            && !self.has_failed
        {
            self.errors.push(Diagnostic::error(self.span, format!("index {written} is out of bounds for size {size}")));
        }
        let is_unsigned =
            matches!(self.b.def(written), (Op::Convert, &[from]) if self.b.ty(from).scalar == Scalar::U64);
        let message = format!("index {} is out of bounds for size {{1}}", if is_unsigned { "{u}" } else { "{0}" });
        self.check(ok, FaultKind::Index, &message, &[written, size]);
        position
    }

    /// A slice's first index, step and length. If it is empty, the index may be out of range.
    fn slice(
        &mut self,
        start: Option<Bound>,
        stop: Option<Bound>,
        step: Option<Local>,
        size: Value,
    ) -> (Value, Value, Value) {
        let (zero, one, minus_one) = (self.b.int(0), self.b.int(1), self.b.int(-1));
        let step = step.map_or(one, |step| self.scalar(step));
        let step = self.b.with_constant(Binary::Max, step, -FAR);
        if start.is_none() && stop.is_none() && (step == one || step == minus_one) {
            return (if step == one { zero } else { self.b.sub(size, one) }, step, size);
        }
        let moves = self.b.compare(Compare::Ne, step, zero);
        self.check(moves, FaultKind::Value, "a step cannot be zero", &[]);
        let is_single = step == one && self.are_neighbours(start, stop);
        let [start, stop] = [start, stop].map(|bound| bound.map(|bound| self.slice_bound(bound, size)));
        let last = self.b.sub(size, one);
        let mut clamp = |op, bound: Option<(Value, Reach)>, limit, default| match (bound, op) {
            (None, _) => default,
            (Some((position, Reach::NotNegative)), Binary::Max) | (Some((position, Reach::BelowSize)), Binary::Min) => {
                position
            }
            (Some((position, _)), _) => self.b.binary(op, position, limit),
        };
        let forward = [clamp(Binary::Max, start, zero, zero), clamp(Binary::Min, stop, size, size)];
        let backward = [clamp(Binary::Min, start, last, last), clamp(Binary::Max, stop, minus_one, minus_one)];
        let is_forward = self.b.compare(Compare::Lt, zero, step);
        let first = self.b.select(is_forward, forward[0], backward[0]);
        let distances = [self.b.sub(forward[1], forward[0]), self.b.sub(backward[0], backward[1])];
        let distance = self.b.select(is_forward, distances[0], distances[1]);
        let distance = self.b.binary(Binary::Max, distance, zero);
        let (farthest, stride) = (self.b.sub(distance, one), self.b.unary(Unary::Abs, step));
        let steps = self.b.binary(Binary::Div, farthest, stride);
        let length = self.b.add(steps, one);
        (first, step, if is_single { self.b.binary(Binary::Min, length, one) } else { length })
    }

    /// Whether a slice is written as one element, like `:1`, `-1:` and `i : i + 1`. The ends of an array may cut it off.
    fn are_neighbours(&self, start: Option<Bound>, stop: Option<Bound>) -> bool {
        let form = |bound: Option<Bound>| {
            bound.map_or(Linear::default(), |it| Linear::wrapping(&self.b, self.scalar(it.value)))
        };
        let counts_from_end = |bound: Option<Bound>| bound.map(|bound| bound.from_end);
        form(stop).minus(&form(start)).as_constant() == Some(1)
            && counts_from_end(start).unwrap_or(false) == counts_from_end(stop).unwrap_or(true)
    }

    /// Whether a size is known to be 1, unless it is the length of an empty slice.
    pub(super) fn stretches(&self, size: Value) -> bool {
        let is_one = |value: Value| self.b.bits(value) == Some(1);
        is_one(size) || matches!(self.b.def(size), (Op::Binary(Binary::Min), &[_, most]) if is_one(most))
    }

    /// Requires a size to be `wanted`, or one that stretches to it.
    pub(super) fn require_stretch(&mut self, size: Value, wanted: Value) -> Value {
        if !self.stretches(size) {
            return self.same_size(wanted, size);
        }
        let (is_one, is_same) = (self.b.compare_to(Compare::Eq, size, 1), self.b.compare(Compare::Eq, size, wanted));
        let ok = self.b.or(is_one, is_same);
        self.check_sizes(ok, [wanted, size]);
        wanted
    }

    /// A slice's bound, kept small enough that no distance between two of them overflows.
    fn slice_bound(&mut self, bound: Bound, size: Value) -> (Value, Reach) {
        let written = self.scalar(bound.value);
        if !bound.from_end {
            let zero = self.b.int(0);
            let ok = self.b.compare(Compare::Le, zero, written);
            self.check(
                ok,
                FaultKind::Index,
                "the slice bound {0} is negative; write `max(bound, 0)`, or a leading minus to count from the end",
                &[written],
            );
            return (self.b.with_constant(Binary::Min, written, FAR), Reach::NotNegative);
        }
        let position = self.position(bound, size);
        if self.b.integer(written).is_some_and(|written| (-i128::from(FAR)..0).contains(&written)) {
            return (position, Reach::BelowSize);
        }
        let near = self.b.with_constant(Binary::Min, position, FAR);
        (self.b.with_constant(Binary::Max, near, -FAR), Reach::Any)
    }

    pub(super) fn check_same_size(&mut self, a: Value, b: Value) {
        let ok = self.b.compare(Compare::Eq, a, b);
        self.check_sizes(ok, [a, b]);
    }

    /// Its message says what each size is in the terms of the signature, where that is known.
    fn check_sizes(&mut self, ok: Value, sizes: [Value; 2]) {
        let clause = |(size, place): (Value, &str)| {
            let form = self.size_when_large(size);
            let first = self.dimension(form.terms.first()?.0)?;
            let owner = first.parameter.as_ref().filter(|_| form.terms.len() == 1).map(|name| format!(" of `{name}`"));
            Some(format!("{place} is `{}`{}", self.describe(&form)?, owner.unwrap_or_default()))
        };
        let clauses = Vec::from_iter(sizes.into_iter().zip(["{0}", "{1}"]).filter_map(clause)).join(", and ");
        let message = ["the sizes {0} and {1} differ", if clauses.is_empty() { "" } else { ": " }, &clauses].concat();
        self.check(ok, FaultKind::Size, &message, &sizes);
    }

    fn dimension(&self, size: Value) -> Option<&Dimension> {
        self.dimensions.iter().find(|dimension| dimension.size == size)
    }

    /// Requires two sizes to be equal, and gives the simpler.
    pub(super) fn same_size(&mut self, a: Value, b: Value) -> Value {
        let [first, second] = [a, b].map(|size| self.size_when_large(size));
        if first.clone().minus(&second).as_constant().is_some_and(|difference| difference != 0) {
            let message = match (self.describe(&first), self.describe(&second)) {
                (Some(a), Some(b)) => format!("the sizes `{a}` and `{b}` differ"),
                _ => format!("the sizes here differ by {}", first.minus(&second).constant.abs()),
            };
            self.errors.push(Diagnostic::error(self.span, message).note("only an axis known to be 1 is stretched"));
        }
        self.check_same_size(a, b);
        std::cmp::min_by_key(a, b, |&size| (self.b.bits(size).is_none(), self.b.depth_of(size), size))
    }

    /// A size, for arrays that are large enough that no slice of them is empty.
    pub(super) fn size_when_large(&self, size: Value) -> Linear {
        let mut form = Linear::wrapping(&self.b, size);
        for (atom, _) in form.terms.clone() {
            if let (Op::Binary(Binary::Max), &[inner, floor]) = self.b.def(atom)
                && self.b.bits(floor) == Some(0)
                && let inner = self.size_when_large(inner)
                && inner.terms.iter().all(|term| term.1 > 0)
            {
                form = form.substitute(atom, &inner);
            }
        }
        form
    }

    pub(super) fn describe(&self, size: &Linear) -> Option<String> {
        let mut text = String::new();
        let mut add = |coefficient: i128, term: String| {
            text += [["", "-"], [" + ", " - "]][usize::from(!text.is_empty())][usize::from(coefficient < 0)];
            text += &term;
        };
        for &(atom, coefficient) in &size.terms {
            let name = &self.dimension(atom)?.name;
            add(
                coefficient,
                if coefficient.abs() == 1 { name.clone() } else { format!("{} * {name}", coefficient.abs()) },
            );
        }
        if size.constant != 0 || size.terms.is_empty() {
            add(size.constant, size.constant.abs().to_string());
        }
        Some(text)
    }
}

/// What is known of a slice's bound.
#[derive(Clone, Copy)]
enum Reach {
    NotNegative,
    BelowSize,
    Any,
}
