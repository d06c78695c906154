//! Runs a typed program on formulas instead of numbers, to find the sizes of its arrays.

mod formula;
mod slice;

use kernelrt::DType;
use rustc_hash::FxHashMap;

pub(super) use self::formula::{Atom, Formula};
use crate::check::tree::{self, Exit, Expr, Index, Lambda, Local, LocalInfo, Stmt, StmtKind};
use crate::ir::{Binary, Compare, Op, Scalar, Unary};
use crate::limits::OPERATIONS;
use crate::stack::deeper;

/// What is known of a local.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Known {
    /// Of an integer or a bool.
    pub value: Option<Formula>,
    pub shape: Vec<Option<Formula>>,
    /// It is this argument of the kernel, whole.
    pub argument: Option<usize>,
}

pub(super) type Frame = FxHashMap<Local, Known>;

/// It is told of each call when that returns.
pub(super) type Reader<'t> = &'t mut dyn FnMut(&Lambda, &Frame);

pub(super) struct Sizes<'t> {
    locals: &'t [LocalInfo],
    /// With one, formulas are for showing, and prove nothing. Slices are taken to lie within their axes, and an integer
    /// that has no formula goes by its name, as the [`Atom::Parameter`] of its local's number.
    reader: Option<Reader<'t>>,
    /// What a loop carries may still change, so the reader is told nothing.
    is_settling: bool,
    /// The prelude's names mean nothing to a reader.
    in_prelude: bool,
    /// Pairs of dimensions without whose equality every call fails.
    pub equal: Vec<[usize; 2]>,
    /// Every call comes to the current statement, unless it fails.
    is_certain: bool,
    steps: usize,
}

impl<'t> Sizes<'t> {
    pub fn new(locals: &'t [LocalInfo]) -> Self {
        Sizes { locals, reader: None, is_settling: false, in_prelude: false, equal: vec![], is_certain: true, steps: 0 }
    }

    pub fn for_reader(locals: &'t [LocalInfo], reader: Reader<'t>) -> Self {
        Sizes { reader: Some(reader), ..Sizes::new(locals) }
    }

    /// Runs a lambda, in a frame that has what is known of its parameters and captures.
    pub fn run(&mut self, lambda: &Lambda, frame: &mut Frame) -> Vec<Known> {
        let is_certain = self.is_certain;
        if self.steps <= OPERATIONS {
            deeper(|| self.block(&lambda.body, frame));
        }
        self.is_certain = is_certain;
        lambda.results.iter().map(|&result| self.get(frame, result)).collect()
    }

    fn get(&self, frame: &Frame, local: Local) -> Known {
        let LocalInfo { dtype, rank, ref name, .. } = self.locals[local.0 as usize];
        let mut known = frame.get(&local).cloned().unwrap_or(Known { shape: vec![None; rank], ..Known::default() });
        if self.reader.is_some() && !self.in_prelude && name.is_some() && rank == 0 && dtype.is_integer() {
            known.value.get_or_insert(Atom::Parameter(local.0 as usize).into());
        }
        known
    }

    /// Gives whether a move has changed what is known of its target.
    pub fn block(&mut self, block: &[Stmt], frame: &mut Frame) -> bool {
        let in_prelude = self.in_prelude;
        let has_changed = block.iter().fold(false, |any, stmt| self.statement(stmt, frame) | any);
        self.in_prelude = in_prelude;
        has_changed
    }

    /// Runs the blocks of a branch or a loop once each.
    fn blocks(&mut self, stmt: &Stmt, frame: &mut Frame) -> bool {
        stmt.blocks().into_iter().fold(false, |any, block| deeper(|| self.block(block, frame)) | any)
    }

    /// Goes round until what the loop carries has settled, and then once more for a reader.
    fn repeat(&mut self, stmt: &Stmt, frame: &mut Frame) -> bool {
        let (was_settling, mut has_changed) = (std::mem::replace(&mut self.is_settling, true), false);
        while self.blocks(stmt, frame) {
            has_changed = true;
        }
        self.is_settling = was_settling;
        if self.reader.is_some() && !was_settling {
            self.blocks(stmt, frame);
        }
        has_changed
    }

