//! Pure operations on 128-bit vectors.

use std::array;

use wasm_encoder::Instruction::{self, *};

use super::{Translator, by_type};
use crate::ir::{ANY_LANE, Binary, Compare, Op, Scalar, Type, Unary, Value};

/// The instruction for integer lanes of 1, 2, 4 or 8 bytes. A shorter list lacks the last of these.
fn by_size<const N: usize>(scalar: Scalar, choices: [Instruction<'static>; N]) -> Instruction<'static> {
    choices[scalar.size().ilog2() as usize].clone()
}

/// The instruction for any lanes, from those for the four sizes of integer and the two of float.
fn by_lane(scalar: Scalar, [integers @ .., single, double]: [Instruction<'static>; 6]) -> Instruction<'static> {
    if scalar.is_float() { by_type(scalar, [single, double]) } else { by_size(scalar, integers) }
}

fn splat(scalar: Scalar) -> Instruction<'static> {
    by_lane(scalar, [I8x16Splat, I16x8Splat, I32x4Splat, I64x2Splat, F32x4Splat, F64x2Splat])
}

/// Picks lanes of any one size from two vectors.
fn shuffle(lanes: &[u16]) -> Instruction<'static> {
    let size = 16 / lanes.len();
    let lane = |n: usize| if lanes[n] == ANY_LANE { n } else { lanes[n].into() };
    I8x16Shuffle(array::from_fn(|byte| (lane(byte / size) * size + byte % size) as u8))
}

impl Translator<'_> {
    pub(super) fn vector_operation(&mut self, ty: Type, op: &Op, args: &[Value]) {
        let (from, to) = (self.function.ty(args[0]).scalar, ty.scalar);
        let instruction = match (op, args) {
            (&Op::Unary(op), _) => unary(op, to),
            (&Op::Binary(op @ (Binary::Shl | Binary::Shr)), &[x, count]) => return self.shift(op, to, x, count),
            (Op::Binary(Binary::Mul), &[x, y])
                if let Some(factor) =
                    self.function.bits(y).filter(|bits| to.is_integer() && bits.is_power_of_two()) =>
            {
                return self.apply(&[x], [I32Const(factor.ilog2() as i32), binary(Binary::Shl, to)]);
            }
            (&Op::Binary(op), _) => binary(op, to),
            (&Op::Compare(op), _) => compare(op, from),
            (Op::Select, &[mask, x, y]) => return self.select(to, mask, x, y),
            (Op::Fma, _) => by_type(to, [F32x4RelaxedMadd, F64x2RelaxedMadd]),
            (Op::Convert, _) if to == Scalar::F32 => F32x4ConvertI32x4S,
            (Op::Convert, _) => I32x4TruncSatF32x4S,
            (Op::Splat, _) => splat(to),
            (Op::Build, _) => return self.build(to, args),
            (&Op::Extract(lane), _) => extract(to, lane as u8),
            (Op::Shuffle(lanes), _) => return self.apply(&[args[0], args[args.len() - 1]], [shuffle(lanes)]),
            (Op::Any, _) => V128AnyTrue,
            (Op::Bits, _) => {
                let bits = by_size(from, [I8x16Bitmask, I16x8Bitmask, I32x4Bitmask, I64x2Bitmask]);
                return self.apply(args, [bits, I64ExtendI32U]);
            }
            (Op::Widen { high: true }, &[x]) if from.is_float() => {
                return self.apply(&[x, x], [shuffle(&[1, 1]), F64x2PromoteLowF32x4]);
            }
            (&Op::Widen { high }, _) => widen(from, high),
            (&Op::Narrow { mask }, _) => return self.narrow(from, mask, args),
            _ => unreachable!("{op} is not legal for WebAssembly"),
        };
        self.apply(args, [instruction]);
    }

    fn shift(&mut self, op: Binary, scalar: Scalar, x: Value, count: Value) {
        match self.function.def(count) {
            (&Op::Const(count), _) => self.apply(&[x], [I32Const(count as i32 & 63)]),
            (Op::Splat, &[count]) => self.apply(&[x, count], (scalar.size() == 8).then_some(I32WrapI64)),
            _ => unreachable!("a shift by a count for each lane is expanded"),
        }
        self.emit([binary(op, scalar)]);
    }

    fn select(&mut self, scalar: Scalar, mask: Value, x: Value, y: Value) {
        let (operands, instruction) = match self.function.def(mask) {
            (Op::Compare(Compare::Lt), order) if scalar.is_float() && order == [x, y] => {
                (&[y, x][..], by_type(scalar, [F32x4PMin, F64x2PMin]))
            }
            (Op::Compare(Compare::Lt), order) if scalar.is_float() && order == [y, x] => {
                (&[y, x][..], by_type(scalar, [F32x4PMax, F64x2PMax]))
            }
            // Every engine agrees on this when the mask's lanes are 0 or -1.
            _ if self.module.target.has_fma() => {
                let choices =
                    [I8x16RelaxedLaneselect, I16x8RelaxedLaneselect, I32x4RelaxedLaneselect, I64x2RelaxedLaneselect];
                (&[x, y, mask][..], by_size(scalar, choices))
            }
            _ => (&[x, y, mask][..], V128Bitselect),
        };
        self.apply(operands, [instruction]);
    }

    fn build(&mut self, scalar: Scalar, lanes: &[Value]) {
        if let Some(constants) = lanes.iter().map(|&lane| self.function.bits(lane)).collect::<Option<Vec<u64>>>() {
            return self.vector_constant(scalar, &constants);
        }
        self.apply(&lanes[..1], [splat(scalar)]);
        for (&lane, n) in lanes[1..].iter().zip(1..) {
            let choices = [
                I8x16ReplaceLane,
                I16x8ReplaceLane,
                I32x4ReplaceLane,
                I64x2ReplaceLane,
                F32x4ReplaceLane,
                F64x2ReplaceLane,
            ];
            self.apply(&[lane], [by_lane(scalar, choices.map(|replace| replace(n)))]);
        }
    }

    fn narrow(&mut self, from: Scalar, is_mask: bool, halves: &[Value]) {
        let last = match from.size() {
            8 if from.is_float() => shuffle(&[0, 2]),
            8 => shuffle(&[0, 2, 4, 6]),
            4 if is_mask => I16x8NarrowI32x4S,
            4 => I16x8NarrowI32x4U,
            _ if is_mask => I8x16NarrowI16x8S,
            _ => I8x16NarrowI16x8U,
        };
        for &half in halves {
            self.apply(&[half], from.is_float().then_some(F32x4DemoteF64x2Zero));
            // The narrowing instructions saturate, so each lane is first made to fit.
            if from.size() < 8 && !is_mask {
                self.vector_constant(from, &[from.ones() >> (from.bits() / 2); 8]);
                self.emit([V128And]);
            }
        }
        self.emit([last]);
    }
}

fn unary(op: Unary, scalar: Scalar) -> Instruction<'static> {
    match op {
        Unary::Not => V128Not,
        Unary::Neg => by_lane(scalar, [I8x16Neg, I16x8Neg, I32x4Neg, I64x2Neg, F32x4Neg, F64x2Neg]),
        Unary::Abs => by_lane(scalar, [I8x16Abs, I16x8Abs, I32x4Abs, I64x2Abs, F32x4Abs, F64x2Abs]),
        Unary::Sqrt => by_type(scalar, [F32x4Sqrt, F64x2Sqrt]),
        Unary::Floor => by_type(scalar, [F32x4Floor, F64x2Floor]),
        Unary::Ceil => by_type(scalar, [F32x4Ceil, F64x2Ceil]),
        Unary::Trunc => by_type(scalar, [F32x4Trunc, F64x2Trunc]),
        Unary::Round => by_type(scalar, [F32x4Nearest, F64x2Nearest]),
        Unary::Popcount | Unary::FromHalf | Unary::ToHalf => unreachable!("{op:?} is expanded"),
    }
}

