//! Uses what is known about integers to decide comparisons, and so to remove checks.

use rustc_hash::FxHashSet;

use super::facts::Facts;
use crate::ir::*;

/// What becomes of a loop that tests its totals for overflow, or its indices for their sign, in each turn.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tests {
    Keep,
    /// It gets a version without the tests, for when one test before it shows them needless.
    Once,
}

pub(crate) fn use_ranges(function: &Function, tests: Tests) -> Function {
    let (r, facts, unwrapped) = (Rewriter::new(function), Facts::default(), FxHashSet::default());
    Ranges { r, facts, counted: None, unwrapped, tests, needless: vec![], old_intervals: None }.run()
}

type Intervals = Box<dyn Fn(Value) -> (i128, i128)>;

pub(super) struct Ranges<'a> {
    pub r: Rewriter<'a>,
    pub facts: Facts,
    /// The innermost `for` loop.
    pub counted: Option<Counted>,
    /// The results that have been checked not to wrap in any iteration of their loop.
    pub unwrapped: FxHashSet<Value>,
    tests: Tests,
    /// The old tests whose outcome is known in this copy of their loop.
    needless: Vec<(Value, bool)>,
    pub old_intervals: Option<Intervals>,
}

#[derive(Clone, Copy)]
pub(super) struct Counted {
    pub index: Value,
    pub start: Value,
    pub end: Value,
}

builds!(Ranges<'_>);

impl<'a> Rewrite<'a> for Ranges<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        let (mark, counted) = (self.facts.mark(), self.counted);
        match stmt {
            Stmt::Check(check) => return self.check(check),
            Stmt::If(it) => {
                let condition = self.r.get(it.condition);
                let results = self.either(condition, it.cold, |this, taken| {
                    this.facts.forget_since(mark);
                    this.assume(condition, taken);
                    this.region(if taken { &it.then } else { &it.otherwise }, &[])
                });
                self.r.set_all(&it.results, &results);
            }
            Stmt::For(it)
                if self.tests == Tests::Once
                    && let Some((tests, are_needless)) = self.needless_tests(it) =>
            {
                let are_needed = self.r.b.not(are_needless);
                let results = self.either(are_needed, true, |this, are_needed| {
                    this.facts.forget_since(mark);
                    this.needless = if are_needed { vec![] } else { tests.clone() };
                    this.counted_loop(it);
                    this.r.get_all(&it.results)
                });
                self.r.set_all(&it.results, &results);
                self.needless.clear();
            }
            Stmt::For(it) => self.counted_loop(it),
            &Stmt::Let(test) if let Some(&(_, outcome)) = self.needless.iter().find(|it| it.0 == test) => {
                let outcome = self.r.b.bool(outcome);
                self.r.set(test, outcome);
            }
            Stmt::While(it) => self.copy_while(
                it,
                |this| this.bound_counters(&it.inits, &it.test.params, &it.body.yields),
                |this, condition| this.assume(condition, true),
            ),
            _ => self.copy(stmt),
        }
        self.facts.forget_since(mark);
        self.counted = counted;
    }

    fn operation(&mut self, ty: Type, op: &Op, args: &[Value]) -> Value {
        self.facts.catch_up(&self.r.b);
        let known = match (op, args) {
            (_, &[a, b]) if self.r.b.ty(a).scalar.is_integer() => self.simplify(op, a, b),
            (Op::Select, &[condition, a, b]) if ty.scalar.is_integer() => self.extreme(condition, a, b),
            (Op::Unary(Unary::Abs), &[a]) if ty.scalar.is_integer() => self.is_natural(a).then_some(a),
            _ => None,
        };
        let value = known.unwrap_or_else(|| self.r.b.op(ty, op.clone(), args));
        if ty.scalar != Scalar::I64 || !matches!(op, Op::Binary(Binary::Add | Binary::Sub)) {
            return value;
        }
        let form = Linear::wrapping(&self.r.b, value);
        if matches!(form.terms[..], [] | [(_, 1)]) { form.build(&mut self.r.b) } else { value }
    }
}

impl<'a> Ranges<'a> {
    fn counted_loop(&mut self, it: &'a For) {
        self.copy_for(it, |this, index| {
            let (start, end) = (this.r.get(it.start), this.r.get(it.end));
            // What a loop prints before it fails must be seen, so its checks stay in it.
            let prints = it.body.contains(&|stmt| matches!(stmt, Stmt::Call { .. }));
            this.counted = (!prints).then_some(Counted { index, start, end });
            this.facts.catch_up(&this.r.b);
            this.facts.narrow(index, this.facts.interval(start).0, this.facts.interval(end).1 - 1);
            for fact in [this.facts.gap(&this.r.b, start, index), this.facts.gap(&this.r.b, index, end).offset(-1)] {
                this.facts.learn(&this.r.b, fact, 1);
            }
            this.bound_counters(&it.inits, it.carried(), &it.body.yields);
        });
    }

    /// The tests of an innermost loop, each with its outcome under a condition that is known before the loop.
    fn needless_tests(&mut self, it: &'a For) -> Option<(Vec<(Value, bool)>, Value)> {
        if it.body.contains(&Stmt::is_loop) {
            return None;
        }
        let [totals, signs] = [self.tests_of_totals(it), self.tests_of_signs(it)];
        let condition = self.r.b.all_of(totals.iter().chain(&signs).map(|test| test.1));
        let outcomes = totals.iter().map(|test| (test.0, true)).chain(signs.iter().map(|test| (test.0, false)));
        Some((outcomes.collect(), condition)).filter(|(tests, _): &(Vec<_>, _)| !tests.is_empty())
    }

