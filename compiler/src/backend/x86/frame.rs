//! The prologue and the epilogue.
//!
//! The frame is aligned to 64 bytes. From the stack pointer up it holds outgoing arguments, spilled registers and
//! the function's stack slots. The saved vector and general registers lie just below `rbp`, where an unwinder finds them.

use iced_x86::Mnemonic::*;
use iced_x86::Register;
use regalloc2::PReg;

use super::assemble::{ALIGNMENT, Assembler, at, register};
use super::encode::Operand;
use super::machine::{GENERAL, VECTOR};
use crate::backend::{Error, Step};

/// A stack grows by a page at a time, so a larger frame must touch each one.
const PAGE: u32 = 4096;

const RSP: Operand = Operand::Register(Register::RSP);
const RBP: Operand = Operand::Register(Register::RBP);

/// Saved registers, each with its distance below `rbp`.
type Saves = Vec<(PReg, u32)>;

impl Assembler<'_> {
    /// The general registers, and the vector registers.
    fn saves(&self) -> (Saves, Saves) {
        let of = |class| self.saved.iter().copied().filter(move |saved| saved.class() == class).zip(1..);
        let generals = Vec::from_iter(of(GENERAL).map(|(saved, n)| (saved, 8 * n)));
        let above = (8 * generals.len() as u32).next_multiple_of(16);
        (generals, of(VECTOR).map(|(saved, n)| (saved, above + 16 * n)).collect())
    }

    fn did(&mut self, step: Step) {
        self.blob.layout.prologue.push((self.blob.bytes.len() as u32, step));
    }

    pub fn prologue(&mut self) -> Result<(), Error> {
        let (generals, vectors) = self.saves();
        self.emit(Push, &[RBP])?;
        self.did(Step::PushFrame);
        self.emit(Mov, &[RBP, RSP])?;
        self.did(Step::SetFrame);
        for (saved, below) in generals {
            self.emit(Push, &[register(saved, 8)])?;
            self.did(Step::Save { register: saved.hw_enc() as u8, is_vector: false, below });
        }
        if let Some(&(_, lowest)) = vectors.last() {
            self.emit(Lea, &[RSP, slot(lowest, 0)])?;
        }
        for (saved, below) in vectors {
            self.emit(Vmovaps, &[slot(below, 16), register(saved, 16)])?;
            self.did(Step::Save { register: saved.hw_enc() as u8, is_vector: true, below });
        }
        self.emit(And, &[RSP, Operand::Immediate(-i64::from(ALIGNMENT))])?;
        let mut left = self.frame_bytes;
        while left > 0 {
            let step = left.min(PAGE - ALIGNMENT);
            left -= step;
            self.emit(Sub, &[RSP, Operand::Immediate(step.into())])?;
            if left > 0 {
                self.emit(Mov, &[at(Register::RSP, 0, 8), RBP])?;
            }
        }
        Ok(())
    }

    pub fn epilogue(&mut self) -> Result<(), Error> {
        let (generals, vectors) = self.saves();
        self.emit(Vzeroupper, &[])?;
        vectors
            .into_iter()
            .try_for_each(|(saved, below)| self.emit(Vmovaps, &[register(saved, 16), slot(below, 16)]))?;
        self.emit(Lea, &[RSP, slot(8 * generals.len() as u32, 0)])?;
        generals.into_iter().rev().try_for_each(|(saved, _)| self.emit(Pop, &[register(saved, 8)]))?;
        self.emit(Pop, &[RBP])?;
        self.blob.bytes.push(0xC3);
        Ok(())
    }
}

fn slot(below: u32, size: u32) -> Operand {
    at(Register::RBP, -i64::from(below), size)
}
