//! Chooses which sites move out of each map or reduction, and what the loops of their new nests are.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::slice::{Loops, Site, Slice, Slicer, Source};
use crate::array::nest::{Step, touches};
use crate::differentiate::graph::address;
use crate::differentiate::layout::{Layout, as_for, is_long};
use crate::ir::*;
use crate::stack::deeper;

#[derive(Default)]
pub(super) struct Plan<'a> {
    pub groups: Vec<Group<'a>>,
    /// The values and the local arrays that those need, with the loops around each.
    pub staged: BTreeMap<Value, Vec<&'a For>>,
    pub expanded: BTreeMap<Value, Vec<&'a For>>,
    /// Some site that stays may add to one element in two iterations.
    pub is_in_order: bool,
}

/// Sites that share a new nest, since their indices differ only by constants.
pub(super) struct Group<'a> {
    pub members: Vec<(Site<'a>, Slice<'a>)>,
    pub roles: Roles,
}

/// What each loop around a site becomes, from the outermost of the new nest.
#[derive(Clone, PartialEq)]
pub(super) struct Roles {
    /// These run in order, since two of their iterations may come to one element.
    pub ordered: Vec<usize>,
    /// Each with the axis along which it goes.
    pub owners: Vec<(usize, usize)>,
    pub summed: Vec<usize>,
    /// Every index is a sum of multiples of the loops' own and of what does not change.
    pub is_affine: bool,
}

/// The plans by their loops, and the sites that move.
pub(super) fn plan<'a>(
    function: &'a Function,
    layout: &'a Layout,
) -> (FxHashMap<*const Stmt, Plan<'a>>, FxHashSet<*const Stmt>) {
    let mut planner = Planner { function, layout, moved: FxHashSet::default() };
    let (unaddressed, mut plans) = (function.unaddressed_locals(), FxHashMap::default());
    function.body.walk(&mut |stmt| {
        let Some(it) = as_for(stmt).filter(|it| it.kind.is_free() && !it.kind.is_outer) else { return };
        let mut sites = BTreeMap::<Value, Vec<Site<'_>>>::new();
        planner.find_sites(stmt, &it.body, &mut Vec::new(), &mut sites);
        let (slicer, mut plan) = (Slicer::new(function, layout, &unaddressed, stmt), Plan::default());
        sites.into_values().for_each(|sites| planner.place(&slicer, it, sites, &mut plan));
        plans.extend((plan.is_in_order || !plan.groups.is_empty()).then_some((std::ptr::from_ref(stmt), plan)));
    });
    (plans, planner.moved)
}

pub(super) fn forms(function: &Function, at: &Access) -> Vec<Linear> {
    function.indices(at).iter().map(|&index| Linear::wrapping(function, index)).collect()
}

struct Planner<'a> {
    function: &'a Function,
    layout: &'a Layout,
    moved: FxHashSet<*const Stmt>,
}

impl<'a> Planner<'a> {
    /// Those whose arrays outlive an iteration, by their addresses.
    fn find_sites(
        &self,
        top: &'a Stmt,
        region: &'a Region,
        steps: &mut Vec<Step<'a>>,
        sites: &mut BTreeMap<Value, Vec<Site<'a>>>,
    ) {
        for (position, stmt) in region.stmts.iter().enumerate() {
            steps.push(Step { region, position });
            if let Stmt::Store(value, at @ Access { accumulates: Some(_), .. }) = stmt
                && let array = address(self.function, at.base)
                && self.layout.precedes(array, top)
                && !self.moved.contains(&std::ptr::from_ref(stmt))
            {
                sites.entry(array).or_default().push(Site { value: *value, at, top, steps: steps.clone() });
            }
            stmt.regions().for_each(|inner| deeper(|| self.find_sites(top, inner, steps, sites)));
            steps.pop();
        }
    }

    /// Whether each iteration of a loop has its own elements, in all these accesses together.
    fn is_owned(&self, top: &Stmt, it: &For, places: &[&Access]) -> bool {
        let Some(first) = places.first() else { return true };
        let all = Vec::from_iter(places.iter().map(|at| forms(self.function, at)));
        let is_own = |(axis, form): (usize, &Linear)| {
            form.coefficient(it.index()) != 0
                && form.terms.iter().all(|term| term.0 == it.index() || self.layout.precedes(term.0, top))
                && all.iter().all(|other| other[axis] == *form)
        };
        self.layout.precedes(first.base, top)
            && places.iter().all(|at| at.base == first.base)
            && all[0].iter().enumerate().any(is_own)
    }

