//! Operations that move data between lanes, or between vectors and scalars.

use iced_x86::Mnemonic::*;

use super::machine::*;
use super::select::Selector;
use super::table;
use crate::ir::{ANY_LANE, Op, Scalar, Type, Value};

/// Puts the 64-bit quarters of a register in the order 0, 2, 1, 3, which undoes what packing does to them.
const UNPACK_ORDER: Arg = Arg::Immediate(0b11_01_10_00);

impl Selector<'_> {
    pub fn across_lanes(&mut self, ty: Type, op: &Op, args: &[Value]) -> Reg {
        let (from, size) = (self.function.ty(args[0]).scalar, ty.size());
        match *op {
            Op::Splat => {
                let source = self.only_load(args[0]).map_or_else(|| self.in_first_lane(args[0]).into(), Arg::Memory);
                self.vector(size, table::broadcast(from), &[source])
            }
            Op::Build => self.build(ty, args),
            Op::Extract(lane) => self.extract(args[0], lane.into()),
            Op::Bits => self.bits(args[0]),
            Op::Pick => {
                let (mnemonic, [first, second]) = if from.size() == 1 { (Vpshufb, [0, 1]) } else { (Vpermps, [1, 0]) };
                let operands = [self.get(args[first]).into(), self.operand(args[second])];
                self.vector(size, mnemonic, &operands)
            }
            Op::DotPairs => {
                let factors = [self.get(args[0]).into(), self.operand(args[1])];
                self.vector(size, Vpmaddwd, &factors)
            }
            Op::Shuffle(ref lanes) if let Some(bytes) = joined_bytes(lanes, from.size()) => {
                let low = self.get(args[0]).sized(2 * bytes);
                let high = match self.loads.get(&args[1]).filter(|memory| memory.size == bytes) {
                    Some(&memory) => Arg::Memory(memory),
                    None => self.get(args[1]).sized(bytes).into(),
                };
                let (_, insert) = table::parts(bytes, self.platform.has_masks);
                self.compute(low, insert, &[low.into(), high, Arg::Immediate(1)]).sized(size)
            }
            Op::Shuffle(ref lanes) => {
                let sources: Vec<Reg> = args.iter().map(|&arg| self.get(arg)).collect();
                self.shuffle(&sources, from.size(), lanes)
            }
            Op::Widen { high } if let Some(loaded) = self.widen_twice(args[0], high, size) => loaded,
            Op::Widen { high } | Op::WidenHalf { high } => {
                let half =
                    match self.loads.get(&args[0]).filter(|memory| memory.size >= size / 2 * (1 + u32::from(high))) {
                        Some(&whole) => Arg::Memory(Memory {
                            size: size / 2,
                            displacement: whole.displacement + i32::from(high) * size as i32 / 2,
                            ..whole
                        }),
                        None => {
                            let source = self.get(args[0]);
                            self.part(source, size / 2, high.into()).into()
                        }
                    };
                self.vector(size, if matches!(op, Op::Widen { .. }) { table::widen(from) } else { Vcvtph2ps }, &[half])
            }
            _ => {
                let pair = [self.get(args[0]), self.get(args[1])];
                self.narrow(op, from, pair)
            }
        }
    }

    /// Integers in memory become four times as wide by one instruction.
    fn widen_twice(&mut self, half: Value, high: bool, size: u32) -> Option<Reg> {
        let (&Op::Widen { high: is_later }, &[narrow]) = self.function.def(half) else { return None };
        let (from, quarter) = (self.function.ty(narrow).scalar, 2 * u32::from(is_later) + u32::from(high));
        let whole = *self.loads.get(&narrow).filter(|memory| memory.size >= size / 4 * (1 + quarter))?;
        let memory = Memory { size: size / 4, displacement: whole.displacement + (quarter * size / 4) as i32, ..whole };
        Some(self.vector(size, table::widen_twice(from), &[Arg::Memory(memory)]))
    }

    /// The `n`th part of so many bytes.
    pub fn part(&mut self, vector: Reg, bytes: u32, n: u32) -> Reg {
        let (extract, _) = table::parts(bytes, self.platform.has_masks);
        let known = if n == 0 { Some(vector.sized(bytes)) } else { self.parts.get(&(vector.id, bytes, n)).copied() };
        let part = known.unwrap_or_else(|| self.vector(bytes, extract, &[vector.into(), Arg::Immediate(n.into())]));
        self.parts.insert((vector.id, bytes, n), part);
        part
    }

    /// Registers laid end to end, in one of `bytes` of which any rest is undefined.
    fn join(&mut self, parts: &[Reg], bytes: u32) -> Reg {
        let (_, insert) = table::parts(parts[0].size, self.platform.has_masks);
        let add = |whole: Reg, (&part, n): (&Reg, i64)| {
            self.vector(bytes, insert, &[whole.into(), part.into(), Arg::Immediate(n)])
        };
        parts[1..].iter().zip(1..).fold(parts[0].sized(bytes), add)
    }

    fn in_first_lane(&mut self, value: Value) -> Reg {
        match self.only_load(value) {
            Some(memory) => self.load_from(Scalar::U8.by(16), memory),
            None => match self.get(value) {
                float if float.id.class() == VECTOR => float,
                integer => self.vector(16, table::transfer(integer.size), &[integer.into()]),
            },
        }
    }

    fn build(&mut self, ty: Type, lanes: &[Value]) -> Reg {
        let size = ty.scalar.size();
        let part = |lanes: &[Value]| {
            lanes[1..].iter().zip(1..).fold(self.in_first_lane(lanes[0]), |part, (&lane, n)| {
                let source = self.only_load(lane).map_or_else(|| self.get(lane).into(), Arg::Memory);
                match (ty.scalar, source) {
                    (Scalar::F64, Arg::Use(_)) => self.vector(16, Vunpcklpd, &[part.into(), source]),
                    (Scalar::F64, _) => self.vector(16, Vmovhpd, &[part.into(), source]),
                    (Scalar::F32, _) => self.vector(16, Vinsertps, &[part.into(), source, Arg::Immediate(n << 4)]),
                    _ => self.vector(16, table::insert(size), &[part.into(), source, Arg::Immediate(n)]),
                }
            })
        };
        let parts: Vec<Reg> = lanes.chunks(16 / size as usize).map(part).collect();
        self.join(&parts, ty.size())
    }

    fn extract(&mut self, vector: Value, lane: u32) -> Reg {
        let (scalar, vector) = (self.function.ty(vector).scalar, self.get(vector));
        let (size, byte) = (scalar.size(), lane * scalar.size());
        let (part, position) = (self.part(vector, 16, byte / 16), byte % 16 / size);
        let args = [part.into(), Arg::Immediate(position.into())];
        match scalar {
            Scalar::F32 | Scalar::F64 if position == 0 => part,
            Scalar::F32 => self.vector(16, Vpermilps, &args),
            Scalar::F64 => self.vector(16, Vpermilpd, &args),
            _ => {
                let bits = self.general(size.max(4), table::extract(size), &args);
                if scalar.is_signed() { self.extend(bits, scalar) } else { bits }
            }
        }
    }

    fn bits(&mut self, mask: Value) -> Reg {
        let (size, mask) = (self.function.ty(mask).scalar.size(), self.get(mask));
        let bits = match size {
            _ if self.platform.has_masks => {
                self.general(mask.size.max(4), table::mask_instructions(mask.size).transfer, &[mask.into()])
            }
            1 => self.general(4, Vpmovmskb, &[mask.into()]),
            2 => {
                let (doubled, every_other) =
                    (self.general(4, Vpmovmskb, &[mask.into()]), self.constant(4, 0x5555_5555));
                self.general(4, Pext, &[doubled.into(), every_other.into()])
            }
            _ => self.general(4, if size == 4 { Vmovmskps } else { Vmovmskpd }, &[mask.into()]),
        };
        bits.sized(8)
    }

    fn narrow(&mut self, op: &Op, from: Scalar, [x, y]: [Reg; 2]) -> Reg {
        let (bytes, size) = (x.size, from.size() / 2);
        if from.is_float() {
            let halves = [x, y].map(|half| match op {
                Op::NarrowHalf => self.vector(bytes / 2, Vcvtps2ph, &[half.into(), Arg::Immediate(0)]),
                _ => self.vector(bytes / 2, Vcvtpd2ps, &[half.into()]),
            });
            return self.join(&halves, bytes);
        }
        if self.platform.has_masks {
            return self.shuffle(&[x, y], size, &(0..(bytes / size) as u16).map(|lane| 2 * lane).collect::<Vec<_>>());
        }
        let packed = match (size, op) {
            (4, _) => self.compute(x, Vshufps, &[x.into(), y.into(), Arg::Immediate(0b10_00_10_00)]),
            (_, Op::Narrow { mask: true }) => {
                self.compute(x, if size == 2 { Vpackssdw } else { Vpacksswb }, &[x.into(), y.into()])
            }
            _ => {
                let low = self.pool_lanes(2 * size, &vec![u64::MAX >> (64 - 8 * size); (bytes / size / 2) as usize]);
                let [x, y] = [x, y].map(|half| self.compute(half, Vandps, &[half.into(), Arg::Memory(low)]));
                self.compute(x, if size == 2 { Vpackusdw } else { Vpackuswb }, &[x.into(), y.into()])
            }
        };
        self.compute(x, Vpermq, &[packed.into(), UNPACK_ORDER])
    }
}

/// If a shuffle only lays the first 16 or 32 bytes of two registers end to end, that many.
fn joined_bytes(lanes: &[u16], size: u32) -> Option<u32> {
    let wanted = &lanes[..=lanes.iter().rposition(|&lane| lane != ANY_LANE)?];
    let (count, half) = (lanes.len() as u16, wanted.len() as u16 / 2);
    let joins = wanted.iter().copied().eq((0..half).chain(count..count + half));
    Some(u32::from(half) * size).filter(|bytes| joins && [16, 32].contains(bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lane_after_a_gap_is_no_join() {
        const ANY: u16 = ANY_LANE;
        assert_eq!(joined_bytes(&[0, 1, 8, 9, ANY, ANY, ANY, ANY], 8), Some(16));
        assert_eq!(joined_bytes(&[0, 1, 8, 9, ANY, 2, ANY, ANY], 8), None);
    }
}
