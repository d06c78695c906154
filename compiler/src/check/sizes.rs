//! The shapes in a typed program, by the names of its dimensions and variables. They are what an editor shows.

use kernelrt::spec::{Signature, Size};
use rustc_hash::FxHashMap;

use super::formula::Formula;
use super::term::Operand;
use super::tree::{Bound, Expr, Header, Index, Lambda, Local, LocalInfo, Loop, Stmt, StmtKind};
use crate::ir::{Binary, Compare, Op, Scalar, Unary};
use crate::limits::OPERATIONS;

pub(super) struct Sizes<'k> {
    locals: &'k [LocalInfo],
    /// An array's shape, or a number's value alone. A helper's are those of its latest call.
    known: FxHashMap<Local, Vec<Formula>>,
    /// The prelude's names mean nothing to a user.
    in_prelude: bool,
    statements: usize,
}

/// It is told of each call when that returns.
type Listener<'l> = &'l mut dyn FnMut(&Lambda, &Sizes);

impl<'k> Sizes<'k> {
    pub fn new(locals: &'k [LocalInfo]) -> Self {
        Sizes { locals, known: FxHashMap::default(), in_prelude: false, statements: 0 }
    }

    /// A kernel takes each dimension, and then its parameters.
    pub fn declare(&mut self, signature: &Signature, params: &[Operand]) {
        let (dimensions, arguments) = params.split_at(signature.dimensions.len());
        for (param, dimension) in dimensions.iter().zip(&signature.dimensions) {
            let size = if let Some(Size::Constant(size)) = dimension.size { Some(size.into()) } else { None };
            self.define(param.local, Some(Vec::from_iter(size)));
        }
        for (param, argument) in arguments.iter().zip(&signature.arguments) {
            self.define(param.local, Some(argument.core.iter().map(|&n| self.value(dimensions[n].local)).collect()));
        }
    }

    /// An axis as a signature would spell it, or `_`.
    pub fn dimension(&self, array: Local, axis: usize) -> String {
        self.get(array).get(axis).and_then(Formula::operand).unwrap_or("_".into())
    }

    fn get(&self, local: Local) -> Vec<Formula> {
        self.known.get(&local).cloned().unwrap_or_else(|| self.unknown(local))
    }

    fn value(&self, local: Local) -> Formula {
        self.get(local).swap_remove(0)
    }

    fn unknown(&self, local: Local) -> Vec<Formula> {
        let LocalInfo { rank, name, .. } = &self.locals[local.0 as usize];
        let name = name.as_ref().filter(|_| *rank == 0 && !self.in_prelude);
        (0..*rank.max(&1)).map(|axis| Formula::variable(local, axis, name.cloned())).collect()
    }

    /// A number that cannot be spelt goes by its own name, if it has one.
    fn define(&mut self, local: Local, formulas: Option<Vec<Formula>>) {
        let unknown = self.unknown(local);
        let is_better =
            |it: &Vec<Formula>| it.len() == unknown.len() && (unknown[0].text().is_none() || it[0].text().is_some());
        self.known.insert(local, formulas.filter(is_better).unwrap_or(unknown));
    }

    /// Makes way for what paths will move into these.
    fn forget(&mut self, joined: &[Local]) {
        joined.iter().for_each(|local| drop(self.known.remove(local)));
    }

    pub fn block(&mut self, block: &[Stmt], listener: Listener) {
        for stmt in block {
            self.statements += 1;
            if self.statements > OPERATIONS {
                return self.known.clear();
            }
            let outer = std::mem::replace(&mut self.in_prelude, stmt.span.file.is_prelude());
            crate::stack::deeper(|| self.statement(stmt, listener));
            self.in_prelude = outer;
        }
    }

    fn statement(&mut self, stmt: &Stmt, listener: Listener) {
        match &stmt.kind {
            StmtKind::Let(local, expr) => {
                if let Expr::Generate { item: lambda, .. } | Expr::Reduce { term: lambda, .. } = expr {
                    lambda.params.iter().for_each(|&index| self.define(index, None));
                    self.block(&lambda.body, listener);
                }
                self.define(*local, self.expression(*local, expr));
            }
            StmtKind::Call { callee, args, results } => {
                self.known
                    .extend(Vec::from_iter(callee.params.iter().zip(args).map(|(&it, &arg)| (it, self.get(arg)))));
                self.forget(&callee.joined);
                self.block(&callee.body, listener);
                listener(callee, self);
                results.iter().zip(&callee.results).for_each(|(&it, &inner)| self.define(it, Some(self.get(inner))));
            }
            StmtKind::Broadcast { operands, results } => {
                let shapes = Vec::from_iter(operands.iter().map(|&operand| self.get(operand)));
                let size = |axis: usize| {
                    let sizes = shapes.iter().filter_map(|shape| shape.iter().nth_back(axis));
                    sizes.min_by_key(|size| (size.as_constant() == Some(1), size.text().is_none())).cloned()
                };
                let rank = shapes.iter().map(Vec::len).max().unwrap_or(0);
                results.iter().for_each(|&result| self.define(result, (0..rank).rev().map(size).collect()));
            }
            StmtKind::If { condition, then, otherwise, joined } => {
                self.forget(joined);
                let condition = self.value(*condition).as_constant();
                let sides = [(then, 0), (otherwise, 1)].into_iter().filter(|&(_, skip)| condition != Some(skip));
                sides.for_each(|(side, _)| self.block(side, listener));
            }
            StmtKind::Loop(it) => self.repeat(it, listener),
            StmtKind::Move(moves) => {
                for (target, moved) in Vec::from_iter(moves.iter().map(|&(target, source)| (target, self.get(source))))
                {
                    let earlier = self.known.get(&target).unwrap_or(&moved);
                    let each = moved.iter().zip(earlier).zip(self.unknown(target));
                    let joined = each.map(|((new, old), unknown)| if new == old { new.clone() } else { unknown });
                    self.define(target, Some(joined.collect()));
                }
            }
            _ => stmt.blocks().into_iter().for_each(|block| self.block(block, listener)),
        }
    }

