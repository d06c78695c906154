//! Spells out what GPUs lack or disagree on, and does in 32 bits whatever is known to fit them. Counted loops become
//! `while` loops.

use super::convert::{convert, round};
use super::names::{Names, Succession};
use crate::ir::*;
use crate::legalise::{decode_half, encode_half, floor_divide, modulo};
use crate::optimise::intervals;

pub(super) fn narrow(function: &Function, names: &mut Names) -> Function {
    Narrower { r: Rewriter::new(function), names: names.succession(), interval: Box::new(intervals(function)) }.run()
}

struct Narrower<'a> {
    r: Rewriter<'a>,
    names: Succession<'a>,
    /// Of an old value.
    interval: Box<dyn Fn(Value) -> (i128, i128)>,
}

builds!(Narrower<'_>);

impl<'a> Rewrite<'a> for Narrower<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            &Stmt::Let(value) if !self.r.old.ty(value).is_vector() => {
                let new = self.decided(value).unwrap_or_else(|| self.resized(value));
                self.r.set(value, new);
            }
            Stmt::For(it) => self.counted(it),
            _ => self.copy(stmt),
        }
        self.names.follow(&mut self.r, stmt);
    }

    fn operation(&mut self, ty: Type, op: &Op, args: &[Value]) -> Value {
        let b = &mut self.r.b;
        match (op, args) {
            (Op::Fma, &[x, y, z]) => fma(b, x, y, z),
            (&Op::Binary(op @ (Binary::Min | Binary::Max)), &[x, y]) if ty.scalar.is_float() => extreme(b, op, x, y),
            (Op::Binary(Binary::Div), &[x, y]) if ty.scalar.is_integer() => floor_divide(b, x, y),
            (Op::Binary(Binary::Mod), &[x, y]) => modulo(b, x, y),
            (Op::Compare(Compare::Within), _) => {
                let [x, size] = [0, 1].map(|n| b.bitcast(args[n], b.ty(args[n]).scalar.unsigned()));
                b.compare(Compare::Lt, x, size)
            }
            (Op::Unary(Unary::FromHalf), &[bits]) => decode_half(b, bits),
            (Op::Unary(Unary::ToHalf), &[x]) => encode_half(b, x),
            (&Op::Unary(op @ (Unary::Floor | Unary::Ceil | Unary::Trunc | Unary::Round)), &[x]) => round(b, op, x),
            (Op::Convert, &[x]) => convert(b, x, ty.scalar),
            _ => b.op(ty, op.clone(), args),
        }
    }
}

impl<'a> Narrower<'a> {
    /// The 32-bit type that holds some old integers.
    fn word_for(&self, values: impl IntoIterator<Item = Value> + Clone) -> Option<Scalar> {
        let holds = |word: &Scalar| {
            let fits = |(least, greatest)| word.range().0 <= least && greatest <= word.range().1;
            values.clone().into_iter().all(|value| fits((self.interval)(value)))
        };
        [Scalar::U32, Scalar::I32].into_iter().find(holds)
    }

    /// A comparison whose operands' intervals settle it.
    fn decided(&mut self, value: Value) -> Option<Value> {
        let (&Op::Compare(op), &[a, b]) = self.r.old.def(value) else { return None };
        let (a, b) = self.r.old.ty(a).scalar.is_integer().then(|| ((self.interval)(a), (self.interval)(b)))?;
        let holds = match op {
            Compare::Lt | Compare::Le => a.1 < b.0,
            Compare::Within => a.0 >= 0 && a.1 < b.0,
            _ => false,
        };
        holds.then(|| self.r.b.bool(true))
    }

    /// An operation, on 32-bit integers if its own are smaller or need be no larger.
    fn resized(&mut self, value: Value) -> Value {
        let (function, (op, old_args)) = (self.r.old, self.r.old.def(value));
        let (scalar, mut args) = (function.ty(value).scalar, self.r.get_all(old_args));
        let skipped = usize::from(*op == Op::Select);
        let operand = function.ty(old_args[skipped]).scalar;
        let is_shift = matches!(op, Op::Binary(Binary::Shl | Binary::Shr));
        if is_shift {
            args[1] = self.r.b.with_constant(Binary::And, args[1], operand.bits() - 1);
        }
        let integers = old_args[skipped..].iter().copied().chain(scalar.is_integer().then_some(value));
        let word = match op {
            _ if !operand.is_integer() || operand.size() == 4 => None,
            Op::Bitcast | Op::Unary(Unary::FromHalf) => None,
            Op::Convert if scalar.is_integer() => None,
            Op::Unary(Unary::Popcount) if operand.size() < 4 => {
                args[0] = self.r.b.bitcast(args[0], operand.unsigned());
                Some(Scalar::U32)
            }
            _ if operand.size() < 4 => Some(Scalar::of_size(4, operand.is_signed())),
            Op::Unary(Unary::Popcount) => None,
            _ if is_shift && function.integer(old_args[1]).is_none_or(|count| !(0..32).contains(&count)) => None,
            // The low bits of these depend only on the low bits of their operands.
            Op::Binary(Binary::Add | Binary::Sub | Binary::Mul | Binary::And) => self.word_for([value]),
            // A quotient is no larger than its dividend, but for that of the least integer and -1.
            Op::Binary(Binary::Div | Binary::Mod) if (self.interval)(old_args[0]).0 > i32::MIN.into() => {
                self.word_for(old_args.iter().copied())
            }
            _ => self.word_for(integers),
        };
        let Some(word) = word else { return self.operation(scalar.into(), op, &args) };
        args[skipped..].iter_mut().for_each(|arg| *arg = self.r.b.convert(*arg, word));
        let result = self.operation(if scalar.is_integer() { word } else { scalar }.into(), op, &args);
        self.r.b.convert(result, scalar)
    }

