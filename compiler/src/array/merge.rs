//! Merges reductions that go through the same elements into one loop, as a minimum and a maximum do, or the three
//! components of a force. Each element is then loaded once, and what their terms share is computed once.

use rustc_hash::{FxHashMap, FxHashSet};

use super::nest::{inside, is_guard, may_overlap, touches};
use crate::ir::*;
use crate::policy::{Chooser, Optimisation};
use crate::remark::Decision;

/// More totals would not fit the registers, with the stripes or the vectors that each has.
pub(super) const MOST_TOTALS: usize = 4;
/// How many later statements are looked at, so that a long body does not cost its square.
const REACH: usize = 64;

pub(super) fn merge(function: &Function) -> Option<Function> {
    let mut groups = FxHashMap::default();
    function.body.walk(&mut |stmt| stmt.regions().for_each(|region| find_groups(function, &region.stmts, &mut groups)));
    let moved = groups
        .values()
        .flat_map(|group| group.early.iter().chain(&group.members[1..]))
        .map(|&stmt| std::ptr::from_ref(stmt));
    let (r, moved) = (Rewriter::new(function), moved.collect());
    (!groups.is_empty() && Chooser::of(function).wants(Optimisation::Merged, true))
        .then(|| Merger { r, groups: &groups, moved }.run())
}

/// Reductions that run in the place of the first.
struct Group<'a> {
    members: Vec<&'a Stmt>,
    /// The operations that lay between them.
    early: Vec<&'a Stmt>,
}

/// A statement that is one reduction under any guards, and only reads what cannot change. It gives those guards too.
fn reduction(stmt: &Stmt) -> Option<(Values, &For)> {
    match stmt {
        Stmt::For(it) if it.kind.order().is_some() => {
            let is_stateful = |stmt: &Stmt| {
                stmt.writes() || matches!(stmt, Stmt::Local(_) | Stmt::Load(_, Access { frozen: false, .. }))
            };
            (!it.body.contains(&is_stateful)).then(|| (Values::new(), it))
        }
        Stmt::If(it) if is_guard(it) => {
            let (last, before) = it.then.stmts.split_last()?;
            let (mut guards, inner) = reduction(last).filter(|_| before.iter().all(Stmt::is_stateless))?;
            guards.push(it.condition);
            Some((guards, inner))
        }
        _ => None,
    }
}

fn find_groups<'a>(function: &Function, stmts: &'a [Stmt], groups: &mut FxHashMap<*const Stmt, Group<'a>>) {
    let mut taken = FxHashSet::default();
    for (n, stmt) in stmts.iter().enumerate() {
        let Some((guards, first)) = reduction(stmt).filter(|_| !taken.contains(&n)) else { continue };
        let arrays = FxHashSet::from_iter(touches(&first.body.stmts).iter().map(|load| load.at.base));
        let is_alike = |other: &For| {
            (other.start, other.end, other.kind.order()) == (first.start, first.end, first.kind.order())
                && (!first.kind.is_sum() || function.ty(other.inits[0]) == function.ty(first.inits[0]))
                && touches(&other.body.stmts).iter().any(|load| arrays.contains(&load.at.base))
        };
        let (mut group, mut totals) = (Group { members: vec![stmt], early: Vec::new() }, first.inits.len());
        let (mut later, mut operations) = (FxHashSet::from_iter(stmt.results().iter().copied()), Vec::new());
        // A stage may be made before the first reduction and filled after it. Its loads are frozen only from then on.
        let mut filled = FxHashSet::default();
        // A later loop may be safe only because of a check.
        for (n, other) in
            stmts.iter().enumerate().skip(n + 1).take(REACH).take_while(|(_, it)| !matches!(it, Stmt::Check(_)))
        {
            let own = touches(std::slice::from_ref(other));
            let is_filled = |at: &Access| filled.iter().any(|&array| may_overlap(function, array, at.base));
            let is_ready = || {
                !taken.contains(&n)
                    && !function.inputs(other).iter().any(|input| later.contains(input))
                    && !own.iter().any(|touch| is_filled(touch.at))
            };
            match reduction(other) {
                Some((conditions, it))
                    if conditions == guards && is_alike(it) && totals + it.inits.len() <= MOST_TOTALS && is_ready() =>
                {
                    totals += it.inits.len();
                    group.members.push(other);
                    group.early.extend(operations.iter().map(|&n| &stmts[n]));
                    taken.extend(operations.drain(..).chain([n]));
                }
                _ if matches!(other, Stmt::Let(_)) && is_ready() => {
                    operations.push(n);
                    continue;
                }
                _ => {}
            }
            later.extend(other.results());
            let stored = own.iter().filter(|touch| touch.is_store).map(|touch| touch.at.base);
            filled.extend(stored.filter(|&array| function.local(array).is_some()));
        }
        groups.extend((group.members.len() > 1).then_some((std::ptr::from_ref(stmt), group)));
    }
}

struct Merger<'a> {
    r: Rewriter<'a>,
    groups: &'a FxHashMap<*const Stmt, Group<'a>>,
    moved: FxHashSet<*const Stmt>,
}

builds!(Merger<'_>);

impl<'a> Rewrite<'a> for Merger<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        if let Some(group) = self.groups.get(&std::ptr::from_ref(stmt)) {
            group.early.iter().for_each(|stmt| self.copy(stmt));
            self.together(&group.members);
        } else if !self.moved.contains(&std::ptr::from_ref(stmt)) {
            self.copy(stmt);
        }
    }
}

impl<'a> Merger<'a> {
    fn together(&mut self, members: &[&'a Stmt]) {
        let regions = Vec::from_iter(members.iter().filter_map(|member| inside(member)));
        let results = match members[0] {
            Stmt::For(first) => {
                let loops = Vec::from_iter(
                    members.iter().filter_map(|stmt| if let Stmt::For(it) = stmt { Some(it) } else { None }),
                );
                let (mut kind, inits) =
                    (first.kind.clone(), Values::from_iter(loops.iter().flat_map(|it| it.inits.clone())));
                if let Construct::Reduce { combine, .. } = &mut kind.construct {
                    *combine = loops.iter().flat_map(|it| it.kind.combine()).copied().collect();
                }
                loops[1..].iter().for_each(|it| self.r.b.remark(it.kind.span, Decision::Merged));
                let (range, inits) = ((self.r.get(first.start), self.r.get(first.end), 1), self.r.get_all(&inits));
                self.for_nonempty(range, kind, &inits, |this, index, mut totals| {
                    let mut own = |it: &For| totals.split_off(..it.inits.len()).expect("each has its totals");
                    loops.iter().flat_map(|it| this.iteration(it, index, own(it))).collect()
                })
            }
            Stmt::If(first) => {
                let skipped =
                    members.iter().filter_map(|member| member.regions().last()).flat_map(|side| side.yields.clone());
                let (condition, skipped) = (self.r.get(first.condition), self.r.get_all(&Values::from_iter(skipped)));
                self.when(condition, &skipped, |this| {
                    let parts = Vec::from_iter(regions.iter().filter_map(|region| region.stmts.split_last()));
                    parts.iter().for_each(|(_, before)| this.statements(before));
                    this.together(&Vec::from_iter(parts.iter().map(|part| part.0)));
                    regions.iter().flat_map(|region| this.r.get_all(&region.yields)).collect()
                })
            }
            _ => unreachable!("a member is a reduction or its guard"),
        };
        self.r.set_all(&Values::from_iter(members.iter().flat_map(|member| member.results()).copied()), &results);
    }
}
