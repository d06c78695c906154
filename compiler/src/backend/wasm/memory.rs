//! Addresses, loads and stores.

use wasm_encoder::Instruction::*;
use wasm_encoder::{MemArg, MemArgTarget, ValType};

use super::module::{CONTEXT, HEAP, UNUSED_BYTES};
use super::{Translator, by_type};
use crate::ir::{Access, Op, Scalar, Value};

fn at_offset(offset: u32) -> MemArg {
    MemArg { offset: offset.into(), align: 0, target: MemArgTarget::Memory(0), ordering: None }
}

impl Translator<'_> {
    /// Pushes a parameter, or the address of a stack slot or a table.
    pub(super) fn place(&mut self, op: &Op) {
        match *op {
            Op::Parameter(n) => match self.body.locals[..self.body.parameters].get(usize::from(n)) {
                Some(ValType::I32) => self.emit([LocalGet(n.into()), I64ExtendI32U]),
                Some(_) => self.emit([LocalGet(n.into())]),
                None => self.emit([I64Const(CONTEXT.into())]),
            },
            // All functions share one frame, which ends where the heap starts. No loop is entered twice at once, and
            // without threads its only task is the one that releases memory, which has no slots.
            Op::Stack { id, bytes } => {
                let depth = *self.slots.entry(id).or_insert_with(|| {
                    self.frame_bytes += bytes.next_multiple_of(16);
                    self.frame_bytes
                });
                self.emit([GlobalGet(HEAP), I32Const(depth as i32), I32Sub, I64ExtendI32U]);
            }
            Op::Table(ref bytes) => {
                let address = self.module.intern(bytes);
                self.emit([I64Const(address.into())]);
            }
            _ => unreachable!("{op} is not a place"),
        }
    }

    /// Engines build a `v128.const` from integers, in four instructions or more, so most are loaded instead.
    pub(super) fn vector_constant(&mut self, scalar: Scalar, lanes: &[u64]) {
        let mut bytes = [0; 16];
        let source = lanes.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(scalar.size() as usize));
        bytes.iter_mut().zip(source).for_each(|(byte, value)| *byte = value);
        match i128::from_le_bytes(bytes) {
            simple @ (0 | -1) => self.emit([V128Const(simple)]),
            _ => {
                let address = self.module.intern(&bytes[..].into());
                self.emit([I32Const(0), V128Load(at_offset(address))]);
            }
        }
    }

    /// Pushes an address, less the offset that it returns. An instruction's offset is added without wrapping, so it
    /// must not exceed the address; nothing lies in the first `UNUSED_BYTES`.
    fn address(&mut self, at: &Access) -> MemArg {
        self.apply(&[at.base], [I32WrapI64]);
        if self.function.bits(at.offset) != Some(0) {
            self.apply(&[at.offset], [I32WrapI64, I32Add]);
        }
        let offset = at.displacement.rem_euclid(UNUSED_BYTES as i32);
        if offset != at.displacement {
            self.emit([I32Const(at.displacement - offset), I32Add]);
        }
        at_offset(offset as u32)
    }

    pub(super) fn load(&mut self, value: Value, at: &Access) {
        let (ty, memarg) = (self.function.ty(value), self.address(at));
        self.emit([match (ty.scalar, u32::from(at.lanes) * ty.scalar.size()) {
            (_, 16) => V128Load(memarg),
            (_, 8) if ty.is_vector() => V128Load64Zero(memarg),
            (_, 4) if ty.is_vector() => V128Load32Zero(memarg),
            (_, 2) if ty.is_vector() => V128Load16Splat(memarg),
            _ if ty.is_vector() => V128Load8Splat(memarg),
            (Scalar::I8, _) => I32Load8S(memarg),
            (Scalar::U8, _) => I32Load8U(memarg),
            (Scalar::I16, _) => I32Load16S(memarg),
            (Scalar::U16, _) => I32Load16U(memarg),
            (scalar, _) => by_type(scalar, [I32Load, I64Load, F32Load, F64Load].map(|load| load(memarg))),
        }]);
        self.set(value);
    }

    pub(super) fn store(&mut self, value: Value, at: &Access) {
        let (ty, memarg, lane) = (self.function.ty(value), self.address(at), 0);
        let store = match (ty.is_vector(), u32::from(at.lanes) * ty.scalar.size()) {
            (true, 16) => V128Store(memarg),
            (true, 8) => V128Store64Lane { memarg, lane },
            (true, 4) => V128Store32Lane { memarg, lane },
            (true, 2) => V128Store16Lane { memarg, lane },
            (true, _) => V128Store8Lane { memarg, lane },
            (false, 1) => I32Store8(memarg),
            (false, 2) => I32Store16(memarg),
            (false, _) => by_type(ty.scalar, [I32Store, I64Store, F32Store, F64Store].map(|store| store(memarg))),
        };
        self.apply(&[value], [store]);
    }
}
