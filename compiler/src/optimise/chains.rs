//! Cuts long chains of branches, as `elif` and early exits make, into pieces that follow each other.
//!
//! Each level of nesting keeps masks and results alive, and is walked again by every pass that looks inside a region.
//! So a chain would cost the square of its length, and soon nest deeper than a shader may.

use rustc_hash::FxHashMap;

use crate::ir::*;

/// The branches that nest in one piece.
const LINKS: usize = 16;

pub(crate) fn cut_chains(function: Function) -> Function {
    let mut branches = Vec::new();
    function.body.walk(&mut |stmt| branches.extend(as_branch(stmt)));
    let mut lengths = Lengths::default();
    for it in branches.into_iter().rev() {
        lengths.0.insert(it, 1 + lengths.of_tail(&it.then).max(lengths.of_tail(&it.otherwise)));
    }
    if lengths.0.values().all(|&length| length <= LINKS) {
        return function;
    }
    Cutter { r: Rewriter::new(&function), lengths }.run()
}

/// For each branch, the longest chain that it starts. A chain goes on through the last statement of a side.
#[derive(Default)]
struct Lengths(FxHashMap<*const If, usize>);

impl Lengths {
    fn of_tail(&self, side: &Region) -> usize {
        tail(side).map_or(0, |it| self.0[&std::ptr::from_ref(it)])
    }
}

fn as_branch(stmt: &Stmt) -> Option<&If> {
    if let Stmt::If(it) = stmt { Some(it) } else { None }
}

fn tail(side: &Region) -> Option<&If> {
    as_branch(side.stmts.last()?)
}

fn side(it: &If, taken: bool) -> &Region {
    if taken { &it.then } else { &it.otherwise }
}

/// One branch of a chain.
struct Link<'a> {
    it: &'a If,
    /// The side that has the next link.
    onward: Option<bool>,
    /// For each side, false first, the results of the whole chain if it ends there.
    results: [Values; 2],
}

impl<'a> Link<'a> {
    /// What a side runs before the next link.
    fn stmts(&self, taken: bool) -> &'a [Stmt] {
        let stmts = &side(self.it, taken).stmts;
        &stmts[..stmts.len() - usize::from(self.onward == Some(taken))]
    }

    fn uses(&self, function: &Function) -> Vec<Value> {
        let mut uses = vec![self.it.condition];
        for taken in [false, true] {
            for stmt in self.stmts(taken) {
                uses.extend(stmt.operands(function));
                uses.extend(stmt.regions().flat_map(|region| function.captures(region)));
            }
            uses.extend(self.results[usize::from(taken)].iter().filter(|_| self.onward != Some(taken)));
        }
        uses
    }
}

struct Cutter<'a> {
    r: Rewriter<'a>,
    lengths: Lengths,
}

builds!(Cutter<'_>);

impl<'a> Rewrite<'a> for Cutter<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::If(it) if self.lengths.0[&std::ptr::from_ref(it)] > LINKS => self.cut(it),
            _ => self.copy(stmt),
        }
    }
}

impl<'a> Cutter<'a> {
    fn links(&self, first: &'a If) -> Vec<Link<'a>> {
        let link = |it: &'a If, wanted: &[Value]| {
            let [otherwise, then] = [false, true].map(|taken| self.lengths.of_tail(side(it, taken)));
            let results = [false, true].map(|taken| {
                let yielded = |value| it.results.binary_search(value).map_or(*value, |n| side(it, taken).yields[n]);
                wanted.iter().map(yielded).collect()
            });
            Link { it, onward: (then + otherwise > 0).then_some(then > otherwise), results }
        };
        let next = |last: &Link<'a>| {
            let taken = last.onward?;
            Some(link(tail(side(last.it, taken))?, &last.results[usize::from(taken)]))
        };
        std::iter::successors(Some(link(first, &first.results)), next).collect()
    }

    /// Each piece yields whether the chain goes on, the chain's results if not, and what later pieces use of it.
    fn cut(&mut self, first: &'a If) {
        let links = self.links(first);
        let mut last_piece = FxHashMap::default();
        for (n, link) in links.iter().enumerate() {
            last_piece.extend(link.uses(self.r.old).into_iter().map(|value| (value, n / LINKS)));
        }
        let (mut goes_on, mut results) = (self.r.b.bool(true), self.blanks(&first.results));
        for (n, piece) in links.chunks(LINKS).enumerate() {
            let passed = piece.iter().filter_map(|link| Some(link.stmts(link.onward?))).flatten();
            let is_used_later = |value: &Value| last_piece.get(value).is_some_and(|&last| last > n);
            let exports: Values = passed.flat_map(Stmt::results).copied().filter(is_used_later).collect();
            let skipped = self.ending(&results, &exports);
            let yields = self.when(goes_on, &skipped, |this| this.nest(piece, &first.results, &exports));
            let (state, exported) = yields.split_at(1 + results.len());
            (goes_on, results) = (state[0], state[1..].into());
            self.r.set_all(&exports, exported);
        }
        self.r.set_all(&first.results, &results);
    }

    fn nest(&mut self, piece: &[Link<'a>], results: &[Value], exports: &[Value]) -> Values {
        let Some((link, rest)) = piece.split_first() else {
            return [&[self.r.b.bool(true)], &self.blanks(results)[..], &self.r.get_all(exports)].concat().into();
        };
        let condition = self.r.get(link.it.condition);
        self.r.b.place = link.it.span;
        self.either(condition, link.it.cold, |this, taken| {
            this.statements(link.stmts(taken));
            if link.onward == Some(taken) {
                return this.nest(rest, results, exports);
            }
            let results = this.r.get_all(&link.results[usize::from(taken)]);
            this.ending(&results, exports)
        })
    }

    /// What a piece yields once the chain has ended.
    fn ending(&mut self, results: &[Value], exports: &[Value]) -> Values {
        [&[self.r.b.bool(false)], results, &self.blanks(exports)].concat().into()
    }

    /// Stand-ins for old values, on paths that never read them.
    fn blanks(&mut self, old: &[Value]) -> Values {
        old.iter().map(|&value| self.r.b.constant(self.r.old.ty(value), 0)).collect()
    }
}