fn binary(op: Binary, scalar: Scalar) -> Instruction<'static> {
    match (op, scalar.is_signed()) {
        (Binary::Add, _) => by_lane(scalar, [I8x16Add, I16x8Add, I32x4Add, I64x2Add, F32x4Add, F64x2Add]),
        (Binary::Sub, _) => by_lane(scalar, [I8x16Sub, I16x8Sub, I32x4Sub, I64x2Sub, F32x4Sub, F64x2Sub]),
        (Binary::Mul, _) if scalar.size() == 2 => I16x8Mul,
        (Binary::Mul, _) if scalar.size() > 2 => by_type(scalar, [I32x4Mul, I64x2Mul, F32x4Mul, F64x2Mul]),
        (Binary::Div, _) if scalar.is_float() => by_type(scalar, [F32x4Div, F64x2Div]),
        (Binary::And, _) => V128And,
        (Binary::Or, _) => V128Or,
        (Binary::Xor, _) => V128Xor,
        (Binary::Shl, _) => by_size(scalar, [I8x16Shl, I16x8Shl, I32x4Shl, I64x2Shl]),
        (Binary::Shr, true) => by_size(scalar, [I8x16ShrS, I16x8ShrS, I32x4ShrS, I64x2ShrS]),
        (Binary::Shr, false) => by_size(scalar, [I8x16ShrU, I16x8ShrU, I32x4ShrU, I64x2ShrU]),
        (Binary::Min, _) if scalar.is_float() => by_type(scalar, [F32x4Min, F64x2Min]),
        (Binary::Max, _) if scalar.is_float() => by_type(scalar, [F32x4Max, F64x2Max]),
        (Binary::Min, true) => by_size(scalar, [I8x16MinS, I16x8MinS, I32x4MinS]),
        (Binary::Min, false) => by_size(scalar, [I8x16MinU, I16x8MinU, I32x4MinU]),
        (Binary::Max, true) => by_size(scalar, [I8x16MaxS, I16x8MaxS, I32x4MaxS]),
        (Binary::Max, false) => by_size(scalar, [I8x16MaxU, I16x8MaxU, I32x4MaxU]),
        _ => unreachable!("{op:?} of {scalar:?} is expanded"),
    }
}

