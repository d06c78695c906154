//! Integer expressions as sums of multiples of values.

use smallvec::SmallVec;

use super::{Binary, Builder, Function, Op, Unary, Value};

/// How many operations one expression is followed through, so that shared operands cannot make that exponential.
const BUDGET: u32 = 64;
/// Coefficients stay below this, so that arithmetic on them cannot overflow.
const COEFFICIENT_LIMIT: i128 = 1 << 24;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Linear {
    /// Sorted by value, with no zero coefficient.
    pub terms: SmallVec<[(Value, i128); 4]>,
    pub constant: i128,
}

impl Linear {
    /// A form that equals `value` modulo its width.
    pub fn wrapping(function: &Function, value: Value) -> Linear {
        Linear::through(function, value, &|value| *function.def(value).0 != Op::Convert)
    }

    /// The form of `value`, looking through the arithmetic and conversions that `transparent` allows.
    pub fn through(function: &Function, value: Value, transparent: &dyn Fn(Value) -> bool) -> Linear {
        let mut form = Linear::default();
        let mut pending = vec![(value, 1)];
        let mut budget = BUDGET;
        while let Some((value, scale)) = pending.pop() {
            if let Some(constant) = function.integer(value) {
                form.constant += scale * constant;
                continue;
            }
            let factor = |value| function.integer(value).filter(|n| (n * scale).abs() < COEFFICIENT_LIMIT);
            match function.def(value) {
                _ if budget == 0 || !transparent(value) => form.add_term(value, scale),
                (Op::Binary(Binary::Add), &[a, b]) => pending.extend([(a, scale), (b, scale)]),
                (Op::Binary(Binary::Sub), &[a, b]) => pending.extend([(a, scale), (b, -scale)]),
                (Op::Binary(Binary::Mul), &[a, b]) if let Some(n) = factor(b) => pending.push((a, scale * n)),
                (Op::Unary(Unary::Neg), &[a]) => pending.push((a, -scale)),
                (Op::Convert, &[a]) if function.ty(a).scalar.is_integer() => pending.push((a, scale)),
                _ => form.add_term(value, scale),
            }
            budget = budget.saturating_sub(1);
        }
        form
    }

    pub fn atom(value: Value) -> Linear {
        Linear { terms: [(value, 1)][..].into(), constant: 0 }
    }

    pub fn as_constant(&self) -> Option<i128> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn coefficient(&self, value: Value) -> i128 {
        self.terms.iter().find(|term| term.0 == value).map_or(0, |term| term.1)
    }

    pub fn is_small(&self) -> bool {
        self.terms.iter().all(|term| term.1.abs() < COEFFICIENT_LIMIT) && self.constant.abs() < 1 << 96
    }

    pub fn add_term(&mut self, value: Value, coefficient: i128) {
        match self.terms.binary_search_by_key(&value, |term| term.0) {
            Ok(at) => self.terms[at].1 += coefficient,
            Err(at) => self.terms.insert(at, (value, coefficient)),
        }
        self.terms.retain(|term| term.1 != 0);
    }

    /// `self + scale * other`
    pub fn plus(mut self, scale: i128, other: &Linear) -> Linear {
        other.terms.iter().for_each(|&(value, coefficient)| self.add_term(value, scale * coefficient));
        self.constant += scale * other.constant;
        self
    }

    pub fn minus(self, other: &Linear) -> Linear {
        self.plus(-1, other)
    }

    pub fn offset(mut self, constant: i128) -> Linear {
        self.constant += constant;
        self
    }

    /// `self` with `form` in the place of `value`.
    pub fn substitute(&self, value: Value, form: &Linear) -> Linear {
        let coefficient = self.coefficient(value);
        self.clone().plus(-coefficient, &Linear::atom(value)).plus(coefficient, form)
    }

    /// Computes a form of `I64` values, adding first the terms that change least often.
    pub fn build(&self, b: &mut Builder) -> Value {
        let mut terms = self.terms.clone();
        terms.sort_by_key(|term| b.depth_of(term.0));
        let mut sum = b.int(0);
        for (value, coefficient) in terms {
            let term = b.with_constant(Binary::Mul, value, coefficient.abs());
            sum = b.binary(if coefficient < 0 { Binary::Sub } else { Binary::Add }, sum, term);
        }
        b.with_constant(Binary::Add, sum, self.constant)
    }
}
