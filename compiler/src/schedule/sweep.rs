//! Totals down the columns of a large array, as in `sum(x, axis=0)` and `v @ m`.
//!
//! One vector of columns at a time would take a few bytes from each of many pages. So the totals of a block of columns
//! are kept in memory, and take a few rows at a time, each of which a prefetcher can follow.

use rustc_hash::FxHashMap;

use super::{tasks, versions};
use crate::array::contraction::Route;
use crate::array::nest::{Step, loops_under_guards, touches};
use crate::ir::*;
use crate::optimise::Divergence;
use crate::policy::{Chooser, Optimisation};
use crate::remark::Decision;
use crate::target::{CACHE_LINE, CACHE_WAYS, MEMORY_SLOTS, NEAR_CACHE, PAGE};

/// So many rows are taken at once, if they fill at most half of the nearest cache.
const SHORT_ROWS: u32 = 32;

type Range = (Value, Value);

pub(super) fn sweep(function: &Function) -> Option<Function> {
    let (mut nests, chooser) = (FxHashMap::default(), Chooser::of(function));
    function.body.walk(&mut |stmt| {
        let Stmt::For(columns) = stmt else { return };
        let swept = swept(function, columns);
        nests.extend((!swept.is_empty() && chooser.wants(Optimisation::Sweep, true)).then(|| (columns.index(), swept)));
    });
    (!nests.is_empty())
        .then(|| Sweeper { r: Rewriter::new(function), chooser, nests: &nests, totals: FxHashMap::default() }.run())
}

/// The loops in a map that go down columns, each with the bytes of an element.
fn swept<'a>(function: &Function, columns: &'a For) -> Vec<(Route<'a>, u32)> {
    let is_innermost = |path: &Vec<Step<'_>>| {
        let depth = path.last().and_then(|step| step.as_loop());
        depth.is_some_and(|it| {
            it.kind.order() != Some(Order::Line) && !it.inits.is_empty() && !it.body.contains(&Stmt::is_loop)
        })
    };
    let is_plain_map = columns.kind.is_map() && !columns.kind.is_outer && columns.kind.plan.lanes.is_none();
    let paths = Vec::from_iter(
        if is_plain_map { loops_under_guards(&columns.body) } else { vec![] }.into_iter().filter(is_innermost),
    );
    if paths.is_empty() {
        return Vec::new();
    }
    let own = columns.body.definitions();
    let examine = |steps| {
        let route = Route::new(function, steps, &own)?;
        let by_term = Divergence::of(function, route.depth);
        let goes_down = |at: &Access| match function.indices(at) {
            [rows @ .., last] => {
                rows.iter().any(|&row| by_term.varies(row))
                    && Linear::wrapping(function, *last).coefficient(columns.index()) == 1
            }
            [] => false,
        };
        let load = touches(&route.depth.body.stmts).into_iter().find(|load| goes_down(load.at))?;
        Some((route, function.ty(load.value).size()))
    };
    paths.into_iter().filter_map(examine).collect()
}

struct Sweeper<'a> {
    r: Rewriter<'a>,
    chooser: Chooser,
    /// By the index of their columns.
    nests: &'a FxHashMap<Value, Vec<(Route<'a>, u32)>>,
    /// The loops that have been run already, by their index.
    totals: FxHashMap<Value, (Block<'a>, Values)>,
}

#[derive(Clone, Copy)]
struct Block<'a> {
    columns: &'a For,
    range: Range,
}

builds!(Sweeper<'_>);

impl<'a> Rewrite<'a> for Sweeper<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::For(it) if let Some((block, arrays)) = self.totals.get(&it.index()).cloned() => {
                let state = self.read(block, it, &arrays);
                let totals = it
                    .kind
                    .order()
                    .filter(|_| it.kind.is_sum())
                    .map_or(state.clone(), |order| order.after_runs(&mut self.r.b, &state));
                self.r.set_all(&it.results, &totals);
            }
            Stmt::For(it) if let Some(nest) = self.nests.get(&it.index()) => {
                let pays = self.pays(it, nest);
                versions(self, pays, |this| this.copy(stmt), |this| this.blocks(it, nest));
            }
            _ => self.copy(stmt),
        }
    }
}

