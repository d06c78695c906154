//! Constant folding and algebraic identities. None changes a bit of a float result, a NaN's payload aside.

use smallvec::SmallVec;

use crate::ir::*;
use crate::table::element_bits;

impl Builder {
    /// An existing or simpler value for an operation. Failing that, it may put the operands in a standard order.
    pub(super) fn fold(&mut self, data: &mut ValueData) -> Option<Value> {
        let (ty, args) = (data.ty, &mut data.args);
        if data.op.is_lanewise() {
            let from = self.ty(args[args.len() - 1]);
            let constants: Option<SmallVec<[u64; 3]>> = args.iter().map(|&arg| self.bits(arg)).collect();
            if let Some(constants) = constants.filter(|_| from.lanes == ty.lanes) {
                return Some(self.constant(ty, evaluate::lane(&data.op, from.scalar, ty.scalar, &constants)));
            }
        }
        let commutes = match data.op {
            Op::Binary(op) | Op::Fits(op) => op.commutes(),
            Op::Compare(op) => matches!(op, Compare::Eq | Compare::Ne),
            _ => false,
        };
        if commutes {
            args.sort_by_key(|&arg| (self.bits(arg).is_some(), arg));
        }
        match (&data.op, &args[..]) {
            (&Op::Unary(op), &[a]) => self.fold_unary(op, a),
            (&Op::Binary(op), &[a, b]) if ty.scalar.is_float() => self.fold_float(op, a, b),
            (&Op::Binary(op), &[a, b]) => self.fold_integer(op, a, b),
            (&Op::Compare(op), &[a, b]) => self.fold_compare(ty, op, a, b),
            (Op::Select, &[condition, a, b]) => self.fold_select(condition, a, b),
            (Op::Convert, &[a]) => self.fold_convert(ty, a),
            (Op::Bitcast, &[a]) if self.ty(a) == ty => Some(a),
            (Op::Bitcast, &[a])
                if self.ty(a).lanes == ty.lanes
                    && let Some(one) = self.operand_of(a, Op::Splat) =>
            {
                let one = self.bitcast(one, ty.scalar);
                Some(self.splat(one, ty.lanes))
            }
            (Op::Bitcast, &[a]) => self.operand_of(a, Op::Bitcast).map(|inner| self.op(ty, Op::Bitcast, &[inner])),
            (Op::Splat, &[a]) => self.bits(a).map(|bits| self.constant(ty, bits)),
            (Op::Build, lanes) => lanes.iter().all(|&lane| lane == lanes[0]).then(|| self.splat(lanes[0], ty.lanes)),
            (&Op::Extract(lane), &[a]) => self.fold_extract(lane, a),
            (Op::Shuffle(lanes), &[a])
                if self.ty(a) == ty && lanes.iter().zip(0..).all(|(&lane, n)| lane == n || lane == ANY_LANE) =>
            {
                Some(a)
            }
            (Op::Any, &[a]) => self.bits(a).map(|bits| self.bool(bits != 0)),
            _ => None,
        }
    }

    /// An element of a table at constant indices. One past its end has failed a check, so any bits will do.
    pub(super) fn table_element(&self, ty: Type, at: &Access) -> Option<u64> {
        let array::View { address, offset: first, strides, .. } = self.as_view(at.base)?;
        let Op::Table(bytes) = self.def(address).0 else { return None };
        let step = |offset: u64, (&index, &stride)| {
            Some(offset.wrapping_add(self.bits(index)?.wrapping_mul(self.bits(stride)?)))
        };
        let offset = self.indices(at).iter().zip(strides).try_fold(self.bits(first)?, step)?;
        let element = bytes.get(offset as usize..).and_then(|rest| rest.get(..ty.size() as usize)).unwrap_or_default();
        Some(element_bits(element))
    }

    fn operand_of(&self, value: Value, op: Op) -> Option<Value> {
        let (found, args) = self.def(value);
        (*found == op).then(|| args[0])
    }

    /// `(x, c)` for `x op c` with a constant `c`.
    fn constant_operand(&self, value: Value, op: Binary) -> Option<(Value, Value)> {
        match self.def(value) {
            (Op::Binary(found), &[a, b]) if *found == op && self.bits(b).is_some() => Some((a, b)),
            _ => None,
        }
    }

    fn fold_unary(&mut self, op: Unary, a: Value) -> Option<Value> {
        let scalar = self.ty(a).scalar;
        match op {
            Unary::Neg | Unary::Not => self.operand_of(a, Op::Unary(op)),
            Unary::Abs if !scalar.is_float() && !scalar.is_signed() => Some(a),
            _ => None,
        }
    }

    /// Not even -0.0.
    fn is_never_negative(&self, value: Value) -> bool {
        matches!(self.def(value), (Op::Unary(Unary::Abs), _))
            || matches!(self.def(value), (Op::Binary(Binary::Mul), [a, b]) if a == b)
    }

