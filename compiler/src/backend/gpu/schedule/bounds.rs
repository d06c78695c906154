//! Sizes and the lengths of loops, as formulas that a host works out before it launches.

use std::cell::{Cell, RefCell};

use kernelrt::spec::Formula;
use rustc_hash::FxHashMap;

use crate::ir::*;

/// A longer formula is given up, as is a search of more steps.
const MOST_BYTES: usize = 400;
const FUEL: u32 = 48;
const DEPTH: u32 = 24;

pub(super) struct Bounds<'a> {
    function: &'a Function,
    /// By their index.
    loops: FxHashMap<Value, &'a For>,
    known: RefCell<FxHashMap<Value, Option<Formula>>>,
    fuel: Cell<u32>,
}

/// What something cannot exceed.
pub(super) struct Bound {
    pub most: Formula,
    /// The data decides, and may keep it far lower.
    pub is_loose: bool,
}

impl<'a> Bounds<'a> {
    pub fn of(function: &'a Function) -> Self {
        let loops = function.body.for_loops().into_iter().map(|it| (it.index(), it)).collect();
        Bounds { function, loops, known: RefCell::default(), fuel: Cell::new(0) }
    }

    /// The formula of a value that follows from the core dimensions.
    pub fn exact(&self, value: Value) -> Option<Formula> {
        self.exact_within(value, DEPTH)
    }

    fn exact_within(&self, value: Value, depth: u32) -> Option<Formula> {
        if let Some(known) = self.known.borrow().get(&value) {
            return known.clone();
        }
        let (function, inner) = (self.function, |value| self.exact_within(value, depth.checked_sub(1)?));
        let formula = || match function.def(value) {
            _ if function.ty(value) != Scalar::I64.into() => None,
            (&Op::Const(bits), _) => Some(Formula::from(bits as i64)),
            (&Op::Dimension(slot @ 1..), _) => Some(Formula::dimension(usize::from(slot) - 1)),
            (&Op::Binary(op), &[a, b]) => Some(match (op, function.integer(b).map(|n| n as i64)) {
                (Binary::Add, _) => inner(a)? + inner(b)?,
                (Binary::Sub, _) => inner(a)? - inner(b)?,
                (Binary::Mul, _) => inner(a)? * inner(b)?,
                // No size is that large.
                (Binary::Min, Some(limit)) if limit >> 53 > 0 => inner(a)?,
                (Binary::Min, _) => inner(a)?.at_most(inner(b)?),
                (Binary::Max, _) => inner(a)?.at_least(inner(b)?),
                (Binary::Div, Some(divisor @ 1..)) => inner(a)? / divisor,
                (Binary::Shl, Some(bits @ 0..32)) => inner(a)? * (1 << bits),
                (Binary::Shr, Some(bits @ 0..32)) => inner(a)? / (1 << bits),
                _ => return None,
            }),
            _ => None,
        };
        let formula = formula().filter(|formula| formula.0.len() <= MOST_BYTES);
        self.known.borrow_mut().insert(value, formula.clone());
        formula
    }

    /// How often a loop turns.
    pub fn turns(&self, stmt: &Stmt) -> Option<Bound> {
        let bound = match stmt {
            Stmt::For(it) => {
                self.fuel.set(FUEL);
                let [start, end] = [it.start, it.end].map(|bound| self.form(bound));
                let length = self.upper(end.minus(&start))?;
                Bound { most: length.most.pieces(it.step.try_into().ok()?), ..length }
            }
            Stmt::While(it) => Bound { most: self.doublings(it)?, is_loose: false },
            _ => return None,
        };
        let is_size = |most: &Formula| most.0.starts_with('d') && !most.0.contains(' ');
        let most = if is_size(&bound.most) { bound.most } else { bound.most.at_least(0) };
        (most.0.len() <= MOST_BYTES).then_some(Bound { most, ..bound })
    }

    /// The turns of a loop that multiplies a number until it reaches a size.
    fn doublings(&self, it: &While) -> Option<Formula> {
        let function = self.function;
        let (Op::Compare(Compare::Lt), &[width, limit]) = function.def(it.test.yields[0]) else { return None };
        let n = it.test.params.iter().position(|&param| param == width)?;
        let (next, first) = (Linear::wrapping(function, it.body.yields[n]), function.integer(it.inits[n])?);
        let factor = next.coefficient(width);
        let grows = factor > 1 && next.terms.len() == 1 && next.constant == 0;
        grows.then_some(self.exact(limit)?.pieces(u32::try_from(first).ok().filter(|&it| it > 0)?).log(factor as i64))
    }

    fn form(&self, value: Value) -> Linear {
        Linear::wrapping(self.function, value)
    }

    /// Replaces the latest value that is no size by what bounds it, until only sizes are left.
    fn upper(&self, form: Linear) -> Option<Bound> {
        self.fuel.set(self.fuel.get().checked_sub(1).filter(|_| form.is_small())?);
        let Some(&(value, scale)) = form.terms.iter().rfind(|term| self.exact(term.0).is_none()) else {
            let term = |&(size, scale): &(Value, i128)| Some(self.exact(size)? * scale as i64);
            let sum = form.terms.iter().try_fold(Formula::from(0), |sum, one| Some(sum + term(one)?))?;
            return Some(Bound {
                most: sum + i64::try_from(form.constant).ok().filter(|it| it >> 40 < 1)?,
                is_loose: false,
            });
        };
        let with = |other: Linear| self.upper(form.substitute(value, &other));
        match (self.function.def(value), scale > 0) {
            (_, rises) if let Some(it) = self.loops.get(&value) => {
                with(if rises { self.form(it.end).offset(-1) } else { self.form(it.start) })
            }
            ((Op::Binary(Binary::Min), &[a, b]), true) | ((Op::Binary(Binary::Max), &[a, b]), false) => {
                match [a, b].map(|side| with(self.form(side))) {
                    [Some(a), Some(b)] => {
                        Some(Bound { most: a.most.at_most(b.most), is_loose: a.is_loose || b.is_loose })
                    }
                    [a, b] => a.or(b).map(|only| Bound { is_loose: true, ..only }),
                }
            }
            ((Op::Binary(Binary::Min | Binary::Max), &[a, b]) | (Op::Select, &[_, a, b]), _) => {
                let (a, b) = (with(self.form(a))?, with(self.form(b))?);
                Some(Bound { most: a.most.at_least(b.most), is_loose: a.is_loose || b.is_loose })
            }
            _ => None,
        }
    }
}
