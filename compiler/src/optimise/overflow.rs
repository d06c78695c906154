//! Keeps the tests for overflow of Python's integers out of loops: by a proof, by a test at each end of the loop, or by
//! one test before it.

use super::ranges::{Counted, Ranges};
use crate::ir::*;

/// How many operations deep an operand is followed.
const DEPTH: u32 = 6;

impl<'a> Ranges<'a> {
    pub(super) fn surely_fits(&self, op: Binary, a: Value, b: Value) -> bool {
        let (function, (least, greatest)) = (&*self.r.b, self.r.b.ty(a).scalar.range());
        let [x, y] = [a, b].map(|operand| self.facts.form(function, operand));
        let result = match op {
            Binary::Add => x.plus(1, &y),
            Binary::Sub => x.minus(&y),
            _ => {
                let [x, y] = [a, b].map(|factor| <[i128; 2]>::from(self.facts.interval(factor)));
                return x.iter().all(|x| y.iter().all(|y| (least..=greatest).contains(&x.saturating_mul(*y))));
            }
        };
        self.facts.prove(function, &Linear::default().offset(greatest).minus(&result))
            && self.facts.prove(function, &result.offset(-least))
    }

    /// What is left to check of a condition, once each part of it that moves steadily with the loop has been checked at
    /// the loop's two ends.
    pub(super) fn check_fits_at_ends(&mut self, ok: Value, fault: FaultId, depth: u32) -> Value {
        let Some(Counted { index, start, end }) =
            self.counted.filter(|it| self.r.b.depth_of(it.index) == self.r.b.depth())
        else {
            return ok;
        };
        match self.r.b.def(ok) {
            (Op::Binary(Binary::And), &[a, b]) if depth < DEPTH => {
                let (a, b) =
                    (self.check_fits_at_ends(a, fault, depth + 1), self.check_fits_at_ends(b, fault, depth + 1));
                self.r.b.and(a, b)
            }
            (&Op::Fits(op), &[a, b]) if self.is_affine(op, [a, b], index, 0) => {
                for at in [start, self.r.b.with_constant(Binary::Sub, end, 1)] {
                    let operands = [a, b].map(|operand| self.at_index(operand, index, at));
                    let fits = self.operation(Scalar::Bool.into(), &Op::Fits(op), &operands);
                    self.r.b.check(fits, fault, &[]);
                }
                let result = self.r.b.binary(op, a, b);
                self.facts.catch_up(&self.r.b);
                self.unwrapped.insert(result);
                self.r.b.bool(true)
            }
            _ => ok,
        }
    }

    fn is_steady(&self, value: Value) -> bool {
        self.r.b.depth_of(value) < self.r.b.depth()
    }

    /// Whether an operation, on unlimited integers, gives a multiple of the index and a constant.
    fn is_affine(&self, op: Binary, operands: [Value; 2], index: Value, depth: u32) -> bool {
        let is_affine = |&value: &Value| match self.r.b.def(value) {
            _ if value == index || self.is_steady(value) => true,
            (&Op::Binary(op @ (Binary::Add | Binary::Sub | Binary::Mul)), &[a, b]) if depth < DEPTH => {
                (self.facts.is_exact(value) || self.unwrapped.contains(&value))
                    && self.is_affine(op, [a, b], index, depth + 1)
            }
            _ => false,
        };
        (op != Binary::Mul || operands.iter().any(|&operand| self.is_steady(operand))) && operands.iter().all(is_affine)
    }

    fn at_index(&mut self, value: Value, index: Value, at: Value) -> Value {
        match self.r.b.def(value) {
            _ if value == index => at,
            (&Op::Binary(op), &[a, b]) if !self.is_steady(value) => {
                let (a, b) = (self.at_index(a, index, at), self.at_index(b, index, at));
                self.r.b.binary(op, a, b)
            }
            _ => value,
        }
    }

