//! How values reach each other, through operations, meetings of paths and memory.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::*;

/// The address that an access goes through: a local array, an argument, a table, or one that depends on the path.
pub(super) fn address(function: &Function, array: Value) -> Value {
    function.as_view(array).map_or(array, |view| view.address)
}

/// The array that a statement writes.
pub(super) fn written(stmt: &Stmt) -> Option<Value> {
    if let Stmt::Store(_, Access { base: array, .. }) | Stmt::Sort(array, _) = stmt { Some(*array) } else { None }
}

/// For each value that a branch gives or a loop carries, another that it may be.
pub(super) fn meetings(stmt: &Stmt) -> Vec<(Value, Value)> {
    let pairs = |targets: &[Value], sources: &[Value]| Vec::from_iter(targets.iter().copied().zip(sources.to_vec()));
    let (inits, carried, yields) = match stmt {
        Stmt::If(it) => return [&it.then, &it.otherwise].map(|side| pairs(&it.results, &side.yields)).concat(),
        Stmt::For(it) => (&it.inits, it.carried(), &it.body.yields),
        Stmt::While(it) => (&it.inits, &it.test.params[..], &it.body.yields),
        _ => return Vec::new(),
    };
    [pairs(carried, inits), pairs(carried, yields), pairs(stmt.results(), carried)].concat()
}

/// Addresses in groups, such that two may be the same memory only if they are in one group.
pub(super) struct Memories {
    /// For each address, its group's first.
    firsts: FxHashMap<Value, Value>,
}

impl Memories {
    pub fn of(function: &Function) -> Memories {
        let (mut sources, mut pending) = (FxHashMap::<Value, Values>::default(), Vec::new());
        function.body.walk(&mut |stmt| {
            meetings(stmt).into_iter().for_each(|(value, source)| sources.entry(value).or_default().push(source));
            match *stmt {
                Stmt::Let(value) if let (Op::Select, [_, sides @ ..]) = function.def(value) => {
                    sources.insert(value, sides.into());
                }
                Stmt::Load(_, at) => pending.push(address(function, at.base)),
                Stmt::Local(array) => pending.push(array),
                _ => pending.extend(written(stmt).map(|array| address(function, array))),
            }
        });
        let (mut links, mut seen) = (Graph::default(), FxHashSet::default());
        while let Some(value) = pending.pop() {
            let is_new = seen.insert(value);
            // A constant stands where a path has no array.
            for &source in
                sources.get(&value).into_iter().flatten().filter(|&&it| is_new && function.bits(it).is_none())
            {
                links.add(value, source);
                links.add(source, value);
                pending.push(source);
            }
        }
        let (mut addresses, mut firsts) = (Vec::from_iter(seen), FxHashMap::default());
        addresses.sort();
        for first in addresses {
            if !firsts.contains_key(&first) {
                firsts.extend(links.reach([first]).into_iter().map(|member| (member, first)));
            }
        }
        Memories { firsts }
    }

    /// The group of an address.
    pub fn group(&self, address: Value) -> Option<Value> {
        self.firsts.get(&address).copied()
    }

    /// That of an array which is read or written.
    pub fn of_array(&self, function: &Function, array: Value) -> Value {
        self.firsts[&address(function, array)]
    }

    /// Each address with its group.
    pub fn all(&self) -> impl Iterator<Item = (Value, Value)> {
        self.firsts.iter().map(|(&address, &group)| (address, group))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Node {
    Value(Value),
    /// The elements of a group of [`Memories`].
    Memory(Value),
    Stmt(*const Stmt),
}

pub(super) struct Graph<T> {
    edges: FxHashMap<T, Vec<T>>,
}

impl<T> Default for Graph<T> {
    fn default() -> Self {
        Graph { edges: FxHashMap::default() }
    }
}

impl<T: Copy + Eq + std::hash::Hash> Graph<T> {
    pub fn add(&mut self, from: T, to: T) {
        self.edges.entry(from).or_default().push(to);
    }

    /// Some nodes, and all that they lead to.
    pub fn reach(&self, starts: impl IntoIterator<Item = T>) -> FxHashSet<T> {
        let (mut reached, mut pending) = (FxHashSet::default(), Vec::from_iter(starts));
        while let Some(node) = pending.pop() {
            if reached.insert(node) {
                pending.extend(self.edges.get(&node).into_iter().flatten());
            }
        }
        reached
    }
}
