//! Pure operations on scalars.

use wasm_encoder::Instruction::*;
use wasm_encoder::{Ieee32, Ieee64};

use super::{Translator, by_type};
use crate::ir::{Binary, Compare, Op, Scalar, Unary, Value};

impl Translator<'_> {
    pub(super) fn scalar_constant(&mut self, scalar: Scalar, bits: u64) {
        let (narrow, wide) = (scalar.integer(bits) as i32, bits as i64);
        let (single, double) = (Ieee32::new(bits as u32), Ieee64::new(bits));
        self.emit([by_type(scalar, [I32Const(narrow), I64Const(wide), F32Const(single), F64Const(double)])]);
    }

    pub(super) fn scalar_operation(&mut self, scalar: Scalar, op: &Op, args: &[Value]) {
        let from = self.function.ty(args[0]).scalar;
        match (op, args) {
            (&Op::Unary(op), &[x]) => self.scalar_unary(op, scalar, x),
            (&Op::Binary(op), &[x, y]) => self.scalar_binary(op, scalar, x, y),
            (&Op::Compare(op), _) => {
                let choices = match (op, from.is_signed()) {
                    (Compare::Eq, _) => [I32Eq, I64Eq, F32Eq, F64Eq],
                    (Compare::Ne, _) => [I32Ne, I64Ne, F32Ne, F64Ne],
                    (Compare::Lt, true) => [I32LtS, I64LtS, F32Lt, F64Lt],
                    (Compare::Lt, false) => [I32LtU, I64LtU, F32Lt, F64Lt],
                    (Compare::Le, true) => [I32LeS, I64LeS, F32Le, F64Le],
                    (Compare::Le, false) => [I32LeU, I64LeU, F32Le, F64Le],
                    (Compare::Within, _) => unreachable!("{op:?} is expanded"),
                };
                self.apply(args, [by_type(from, choices)]);
            }
            (Op::Select, &[condition, x, y]) => self.apply(&[x, y, condition], [Select]),
            // Only vectors have a multiply-add.
            (Op::Fma, _) if self.module.target.has_fma() => {
                args.iter().for_each(|&arg| self.apply(&[arg], [by_type(scalar, [F32x4Splat, F64x2Splat])]));
                self.emit([by_type(scalar, [F32x4RelaxedMadd, F64x2RelaxedMadd])]);
                self.emit([by_type(scalar, [F32x4ExtractLane(0), F64x2ExtractLane(0)])]);
            }
            (Op::Fma, _) => {
                let exact = self.module.exact_fma();
                args.iter().for_each(|&arg| self.apply(&[arg], [I64ReinterpretF64]));
                self.emit([Call(exact), F64ReinterpretI64]);
            }
            (Op::Convert, &[x]) => self.convert(x, from, scalar),
            (Op::Bitcast, &[x]) if from.is_float() == scalar.is_float() => self.convert(x, from, scalar),
            (Op::Bitcast, _) => {
                let choices = [I32ReinterpretF32, I64ReinterpretF64, F32ReinterpretI32, F64ReinterpretI64];
                self.apply(args, [by_type(scalar, choices)]);
            }
            _ => unreachable!("{op} is not legal for WebAssembly"),
        }
    }

    /// Wraps the `i32` on the stack, if it stands for a narrower integer.
    fn wrap(&mut self, scalar: Scalar) {
        match scalar {
            Scalar::I8 => self.emit([I32Extend8S]),
            Scalar::I16 => self.emit([I32Extend16S]),
            Scalar::U8 | Scalar::U16 => self.emit([I32Const(scalar.ones() as i32), I32And]),
            _ => {}
        }
    }

    fn scalar_unary(&mut self, op: Unary, scalar: Scalar, x: Value) {
        let choices = match op {
            Unary::Not if scalar == Scalar::Bool => return self.apply(&[x], [I32Eqz]),
            Unary::Not => {
                self.scalar_constant(scalar, scalar.ones());
                return self.apply(&[x], [by_type(scalar, [I32Xor, I64Xor])]);
            }
            Unary::Neg if scalar.is_integer() => {
                self.scalar_constant(scalar, 0);
                self.apply(&[x], [by_type(scalar, [I32Sub, I64Sub])]);
                return self.wrap(scalar);
            }
            Unary::Popcount => {
                self.get(x);
                self.wrap(scalar.unsigned());
                return self.emit([by_type(scalar, [I32Popcnt, I64Popcnt])]);
            }
            Unary::Neg => [F32Neg, F64Neg],
            Unary::Abs if scalar.is_float() => [F32Abs, F64Abs],
            Unary::Sqrt => [F32Sqrt, F64Sqrt],
            Unary::Floor => [F32Floor, F64Floor],
            Unary::Ceil => [F32Ceil, F64Ceil],
            Unary::Trunc => [F32Trunc, F64Trunc],
            Unary::Round => [F32Nearest, F64Nearest],
            Unary::Abs | Unary::FromHalf | Unary::ToHalf => unreachable!("{op:?} is expanded"),
        };
        self.apply(&[x], [by_type(scalar, choices)]);
    }

    fn scalar_binary(&mut self, op: Binary, scalar: Scalar, x: Value, y: Value) {
        self.get_all(&[x, y]);
        if matches!(op, Binary::Shl | Binary::Shr) && scalar.bits() < 32 {
            self.emit([I32Const(scalar.bits() as i32 - 1), I32And]);
        }
        self.emit([match op {
            Binary::Add => by_type(scalar, [I32Add, I64Add, F32Add, F64Add]),
            Binary::Sub => by_type(scalar, [I32Sub, I64Sub, F32Sub, F64Sub]),
            Binary::Mul => by_type(scalar, [I32Mul, I64Mul, F32Mul, F64Mul]),
            Binary::Div if scalar.is_float() => by_type(scalar, [F32Div, F64Div]),
            Binary::Min if scalar.is_float() => by_type(scalar, [F32Min, F64Min]),
            Binary::Max if scalar.is_float() => by_type(scalar, [F32Max, F64Max]),
            Binary::Quotient => by_type(scalar, [I32DivU, I64DivU]),
            Binary::And => by_type(scalar, [I32And, I64And]),
            Binary::Or => by_type(scalar, [I32Or, I64Or]),
            Binary::Xor => by_type(scalar, [I32Xor, I64Xor]),
            Binary::Shl => by_type(scalar, [I32Shl, I64Shl]),
            Binary::Shr if scalar.is_signed() => by_type(scalar, [I32ShrS, I64ShrS]),
            Binary::Shr => by_type(scalar, [I32ShrU, I64ShrU]),
            Binary::Div | Binary::Mod | Binary::Min | Binary::Max | Binary::MulHigh => {
                unreachable!("{op:?} of integers is expanded")
            }
        }]);
        if matches!(op, Binary::Add | Binary::Sub | Binary::Mul | Binary::Shl) {
            self.wrap(scalar);
        }
    }

    fn convert(&mut self, x: Value, from: Scalar, to: Scalar) {
        self.get(x);
        let to_type = |choices| by_type::<2>(to, choices);
        let instruction = match (from, to.is_float()) {
            (Scalar::F32, true) => F64PromoteF32,
            (Scalar::F64, true) => F32DemoteF64,
            (Scalar::F32, false) if to.is_signed() => to_type([I32TruncSatF32S, I64TruncSatF32S]),
            (Scalar::F32, false) => to_type([I32TruncSatF32U, I64TruncSatF32U]),
            (Scalar::F64, false) if to.is_signed() => to_type([I32TruncSatF64S, I64TruncSatF64S]),
            (Scalar::F64, false) => to_type([I32TruncSatF64U, I64TruncSatF64U]),
            (Scalar::I64, true) => to_type([F32ConvertI64S, F64ConvertI64S]),
            (Scalar::U64, true) => to_type([F32ConvertI64U, F64ConvertI64U]),
            (Scalar::U32, true) => to_type([F32ConvertI32U, F64ConvertI32U]),
            (_, true) => to_type([F32ConvertI32S, F64ConvertI32S]),
            _ if (from.size() == 8) == (to.size() == 8) => return self.wrap(to),
            _ if from.size() == 8 => I32WrapI64,
            _ if from.is_signed() => I64ExtendI32S,
            _ => I64ExtendI32U,
        };
        self.emit([instruction]);
        self.wrap(to);
    }
}
