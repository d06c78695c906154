//! Stages whose rows are read in order, as in a pipeline of stencils, keep only their latest rows.
//!
//! Their nests and the one that they feed become one loop over rows, in which each runs as far ahead as its readers
//! need. That loop is sequential, so threads take strips of it, and compute the rows between strips twice.
//!
//! An update in place overwrites what its stage reads. So a first pass over the strips computes the rows at their edges,
//! and the second computes each other row just in time.

mod pipeline;

use rustc_hash::{FxHashMap, FxHashSet};

use self::pipeline::{Edges, Pipeline, Ring};
use super::tasks;
use crate::array::nest::touches;
use crate::ir::*;
use crate::policy::{Chooser, Optimisation};
use crate::remark::Storage;
use crate::target::CACHE_LINE;

/// A strip is this many times as high as the rows that are computed twice, and there are at most so many strips.
const STRIP_FACTOR: i64 = 32;

pub(super) fn fold(function: &Function) -> Option<Function> {
    let stages = Some(function.unaddressed_locals()).filter(|locals| !locals.is_empty())?;
    let (mut counts, mut pipelines, chooser) =
        (FxHashMap::<Value, usize>::default(), Vec::new(), Chooser::of(function));
    touches(&function.body.stmts).iter().for_each(|touch| *counts.entry(touch.at.base).or_default() += 1);
    function.body.walk(&mut |stmt| {
        for region in stmt.regions().filter(|region| region.stmts.iter().any(|stmt| matches!(stmt, Stmt::Local(_)))) {
            pipelines.extend(Pipeline::all_in(function, region, &stages, &counts));
        }
    });
    pipelines.retain(|_| chooser.wants(Optimisation::Ring, true));
    let (r, sinks) = (Rewriter::new(function), pipelines.iter().map(|it| (it.sink.rows.index(), it)).collect());
    let rings = pipelines.iter().flat_map(|pipeline| &pipeline.rings);
    let moved = rings.clone().map(|ring| std::ptr::from_ref(ring.nest.stmt)).collect();
    let rings = rings.map(|ring| (ring.array, ring)).collect();
    (!pipelines.is_empty()).then(|| Folder { r, chooser, sinks, moved, rings, strips: FxHashMap::default() }.run())
}

struct Folder<'a> {
    r: Rewriter<'a>,
    chooser: Chooser,
    /// By the index of their rows.
    sinks: FxHashMap<Value, &'a Pipeline<'a>>,
    /// The nests that run in their sink's place.
    moved: FxHashSet<*const Stmt>,
    rings: FxHashMap<Value, &'a Ring<'a>>,
    /// For each ring, the current strip of its sink.
    strips: FxHashMap<Value, Strip>,
}

#[derive(Clone, Copy)]
struct Strip {
    number: Value,
    start: Value,
    end: Value,
}

builds!(Folder<'_>);

impl<'a> Rewrite<'a> for Folder<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            _ if self.moved.contains(&std::ptr::from_ref(stmt)) => {}
            Stmt::Local(array) if let Some(ring) = self.rings.get(array) => {
                self.r.remark_on(*array, Storage::Ring { rows: ring.rows })
            }
            Stmt::For(it) if let Some(&pipeline) = self.sinks.get(&it.index()) => self.strips(pipeline),
            Stmt::Load(value, at) | Stmt::Store(value, at) if let Some(&ring) = self.rings.get(&at.base) => {
                let (mut indices, array) = (self.r.get_all(self.r.old.indices(at)), self.r.get(at.base));
                indices[0] = self.slot(ring, indices[0]).0;
                if let Stmt::Store(..) = stmt {
                    let value = self.r.get(*value);
                    return self.r.b.write(value, array, &indices);
                }
                let element = self.r.b.element(array, &indices);
                let loaded = self
                    .r
                    .b
                    .load(self.r.old.ty(*value), Access { frozen: at.frozen && ring.edges.is_none(), ..element });
                self.r.set(*value, loaded);
            }
            _ => self.copy(stmt),
        }
    }
}

