//! Lays out a function whose registers are allocated: its frame, its blocks with the cold ones last, and its constants.

use cranelift_codegen::binemit::Reloc;
use iced_x86::Mnemonic::{self, *};
use iced_x86::{Encoder, MemoryOperand, Register};
use regalloc2::{Allocation, Block, Edit, InstOrEdit, Output, PReg};

use super::Platform;
use super::encode::{self, Operand};
use super::machine::*;
use crate::backend::Error;
use crate::backend::code::{Blob, Reference, Symbol};

pub(super) const ALIGNMENT: u32 = 64;
/// Room for Windows' home area and a fifth argument.
const OUTGOING_BYTES: u32 = 64;
const LOOP_ALIGNMENT: usize = 32;

pub(super) fn assemble(program: &Program, allocation: &Output, platform: Platform) -> Result<Blob, Error> {
    let moved = allocation.edits.iter().map(|(_, Edit::Move { to, .. })| to);
    let used: Vec<PReg> = allocation.allocs.iter().chain(moved).filter_map(|allocation| allocation.as_reg()).collect();
    let slots = (OUTGOING_BYTES + 8 * allocation.num_spillslots as u32).next_multiple_of(ALIGNMENT);
    let mut assembler = Assembler {
        program,
        platform,
        saved: platform
            .registers()
            .filter(|&register| platform.preserves(register) && used.contains(&register))
            .collect(),
        slots,
        frame_bytes: (slots + program.stack_bytes).next_multiple_of(ALIGNMENT),
        encoder: Encoder::new(64),
        blob: Blob::default(),
        jumps: Vec::new(),
        constants: Vec::new(),
    };
    assembler.blocks(allocation)?;
    let Assembler { mut blob, constants, .. } = assembler;
    let pool = blob.bytes.len().next_multiple_of(ALIGNMENT as usize);
    constants.into_iter().for_each(|at| patch(&mut blob.bytes, at, pool as i32));
    if !program.pool.is_empty() {
        blob.bytes.resize(pool, 0xCC);
        blob.bytes.extend(&program.pool);
    }
    Ok(blob)
}

/// Adds to the 32-bit number at an offset.
fn patch(bytes: &mut [u8], at: usize, amount: i32) {
    let field: &mut [u8; 4] = bytes[at..].first_chunk_mut().expect("it was encoded");
    *field = (i32::from_le_bytes(*field) + amount).to_le_bytes();
}

pub(super) struct Assembler<'a> {
    program: &'a Program,
    platform: Platform,
    /// The registers to restore on the way out.
    pub saved: Vec<PReg>,
    /// Where in the frame the stack slots start.
    slots: u32,
    pub frame_bytes: u32,
    encoder: Encoder,
    pub blob: Blob,
    /// The offset of each jump's distance, and the block that it goes to.
    jumps: Vec<(usize, usize)>,
    /// The offsets of displacements that count from the start of the pool.
    constants: Vec<usize>,
}

pub(super) fn register(physical: PReg, size: u32) -> Operand {
    let number = physical.hw_enc() as u32;
    Operand::Register(match (physical.class(), size) {
        // AH to BH come between BL and SPL.
        (GENERAL, 1) => Register::AL + if number < 4 { number } else { number + 4 },
        (GENERAL, 2) => Register::AX + number,
        (GENERAL, 4) => Register::EAX + number,
        (GENERAL, _) => Register::RAX + number,
        (MASK, _) => Register::K0 + number,
        (_, 64) => Register::ZMM0 + number,
        (_, 32) => Register::YMM0 + number,
        _ => Register::XMM0 + number,
    })
}

pub(super) fn at(base: Register, displacement: i64, size: u32) -> Operand {
    Operand::Memory(MemoryOperand::with_base_displ_size(base, displacement, (displacement != 0).into()), size)
}