    /// Goes round until what the loop carries has settled, and then once more for the listener.
    fn repeat(&mut self, it: &Loop, listener: Listener) {
        self.forget(&it.carried);
        self.block(&it.entry, listener);
        let numbers = it.carried.iter().filter(|local| self.locals[local.0 as usize].rank == 0);
        let (numbers, carried) =
            (Vec::from_iter(numbers), |this: &Self| Vec::from_iter(it.carried.iter().map(|&it| this.get(it))));
        numbers.iter().for_each(|&&number| self.define(number, None));
        let turn = |this: &mut Self, listener: Listener| {
            let before = carried(this);
            this.forget(&it.joined);
            match &it.header {
                Header::Count { index, .. } => this.define(*index, None),
                Header::While { test, .. } => this.block(test, listener),
            }
            this.block(&it.body, listener);
            carried(this) != before
        };
        while numbers.len() < it.carried.len() && turn(self, &mut |_, _| {}) {}
        turn(self, listener);
        self.block(&it.exhausted, listener);
    }

    fn expression(&self, local: Local, expr: &Expr) -> Option<Vec<Formula>> {
        let values = |locals: &[Local]| Vec::from_iter(locals.iter().map(|&local| self.value(local)));
        let below = |item: Local| self.get(item).into_iter().take(self.locals[item.0 as usize].rank);
        let scalar = Scalar::of(self.locals[local.0 as usize].dtype);
        Some(match expr {
            Expr::Constant(bits) if !scalar.is_float() => vec![i64::try_from(scalar.integer(*bits)).ok()?.into()],
            // Narrower arithmetic is likely to wrap.
            Expr::Primitive(op, args) if matches!(scalar, Scalar::I32 | Scalar::I64 | Scalar::Bool) => {
                vec![primitive(op, scalar, &values(args))?]
            }
            Expr::Size(array, axis) => vec![self.get(*array).get(*axis)?.clone()],
            Expr::Subscript(array, indices) if indices.iter().any(Index::keeps_axis) => {
                let mut axes = self.get(*array).into_iter();
                let unknown = self.unknown(local);
                let mut shape = Vec::new();
                for index in indices {
                    let size = match *index {
                        Index::NewAxis => Some(1.into()),
                        Index::Slice { start, stop, step } => self.slice(axes.next()?, start, stop, step),
                        _ => axes.next().and(None),
                    };
                    shape.extend(index.keeps_axis().then(|| size.unwrap_or(unknown[shape.len()].clone())));
                }
                shape
            }
            Expr::Transpose(array, axes) => axes.iter().map(|&axis| self.get(*array).swap_remove(axis)).collect(),
            Expr::Reshape(_, shape) | Expr::Fill { shape, .. } => values(shape),
            Expr::Generate { shape, item, .. } => values(shape).into_iter().chain(below(item.results[0])).collect(),
            Expr::List(items) => [(items.len() as i64).into()].into_iter().chain(below(*items.first()?)).collect(),
            Expr::Table(table) => table.shape.iter().map(|&size| (size as i64).into()).collect(),
            Expr::Keep(array) => self.get(*array),
            _ => return None,
        })
    }

    /// A slice's length. It is taken to lie within its axis, unless it is plainly longer.
    fn slice(&self, size: Formula, start: Option<Bound>, stop: Option<Bound>, step: Option<Local>) -> Option<Formula> {
        let step = step.map_or(1.into(), |step| self.value(step));
        let (is_backward, one) = (step.as_constant().is_some_and(|step| step < 0), Formula::from(1));
        let position = |bound: Option<Bound>, default: &Formula| {
            let Some(Bound { value, from_end }) = bound else { return Some(default.clone()) };
            let written = self.value(value);
            let from_end = from_end && written.as_constant().is_none_or(|written| written < 0);
            let position = written.plus(from_end.into(), &size)?.plus(is_backward.into(), &one)?;
            let is_past = position.plus(-1, &size)?.as_constant().is_some_and(|excess| excess > 0);
            if is_past { Some(size.clone()) } else { position.binary(Binary::Max, &0.into()) }
        };
        let (low, high) = if is_backward { (stop, start) } else { (start, stop) };
        let distance = position(high, &size)?.plus(-1, &position(low, &0.into())?)?.binary(Binary::Max, &0.into())?;
        let stride = Formula::from(0).plus(if is_backward { -1 } else { 1 }, &step)?;
        distance.plus(1, &stride)?.plus(-1, &one)?.binary(Binary::Div, &stride)
    }
}

fn primitive(op: &Op, result: Scalar, args: &[Formula]) -> Option<Formula> {
    let constants: Option<Vec<i64>> = args.iter().map(Formula::as_constant).collect();
    Some(match (op, args, constants.as_deref()) {
        (Op::Compare(Compare::Lt), _, Some([a, b])) => i64::from(a < b).into(),
        (Op::Compare(Compare::Le), _, Some([a, b])) => i64::from(a <= b).into(),
        _ if result == Scalar::Bool => return None,
        (Op::Convert, [a], _) => a.clone(),
        (Op::Binary(op), [a, b], _) => a.binary(*op, b)?,
        (Op::Unary(Unary::Neg), [a], _) => Formula::from(0).plus(-1, a)?,
        (Op::Unary(Unary::Abs), _, Some([a])) => a.checked_abs()?.into(),
        (Op::Select, [condition, a, b], _) => if condition.as_constant()? != 0 { a } else { b }.clone(),
        _ => return None,
    })
}
