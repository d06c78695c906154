//! Runs a map over pixels and the map over their channels as one, where each pixel's channels follow those of the last.
//! Vectors then hold adjacent elements, with no shuffles and no short loop.

use rustc_hash::{FxHashMap, FxHashSet};

use super::versions;
use crate::array::nest::{Step, innermost_map, last_axis, touches};
use crate::ir::*;
use crate::policy::{Chooser, Optimisation};
use crate::remark::Decision;

pub(super) fn flatten(function: &Function) -> Option<Function> {
    let (mut nests, chooser, uses) = (FxHashMap::default(), Chooser::of(function), function.use_counts());
    function.body.walk(&mut |stmt| {
        let Stmt::For(it) = stmt else { return };
        nests.extend(
            Nest::of(function, it, &uses)
                .filter(|_| chooser.wants(Optimisation::Flat, true))
                .map(|nest| (it.index(), nest)),
        );
    });
    (!nests.is_empty()).then(|| Flattener { r: Rewriter::new(function), nests: &nests, flat: None }.run())
}

struct Nest<'a> {
    path: Vec<Step<'a>>,
    channels: &'a For,
    /// The arrays whose last two axes it goes through.
    arrays: Vec<Value>,
}

impl<'a> Nest<'a> {
    fn of(function: &Function, pixels: &'a For, uses: &[u32]) -> Option<Nest<'a>> {
        let channels = last_axis(function, pixels, uses)
            .filter(|_| !pixels.kind.is_outer && pixels.kind.version == Version::Main)?;
        let ((path, _), own) = (innermost_map(pixels)?, pixels.body.definitions());
        // These follow the pixel's index, and may only be part of a position.
        let (mut moving, mut arrays, mut is_legal) = (FxHashSet::from_iter([pixels.index()]), Vec::new(), true);
        pixels.body.walk(&mut |stmt| {
            let moves = |values: &[Value]| values.iter().any(|value| moving.contains(value));
            match stmt {
                Stmt::Let(value)
                    if let (op, args) = function.def(*value)
                        && moves(args) =>
                {
                    is_legal &= matches!(op, Op::Binary(Binary::Add | Binary::Sub) | Op::Index);
                    moving.insert(*value);
                }
                Stmt::Load(_, at) | Stmt::Store(_, at)
                    if moves(&[at.offset]) || function.indices(at).contains(&channels.index()) =>
                {
                    let [ref outer @ .., pixel, channel] = *function.indices(at) else { return is_legal = false };
                    let form = Linear::wrapping(function, pixel).minus(&Linear::atom(pixels.index()));
                    is_legal &= channel == channels.index()
                        && !moves(outer)
                        && form.terms.iter().all(|term| !own.contains(&term.0));
                    is_legal &=
                        !own.contains(&at.base) && !matches!(stmt, Stmt::Store(value, _) if moving.contains(value));
                    arrays.push(at.base);
                }
                _ => is_legal &= !moves(&stmt.operands(function)) && !stmt.regions().any(|inner| moves(&inner.yields)),
            }
        });
        is_legal &= path.iter().all(|step| step.stmt().controls(function).iter().all(|control| !own.contains(control)));
        // A matrix may have long rows, and a version for each of those would double the code of most kernels.
        let is_short = function.trips(channels).is_some()
            || touches(&channels.body.stmts).iter().any(|it| function.indices(it.at).len() > 2);
        (is_legal && is_short).then_some(Nest { path, channels, arrays })
    }
}

struct Flattener<'a> {
    r: Rewriter<'a>,
    /// By the index of their pixels.
    nests: &'a FxHashMap<Value, Nest<'a>>,
    /// The nest that is being built flat, with the pixel's index at 0, and the index of the flat loop.
    flat: Option<(&'a Nest<'a>, Value)>,
}

builds!(Flattener<'_>);

impl<'a> Rewrite<'a> for Flattener<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        match (stmt, self.flat) {
            (Stmt::Load(value, at) | Stmt::Store(value, at), Some((nest, position)))
                if self.r.old.indices(at).last() == Some(&nest.channels.index()) =>
            {
                let at = self.flat_element(at, position);
                if let Stmt::Store(..) = stmt {
                    let value = self.r.get(*value);
                    return self.r.b.store(value, at);
                }
                let loaded = self.r.b.load(self.r.old.ty(*value), at);
                self.r.set(*value, loaded);
            }
            (Stmt::For(it), _) if let Some(nest) = self.nests.get(&it.index()) => {
                let is_dense = self.is_dense(nest);
                let is_strided = self.r.b.not(is_dense);
                let strided = |this: &mut Self| {
                    let range = (this.r.get(it.start), this.r.get(it.end));
                    this.each(range, LoopKind { version: Version::Strided, ..it.kind.clone() }, |this, pixel| {
                        drop(this.iteration(it, pixel, &[]))
                    })
                };
                versions(self, is_strided, |this| this.flat_loop(it, nest), strided);
            }
            _ => self.copy(stmt),
        }
    }
}

impl<'a> Flattener<'a> {
    fn is_dense(&mut self, nest: &Nest<'_>) -> Value {
        let guards =
            nest.path.iter().filter_map(|step| if let Stmt::If(it) = step.stmt() { Some(it.condition) } else { None });
        let (mut conditions, count) = (self.r.get_all(&Values::from_iter(guards)), self.r.get(nest.channels.end));
        for &array in &nest.arrays {
            let (array, b) = (self.r.get(array), &mut self.r.b);
            let [.., pixel, channel] = b.layout(array).2[..] else { unreachable!("it has two axes") };
            let all = b.mul(channel, count);
            conditions.push(b.compare(Compare::Eq, pixel, all));
        }
        self.r.b.all_of(conditions)
    }

    fn flat_loop(&mut self, pixels: &'a For, nest: &'a Nest<'a>) {
        self.r.b.remark(pixels.kind.span, Decision::Flat);
        let [start, end, count] = [pixels.start, pixels.end, nest.channels.end].map(|value| self.r.get(value));
        let (zero, range) = (self.r.b.int(0), (self.r.b.mul(start, count), self.r.b.mul(end, count)));
        self.each(range, pixels.kind.clone(), |this, position| {
            this.flat = Some((nest, position));
            this.r.set(pixels.index(), zero);
            nest.path.iter().for_each(|step| this.statements(step.before()));
            this.iteration(nest.channels, zero, &[]);
            nest.path.iter().rev().for_each(|step| this.statements(step.after()));
            this.flat = None;
        });
    }

    fn flat_element(&mut self, at: &Access, position: Value) -> Access {
        let (array, mut indices, b) = (self.r.get(at.base), self.r.get_all(self.r.old.indices(at)), &mut self.r.b);
        let ((address, offset, mut strides), mut shape) = (b.layout(array), Values::from(b.shape(array)));
        let (count, last) = (shape.pop().expect("it has two axes"), shape.len() - 1);
        (shape[last], indices[last]) = (b.mul(shape[last], count), b.offset(position, &[indices[last]], &[count]));
        strides.remove(last);
        let flat = b.view(address, offset, &shape, &strides);
        Access { frozen: at.frozen, accumulates: at.accumulates, ..b.element(flat, &indices[..=last]) }
    }
}