fn compare(op: Compare, scalar: Scalar) -> Instruction<'static> {
    match (op, scalar.is_signed() || scalar.is_float()) {
        (Compare::Eq, _) => by_lane(scalar, [I8x16Eq, I16x8Eq, I32x4Eq, I64x2Eq, F32x4Eq, F64x2Eq]),
        (Compare::Ne, _) => by_lane(scalar, [I8x16Ne, I16x8Ne, I32x4Ne, I64x2Ne, F32x4Ne, F64x2Ne]),
        (Compare::Lt, true) => by_lane(scalar, [I8x16LtS, I16x8LtS, I32x4LtS, I64x2LtS, F32x4Lt, F64x2Lt]),
        (Compare::Le, true) => by_lane(scalar, [I8x16LeS, I16x8LeS, I32x4LeS, I64x2LeS, F32x4Le, F64x2Le]),
        (Compare::Lt, false) => by_size(scalar, [I8x16LtU, I16x8LtU, I32x4LtU]),
        (Compare::Le, false) => by_size(scalar, [I8x16LeU, I16x8LeU, I32x4LeU]),
        (Compare::Within, _) => unreachable!("{op:?} is expanded"),
    }
}

fn extract(scalar: Scalar, lane: u8) -> Instruction<'static> {
    match scalar {
        Scalar::I8 => I8x16ExtractLaneS(lane),
        Scalar::U8 => I8x16ExtractLaneU(lane),
        Scalar::I16 => I16x8ExtractLaneS(lane),
        Scalar::U16 => I16x8ExtractLaneU(lane),
        _ => {
            let choices = [I32x4ExtractLane, I64x2ExtractLane, F32x4ExtractLane, F64x2ExtractLane];
            by_type(scalar, choices.map(|extract| extract(lane)))
        }
    }
}

fn widen(from: Scalar, high: bool) -> Instruction<'static> {
    match (from.is_signed(), high) {
        _ if from.is_float() => F64x2PromoteLowF32x4,
        (true, false) => by_size(from, [I16x8ExtendLowI8x16S, I32x4ExtendLowI16x8S, I64x2ExtendLowI32x4S]),
        (true, true) => by_size(from, [I16x8ExtendHighI8x16S, I32x4ExtendHighI16x8S, I64x2ExtendHighI32x4S]),
        (false, false) => by_size(from, [I16x8ExtendLowI8x16U, I32x4ExtendLowI16x8U, I64x2ExtendLowI32x4U]),
        (false, true) => by_size(from, [I16x8ExtendHighI8x16U, I32x4ExtendHighI16x8U, I64x2ExtendHighI32x4U]),
    }
}
