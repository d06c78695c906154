//! Forward mode. Each number has its tangent beside it, and each array a shadow that is written and read as it is.

use rustc_hash::FxHashMap;

use super::activity::Activity;
use super::graph::address;
use super::rules::{self, derivative_type};
use crate::ir::*;

pub(super) fn forward(function: &Function, level: Level, activity: &Activity<'_>) -> Function {
    Forward { r: Rewriter::new(function), level, activity, tangents: FxHashMap::default() }.run()
}

struct Forward<'a> {
    r: Rewriter<'a>,
    level: Level,
    activity: &'a Activity<'a>,
    /// By old values. That of an address is the address of its shadow.
    tangents: FxHashMap<Value, Value>,
}

builds!(Forward<'_>);

impl<'a> Rewrite<'a> for Forward<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::If(it) if it.results.iter().any(|&result| self.has(result)) => return self.branch(it),
            Stmt::For(it) if it.carried().iter().any(|&value| self.has(value)) => return self.count(it),
            Stmt::While(it) if it.test.params.iter().any(|&value| self.has(value)) => return self.repeat(it),
            _ => self.copy(stmt),
        }
        let function = self.r.old;
        let tangent = match *stmt {
            Stmt::Let(value) if *function.def(value).0 == Op::Mark(Mark::TangentOf(self.level)) => {
                let tangent = self.tangent(function.def(value).1[0]);
                return self.r.set(value, tangent);
            }
            Stmt::Store(value, ref at) if self.activity.has_array(at.base) => {
                let (tangent, at) = (self.tangent(value), self.shadow(at, value));
                return self.r.b.store(tangent, at);
            }
            Stmt::Let(value) if self.has(value) => self.of_operation(value),
            Stmt::Local(array) if self.has(array) => rules::shadow_of(&mut self.r, array),
            Stmt::Load(value, ref at) if self.has(value) => {
                let at = self.shadow(at, value);
                self.r.b.load(derivative_type(function.ty(value).scalar), at)
            }
            _ => return,
        };
        self.tangents.insert(stmt.results()[0], tangent);
    }
}

impl<'a> Forward<'a> {
    fn has(&self, value: Value) -> bool {
        self.activity.has(value) || self.activity.is_address(value)
    }

    fn tangent(&mut self, value: Value) -> Value {
        match self.has(value) {
            true => self.tangents[&value],
            false => self.r.b.constant(derivative_type(self.r.old.ty(value).scalar), 0),
        }
    }

    fn shadow(&mut self, at: &Access, element: Value) -> Access {
        let (shadow, scalar) = (self.tangent(address(self.r.old, at.base)), self.r.old.ty(element).scalar);
        let Access { base, offset, .. } = rules::shadow_element(&mut self.r, at, scalar, shadow);
        Access { base, offset, ..*at }
    }

    fn of_operation(&mut self, value: Value) -> Value {
        let function = self.r.old;
        let ((op, old), scalar) = (function.def(value), function.ty(value).scalar);
        let (args, result, mut total) = (self.r.get_all(old), self.r.get(value), None);
        match op {
            Op::Mark(mark) if *mark == Mark::Dual(self.level) => return args[1],
            Op::Select => {
                let (then, otherwise) = (self.tangent(old[1]), self.tangent(old[2]));
                return self.r.b.select(args[0], then, otherwise);
            }
            _ => {}
        }
        // The total of a multiply-add comes first, so that each product is added to it in turn.
        for n in rules::varying_operands(function, self.level, value).rev().filter(|&n| self.activity.has(old[n])) {
            let (slope, tangent) = (rules::slope(&mut self.r.b, op, &args, result, n), self.tangent(old[n]));
            total = Some(slope.add_to(&mut self.r.b, total, tangent, scalar));
        }
        total.expect("what varies does so with an operand")
    }

    /// The copies of some values, then the tangents of those whose `targets` have one.
    fn with_tangents(&mut self, values: &[Value], targets: &[Value]) -> Values {
        let mut all = self.r.get_all(values);
        for (&value, &target) in values.iter().zip(targets) {
            if self.has(target) {
                all.push(self.tangent(value));
            }
        }
        all
    }

    /// Takes such a list apart.
    fn bind(&mut self, values: &[Value], targets: &[Value], all: &[Value]) {
        self.r.set_all(values, all);
        let active = Values::from_iter(values.iter().zip(targets).filter(|it| self.has(*it.1)).map(|it| *it.0));
        self.tangents.extend(active.into_iter().zip(all[values.len()..].iter().copied()));
    }

    fn branch(&mut self, it: &'a If) {
        let condition = self.r.get(it.condition);
        let all = self.either(condition, it.cold, |this, taken| {
            let side = if taken { &it.then } else { &it.otherwise };
            this.statements(&side.stmts);
            this.with_tangents(&side.yields, &it.results)
        });
        self.bind(&it.results, &it.results, &all);
    }

    fn count(&mut self, it: &'a For) {
        let (carried, mut kind) = (it.carried(), self.r.kind(&it.kind));
        let (range, inits) =
            ((self.r.get(it.start), self.r.get(it.end), it.step), self.with_tangents(&it.inits, carried));
        if let Construct::Reduce { combine, .. } = &mut kind.construct {
            combine.resize(inits.len(), Binary::Add);
        }
        let all = self.for_nonempty(range, kind, &inits, |this, index, all| {
            this.r.set(it.index(), index);
            this.bind(carried, carried, all);
            this.statements(&it.body.stmts);
            this.with_tangents(&it.body.yields, carried)
        });
        self.bind(&it.results, carried, &all);
    }

    fn repeat(&mut self, it: &'a While) {
        let carried = &it.test.params;
        let inits = self.with_tangents(&it.inits, carried);
        let test = |this: &mut Self, all: &[Value]| {
            this.bind(carried, carried, all);
            this.region(&it.test, &[])[0]
        };
        let all = self.while_loop(it.kind, &inits, test, |this, _| {
            this.statements(&it.body.stmts);
            this.with_tangents(&it.body.yields, carried)
        });
        self.bind(&it.results, carried, &all);
    }
}