    /// The tests of an innermost loop's totals, each with a condition under which it cannot fail: that the loop is too
    /// short to add enough. They would keep the totals out of vectors.
    pub(super) fn tests_of_totals(&mut self, it: &'a For) -> Vec<(Value, Value)> {
        let (function, mut tests) = (self.r.old, Vec::new());
        for stmt in &it.body.stmts {
            let &Stmt::Let(test) = stmt else { continue };
            let (&Op::Fits(op @ (Binary::Add | Binary::Sub)), &[a, b]) = function.def(test) else { continue };
            let (total, term) = if op.commutes() && it.carried().contains(&b) { (b, a) } else { (a, b) };
            let Some(n) = it.carried().iter().position(|&carried| carried == total) else { continue };
            let (least, greatest) =
                self.old_intervals.get_or_insert_with(|| Box::new(super::intervals(function)))(term);
            let largest = greatest.max(-least).max(1);
            if function.ty(total).scalar != Scalar::I64
                || largest > 1 << 40
                || !only_takes(function, it.body.yields[n], op, total, term)
            {
                continue;
            }
            let [init, start, end] = [it.inits[n], it.start, it.end].map(|old| self.r.get(old));
            let b = &mut self.r.b;
            let (trips, shifted) = (b.sub(end, start), b.with_constant(Binary::Add, init, 1i64 << 61));
            let has_room = [(shifted, 1 << 62), (trips, (1 << 62) / largest)]
                .map(|(it, limit)| b.compare_to(Compare::Within, it, limit));
            tests.push((test, b.all_of(has_room)));
        }
        tests
    }
}

/// Whether `next` is `total`, or that with one `term` added or subtracted.
fn only_takes(function: &Function, next: Value, op: Binary, total: Value, term: Value) -> bool {
    let is_step = |value: Value| match function.def(value) {
        (&Op::Binary(found), &[a, b]) => {
            found == op && ([a, b] == [total, term] || (op.commutes() && [b, a] == [total, term]))
        }
        _ => value == total,
    };
    match function.def(next) {
        (Op::Select, &[_, a, b]) => is_step(a) && is_step(b),
        _ => is_step(next),
    }
}

/// [`Op::Fits`] in the operations that back ends have.
pub(super) fn spell_out(b: &mut Builder, op: Binary, x: Value, y: Value) -> Value {
    let (scalar, result) = (b.ty(x).scalar, b.binary(op, x, y));
    let (least, greatest) = scalar.range();
    if let (Binary::Mul, Some(factor @ 1..)) = (op, b.integer(y)) {
        let bounds = [least / factor, greatest / factor].map(|bound| b.integer_like(x, bound));
        let (above, below) = (b.compare(Compare::Le, bounds[0], x), b.compare(Compare::Le, x, bounds[1]));
        return if least == 0 { below } else { b.and(above, below) };
    }
    match op {
        Binary::Mul => {
            let (factors, zero) = ([x, y].map(|factor| b.bitcast(factor, Scalar::U64)), b.integer_like(x, 0));
            let high = b.binary(Binary::MulHigh, factors[0], factors[1]);
            let mut high = b.bitcast(high, scalar);
            if !scalar.is_signed() {
                return b.compare(Compare::Eq, high, zero);
            }
            // The upper half of a signed product is that of the unsigned one, less the other factor for each negative one.
            // It must be the sign of the lower half.
            let minus_one = b.int(-1);
            for (tested, excess) in [(x, y), (y, x), (result, minus_one)] {
                let is_negative = b.compare(Compare::Lt, tested, zero);
                let excess = b.select(is_negative, excess, zero);
                high = b.sub(high, excess);
            }
            b.compare(Compare::Eq, high, zero)
        }
        _ => {
            let (low, high) = if op == Binary::Add { (result, x) } else { (x, result) };
            let (moves_back, is_negative) = (b.compare(Compare::Lt, low, high), b.compare_to(Compare::Lt, y, 0));
            b.compare(Compare::Eq, moves_back, is_negative)
        }
    }
}