    /// The tests that send a rising index round to the end, each with the condition that it starts in its array.
    fn tests_of_signs(&mut self, it: &For) -> Vec<(Value, Value)> {
        let (function, own, mut found) = (self.r.old, it.body.definitions(), Vec::new());
        it.body.walk(&mut |stmt| {
            if let &Stmt::Let(position) = stmt
                && let (Op::Select, &[test, _, index]) = function.def(position)
                && let (Op::Compare(Compare::Lt), &[tested, zero]) = function.def(test)
                && (tested, function.bits(zero), function.ty(index).scalar) == (index, Some(0), Scalar::I64)
                && let form = Linear::wrapping(function, index)
                && form.coefficient(it.index()) == 1
                && form.terms.iter().all(|term| term.0 == it.index() || !own.contains(&term.0))
            {
                found.push((test, form));
            }
        });
        let mut is_natural = |form: &Linear, at: Value| {
            let atom = |atom| if atom == it.index() { at } else { atom };
            let terms = form.terms.iter().map(|&(old, factor)| (self.r.get(atom(old)), factor)).collect();
            let index = Linear { terms, ..*form }.build(&mut self.r.b);
            self.r.b.at_least(index, 0)
        };
        // An index that is negative again at the end has overflowed on the way.
        let ends = Vec::from_iter(found.iter().map(|(_, form)| [it.start, it.end].map(|at| is_natural(form, at))));
        found.iter().zip(ends).map(|((test, _), ends)| (*test, self.r.b.all_of(ends))).collect()
    }

    /// A choice between two integers by their order, as their minimum or maximum.
    fn extreme(&mut self, condition: Value, then: Value, otherwise: Value) -> Option<Value> {
        let (Op::Compare(Compare::Lt | Compare::Le), &[a, b]) = self.r.b.def(condition) else { return None };
        let op = [([a, b], Binary::Min), ([b, a], Binary::Max)].into_iter().find(|it| it.0 == [then, otherwise])?.1;
        Some(self.r.b.binary(op, a, b))
    }

    pub fn assume(&mut self, condition: Value, holds: bool) {
        self.facts.catch_up(&self.r.b);
        self.facts.assume(&self.r.b, condition, holds);
    }

    /// Whether `a + margin <= b` for sure.
    fn is_below(&self, a: Value, b: Value, margin: i128) -> bool {
        self.facts.prove(&self.r.b, &self.facts.gap(&self.r.b, a, b).offset(-margin))
    }

    fn is_natural(&self, value: Value) -> bool {
        self.facts.prove(&self.r.b, &self.facts.form(&self.r.b, value))
    }

    pub fn simplify(&mut self, op: &Op, a: Value, b: Value) -> Option<Value> {
        let decide =
            |is_true: bool, is_false: &dyn Fn() -> bool| if is_true { Some(true) } else { is_false().then_some(false) };
        let outcome = match *op {
            Op::Binary(op @ (Binary::Min | Binary::Max)) => {
                let is_first_least = decide(self.is_below(a, b, 0), &|| self.is_below(b, a, 0))?;
                return Some(if is_first_least == (op == Binary::Min) { a } else { b });
            }
            Op::Compare(Compare::Lt) => decide(self.is_below(a, b, 1), &|| self.is_below(b, a, 0))?,
            Op::Compare(Compare::Le) => decide(self.is_below(a, b, 0), &|| self.is_below(b, a, 1))?,
            Op::Compare(op @ (Compare::Eq | Compare::Ne)) => {
                let are_equal = self.is_below(a, b, 0) && self.is_below(b, a, 0);
                decide(are_equal, &|| self.is_below(a, b, 1) || self.is_below(b, a, 1))? == (op == Compare::Eq)
            }
            Op::Fits(op) => self.surely_fits(op, a, b).then_some(true)?,
            Op::Compare(Compare::Within) => (self.is_natural(a) && self.is_below(a, b, 1)).then_some(true)?,
            _ => return None,
        };
        Some(self.r.b.bool(outcome))
    }

    /// A 64-bit value that only ever grows by small steps cannot wrap in any run that ends.
    fn bound_counters(&mut self, inits: &[Value], params: &[Value], yields: &[Value]) {
        fn grows(function: &Function, param: Value, next: Value, depth: u32) -> bool {
            next == param
                || match function.def(next) {
                    _ if depth == 0 => false,
                    (Op::Binary(Binary::Add), &[a, step]) => {
                        matches!(function.integer(step), Some(0..=16)) && grows(function, param, a, depth - 1)
                    }
                    (Op::Select, &[_, a, b]) => [a, b].iter().all(|&side| grows(function, param, side, depth - 1)),
                    _ => false,
                }
        }
        for ((&init, &param), &next) in inits.iter().zip(params).zip(yields) {
            if self.r.old.ty(param).scalar == Scalar::I64 && grows(self.r.old, param, next, 4) {
                let (init, param) = (self.r.get(init), self.r.get(param));
                self.facts.catch_up(&self.r.b);
                if let (least, ..0x1000_0000_0000_0000) = self.facts.interval(init) {
                    self.facts.narrow(param, least, (1 << 63) - (1 << 60));
                    self.facts.learn(&self.r.b, self.facts.gap(&self.r.b, init, param), 1);
                }
            }
        }
    }
}
