//! Joins maps that go through the same elements of an array, one after another, into one map. A local array that only
//! this map uses then needs just the current row, which may fit in registers.
//!
//! `fuse.rs` inlines an array that is written once. This serves those that are built in steps, column by column.

use rustc_hash::{FxHashMap, FxHashSet};

use super::nest::{Touch, distance, inside, is_guard, may_overlap, touches};
use crate::ir::*;
use crate::policy::{Chooser, Optimisation};
use crate::remark::Decision;

/// The most slots in a joined body, and the most maps. More would spill registers, and be compared in too many pairs.
pub(super) const LARGEST: u32 = 1000;
pub(super) const MOST_MEMBERS: usize = 16;

/// How many further maps are looked to, for the other readers of a stage.
const READERS: usize = 3;

/// How far down two nests must be able to go in step.
#[derive(Clone, Copy, PartialEq)]
enum Depth {
    Elements,
    /// Each keeps its own loops through a row.
    Rows,
}

pub(super) fn join(function: &Function) -> Option<Function> {
    join_to(function, Depth::Elements)
}

/// For a target that has no cache for a stage, and no rings.
pub(crate) fn join_rows(function: &Function) -> Option<Function> {
    join_to(function, Depth::Rows)
}

fn join_to(function: &Function, depth: Depth) -> Option<Function> {
    let mut survey = Survey { function, depth, counts: FxHashMap::default(), locals: function.unaddressed_locals() };
    touches(&function.body.stmts).iter().for_each(|touch| *survey.counts.entry(touch.at.base).or_default() += 1);
    let mut groups = Vec::new();
    function.body.walk(&mut |stmt| stmt.regions().for_each(|region| groups.extend(survey.groups(region))));
    (!groups.is_empty() && Chooser::of(function).wants(Optimisation::Joined, true)).then_some(())?;
    let members =
        groups.iter().flat_map(|group| group.members.iter().map(move |it| (std::ptr::from_ref(it.stmt), group)));
    let shrunk = groups.iter().flat_map(|group| group.shrunk.iter().copied()).collect();
    let (r, written) = (Rewriter::new(function), Vec::new());
    Some(Joiner { r, depth, groups: members.collect(), shrunk, written }.run())
}

/// A statement that is one long map, under any guards.
struct Nest<'a> {
    stmt: &'a Stmt,
    guards: Values,
    map: &'a For,
    touches: Vec<Touch<'a>>,
}

impl<'a> Nest<'a> {
    fn of(function: &Function, stmt: &'a Stmt) -> Option<Nest<'a>> {
        let (mut guards, mut last) = (Values::new(), stmt);
        while let Stmt::If(it) = last {
            let before;
            (last, before) = it.then.stmts.split_last().filter(|_| is_guard(it) && it.results.is_empty())?;
            before.iter().all(is_plain).then(|| guards.push(it.condition))?;
        }
        let Stmt::For(map) = last else { return None };
        let suits =
            map.kind.construct == Construct::Map { guard: None } && !map.kind.is_outer && is_long(function, last);
        let is_opaque = |stmt: &Stmt| stmt.writes() && !matches!(stmt, Stmt::Store(..));
        (suits && !stmt.contains(&is_opaque)).then(|| Nest {
            stmt,
            guards,
            map,
            touches: touches(std::slice::from_ref(stmt)),
        })
    }

    fn writes(&self) -> impl Iterator<Item = Value> {
        self.touches.iter().filter(|touch| touch.is_store).map(|touch| touch.at.base)
    }

    /// Whether a later nest can run each of its iterations right after the same one of this, down to the short loops.
    fn leads(&self, function: &Function, later: &Nest<'_>, depth: Depth) -> bool {
        let is_aligned = |a: &Touch<'_>, b: &Touch<'_>| {
            let in_step = |(&a, &b)| {
                distance(function, a, self.map).is_some_and(|it| distance(function, b, later.map) == Some(it))
            };
            function.def(a.at.base) == function.def(b.at.base)
                && function.indices(a.at).iter().zip(function.indices(b.at)).any(in_step)
        };
        let is_safe = |a: &Touch<'_>| {
            let conflicts = |b: &&Touch<'_>| (a.is_store || b.is_store) && may_overlap(function, a.at.base, b.at.base);
            later.touches.iter().filter(conflicts).all(|b| function.owner(a.at.base).is_some() && is_aligned(a, b))
        };
        (&self.guards, self.map.start, self.map.end) == (&later.guards, later.map.start, later.map.end)
            && self.touches.iter().all(is_safe)
            && match (&self.long_inside(function)[..], &later.long_inside(function)[..]) {
                ([], []) => depth == Depth::Elements,
                _ if depth == Depth::Rows && self.is_of_rows(function) && later.is_of_rows(function) => true,
                ([a], [b]) => {
                    Nest::of(function, a).zip(Nest::of(function, b)).is_some_and(|(a, b)| a.leads(function, &b, depth))
                }
                _ => false,
            }
    }

