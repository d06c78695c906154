//! Finds the stages that can be rings, and how many rows each needs.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::array::nest::{Touch, Written, distance, loops_under_guards, touches};
use crate::ir::*;

/// A ring of more rows would leave the caches, as a whole array does.
const MOST_ROWS: i128 = 64;

/// A statement that is one map over rows, under any guards.
pub(super) struct Nest<'a> {
    pub stmt: &'a Stmt,
    pub rows: &'a For,
    position: usize,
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
        (suits && all == inner && !touches.iter().any(runs_across)).then_some(Nest { stmt, rows, position, touches })
    }

    /// For each access to an array, how far its row is from the current one. None if that is no constant.
    fn reach(&self, function: &Function, array: Value) -> Option<Vec<i128>> {
        let rows =
            self.touches.iter().filter(|touch| touch.at.base == array).map(|touch| function.indices(touch.at).first());
        rows.map(|row| distance(function, *row?, self.rows)).collect()
    }

    /// The one array that it writes.
    fn stage(&self, function: &Function) -> Option<Value> {
        let own = self.rows.body.definitions();
        let mut stores = self.touches.iter().filter(|touch| touch.is_store && !own.contains(&touch.at.base));
        let array = stores.next()?.at.base;
        let is_only_written = self.touches.iter().all(|touch| touch.is_store || touch.at.base != array);
        (function.bits(self.rows.start) == Some(0) && is_only_written && stores.all(|touch| touch.at.base == array))
            .then_some(array)
    }

    /// The loads that may see what some statements write.
    fn loads_after(&self, function: &Function, stmts: &[Stmt]) -> Vec<&'a Access> {
        let written = Written::by(function, stmts);
        let loads = self.touches.iter().filter(|touch| !touch.is_store).map(|touch| touch.at);
        loads.filter(|at| written.reaches(function, at)).collect()
    }

    /// While it is at row `y`, it reads what a later nest overwrites at the rows `y` plus these. None if those are no
    /// constants.
    fn overwritten_by(&self, function: &Function, later: &Nest<'_>) -> Option<Vec<i128>> {
        let row = |at: &Access, rows| distance(function, *function.indices(at).first()?, rows);
        let mut distances = Vec::new();
        for load in self.loads_after(function, std::slice::from_ref(later.stmt)) {
            let owner = function.owner(load.base)?;
            let stores = later.touches.iter().filter(|touch| touch.is_store).map(|touch| touch.at);
            for store in stores.filter(|store| function.owner(store.base).is_none_or(|it| it == owner)) {
                // Each nest may have made the same view for itself.
                (function.def(store.base) == function.def(load.base)).then_some(())?;
                distances.push(row(load, self.rows)? - row(store, later.rows)?);
            }
        }
        Some(distances)
    }
}

/// A stage that keeps only some rows.
pub(super) struct Ring<'a> {
    pub array: Value,
    pub nest: Nest<'a>,
    /// While the sink is at row `y`, the nest computes row `y + lead`.
    pub lead: i128,
    /// A strip of the sink that starts at row `y` needs the rows from `y + first`.
    pub first: i128,
    /// A power of two.
    pub rows: u32,
    /// It has these if the sink overwrites what it reads, as an update in place does.
    pub edges: Option<Edges>,
}

impl Ring<'_> {
    /// The rows that one strip keeps.
    pub fn slots(&self) -> i128 {
        i128::from(self.rows) + self.edges.map_or(0, |edges| edges.head + edges.tail)
    }
}

/// How many of the first and of the last rows that a strip needs depend on what other strips overwrite.
#[derive(Clone, Copy)]
pub(super) struct Edges {
    pub head: i128,
    pub tail: i128,
}

pub(super) struct Pipeline<'a> {
    /// Each before those that it reads.
    pub rings: Vec<Ring<'a>>,
    pub sink: Nest<'a>,
}

impl<'a> Pipeline<'a> {
    /// `counts` has the accesses to each array in all of the function.
    pub fn all_in(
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
                pipelines.iter().enumerate().find_map(|(n, pipeline)| {
                    let window = pipeline.window(function, array, counts[&array] - own)?;
                    Some((n, array, pipeline.in_time(function, region, &nest, window)?))
                })
            });
            match reader {
                Some((n, array, ([first, oldest, lead], edges))) => {
                    let rows = ((lead - oldest + 1) as u32).next_power_of_two();
                    pipelines[n].rings.push(Ring { array, nest, lead, first, rows, edges });
                }
                None => pipelines.push(Pipeline { rings: Vec::new(), sink: nest }),
            }
        }
        pipelines.retain(|pipeline| !pipeline.rings.is_empty());
        pipelines
    }

    /// If it has all the `reads` of an array: the first row that a strip needs, and the oldest and newest in use at once.
    fn window(&self, function: &Function, array: Value, reads: usize) -> Option<[i128; 3]> {
        // Edges are computed before any other row, so they cannot read a ring.
        let rings = self.rings.iter().filter(|ring| ring.edges.is_none());
        let mut rows = Vec::new();
        for (nest, first, lead) in rings.map(|ring| (&ring.nest, ring.first, ring.lead)).chain([(&self.sink, 0, 0)]) {
            rows.extend(nest.reach(function, array)?.into_iter().map(|distance| (first + distance, lead + distance)));
        }
        let (first, current) = (rows.iter().map(|row| row.0).min()?, rows.iter().map(|row| row.1));
        let (oldest, newest) = (current.clone().min()?, current.max()?);
        (rows.len() == reads).then_some([first, oldest, newest])
    }

    /// The window in which a stage reads everything before it changes, if it can wait for the sink at all.
    fn in_time(
        &self,
        function: &Function,
        region: &Region,
        nest: &Nest<'_>,
        [first, oldest, newest]: [i128; 3],
    ) -> Option<([i128; 3], Option<Edges>)> {
        let between = &region.stmts[nest.position + 1..self.sink.position];
        let distances = nest.overwritten_by(function, &self.sink)?;
        let span = distances.iter().min().zip(distances.iter().max());
        let lead = span.map_or(newest, |(least, _)| newest.max(-least));
        let edges = span.map(|(least, most)| Edges { head: (-least - first).max(0), tail: (most + lead).max(0) });
        let is_small = lead - first < MOST_ROWS && edges.is_none_or(|edges| edges.tail < MOST_ROWS);
        (is_small && nest.loads_after(function, between).is_empty()).then_some(([first, oldest, lead], edges))
    }
}
