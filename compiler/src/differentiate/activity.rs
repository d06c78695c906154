//! Finds what has a derivative that matters: it varies with an input, and an output varies with it.

use rustc_hash::FxHashSet;

use super::graph::{Graph, Memories, Node, meetings};
use super::{linearity, rules};
use crate::diagnostic::Diagnostic;
use crate::ir::*;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Forward,
    Reverse,
}

pub(super) struct Activity<'a> {
    function: &'a Function,
    memories: Memories,
    varied: FxHashSet<Node>,
    useful: FxHashSet<Node>,
    /// What is loaded from the elements that gradients are added to.
    gradients: FxHashSet<Value>,
}

/// If a statement marks an input of reverse mode, what is loaded from the element that its gradient is added to.
pub(super) fn tracked_element(function: &Function, level: Level, stmt: &Stmt) -> Option<Value> {
    let &Stmt::Let(value) = stmt else { return None };
    let (op, args) = function.def(value);
    // Where nothing reads a gradient, its zeros have been inlined.
    (*op == Op::Mark(Mark::Tracked(level))).then(|| args[1]).filter(|&element| function.bits(element).is_none())
}

impl<'a> Activity<'a> {
    pub fn of(function: &'a Function, level: Level, direction: Direction) -> Activity<'a> {
        let memories = Memories::of(function);
        let (mut onward, mut back) = (Graph::default(), Graph::default());
        let (mut inputs, mut outputs, mut gradients) = (Vec::new(), Vec::new(), FxHashSet::default());
        let mut flows = |from, to| {
            onward.add(from, to);
            back.add(to, from);
        };
        let memory = |at: &Access| Node::Memory(memories.of_array(function, at.base));
        function.body.walk(&mut |stmt| match stmt {
            Stmt::Let(value) => {
                let (op, args) = function.def(*value);
                match (op, direction) {
                    (&Op::Mark(Mark::Dual(own)), Direction::Forward) if own == level => inputs.push(*value),
                    (Op::Mark(Mark::Tracked(_)), Direction::Reverse) => {
                        gradients.extend(tracked_element(function, level, stmt))
                    }
                    (&Op::Mark(Mark::TangentOf(own)), Direction::Forward) if own == level => outputs.push(args[0]),
                    (&Op::Mark(Mark::Objective(own)), Direction::Reverse) if own == level => outputs.push(args[0]),
                    _ => {}
                }
                for n in rules::varying_operands(function, level, *value) {
                    flows(Node::Value(args[n]), Node::Value(*value));
                }
            }
            Stmt::Load(value, at) => flows(memory(at), Node::Value(*value)),
            Stmt::Store(value, at) => flows(Node::Value(*value), memory(at)),
            _ => meetings(stmt).into_iter().for_each(|(to, from)| flows(Node::Value(from), Node::Value(to))),
        });
        let varied = onward.reach(inputs.iter().chain(&gradients).map(|&input| Node::Value(input)));
        Activity { function, memories, varied, useful: back.reach(outputs.into_iter().map(Node::Value)), gradients }
    }

    /// The same, unless something that matters has no derivative.
    pub fn checked(function: &'a Function, level: Level, direction: Direction) -> Result<Self, Vec<Diagnostic>> {
        let (activity, mut errors) = (Activity::of(function, level, direction), linearity::errors(function, level));
        function.body.walk(&mut |stmt| errors.extend(activity.refusal(stmt, level)));
        if errors.is_empty() { Ok(activity) } else { Err(errors) }
    }

    fn refusal(&self, stmt: &Stmt, level: Level) -> Option<Diagnostic> {
        let function = self.function;
        let error = |message: &str| Diagnostic::error(function.place(stmt), message);
        let help = "give the helper a rule with `custom_jvp`, or pass what needs no derivative through `stop_gradient`";
        let value = match stmt {
            Stmt::Let(value) => *value,
            Stmt::For(it) if it.kind.order() == Some(Order::Any) => {
                let is_extreme = |&total: &Value| self.has(total) && function.ty(total).scalar.is_float();
                return it.results.iter().any(is_extreme).then(|| linearity::error(function.place(stmt)));
            }
            _ => return None,
        };
        match function.def(value) {
            (&Op::Mark(Mark::Ruled(own)), &[result, _]) if own == level => {
                let is_lost = self.varied.contains(&Node::Value(result)) && self.useful.contains(&Node::Value(value));
                let message = "this function has a rule, but also reads a variable that is being differentiated";
                is_lost.then(|| error(message).help("pass the variable as an argument, so that the rule covers it"))
            }
            _ if !self.has(value) || rules::has_slopes(function, value) => None,
            (Op::Apply(_), _) => Some(linearity::error(function.place(stmt))),
            // Only the first operation on the bits is to blame.
            (_, args) if args.iter().any(|&arg| self.has(arg) && self.is_number(arg)) => {
                Some(error("this works on the bits of a float, as `bitcast` does, so it has no derivative").help(help))
            }
            _ => None,
        }
    }

    /// Whether a value is a float or holds a half.
    fn is_number(&self, value: Value) -> bool {
        let scalar = self.function.ty(value).scalar;
        let is_computed = !matches!(self.function.def(value).0, Op::Opaque) && !rules::has_slopes(self.function, value);
        (scalar.is_float() || scalar == Scalar::U16) && !is_computed
    }

    fn is_active(&self, node: Node) -> bool {
        self.varied.contains(&node) && self.useful.contains(&node)
    }

    /// Whether a number has a derivative.
    pub fn has(&self, value: Value) -> bool {
        self.is_active(Node::Value(value))
    }

    /// Whether an array's elements have.
    pub fn has_array(&self, array: Value) -> bool {
        self.is_active(Node::Memory(self.memories.of_array(self.function, array)))
    }

    /// Whether a value is the address of such an array.
    pub fn is_address(&self, value: Value) -> bool {
        self.memories.group(value).is_some_and(|group| self.is_active(Node::Memory(group)))
    }

    pub fn is_gradient(&self, loaded: Value) -> bool {
        self.gradients.contains(&loaded)
    }

    /// Whether a statement, or one inside it, writes to such an array.
    pub fn writes(&self, stmt: &Stmt) -> bool {
        stmt.contains(&|stmt| matches!(stmt, Stmt::Store(_, at) if self.has_array(at.base)))
    }

    /// Whether a derivative goes through a statement.
    pub fn passes(&self, stmt: &Stmt) -> bool {
        stmt.results().iter().any(|&result| self.has(result)) || self.writes(stmt)
    }
}
