//! Computes wide integers in fewer bits, where only those are used or ranges prove them enough.
//!
//! NumPy makes int64 of `x - where(c, 10, 20)` on bytes. Whatever narrows, compares or makes a float of such a value
//! gets a copy of its expression in the least type that gives the same. So does an index that the data chooses.

use rustc_hash::{FxHashMap, FxHashSet};

use super::facts::{Facts, intervals};
use super::overflow;
use crate::ir::*;
use crate::stack::deeper;

/// How many operations deep an expression is followed.
const DEPTH: u32 = 32;

/// It narrows integers of at least so many `bytes`. A GPU gains nothing below 32 bits, and a CPU's lanes do.
pub(crate) fn narrow(function: &Function, bytes: u32) -> Function {
    let (r, joins) = (Rewriter::new(function), small_joins(function, bytes));
    let (facts, narrowable, mut copies) = (Facts::default(), FxHashMap::default(), FxHashSet::default());
    let mut function = Widths { r, bytes, joins, facts, narrowable, copies: &mut copies }.run();
    let mut body = std::mem::take(&mut function.body);
    move_up(&function, &mut body, &copies);
    function.body = body;
    function
}

/// Puts each copy right after its last operand. It was made where the whole expression is used, and all the conditions
/// and loads of a long one would be alive until then.
fn move_up(function: &Function, region: &mut Region, copies: &FxHashSet<Value>) {
    let (mut ready, mut placed) = (FxHashMap::<Value, usize>::default(), Vec::new());
    for (own, mut stmt) in std::mem::take(&mut region.stmts).into_iter().enumerate() {
        stmt.regions_mut().for_each(|inner| deeper(|| move_up(function, inner, copies)));
        let operands = match stmt {
            Stmt::Let(value) if copies.contains(&value) => function.def(value).1,
            _ => &[],
        };
        let place = operands.iter().filter_map(|operand| ready.get(operand)).copied().max().unwrap_or(own);
        ready.extend(stmt.results().iter().map(|&result| (result, place)));
        placed.push((place, stmt));
    }
    placed.sort_by_key(|(place, _)| *place);
    region.stmts = placed.into_iter().map(|(_, stmt)| stmt).collect();
}

/// The results of branches that fit half of so many `bytes`, each with its interval.
fn small_joins(function: &Function, bytes: u32) -> FxHashMap<Value, (i128, i128)> {
    let mut results = Vec::new();
    function.body.walk(&mut |stmt| results.extend(if let Stmt::If(it) = stmt { &it.results[..] } else { &[] }));
    results.retain(|&result| function.ty(result).scalar.is_integer() && function.ty(result).size() >= bytes);
    if results.is_empty() {
        return FxHashMap::default();
    }
    let (interval, half) = (intervals(function), Scalar::of_size(bytes / 2, true));
    let with_intervals = results.into_iter().map(|result| (result, interval(result)));
    with_intervals.filter(|&(_, (least, greatest))| half.range().0 <= least && greatest <= half.range().1).collect()
}

struct Widths<'a> {
    r: Rewriter<'a>,
    bytes: u32,
    joins: FxHashMap<Value, (i128, i128)>,
    facts: Facts,
    /// Whether the low bits of a value can be computed in a type.
    narrowable: FxHashMap<(Value, Scalar), bool>,
    copies: &'a mut FxHashSet<Value>,
}

builds!(Widths<'_>);

impl<'a> Rewrite<'a> for Widths<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        let Stmt::If(it) = stmt else { return self.copy(stmt) };
        if !it.results.iter().any(|result| self.joins.contains_key(result)) {
            return self.copy(stmt);
        }
        let (condition, half) = (self.r.get(it.condition), Scalar::of_size(self.bytes / 2, true));
        let results = self.either(condition, it.cold, |this, taken| {
            let yields = this.region(if taken { &it.then } else { &it.otherwise }, &[]);
            let narrow = |(value, result)| match this.joins.contains_key(result) {
                true => this.operation(half.into(), &Op::Convert, &[value]),
                false => value,
            };
            yields.into_iter().zip(&it.results).map(narrow).collect()
        });
        self.facts.catch_up(&self.r.b);
        for (&old, new) in it.results.iter().zip(results) {
            if let (Some(&(least, greatest)), Op::Opaque) = (self.joins.get(&old), self.r.b.def(new).0) {
                self.facts.narrow(new, least, greatest);
            }
            let new = self.r.b.convert(new, self.r.old.ty(old).scalar);
            self.r.set(old, new);
        }
    }

    fn operation(&mut self, ty: Type, op: &Op, args: &[Value]) -> Value {
        let b = &self.r.b;
        let size = args.first().map(|&arg| b.ty(arg).scalar).filter(|it| it.is_integer()).map_or(0, Scalar::size);
        let (smallest, needs_all) = match (op, args) {
            (&Op::Fits(op), &[a, b]) => return overflow::spell_out(&mut self.r.b, op, a, b),
            (Op::Index | Op::Compare(Compare::Within), _) => {
                let args = Values::from_iter(args.iter().map(|&index| self.narrow_index(index)));
                return self.r.b.op(ty, op.clone(), &args);
            }
            _ if size < self.bytes => return self.r.b.op(ty, op.clone(), args),
            (Op::Convert, _) if ty.scalar.is_float() => (self.bytes / 2, true),
            (Op::Convert, _) if ty.scalar.size() <= size => (ty.scalar.size(), ty.scalar == Scalar::Bool),
            // One instruction multiplies small integers and widens their product.
            (Op::Convert, &[arg]) if *b.def(arg).0 != Op::Binary(Binary::Mul) => (2, true),
            (Op::Compare(_), _) if size == 8 => (1, true),
            _ => return self.r.b.op(ty, op.clone(), args),
        };
        self.facts.catch_up(&self.r.b);
        let is_signed = ty.scalar.is_signed() || ty.scalar.is_float();
        let sizes = [1, 2, 4].into_iter().filter(|own| (smallest..size).contains(own));
        let mut types = sizes.flat_map(|size| [is_signed, !is_signed].map(|signed| Scalar::of_size(size, signed)));
        let narrow = types.find(|&to| args.iter().all(|&arg| self.can_narrow(arg, to, needs_all, 0)));
        let mut copies = FxHashMap::default();
        let args: Values =
            args.iter().map(|&arg| narrow.map_or(arg, |to| self.copy_in(arg, to, &mut copies))).collect();
        self.r.b.op(ty, op.clone(), &args)
    }
}

