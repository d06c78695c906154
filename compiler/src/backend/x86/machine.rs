//! Instructions on virtual registers, in the form that the register allocator reads.

use iced_x86::Mnemonic;
use regalloc2::{Block, InstRange, MachineEnv, Operand, PReg, PRegSet, RegClass, VReg};
use smallvec::SmallVec;

use super::Platform;
use crate::backend::SiteId;
use crate::backend::code::Symbol;

pub(super) const GENERAL: RegClass = RegClass::Int;
pub(super) const VECTOR: RegClass = RegClass::Float;
pub(super) const MASK: RegClass = RegClass::Vector;

pub(super) const RAX: PReg = PReg::new(0, GENERAL);
pub(super) const RDX: PReg = PReg::new(2, GENERAL);

#[derive(Default)]
pub(super) struct Program {
    pub insts: Vec<Inst>,
    pub blocks: Vec<BasicBlock>,
    pub registers: usize,
    pub register_bytes: usize,
    /// The bytes of the function's own stack slots.
    pub stack_bytes: u32,
    /// Constants, which follow the code.
    pub pool: Vec<u8>,
}

#[derive(Default)]
pub(super) struct BasicBlock {
    pub first: usize,
    pub end: usize,
    pub params: Vec<VReg>,
    /// What the jump at its end passes on.
    pub arguments: Vec<VReg>,
    pub successors: Vec<Block>,
    pub predecessors: Vec<Block>,
    pub is_cold: bool,
    pub starts_loop: bool,
}

pub(super) struct Inst {
    pub kind: Kind,
    pub args: SmallVec<[Arg; 4]>,
    /// Lanes outside this mask are not read or written in memory, and are zero after a load or a comparison.
    pub mask: Option<VReg>,
    /// The registers of `args` in order, then the mask, then those that the instruction does not name.
    pub operands: SmallVec<[Operand; 4]>,
    pub clobbers: PRegSet,
    pub site: SiteId,
}

#[derive(Clone, PartialEq)]
pub(super) enum Kind {
    /// Matters only for the registers that it defines.
    Compute(Mnemonic),
    /// Matters only for the flags that it sets.
    Test(Mnemonic),
    /// Computes from the flags.
    Decide(Mnemonic),
    /// Is kept whatever is used, as a store is.
    Effect(Mnemonic),
    /// Of a whole register, to another of its class.
    Copy,
    /// Defines the parameters.
    Enter,
    Address(Symbol),
    /// Of a symbol, or of the register in `args`.
    Call(Option<Symbol>),
    Jump,
    Branch(Condition),
    Return,
}

/// A virtual register, seen as so many bytes.
#[derive(Clone, Copy)]
pub(super) struct Reg {
    pub id: VReg,
    pub size: u32,
}