impl<'a> Sweeper<'a> {
    fn length(&mut self, it: &For) -> Value {
        let (start, end) = (self.r.get(it.start), self.r.get(it.end));
        self.r.b.sub(end, start)
    }

    /// Whether the rows are longer than a vector, too many to follow at once, and too large for the nearest cache.
    fn pays(&mut self, columns: &For, nest: &[(Route<'a>, u32)]) -> Value {
        let (guards, (route, size)) = (Values::from_iter(nest.iter().flat_map(|(route, _)| route.guards())), &nest[0]);
        let (mut conditions, width, height) = (self.r.get_all(&guards), self.length(columns), self.length(route.depth));
        let b = &mut self.r.b;
        let sizes = [width, height].map(|size| b.with_constant(Binary::Min, size, NEAR_CACHE));
        let count = b.mul(sizes[0], sizes[1]);
        let is_large = [
            b.at_least(width, CACHE_LINE / 2 / size + 1),
            b.at_least(height, 2 * CACHE_WAYS),
            b.at_least(count, NEAR_CACHE / size),
        ];
        let is_large = b.all_of(is_large);
        conditions.push(self.chooser.at_the_call(b, is_large));
        b.all_of(conditions)
    }

    fn blocks(&mut self, columns: &'a For, nest: &'a [(Route<'a>, u32)]) {
        let (all, length, b) =
            ((self.r.get(columns.start), self.r.get(columns.end)), self.length(columns), &mut self.r.b);
        // Long stretches of each row are read fastest, but threads need at least two blocks.
        let [least, most] = [PAGE / 4, NEAR_CACHE / 4].map(|bytes| b.int((bytes / nest[0].1).into()));
        let (blocks, two) = (b.pieces(length, most), b.int(2));
        let blocks = b.binary(Binary::Max, blocks, two);
        let even = b.pieces(length, blocks);
        let units = b.pieces(even, least);
        let width = self.chooser.amount(b.mul(units, least), &[b.int(3), b.int(16)]);
        let numbers = (b.int(0), b.pieces(length, width));
        self.each(numbers, tasks(columns.kind.span), |this, n| {
            let block = Block { columns, range: this.r.b.nth_piece(all, width, n) };
            for (route, _) in nest {
                let arrays = this.totals(block, route);
                this.totals.insert(route.depth.index(), (block, arrays));
            }
            this.each(block.range, columns.kind.clone(), |this, column| drop(this.iteration(columns, column, &[])));
        });
        nest.iter().for_each(|(route, _)| _ = self.totals.remove(&route.depth.index()));
    }

    /// Arrays with the loop's results for each column, or for a sum, with its state after the last run.
    fn totals(&mut self, block: Block<'a>, route: &'a Route<'a>) -> Values {
        let (depth, span) = (route.depth, route.depth.kind.span);
        self.r.b.remark(span, Decision::Sweep);
        let (terms, inits) =
            ((self.r.get(depth.start), self.r.get(depth.end)), |this: &mut Self| this.r.get_all(&depth.inits));
        let Some(order) = depth.kind.order().filter(|_| depth.kind.is_sum()) else {
            let arrays = self.filled(block, route, inits);
            self.add_terms(block, route, terms, &arrays);
            return arrays;
        };
        let state = self.filled(block, route, |this| {
            let zeros = inits(this);
            order.before_runs(&mut this.r.b, &zeros)
        });
        let length = order.run(self.r.old.ty(depth.inits[0]).scalar);
        self.for_nonempty((terms.0, terms.1, length), LoopKind::pieces(span), &[], |this, first, _| {
            let size = this.r.b.int(length);
            let run = this.r.b.piece(first, size, terms.1);
            let sums = this.filled(block, route, inits);
            this.add_terms(block, route, run, &sums);
            this.update(block, route, &state, |this| {
                let (before, run) = (this.read(block, depth, &state), this.read(block, depth, &sums));
                order.add_run(&mut this.r.b, &before, &run)
            });
            Values::new()
        });
        state
    }

    /// Long rows go in unrolled groups. Rows a power of two apart share their sets in the nearest cache, so a group leaves
    /// half of the ways to the totals and to what is prefetched. Short rows lie together, and go many at a time.
    fn add_terms(&mut self, block: Block<'a>, route: &'a Route<'a>, (start, end): Range, arrays: &[Value]) {
        let (depth, span, b) = (route.depth, route.depth.kind.span, &mut self.r.b);
        let is_light = self.r.old.static_cost(&depth.body) <= 2 * MEMORY_SLOTS;
        let group = self.chooser.amount(if is_light { i64::from(CACHE_WAYS / 2) } else { 1 }, &[1, 2]);
        let (length, width) = (b.sub(end, start), b.sub(block.range.1, block.range.0));
        let is_long = b.at_least(width, NEAR_CACHE / 2 / SHORT_ROWS / self.r.old.ty(depth.inits[0]).size());
        let (is_long, covered) = (self.chooser.at_the_call(b, is_long), b.with_constant(Binary::And, length, -group));
        let grouped = b.add(start, covered);
        let middle = b.select(is_long, grouped, start);
        self.for_each((start, middle, group), LoopKind::pieces(span), &[], |this, first, _| {
            this.update(block, route, arrays, |this| {
                (0..group).fold(this.read(block, depth, arrays), |totals, n| {
                    let term = this.r.b.with_constant(Binary::Add, first, n);
                    this.iteration(depth, term, &totals)
                })
            });
            Values::new()
        });
        self.for_each((middle, end, SHORT_ROWS.into()), LoopKind::pieces(span), &[], |this, first, _| {
            let size = this.r.b.int(SHORT_ROWS.into());
            let (first, last) = this.r.b.piece(first, size, end);
            this.update(block, route, arrays, |this| {
                let (before, kind) = (this.read(block, depth, arrays), depth.kind.copy(Version::Main));
                this.for_nonempty((first, last, 1), kind, &before, |this, term, totals| {
                    this.iteration(depth, term, totals)
                })
            });
            Values::new()
        });
    }

    fn filled(&mut self, block: Block<'a>, route: &'a Route<'a>, values: impl Fn(&mut Self) -> Values) -> Values {
        let (depth, width) = (route.depth, self.r.b.sub(block.range.1, block.range.0));
        let count = if depth.kind.is_sum() { values(self).len() } else { depth.inits.len() };
        let scalars = depth.inits.iter().cycle().take(count).map(|&init| self.r.old.ty(init).scalar);
        let arrays: Values = scalars.map(|scalar| self.r.b.working_array(scalar, &[width])).collect();
        self.update(block, route, &arrays, values);
        arrays
    }

    /// Stores new values for each column.
    fn update(
        &mut self,
        block: Block<'a>,
        route: &'a Route<'a>,
        arrays: &[Value],
        values: impl FnOnce(&mut Self) -> Values,
    ) {
        self.each(block.range, LoopKind::map(route.depth.kind.span), |this, column| {
            this.r.set(block.columns.index(), column);
            route.replay(this);
            let (values, at) = (values(this), [this.r.b.sub(column, block.range.0)]);
            values.into_iter().zip(arrays).for_each(|(value, &array)| this.r.b.write(value, array, &at));
        });
    }

    /// The current column of some arrays, which have the types of a loop's carried values.
    fn read(&mut self, block: Block<'a>, depth: &For, arrays: &[Value]) -> Values {
        let column = self.r.get(block.columns.index());
        let (at, scalars) =
            ([self.r.b.sub(column, block.range.0)], depth.inits.iter().cycle().map(|&it| self.r.old.ty(it).scalar));
        arrays.iter().zip(scalars).map(|(&array, scalar)| self.r.b.read(scalar, array, &at)).collect()
    }
}
