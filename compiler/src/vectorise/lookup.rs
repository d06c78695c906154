//! Reads a short table from registers. Each instruction picks from one register's worth of entries, and the higher bits
//! of the index choose among those.

use super::gather::Spread;
use super::widen::{Form, Widener};
use crate::ir::*;
use crate::remark::Decision;
use crate::table::element_bits;

/// The entries that one pick of bytes reaches.
const BLOCK: u16 = 16;

impl Widener<'_, '_> {
    pub(super) fn look_up(&mut self, scalar: Scalar, old: &Access) -> Option<Value> {
        let (function, size) = (self.r.old, i128::from(scalar.size()));
        (self.widened.shape.looks_up && old.frozen && matches!(self.form(old.offset), Form::Varying(_)))
            .then_some(())?;
        let Spread { shared, terms } = self.spread(old.offset, 1);
        let [(index, _)] = terms[..] else { return None };
        self.r.b.integer(terms[0].1).filter(|&step| step == size)?;
        let (start, pieces) = match function.def(old.base).0 {
            Op::Table(bytes) => (self.r.b.int(0), self.constant_pieces(scalar, bytes)?),
            Op::Argument(_) => self.pieces_of_row(scalar, old)?,
            _ => return None,
        };
        let b = &self.r.b;
        let skipped = Linear::wrapping(b, shared).minus(&Linear::wrapping(b, start)).offset(old.displacement.into());
        let skipped = skipped.as_constant().filter(|bytes| bytes % size == 0)? / size;
        let (index, b) = (self.vector(index), &mut self.r.b);
        b.remark(b.place, Decision::Lookup);
        let index = b.convert(index, if b.ty(pieces[0]).scalar.size() == 1 { Scalar::U8 } else { Scalar::I32 });
        let index = b.with_constant(Binary::Add, index, skipped);
        let entries = pick(b, &pieces, index);
        Some(b.convert(entries, scalar))
    }

    /// The register that holds entries of a type and how many it holds, if so many are picked sooner than gathered.
    fn piece(&self, scalar: Scalar, entries: usize) -> Option<(Type, usize)> {
        let lanes = self.widened.shape.target.register_bytes() / scalar.size();
        let (each, most) = match scalar.size() {
            // A pick and its select serve a register of lanes, and each lane would take a load and an insertion.
            1 => (BLOCK.into(), (self.lanes / 2).min(BLOCK)),
            4 => (lanes as usize, 4),
            _ => return None,
        };
        (1..=each * usize::from(most)).contains(&entries).then_some((scalar.by(lanes as u16), each))
    }

    /// Integers are held in the least type that has them all.
    fn constant_pieces(&mut self, scalar: Scalar, bytes: &[u8]) -> Option<Values> {
        let count = bytes.len() / scalar.size() as usize;
        self.piece(Scalar::U8, count).or(self.piece(Scalar::I32, count))?;
        let entries = Vec::from_iter(bytes.chunks(scalar.size() as usize).map(element_bits));
        let holds = |narrow: &Scalar| {
            let (least, greatest) = narrow.range();
            scalar.is_integer() && entries.iter().all(|&bits| (least..=greatest).contains(&scalar.integer(bits)))
        };
        let held = [Scalar::U8, Scalar::I8, Scalar::I32].into_iter().find(holds).unwrap_or(scalar);
        let ((ty, each), b) = (self.piece(held, count)?, &mut self.r.b);
        let piece = |entries: &[u64]| {
            let entry = |lane: usize| entries.get(lane % each).map_or(0, |&bits| held.wrap(scalar.integer(bits)));
            let lanes = Values::from_iter((0..ty.lanes.into()).map(|lane| b.constant(held, entry(lane))));
            b.build(&lanes)
        };
        Some(entries.chunks(each).map(piece).collect())
    }

    /// For an index into an argument's last axis, whose length is in the signature: the row's offset, and its entries.
    fn pieces_of_row(&mut self, scalar: Scalar, old: &Access) -> Option<(Value, Values)> {
        let (function, mut row) = (self.r.old, Linear::wrapping(self.r.old, old.offset));
        let step_in = |atom: Value| {
            let factors = if let (Op::Binary(Binary::Mul), factors) = function.def(atom) { factors } else { &[atom] };
            factors.iter().copied().find(|&factor| matches!(function.def(factor).0, Op::Step { .. }))
        };
        let steps: Values = row.terms.iter().map(|term| step_in(term.0)).collect::<Option<_>>()?;
        let last = step_in(row.terms.iter().find(|term| self.widened.divergence.varies(term.0))?.0)?;
        let Op::Step { length: Some(Length::Short(entries)), .. } = *function.def(last).0 else { return None };
        let is_dense = self.stage.steps.contains(&(last, scalar.size().into()));
        let is_whole = entries.is_power_of_two() && u32::from(entries) * scalar.size() >= BLOCK.into();
        let (ty, each) = self.piece(scalar, entries.into()).filter(|_| is_dense && is_whole && row.constant == 0)?;
        row.terms = row.terms.into_iter().zip(steps).filter(|term| term.1 != last).map(|term| term.0).collect();
        for term in &mut row.terms {
            let Form::Uniform(bytes) = self.form(term.0) else { return None };
            term.0 = bytes;
        }
        let (base, b) = (self.uniform(old.base), &mut self.r.b);
        let (offset, words) = (row.build(b), (each as u16).min(entries) * scalar.size() as u16 / 4);
        let piece = |n: u16| {
            let at = Access { base, offset, displacement: (4 * n * words).into(), lanes: words, ..*old };
            let loaded = b.load(Scalar::U32.by(words), at);
            let repeated = b.shuffle(&[loaded], (0..ty.size() as u16 / 4).map(|lane| lane % words));
            b.op(ty, Op::Bitcast, &[repeated])
        };
        Some((offset, (0..entries.div_ceil(each as u16)).map(piece).collect()))
    }
}

fn pick(b: &mut Builder, pieces: &[Value], index: Value) -> Value {
    let table = b.ty(pieces[0]);
    let each = if table.scalar.size() == 1 { BLOCK } else { table.lanes };
    if let [piece] = *pieces {
        let index = if each == BLOCK { b.with_constant(Binary::And, index, each - 1) } else { index };
        return b.op(b.ty(index).with(table.scalar), Op::Pick, &[piece, index]);
    }
    let half = pieces.len().next_power_of_two() / 2;
    let (low, high) = (pick(b, &pieces[..half], index), pick(b, &pieces[half..], index));
    let bit = b.with_constant(Binary::And, index, half as u16 * each);
    let is_low = b.compare_to(Compare::Eq, bit, 0);
    b.select(is_low, low, high)
}
