//! A method for each common operation, which works out its type.

use crate::ir::*;

impl Builder {
    pub fn constant(&mut self, ty: impl Into<Type>, bits: u64) -> Value {
        self.op(ty, Op::Const(bits), &[])
    }

    pub fn int(&mut self, value: i64) -> Value {
        self.constant(Scalar::I64, value as u64)
    }

    pub fn bool(&mut self, value: bool) -> Value {
        self.constant(Scalar::Bool, value.into())
    }

    /// An integer constant of the same type as `like`.
    pub fn integer_like(&mut self, like: Value, value: i128) -> Value {
        let ty = self.ty(like);
        self.constant(ty, ty.scalar.wrap(value))
    }

    /// A float constant of the same type as `like`.
    pub fn float_like(&mut self, like: Value, value: f64) -> Value {
        let ty = self.ty(like);
        self.constant(ty, ty.scalar.round(value))
    }

    pub fn unary(&mut self, op: Unary, a: Value) -> Value {
        let ty = self.ty(a);
        let scalar = match op {
            Unary::FromHalf => Scalar::F32,
            Unary::ToHalf => Scalar::U16,
            _ => ty.scalar,
        };
        self.op(ty.with(scalar), Op::Unary(op), &[a])
    }

    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.op(self.ty(a), Op::Binary(op), &[a, b])
    }

    /// A binary operation with an integer constant on the right.
    pub fn with_constant(&mut self, op: Binary, a: Value, b: impl Into<i128>) -> Value {
        let b = self.integer_like(a, b.into());
        self.binary(op, a, b)
    }

    pub fn add(&mut self, a: Value, b: Value) -> Value {
        self.binary(Binary::Add, a, b)
    }

    pub fn sub(&mut self, a: Value, b: Value) -> Value {
        self.binary(Binary::Sub, a, b)
    }

    pub fn mul(&mut self, a: Value, b: Value) -> Value {
        self.binary(Binary::Mul, a, b)
    }

    pub fn min(&mut self, a: Value, b: Value) -> Value {
        self.binary(Binary::Min, a, b)
    }

    /// How many pieces of a positive size cover a positive length.
    pub fn pieces(&mut self, length: Value, size: Value) -> Value {
        let last = self.with_constant(Binary::Sub, length, 1);
        let before = match self.bits(size) {
            Some(size) if size.is_power_of_two() => self.with_constant(Binary::Shr, last, size.ilog2()),
            Some(_) => {
                let (last, size) = (self.bitcast(last, Scalar::U64), self.bitcast(size, Scalar::U64));
                let quotient = self.binary(Binary::Quotient, last, size);
                self.bitcast(quotient, Scalar::I64)
            }
            // It may move ahead of the guard that makes the size positive, so it must be total.
            None => self.binary(Binary::Div, last, size),
        };
        self.with_constant(Binary::Add, before, 1)
    }

    /// `size` indices from `first`, or as many as there are before `end`.
    pub fn piece(&mut self, first: Value, size: Value, end: Value) -> (Value, Value) {
        let left = self.sub(end, first);
        let taken = self.min(left, size);
        (first, self.add(first, taken))
    }

    /// The `n`th such piece of a range.
    pub fn nth_piece(&mut self, (start, end): (Value, Value), size: Value, n: Value) -> (Value, Value) {
        let skipped = self.mul(n, size);
        let first = self.add(start, skipped);
        self.piece(first, size, end)
    }

    pub fn all_of(&mut self, conditions: impl IntoIterator<Item = Value>) -> Value {
        conditions.into_iter().fold(self.bool(true), |all, one| self.and(all, one))
    }

    /// Whether an integer is at least a constant.
    pub fn at_least(&mut self, a: Value, least: impl Into<i128>) -> Value {
        let least = self.integer_like(a, least.into());
        self.compare(Compare::Le, least, a)
    }

    pub fn and(&mut self, a: Value, b: Value) -> Value {
        self.binary(Binary::And, a, b)
    }

    pub fn or(&mut self, a: Value, b: Value) -> Value {
        self.binary(Binary::Or, a, b)
    }

    pub fn not(&mut self, a: Value) -> Value {
        self.unary(Unary::Not, a)
    }

    pub fn compare(&mut self, op: Compare, a: Value, b: Value) -> Value {
        self.op(self.ty(a).with(Scalar::Bool), Op::Compare(op), &[a, b])
    }

    /// A comparison with an integer constant on the right.
    pub fn compare_to(&mut self, op: Compare, a: Value, b: impl Into<i128>) -> Value {
        let b = self.integer_like(a, b.into());
        self.compare(op, a, b)
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.op(self.ty(then), Op::Select, &[condition, then, otherwise])
    }

    /// Converts between any two scalars, bools included.
    pub fn convert(&mut self, a: Value, to: Scalar) -> Value {
        let ty = self.ty(a);
        if ty.scalar == to {
            a
        } else if to == Scalar::Bool {
            let zero = self.constant(ty, 0);
            self.compare(Compare::Ne, a, zero)
        } else if ty.scalar == Scalar::Bool {
            let [one, zero] = [Binary::Mul.identity(to), 0].map(|bits| self.constant(ty.with(to), bits));
            self.select(a, one, zero)
        } else {
            self.op(ty.with(to), Op::Convert, &[a])
        }
    }

    pub fn bitcast(&mut self, a: Value, to: Scalar) -> Value {
        self.op(self.ty(a).with(to), Op::Bitcast, &[a])
    }

    pub fn splat(&mut self, a: Value, lanes: u16) -> Value {
        if lanes == 1 { a } else { self.op(self.ty(a).scalar.by(lanes), Op::Splat, &[a]) }
    }

    pub fn build(&mut self, lanes: &[Value]) -> Value {
        self.op(self.ty(lanes[0]).scalar.by(lanes.len() as u16), Op::Build, lanes)
    }

    pub fn extract(&mut self, a: Value, lane: u16) -> Value {
        self.op(self.ty(a).scalar, Op::Extract(lane), &[a])
    }

    pub fn shuffle(&mut self, sources: &[Value], lanes: impl IntoIterator<Item = u16>) -> Value {
        let lanes: std::sync::Arc<[u16]> = lanes.into_iter().collect();
        self.op(self.ty(sources[0]).scalar.by(lanes.len() as u16), Op::Shuffle(lanes), sources)
    }

    pub fn any(&mut self, mask: Value) -> Value {
        self.op(Scalar::Bool, Op::Any, &[mask])
    }

    pub fn all(&mut self, mask: Value) -> Value {
        let others = self.not(mask);
        let any = self.any(others);
        self.not(any)
    }
}