    /// Decides about the sites of one array.
    fn place(&mut self, slicer: &Slicer<'a, '_>, it: &'a For, sites: Vec<Site<'a>>, plan: &mut Plan<'a>) {
        let top = sites[0].top;
        // The map has proved that any other view of this memory is apart from one that it overwrites.
        let mut plain = Vec::from_iter(touches(&it.body.stmts).into_iter().map(|touch| touch.at));
        plain.retain(|at| at.accumulates.is_none() && sites.iter().any(|site| site.at.base == at.base));
        let (mut kept, mut leaving): (Vec<_>, Vec<_>) =
            sites.into_iter().partition(|site| self.is_owned(top, it, &[site.at]) && !self.is_product(site));
        if !self.is_owned(top, it, &Vec::from_iter(kept.iter().map(|site| site.at))) {
            leaving.append(&mut kept);
        }
        let (mut groups, mut staying) = (Vec::<Group<'a>>::new(), Vec::from_iter(kept.iter().map(|site| site.at)));
        for site in leaving {
            let can_move = plain.iter().all(|at| at.base != site.at.base) && self.is_rectangular(&site);
            let slice = can_move.then(|| slicer.slice(&site, &FxHashSet::default()));
            let Some((roles, slice)) = slice.and_then(|slice| Some((self.roles(&site, &slice)?, slice))) else {
                staying.push(site.at);
                continue;
            };
            self.moved.insert(site.stmt());
            match groups.iter_mut().find(|group| group.roles == roles && self.can_join(group, &site)) {
                Some(group) => group.members.push((site, slice)),
                None => groups.push(Group { members: vec![(site, slice)], roles }),
            }
        }
        plan.is_in_order |= !staying.is_empty() && !self.is_owned(top, it, &[staying, plain].concat());
        for mut group in groups {
            self.share(slicer, &mut group);
            for (site, slice) in &group.members {
                for (step, parts) in slice.parts.iter().enumerate() {
                    for &(stmt, source) in parts {
                        let loops = site.loops_around(step);
                        match source {
                            Source::Computed => {}
                            Source::Staged => plan.staged.extend(stmt.results().iter().map(|&it| (it, loops.clone()))),
                            Source::Expanded(array, count) => _ = plan.expanded.insert(array, loops[..count].to_vec()),
                        }
                    }
                }
            }
            plan.groups.push(group);
        }
    }

    /// Whether a site would become rows by columns of sums. It then moves as far out as it can without copies of local
    /// arrays, so that the schedule sees all of that.
    fn is_product(&self, site: &Site<'a>) -> bool {
        let forms = forms(self.function, site.at);
        let (used, unused): (Vec<&For>, Vec<&For>) =
            site.loops().into_iter().partition(|it| forms.iter().any(|form| form.coefficient(it.index()) != 0));
        let has_locals = site.steps.iter().flat_map(|step| step.before()).any(|stmt| matches!(stmt, Stmt::Local(_)));
        used.len() >= 2 && unused.iter().any(|it| is_long(self.function, it)) && !has_locals
    }

    /// Whether its loops can change places.
    fn is_rectangular(&self, site: &Site<'a>) -> bool {
        let is_plain = |stmt: &Stmt| match stmt {
            Stmt::For(it) => it.kind.is_free() && self.layout.can_foresee(&[it.start, it.end], site.top),
            _ => !stmt.is_loop(),
        };
        site.around(site.steps.len() - 1).all(is_plain)
            && site.loops().len() < Loops::BITS as usize
            && self.layout.precedes(site.at.base, site.top)
    }

    /// None if the new nest would need a value for each term of each sum.
    fn roles(&self, site: &Site<'a>, slice: &Slice<'a>) -> Option<Roles> {
        let (loops, forms) = (site.loops(), forms(self.function, site.at));
        let number = |atom: Value| loops.iter().position(|it| it.index() == atom);
        let of_form = |form: &Linear, but: Option<usize>| {
            let others = form.terms.iter().filter(|term| but.is_none() || number(term.0) != but);
            others.fold(0, |all: Loops, term| all | slice.loops_of(term.0))
        };
        let used = forms.iter().fold(0, |all, form| all | of_form(form, None));
        let (mut owners, mut owned, mut fixed) = (Vec::new(), 0, 0);
        // An axis that only one loop moves along comes first, and then the outermost loop of each other axis.
        for is_alone in [true, false] {
            for (n, it) in loops.iter().enumerate() {
                let goes_along = |(axis, form): (usize, &Linear)| {
                    let others = of_form(form, Some(n));
                    let is_free = form.coefficient(it.index()) != 0 && others & (owned | 1 << n) == 0;
                    (is_free && is_alone == (others == 0)).then_some((axis, others))
                };
                if let Some((axis, others)) =
                    forms.iter().enumerate().find_map(goes_along).filter(|_| (owned | fixed) >> n & 1 == 0)
                {
                    (owned, fixed) = (owned | 1 << n, fixed | others);
                    owners.push((n, axis));
                }
            }
        }
        owners.sort_by_key(|owner| owner.1);
        let is_plain = |term: &(Value, i128)| number(term.0).is_some() || self.layout.precedes(term.0, site.top);
        let is_affine = forms.iter().all(|form| form.terms.iter().all(is_plain));
        let rest = (0..loops.len()).filter(|n| owned >> n & 1 == 0);
        let (ordered, summed) = rest.partition(|n| used >> n & 1 == 1 || !is_affine);
        let mut roles = Roles { ordered, owners, summed, is_affine };
        // The taps of a filter can be summed for each element. With a sum of their own, they are each a product instead.
        if roles.summed.is_empty() && self.can_shift(site, &roles) {
            std::mem::swap(&mut roles.ordered, &mut roles.summed);
        }
        let stages_terms =
            slice.results(Source::Staged).any(|it| slice.loops_of(it).count_ones() as usize == loops.len());
        let is_large = roles.owners.len() >= 2 && roles.summed.iter().any(|&n| is_long(self.function, loops[n]));
        (!(stages_terms && is_large)).then_some(roles)
    }

    /// Whether the index of each owner follows from that of its axis, and the other axes stand still.
    fn can_shift(&self, site: &Site<'a>, roles: &Roles) -> bool {
        let loops = site.loops();
        let is_plain = |(axis, form): (usize, &Linear)| {
            let slope = |n: usize| form.coefficient(loops[n].index());
            match roles.owners.iter().find(|owner| owner.1 == axis) {
                Some(&(own, _)) => roles.owners.iter().all(|&(n, _)| slope(n) == i128::from(n == own)),
                None => (0..loops.len()).all(|n| slope(n) == 0),
            }
        };
        roles.is_affine && forms(self.function, site.at).iter().enumerate().all(is_plain)
    }

    fn can_join(&self, group: &Group<'a>, site: &Site<'a>) -> bool {
        let (first, roles) = (&group.members[0].0, &group.roles);
        let is_near = |(axis, (a, b)): (usize, (Linear, Linear))| {
            a.terms == b.terms && (a.constant == b.constant || roles.owners.iter().any(|owner| owner.1 == axis))
        };
        first.at.base == site.at.base
            && first.loops().iter().map(|it| it.index()).eq(site.loops().iter().map(|it| it.index()))
            && self.can_shift(site, roles)
            && forms(self.function, first.at).into_iter().zip(forms(self.function, site.at)).enumerate().all(is_near)
    }

    /// Stages what sites at different elements have in common, if that is costly.
    fn share(&self, slicer: &Slicer<'a, '_>, group: &mut Group<'a>) {
        let (function, mut users, mut shared) = (self.function, FxHashMap::default(), FxHashSet::default());
        for (site, slice) in &group.members {
            for value in slice.results(Source::Computed).filter(|&value| function.ty(value).scalar.is_float()) {
                shared.extend((*users.entry(value).or_insert(site.at.offset) != site.at.offset).then_some(value));
            }
        }
        if shared.iter().map(|&value| function.def(value).0.slots()).sum::<u32>() > FLOAT_LATENCY {
            group.members.iter_mut().for_each(|(site, slice)| *slice = slicer.slice(site, &shared));
        }
    }
}
