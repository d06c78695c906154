//! Works out what a region would yield, without running it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::*;
use crate::stack::deeper;

/// A value that pure operations give outside the region.
#[derive(Clone, Copy)]
pub(crate) struct Foreseen {
    pub value: Value,
    /// If not, the region may yield 0 instead.
    pub is_certain: bool,
}

/// For each yield of a region that has just been closed, None if it depends on more than pure operations.
pub(super) fn foresee(b: &mut Builder, region: &Region) -> Vec<Option<Foreseen>> {
    let mut meetings = FxHashMap::default();
    region.walk(&mut |stmt| {
        let mut meet = |targets: &[Value], condition, first: &[Value], second: &[Value]| {
            let meeting = |n: usize| (targets[n], Meeting { condition, sources: [first[n], second[n]] });
            meetings.extend((0..targets.len()).map(meeting));
        };
        match stmt {
            &Stmt::Let(value) if let (Op::Select, &[condition, x, y]) = b.def(value) => {
                meet(&[value], Some(condition), &[x], &[y])
            }
            Stmt::If(it) => meet(&it.results, Some(it.condition), &it.then.yields, &it.otherwise.yields),
            Stmt::For(For { inits, body, results, .. }) | Stmt::While(While { inits, body, results, .. }) => {
                let carried = if let Stmt::While(it) = stmt { &it.test.params[..] } else { &body.params[1..] };
                meet(carried, None, inits, &body.yields);
                meet(results, None, inits, &body.yields);
            }
            _ => {}
        }
    });
    let mut seer = Seer { b, meetings, known: FxHashMap::default() };
    region.yields.iter().map(|&value| seer.value(value)).collect()
}

/// A value that is one of two others: the first if the condition holds. In a loop there is no condition.
#[derive(Clone, Copy)]
struct Meeting {
    condition: Option<Value>,
    sources: [Value; 2],
}

struct Seer<'b> {
    b: &'b mut Builder,
    meetings: FxHashMap<Value, Meeting>,
    known: FxHashMap<Value, Option<Foreseen>>,
}

impl Seer<'_> {
    fn value(&mut self, value: Value) -> Option<Foreseen> {
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        // What is computed from itself changes as its loop runs.
        self.known.insert(value, None);
        let foreseen = deeper(|| self.repeated(value).or_else(|| self.agreed(value)));
        self.known.insert(value, foreseen);
        foreseen
    }

    /// The same operation, outside the region.
    fn repeated(&mut self, value: Value) -> Option<Foreseen> {
        if self.b.depth_of(value) <= self.b.depth() {
            return Some(Foreseen { value, is_certain: true });
        }
        let (op, args) = match (self.meetings.get(&value), self.b.def(value)) {
            (Some(&Meeting { condition, sources: [x, y] }), _) => (Op::Select, vec![condition?, x, y]),
            (None, (Op::Opaque | Op::Local(_), _)) => return None,
            (None, (op, args)) => (op.clone(), args.to_vec()),
        };
        let args: Vec<Foreseen> = args.into_iter().map(|arg| self.value(arg)).collect::<Option<_>>()?;
        let values: Values = args.iter().map(|arg| arg.value).collect();
        let is_certain = args.iter().all(|arg| arg.is_certain);
        Some(Foreseen { value: self.b.op(self.b.ty(value), op, &values), is_certain })
    }

    /// The one value that every path brings to a meeting, apart from the 0 that a variable has before it is assigned.
    fn agreed(&mut self, meeting: Value) -> Option<Foreseen> {
        let (mut pending, mut seen) = (self.meetings.get(&meeting)?.sources.to_vec(), FxHashSet::from_iter([meeting]));
        let mut arrivals = Vec::new();
        while let Some(value) = pending.pop() {
            if seen.insert(value) {
                match self.repeated(value) {
                    Some(arrival) => arrivals.push(arrival),
                    None => pending.extend(self.meetings.get(&value)?.sources),
                }
            }
        }
        let is_blank = |arrival: &Foreseen| self.b.bits(arrival.value) == Some(0);
        let value = arrivals.iter().min_by_key(|arrival| is_blank(arrival))?.value;
        let is_certain = arrivals.iter().all(|arrival| arrival.is_certain && arrival.value == value);
        arrivals
            .iter()
            .all(|arrival| arrival.value == value || is_blank(arrival))
            .then_some(Foreseen { value, is_certain })
    }
}
