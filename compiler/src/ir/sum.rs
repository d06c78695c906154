//! The numbers and the arithmetic behind the order of a sum, which `docs/language.md` defines.

use super::*;

/// A line of up to this many terms is added in index order.
pub(crate) const SHORT_LINE: i64 = 16;
/// The partial sums of a long line take this many bytes, and those of a shorter one a quarter as many.
const STRIPE_BYTES: u32 = 128;
/// A line is long once each partial sum has this many terms.
pub(crate) const LONG_ROUNDS: i64 = 4;
/// The terms that one partial sum takes before it joins the total.
const RUN: i64 = 64;
/// The same in a matrix product, where it is also the depth of a packed panel.
const PRODUCT_RUN: i64 = 256;

impl Scalar {
    /// The partial sums of a long line, and of a shorter one.
    pub fn stripes(self) -> [i64; 2] {
        let many = i64::from(STRIPE_BYTES / self.size());
        [many, many / 4]
    }
}

impl Order {
    /// How many terms of a sum are added up by themselves.
    pub fn run(self, scalar: Scalar) -> i64 {
        match self {
            Order::Product => PRODUCT_RUN,
            Order::Line => RUN * scalar.stripes()[0],
            _ => RUN,
        }
    }

    /// Whether this many terms are simply combined one after another.
    pub fn is_plain_for(self, terms: i128) -> bool {
        match self {
            Order::Any => true,
            Order::Line => terms <= SHORT_LINE.into(),
            Order::Axis => terms <= RUN.into(),
            Order::Product => terms <= PRODUCT_RUN.into(),
            Order::Stripes(_) => false,
        }
    }

    /// The state of some sums before their first run: the totals, then any rounding errors.
    pub fn before_runs(self, b: &mut Builder, zeros: &[Value]) -> Values {
        // Adding a first run to -0.0 changes no bit of it.
        let mut state: Values = zeros.iter().map(|&zero| b.float_like(zero, -0.0)).collect();
        state.extend(zeros.iter().copied().filter(|_| self != Order::Product));
        state
    }

    pub fn add_run(self, b: &mut Builder, state: &[Value], run: &[Value]) -> Values {
        let (totals, errors) = state.split_at(run.len());
        let mut next: Values = totals.iter().zip(run).map(|(&total, &part)| b.add(total, part)).collect();
        for (n, &error) in errors.iter().enumerate() {
            next.push(compensate(b, [totals[n], run[n]], next[n], error));
        }
        next
    }

    pub fn after_runs(self, b: &mut Builder, state: &[Value]) -> Values {
        let (totals, errors) = state.split_at(state.len() / 2);
        let corrected = |(&total, &error): (&Value, &Value)| {
            // Beside an infinity the error is NaN.
            let (size, zero) = (b.unary(Unary::Abs, error), b.float_like(error, 0.0));
            let (matters, sum) = (b.compare(Compare::Lt, zero, size), b.add(total, error));
            b.select(matters, sum, total)
        };
        if self == Order::Product { state.into() } else { totals.iter().zip(errors).map(corrected).collect() }
    }
}

/// Adds to `error` what rounding took from the `sum` of two terms, which Knuth's two-sum finds exactly.
pub(crate) fn compensate(b: &mut Builder, [first, second]: [Value; 2], sum: Value, error: Value) -> Value {
    let taken = b.sub(sum, first);
    let kept = b.sub(sum, taken);
    let lost = [b.sub(first, kept), b.sub(second, taken)];
    let lost = b.add(lost[0], lost[1]);
    b.add(error, lost)
}
