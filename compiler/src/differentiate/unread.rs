//! Removes local arrays whose elements no effect depends on. So a derivative may compute and save all that it might
//! need, and pays only for what it uses.

use rustc_hash::FxHashSet;

use super::graph::{Graph, Memories, Node, meetings, written};
use crate::ir::*;
use crate::optimise::remove_dead_code;
use crate::stack::deeper;

pub(super) fn remove(mut function: Function) -> Function {
    let memories = Memories::of(&function);
    let (needed, mut dead) = (needed(&function, &memories), FxHashSet::default());
    function.body.walk(&mut |stmt| {
        dead.extend(written(stmt).filter(|&it| !needed.contains(&Node::Memory(memories.of_array(&function, it)))));
    });
    sweep(&mut function.body, &dead);
    remove_dead_code(function)
}

fn sweep(region: &mut Region, dead: &FxHashSet<Value>) {
    region.stmts.retain(|stmt| written(stmt).is_none_or(|array| !dead.contains(&array)));
    region.stmts.iter_mut().flat_map(Stmt::regions_mut).for_each(|inner| deeper(|| sweep(inner, dead)));
}

/// What the effects of a function depend on.
pub(super) fn needed(function: &Function, memories: &Memories) -> FxHashSet<Node> {
    let is_callers = |&(address, _): &(Value, Value)| matches!(function.def(address).0, Op::Argument(_));
    let mut effects = Vec::from_iter(memories.all().filter(is_callers).map(|(_, group)| Node::Memory(group)));
    let mut graph = Graph::default();
    function.body.walk(&mut |stmt| {
        let (own, memory) = (Node::Stmt(stmt), |array| Node::Memory(memories.of_array(function, array)));
        stmt.controls(function).into_iter().for_each(|operand| graph.add(own, Node::Value(operand)));
        stmt.results().iter().for_each(|&result| graph.add(Node::Value(result), own));
        meetings(stmt).into_iter().for_each(|(value, source)| graph.add(Node::Value(value), Node::Value(source)));
        stmt.regions().flat_map(|inner| &inner.stmts).for_each(|inner| graph.add(Node::Stmt(inner), own));
        match stmt {
            Stmt::Load(_, at) => graph.add(own, memory(at.base)),
            Stmt::While(it) => graph.add(own, Node::Value(it.test.yields[0])),
            _ => {}
        }
        match written(stmt) {
            Some(array) => graph.add(memory(array), own),
            None => effects.extend(stmt.has_effect().then_some(own)),
        }
    });
    graph.reach(effects)
}
