//! A long scatter of exact updates, like a histogram, goes into copies of its array, which are merged afterwards.
//!
//! Threads then share no bin, and neither do neighbouring iterations, which often choose the same one and would each
//! wait for the store before.

use rustc_hash::FxHashMap;

use super::ahead::WORTHWHILE;
use super::{tasks, versions};
use crate::array::nest::touches;
use crate::ir::*;
use crate::optimise::iteration_work;
use crate::policy::{Chooser, Optimisation};
use crate::remark::Decision;
use crate::target::{OWN_CACHE, THREAD_SLOTS};

/// An update waits about this many cycles for the one before it.
const COPIES: i64 = FLOAT_LATENCY as i64;
const MOST_CHUNKS: i64 = 16;
/// A chunk has this many slots of work for each bin, so that clearing and merging its copies does not show.
const WORK_FOR_A_BIN: i64 = 64 * COPIES;

pub(super) fn spread(function: &Function) -> Option<Function> {
    let (mut scatters, chooser) = (FxHashMap::default(), Chooser::of(function));
    function.body.walk(&mut |stmt| {
        let Stmt::For(it) = stmt else { return };
        scatters.extend(
            scatter(function, it).filter(|_| chooser.wants(Optimisation::Bins, true)).map(|found| (it.index(), found)),
        );
    });
    (!scatters.is_empty())
        .then(|| Spreader { r: Rewriter::new(function), chooser, scatters, is_inside: false, copies: None }.run())
}

/// The array, its type and the operation, if a loop does nothing to memory but update one array exactly.
fn scatter(function: &Function, it: &For) -> Option<(Value, Scalar, Binary)> {
    let touches =
        (it.kind.construct == Construct::Sequential && it.inits.is_empty()).then(|| touches(&it.body.stmts))?;
    let first = touches.iter().find(|touch| touch.is_store)?;
    let (array, scalar, op) = (first.at.base, function.ty(first.value).scalar, first.at.accumulates?);
    let owner = function.owner(array)?;
    let suits = touches.iter().all(|touch| match touch.is_store {
        true => (touch.at.base, touch.at.accumulates) == (array, Some(op)),
        false => touch.at.frozen || function.owner(touch.at.base).is_some_and(|other| other != owner),
    });
    let is_plain =
        !it.body.contains(&|stmt| matches!(stmt, Stmt::Call { .. })) && !it.body.definitions().contains(&array);
    (suits && is_plain && op.is_exact_on(scalar)).then_some((array, scalar, op))
}

struct Spreader<'a> {
    r: Rewriter<'a>,
    chooser: Chooser,
    /// By the loop's index.
    scatters: FxHashMap<Value, (Value, Scalar, Binary)>,
    /// A loop around here has been given both versions.
    is_inside: bool,
    /// The array of all copies, and the chunk and the copy that take updates here.
    copies: Option<(Value, [Value; 2])>,
}

builds!(Spreader<'_>);

impl<'a> Rewrite<'a> for Spreader<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        match (stmt, self.copies) {
            (Stmt::Store(term, at), Some((copies, which))) => {
                let (term, indices) = (self.r.get(*term), self.r.get_all(self.r.old.indices(at)));
                let element = self.r.b.element(copies, &[&which[..], &indices].concat());
                self.r.b.store(term, Access { accumulates: at.accumulates, ..element });
            }
            (Stmt::For(it), Some(_)) if it.inits.is_empty() => {
                let range = (self.r.get(it.start), self.r.get(it.end));
                self.take_turns(it, range);
            }
            (Stmt::For(it), _) if let Some(&scatter) = self.scatters.get(&it.index()).filter(|_| !self.is_inside) => {
                self.is_inside = true;
                self.choose(stmt, it, scatter);
                self.is_inside = false;
            }
            _ => self.copy(stmt),
        }
    }
}