    fn statement(&mut self, stmt: &Stmt, frame: &mut Frame) -> bool {
        self.steps += 1;
        self.in_prelude = stmt.span.file.is_prelude();
        match &stmt.kind {
            StmtKind::Let(local, expr) => {
                if let Expr::Generate { item: lambda, .. } | Expr::Reduce { term: lambda, .. } = expr
                    && (self.reader.is_some() || self.locals[lambda.results[0].0 as usize].rank > 0)
                {
                    let is_certain = std::mem::replace(&mut self.is_certain, false);
                    self.run(lambda, frame);
                    self.is_certain = is_certain;
                }
                let known = self.expression(*local, expr, frame).unwrap_or_else(|| self.get(&Frame::default(), *local));
                frame.insert(*local, known);
            }
            StmtKind::Call { callee, args, results } => {
                let mut inner =
                    callee.params.iter().zip(args).map(|(&param, &arg)| (param, self.get(frame, arg))).collect();
                frame.extend(results.iter().copied().zip(self.run(callee, &mut inner)));
                self.reader.iter_mut().filter(|_| !self.is_settling).for_each(|reader| reader(callee, &inner));
            }
            StmtKind::Broadcast { operands, results } => {
                let mut shape = vec![Some(1.into()); self.locals[results[0].0 as usize].rank];
                for &operand in operands {
                    for (size, other) in shape.iter_mut().rev().zip(self.get(frame, operand).shape.into_iter().rev()) {
                        *size = self.broadcast(size.take(), other);
                    }
                }
                frame
                    .extend(results.iter().map(|&result| (result, Known { shape: shape.clone(), ..Known::default() })));
            }
            StmtKind::Store { array, indices, value, .. } => {
                let place = self.subscript(*array, indices, frame);
                for (wanted, given) in place.iter().rev().zip(self.get(frame, *value).shape.iter().rev()) {
                    self.require_equal(wanted, given);
                }
            }
            StmtKind::SameSize(a, b) => self.require_equal(&self.get(frame, *a).value, &self.get(frame, *b).value),
            StmtKind::Move(moves) => {
                let sources = Vec::from_iter(moves.iter().map(|&(_, source)| self.get(frame, source)));
                return moves
                    .iter()
                    .zip(sources)
                    .fold(false, |any, (&(target, _), new)| arrive(frame, target, new) | any);
            }
            StmtKind::If { condition, then, otherwise, .. }
                if let Some(holds) = self.get(frame, *condition).value.and_then(|it| it.constant()) =>
            {
                return deeper(|| self.block(if holds == 1 { then } else { otherwise }, frame));
            }
            StmtKind::If { .. } | StmtKind::Loop(_) | StmtKind::Leave(..) => {
                let is_certain = std::mem::replace(&mut self.is_certain, false);
                let has_changed = match stmt.kind {
                    StmtKind::Loop(_) => self.repeat(stmt, frame),
                    _ => self.blocks(stmt, frame),
                };
                let returns = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Leave(Exit::Return, _));
                self.is_certain = is_certain && !tree::contains(std::slice::from_ref(stmt), &returns);
                return has_changed;
            }
            _ => {}
        }
        false
    }

    fn expression(&self, local: Local, expr: &Expr, frame: &Frame) -> Option<Known> {
        let dtype = self.locals[local.0 as usize].dtype;
        let values = |locals: &[Local]| Vec::from_iter(locals.iter().map(|&local| self.get(frame, local).value));
        let (value, shape) = match expr {
            Expr::Marked(_, operands) => (None, self.get(frame, operands[0]).shape),
            Expr::Keep(array) => return Some(self.get(frame, *array)),
            Expr::Constant(bits) if dtype.is_integer() || dtype == DType::Bool => {
                (Some(i64::try_from(Scalar::of(dtype).integer(*bits)).ok()?.into()), vec![])
            }
            // Narrower integers may wrap.
            Expr::Primitive(op, args) if matches!(dtype, DType::Int64 | DType::Bool) => {
                (self.primitive(op, dtype, &values(args)), vec![])
            }
            Expr::Size(array, axis) => (self.get(frame, *array).shape.swap_remove(*axis), vec![]),
            Expr::Subscript(array, indices) => (None, self.subscript(*array, indices, frame)),
            Expr::Transpose(array, order) => {
                let shape = self.get(frame, *array).shape;
                (None, order.iter().map(|&axis| shape[axis].clone()).collect())
            }
            Expr::List(items) => {
                (None, [vec![Some((items.len() as i64).into())], self.get(frame, items[0]).shape].concat())
            }
            Expr::Table(table) => (None, table.shape.iter().map(|&size| Some((size as i64).into())).collect()),
            Expr::Fill { shape, .. } | Expr::Reshape(_, shape) => (None, values(shape)),
            Expr::Generate { shape, item, .. } => {
                (None, [values(shape), self.get(frame, item.results[0]).shape].concat())
            }
            _ => return None,
        };
        Some(Known { value, shape, argument: None })
    }

    fn primitive(&self, op: &Op, dtype: DType, args: &[Option<Formula>]) -> Option<Formula> {
        let is_below = |a: &Formula, b: &Formula| a.plus(&1.into()).is_some_and(|a| a.is_at_most(b));
        let truth = |holds: bool, fails: bool| (holds || fails).then(|| i64::from(holds).into());
        match (op, args) {
            (Op::Select, [Some(condition), a, b]) => if condition.constant()? == 1 { a } else { b }.clone(),
            (Op::Compare(compare), [Some(a), Some(b)]) => match compare {
                Compare::Lt => truth(is_below(a, b), b.is_at_most(a)),
                Compare::Le => truth(a.is_at_most(b), is_below(b, a)),
                _ => None,
            },
            _ if dtype == DType::Bool => None,
            (Op::Convert, [a]) => a.clone(),
            (Op::Unary(Unary::Neg), [Some(a)]) => a.times(&(-1).into()),
            (Op::Unary(Unary::Abs), [Some(a)]) => a.greatest(&a.times(&(-1).into())?),
            (Op::Binary(op), [Some(a), Some(b)]) => match op {
                Binary::Add => a.plus(b),
                Binary::Sub => a.minus(b),
                Binary::Mul => a.times(b),
                Binary::Div => a.over(b),
                Binary::Min => a.least(b),
                Binary::Max if b.constant() == Some(0) => self.at_least_zero(a),
                Binary::Max if a.constant() == Some(0) => self.at_least_zero(b),
                Binary::Max => a.greatest(b),
                _ => None,
            },
            _ => None,
        }
    }

    fn subscript(&self, array: Local, indices: &[Index], frame: &Frame) -> Vec<Option<Formula>> {
        let (mut sizes, mut shape) = (self.get(frame, array).shape.into_iter(), Vec::new());
        for index in indices {
            match *index {
                Index::NewAxis => shape.push(Some(1.into())),
                Index::Slice { start, stop, step } => {
                    shape.push(sizes.next().flatten().and_then(|size| self.slice(&size, [start, stop], step, frame)));
                }
                _ => drop(sizes.next()),
            }
        }
        shape
    }

    fn broadcast(&mut self, a: Option<Formula>, b: Option<Formula>) -> Option<Formula> {
        self.require_equal(&a, &b);
        let one = Formula::from(1);
        match (a, b) {
            (Some(size), other) | (other, Some(size)) if size == one || other.as_ref() == Some(&size) => other,
            // Both are this, unless the other stretches to it. One that is at most 1 may stretch itself.
            (a, b) => {
                a.into_iter().chain(b).filter(|size| !size.is_at_most(&one)).min_by_key(|size| size.atom().is_none())
            }
        }
    }

    fn require_equal(&mut self, a: &Option<Formula>, b: &Option<Formula>) {
        let atoms = [a, b].map(|size| size.as_ref().and_then(Formula::atom));
        if let (true, [Some(&Atom::Dimension(a)), Some(&Atom::Dimension(b))]) = (self.is_certain, atoms) {
            self.equal.push([a, b]);
        }
    }
}

/// Keeps what all paths agree on, and gives whether that has changed.
fn arrive(frame: &mut Frame, target: Local, mut new: Known) -> bool {
    if let Some(old) = frame.get(&target) {
        let sizes = new.shape.iter_mut().zip(&old.shape);
        sizes.chain([(&mut new.value, &old.value)]).filter(|(new, old)| new != old).for_each(|(new, _)| *new = None);
        new.argument = new.argument.filter(|_| new.argument == old.argument);
    }
    frame.insert(target, new.clone()) != Some(new)
}
