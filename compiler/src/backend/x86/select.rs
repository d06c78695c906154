//! Chooses instructions. Every value is computed where it is defined; an instruction that can do more, like reading
//! memory or comparing, does that part again, and whatever is then unused is swept away at the end.

use iced_x86::Mnemonic;
use regalloc2::{OperandKind, VReg};
use rustc_hash::FxHashMap;

use super::Platform;
use super::machine::*;
use crate::backend::sites::{SiteId, Sites};
use crate::ir::*;

/// More constants than this would only be spilled, and slow the allocation of registers.
const KEPT_CONSTANTS: usize = 64;

pub(super) fn select(function: &Function, sites: &Sites, platform: Platform) -> Program {
    let mut selector = Selector {
        function,
        sites,
        site: 0,
        platform,
        program: Program { register_bytes: if platform.has_masks { 64 } else { 32 }, ..Program::default() },
        values: vec![None; function.value_count()],
        uses: function.use_counts(),
        remaining: FxHashMap::default(),
        loads: FxHashMap::default(),
        pooled: FxHashMap::default(),
        slots: FxHashMap::default(),
        parameters: Vec::new(),
        is_cold: false,
        first_cold_register: 0,
        hot_loop: None,
        parts: FxHashMap::default(),
        zero_bytes: FxHashMap::default(),
    };
    selector.function_body();
    sweep(selector.program)
}

pub(super) struct Selector<'a> {
    pub function: &'a Function,
    pub sites: &'a Sites,
    pub site: SiteId,
    pub platform: Platform,
    pub program: Program,
    pub values: Vec<Option<Reg>>,
    pub uses: Vec<u32>,
    /// For the values of the innermost loop's current stretch, the uses yet to come.
    pub remaining: FxHashMap<Value, u32>,
    /// Loads of this block that nothing has been stored since.
    pub loads: FxHashMap<Value, Memory>,
    pooled: FxHashMap<Vec<u8>, i32>,
    pub slots: FxHashMap<u32, i32>,
    pub parameters: Vec<Reg>,
    pub is_cold: bool,
    /// In cold code, the registers below this number are from outside it.
    pub first_cold_register: usize,
    pub hot_loop: Option<HotLoop>,
    /// The parts of registers that this block has taken out, by size and position.
    pub parts: FxHashMap<(VReg, u32, u32), Reg>,
    /// A bit for each byte that a shuffle left zero.
    pub zero_bytes: FxHashMap<VReg, u32>,
}

/// An innermost loop. It works on copies of the values from outside: the allocator splits a long life anywhere, even in
/// a loop that has registers to spare, but keeps a short and busy one whole.
pub(super) struct HotLoop {
    /// Registers from this number on are its own.
    pub first_register: usize,
    pub copies: Vec<(Reg, Reg)>,
    /// Constants that are loaded once, before it.
    pub constants: Vec<(Memory, Reg)>,
}