    /// Whether its body has long loops, and none of them is inside another.
    fn is_of_rows(&self, function: &Function) -> bool {
        let has_long = |region: &Region| region.contains(&|stmt| is_long(function, stmt));
        has_long(&self.map.body) && !self.map.body.contains(&|stmt| stmt.is_loop() && stmt.regions().any(has_long))
    }

    fn long_inside(&self, function: &Function) -> Vec<&'a Stmt> {
        self.map.body.stmts.iter().filter(|stmt| stmt.contains(&|stmt| is_long(function, stmt))).collect()
    }
}

fn is_plain(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Let(_) | Stmt::Check(_) | Stmt::Load(..) | Stmt::Local(_))
}

fn is_long(function: &Function, stmt: &Stmt) -> bool {
    match stmt {
        Stmt::For(it) => function.trips(it).is_none_or(|trips| trips > SHORT_LINE.into()),
        _ => matches!(stmt, Stmt::While(it) if it.kind.turns != Turns::Few),
    }
}

/// Maps that run together, in the place of the last.
struct Group<'a> {
    members: Vec<Nest<'a>>,
    /// The local arrays that lose their first axis.
    shrunk: Values,
}

struct Survey<'a> {
    function: &'a Function,
    depth: Depth,
    /// The accesses to each array.
    counts: FxHashMap<Value, usize>,
    locals: FxHashSet<Value>,
}

