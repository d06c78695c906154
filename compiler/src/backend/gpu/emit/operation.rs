//! Constants and pure operations.
//!
//! Shader compilers may treat floats as real numbers, and a host cannot always forbid it. They then turn `1 + x > 1` into
//! `x > 0`, and undo compensated sums. So every float that is computed is hidden behind [`Helper::Rounded`], and a
//! compiler sees one operation at a time, or one product and the sum that it may fuse with. Only a multiply-add
//! of a tile is left as it is, since a sum may take its terms in any order.

use naga::{BinaryOperator, Expression, Literal, MathFunction, UnaryOperator, VectorSize};

use super::super::memory::QUAD;
use super::super::names::result_of;
use super::code::Expr;
use super::fused::magnitude;
use super::statement::Body;
use super::{Helper, holder, is_pair};
use crate::ir::*;

/// An expression that nests deeper than this gets a name.
const NESTING: u32 = 4;

impl Body<'_, '_> {
    /// Pairs of words are put together where they are used, since most only pass their low word to an access.
    fn is_deferred(&self, value: Value) -> bool {
        is_pair(self.function.ty(value)) && *self.function.def(value).0 != Op::Opaque
    }

    pub fn define(&mut self, value: Value) {
        if self.is_deferred(value) {
            return;
        }
        let (first_new, expression) = (self.code.function.expressions.len(), self.operation(value));
        let depths = self.function.def(value).1.iter().filter_map(|arg| self.values[arg.index()]);
        let depth = 1 + depths.map(|(_, depth)| depth).max().unwrap_or(0);
        let stands_alone = depth > NESTING || self.uses[value.index()] > 1;
        let plain = || stands_alone.then(|| result_of(self.function.def(value).0, self.function.ty(value).scalar));
        match self.names.get(value).or_else(plain) {
            Some(name) if expression.index() >= first_new => self.name(value, expression, name),
            _ => self.values[value.index()] = Some((expression, depth)),
        }
        let is_computed =
            !matches!(self.function.def(value).0, Op::Bitcast | Op::MulAdd | Op::Unary(Unary::Neg | Unary::Abs));
        if self.function.ty(value).scalar.is_float() && is_computed && !self.fused.contains(&value) {
            self.values[value.index()] = Some((self.rounded(value), 0));
        }
    }

    pub fn get(&mut self, value: Value) -> Expr {
        match self.function.bits(value) {
            Some(bits) => self.constant(self.function.ty(value), bits),
            None if self.is_deferred(value) => self.operation(value),
            None => self.values[value.index()].expect("a value is defined before its uses").0,
        }
    }

    pub fn low_word(&mut self, value: Value) -> Expr {
        match self.function.def(value) {
            (&Op::Const(bits), _) => self.code.word(bits as u32),
            (Op::Bitcast, &[pair]) if is_pair(self.function.ty(pair)) => self.low_word(pair),
            (Op::Build | Op::Splat, &[low, ..]) => self.get(low),
            _ => {
                let pair = self.get(value);
                self.code.member(pair, 0)
            }
        }
    }

    fn pair(&mut self, words: [Expr; 2]) -> Expr {
        self.code.expression(Expression::Compose { ty: self.emitter.ty(Scalar::U64.into()), components: words.into() })
    }

    fn constant(&mut self, ty: Type, bits: u64) -> Expr {
        let scalar = ty.scalar;
        let literal = match scalar {
            _ if ty.lanes == QUAD => {
                let value = self.code.word(bits as u32);
                return self.code.expression(Expression::Splat { size: VectorSize::Quad, value });
            }
            _ if is_pair(ty) => {
                let words = [bits, if ty.is_vector() { bits } else { bits >> 32 }];
                let words = words.map(|word| self.code.word(word as u32));
                return self.pair(words);
            }
            Scalar::Bool => Literal::Bool(bits != 0),
            // WGSL has no infinity or NaN, and its compilers disagree on literals at the ends of the range.
            Scalar::F32 | Scalar::F64 if bits != 0 && !(1e-37..1e38).contains(&scalar.float(bits).abs()) => {
                return self.concealed(scalar, bits);
            }
            Scalar::F32 => Literal::F32(scalar.float(bits) as f32),
            Scalar::F64 => Literal::F64(scalar.float(bits)),
            _ if scalar.is_signed() => Literal::I32(scalar.integer(bits) as i32),
            _ => Literal::U32(bits as u32),
        };
        self.code.expression(Expression::Literal(literal))
    }

