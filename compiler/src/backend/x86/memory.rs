//! Loads, stores and their addresses.

use iced_x86::Mnemonic::{self, *};

use super::machine::*;
use super::select::Selector;
use super::table;
use crate::ir::{Access, Binary, Op, Scalar, Type, Value};

impl Selector<'_> {
    pub fn load(&mut self, value: Value, at: &Access) {
        let ty = self.function.ty(value);
        let register = if let Some(mask) = at.mask {
            let (result, memory, (mnemonic, mask)) =
                (self.fresh(ty), Arg::Memory(self.address(at, ty.size())), self.masked_move(ty, at, mask));
            match self.platform.has_masks {
                true => self.push_masked(Kind::Compute(mnemonic), &[Arg::Def(result), memory], Some(mask)),
                false => self.push(Kind::Compute(mnemonic), &[Arg::Def(result), mask.into(), memory]),
            };
            result
        } else {
            let memory = self.address(at, u32::from(at.lanes) * ty.scalar.size());
            self.between_loads(memory).unwrap_or_else(|| {
                self.loads.insert(value, memory);
                self.load_from(ty, memory)
            })
        };
        self.define(value, register);
    }

    /// Takes 64 bytes from the two adjacent registers that hold them, as in a stencil. To load them again would cross a
    /// cache line, which costs more than a shuffle.
    fn between_loads(&mut self, memory: Memory) -> Option<Reg> {
        if memory.size != 64 {
            return None;
        }
        let before = |other: &Memory| {
            let is_alike = *other == Memory { displacement: other.displacement, ..memory };
            is_alike.then(|| i64::from(memory.displacement) - i64::from(other.displacement))
        };
        let loads = || self.loads.iter().filter_map(|(&value, other)| Some((before(other)?, value)));
        let (bytes, low, high) = loads()
            .filter(|&(bytes, _)| (4..64).contains(&bytes) && bytes % 4 == 0)
            .find_map(|(bytes, low)| Some((bytes, low, loads().find(|other| other.0 == bytes - 64)?.1)))?;
        let [low, high] = [low, high].map(|value| {
            // Its other user should take the register too, and not read memory again.
            self.uses[value.index()] += 1;
            self.get(value)
        });
        Some(self.compute(low, Valignd, &[high.into(), low.into(), Arg::Immediate(bytes / 4)]))
    }

    pub fn load_from(&mut self, ty: Type, memory: Memory) -> Reg {
        let source = [Arg::Memory(memory)];
        if !ty.is_vector() && !ty.scalar.is_float() {
            return self.general(memory.size.max(4), table::extension(ty.scalar), &source);
        }
        let loaded = match memory.size {
            1 | 2 => self.vector(16, table::broadcast(Scalar::of_size(memory.size, false)), &source),
            size => self.vector(size.max(16), table::vector_move(size), &source),
        };
        loaded.sized(ty.size().max(16))
    }

    pub fn store(&mut self, value: Value, at: &Access) {
        let (ty, register) = (self.function.ty(value), self.get(value));
        let size = u32::from(at.lanes) * ty.scalar.size();
        let memory = Arg::Memory(self.address(at, if at.mask.is_some() { ty.size() } else { size }));
        match (at.mask.map(|mask| self.masked_move(ty, at, mask)), register.id.class()) {
            (Some((mnemonic, mask)), _) if self.platform.has_masks => {
                self.push_masked(Kind::Effect(mnemonic), &[memory, register.into()], Some(mask))
            }
            (Some((mnemonic, mask)), _) => self.push(Kind::Effect(mnemonic), &[memory, mask.into(), register.into()]),
            (None, _) if at.streams && at.lanes == ty.lanes => {
                self.push(Kind::Effect(Vmovntps), &[memory, register.into()])
            }
            (None, GENERAL) => self.push(Kind::Effect(Mov), &[memory, register.sized(size).into()]),
            (None, _) if size < 4 => {
                self.push(Kind::Effect(table::extract(size)), &[memory, register.sized(16).into(), Arg::Immediate(0)])
            }
            (None, _) => {
                self.push(Kind::Effect(table::vector_move(size)), &[memory, register.sized(size.max(16)).into()])
            }
        };
        self.loads.clear();
    }

    pub fn prefetch(&mut self, at: &Access) {
        let memory = self.address(at, 1);
        self.push(Kind::Effect(Prefetcht1), &[Arg::Memory(memory)]);
    }

    /// The instruction for a masked access, and its mask without the lanes that are not part of the access.
    fn masked_move(&mut self, ty: Type, at: &Access, mask: Value) -> (Mnemonic, Reg) {
        let mut mask = self.get(mask);
        if at.lanes < ty.lanes {
            let wanted = self.constant_mask(ty, (1 << at.lanes) - 1);
            mask = self.compute(mask, table::mask_instructions(mask.size).and, &[mask.into(), wanted.into()]);
        }
        (table::masked_move(ty.scalar, self.platform.has_masks), mask)
    }

    pub fn stack_slot(&mut self, id: u32, bytes: u32) -> Memory {
        let used = &mut self.program.stack_bytes;
        let displacement = *self.slots.entry(id).or_insert_with(|| {
            let start = used.next_multiple_of(bytes.next_power_of_two().min(64));
            *used = start + bytes;
            start as i32
        });
        Memory { base: Base::Stack, index: None, displacement, size: 0 }
    }

    fn address(&mut self, at: &Access, size: u32) -> Memory {
        let function = self.function;
        let mut memory = match *function.def(at.base).0 {
            Op::Stack { id, bytes } => self.stack_slot(id, bytes),
            _ => Memory { base: Base::Register(self.get(at.base).id), index: None, displacement: 0, size },
        };
        (memory.size, memory.displacement) = (size, memory.displacement + at.displacement);
        match function.def(at.offset) {
            _ if let Some(offset @ -0x1000_0000..0x1000_0000) = function.integer(at.offset) => {
                memory.displacement += offset as i32
            }
            (Op::Binary(Binary::Mul), &[index, scale]) if let Some(scale @ (2 | 4 | 8)) = function.bits(scale) => {
                memory.index = Some((self.get(index).id, scale as u32));
            }
            _ => memory.index = Some((self.get(at.offset).id, 1)),
        }
        memory
    }
}
