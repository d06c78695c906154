//! Pure operations in Cranelift's instructions. A bool is an `i8` of 0 or 1.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self as clif, InstBuilder, types};

use super::{Symbol, Translator, clif_type, signature};
use crate::ir::*;

impl Translator<'_> {
    pub(super) fn operation(&mut self, value: Value) -> clif::Value {
        let function = self.function;
        let (ty, (op, args)) = (function.ty(value), function.def(value));
        match (op, args) {
            (&Op::Const(bits), _) => self.constant(ty, bits),
            (&Op::Parameter(n), _) => self.parameters[usize::from(n)],
            (Op::Stack { .. } | Op::Table(_) | Op::Task(_), _) => self.address_of(op),
            (&Op::Unary(op), &[x]) => self.unary(op, ty, x),
            (&Op::Binary(op), &[x, y]) => self.binary(op, ty, x, y),
            (&Op::Compare(op), &[x, y]) => self.compare(op, x, y),
            (Op::Select, &[condition, x, y]) => self.select(condition, x, y),
            (Op::Fma, &[x, y, z]) => {
                let (x, y, z) = (self.get(x), self.get(y), self.get(z));
                self.b.ins().fma(x, y, z)
            }
            (Op::Convert, &[x]) => self.convert(x, ty),
            (Op::Bitcast, &[x]) => {
                let x = self.get(x);
                self.cast(x, clif_type(ty))
            }
            _ => self.vector_operation(ty, op, args),
        }
    }

    fn constant(&mut self, ty: Type, bits: u64) -> clif::Value {
        match ty.scalar {
            _ if ty.is_vector() => self.constant_lanes(ty, &vec![bits; ty.lanes.into()]),
            Scalar::F32 => self.b.ins().f32const(clif::immediates::Ieee32::with_bits(bits as u32)),
            Scalar::F64 => self.b.ins().f64const(clif::immediates::Ieee64::with_bits(bits)),
            _ => self.b.ins().iconst(clif_type(ty), bits as i64),
        }
    }

    fn address_of(&mut self, op: &Op) -> clif::Value {
        match op {
            &Op::Stack { id, bytes } => {
                let slot = clif::StackSlotData::new(clif::StackSlotKind::ExplicitSlot, bytes, 4);
                let slot = *self.slots.entry(id).or_insert_with(|| self.b.create_sized_stack_slot(slot));
                self.b.ins().stack_addr(types::I64, slot, 0)
            }
            Op::Table(bytes) => {
                let (name, colocated) = (self.name(Symbol::Table(bytes.clone())), self.isa.flags().is_pic());
                let table = self.b.create_global_value(clif::GlobalValueData::Symbol {
                    name,
                    offset: 0.into(),
                    colocated,
                    tls: false,
                });
                self.b.ins().symbol_value(types::I64, table)
            }
            &Op::Task(n) => {
                let task = self.import(Symbol::Task(n), signature(self.isa.default_call_conv(), 4, types::I32));
                self.b.ins().func_addr(types::I64, task)
            }
            _ => unreachable!("{op} is not an address"),
        }
    }

    pub(super) fn cast(&mut self, value: clif::Value, ty: clif::Type) -> clif::Value {
        if self.b.func.dfg.value_type(value) == ty {
            return value;
        }
        self.b.ins().bitcast(ty, clif::MemFlagsData::new().with_endianness(clif::Endianness::Little), value)
    }

    fn unary(&mut self, op: Unary, ty: Type, x: Value) -> clif::Value {
        let x = self.get(x);
        let ins = self.b.ins();
        match (op, ty.scalar.is_float()) {
            (Unary::Not, _) if ty.scalar == Scalar::Bool => ins.bxor_imm_u(x, 1),
            (Unary::Not, _) => ins.bnot(x),
            (Unary::Neg, true) => ins.fneg(x),
            (Unary::Neg, false) => ins.ineg(x),
            (Unary::Abs, true) => ins.fabs(x),
            (Unary::Abs, false) => ins.iabs(x),
            (Unary::Sqrt, _) => ins.sqrt(x),
            (Unary::Floor, _) => ins.floor(x),
            (Unary::Ceil, _) => ins.ceil(x),
            (Unary::Trunc, _) => ins.trunc(x),
            (Unary::Round, _) => ins.nearest(x),
            (Unary::Popcount, _) => ins.popcnt(x),
            (Unary::FromHalf | Unary::ToHalf, _) => unreachable!("{op:?} is expanded"),
        }
    }

    fn binary(&mut self, op: Binary, ty: Type, x: Value, y: Value) -> clif::Value {
        let (is_float, is_signed) = (ty.scalar.is_float(), ty.scalar.is_signed());
        let x = self.get(x);
        let y = match (op, self.function.def(y)) {
            (Binary::Shl | Binary::Shr, (&Op::Const(count), _)) => self.b.ins().iconst(types::I32, count as i64 & 63),
            (Binary::Shl | Binary::Shr, (Op::Splat, &[count])) => self.get(count),
            (Binary::Mul, (&Op::Const(factor), _)) if !is_float && factor.is_power_of_two() => {
                return self.b.ins().ishl_imm_u(x, i64::from(factor.ilog2()));
            }
            _ => self.get(y),
        };
        let ins = self.b.ins();
        match op {
            Binary::Add if is_float => ins.fadd(x, y),
            Binary::Sub if is_float => ins.fsub(x, y),
            Binary::Mul if is_float => ins.fmul(x, y),
            Binary::Div if is_float => ins.fdiv(x, y),
            Binary::Min if is_float => ins.fmin(x, y),
            Binary::Max if is_float => ins.fmax(x, y),
            Binary::Add => ins.iadd(x, y),
            Binary::Sub => ins.isub(x, y),
            Binary::Mul => ins.imul(x, y),
            Binary::Quotient => ins.udiv(x, y),
            Binary::MulHigh => ins.umulhi(x, y),
            Binary::And => ins.band(x, y),
            Binary::Or => ins.bor(x, y),
            Binary::Xor => ins.bxor(x, y),
            Binary::Shl => ins.ishl(x, y),
            Binary::Shr if is_signed => ins.sshr(x, y),
            Binary::Shr => ins.ushr(x, y),
            Binary::Min if is_signed => ins.smin(x, y),
            Binary::Min => ins.umin(x, y),
            Binary::Max if is_signed => ins.smax(x, y),
            Binary::Max => ins.umax(x, y),
            Binary::Div | Binary::Mod => unreachable!("{op:?} of integers is expanded"),
        }
    }

    fn compare(&mut self, op: Compare, x: Value, y: Value) -> clif::Value {
        let scalar = self.function.ty(x).scalar;
        let (float, integer) = match op {
            Compare::Eq => (FloatCC::Equal, IntCC::Equal),
            Compare::Ne => (FloatCC::NotEqual, IntCC::NotEqual),
            Compare::Lt => (FloatCC::LessThan, IntCC::SignedLessThan),
            Compare::Le => (FloatCC::LessThanOrEqual, IntCC::SignedLessThanOrEqual),
            Compare::Within => unreachable!("{op:?} is expanded"),
        };
        let (x, y) = (self.get(x), self.get(y));
        match scalar.is_float() {
            true => self.b.ins().fcmp(float, x, y),
            false => self.b.ins().icmp(if scalar.is_signed() { integer } else { integer.unsigned() }, x, y),
        }
    }

    fn select(&mut self, condition: Value, x: Value, y: Value) -> clif::Value {
        let ty = self.function.ty(x);
        // Cranelift picks a minimum, a maximum or a blend only for a mask straight from a comparison.
        let is_comparison = matches!(self.function.def(condition).0, Op::Compare(_));
        let (condition, x, y) = (self.get(condition), self.get(x), self.get(y));
        if !ty.is_vector() {
            return self.b.ins().select(condition, x, y);
        }
        let mask = self.cast(condition, clif_type(ty));
        if is_comparison || !self.has("has_sse41") {
            return self.b.ins().bitselect(mask, x, y);
        }
        let [mask, x, y] = [mask, x, y].map(|value| self.cast(value, types::I8X16));
        let blended = self.b.ins().blendv(mask, x, y);
        self.cast(blended, clif_type(ty))
    }

    fn convert(&mut self, x: Value, ty: Type) -> clif::Value {
        let (from, to, result) = (self.function.ty(x).scalar, ty.scalar, clif_type(ty));
        let x = self.get(x);
        let ins = self.b.ins();
        match (from.is_float(), to.is_float()) {
            (true, true) if to == Scalar::F64 => ins.fpromote(result, x),
            (true, true) => ins.fdemote(result, x),
            (true, false) if to.is_signed() => ins.fcvt_to_sint_sat(result, x),
            (true, false) => ins.fcvt_to_uint_sat(result, x),
            (false, true) if from.is_signed() => ins.fcvt_from_sint(result, x),
            (false, true) => ins.fcvt_from_uint(result, x),
            _ if to.size() == from.size() => x,
            _ if to.size() < from.size() => ins.ireduce(result, x),
            _ if from.is_signed() => ins.sextend(result, x),
            _ => ins.uextend(result, x),
        }
    }
}