    fn fold_float(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        let scalar = self.ty(a).scalar;
        let constant = scalar.float(self.bits(b)?);
        let is_power_of_two = constant.to_bits() << 12 == 0 && (constant as f32).is_normal();
        match op {
            Binary::Mul | Binary::Div if constant == 1.0 => Some(a),
            Binary::Add if constant == 0.0 && constant.is_sign_negative() => Some(a),
            Binary::Add if constant == 0.0 && self.is_never_negative(a) => Some(a),
            Binary::Div if is_power_of_two && (1.0 / constant as f32).is_normal() => {
                let reciprocal = self.float_like(a, 1.0 / constant);
                Some(self.mul(a, reciprocal))
            }
            _ => None,
        }
    }

    fn fold_integer(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        use Binary::*;
        let ty = self.ty(a);
        let ones = ty.scalar.ones();
        match (op, self.bits(b)) {
            (Add | Sub | Or | Xor | Shl | Shr, Some(0)) | (Mul | Div | Quotient, Some(1)) => return Some(a),
            (Mul | And | Div | Mod, Some(0)) => return Some(b),
            (And, Some(bits)) if bits == ones => return Some(a),
            (Or, Some(bits)) if bits == ones => return Some(b),
            (Xor, Some(bits)) if bits == ones => return Some(self.not(a)),
            (And | Or | Min | Max, _) if a == b => return Some(a),
            (Sub | Xor, _) if a == b => return Some(self.constant(ty, 0)),
            (Sub, Some(_)) => {
                let negated = self.unary(Unary::Neg, b);
                return Some(self.add(a, negated));
            }
            (Add | Mul | And | Or | Xor | Min | Max, Some(_)) => {
                if let Some((x, inner)) = self.constant_operand(a, op) {
                    let both = self.binary(op, inner, b);
                    return Some(self.binary(op, x, both));
                }
            }
            _ => {}
        }
        match (op, self.def(a)) {
            (Sub, (Op::Binary(Add), &[x, y])) if x == b || y == b => Some(if x == b { y } else { x }),
            _ => None,
        }
    }

    fn fold_compare(&mut self, ty: Type, op: Compare, a: Value, b: Value) -> Option<Value> {
        let scalar = self.ty(a).scalar;
        if scalar == Scalar::Bool {
            let (either, not_a) = (self.binary(Binary::Xor, a, b), self.not(a));
            return Some(match op {
                Compare::Eq => self.not(either),
                Compare::Ne => either,
                Compare::Le => self.or(not_a, b),
                Compare::Lt | Compare::Within => self.and(not_a, b),
            });
        }
        let holds = matches!(op, Compare::Eq | Compare::Le);
        (a == b && !scalar.is_float()).then(|| self.constant(ty, ty.scalar.ones() * u64::from(holds)))
    }

    fn fold_select(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        if let Some(bits) = self.bits(condition) {
            return Some(if bits != 0 { a } else { b });
        }
        if a == b {
            return Some(a);
        }
        if let Some(opposite) = self.operand_of(condition, Op::Unary(Unary::Not)) {
            return Some(self.select(opposite, b, a));
        }
        (self.ty(a).scalar == Scalar::Bool).then(|| {
            let opposite = self.not(condition);
            match (self.bits(a), self.bits(b)) {
                (Some(1), _) => self.or(condition, b),
                (_, Some(1)) => self.or(opposite, a),
                _ => {
                    let (a, b) = (self.and(condition, a), self.and(opposite, b));
                    self.or(a, b)
                }
            }
        })
    }

    fn fold_convert(&mut self, ty: Type, a: Value) -> Option<Value> {
        let (from, to) = (self.ty(a).scalar, ty.scalar);
        if from == to {
            return Some(a);
        }
        if let (Op::Select, &[condition, x, y]) = self.def(a)
            && self.bits(x).and(self.bits(y)).is_some()
        {
            let (x, y) = (self.convert(x, to), self.convert(y, to));
            return Some(self.select(condition, x, y));
        }
        let inner = self.operand_of(a, Op::Convert)?;
        let first = self.ty(inner).scalar;
        let kept_value = match (first.is_float(), from.is_float()) {
            (true, true) => to.is_float() && from.size() > first.size(),
            (false, false) => to.is_integer() && from.range().0 <= first.range().0 && first.range().1 <= from.range().1,
            _ => false,
        };
        let only_low_bits = [first, from, to].iter().all(|s| s.is_integer()) && to.size() <= from.size();
        (kept_value || only_low_bits).then(|| self.convert(inner, to))
    }

    fn fold_extract(&mut self, lane: u16, a: Value) -> Option<Value> {
        let scalar = self.ty(a).scalar;
        match self.def(a) {
            (&Op::Const(bits), _) => Some(self.constant(scalar, bits)),
            (Op::Splat, args) => Some(args[0]),
            (Op::Build, args) => args.get(usize::from(lane)).copied(),
            _ => None,
        }
    }
}
