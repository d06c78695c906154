//! What is known about integers at a point in a function, and what follows from it.
//!
//! Every value has an interval, which holds everywhere. Arithmetic whose interval shows that it cannot wrap is exact,
//! and is read as a linear form. A fact is a form that is not negative here. To prove another, its latest value is
//! replaced by a bound in terms of earlier ones, again and again.

use std::cell::Cell;

use rustc_hash::FxHashMap;

use crate::ir::{Binary, Compare, Function, Linear, Op, Scalar, Stmt, Unary, Value};

/// The steps that one proof may take.
const FUEL: u32 = 100;

#[derive(Default)]
pub(super) struct Facts {
    bounds: Vec<Bounds>,
    /// By their latest value.
    known: FxHashMap<Value, Vec<Linear>>,
    /// The keys of `known`, in the order learned.
    trail: Vec<Value>,
    fuel: Cell<u32>,
}

#[derive(Clone, Copy)]
struct Bounds {
    least: i128,
    greatest: i128,
    is_exact: bool,
}

/// The least and greatest that each integer of a finished function can be.
pub(crate) fn intervals(function: &Function) -> impl Fn(Value) -> (i128, i128) + use<> {
    let (mut facts, mut loops, mut joins) = (Facts::default(), FxHashMap::default(), FxHashMap::default());
    function.body.walk(&mut |stmt| match stmt {
        Stmt::For(it) => _ = loops.insert(it.index(), it),
        Stmt::If(it) => {
            let sides = it.then.yields.iter().zip(&it.otherwise.yields);
            joins.extend(it.results.iter().zip(sides).filter(|(result, (a, b))| a.max(b) < result));
        }
        _ => {}
    });
    for value in function.values_from(0) {
        facts.add(function, value);
        if let Some(it) = loops.get(&value) {
            facts.narrow(value, facts.interval(it.start).0, facts.interval(it.end).1 - 1);
        } else if let Some(&(&a, &b)) = joins.get(&value) {
            let (a, b) = (facts.interval(a), facts.interval(b));
            facts.narrow(value, a.0.min(b.0), a.1.max(b.1));
        }
    }
    move |value| facts.interval(value)
}

impl Facts {
    pub fn interval(&self, value: Value) -> (i128, i128) {
        let bounds = self.bounds[value.index()];
        (bounds.least, bounds.greatest)
    }

    /// Whether its interval shows that the operation which gives a value cannot wrap.
    pub fn is_exact(&self, value: Value) -> bool {
        self.bounds[value.index()].is_exact
    }

    /// Narrows an interval for good. Nothing that is built later may lie where that is untrue.
    pub fn narrow(&mut self, value: Value, least: i128, greatest: i128) {
        let bounds = &mut self.bounds[value.index()];
        (bounds.least, bounds.greatest) = (bounds.least.max(least), bounds.greatest.min(greatest));
    }

    /// Works out the intervals of the values made since the last call.
    pub fn catch_up(&mut self, function: &Function) {
        function.values_from(self.bounds.len()).for_each(|value| self.add(function, value));
    }

    fn add(&mut self, function: &Function, value: Value) {
        let scalar = function.ty(value).scalar;
        let (floor, ceiling) = scalar.range();
        let found = self.derive(function, value, scalar).filter(|&(low, high)| floor <= low && high <= ceiling);
        let (least, greatest) = found.unwrap_or((floor, ceiling));
        self.bounds.push(Bounds { least, greatest, is_exact: found.is_some() });
    }

