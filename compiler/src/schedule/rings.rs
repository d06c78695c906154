//! Stages whose rows are read in order, as in a pipeline of stencils, keep only their latest rows.
//!
//! Their nests and the one that they feed become one loop over rows, in which each runs as far ahead as its readers
//! need. That loop is sequential, so threads take strips of it, and compute the rows between strips twice.

use rustc_hash::{FxHashMap, FxHashSet};

use super::tasks;
use crate::array::nest::{Touch, distance, loops_under_guards, touches};
use crate::ir::*;
use crate::policy::{Chooser, Optimisation};
use crate::remark::Storage;
use crate::target::CACHE_LINE;

/// A ring of more rows would leave the caches, as a whole array does.
const MOST_ROWS: i128 = 64;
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
    (!pipelines.is_empty()).then(|| Folder { r, chooser, sinks, moved, rings }.run())
}

/// A statement that is one map over rows, under any guards.
struct Nest<'a> {
    stmt: &'a Stmt,
    rows: &'a For,
    touches: Vec<Touch<'a>>,
}

impl<'a> Nest<'a> {
    fn of(function: &Function, region: &'a Region, position: usize) -> Option<Nest<'a>> {
        let stmt = &region.stmts[position];
        let rows = match stmt {
            Stmt::For(it) => it,
            Stmt::If(it) if it.otherwise.stmts.is_empty() => match &loops_under_guards(&it.then)[..] {
                [path] => path.last()?.as_loop()?,
                _ => return None,
            },
            _ => return None,
        };
        let is_plain = |stmt: &Stmt| !stmt.writes() && !matches!(stmt, Stmt::Local(_));
        let [mut all, mut inner] = [0, 0];
        stmt.walk(&mut |stmt| all += usize::from(!is_plain(stmt)));
        rows.body.walk(&mut |stmt| inner += usize::from(!is_plain(stmt)));
        let touches = touches(std::slice::from_ref(stmt));
        // If neighbouring rows are adjacent in memory, this loop should have the lanes.
        let runs_across = |touch: &Touch<'_>| match function.indices(touch.at) {
            [_, .., last] => Linear::wrapping(function, *last).coefficient(rows.index()) != 0,
            _ => false,
        };
        let suits = rows.kind.is_map()
            && !rows.kind.is_outer
            && rows.body.contains(&Stmt::is_loop)
            && stmt.results().is_empty();
        (suits && all == inner && !touches.iter().any(runs_across)).then_some(Nest { stmt, rows, touches })
    }

    /// For each access to an array, how far its row is from the current one. None if that is no constant.
    fn reach(&self, function: &Function, array: Value) -> Option<Vec<i128>> {
        let rows =
            self.touches.iter().filter(|touch| touch.at.base == array).map(|touch| function.indices(touch.at).first());
        rows.map(|row| distance(function, *row?, self.rows)).collect()
    }
}

/// A stage that keeps only some rows.
pub(super) struct Ring<'a> {
    array: Value,
    nest: Nest<'a>,
    /// While the sink is at row `y`, the nest computes row `y + lead`.
    lead: i128,
    /// A strip of the sink that starts at row `y` needs the rows from `y + first`.
    first: i128,
    /// A power of two.
    rows: u32,
}

struct Pipeline<'a> {
    /// Each before those that it reads.
    rings: Vec<Ring<'a>>,
    sink: Nest<'a>,
}

impl<'a> Pipeline<'a> {
    fn all_in(
        function: &Function,
        region: &'a Region,
        stages: &FxHashSet<Value>,
        counts: &FxHashMap<Value, usize>,
    ) -> Vec<Self> {
        let mut pipelines: Vec<Pipeline<'a>> = Vec::new();
        let is_here = |array: &Value| region.stmts.iter().any(|stmt| matches!(stmt, Stmt::Local(it) if it == array));
        for nest in (0..region.stmts.len()).rev().filter_map(|position| Nest::of(function, region, position)) {
            let stage = nest.stage(function).filter(|array| stages.contains(array) && is_here(array));
            let reader = stage.and_then(|array| {
                let own = nest.reach(function, array).filter(|rows| rows.iter().all(|&row| row == 0))?.len();
                let window = |(n, pipeline): (usize, &Pipeline<'_>)| {
                    Some((n, array, pipeline.window(function, array, counts[&array] - own)?))
                };
                pipelines.iter().enumerate().find_map(window)
            });
            match reader {
                Some((n, array, [first, oldest, lead])) => {
                    let rows = ((lead - oldest + 1) as u32).next_power_of_two();
                    pipelines[n].rings.push(Ring { array, nest, lead, first, rows });
                }
                None => pipelines.push(Pipeline { rings: Vec::new(), sink: nest }),
            }
        }
        pipelines.retain(|pipeline| !pipeline.rings.is_empty());
        pipelines
    }

