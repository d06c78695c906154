//! Runs a typed program on formulas instead of numbers, to find the sizes of its results.

use kernelrt::DType;
use rustc_hash::FxHashMap;

use super::formula::{Atom, Formula};
use crate::check::tree::{self, Bound, Exit, Expr, Index, Lambda, Local, LocalInfo, Stmt, StmtKind};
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

pub(super) struct Sizes<'t> {
    locals: &'t [LocalInfo],
    /// Pairs of dimensions without whose equality every call fails.
    pub equal: Vec<[usize; 2]>,
    /// Every call comes to the current statement, unless it fails.
    is_certain: bool,
    steps: usize,
}

impl<'t> Sizes<'t> {
    pub fn new(locals: &'t [LocalInfo]) -> Self {
        Sizes { locals, equal: Vec::new(), is_certain: true, steps: 0 }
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
        let unknown = || Known { shape: vec![None; self.locals[local.0 as usize].rank], ..Known::default() };
        frame.get(&local).cloned().unwrap_or_else(unknown)
    }

    /// Gives whether a move has changed what is known of its target.
    fn block(&mut self, block: &[Stmt], frame: &mut Frame) -> bool {
        block.iter().fold(false, |has_changed, stmt| self.statement(stmt, frame) | has_changed)
    }

    fn statement(&mut self, stmt: &Stmt, frame: &mut Frame) -> bool {
        self.steps += 1;
        match &stmt.kind {
            StmtKind::Let(local, expr) => {
                let known = self.expression(*local, expr, frame).unwrap_or_else(|| self.get(&Frame::default(), *local));
                frame.insert(*local, known);
            }
            StmtKind::Call { callee, args, results } => {
                let mut inner =
                    callee.params.iter().zip(args).map(|(&param, &arg)| (param, self.get(frame, arg))).collect();
                frame.extend(results.iter().copied().zip(self.run(callee, &mut inner)));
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
                let mut has_changed = false;
                while stmt.blocks().into_iter().fold(false, |any, block| deeper(|| self.block(block, frame)) | any) {
                    has_changed = true;
                    if !matches!(stmt.kind, StmtKind::Loop(_)) {
                        break;
                    }
                }
                let returns = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Leave(Exit::Return, _));
                self.is_certain = is_certain && !tree::contains(std::slice::from_ref(stmt), &returns);
                return has_changed;
            }
            _ => {}
        }
        false
    }

    fn expression(&mut self, local: Local, expr: &Expr, frame: &Frame) -> Option<Known> {
        let LocalInfo { dtype, rank, .. } = self.locals[local.0 as usize];
        let values = |locals: &[Local]| Vec::from_iter(locals.iter().map(|local| frame.get(local)?.value.clone()));
        let (value, shape) = match expr {
            Expr::Keep(array) => return Some(self.get(frame, *array)),
            Expr::Constant(bits) if dtype.is_integer() || dtype == DType::Bool => {
                (Some(i64::try_from(Scalar::of(dtype).integer(*bits)).ok()?.into()), vec![])
            }
            // Narrower integers may wrap.
            Expr::Primitive(op, args) if matches!(dtype, DType::Int64 | DType::Bool) => {
                (primitive(op, dtype, &values(args)), vec![])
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
            Expr::Generate { shape, .. } if shape.len() == rank => (None, values(shape)),
            Expr::Generate { shape, item, .. } => {
                let mut inner = item.captures.iter().map(|&capture| (capture, self.get(frame, capture))).collect();
                let is_certain = std::mem::replace(&mut self.is_certain, false);
                let row = self.run(item, &mut inner).remove(0);
                self.is_certain = is_certain;
                (None, [values(shape), row.shape].concat())
            }
            _ => return None,
        };
        Some(Known { value, shape, argument: None })
    }

    fn subscript(&self, array: Local, indices: &[Index], frame: &Frame) -> Vec<Option<Formula>> {
        let (mut sizes, mut shape) = (self.get(frame, array).shape.into_iter(), Vec::new());
        for index in indices {
            match *index {
                Index::NewAxis => shape.push(Some(1.into())),
                Index::Slice { start, stop, step } => {
                    shape.push(sizes.next().flatten().and_then(|size| slice(&size, [start, stop], step, frame)));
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

fn primitive(op: &Op, dtype: DType, args: &[Option<Formula>]) -> Option<Formula> {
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
            Binary::Max => a.greatest(b),
            _ => None,
        },
        _ => None,
    }
}

/// The length of a slice, as Python's `slice.indices` finds it.
fn slice(size: &Formula, bounds: [Option<Bound>; 2], step: Option<Local>, frame: &Frame) -> Option<Formula> {
    let value = |local: Local| frame.get(&local)?.value.clone();
    let (zero, step) = (Formula::default(), step.map_or(Some(1.into()), value)?);
    let position = |Bound { value: local, from_end }| match value(local)? {
        written if !from_end || zero.is_at_most(&written) => Some(written),
        written if written.is_at_most(&(-1).into()) => size.plus(&written),
        _ => None,
    };
    let is_forward = zero.is_at_most(&step);
    if !is_forward && !step.is_at_most(&zero) {
        return None;
    }
    // Going backward, the slice runs from after its stop to after its start.
    let (shift, [low, high]) = if is_forward { (0, bounds) } else { (1, [bounds[1], bounds[0]]) };
    let low = match low {
        None => zero.clone(),
        Some(low) if low.from_end => position(low)?.plus(&shift.into())?.greatest(&zero)?,
        Some(low) => position(low)?.plus(&shift.into())?,
    };
    let high = high.map_or(Some(size.clone()), |high| position(high)?.plus(&shift.into())?.least(size))?;
    let stride = step.times(&(1 - 2 * shift).into())?;
    high.minus(&low)?.greatest(&zero)?.plus(&stride)?.minus(&1.into())?.over(&stride)
}
