//! Has a loop carry the elements that it keeps updating, as `c[i, j]` in a loop over `k`, and store them once at its end.

use rustc_hash::FxHashMap;

use super::{Rebuilder, rebuild};
use crate::array::nest::{is_same, may_meet, may_overlap, touches};
use crate::ir::*;
use crate::stack::deeper;

/// Elements are compared in pairs, and no more would fit in registers.
const MOST_ACCESSES: usize = 32;

struct Updated<'a> {
    /// The first load of each element.
    loads: Vec<(Value, &'a Access)>,
    /// The statements up to the last of those that is in no branch.
    opening: &'a [Stmt],
}

pub(super) fn carry(function: &Function) -> Option<Function> {
    let loops = FxHashMap::from_iter(function.body.for_loops().into_iter().map(|it| (it.index(), it)));
    rebuild(
        function,
        |it| updated(function, it, &loops),
        |this, it, Updated { loads, opening }| {
            // The loop's own checks come before these loads too.
            let (range, mut inits) = ((this.r.get(it.start), this.r.get(it.end), it.step), this.r.get_all(&it.inits));
            this.r.set_all(&it.body.params, &[&[range.0], &inits[..]].concat());
            this.statements(opening);
            for &(value, at) in loads {
                let at = this.r.access(at);
                inits.push(this.r.b.load(this.r.old.ty(value), at));
            }
            let results = this.for_nonempty(range, it.kind.clone(), &inits, |this, index, carried| {
                let (own, elements) = carried.split_at(it.inits.len());
                this.r.set_all(&it.body.params, &[&[index], own].concat());
                through(this, &it.body, loads, elements)
            });
            let (own, elements) = results.split_at(it.inits.len());
            this.r.set_all(&it.results, own);
            for (&(_, at), &value) in loads.iter().zip(elements) {
                let at = this.r.access(at);
                this.r.b.store(value, at);
            }
        },
    )
}

/// What a region yields, and then what the elements are after it.
fn through<'a>(
    this: &mut Rebuilder<'a, Updated<'a>>,
    region: &'a Region,
    loads: &[(Value, &Access)],
    before: &[Value],
) -> Values {
    let (element, mut elements) =
        (|at: &Access| loads.iter().position(|load| is_same(load.1, at)), Values::from(before));
    for stmt in &region.stmts {
        match stmt {
            Stmt::Load(value, at) if let Some(n) = element(at) => this.r.set(*value, elements[n]),
            Stmt::Store(value, at) if let Some(n) = element(at) => elements[n] = this.r.get(*value),
            Stmt::If(it) if touches(std::slice::from_ref(stmt)).iter().any(|it| element(it.at).is_some()) => {
                let condition = this.r.get(it.condition);
                let results = this.either(condition, it.cold, |this, taken| {
                    deeper(|| through(this, if taken { &it.then } else { &it.otherwise }, loads, &elements))
                });
                this.r.set_all(&it.results, &results);
                elements = results[it.results.len()..].into();
            }
            _ => this.statements(std::slice::from_ref(stmt)),
        }
    }
    this.r.get_all(&region.yields).into_iter().chain(elements).collect()
}

/// `loops` has all of the function's, by their index.
fn updated<'a>(function: &Function, it: &'a For, loops: &FxHashMap<Value, &For>) -> Option<Updated<'a>> {
    (it.kind.construct == Construct::Sequential).then_some(())?;
    let mut looped = Vec::new();
    it.body.walk(&mut |stmt| looped.extend(stmt.is_loop().then_some(stmt)));
    let (mut all, own) = (Vec::new(), it.body.definitions());
    for (position, stmt) in it.body.stmts.iter().enumerate() {
        let is_direct = stmt.regions().next().is_none();
        all.extend(touches(std::slice::from_ref(stmt)).into_iter().map(|touch| (position, is_direct, touch)));
    }
    let stores = || all.iter().filter(|it| it.2.is_store);
    let store = stores().find(|it| it.1).or(stores().next())?.2.at;
    function.owner(store.base)?;
    let is_near = |at: &Access| !at.frozen && may_overlap(function, at.base, store.base);
    all.retain(|(.., touch)| is_near(touch.at));
    let is_plain = |at: &Access| {
        at.base == store.base
            && !own.contains(&at.base)
            && !own.contains(&at.offset)
            && all.iter().all(|(.., other)| is_same(at, other.at) || !may_meet(function, at, other.at))
    };
    let has_any = |stmt: &&Stmt| touches(std::slice::from_ref(stmt)).iter().any(|touch| is_near(touch.at));
    if all.len() > MOST_ACCESSES || !all.iter().all(|it| is_plain(it.2.at)) || looped.iter().any(has_any) {
        return None;
    }
    let (mut loads, mut opening) = (Vec::<(Value, &Access)>::new(), &it.body.stmts[..0]);
    for &(position, is_direct, touch) in &all {
        if !loads.iter().any(|load| is_same(load.1, touch.at)) {
            (!touch.is_store && (is_direct || surely_exists(function, touch.at, loops))).then_some(())?;
            loads.push((touch.value, touch.at));
            opening = if is_direct { &it.body.stmts[..position] } else { opening };
        }
    }
    let is_stored = |load: &(Value, &Access)| all.iter().any(|it| it.2.is_store && is_same(it.2.at, load.1));
    let can_repeat = opening.iter().all(|stmt| matches!(stmt, Stmt::Let(_) | Stmt::Load(..) | Stmt::Check(_)));
    (can_repeat && loads.iter().all(is_stored) && !it.body.contains(&|stmt| matches!(stmt, Stmt::Call { .. })))
        .then_some(Updated { loads, opening })
}

/// Whether an element is in memory whatever any branch or check finds: its array is a local or a whole argument, and each
/// index is a constant or goes through its axis.
fn surely_exists(function: &Function, at: &Access, loops: &FxHashMap<Value, &For>) -> bool {
    let is_within = |(index, &size): (&Value, &Value)| match loops.get(index) {
        Some(it) => function.integer(it.start).is_some_and(|start| start >= 0) && it.end == size,
        None => function.integer(*index).zip(function.integer(size)).is_some_and(|(it, size)| (0..size).contains(&it)),
    };
    (function.local(at.base).is_some() || function.is_whole_argument(at.base))
        && function.indices(at).iter().zip(function.shape(at.base)).all(is_within)
}