    /// If it has all the `reads` of an array: the first row that a strip needs, and the oldest and newest in use at once.
    fn window(&self, function: &Function, array: Value, reads: usize) -> Option<[i128; 3]> {
        let readers = self.rings.iter().map(|ring| (&ring.nest, ring.first, ring.lead)).chain([(&self.sink, 0, 0)]);
        let mut rows = Vec::new();
        for (nest, first, lead) in readers {
            rows.extend(nest.reach(function, array)?.into_iter().map(|distance| (first + distance, lead + distance)));
        }
        let (first, current) = (rows.iter().map(|row| row.0).min()?, rows.iter().map(|row| row.1));
        let (oldest, newest) = (current.clone().min()?, current.max()?);
        (rows.len() == reads && newest - first < MOST_ROWS).then_some([first, oldest, newest])
    }
}

impl Nest<'_> {
    /// The one array that it writes, if it can do so at any later time.
    fn stage(&self, function: &Function) -> Option<Value> {
        let own = self.rows.body.definitions();
        let mut shared = self.touches.iter().filter(|touch| !touch.at.frozen && !own.contains(&touch.at.base));
        let array = shared.clone().next()?.at.base;
        (function.bits(self.rows.start) == Some(0) && shared.all(|touch| touch.is_store && touch.at.base == array))
            .then_some(array)
    }
}

struct Folder<'a> {
    r: Rewriter<'a>,
    chooser: Chooser,
    /// By the index of their rows.
    sinks: FxHashMap<Value, &'a Pipeline<'a>>,
    /// The nests that run in their sink's place.
    moved: FxHashSet<*const Stmt>,
    rings: FxHashMap<Value, &'a Ring<'a>>,
}

builds!(Folder<'_>);

impl<'a> Rewrite<'a> for Folder<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.r
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            _ if self.moved.contains(&std::ptr::from_ref(stmt)) => {}
            Stmt::Local(array) if let Some(ring) = self.rings.get(array) => {
                self.r.remark_on(*array, Storage::Ring { rows: ring.rows })
            }
            Stmt::For(it) if let Some(&pipeline) = self.sinks.get(&it.index()) => self.strips(pipeline),
            Stmt::Load(value, at) | Stmt::Store(value, at) if let Some(ring) = self.rings.get(&at.base) => {
                let (mut indices, array) = (self.r.get_all(self.r.old.indices(at)), self.r.get(at.base));
                indices[0] = self.r.b.with_constant(Binary::And, indices[0], ring.rows - 1);
                if let Stmt::Store(..) = stmt {
                    let value = self.r.get(*value);
                    return self.r.b.write(value, array, &indices);
                }
                let element = self.r.b.element(array, &indices);
                let loaded = self.r.b.load(self.r.old.ty(*value), Access { frozen: at.frozen, ..element });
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
        let strips = (b.int(0), b.pieces(length, height));
        self.each(strips, tasks(span), |this, strip| {
            let (start, end) = this.r.b.nth_piece(all, height, strip);
            pipeline.rings.iter().filter(|ring| ring.rows > 1).for_each(|ring| this.allocate(ring));
            let early = this.r.b.with_constant(Binary::Sub, start, warm_up);
            this.each((early, end), LoopKind::sequential(span), |this, y| {
                let done = this.r.b.sub(y, start);
                for ring in pipeline.rings.iter().rev() {
                    // Its loads are frozen, so they must not look the same from one row to the next.
                    if ring.rows == 1 {
                        this.allocate(ring);
                    }
                    let (is_needed, row) = (
                        this.r.b.at_least(done, ring.first - ring.lead),
                        this.r.b.with_constant(Binary::Add, y, ring.lead),
                    );
                    this.only_if(is_needed, |this| this.one_row(ring.nest.stmt, ring.nest.rows, row));
                }
                let is_due = this.r.b.at_least(done, 0);
                this.only_if(is_due, |this| drop(this.iteration(sink, y, &[])));
            });
        });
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

    /// Each row starts a cache line.
    fn allocate(&mut self, ring: &Ring<'_>) {
        let (element, mut shape) = (self.r.old.local_element(ring.array), self.r.get_all(self.r.old.shape(ring.array)));
        let (b, line) = (&mut self.r.b, i64::from(CACHE_LINE / element.size()));
        shape[0] = b.int(ring.rows.into());
        if let [_, width] = &mut shape[..] {
            let past = b.with_constant(Binary::Add, *width, line - 1);
            *width = b.with_constant(Binary::And, past, -line);
        }
        let array = b.working_array(element, &shape);
        self.r.set(ring.array, array);
    }
}
