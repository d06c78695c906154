//! Gives an invocation a few rows of one column of a stencil. The builder shares their loads and partial sums, so those
//! stay in registers, and neighbouring invocations still read and write adjacent elements.

use super::team::{Axis, can_fail};
use super::{Place, Scheduler, Survey, size};
use crate::ir::*;
use crate::optimise::Divergence;

const ROWS: u32 = 4;
/// The most slots of a body, which has a copy for each row.
const COPIED_SLOTS: u32 = 250;

impl Survey<'_> {
    /// The conditions of a nest's guards, if it reads several elements of an input for each of its rows and columns.
    pub(super) fn stencil(&self, nest: &[&For]) -> Option<Vec<Value>> {
        let (function, &[.., rows, columns]) = (self.function, nest) else { return None };
        let is_light = !columns.body.contains(&Stmt::is_loop) && function.static_cost(&columns.body) <= COPIED_SLOTS;
        (is_light && self.run_length(nest[0]) == 1 && !nest[0].body.contains(&can_fail)).then_some(())?;
        let axes = [rows, columns].map(|axis| Divergence::of(function, axis));
        let input = |stmt: &Stmt| match stmt {
            Stmt::Load(value, at) if at.frozen && axes.iter().all(|axis| axis.varies(at.offset)) => {
                // The parts of a complex number differ only in their displacement.
                Some((at.base, at.displacement, function.ty(*value)))
            }
            _ => None,
        };
        let inputs = Vec::from_iter(columns.body.stmts.iter().filter_map(input));
        let has_neighbours = inputs.iter().enumerate().any(|(n, input)| inputs[..n].contains(input));
        self.guards(nest).filter(|_| has_neighbours)
    }
}

impl<'a> Scheduler<'a, '_, '_> {
    /// Runs this workgroup's strips of a nest, if it is `rank` of `ranks`.
    pub(super) fn strips(&mut self, it: &'a For, axes: &[Axis], guards: &[Value], (rank, ranks): (Value, Value)) {
        let (Place { lane, lanes, .. }, n, mut strips) = (self.place, axes.len() - 2, axes.to_vec());
        let (rows, height, b) = (axes[n], self.word(ROWS), &mut self.r.b);
        strips[n] = Axis { start: b.int(0), length: b.pieces(rows.length, height), ..rows };
        let count = strips[1..].iter().fold(strips[0].length, |all, axis| b.mul(all, axis.length));
        let (skipped, stride) = (b.mul(rank, lanes), b.mul(ranks, lanes));
        let first = b.add(skipped, lane);
        self.with_bins(it, |this| {
            this.apart(&it.body.stmts, |this| {
                this.assuming(guards, &[], |this| {
                    this.deal(it, (first, count, stride), |this, item, _| {
                        this.pin(&strips, item);
                        this.strip(it, rows);
                        this.unpin(axes);
                        Values::new()
                    })
                });
            })
        });
    }

    /// The rows' loop is pinned at the number of the strip.
    fn strip(&mut self, it: &'a For, rows: Axis) {
        let (nth, b) = (self.pinned[&rows.index], &mut self.r.b);
        let nth = b.convert(nth, Scalar::U32);
        let skipped = b.with_constant(Binary::Mul, nth, ROWS);
        let following = b.with_constant(Binary::Add, skipped, ROWS);
        let is_whole = b.compare(Compare::Le, following, rows.length);
        let [first, end] = [skipped, rows.length].map(|offset| {
            let offset = size(b, offset);
            b.add(rows.start, offset)
        });
        let run = |this: &mut Self, row: Value| {
            this.pinned.insert(rows.index, row);
            this.iteration(it, this.pinned[&it.index()], &[]);
        };
        self.name(is_whole, "is_whole_strip");
        self.either(is_whole, false, |this, is_whole| {
            match is_whole {
                true => (0..ROWS).for_each(|nth| {
                    let row = this.r.b.with_constant(Binary::Add, first, nth);
                    run(this, row)
                }),
                false => this.each((first, end), LoopKind::sequential(it.kind.span), run),
            }
            Values::new()
        });
    }
}
