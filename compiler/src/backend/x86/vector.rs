//! Lanewise operations in vector registers, which hold scalar floats too, and operations on AVX-512's masks.

use iced_x86::Mnemonic::{self, *};

use super::machine::*;
use super::select::Selector;
use super::table::{self, FmaForm};
use crate::ir::{Binary, Compare, Op, Scalar, Type, Unary, Value};

impl Selector<'_> {
    pub fn lanewise(&mut self, ty: Type, op: &Op, args: &[Value]) -> Reg {
        let (function, scalar, size) = (self.function, ty.scalar, ty.size().max(16));
        let opposite = |value| if let (Op::Unary(Unary::Not), &[x]) = function.def(value) { Some(x) } else { None };
        match (op, args) {
            (Op::Bitcast, &[x]) => self.get(x),
            (&Op::Compare(op), &[x, y]) => self.compare_lanes(op, x, y),
            (Op::Unary(Unary::Not), &[mask]) if let Some(opposite) = self.opposite_comparison(mask) => opposite,
            (Op::Select, &[condition, x, y]) => self.blend(ty, condition, x, y),
            (Op::Fma, &[x, y, z]) => self.fma(ty, [x, y], z),
            (Op::DotHalves, &[x, y]) => {
                let words = [self.get(x).into(), self.operand(y)];
                self.vector(ty.size(), Vpmaddwd, &words)
            }
            (Op::Unary(Unary::Not), &[x]) => self.with_bits(Vxorps, x, u64::MAX),
            (Op::Unary(Unary::Neg), &[x]) => self.with_bits(Vxorps, x, scalar.sign_bit()),
            (Op::Unary(Unary::Abs), &[x]) if scalar.is_float() => self.with_bits(Vandps, x, !scalar.sign_bit()),
            (&Op::Unary(rounding @ (Unary::Round | Unary::Floor | Unary::Ceil | Unary::Trunc)), &[x]) => {
                let mode = [Unary::Round, Unary::Floor, Unary::Ceil].iter().position(|&op| op == rounding).unwrap_or(3);
                // Bit 3 keeps the inexact exception quiet.
                self.unary(table::round(ty, self.platform.has_masks), ty, x, &[Arg::Immediate(8 | mode as i64)])
            }
            (Op::Unary(Unary::Popcount), &[x]) => self.count_bits_of_bytes(x),
            (_, &[x]) => self.unary(table::lanewise(op, ty), ty, x, &[]),
            (&Op::Binary(op @ (Binary::Shl | Binary::Shr)), &[x, count]) => self.shift(op, ty, x, count),
            (Op::Binary(Binary::Mul), &[x, y])
                if scalar.size() == 8 && !scalar.is_float() && !self.platform.has_masks =>
            {
                self.long_product(x, y)
            }
            (Op::Binary(Binary::Mul), &[x, two])
                if scalar.is_float() && function.bits(two).map(|bits| scalar.float(bits)) == Some(2.0) =>
            {
                let x = self.get(x);
                self.vector(size, table::lanewise(&Op::Binary(Binary::Add), ty), &[x.into(), x.into()])
            }
            (Op::Binary(Binary::And), &[x, y] | &[y, x]) if let Some(x) = opposite(x) => {
                let args = [self.get(x).into(), self.operand(y)];
                self.vector(size, Vandnps, &args)
            }
            (&Op::Binary(binary), &[x, y]) => {
                let (x, y) = if binary.commutes() && self.in_memory(y).is_none() { (y, x) } else { (x, y) };
                let args = [self.get(x).into(), self.operand(y)];
                self.vector(size, table::lanewise(op, ty), &args)
            }
            _ => unreachable!("{op} is not legal here"),
        }
    }

    /// A scalar float whose bits combine those of two others. Moving them to general registers and back takes far longer.
    pub fn float_logic(&mut self, ty: Type, bits: Value) -> Option<Reg> {
        let function = self.function;
        let (&Op::Binary(op @ (Binary::And | Binary::Or | Binary::Xor)), &[x, y]) = function.def(bits) else {
            return None;
        };
        let float = |bits: Value| match function.def(bits) {
            (Op::Bitcast, &[float]) if function.ty(float) == ty && ty.scalar.is_float() && !ty.is_vector() => {
                Some(float)
            }
            _ => None,
        };
        let args = [float(x)?, float(y)?].map(|float| self.get(float).into());
        let mnemonic = match op {
            Binary::And => Vandps,
            Binary::Or => Vorps,
            _ => Vxorps,
        };
        Some(self.vector(16, mnemonic, &args))
    }

    /// The scalar form of an instruction takes the rest of its result from an operand of its own.
    fn unary(&mut self, mnemonic: Mnemonic, ty: Type, x: Value, extra: &[Arg]) -> Reg {
        let sources = if ty.is_vector() { vec![self.operand(x)] } else { vec![self.get(x).into(); 2] };
        self.vector(ty.size().max(16), mnemonic, &[&sources, extra].concat())
    }

    fn with_bits(&mut self, mnemonic: Mnemonic, x: Value, bits: u64) -> Reg {
        let (size, x) = (self.function.ty(x).scalar.size(), self.get(x));
        let constant = self.pool_lanes(size, &vec![bits; (x.size / size) as usize]);
        self.compute(x, mnemonic, &[x.into(), Arg::Memory(constant)])
    }

    /// Looks up each half of a byte in a table of 16.
    fn count_bits_of_bytes(&mut self, x: Value) -> Reg {
        let x = self.get(x);
        let [counts, nibble] = [|n: u32| u64::from((n % 16).count_ones()), |_| 15].map(|byte| {
            let constant = self.pool_lanes(1, &Vec::from_iter((0..x.size).map(byte)));
            self.kept(constant)
        });
        let shifted = self.compute(x, Vpsrlw, &[x.into(), Arg::Immediate(4)]);
        let [low, high] = [x, shifted].map(|half| {
            let indices = self.compute(x, Vandps, &[half.into(), nibble.into()]);
            self.compute(x, Vpshufb, &[counts.into(), indices.into()])
        });
        self.compute(x, Vpaddb, &[low.into(), high.into()])
    }

    fn shift(&mut self, op: Binary, ty: Type, x: Value, count: Value) -> Reg {
        let (x, last) = (self.get(x), u64::from(ty.scalar.bits() - 1));
        let (mnemonic, count) = match self.function.def(count) {
            (Op::Const(count), _) => (table::uniform_shift(op, ty.scalar), Arg::Immediate((count & last) as i64)),
            (Op::Splat, &[count]) => {
                let count = self.get(count).sized(4);
                let count = self.update(Kind::Compute(And), count, &[Arg::Immediate(last as i64)]);
                (table::uniform_shift(op, ty.scalar), self.vector(16, Vmovd, &[count.into()]).into())
            }
            _ => (table::lanewise(&Op::Binary(op), ty), self.with_bits(Vandps, count, last).into()),
        };
        self.compute(x, mnemonic, &[x.into(), count])
    }

    /// A product of 64-bit lanes, from the products of their halves.
    fn long_product(&mut self, x: Value, y: Value) -> Reg {
        let is_short = |value| {
            let (op, args) = self.function.def(value);
            matches!(op, Op::Const(..=0xFFFF_FFFF))
                || matches!(op, Op::Widen { .. }) && self.function.ty(args[0]).scalar == Scalar::U32
        };
        let (short, [x, y]) = ([is_short(x), is_short(y)], [x, y].map(|factor| self.get(factor)));
        let mut product = self.compute(x, Vpmuludq, &[x.into(), y.into()]);
        for (long, other) in
            [(x, y), (y, x)].into_iter().zip(short).filter(|(_, is_short)| !is_short).map(|(pair, _)| pair)
        {
            let high = self.compute(x, Vpsrlq, &[long.into(), Arg::Immediate(32)]);
            let cross = self.compute(x, Vpmuludq, &[high.into(), other.into()]);
            let cross = self.compute(x, Vpsllq, &[cross.into(), Arg::Immediate(32)]);
            product = self.compute(x, Vpaddq, &[product.into(), cross.into()]);
        }
        product
    }

    /// The complement of a comparison that takes a predicate, whose bit 2 negates it.
    fn opposite_comparison(&mut self, mask: Value) -> Option<Reg> {
        let (&Op::Compare(op), &[x, y]) = self.function.def(mask) else { return None };
        let takes_predicate = self.platform.has_masks || self.function.ty(x).scalar.is_float();
        let result = takes_predicate.then(|| self.compare_lanes(op, x, y))?;
        if let Some(Arg::Immediate(predicate)) = self.program.insts.last_mut()?.args.last_mut() {
            *predicate ^= 4;
        }
        Some(result)
    }

    /// A comparison, as a mask register with AVX-512 and as a vector without.
    pub fn compare_lanes(&mut self, op: Compare, x: Value, y: Value) -> Reg {
        self.compare_within(None, op, x, y)
    }

    fn compare_within(&mut self, mask: Option<Reg>, op: Compare, x: Value, y: Value) -> Reg {
        let (ty, has_masks) = (self.function.ty(x), self.platform.has_masks);
        let result = if has_masks {
            self.temporary(MASK, (u32::from(ty.lanes) / 8).max(1))
        } else {
            self.temporary(VECTOR, ty.size().max(16))
        };
        if !has_masks && !ty.scalar.is_float() {
            let args = [Arg::Def(result), self.get(y).into(), self.operand(x)];
            self.push(Kind::Compute(table::compare_to_vector(op == Compare::Eq, ty.scalar.size())), &args);
            return result;
        }
        // The predicates for `x op y`, and for `y` first: those of floats must be false for NaN.
        let (forward, backward) = match (op, ty.scalar.is_float()) {
            (Compare::Eq, _) => (0, 0),
            (Compare::Ne, _) => (4, 4),
            (Compare::Le, true) => (0x12, 0x1D),
            (Compare::Le, false) => (2, 5),
            (_, true) => (0x11, 0x1E),
            (_, false) => (1, 6),
        };
        let (x, y, predicate) = if self.in_memory(y).is_none() { (y, x, backward) } else { (x, y, forward) };
        let mnemonic = if ty.scalar.is_float() {
            table::by_float(table::FLOAT_COMPARE, ty)
        } else {
            table::compare_to_mask(ty.scalar)
        };
        let args = [Arg::Def(result), self.get(x).into(), self.operand(y), Arg::Immediate(predicate)];
        self.push_masked(Kind::Compute(mnemonic), &args, mask);
        result
    }

    fn blend(&mut self, ty: Type, condition: Value, x: Value, y: Value) -> Reg {
        let (function, has_masks) = (self.function, self.platform.has_masks);
        let mask = match function.def(condition) {
            (Op::Compare(Compare::Lt), pair) if ty.scalar.is_float() && (pair == [x, y] || pair == [y, x]) => {
                let mnemonic = table::by_float(if pair[0] == x { table::FLOAT_MIN } else { table::FLOAT_MAX }, ty);
                let args = [self.get(x).into(), self.operand(y)];
                return self.vector(ty.size().max(16), mnemonic, &args);
            }
            _ if let Some(updated) = self.masked_update(ty, condition, x, y) => return updated,
            _ if ty.is_vector() => self.get(condition),
            (&Op::Compare(op), &[a, b]) if function.ty(a) == ty => self.compare_lanes(op, a, b),
            _ => {
                let truth = self.get(condition);
                let all = self.update(Kind::Compute(Neg), truth, &[]);
                if has_masks {
                    self.mask_from(1, all)
                } else {
                    let all = self.general(8, Movsxd, &[all.into()]);
                    self.vector(16, Vmovq, &[all.into()])
                }
            }
        };
        let (result, mnemonic) = (self.fresh(ty), table::blend(ty.scalar.size(), has_masks));
        let args =
            [Arg::Def(result), self.get(y).into(), if ty.is_vector() { self.operand(x) } else { self.get(x).into() }];
        match has_masks {
            true => self.push_masked(Kind::Compute(mnemonic), &args, Some(mask)),
            false => self.push(Kind::Compute(mnemonic), &[&args[..], &[mask.into()]].concat()),
        };
        result
    }

    /// Adds to or subtracts from only the chosen lanes of `old`, if that is all that `new` is.
    fn masked_update(&mut self, ty: Type, condition: Value, new: Value, old: Value) -> Option<Reg> {
        let (op, args) = self.function.def(new);
        let change = match (op, args) {
            _ if !self.platform.has_masks || !ty.is_vector() || self.uses[new.index()] > 1 => return None,
            (Op::Binary(Binary::Add | Binary::Sub), &[x, change]) if x == old => change,
            (Op::Binary(Binary::Add), &[change, x]) if x == old => change,
            _ => return None,
        };
        let (mask, old, result) = (self.get(condition), self.get(old), self.fresh(ty));
        let args = [Arg::Update { new: result, old }, old.into(), self.operand(change)];
        self.push_masked(Kind::Compute(table::lanewise(op, ty)), &args, Some(mask));
        Some(result)
    }

    /// An FMA overwrites an operand, so it takes one that is used here for the last time if it can.
    fn fma(&mut self, ty: Type, factors: [Value; 2], addend: Value) -> Reg {
        let function = self.function;
        let unsigned = |value: Value| match function.def(value) {
            (Op::Unary(Unary::Neg), &[x]) => (x, true),
            _ => (value, false),
        };
        let [(a, minus_a), (b, minus_b), (c, minus_c)] = [factors[0], factors[1], addend].map(unsigned);
        // How well an operand takes being overwritten: a register that is done with, then one loaded for the purpose.
        let mut rank = |value: Value, is_negated: bool| match self.in_memory(value) {
            Some(_) => 1,
            None if self.remaining.get(&value) == Some(&u32::from(!is_negated)) => 2,
            None => 0,
        };
        let (rank_a, rank_b, rank_c) = (rank(a, minus_a), rank(b, minus_b), rank(c, minus_c));
        let ((a, rank_a), (b, rank_b)) =
            if rank_a >= rank_b { ((a, rank_a), (b, rank_b)) } else { ((b, rank_b), (a, rank_a)) };
        let (form, [old, middle, last]) = match (rank_a, rank_b, rank_c) {
            (1, 0, 2) | (1, 0, 1) => (FmaForm::Addend, [c, b, a]),
            (_, _, 2) | (0, _, 1) => (FmaForm::Addend, [c, a, b]),
            (_, 1, 0) => (FmaForm::Factors, [a, c, b]),
            _ => (FmaForm::FactorAndAddend, [a, b, c]),
        };
        let (old, args) = (self.get(old), [self.get(middle).into(), self.operand(last)]);
        self.update(Kind::Compute(table::fma(form, minus_a != minus_b, minus_c, ty)), old, &args)
    }

    pub fn mask_operation(&mut self, ty: Type, op: &Op, args: &[Value]) -> Reg {
        let (like, bytes) = (self.fresh(ty), u32::from(ty.lanes) / 8);
        let instructions = table::mask_instructions(bytes);
        match (op, args) {
            (&Op::Const(bit), _) => return self.constant_mask(ty, bit * u64::MAX),
            (&Op::Compare(op), &[x, y]) => return self.compare_lanes(op, x, y),
            (Op::Unary(Unary::Not), &[mask]) if let Some(opposite) = self.opposite_comparison(mask) => return opposite,
            (Op::Binary(Binary::And), &[mask, other] | &[other, mask])
                if let (&Op::Compare(op), &[x, y]) = self.function.def(other)
                    && self.uses[other.index()] == 1 =>
            {
                let mask = self.get(mask);
                return self.compare_within(Some(mask), op, x, y);
            }
            _ => {}
        }
        let (x, y) = (self.get(args[0]), self.get(args[args.len() - 1]));
        match op {
            Op::Splat => {
                let truth = self.general(4, Mov, &[x.into()]).sized(8);
                let all = self.update(Kind::Compute(Neg), truth, &[]);
                self.mask_from(bytes, all)
            }
            Op::Unary(_) => self.compute(like, instructions.not, &[x.into()]),
            Op::Binary(Binary::And) => self.compute(like, instructions.and, &[x.into(), y.into()]),
            Op::Binary(Binary::Or) => self.compute(like, instructions.or, &[x.into(), y.into()]),
            Op::Binary(_) => self.compute(like, instructions.xor, &[x.into(), y.into()]),
            Op::Widen { high: false } => x.sized(bytes),
            Op::Widen { high: true } => self.compute(
                like,
                table::mask_instructions(x.size).shift_right,
                &[x.into(), Arg::Immediate(ty.lanes.into())],
            ),
            _ => self.compute(like, instructions.join, &[y.into(), x.into()]),
        }
    }

    pub fn constant_mask(&mut self, ty: Type, bits: u64) -> Reg {
        let bits = self.constant(8, bits as i64);
        self.mask_from(u32::from(ty.lanes) / 8, bits)
    }

    fn mask_from(&mut self, bytes: u32, bits: Reg) -> Reg {
        let like = self.temporary(MASK, bytes);
        self.compute(like, table::mask_instructions(bytes).transfer, &[bits.sized(bytes.max(4)).into()])
    }
}
