//! Operations that move data between the lanes of 128-bit registers.

use cranelift_codegen::ir::{self as clif, InstBuilder, types};

use super::{Translator, clif_type, scalar_type};
use crate::ir::*;

/// The register whose lanes are of a type.
pub(super) fn register_of(lane: clif::Type) -> clif::Type {
    lane.by(16 / lane.bytes()).expect("a register holds whole lanes")
}

impl Translator<'_> {
    pub(super) fn vector_operation(&mut self, ty: Type, op: &Op, args: &[Value]) -> clif::Value {
        if *op == Op::Build {
            return self.build(ty, args);
        }
        let (from, x, y) = (self.function.ty(args[0]).scalar, self.get(args[0]), self.get(args[args.len() - 1]));
        match *op {
            Op::Splat => self.b.ins().splat(clif_type(ty), x),
            Op::Extract(lane) => self.b.ins().extractlane(x, lane as u8),
            Op::Shuffle(ref lanes) => self.shuffle(x, y, lanes),
            Op::Any => self.b.ins().vany_true(x),
            Op::Bits => {
                let bits = self.b.ins().vhigh_bits(types::I32, x);
                self.b.ins().uextend(types::I64, bits)
            }
            Op::Widen { high } if from.is_float() => {
                let half = if high { self.shuffle(x, x, &[2, 3, 2, 3]) } else { x };
                self.b.ins().fvpromote_low(half)
            }
            Op::Widen { high } => match (from.is_signed(), high) {
                (true, true) => self.b.ins().swiden_high(x),
                (true, false) => self.b.ins().swiden_low(x),
                (false, true) => self.b.ins().uwiden_high(x),
                (false, false) => self.b.ins().uwiden_low(x),
            },
            Op::Narrow { .. } if from.is_float() => {
                let [x, y] = [x, y].map(|half| self.b.ins().fvdemote(half));
                self.shuffle(x, y, &[0, 1, 4, 5])
            }
            Op::Narrow { .. } if from.size() == 8 => {
                let [x, y] = [x, y].map(|half| self.cast(half, types::I32X4));
                self.shuffle(x, y, &[0, 2, 4, 6])
            }
            Op::Narrow { mask: true } => self.b.ins().snarrow(x, y),
            // The narrowing instructions saturate, so each lane is first made to fit.
            Op::Narrow { .. } if from.size() == 2 => {
                let low_bytes = self.constant_lanes(Scalar::U16.by(8), &[0xFF; 8]);
                let [x, y] = [x, y].map(|half| self.b.ins().band(half, low_bytes));
                self.b.ins().unarrow(x, y)
            }
            Op::Narrow { .. } => {
                let [x, y] = [x, y].map(|half| {
                    let raised = self.b.ins().ishl_imm_u(half, 16);
                    self.b.ins().sshr_imm_u(raised, 16)
                });
                self.b.ins().snarrow(x, y)
            }
            _ => unreachable!("{op} is not legal for Cranelift"),
        }
    }

    pub(super) fn constant_lanes(&mut self, ty: Type, lanes: &[u64]) -> clif::Value {
        let mut bytes: Vec<u8> =
            lanes.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(ty.scalar.size() as usize)).collect();
        bytes.resize(16, 0);
        let constant = self.b.func.dfg.constants.insert(bytes.into());
        self.b.ins().vconst(clif_type(ty), constant)
    }

    /// A register with a scalar in its first lane.
    pub(super) fn first_lane(&mut self, scalar: clif::Value, lane: clif::Type) -> clif::Value {
        let wide = if lane.bytes() < 4 { self.b.ins().uextend(types::I32, scalar) } else { scalar };
        let vector = self.b.ins().scalar_to_vector(register_of(if lane.bytes() < 4 { types::I32 } else { lane }), wide);
        self.cast(vector, register_of(lane))
    }

    fn build(&mut self, ty: Type, lanes: &[Value]) -> clif::Value {
        if let Some(constants) = lanes.iter().map(|&lane| self.function.bits(lane)).collect::<Option<Vec<u64>>>() {
            return self.constant_lanes(ty, &constants);
        }
        let first = self.get(lanes[0]);
        let first = self.first_lane(first, scalar_type(ty.scalar));
        lanes[1..].iter().zip(1u8..).fold(first, |vector, (&lane, n)| {
            let lane = self.get(lane);
            self.b.ins().insertlane(vector, lane, n)
        })
    }

    /// Lanes of 32 or 64 bits are shuffled in steps that SSE2 has, which Cranelift recognises.
    fn shuffle(&mut self, x: clif::Value, y: clif::Value, lanes: &[u16]) -> clif::Value {
        let ty = self.b.func.dfg.value_type(x);
        let [x, y] = [x, y].map(|source| self.cast(source, types::I8X16));
        let defined = |n: usize| {
            Some(lanes[n])
                .filter(|&lane| lane != ANY_LANE)
                .or(lanes.get(n ^ 1).copied().filter(|&lane| lane != ANY_LANE))
        };
        let lanes: Vec<u16> = (0..lanes.len()).map(|n| defined(n).unwrap_or(0)).collect();
        let result = match lanes[..] {
            [a, b] => self.pairs([x, y], [[2 * a, 2 * a + 1], [2 * b, 2 * b + 1]]),
            [a, b, c, d] => self.pairs([x, y], [[a, b], [c, d]]),
            _ => self.bytes(x, y, &lanes),
        };
        self.cast(result, ty)
    }

    /// Four 32-bit lanes. One instruction takes the first two from one register and the last two from another.
    fn pairs(&mut self, sources: [clif::Value; 2], pairs: [[u16; 2]; 2]) -> clif::Value {
        let source = |lane: u16| sources[usize::from(lane / 4)];
        let [(x, [a, b]), (y, [c, d])] = pairs.map(|[a, b]| match a / 4 == b / 4 {
            true => (source(a), [a % 4, b % 4]),
            false => (self.bytes(source(a), source(b), &[a % 4, a % 4, 4 + b % 4, 4 + b % 4]), [0, 2]),
        });
        let second = if x == y { 0 } else { 4 };
        self.bytes(x, y, &[a, b, second + c, second + d])
    }

    fn bytes(&mut self, x: clif::Value, y: clif::Value, lanes: &[u16]) -> clif::Value {
        let size = 16 / lanes.len() as u16;
        let bytes: Vec<u8> =
            lanes.iter().flat_map(|lane| (0..size).map(move |byte| (lane * size + byte) as u8)).collect();
        let mask = self.b.func.dfg.immediates.push(bytes.into());
        self.b.ins().shuffle(x, y, mask)
    }
}