impl<'a> Folder<'a> {
    fn strips(&mut self, pipeline: &'a Pipeline<'a>) {
        let (sink, span) = (pipeline.sink.rows, pipeline.sink.rows.kind.span);
        let warm_up = pipeline.rings.iter().map(|ring| ring.lead - ring.first).max().unwrap_or(0) as i64;
        let (all, b) = ((self.r.get(sink.start), self.r.get(sink.end)), &mut self.r.b);
        let (length, most) = (b.sub(all.1, all.0), b.int(STRIP_FACTOR));
        let height = b.pieces(length, most);
        let height =
            self.chooser.amount(b.with_constant(Binary::Max, height, STRIP_FACTOR * warm_up), &[b.int(1), b.int(5)]);
        let (zero, one, count) = (b.int(0), b.int(1), b.pieces(length, height));
        let in_place = Vec::from_iter(pipeline.rings.iter().filter(|ring| ring.edges.is_some()));
        in_place.iter().for_each(|ring| self.allocate(ring, count));
        let pass = |this: &mut Self, is_main: Value| {
            this.each((zero, count), tasks(span), |this, number| {
                let (start, end) = this.r.b.nth_piece(all, height, number);
                for ring in &pipeline.rings {
                    this.strips.insert(ring.array, Strip { number, start, end });
                    if ring.edges.is_none() && ring.rows > 1 {
                        this.allocate(ring, one);
                    }
                }
                let early = this.r.b.with_constant(Binary::Sub, start, warm_up);
                this.each((early, end), LoopKind::sequential(span), |this, y| this.step(pipeline, start, y, is_main));
            })
        };
        if in_place.is_empty() {
            let is_main = self.r.b.bool(true);
            return pass(self, is_main);
        }
        let passes = (zero, self.r.b.int(2));
        self.each(passes, LoopKind::pieces(span), |this, n| {
            let is_main = this.r.b.compare(Compare::Eq, n, one);
            pass(this, is_main)
        });
    }

    /// The rows that are due when the sink is at row `y` of a strip. Only edges are due before the main pass.
    fn step(&mut self, pipeline: &'a Pipeline<'a>, start: Value, y: Value, is_main: Value) {
        let done = self.r.b.sub(y, start);
        for ring in pipeline.rings.iter().rev() {
            // Its loads are frozen, so they must not look the same from one row to the next.
            if ring.edges.is_none() && ring.rows == 1 {
                let one = self.r.b.int(1);
                self.allocate(ring, one);
            }
            let row = self.r.b.with_constant(Binary::Add, y, ring.lead);
            let (is_edge, b) = (self.slot(ring, row).1, &mut self.r.b);
            let conditions = [b.at_least(done, ring.first - ring.lead), b.binary(Binary::Xor, is_edge, is_main)];
            let is_due = b.all_of(conditions);
            self.only_if(is_due, |this| this.one_row(ring.nest.stmt, ring.nest.rows, row));
        }
        let has_started = self.r.b.at_least(done, 0);
        let is_due = self.r.b.and(has_started, is_main);
        self.only_if(is_due, |this| drop(this.iteration(pipeline.sink.rows, y, &[])));
    }

    /// Where a row is kept, and whether it is an edge. Each strip has its ring, then its head, then its tail.
    fn slot(&mut self, ring: &Ring<'_>, row: Value) -> (Value, Value) {
        let (strip, b) = (self.strips[&ring.array], &mut self.r.b);
        let (mut slot, mut is_edge) = (b.with_constant(Binary::And, row, ring.rows - 1), b.bool(false));
        let Some(Edges { head, tail }) = ring.edges else { return (slot, is_edge) };
        let edges = [(strip.end, ring.lead - tail, tail, head), (strip.start, ring.first, head, 0)];
        for (bound, distance, length, before) in edges {
            let first = b.with_constant(Binary::Add, bound, distance);
            let position = b.sub(row, first);
            let is_here = b.compare_to(Compare::Within, position, length);
            let here = b.with_constant(Binary::Add, position, i128::from(ring.rows) + before);
            (slot, is_edge) = (b.select(is_here, here, slot), b.or(is_edge, is_here));
        }
        let first = b.with_constant(Binary::Mul, strip.number, ring.slots());
        (b.add(first, slot), is_edge)
    }

    /// Copies a nest for one of its rows, if it has that.
    fn one_row(&mut self, stmt: &'a Stmt, rows: &'a For, row: Value) {
        let Stmt::If(guard) = stmt else {
            let end = self.r.get(rows.end);
            let exists = self.r.b.compare(Compare::Within, row, end);
            return self.only_if(exists, |this| drop(this.iteration(rows, row, &[])));
        };
        let condition = self.r.get(guard.condition);
        self.only_if(condition, |this| {
            for stmt in &guard.then.stmts {
                match stmt.contains(&|stmt| matches!(stmt, Stmt::For(it) if std::ptr::eq(it, rows))) {
                    true => this.one_row(stmt, rows, row),
                    false => this.statements(std::slice::from_ref(stmt)),
                }
            }
        });
    }

    /// Memory for so many strips. Each row starts a cache line.
    fn allocate(&mut self, ring: &Ring<'_>, strips: Value) {
        let (element, mut shape) = (self.r.old.local_element(ring.array), self.r.get_all(self.r.old.shape(ring.array)));
        let (b, line) = (&mut self.r.b, i64::from(CACHE_LINE / element.size()));
        shape[0] = b.with_constant(Binary::Mul, strips, ring.slots());
        if let [_, width] = &mut shape[..] {
            let past = b.with_constant(Binary::Add, *width, line - 1);
            *width = b.with_constant(Binary::And, past, -line);
        }
        let array = b.working_array(element, &shape);
        self.r.set(ring.array, array);
    }
}