    fn counted(&mut self, it: &'a For) {
        let has_room = (self.interval)(it.end).1 + i128::from(it.step) <= i32::MAX.into();
        let counter = self.word_for([it.start, it.end]).filter(|_| has_room).unwrap_or(Scalar::I64);
        let [start, end] = [it.start, it.end].map(|bound| {
            let bound = self.r.get(bound);
            self.r.b.convert(bound, counter)
        });
        let inits = [&[start], &self.r.get_all(&it.inits)[..]].concat();
        let test = |this: &mut Self, carried: &[Value]| this.r.b.compare(Compare::Lt, carried[0], end);
        let results = self.while_loop(it.kind.span, &inits, test, |this, carried| {
            this.names.new.give(&this.r.b, carried[0], "index");
            let index = this.r.b.convert(carried[0], Scalar::I64);
            let mut next = this.iteration(it, index, &carried[1..]);
            next.insert(0, this.r.b.with_constant(Binary::Add, carried[0], it.step));
            next
        });
        self.r.set_all(&it.results, &results[1..]);
    }
}

/// A GPU's own minimum and maximum drop NaN, and take either zero.
fn extreme(b: &mut Builder, op: Binary, x: Value, y: Value) -> Value {
    let scalar = b.ty(x).scalar;
    let wins = if op == Binary::Min { b.compare(Compare::Lt, x, y) } else { b.compare(Compare::Lt, y, x) };
    let is_nan = b.compare(Compare::Ne, x, x);
    let takes_x = b.or(wins, is_nan);
    let chosen = b.select(takes_x, x, y);
    if b.bits(y).is_some_and(|bits| scalar.float(bits) != 0.0) {
        return chosen;
    }
    let bits = [x, y].map(|float| b.bitcast(float, scalar.unsigned()));
    let tied = b.binary(if op == Binary::Min { Binary::Or } else { Binary::And }, bits[0], bits[1]);
    let (tied, are_equal) = (b.bitcast(tied, scalar), b.compare(Compare::Eq, x, y));
    b.select(are_equal, tied, chosen)
}

/// `x * y + z` with the rounding errors of the product and the sum added back, since a GPU's `fma` need not fuse.
fn fma(b: &mut Builder, x: Value, y: Value, z: Value) -> Value {
    let scalar = b.ty(x).scalar;
    let dropped = if scalar == Scalar::F32 { 12 } else { 27 };
    let [(x_high, x_low), (y_high, y_low)] = [x, y].map(|factor| {
        let bits = b.bitcast(factor, scalar.unsigned());
        let rounded = b.with_constant(Binary::Add, bits, 1 << (dropped - 1));
        let high = b.with_constant(Binary::And, rounded, -1i64 << dropped);
        let high = b.bitcast(high, scalar);
        (high, b.sub(factor, high))
    });
    let (product, leading) = (b.mul(x, y), b.mul(x_high, y_high));
    let error = [(x_high, y_low), (x_low, y_high), (x_low, y_low)].into_iter().fold(
        b.sub(leading, product),
        |error, (first, second)| {
            let part = b.mul(first, second);
            b.add(error, part)
        },
    );
    let sum = b.add(product, z);
    let error = compensate(b, [product, z], sum, error);
    let (size, infinity, zero) = (b.unary(Unary::Abs, error), b.float_like(x, f64::INFINITY), b.float_like(x, 0.0));
    let (is_finite, is_something) = (b.compare(Compare::Lt, size, infinity), b.compare(Compare::Lt, zero, size));
    let (counts, corrected) = (b.and(is_finite, is_something), b.add(sum, error));
    b.select(counts, corrected, sum)
}