    fn concealed(&mut self, scalar: Scalar, bits: u64) -> Expr {
        let bits = self.constant(scalar.unsigned().into(), bits);
        self.code.call(self.emitter.helper(Helper::FromBits(scalar)), &[bits])
    }

    fn rounded(&mut self, value: Value) -> Expr {
        let (scalar, expression) = (self.function.ty(value).scalar, self.get(value));
        self.code.call(self.emitter.helper(Helper::Rounded(scalar)), &[expression])
    }

    /// A compiler would take `x * 0` for 0.
    pub fn operand(&mut self, value: Value) -> Expr {
        let scalar = self.function.ty(value).scalar;
        if scalar.is_float() && self.function.bits(value) == Some(0) {
            self.concealed(scalar, 0)
        } else {
            self.get(value)
        }
    }

    fn maths(&mut self, fun: MathFunction, arg: Expr, arg1: Option<Expr>) -> Expr {
        self.code.expression(Expression::Math { fun, arg, arg1, arg2: None, arg3: None })
    }

    fn operation(&mut self, value: Value) -> Expr {
        let (ty, (op, args)) = (self.function.ty(value), self.function.def(value));
        match (op, args) {
            (&Op::Unary(op), &[a]) => self.unary(op, a),
            (&Op::Binary(op), &[a, b]) => self.binary(op, a, b),
            (&Op::Compare(op), &[a, b]) => self.compare(op, a, b),
            (Op::Select, &[test, a, b]) => {
                // A choice between the numbers that are compared could become a minimum, which drops NaN.
                let (op, sides) = self.function.def(test);
                let is_compared = |side| matches!(op, Op::Compare(_)) && sides.contains(&side);
                let [accept, reject] = [a, b].map(|side| {
                    let is_hidden = ty.scalar.is_float() && self.function.bits(side).is_none();
                    if is_hidden && is_compared(side) { self.rounded(side) } else { self.get(side) }
                });
                let condition = self.get(test);
                self.code.expression(Expression::Select { condition, accept, reject })
            }
            (Op::MulAdd, &[a, b, c]) => {
                let [arg, factor, term] = [a, b, c].map(|operand| self.operand(operand));
                let (fun, arg1, arg2) = (MathFunction::Fma, Some(factor), Some(term));
                self.code.expression(Expression::Math { fun, arg, arg1, arg2, arg3: None })
            }
            (Op::Convert | Op::Bitcast, &[a]) => self.convert(a, ty, *op == Op::Bitcast),
            (Op::Build | Op::Splat, _) => {
                let components = args.iter().cycle().take(ty.lanes.into()).map(|&word| self.get(word)).collect();
                self.code.expression(Expression::Compose { ty: self.emitter.ty(ty), components })
            }
            (&Op::Extract(lane), &[pair]) => {
                let pair = self.get(pair);
                self.code.member(pair, lane.into())
            }
            _ => unreachable!("earlier passes leave no {op:?}"),
        }
    }

    fn unary(&mut self, op: Unary, a: Value) -> Expr {
        let (scalar, expr) = (self.function.ty(a).scalar, self.get(a));
        let op = match op {
            Unary::Neg if holder(scalar) == naga::Scalar::U32 => {
                let zero = self.code.word(0);
                return self.code.binary(BinaryOperator::Subtract, zero, expr);
            }
            Unary::Neg => UnaryOperator::Negate,
            Unary::Not if scalar == Scalar::Bool => UnaryOperator::LogicalNot,
            Unary::Not => UnaryOperator::BitwiseNot,
            Unary::Abs => return self.maths(MathFunction::Abs, expr, None),
            Unary::Sqrt => return self.maths(MathFunction::Sqrt, expr, None),
            Unary::Floor => return self.maths(MathFunction::Floor, expr, None),
            Unary::Ceil => return self.maths(MathFunction::Ceil, expr, None),
            Unary::Trunc => return self.maths(MathFunction::Trunc, expr, None),
            Unary::Round => return self.maths(MathFunction::Round, expr, None),
            Unary::Popcount => return self.maths(MathFunction::CountOneBits, expr, None),
            Unary::FromHalf | Unary::ToHalf => unreachable!("halves are already spelled out"),
        };
        self.code.expression(Expression::Unary { op, expr })
    }