impl<'a> Survey<'a> {
    fn groups(&self, region: &'a Region) -> Vec<Group<'a>> {
        let (function, mut runs) = (self.function, vec![Vec::<Nest<'a>>::new()]);
        if region.stmts.iter().filter(|stmt| inside(stmt).is_some()).count() < 2 {
            return Vec::new();
        }
        for (n, stmt) in region.stmts.iter().enumerate() {
            let run = runs.last_mut().expect("it starts with one");
            let is_written =
                |at: &Access| run.iter().flat_map(Nest::writes).any(|it| may_overlap(function, it, at.base));
            match (Nest::of(function, stmt), stmt) {
                (Some(nest), _) if self.continues(run, &nest, region.stmts.split_at(n + 1)) => run.push(nest),
                (Some(nest), _) => runs.push(vec![nest]),
                (None, Stmt::Load(_, at)) if is_written(at) => runs.push(Vec::new()),
                (None, _) if is_plain(stmt) => {}
                (None, _) => runs.push(Vec::new()),
            }
        }
        let group = |members: Vec<Nest<'a>>| {
            let own = region.stmts.iter().filter_map(|stmt| if let Stmt::Local(it) = stmt { Some(*it) } else { None });
            let shrunk = own.filter(|&array| self.is_kept_by_row(array, &Vec::from_iter(&members))).collect();
            Group { members, shrunk }
        };
        runs.into_iter().filter(|run| run.len() > 1).map(group).collect()
    }

    fn continues(&self, run: &[Nest<'a>], next: &Nest<'a>, (earlier, later): (&[Stmt], &'a [Stmt])) -> bool {
        let (function, all) = (self.function, Vec::from_iter(run.iter().chain([next])));
        let written = || run.iter().flat_map(Nest::writes);
        let is_used = |array: Value| next.touches.iter().any(|touch| may_overlap(function, touch.at.base, array));
        // A stage of several axes may become a ring, but only while its nest writes nothing else.
        let spoils_a_ring = |array: Value| {
            let is_kept = || {
                let later = later.iter().filter(|stmt| !is_plain(stmt)).map_while(|stmt| Nest::of(function, stmt));
                let later = Vec::from_iter(later.take(READERS).take_while(|it| next.leads(function, it, self.depth)));
                self.is_kept_by_row(array, &Vec::from_iter(all.iter().copied().chain(&later)))
            };
            let is_stage = self.locals.contains(&array) && earlier.iter().any(|stmt| stmt.results() == [array]);
            is_stage && !next.writes().any(|it| it == array) && !is_kept()
        };
        all.len() <= MOST_MEMBERS
            && written().any(is_used)
            && all.iter().map(|nest| function.static_cost(&nest.map.body)).sum::<u32>() <= LARGEST
            && run.iter().all(|earlier| earlier.leads(function, next, self.depth))
            && (next.long_inside(function).is_empty() || !written().any(spoils_a_ring))
    }

    /// Whether only these maps use a local array, and each iteration only its own row.
    fn is_kept_by_row(&self, array: Value, members: &[&Nest<'a>]) -> bool {
        let in_own_row = |nest: &&Nest<'_>| {
            let is_own = |touch: &&Touch<'_>| self.function.indices(touch.at).first() == Some(&nest.map.index());
            nest.touches.iter().filter(|touch| touch.at.base == array).filter(is_own).count()
        };
        self.locals.contains(&array) && self.counts.get(&array) == Some(&members.iter().map(in_own_row).sum())
    }
}

struct Joiner<'a> {
    r: Rewriter<'a>,
    depth: Depth,
    /// By each member's statement.
    groups: FxHashMap<*const Stmt, &'a Group<'a>>,
    shrunk: FxHashSet<Value>,
    /// What the joined maps around the current statement write.
    written: Vec<Value>,
}

builds!(Joiner<'_>);

impl<'a> Rewrite<'a> for Joiner<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            _ if let Some(&group) = self.groups.get(&std::ptr::from_ref(stmt)) => {
                if group.members.last().is_some_and(|last| std::ptr::eq(last.stmt, stmt)) {
                    let outer = self.written.len();
                    self.written.extend(group.members.iter().flat_map(Nest::writes));
                    self.together(group, &Vec::from_iter(group.members.iter().map(|member| member.stmt)));
                    self.written.truncate(outer);
                }
            }
            Stmt::Local(array) if self.shrunk.contains(array) => {}
            Stmt::Load(value, at) | Stmt::Store(value, at)
                if self.shrunk.contains(&at.base)
                    || self.written.iter().any(|&array| may_overlap(self.r.old, array, at.base)) =>
            {
                let indices = &self.r.old.indices(at)[usize::from(self.shrunk.contains(&at.base))..];
                let (array, indices) = (self.r.get(at.base), self.r.get_all(indices));
                // No longer complete before it is read, it is not frozen.
                let element = Access { accumulates: at.accumulates, ..self.r.b.element(array, &indices) };
                if stmt.writes() {
                    let value = self.r.get(*value);
                    return self.r.b.store(value, element);
                }
                let loaded = self.r.b.load(self.r.old.ty(*value), element);
                self.r.set(*value, loaded);
            }
            _ => self.copy(stmt),
        }
    }
}

impl<'a> Joiner<'a> {
    fn together(&mut self, group: &'a Group<'a>, members: &[&'a Stmt]) {
        if let Stmt::If(guard) = members[0] {
            let parts = Vec::from_iter(members.iter().filter_map(|member| inside(member)?.stmts.split_last()));
            let condition = self.r.get(guard.condition);
            return self.only_if(condition, |this| {
                parts.iter().for_each(|(_, before)| this.statements(before));
                this.together(group, &Vec::from_iter(parts.iter().map(|part| part.0)));
            });
        }
        let (last, function) = (group.members[group.members.len() - 1].map, self.r.old);
        group.members[1..].iter().for_each(|member| self.r.b.remark(member.map.kind.span, Decision::Joined));
        let range = (self.r.get(last.start), self.r.get(last.end));
        // Where each loop through a row has a guard of its own, what one finds is out of reach of the next.
        let of_row = match last.body.stmts.last() {
            Some(Stmt::If(it)) if self.depth == Depth::Rows && is_guard(it) => Some(it.condition),
            _ => None,
        };
        let of_row = of_row.filter(|condition| function.captures(&last.body).contains(condition));
        self.each(range, last.kind.clone(), |this, index| {
            let Some(old) = of_row else { return this.iterations(group, index) };
            let condition = this.r.get(old);
            this.either(condition, false, |this, holds| {
                let known = this.r.b.bool(holds);
                this.r.set(old, known);
                this.iterations(group, index);
                Values::new()
            });
            this.r.set(old, condition);
        });
    }

    fn iterations(&mut self, group: &'a Group<'a>, index: Value) {
        let function = self.r.old;
        for &array in &group.shrunk {
            let (Op::Local(local), [_, row @ ..]) = function.def(array) else { unreachable!("it has rows") };
            let row = self.r.get_all(row);
            self.r.b.place = function.place(&Stmt::Local(array));
            let row = self.r.b.local(local.clone(), &row);
            self.r.set(array, row);
        }
        group.members.iter().for_each(|member| drop(self.iteration(member.map, index, &[])));
    }
}
