//! Typed programs to the array stage. Helpers are inlined, and `break`, `continue` and `return` become flags.
//!
//! An array here is a recipe for its elements ([`array::Array`]). One that is read once runs where its elements are
//! wanted. One that is read again becomes a *stage*: a local array, and the maps that fill it.

mod array;
mod control;
mod derivative;
mod destination;
mod entry;
mod index;
mod memory;
mod reduce;
mod routine;
mod small;
mod table;
mod usage;
mod view;

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use kernelrt::spec::FaultKind;
use rustc_hash::FxHashMap;
use smallvec::smallvec;

pub(crate) use entry::build;
pub(crate) use routine::evaluate;

use self::array::{Array, Source};
use self::control::Variable;
use self::usage::Usage;
use crate::check::tree::{self, Expr, Index, Lambda, Local, StmtKind};
use crate::diagnostic::Diagnostic;
use crate::ir::{Binary, Build, Builder, Op, Routine, Scalar, Unary, Value, Values};
use crate::limits::OPERATIONS;
use crate::source::Span;
use crate::stack::deeper;

struct Lowerer<'a> {
    b: Builder,
    kernel: &'a tree::Kernel,
    usage: Usage,
    /// The kernel is marked `@contract`.
    contracts: bool,
    frame: Frame<'a>,
    /// The user's statement being lowered. Inside the prelude, it is the one that called.
    span: Span,
    /// The kernel's array results.
    results: Vec<Local>,
    dimensions: Vec<Dimension>,
    /// The depth at which a statement runs for every outer position.
    unconditional_depth: usize,
    /// Every call has ended in a fault by now, so what is built from here on works with meaningless values.
    has_failed: bool,
    /// The memory of the arrays that the loops around here carry.
    carried_memory: Vec<Value>,
    /// The prelude's functions that have been tried as single operations. None inside one of those, where all are inlined.
    routines: Option<FxHashMap<*const Lambda, Option<Arc<Routine>>>>,
    /// How many values there were when the innermost region that is being differentiated began.
    region_start: Option<usize>,
    zero_and_one: [Value; 2],
    crossings: small::Crossings,
    /// Statements lowered so far.
    operations: usize,
    errors: Vec<Diagnostic>,
}

/// A core dimension.
struct Dimension {
    size: Value,
    name: String,
    /// The first parameter that has it.
    parameter: Option<String>,
}

/// One run of a lambda.
#[derive(Default)]
struct Frame<'a> {
    locals: FxHashMap<Local, Val<'a>>,
    /// What is still being assigned, and so must be merged wherever paths meet.
    variables: BTreeMap<Variable, Values>,
    /// For locals that end up as a result of the kernel, that result.
    destinations: FxHashMap<Local, Array<'a>>,
}

#[derive(Clone)]
enum Val<'a> {
    /// One value, or the two parts of a complex number.
    Number(Values),
    Array(Array<'a>),
}

/// A lambda with the values that it captured.
struct Closure<'a> {
    lambda: &'a Lambda,
    captures: Vec<Val<'a>>,
    span: Span,
}

impl Build for Lowerer<'_> {
    fn b(&mut self) -> &mut Builder {
        &mut self.b
    }
}

impl<'a> Val<'a> {
    fn scalar(value: Value) -> Self {
        Val::Number(smallvec![value])
    }

    fn array(&self) -> Option<&Array<'a>> {
        if let Val::Array(array) = self { Some(array) } else { None }
    }

    fn parts(self) -> Values {
        let Val::Number(parts) = self else { unreachable!("the checker says that this is a number") };
        parts
    }
}

impl<'a> Lowerer<'a> {
    fn new(kernel: &'a tree::Kernel, usage: Usage, contracts: bool, span: Span) -> Self {
        let mut b = Builder::at(span);
        Lowerer {
            zero_and_one: [b.int(0), b.int(1)],
            b,
            kernel,
            usage,
            contracts,
            frame: Frame::default(),
            span,
            results: Vec::new(),
            dimensions: Vec::new(),
            unconditional_depth: 0,
            has_failed: false,
            carried_memory: Vec::new(),
            crossings: small::Crossings::default(),
            routines: Some(FxHashMap::default()),
            region_start: None,
            operations: 0,
            errors: Vec::new(),
        }
    }

    fn go_to(&mut self, span: Span) {
        (self.span, self.b.place) = (span, span);
    }

