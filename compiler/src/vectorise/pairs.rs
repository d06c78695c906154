//! An exact sum of products of small integers takes two terms in each lane of its totals, by one instruction.

use super::widen::Widener;
use crate::ir::*;

/// How many conversions a factor is looked through.
const DEPTH: usize = 4;

/// For each total of a loop, the two factors of its terms, if all of those fit `I16`. A term that is no product has one.
pub(super) fn factors(function: &Function, it: &For) -> Option<Vec<Values>> {
    let of_total = |(&total, &next): (&Value, &Value)| {
        let (Op::Binary(Binary::Add), &[a, b]) = function.def(next) else { return None };
        let term =
            [(a, b), (b, a)].into_iter().find(|pair| pair.0 == total && function.ty(total).scalar == Scalar::I32)?.1;
        match function.def(term) {
            (Op::Binary(Binary::Mul), factors) => factors.iter().map(|&factor| small(function, factor)).collect(),
            _ => small(function, term).map(|term| [term][..].into()),
        }
    };
    let is_sum = it.kind.order() == Some(Order::Any);
    it.carried().iter().zip(&it.body.yields).map(of_total).collect::<Option<_>>().filter(|_| is_sum)
}

/// A value that equals an `I32`, and whose type `I16` holds.
fn small(function: &Function, value: Value) -> Option<Value> {
    let narrower = |&value: &Value| match function.def(value) {
        (Op::Convert, &[from])
            if function.ty(from).scalar.is_integer() && holds(function.ty(value).scalar, function.ty(from).scalar) =>
        {
            Some(from)
        }
        _ => None,
    };
    std::iter::successors(Some(value), narrower)
        .take(DEPTH)
        .find(|&value| holds(Scalar::I16, function.ty(value).scalar))
}

fn holds(wide: Scalar, narrow: Scalar) -> bool {
    wide.range().0 <= narrow.range().0 && narrow.range().1 <= wide.range().1
}

impl Widener<'_, '_> {
    /// [`Self::iteration`], for totals of half as many lanes.
    pub(super) fn paired_iteration(
        &mut self,
        first: Value,
        totals: &[Value],
        mask: Option<Value>,
        factors: &[Values],
    ) -> Values {
        let [zero, one] = [0, 1].map(|bits| self.r.b.constant(Scalar::I16.by(self.lanes), bits));
        let unused = vec![self.r.b.constant(Scalar::I32.by(self.lanes), 0); totals.len()];
        self.iteration(first, &unused, mask);
        let add = |(&total, factors): (&Value, &Values)| {
            let mut factor = |n: usize| {
                let vector = factors.get(n).map_or(one, |&factor| self.vector(factor));
                self.r.b.convert(vector, Scalar::I16)
            };
            let (x, y, b) = (factor(0), factor(1), &mut self.r.b);
            let x = mask.map_or(x, |mask| b.select(mask, x, zero));
            let terms = b.op(b.ty(total), Op::DotPairs, &[x, y]);
            b.add(total, terms)
        };
        totals.iter().zip(factors).map(add).collect()
    }
}
