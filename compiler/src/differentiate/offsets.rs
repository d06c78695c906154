//! Refuses a rule whose tangent is not zero where those that it takes are, since no derivative has a place for that.
//!
//! An array that holds other numbers beside tangents passes for zeros, since a linear function like `solve` has one.

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{Graph, Memories, Node, meetings};
use super::linearity;
use crate::diagnostic::Diagnostic;
use crate::ir::*;

/// How a value follows from others, where all tangents are zero.
enum Rule {
    /// It is zero if all of these are.
    Sum(Vec<Node>),
    /// It is zero if either factor is, and any addend.
    Product([Node; 2], Option<Node>),
    /// It is anything, unless it comes from tangents. [`linearity`] judges those.
    Other(Vec<Node>),
}

pub(super) fn errors(function: &Function, level: Level) -> Vec<Diagnostic> {
    let memories = Memories::of(function);
    let memory = |at: &Access| Node::Memory(memories.of_array(function, at.base));
    let (mut rules, mut tangents, mut ruled) = (Vec::new(), Vec::new(), Vec::new());
    function.body.walk(&mut |stmt| match stmt {
        &Stmt::Let(value) => {
            match function.def(value) {
                (&Op::Mark(Mark::Perturbation(own)), _) if own == level => tangents.push(Node::Value(value)),
                (&Op::Mark(Mark::Ruled(own)), args) if own == level => ruled.push((Node::Value(args[1]), stmt)),
                _ => {}
            }
            rules.push((Node::Value(value), rule(function, value), stmt));
        }
        Stmt::Load(value, at) => {
            let is_local = function.owner(at.base).is_none_or(|owner| function.local(owner).is_some());
            rules.push((Node::Value(*value), if is_local { Rule::Sum } else { Rule::Other }(vec![memory(at)]), stmt))
        }
        Stmt::Store(value, at) => rules.push((memory(at), Rule::Sum(vec![Node::Value(*value)]), stmt)),
        _ => {
            rules.extend(if let Stmt::For(it) = stmt {
                Some((Node::Value(it.index()), Rule::Other(vec![]), stmt))
            } else {
                None
            });
            let meeting = |(to, from)| (Node::Value(to), Rule::Sum(vec![Node::Value(from)]), stmt);
            rules.extend(meetings(stmt).into_iter().map(meeting));
        }
    });
    if ruled.is_empty() {
        return Vec::new();
    }
    let mut flows = Graph::default();
    for (node, rule, _) in &rules {
        rule.sources().for_each(|source| flows.add(source, *node));
    }
    let varied = flows.reach(tangents);

    // What need not be zero. If that comes from tangents, the statement at which something else joined them.
    let (mut offsets, mut mixed) = (FxHashMap::<Node, Option<&Stmt>>::default(), FxHashSet::default());
    for constant in function.values_from(0).filter(|&value| is_term(function, value)) {
        offsets.insert(Node::Value(constant), None);
    }
    for of_tangents in [false, true] {
        let mut count = usize::MAX;
        while std::mem::replace(&mut count, offsets.len()) != offsets.len() {
            for (node, rule, stmt) in rules.iter().filter(|it| varied.contains(&it.0) == of_tangents) {
                let cause = match rule {
                    _ if offsets.contains_key(node) || mixed.contains(node) => None,
                    Rule::Sum(terms) => terms.iter().find_map(|term| offsets.get(term)).copied(),
                    Rule::Product([a, b], addend) => {
                        let product = offsets.get(a).zip(offsets.get(b)).map(|(a, b)| a.or(*b));
                        product.or_else(|| offsets.get(addend.as_ref()?).copied())
                    }
                    Rule::Other(_) => (!of_tangents).then_some(None),
                };
                offsets.extend(cause.map(|cause| (*node, cause.or(of_tangents.then_some(stmt)))));
            }
        }
        let is_stored = |(node, rule, _): &&(Node, Rule, _)| {
            matches!(node, Node::Memory(_)) && rule.sources().any(|value| offsets.contains_key(&value))
        };
        mixed.extend(rules.iter().filter(is_stored).map(|it| it.0));
    }
    let error = |(tangent, stmt): (Node, &Stmt)| {
        let error = linearity::error(function.place(offsets.get(&tangent)?.unwrap_or(stmt)));
        Some(error.note("it is not zero where they are").help("multiply each of its terms by a tangent"))
    };
    ruled.into_iter().filter_map(error).collect()
}

/// Whether it is a constant other than zero. A NaN only stands for a derivative that does not exist.
fn is_term(function: &Function, value: Value) -> bool {
    let scalar = function.ty(value).scalar;
    function.bits(value).is_some_and(|bits| if scalar.is_float() { scalar.float(bits).abs() > 0.0 } else { bits != 0 })
}

fn rule(function: &Function, value: Value) -> Rule {
    let ((op, args), scalar) = (function.def(value), function.ty(value).scalar);
    let nodes = Vec::from_iter(args.iter().map(|&arg| Node::Value(arg)));
    match *op {
        _ if scalar == Scalar::Bool => Rule::Other(vec![]),
        Op::Binary(Binary::Mul) | Op::Mark(Mark::Product) | Op::Fma | Op::MulAdd => {
            Rule::Product([nodes[0], nodes[1]], nodes.get(2).copied())
        }
        Op::Binary(Binary::Add | Binary::Sub) | Op::Unary(Unary::Neg | Unary::FromHalf | Unary::ToHalf) => {
            Rule::Sum(nodes)
        }
        Op::Mark(Mark::Perturbation(_)) => Rule::Sum(vec![]),
        Op::Select | Op::Mark(Mark::Follows(_)) => Rule::Sum(nodes[1..].into()),
        Op::Binary(Binary::Div) | Op::Convert | Op::Mark(_) => Rule::Sum(nodes.into_iter().take(1).collect()),
        _ => Rule::Other(nodes),
    }
}

impl Rule {
    fn sources(&self) -> impl Iterator<Item = Node> {
        let (first, last) = match self {
            Rule::Sum(nodes) | Rule::Other(nodes) => (&nodes[..], None),
            Rule::Product(factors, addend) => (&factors[..], *addend),
        };
        first.iter().copied().chain(last)
    }
}