impl Selector<'_> {
    /// A new register for a type. An integer of fewer than 32 bits is kept extended to them, and a bool is 0 or 1.
    pub fn fresh(&mut self, ty: Type) -> Reg {
        let (class, size) = match (ty.is_vector(), ty.scalar) {
            (true, Scalar::Bool) => (MASK, u32::from(ty.lanes) / 8),
            (true, _) => (VECTOR, ty.size()),
            (false, Scalar::F32 | Scalar::F64) => (VECTOR, 16),
            (false, scalar) => (GENERAL, scalar.size().max(4)),
        };
        self.temporary(class, size)
    }

    pub fn temporary(&mut self, class: regalloc2::RegClass, size: u32) -> Reg {
        self.program.registers += 1;
        Reg { id: VReg::new(self.program.registers - 1, class), size }
    }

    pub fn push(&mut self, kind: Kind, args: &[Arg]) -> &mut Inst {
        self.push_masked(kind, args, None)
    }

    pub fn push_masked(&mut self, kind: Kind, args: &[Arg], mask: Option<Reg>) -> &mut Inst {
        self.program.insts.push_mut(Inst { site: self.site, ..Inst::new(kind, args, mask.map(|mask| mask.id)) })
    }

    /// An instruction that writes a new register of this class and size.
    pub fn compute(&mut self, like: Reg, mnemonic: Mnemonic, args: &[Arg]) -> Reg {
        let result = self.temporary(like.id.class(), like.size);
        self.push(Kind::Compute(mnemonic), &[&[Arg::Def(result)], args].concat());
        result
    }

    pub fn general(&mut self, size: u32, mnemonic: Mnemonic, args: &[Arg]) -> Reg {
        self.compute(Reg { id: VReg::new(0, GENERAL), size }, mnemonic, args)
    }

    pub fn vector(&mut self, size: u32, mnemonic: Mnemonic, args: &[Arg]) -> Reg {
        self.compute(Reg { id: VReg::new(0, VECTOR), size }, mnemonic, args)
    }

    /// An instruction that overwrites its first operand.
    pub fn update(&mut self, kind: Kind, old: Reg, args: &[Arg]) -> Reg {
        let new = self.temporary(old.id.class(), old.size);
        self.push(kind, &[&[Arg::Update { new, old }], args].concat());
        new
    }

    /// A value in a register. Constants and addresses are made again for each use, and so are the masks that lead into
    /// cold code, which the common path would otherwise have to keep.
    pub fn get(&mut self, value: Value) -> Reg {
        let Some(register) = self.values[value.index()] else { return self.operation(value) };
        let is_trivial =
            matches!(self.function.def(value).0, Op::Compare(_) | Op::Unary(Unary::Not | Unary::Abs | Unary::Neg));
        if self.is_cold
            && register.id.vreg() < self.first_cold_register
            && is_trivial
            && self.function.ty(value).is_vector()
        {
            return self.operation(value);
        }
        let Some(hot) = self.hot_loop.as_ref().filter(|hot| !self.is_cold && register.id.vreg() < hot.first_register)
        else {
            return register;
        };
        if let Some((_, copy)) = hot.copies.iter().find(|(original, _)| original.id == register.id) {
            return copy.sized(register.size);
        }
        let copy = self.temporary(register.id.class(), register.size);
        self.hot_loop.iter_mut().for_each(|hot| hot.copies.push((register, copy)));
        copy
    }

    /// A vector from the pool, which a hot loop keeps in one of AVX-512's many registers.
    pub fn kept(&mut self, memory: Memory) -> Reg {
        let Some(hot) = self.hot_loop.as_ref().filter(|_| !self.is_cold && self.platform.has_masks) else {
            return self.vector(memory.size, Mnemonic::Vmovups, &[Arg::Memory(memory)]);
        };
        if let Some(&(_, register)) = hot.constants.iter().find(|(kept, _)| *kept == memory) {
            return register;
        }
        if hot.constants.len() == KEPT_CONSTANTS {
            return self.vector(memory.size, Mnemonic::Vmovups, &[Arg::Memory(memory)]);
        }
        let register = self.temporary(VECTOR, memory.size);
        self.hot_loop.iter_mut().for_each(|hot| hot.constants.push((memory, register)));
        register
    }

    /// A value in a register or in memory.
    pub fn operand(&mut self, value: Value) -> Arg {
        self.in_memory(value).map_or_else(|| self.get(value).into(), Arg::Memory)
    }

    pub fn in_memory(&mut self, value: Value) -> Option<Memory> {
        let ty = self.function.ty(value);
        match self.function.def(value) {
            _ if ty.scalar == Scalar::Bool || !(ty.is_vector() || ty.scalar.is_float()) => None,
            (Op::Const(_), _) if self.values[value.index()].is_some() => None,
            (&Op::Const(bits), _) => Some(self.pool_lanes(ty.scalar.size(), &vec![bits; ty.lanes.into()])),
            (Op::Build, lanes) => {
                let mut bits: Vec<u64> = lanes.iter().map(|&lane| self.function.bits(lane)).collect::<Option<_>>()?;
                bits.resize(ty.lanes.into(), 0);
                Some(self.pool_lanes(ty.scalar.size(), &bits))
            }
            (Op::Bitcast, &[source]) if ty.is_vector() && self.uses[value.index()] == 1 => self.in_memory(source),
            _ => self.only_load(value),
        }
    }

    /// Where a value can be read from, if it is loaded for this one use.
    pub fn only_load(&self, value: Value) -> Option<Memory> {
        self.loads
            .get(&value)
            .copied()
            .filter(|memory| self.uses[value.index()] == 1 && memory.size == self.function.ty(value).size())
    }

    pub fn pool_lanes(&mut self, size: u32, lanes: &[u64]) -> Memory {
        self.pool(lanes.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(size as usize)).collect())
    }

    pub fn pool(&mut self, bytes: Vec<u8>) -> Memory {
        let (size, pool) = (bytes.len() as u32, &mut self.program.pool);
        let displacement = *self.pooled.entry(bytes).or_insert_with_key(|bytes| {
            let start = pool.len().next_multiple_of(bytes.len().next_power_of_two().min(64));
            pool.resize(start, 0);
            pool.extend(bytes);
            start as i32
        });
        Memory { base: Base::Pool, index: None, displacement, size }
    }

    pub fn operation(&mut self, value: Value) -> Reg {
        let function = self.function;
        let (ty, (op, args)) = (function.ty(value), function.def(value));
        let source = args.last().map_or(ty, |&arg| function.ty(arg));
        match op {
            _ if let Some(constant) = self.in_memory(value) => self.load_from(ty, constant),
            Op::Bitcast if let Some(combined) = self.float_logic(ty, args[0]) => combined,
            Op::Compare(_) | Op::Any if !ty.is_vector() => self.materialise(value),
            _ if ty.scalar == Scalar::Bool && ty.is_vector() => self.mask_operation(ty, op, args),
            _ if op.is_lanewise() && (ty.is_vector() || (ty.scalar.is_float() && source == ty)) => {
                self.lanewise(ty, op, args)
            }
            _ if ty.is_vector() || source.is_vector() => self.across_lanes(ty, op, args),
            _ => self.scalar_operation(ty, op, args),
        }
    }
}

/// Removes the instructions whose results nothing uses.
fn sweep(mut program: Program) -> Program {
    let (mut is_used, mut needs_flags) = (vec![false; program.registers], false);
    let mut kept = Vec::new();
    for block in program.blocks.iter_mut().rev() {
        block.arguments.iter().for_each(|argument| is_used[argument.vreg()] = true);
        let after = kept.len();
        for inst in program.insts.drain(block.first..).rev() {
            let defines = inst
                .operands
                .iter()
                .any(|operand| operand.kind() == OperandKind::Def && is_used[operand.vreg().vreg()]);
            let is_needed = match inst.kind {
                Kind::Compute(_) | Kind::Decide(_) | Kind::Address(_) | Kind::Copy => defines,
                Kind::Test(_) => std::mem::take(&mut needs_flags),
                _ => true,
            };
            if is_needed {
                needs_flags |= matches!(inst.kind, Kind::Decide(_) | Kind::Branch(_));
                inst.operands.iter().for_each(|operand| is_used[operand.vreg().vreg()] = true);
                kept.push(inst);
            }
        }
        (block.first, block.end) = (kept.len(), after);
    }
    kept.reverse();
    for block in &mut program.blocks {
        (block.first, block.end) = (kept.len() - block.first, kept.len() - block.end);
    }
    Program { insts: kept, ..program }
}