    fn derive(&self, function: &Function, value: Value, scalar: Scalar) -> Option<(i128, i128)> {
        if let Some(constant) = function.integer(value) {
            return Some((constant, constant));
        }
        let (op, args) = function.def(value);
        let of = |n: usize| function.ty(args[n]).scalar.is_integer().then(|| self.interval(args[n]));
        let op = match op {
            _ if !scalar.is_integer() => return None,
            Op::Convert => return of(0),
            Op::Select => return Some((of(1)?.0.min(of(2)?.0), of(1)?.1.max(of(2)?.1))),
            Op::Unary(Unary::Neg) => return Some((-of(0)?.1, -of(0)?.0)),
            Op::Unary(Unary::Abs) => return Some((0, of(0)?.1.max(-of(0)?.0))),
            Op::Unary(Unary::Popcount) => return Some((0, 64)),
            Op::Binary(op) => op,
            _ => return None,
        };
        let ((a, b), (c, d)) = (of(0)?, of(1)?);
        Some(match op {
            Binary::Add => (a + c, b + d),
            Binary::Sub => (a - d, b - c),
            Binary::Mul => {
                let corners = [a.checked_mul(c)?, a.checked_mul(d)?, b.checked_mul(c)?, b.checked_mul(d)?];
                (corners.into_iter().min()?, corners.into_iter().max()?)
            }
            Binary::Min => (a.min(c), b.min(d)),
            Binary::Max => (a.max(c), b.max(d)),
            Binary::Div if c == d && c > 0 => (a.div_euclid(c), b.div_euclid(c)),
            Binary::Div if c >= 0 => (a.min(0), b.max(0)),
            Binary::Div => (-b.max(-a), b.max(-a)),
            Binary::Mod if c >= 0 => (0, (d - 1).max(0)),
            Binary::And if a >= 0 && c >= 0 => (0, b.min(d)),
            Binary::And if a >= 0 => (0, b),
            Binary::And if c >= 0 => (0, d),
            Binary::Or | Binary::Xor if a >= 0 && c >= 0 => (0, (1 << (i128::BITS - b.max(d).leading_zeros())) - 1),
            Binary::Shl if c == d && (0..scalar.bits().into()).contains(&c) => (a << c, b << c),
            Binary::Shr if c == d && (0..scalar.bits().into()).contains(&c) => (a >> c, b >> c),
            _ => return None,
        })
    }

    /// A form that equals a value exactly.
    pub fn form(&self, function: &Function, value: Value) -> Linear {
        Linear::through(function, value, &|value| self.is_exact(value))
    }

    /// The form of `b - a`.
    pub fn gap(&self, function: &Function, a: Value, b: Value) -> Linear {
        self.form(function, b).minus(&self.form(function, a))
    }

    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    pub fn forget_since(&mut self, mark: usize) {
        for value in self.trail.drain(mark..) {
            self.known.get_mut(&value).and_then(Vec::pop);
        }
    }

    /// Learns from a condition that has this value here.
    pub fn assume(&mut self, function: &Function, condition: Value, holds: bool) {
        let mut pending = vec![(condition, holds)];
        for _ in 0..FUEL {
            let Some((condition, holds)) = pending.pop() else { return };
            match (function.def(condition), holds) {
                ((Op::Unary(Unary::Not), &[a]), _) => pending.push((a, !holds)),
                ((Op::Binary(Binary::And), &[a, b]), true) | ((Op::Binary(Binary::Or), &[a, b]), false) => {
                    pending.extend([(a, holds), (b, holds)]);
                }
                ((&Op::Compare(op), &[a, b]), _) if function.ty(a).scalar.is_integer() => {
                    self.assume_comparison(function, op, a, b, holds);
                }
                _ => {}
            }
        }
    }

    fn assume_comparison(&mut self, function: &Function, op: Compare, a: Value, b: Value, holds: bool) {
        let (up, down) = (self.gap(function, a, b), self.gap(function, b, a));
        let facts = match (op, holds) {
            (Compare::Lt, true) => vec![up.offset(-1)],
            (Compare::Le, true) => vec![up],
            (Compare::Lt, false) => vec![down],
            (Compare::Le, false) => vec![down.offset(-1)],
            (Compare::Eq, true) | (Compare::Ne, false) => {
                // A fact is found only by its latest value, so a computed size gets its own for not being negative.
                let gains = |&(it, other): &(Value, Value)| self.interval(it).0 < 0 && self.interval(other).0 >= 0;
                let natural = [(a, b), (b, a)].into_iter().filter(gains).map(|(it, _)| self.form(function, it));
                natural.chain([up, down]).collect()
            }
            (Compare::Eq, false) | (Compare::Ne, true) => {
                [up, down].into_iter().filter(|gap| self.prove(function, gap)).map(|gap| gap.offset(-1)).collect()
            }
            (Compare::Within, true) => vec![self.form(function, a), up.offset(-1)],
            (Compare::Within, false) => vec![],
        };
        facts.into_iter().for_each(|fact| self.learn(function, fact, 4));
    }