    fn get(&self, local: Local) -> Val<'a> {
        match self.frame.variables.get(&Variable::Local(local)) {
            Some(values) => self.unflatten(local, values),
            None => self.frame.locals[&local].clone(),
        }
    }

    fn scalar(&self, local: Local) -> Value {
        self.get(local).parts()[0]
    }

    fn scalars(&self, locals: &[Local]) -> Values {
        locals.iter().map(|&local| self.scalar(local)).collect()
    }

    fn array(&self, local: Local) -> Array<'a> {
        let Val::Array(array) = self.get(local) else { unreachable!("the checker says that this is an array") };
        array
    }

    fn check(&mut self, ok: Value, kind: FaultKind, message: &str, details: &[Value]) {
        if self.b.bits(ok) != Some(1) {
            let fault = self.b.add_fault(kind, self.span, message);
            self.b.check(ok, fault, details);
            self.has_failed |= self.is_certain_failure(ok);
        }
    }

    fn is_certain_failure(&self, ok: Value) -> bool {
        self.b.bits(ok) == Some(0) && self.b.depth() == self.unconditional_depth
    }

    /// Past the limit, lambdas are no longer run, so that the refusal comes at once.
    fn is_exhausted(&self) -> bool {
        self.operations.max(self.b.value_count()) > OPERATIONS
    }

    /// Lowers a statement that has no blocks. `rest` follows it in its own block.
    fn simple(&mut self, stmt: &'a tree::Stmt, rest: &'a [tree::Stmt]) {
        match &stmt.kind {
            StmtKind::Let(local, expr) => {
                let contracts = self.contracts && self.span == stmt.span;
                let value = self.expression(*local, expr, contracts, rest);
                self.frame.locals.insert(*local, value);
            }
            StmtKind::Call { callee, args, results } if let Some(value) = self.as_one_node(callee, args) => {
                self.frame.locals.insert(results[0], value);
            }
            StmtKind::Call { callee, args, results } if derivative::is_region(callee) => {
                let values = self.region(callee, args);
                self.frame.locals.extend(results.iter().copied().zip(values));
            }
            StmtKind::Call { callee, args, results } => {
                let mut frame = Frame::default();
                frame.locals.extend(callee.params.iter().zip(args).map(|(&param, &arg)| (param, self.get(arg))));
                for (result, inner) in results.iter().zip(&callee.results) {
                    frame
                        .destinations
                        .extend(self.frame.destinations.get(result).map(|output| (*inner, output.clone())));
                }
                let values = self.run(callee, frame);
                self.frame.locals.extend(results.iter().copied().zip(values));
            }
            StmtKind::Broadcast { operands, results } => {
                let arrays = self.broadcast(operands.iter().map(|&operand| self.array(operand)).collect());
                self.frame.locals.extend(results.iter().copied().zip(arrays.into_iter().map(Val::Array)));
            }
            StmtKind::Store { array, indices, value, may_overlap } => {
                let place = self.subscript(&self.array(*array), indices);
                self.assign(&place, self.get(*value), *may_overlap);
            }
            StmtKind::Assert { ok, kind, message, details } => {
                self.check(self.scalar(*ok), *kind, message, &self.scalars(details));
            }
            StmtKind::Print { text, details } => self.b.print(text, &self.scalars(details)),
            StmtKind::SameSize(a, b) => drop(self.same_size(self.scalar(*a), self.scalar(*b))),
            StmtKind::Move(moves) => self.moves(moves),
            StmtKind::If { .. } | StmtKind::Loop(_) | StmtKind::Leave(..) => unreachable!("control flow has blocks"),
        }
    }

    fn expression(&mut self, local: Local, expr: &'a Expr, contracts: bool, rest: &'a [tree::Stmt]) -> Val<'a> {
        let dtype = self.kernel.local(local).dtype;
        let scalar = Scalar::of(dtype);
        match expr {
            Expr::Constant(bits) => Val::scalar(self.b.constant(scalar, *bits)),
            Expr::Primitive(op, args) => Val::scalar(match (op, &self.scalars(args)[..]) {
                (Op::Convert, &[a]) => self.b.convert(a, scalar),
                (&Op::Binary(op), &[a, b]) => self.arithmetic(op, a, b, contracts),
                (_, args) => self.b.op(scalar, op.clone(), args),
            }),
            Expr::Complex(re, im) => Val::Number(self.scalars(&[*re, *im])),
            Expr::Real(z) => Val::scalar(self.get(*z).parts()[0]),
            Expr::Imaginary(z) => Val::scalar(self.get(*z).parts()[1]),
            Expr::Size(array, axis) => Val::scalar(self.array(*array).shape[*axis]),
            Expr::Subscript(array, indices) => {
                let view = self.subscript(&self.array(*array), indices);
                if view.shape.is_empty() {
                    return Val::Number(self.element(&view, &[]));
                }
                // An array of indices may come to one element many times, as in `cos(angles)[chosen]`.
                let is_whole = |index: &Index| matches!(index, Index::Slice { start: None, stop: None, step: None });
                let is_gathered = view.is_computed && self.usage.is_reused(local) && indices.iter().all(is_whole);
                Val::Array(if is_gathered { self.temporary(&view) } else { view })
            }
            Expr::Transpose(array, order) => Val::Array(self.transpose(&self.array(*array), order)),
            Expr::Reshape(array, shape) => Val::Array(self.reshape(&self.array(*array), &self.scalars(shape))),
            Expr::List(items) => Val::Array(self.list(dtype, items.iter().map(|&item| self.get(item)).collect())),
            Expr::Table(table) => Val::Array(self.table(table.clone())),
            Expr::Fill { shape, value, is_unread } => {
                let source = Source::Fill { parts: self.get(*value).parts(), is_unread: *is_unread };
                Val::Array(Array::new(dtype, self.scalars(shape), source))
            }
            Expr::Generate { shape, item, pointwise } => {
                let closure = self.closure(item);
                Val::Array(self.generate(dtype, self.scalars(shape), closure, *pointwise))
            }
            Expr::Reduce { op, order, length, term, fused } => {
                let closure = self.closure(term);
                Val::Number(self.reduce(dtype, (*op, *order, *fused), contracts, self.scalar(*length), &closure))
            }
            Expr::Marked(mark, operands) => self.marked(*mark, operands),
            Expr::Keep(array) => Val::Array(self.keep(local, self.array(*array), rest)),
        }
    }

    /// A binary operation. If it `contracts`, a product that is added or subtracted need not be rounded first.
    fn arithmetic(&mut self, op: Binary, a: Value, b: Value, contracts: bool) -> Value {
        let ty = self.b.ty(a);
        let factors = |value| match self.b.def(value) {
            (Op::Binary(Binary::Mul), &[x, y]) if contracts && ty.scalar.is_float() => Some((x, y)),
            _ => None,
        };
        let args = match (op, factors(a), factors(b)) {
            (Binary::Add, _, Some((x, y))) => [x, y, a],
            (Binary::Add, Some((x, y)), _) => [x, y, b],
            (Binary::Sub, _, Some((x, y))) => [self.b.unary(Unary::Neg, x), y, a],
            (Binary::Sub, Some((x, y)), _) => [x, y, self.b.unary(Unary::Neg, b)],
            _ => return self.b.binary(op, a, b),
        };
        self.b.op(ty, Op::MulAdd, &args)
    }

    fn closure(&mut self, lambda: &'a Lambda) -> Rc<Closure<'a>> {
        for &local in &lambda.captures {
            if let Some(array) = self.get(local).array().filter(|array| array.by_rows) {
                let kept = self.temporary(array);
                self.frame.locals.insert(local, Val::Array(kept));
            }
        }
        Rc::new(Closure {
            lambda,
            captures: lambda.captures.iter().map(|&local| self.get(local)).collect(),
            span: self.span,
        })
    }

    fn apply(&mut self, closure: &Closure<'a>, indices: &[Value]) -> Val<'a> {
        let mut frame = Frame::default();
        frame.locals.extend(closure.lambda.captures.iter().copied().zip(closure.captures.iter().cloned()));
        frame.locals.extend(closure.lambda.params.iter().copied().zip(indices.iter().copied().map(Val::scalar)));
        let span = self.span;
        self.go_to(closure.span);
        let result = self.run(closure.lambda, frame).remove(0);
        self.go_to(span);
        result
    }

    /// Inlines a lambda, in a frame that holds its parameters and captures.
    fn run(&mut self, lambda: &'a Lambda, frame: Frame<'a>) -> Vec<Val<'a>> {
        let (caller, span) = (std::mem::replace(&mut self.frame, frame), self.span);
        self.operations += 1;
        if self.is_exhausted() {
            self.declare(&lambda.results);
        } else {
            self.find_destinations(lambda);
            deeper(|| self.body(lambda));
        }
        let results = lambda.results.iter().map(|&result| self.get(result)).collect();
        self.frame = caller;
        self.go_to(span);
        results
    }
}