#[derive(Clone, Copy)]
pub(super) enum Arg {
    Use(Reg),
    Def(Reg),
    /// An operand that is read as `old` and written as `new`.
    Update {
        new: Reg,
        old: Reg,
    },
    Memory(Memory),
    Immediate(i64),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Memory {
    pub base: Base,
    pub index: Option<(VReg, u32)>,
    pub displacement: i32,
    pub size: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Base {
    Register(VReg),
    /// The function's stack slots.
    Stack,
    /// Where a call's arguments go that do not fit in registers.
    Outgoing,
    Pool,
}

/// x86's number for a condition. Its opposite differs in the lowest bit.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Condition(u8);

impl Condition {
    pub const BELOW: Condition = Condition(2);
    pub const EQUAL: Condition = Condition(4);
    pub const NOT_EQUAL: Condition = Condition(5);
    pub const BELOW_OR_EQUAL: Condition = Condition(6);
    pub const LESS: Condition = Condition(12);
    pub const LESS_OR_EQUAL: Condition = Condition(14);

    pub fn opposite(self) -> Condition {
        Condition(self.0 ^ 1)
    }

    /// The opcode of a jump by 32 bits.
    pub fn jump(self) -> [u8; 2] {
        [0x0F, 0x80 + self.0]
    }

    /// The instructions that set a byte and that move on this condition.
    pub fn set_and_move(self) -> (Mnemonic, Mnemonic) {
        use Mnemonic::*;
        match self.0 {
            2 => (Setb, Cmovb),
            3 => (Setae, Cmovae),
            4 => (Sete, Cmove),
            5 => (Setne, Cmovne),
            6 => (Setbe, Cmovbe),
            7 => (Seta, Cmova),
            12 => (Setl, Cmovl),
            13 => (Setge, Cmovge),
            14 => (Setle, Cmovle),
            _ => (Setg, Cmovg),
        }
    }
}

impl Reg {
    pub fn sized(self, size: u32) -> Reg {
        Reg { size, ..self }
    }
}

impl From<Reg> for Arg {
    fn from(register: Reg) -> Arg {
        Arg::Use(register)
    }
}

impl Inst {
    pub fn new(kind: Kind, args: &[Arg], mask: Option<VReg>) -> Inst {
        let mut operands = SmallVec::<[Operand; 4]>::new();
        for arg in args {
            match *arg {
                Arg::Use(register) => operands.push(Operand::reg_use(register.id)),
                Arg::Def(register) => operands.push(Operand::reg_def(register.id)),
                Arg::Update { new, old } => {
                    operands.extend([Operand::reg_reuse_def(new.id, operands.len() + 1), Operand::reg_use(old.id)])
                }
                Arg::Memory(Memory { base, index, .. }) => {
                    let base = if let Base::Register(base) = base { Some(base) } else { None };
                    operands.extend(base.into_iter().chain(index.map(|index| index.0)).map(Operand::reg_use));
                }
                Arg::Immediate(_) => {}
            }
        }
        operands.extend(mask.map(Operand::reg_use));
        Inst { kind, args: args.into(), mask, operands, clobbers: PRegSet::empty(), site: 0 }
    }
}

impl Platform {
    /// The registers of the first arguments of a call.
    pub fn arguments(self) -> impl Iterator<Item = PReg> {
        let numbers: &[usize] = if self.is_windows { &[1, 2, 8, 9] } else { &[7, 6, 2, 1, 8] };
        numbers.iter().map(|&number| PReg::new(number, GENERAL))
    }

    /// Whether a function must leave a register as it found it; of a vector register, the low 128 bits.
    pub fn preserves(self, register: PReg) -> bool {
        match (register.class(), register.hw_enc()) {
            (GENERAL, 3 | 12..) => true,
            (GENERAL, 6 | 7) | (VECTOR, 6..16) => self.is_windows,
            _ => false,
        }
    }

    /// Every register but the stack and frame pointers, and the mask that cannot mask.
    pub fn registers(self) -> impl Iterator<Item = PReg> {
        let class = |class, numbers: std::ops::Range<usize>| numbers.map(move |number| PReg::new(number, class));
        let (vectors, masks) = if self.has_masks { (32, 8) } else { (16, 1) };
        class(GENERAL, 0..4).chain(class(GENERAL, 6..16)).chain(class(VECTOR, 0..vectors)).chain(class(MASK, 1..masks))
    }
}

pub(super) fn environment(platform: Platform) -> MachineEnv {
    let set = |preserved| {
        [GENERAL, VECTOR, MASK].map(|class| {
            let registers = platform.registers().filter(|&r| r.class() == class && platform.preserves(r) == preserved);
            registers.fold(PRegSet::empty(), PRegSet::with)
        })
    };
    MachineEnv {
        preferred_regs_by_class: set(false),
        non_preferred_regs_by_class: set(true),
        scratch_by_class: [None; 3],
        fixed_stack_slots: vec![],
    }
}

impl regalloc2::Function for Program {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let BasicBlock { first, end, .. } = self.blocks[block.index()];
        InstRange::new(regalloc2::Inst::new(first), regalloc2::Inst::new(end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].successors
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].predecessors
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.blocks[block.index()].params
    }

    fn is_ret(&self, inst: regalloc2::Inst) -> bool {
        self.insts[inst.index()].kind == Kind::Return
    }

    fn is_branch(&self, inst: regalloc2::Inst) -> bool {
        matches!(self.insts[inst.index()].kind, Kind::Jump | Kind::Branch(_))
    }

    fn branch_blockparams(&self, block: Block, _: regalloc2::Inst, _: usize) -> &[VReg] {
        &self.blocks[block.index()].arguments
    }

    fn inst_operands(&self, inst: regalloc2::Inst) -> &[Operand] {
        &self.insts[inst.index()].operands
    }

    fn inst_clobbers(&self, inst: regalloc2::Inst) -> PRegSet {
        self.insts[inst.index()].clobbers
    }

    fn num_vregs(&self) -> usize {
        self.registers
    }

    /// In units of 8 bytes.
    fn spillslot_size(&self, class: RegClass) -> usize {
        if class == VECTOR { self.register_bytes / 8 } else { 1 }
    }

    fn is_block_cold(&self, block: Block) -> bool {
        self.blocks[block.index()].is_cold
    }
}