impl Widths<'_> {
    /// An index whose terms are narrow where they come from data. Its sum stays, so that neighbours are seen to be such.
    fn narrow_index(&mut self, index: Value) -> Value {
        self.facts.catch_up(&self.r.b);
        let wide = Linear::wrapping(&self.r.b, index);
        let form = wide.terms.iter().fold(wide.clone(), |form, &(atom, _)| {
            let is_computed = matches!(self.r.b.def(atom).0, Op::Binary(_) | Op::Select);
            let mut types = [Scalar::U8, Scalar::I16, Scalar::U16, Scalar::I32].into_iter();
            let Some(to) = types.find(|&to| is_computed && self.can_narrow(atom, to, true, 0)) else { return form };
            let narrow = self.copy_in(atom, to, &mut FxHashMap::default());
            form.substitute(atom, &Linear::atom(self.r.b.convert(narrow, Scalar::I64)))
        });
        if form == wide { index } else { form.build(&mut self.r.b) }
    }

    /// Whether a type can compute the low bits of a value, and if it `needs_all`, whether it holds the value.
    fn can_narrow(&mut self, value: Value, to: Scalar, needs_all: bool, depth: u32) -> bool {
        let (least, greatest) = self.facts.interval(value);
        let is_held = to.range().0 <= least && greatest <= to.range().1;
        if depth > DEPTH || (needs_all && !is_held) {
            return false;
        }
        if let Some(&known) = self.narrowable.get(&(value, to)) {
            return known;
        }
        let (op, args) = self.r.b.def(value);
        let (op, args) = (op.clone(), Values::from_slice(args));
        let mut operands =
            |skipped: usize, all: bool| args[skipped..].iter().all(|&arg| self.can_narrow(arg, to, all, depth + 1));
        let can = match op {
            Op::Const(_) => true,
            Op::Select => operands(1, false),
            Op::Unary(Unary::Neg | Unary::Not) => operands(0, false),
            Op::Binary(Binary::Add | Binary::Sub | Binary::Mul | Binary::And | Binary::Or | Binary::Xor) => {
                operands(0, false)
            }
            Op::Binary(Binary::Min | Binary::Max) => operands(0, true),
            Op::Unary(Unary::Abs) | Op::Binary(Binary::Div | Binary::Mod) => operands(0, true) && is_held,
            Op::Binary(op @ (Binary::Shl | Binary::Shr)) => {
                // Lanes below 32 bits cannot each shift by a count of their own.
                let can_vary = to.size() >= 4 || self.r.b.bits(args[1]).is_some();
                let (fewest, most) = self.facts.interval(args[1]);
                can_vary
                    && (0 <= fewest && most < to.bits().into())
                    && args.iter().all(|&arg| self.can_narrow(arg, to, op == Binary::Shr, depth + 1))
            }
            Op::Convert => {
                let from = self.r.b.ty(args[0]).scalar;
                from.is_integer()
                    && (from.size() <= to.size()
                        || (from.size() >= self.bytes && self.can_narrow(args[0], to, false, depth + 1)))
            }
            _ => false,
        };
        *self.narrowable.entry((value, to)).or_insert(can)
    }

    fn copy_in(&mut self, value: Value, to: Scalar, copies: &mut FxHashMap<Value, Value>) -> Value {
        let scalar = self.r.b.ty(value).scalar;
        let copy = if scalar == Scalar::Bool {
            return value;
        } else if scalar.size() < self.bytes || scalar.size() <= to.size() || self.r.b.bits(value).is_some() {
            self.r.b.convert(value, to)
        } else if let Some(&copy) = copies.get(&value) {
            return copy;
        } else {
            let (op, args) = self.r.b.def(value);
            let (op, args) = (op.clone(), Values::from_slice(args));
            let args: Values = args.into_iter().map(|arg| self.copy_in(arg, to, copies)).collect();
            self.r.b.op(to, op, &args)
        };
        self.copies.insert(copy);
        *copies.entry(value).or_insert(copy)
    }
}
