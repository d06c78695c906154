//! The call of a context's `poll`, which costs the code around it no register.

use iced_x86::Mnemonic::Call;
use regalloc2::{Operand, PReg};

use super::machine::*;
use super::select::Selector;

/// The first argument of System V, which `poll` follows on every system.
const RDI: PReg = PReg::new(7, GENERAL);

impl Selector<'_> {
    pub fn poll(&mut self, function: Reg, context: Reg) {
        // A `Kind::Call` would clear the upper halves of the vector registers.
        self.push(Kind::Effect(Call), &[function.into()]).operands.push(Operand::reg_fixed_use(context.id, RDI));
        self.loads.clear();
    }
}