impl Assembler<'_> {
    fn blocks(&mut self, allocation: &Output) -> Result<(), Error> {
        let (program, blocks) = (self.program, &self.program.blocks);
        let contents = |block: usize| allocation.block_insts_and_edits(program, Block::new(block));
        let only_jumps = |block: usize| {
            !blocks[block].starts_loop
                && contents(block).count() == 1
                && program.insts[blocks[block].first].kind == Kind::Jump
        };
        let destination = |block: Block| {
            std::iter::successors(Some(block.index()), |&b| only_jumps(b).then(|| blocks[b].successors[0].index()))
                .last()
        };
        let mut order: Vec<usize> = (0..blocks.len()).filter(|&block| !only_jumps(block)).collect();
        order.sort_by_key(|&block| blocks[block].is_cold);
        let mut starts = vec![0; blocks.len()];
        for (n, &block) in order.iter().enumerate() {
            if blocks[block].starts_loop && !blocks[block].is_cold {
                self.align();
            }
            starts[block] = self.blob.bytes.len();
            let successors: Vec<usize> =
                blocks[block].successors.iter().filter_map(|&successor| destination(successor)).collect();
            self.mark(&program.insts[blocks[block].first]);
            for item in contents(block) {
                if let InstOrEdit::Inst(inst) = item {
                    self.mark(&program.insts[inst.index()]);
                }
                match item {
                    InstOrEdit::Edit(&Edit::Move { from, to }) => self.copy(from, to)?,
                    InstOrEdit::Inst(inst) => match program.insts[inst.index()].kind {
                        Kind::Jump => self.branch(None, successors[0], successors[0], order.get(n + 1)),
                        Kind::Branch(condition) => {
                            self.branch(Some(condition), successors[0], successors[1], order.get(n + 1))
                        }
                        _ => self.inst(&program.insts[inst.index()], allocation.inst_allocs(inst))?,
                    },
                }
            }
        }
        for &(at, block) in &self.jumps {
            patch(&mut self.blob.bytes, at, starts[block] as i32 - (at + 4) as i32);
        }
        Ok(())
    }

    fn mark(&mut self, inst: &Inst) {
        self.blob.layout.mark(self.blob.bytes.len() as u32, inst.site);
    }

    fn align(&mut self) {
        let bytes = &mut self.blob.bytes;
        while let gap @ 1.. = bytes.len().next_multiple_of(LOOP_ALIGNMENT) - bytes.len() {
            let (prefixes, nop): (usize, &[u8]) = match gap {
                8.. => (gap.min(11) - 8, &[0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0]),
                4.. => (gap - 4, &[0x0F, 0x1F, 0x40, 0]),
                _ => (gap - 1, &[0x90]),
            };
            bytes.extend(std::iter::repeat_n(0x66, prefixes).chain(nop.iter().copied()));
        }
    }

    fn branch(&mut self, condition: Option<Condition>, then: usize, otherwise: usize, next: Option<&usize>) {
        let mut jump = |opcode: &[u8], block: usize| {
            self.blob.bytes.extend(opcode);
            self.jumps.push((self.blob.bytes.len(), block));
            self.blob.bytes.extend([0; 4]);
        };
        match condition {
            Some(condition) if next == Some(&then) => return jump(&condition.opposite().jump(), otherwise),
            Some(condition) => jump(&condition.jump(), then),
            None => {}
        }
        if next != Some(&otherwise) {
            jump(&[0xE9], otherwise);
        }
    }

    pub fn emit(&mut self, mnemonic: Mnemonic, operands: &[Operand]) -> Result<(), Error> {
        self.emit_masked(mnemonic, operands, None)
    }

    fn emit_masked(&mut self, mnemonic: Mnemonic, operands: &[Operand], mask: Option<Register>) -> Result<(), Error> {
        let (instruction, start) = (encode::instruction(mnemonic, operands, mask)?, self.blob.bytes.len());
        self.encoder.set_buffer(std::mem::take(&mut self.blob.bytes));
        self.encoder.encode(&instruction, start as u64).map_err(Error::internal)?;
        self.blob.bytes = self.encoder.take_buffer();
        if instruction.is_ip_rel_memory_operand() {
            self.constants.push(start + self.encoder.get_constant_offsets().displacement_offset());
        }
        Ok(())
    }

    fn copy(&mut self, from: Allocation, to: Allocation) -> Result<(), Error> {
        let class = from.as_reg().or(to.as_reg()).expect("one end of a move is a register").class();
        let (mnemonic, size) = match class {
            GENERAL => (Mov, 8),
            MASK => (Kmovq, 8),
            _ => (Vmovaps, self.program.register_bytes as u32),
        };
        let operands = [to, from].map(|place| match place.as_reg() {
            Some(physical) => register(physical, size),
            None => at(Register::RSP, i64::from(OUTGOING_BYTES) + 8 * place.index() as i64, size),
        });
        self.emit(mnemonic, &operands)
    }

    fn inst(&mut self, inst: &Inst, allocations: &[Allocation]) -> Result<(), Error> {
        let mut allocated = allocations.iter().filter_map(|allocation| allocation.as_reg());
        let mut next = || allocated.next().expect("every operand is in a register");
        let mut operands = Vec::new();
        for arg in &inst.args {
            operands.push(match *arg {
                Arg::Use(reg) | Arg::Def(reg) => register(next(), reg.size),
                Arg::Update { new, .. } => register([next(), next()][0], new.size),
                Arg::Immediate(value) => Operand::Immediate(value),
                Arg::Memory(memory) => {
                    let mut general = || Register::RAX + next().hw_enc() as u32;
                    let (base, start) = match memory.base {
                        Base::Register(_) => (general(), 0),
                        Base::Stack => (Register::RSP, self.slots),
                        Base::Outgoing => (Register::RSP, 0),
                        Base::Pool => (Register::RIP, 0),
                    };
                    let (index, scale) = memory.index.map_or((Register::None, 1), |(_, scale)| (general(), scale));
                    let displacement = i64::from(start) + i64::from(memory.displacement);
                    let operand = MemoryOperand::with_base_index_scale_displ_size(
                        base,
                        index,
                        scale,
                        displacement,
                        (displacement != 0).into(),
                    );
                    Operand::Memory(operand, memory.size)
                }
            });
        }
        match &inst.kind {
            &Kind::Compute(mnemonic) | &Kind::Test(mnemonic) | &Kind::Decide(mnemonic) | &Kind::Effect(mnemonic) => {
                self.emit_masked(mnemonic, &operands, inst.mask.map(|_| Register::K0 + next().hw_enc() as u32))
            }
            Kind::Address(symbol) if self.platform.is_pic => {
                self.emit(Lea, &[operands[0], at(Register::RIP, 0, 0)])?;
                self.constants.pop();
                self.refer(symbol, Reloc::X86PCRel4, 4)
            }
            Kind::Address(symbol) => self
                .emit(Mov, &[operands[0], Operand::Immediate(i64::MAX)])
                .and_then(|()| self.refer(symbol, Reloc::Abs8, 8)),
            // Code without AVX runs slowly while the upper halves are in use.
            Kind::Call(None) => self.emit(Vzeroupper, &[]).and_then(|()| self.emit(Call, &operands)),
            Kind::Call(Some(symbol)) => {
                self.emit(Vzeroupper, &[])?;
                self.blob.bytes.extend([0xE8, 0, 0, 0, 0]);
                self.refer(symbol, Reloc::X86CallPLTRel4, 4)
            }
            Kind::Copy if allocations[0] == allocations[1] => Ok(()),
            Kind::Copy => self.copy(allocations[1], allocations[0]),
            Kind::Enter => self.prologue(),
            Kind::Return => self.epilogue(),
            Kind::Jump | Kind::Branch(_) => unreachable!("these depend on the layout"),
        }
    }

    /// Leaves the last bytes of the code for the linker to fill.
    fn refer(&mut self, symbol: &Symbol, kind: Reloc, bytes: usize) -> Result<(), Error> {
        let offset = self.blob.bytes.len() - bytes;
        self.blob.bytes[offset..].fill(0);
        self.blob.references.push(Reference {
            offset: offset as u32,
            kind,
            symbol: symbol.clone(),
            addend: if kind == Reloc::Abs8 { 0 } else { -4 },
        });
        Ok(())
    }
}
