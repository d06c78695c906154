//! Unrolls a map by the period of `j // 2` or `j % 3`. Each copy of the body then knows its remainder, and the quotient
//! moves by equal steps, so upsampling, mosaics and packed nibbles need no gathers.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::*;
use crate::policy::{Chooser, Optimisation};
use crate::remark::Decision;

/// The most slots that the copies of a body may take together.
const LARGEST: u32 = 1000;
/// The copies take their elements apart by shuffles, whose number grows with the square of the period.
const LONGEST_PERIOD: i128 = 4;

pub(super) fn split(function: &Function) -> Option<Function> {
    let (mut periodic, chooser) = (FxHashMap::default(), Chooser::of(function));
    function.body.walk(&mut |stmt| {
        let Stmt::For(it) = stmt else { return };
        let found = Periodic::of(function, it).filter(|found| chooser.wants(Optimisation::Phases, found.pays));
        periodic.extend(found.map(|found| (it.index(), found)));
    });
    (!periodic.is_empty())
        .then(|| Splitter { r: Rewriter::new(function), periodic: &periodic, known: FxHashMap::default() }.run())
}

struct Periodic {
    period: i64,
    /// The quotients and remainders, each with what is added to the index first.
    parts: FxHashMap<Value, (Part, i64)>,
    /// One of them chooses an element or a path.
    pays: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Quotient,
    Remainder,
}

impl Periodic {
    fn of(function: &Function, it: &For) -> Option<Periodic> {
        let is_plain_map = it.kind.construct == Construct::Map { guard: None } && !it.kind.is_outer;
        if !is_plain_map || function.bits(it.start) != Some(0) || it.body.contains(&Stmt::is_loop) {
            return None;
        }
        let (mut period, mut parts, mut choosers) = (None, FxHashMap::default(), FxHashSet::<Value>::default());
        it.body.walk(&mut |stmt| match stmt {
            &Stmt::Let(value) if let Some((part, divisor, shift)) = division(function, value, it.index()) => {
                parts.extend((*period.get_or_insert(divisor) == divisor).then_some((value, (part, shift))));
            }
            &Stmt::Let(value) if let (Op::Compare(Compare::Eq | Compare::Ne), operands) = function.def(value) => {
                choosers.extend(operands)
            }
            Stmt::Load(_, at) => {
                let terms = function.indices(at).iter().flat_map(|&index| Linear::wrapping(function, index).terms);
                choosers.extend(terms.map(|term| term.0));
            }
            _ => {}
        });
        let period = period.filter(|&period| period as u32 * function.static_cost(&it.body) <= LARGEST)?;
        let pays = parts.keys().any(|part| choosers.contains(part));
        Some(Periodic { period, parts, pays })
    }
}

/// A value as a part of `(index + shift) / divisor`, for small constants.
fn division(function: &Function, value: Value, index: Value) -> Option<(Part, i64, i64)> {
    let (&Op::Binary(op), &[dividend, by]) = function.def(value) else { return None };
    let by = function.integer(by).filter(|by| (0..64).contains(by))?;
    let (part, divisor) = match op {
        Binary::Div => (Part::Quotient, by),
        Binary::Shr => (Part::Quotient, 1 << by),
        Binary::Mod => (Part::Remainder, by),
        Binary::And if (by + 1).count_ones() == 1 => (Part::Remainder, by + 1),
        _ => return None,
    };
    let shift = Linear::wrapping(function, dividend).minus(&Linear::atom(index)).as_constant()?;
    let shift = i16::try_from(shift).ok().filter(|_| (2..=LONGEST_PERIOD).contains(&divisor))?;
    Some((part, divisor as i64, shift.into()))
}

struct Splitter<'a> {
    r: Rewriter<'a>,
    /// By the loop's index.
    periodic: &'a FxHashMap<Value, Periodic>,
    /// The quotients and remainders of the phase that is being built.
    known: FxHashMap<Value, Value>,
}

builds!(Splitter<'_>);

impl<'a> Rewrite<'a> for Splitter<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::For(it) if let Some(periodic) = self.periodic.get(&it.index()) => self.phases(it, periodic),
            Stmt::Let(value) if let Some(&known) = self.known.get(value) => self.r.set(*value, known),
            _ => self.copy(stmt),
        }
    }
}

impl<'a> Splitter<'a> {
    fn phases(&mut self, it: &'a For, &Periodic { period, ref parts, .. }: &Periodic) {
        let (start, end, b) = (self.r.get(it.start), self.r.get(it.end), &mut self.r.b);
        b.remark(it.kind.span, Decision::Phases(period as u16));
        let periods = b.with_constant(Binary::Div, end, period);
        self.for_each((start, periods, 1), it.kind.clone(), &[], |this, nth, _| {
            for phase in 0..period {
                let b = &mut this.r.b;
                let known = |(&value, &(part, shift)): (&Value, &(Part, i64))| match part {
                    Part::Quotient => (value, b.with_constant(Binary::Add, nth, (phase + shift).div_euclid(period))),
                    Part::Remainder => (value, b.int((phase + shift).rem_euclid(period))),
                };
                this.known = parts.iter().map(known).collect();
                let first = b.with_constant(Binary::Mul, nth, period);
                let index = b.with_constant(Binary::Add, first, phase);
                this.iteration(it, index, &[]);
            }
            Values::new()
        });
        self.known.clear();
        let covered = self.r.b.with_constant(Binary::Mul, periods, period);
        let leftover = LoopKind { version: Version::Leftover, ..it.kind.clone() };
        self.for_each((covered, end, 1), leftover, &[], |this, index, _| this.iteration(it, index, &[]));
    }
}