    fn binary(&mut self, op: Binary, a: Value, b: Value) -> Expr {
        let scalar = self.function.ty(a).scalar;
        let (left, right) = match op {
            Binary::Add | Binary::Sub | Binary::Div
                if scalar.is_float() && magnitude(self.function, a) == magnitude(self.function, b) =>
            {
                (self.get(a), self.rounded(b))
            }
            _ if scalar.is_float() => (self.operand(a), self.operand(b)),
            Binary::Shl | Binary::Shr => (self.get(a), self.convert(b, Scalar::U32.into(), true)),
            _ => (self.get(a), self.get(b)),
        };
        // Bools take `&` and `|` too. Each `&&` would be a branch, and SwiftShader's compile time explodes with those.
        let op = match op {
            Binary::Xor if scalar == Scalar::Bool => BinaryOperator::NotEqual,
            Binary::Add => BinaryOperator::Add,
            Binary::Sub => BinaryOperator::Subtract,
            Binary::Mul => BinaryOperator::Multiply,
            Binary::Div | Binary::Quotient => BinaryOperator::Divide,
            Binary::And => BinaryOperator::And,
            Binary::Or => BinaryOperator::InclusiveOr,
            Binary::Xor => BinaryOperator::ExclusiveOr,
            Binary::Shl => BinaryOperator::ShiftLeft,
            Binary::Shr => BinaryOperator::ShiftRight,
            Binary::Min => return self.maths(MathFunction::Min, left, Some(right)),
            Binary::Max => return self.maths(MathFunction::Max, left, Some(right)),
            Binary::Mod | Binary::MulHigh => unreachable!("{op:?} is already spelled out"),
        };
        self.code.binary(op, left, right)
    }

    fn compare(&mut self, op: Compare, a: Value, b: Value) -> Expr {
        let (left, right) = (self.get(a), self.get(b));
        let op = match op {
            // In SPIR-V, naga's `!=` is false for NaN.
            Compare::Ne if self.function.ty(a).scalar.is_float() => {
                let expr = self.code.binary(BinaryOperator::Equal, left, right);
                return self.code.expression(Expression::Unary { op: UnaryOperator::LogicalNot, expr });
            }
            Compare::Eq => BinaryOperator::Equal,
            Compare::Ne => BinaryOperator::NotEqual,
            Compare::Lt => BinaryOperator::Less,
            Compare::Le => BinaryOperator::LessEqual,
            Compare::Within => unreachable!("it is already an unsigned comparison"),
        };
        self.code.binary(op, left, right)
    }

    /// A small integer is kept extended to a word.
    fn convert(&mut self, a: Value, to: Type, keeps_bits: bool) -> Expr {
        let from = self.function.ty(a);
        if let Some(bits) = self.function.bits(a).filter(|_| from.lanes == to.lanes && from.scalar.is_integer()) {
            return self.constant(to, bits);
        }
        let (mut expr, ty) = (self.get(a), self.emitter.ty(to));
        if !keeps_bits && (from.scalar.is_float() || to.scalar.is_float()) {
            return self.code.expression(Expression::As { expr, target: holder(to.scalar) });
        }
        if self.emitter.ty(from) != ty {
            expr = self.code.expression(Expression::Bitcast { expr, ty });
        }
        let ((least, greatest), (lowest, highest)) = (from.scalar.range(), to.scalar.range());
        if to.size() >= 4 || (lowest <= least && greatest <= highest) {
            return expr;
        }
        if !to.scalar.is_signed() {
            let mask = self.code.word(to.scalar.ones() as u32);
            return self.code.binary(BinaryOperator::And, expr, mask);
        }
        let spare = self.code.word(32 - to.scalar.bits());
        let raised = self.code.binary(BinaryOperator::ShiftLeft, expr, spare);
        self.code.binary(BinaryOperator::ShiftRight, raised, spare)
    }
}