impl<'a> Spreader<'a> {
    fn choose(&mut self, stmt: &'a Stmt, it: &'a For, (array, scalar, op): (Value, Scalar, Binary)) {
        let (all, shape) = ((self.r.get(it.start), self.r.get(it.end)), self.r.get_all(self.r.old.shape(array)));
        let (array, each, b) = (self.r.get(array), iteration_work(&mut self.r, it), &mut self.r.b);
        let (length, most_bins) = (b.sub(all.1, all.0), i64::from(OWN_CACHE / scalar.size()) / COPIES);
        let bins = shape.iter().fold(b.int(1), |bins, &size| {
            let [bins, size] = [bins, size].map(|count| b.with_constant(Binary::Min, count, most_bins + 1));
            b.mul(bins, size)
        });
        let (turns, least) =
            (b.with_constant(Binary::Min, length, 1 << 30), b.with_constant(Binary::Mul, bins, WORK_FOR_A_BIN));
        let work = b.mul(turns, each);
        let pays = [b.compare(Compare::Le, least, work), b.compare_to(Compare::Le, bins, most_bins)];
        let pays = b.all_of(pays);
        let pays = self.chooser.at_the_call(b, pays);
        versions(
            self,
            pays,
            |this| this.copy(stmt),
            |this| {
                let b = &mut this.r.b;
                b.remark(it.kind.span, Decision::Bins);
                let chunk_work = b.with_constant(Binary::Add, least, THREAD_SLOTS);
                let chunks = b.pieces(work, chunk_work);
                let chunks = this.chooser.amount(b.with_constant(Binary::Min, chunks, MOST_CHUNKS), &[b.int(2)]);
                let size = b.pieces(length, chunks);
                let (zero, chunks, count) = (b.int(0), b.pieces(length, size), b.int(COPIES));
                let (copies, identity) = (
                    b.working_array(scalar, &[&[chunks, count], &shape[..]].concat()),
                    b.constant(scalar, op.identity(scalar)),
                );
                this.each((zero, chunks), tasks(it.kind.span), |this, chunk| {
                    this.r.b.each_element(&[&[count], &shape[..]].concat(), &[chunk], &|b, at| {
                        b.write(identity, copies, at)
                    });
                    this.copies = Some((copies, [chunk, zero]));
                    let range = this.r.b.nth_piece(all, size, chunk);
                    this.take_turns(it, range);
                    this.copies = None;
                });
                this.r.b.each((zero, chunks), LoopKind::sequential(it.kind.span), |b, chunk| {
                    b.each_element(&shape, &[], &|b, at| {
                        let total = (0..COPIES).fold(b.read(scalar, array, at), |total, copy| {
                            let which = [chunk, b.int(copy)];
                            let part = b.read(scalar, copies, &[&which[..], at].concat());
                            b.binary(op, total, part)
                        });
                        b.write(total, array, at);
                    })
                });
            },
        );
    }

    /// Some iterations of a loop. Those of an innermost one take the copies in turn.
    fn take_turns(&mut self, it: &'a For, (start, end): (Value, Value)) {
        let (Some((copies, [chunk, first])), b) = (self.copies, &mut self.r.b) else { return };
        let is_innermost = !it.body.contains(&Stmt::is_loop) && self.r.old.static_cost(&it.body) < WORTHWHILE;
        let length = b.sub(end, start);
        let rounds = b.with_constant(Binary::And, length, if is_innermost { -COPIES } else { 0 });
        let middle = b.add(start, rounds);
        self.for_each((start, middle, COPIES), it.kind.copy(Version::Main), &[], |this, round, _| {
            for copy in 0..COPIES {
                this.copies = Some((copies, [chunk, this.r.b.int(copy)]));
                let index = this.r.b.with_constant(Binary::Add, round, copy);
                this.iteration(it, index, &[]);
            }
            Values::new()
        });
        self.copies = Some((copies, [chunk, first]));
        self.for_each((middle, end, 1), it.kind.copy(Version::Main), &[], |this, index, _| {
            this.iteration(it, index, &[])
        });
    }
}