    /// Learns that a form is not negative, and what that says of the operands of its latest value.
    pub fn learn(&mut self, function: &Function, fact: Linear, depth: u32) {
        let Some(&(latest, coefficient)) = fact.terms.last().filter(|_| fact.is_small() && depth > 0) else { return };
        let with = |operand| fact.substitute(latest, &self.form(function, operand));
        let implied = match function.def(latest) {
            _ if coefficient < 0 => vec![],
            (Op::Binary(Binary::Min), &[a, b]) => vec![with(a), with(b)],
            // If the fact fails for one operand of a maximum, then the maximum is the other.
            (Op::Binary(Binary::Max), &[a, b])
                if self.prove(function, &Linear::default().minus(&with(b)).offset(-1)) =>
            {
                vec![with(a), self.form(function, a).minus(&Linear::atom(latest))]
            }
            _ => self
                .definition(function, latest)
                .iter()
                .filter(|rule| rule.coefficient(latest) < 0)
                .map(|rule| Linear::default().plus(-rule.coefficient(latest), &fact).plus(coefficient, rule))
                .collect(),
        };
        self.known.entry(latest).or_default().push(fact);
        self.trail.push(latest);
        implied.into_iter().for_each(|fact| self.learn(function, fact, depth - 1));
    }

    /// The facts that a quotient's definition gives.
    fn definition(&self, function: &Function, value: Value) -> Vec<Linear> {
        match function.def(value) {
            (Op::Binary(Binary::Div), &[a, b]) if let Some(divisor @ 1..=0xFFFF) = function.integer(b) => {
                let remainder = self.form(function, a).plus(-divisor, &Linear::atom(value));
                vec![Linear::default().minus(&remainder).offset(divisor - 1), remainder]
            }
            _ => vec![],
        }
    }

    /// Whether a form is sure not to be negative.
    pub fn prove(&self, function: &Function, goal: &Linear) -> bool {
        self.fuel.set(FUEL);
        self.search(function, goal)
    }

    fn search(&self, function: &Function, goal: &Linear) -> bool {
        if self.fuel.get() == 0 || !goal.is_small() {
            return false;
        }
        self.fuel.set(self.fuel.get() - 1);
        let worst = |(value, coefficient): (Value, i128)| {
            if coefficient > 0 { self.interval(value).0 } else { self.interval(value).1 }
        };
        if goal.terms.iter().map(|&term| term.1 * worst(term)).sum::<i128>() + goal.constant >= 0 {
            return true;
        }
        let Some(&(latest, coefficient)) = goal.terms.last() else { return false };
        let follows_from = |fact: &Linear| {
            let scale = fact.coefficient(latest) * coefficient.signum();
            scale > 0
                && self.search(
                    function,
                    &Linear::default().plus(scale, goal).plus(-coefficient.abs(), fact).offset(scale - 1),
                )
        };
        let holds_for = |form: Linear| self.search(function, &goal.substitute(latest, &form));
        let holds_at = |operand| holds_for(self.form(function, operand));
        let facts = self.known.get(&latest).map_or(&[][..], Vec::as_slice);
        facts.iter().rev().take(8).chain(&self.definition(function, latest)).any(follows_from)
            || match (function.def(latest), coefficient > 0) {
                ((Op::Binary(Binary::Min), &[a, b]), false) | ((Op::Binary(Binary::Max), &[a, b]), true) => {
                    holds_at(a) || holds_at(b)
                }
                ((Op::Binary(Binary::Min | Binary::Max), &[a, b]) | (Op::Select, &[_, a, b]), _) => {
                    holds_at(a) && holds_at(b)
                }
                ((Op::Binary(Binary::Mod), &[_, divisor]), false) => {
                    let greatest = self.form(function, divisor).offset(-1);
                    self.search(function, &greatest) && holds_for(greatest)
                }
                _ => false,
            }
            || holds_for(Linear::default().offset(worst((latest, coefficient))))
    }
}
