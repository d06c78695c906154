//! Syntax trees to typed programs. A kernel is checked once for each of its loops, and a helper once for each list of
//! argument types. Checking an expression appends the statements that compute it, and gives a [`Term`].

mod alias;
mod arguments;
mod array;
mod assign;
mod builtin;
mod compare;
mod comprehension;
mod constant;
mod convert;
mod derivative;
mod derived;
mod einsum;
mod expression;
mod flow;
mod fold;
mod form;
mod function;
mod functions;
mod grow;
mod helper;
mod infer;
mod integer;
mod iterate;
mod join;
mod kernel;
mod library;
mod lint;
mod list;
mod logic;
mod loops;
mod make;
mod mask;
mod maths;
mod mixed;
mod module;
mod nested;
mod number;
mod object;
mod observe;
mod operator;
mod optional;
mod output;
mod pick;
mod place;
mod print;
mod product;
mod python;
mod range;
mod reduce;
mod reduction;
pub(crate) mod scan;
mod shape;
mod single;
mod sizes;
mod statement;
mod store;
mod subscript;
mod table;
mod term;
pub(crate) mod tree;
mod tuple;

use std::collections::BTreeSet;
use std::rc::Rc;

use kernelrt::DType;
use rustc_hash::{FxHashMap, FxHashSet};

pub use functions::Builtin;
pub(crate) use infer::{infer_results, infer_signature};
pub(crate) use kernel::{check, check_constants};
pub(crate) use number::Floats;
pub(crate) use observe::{Sighting, observe_constant, observe_kernel};

use self::constant::Const;
use self::flow::{End, Names, Path};
use self::number::Number;
use self::range::Range;
use self::term::{Operand, Origin, Term, Wrap};
use self::tree::{Block, Expr, Lambda, Local, LocalInfo, Stmt, StmtKind};
use crate::diagnostic::Diagnostic;
use crate::ir::{Op, Scalar};
use crate::program::Program;
use crate::source::Span;

/// Runs a program that takes nothing and gives one float64, unless it fails. That takes the stages after this one.
pub(crate) type Evaluate = fn(&tree::Kernel) -> Option<u64>;

struct Checker<'a> {
    program: &'a Program,
    evaluate: Evaluate,
    locals: Vec<LocalInfo>,
    instances: FxHashMap<helper::Key, Rc<helper::Instance>>,
    /// The helpers being checked, outermost first.
    calls: Vec<helper::Key>,
    /// How often a helper has been checked inside itself.
    recursions: usize,
    /// By where they are defined.
    functions: FxHashMap<Span, function::Definition<'a>>,
    storage: FxHashMap<Local, alias::Storage>,
    /// Counts [`Origin::Arrived`].
    arrivals: u32,
    /// The signature has float64, or a constant is being worked out, so there is no warning about it.
    allows_float64: bool,
    /// The function is tried on single elements, and may have been written for whole arrays.
    is_bare: bool,
    floats: Floats,
    /// The prelude then takes the algorithms that a GPU can share out.
    in_shader: bool,
    nesting: tree::Nesting,
    has_print: bool,
    /// The kernel only finds the sizes of its results.
    is_sizer: bool,
    /// The kernel is marked `@reassociate`.
    reassociates: bool,
    /// The kernel is marked `@wraparound`.
    wraps_around: bool,
    /// The expression or statement being checked.
    span: Span,
    body: Body<'a>,
    /// Present if an editor asks about a place.
    watch: Option<observe::Watch>,
}

/// The state of one kernel's or helper's body.
#[derive(Default)]
struct Body<'a> {
    block: Block,
    names: Names<'a>,
    /// The names that are stored through somewhere, whose arrays may so come to hold anything.
    stored: BTreeSet<&'a str>,
    /// The names that some lambda or inner `def` reads.
    captured: BTreeSet<&'a str>,
    /// The names that have been found to be read where some path has not assigned them.
    read_early: BTreeSet<&'a str>,
    /// The names of lists that have been found to be given both Python's floats and NumPy's.
    blended: BTreeSet<&'a str>,
    /// What each write so far may have changed.
    written: Vec<BTreeSet<Origin>>,
    /// How many computed arrays this statement holds, whose elements may not have been read yet.
    waiting: usize,
    /// Those of them that came before the innermost expression.
    waiting_outside: usize,
    /// The first local of the innermost lambda of indices around here.
    lambda_start: Option<Local>,
    /// The subscripts by a mask, in the value being checked, that stand for their whole arrays.
    unmasked: Vec<Span>,
    /// The last expression that stood alone.
    unused_value: Span,
    /// Present if no path leads here.
    end: Option<End>,
    /// Present if every path ends in one `raise`.
    raises: Option<Diagnostic>,
    /// How many branches and loops lie around here.
    depth: usize,
    loops: Vec<LoopPaths<'a>>,
    /// How many of those are being tried for their types alone. A statement with an error then ends its path.
    trials: usize,
    /// The loops whose trial found nothing. Trying them again would double the cost of an error at each level.
    tried_in_vain: FxHashSet<Span>,
    /// For each `for` around here, what it goes through. It holds those arrays as a name would.
    iterated: Vec<Vec<Origin>>,
    /// What each loop carried when it was last checked, so that nested loops do not start over.
    loop_heads: FxHashMap<Span, Names<'a>>,
    returns: Vec<Path<'a>>,
    growth: grow::Growth<'a>,
    kernel: Option<kernel::Outputs>,
    diagnostics: Vec<Diagnostic>,
}

#[derive(Default)]
struct LoopPaths<'a> {
    continues: Vec<Path<'a>>,
    breaks: Vec<Path<'a>>,
}

type Checked<T> = Result<T, Failure>;

enum Failure {
    New(Box<Diagnostic>),
    /// A consequence of an error that is already on the list.
    Reported,
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Failure {
        Failure::New(Box::new(diagnostic))
    }
}

impl<'a> Checker<'a> {
    fn new(program: &'a Program, evaluate: Evaluate, span: Span) -> Self {
        Checker {
            program,
            evaluate,
            is_bare: false,
            locals: Vec::new(),
            instances: FxHashMap::default(),
            calls: Vec::new(),
            recursions: 0,
            functions: FxHashMap::default(),
            storage: FxHashMap::default(),
            arrivals: 0,
            allows_float64: true,
            floats: Floats::Double,
            in_shader: false,
            nesting: tree::Nesting::default(),
            has_print: false,
            is_sizer: false,
            reassociates: false,
            wraps_around: false,
            span,
            body: Body::default(),
            watch: None,
        }
    }

    fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.span, message)
    }

    fn refuse<T>(&self, message: impl Into<String>, help: impl Into<String>) -> Checked<T> {
        Err(self.error(message).help(help).into())
    }

    /// The same for what Python has no meaning for either. `@kernel` knows the note, and then takes lists for arrays.
    fn refuse_as_python<T>(&self, message: impl Into<String>, help: impl Into<String>) -> Checked<T> {
        Err(self.error(message).note("Python raises an error here too").help(help).into())
    }

    /// Puts a failure on the list, so that checking can go on.
    fn recover<T>(&mut self, result: Checked<T>) -> Option<T> {
        if let Err(Failure::New(diagnostic)) = &result {
            self.body.diagnostics.push((**diagnostic).clone());
        }
        result.ok()
    }

    fn at<T>(&mut self, span: Span, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.span, span);
        let result = crate::stack::deeper(|| check(self));
        self.span = outer;
        result
    }

    fn in_prelude(&self) -> bool {
        self.span.file.is_prelude()
    }

    fn fresh(&mut self, number: impl Into<Number>, rank: usize) -> Operand {
        let (local, number) = (Local(self.locals.len() as u32), self.floats.hold(number.into()));
        self.locals.push(LocalInfo { dtype: number.dtype, rank, name: None, written: false });
        let origins = if rank > 0 { [Origin::Made(local)].into() } else { BTreeSet::new() };
        Operand { local, number, rank, origins, wrap: Wrap::No, range: Range::of(number.dtype), ones: 0, list: None }
    }

    /// The index of a loop.
    fn index(&mut self) -> Operand {
        Operand { range: Range::SIZE, ..self.fresh(Number::INT, 0) }
    }

    fn push(&mut self, kind: StmtKind) {
        self.body.block.push(Stmt { kind, span: self.span });
    }

    fn emit(&mut self, number: impl Into<Number>, rank: usize, expr: Expr) -> Operand {
        let operand = self.fresh(number, rank);
        self.note_storage(operand.local, &expr);
        self.push(StmtKind::Let(operand.local, expr));
        operand
    }

    fn primitive(&mut self, number: impl Into<Number>, op: Op, args: &[&Operand]) -> Operand {
        self.emit(number, 0, Expr::Primitive(op, args.iter().map(|arg| arg.local).collect()))
    }

    fn bits(&mut self, dtype: DType, bits: u64) -> Operand {
        let (constant, value) = (self.emit(dtype, 0, Expr::Constant(bits)), Scalar::of(dtype).integer(bits));
        if dtype.is_integer() { Operand { range: Range::new(value, value), ..constant } } else { constant }
    }

    /// Collects the statements that `check` appends.
    fn nested<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> (Block, T) {
        let outer = std::mem::take(&mut self.body.block);
        let result = check(self);
        (std::mem::replace(&mut self.body.block, outer), result)
    }

    /// Checks something only for its type or its errors.
    fn probe<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let names = self.body.names.clone();
        let (_, result) = self.nested(check);
        self.body.names = names;
        result
    }

    /// The float that `compute` makes of constants, worked out now, so that every back end has the same.
    fn constant(&mut self, args: &[Term], compute: impl FnOnce(&mut Self) -> Checked<Term>) -> Option<Term> {
        if !args.iter().all(|arg| matches!(arg, Term::Const(_))) {
            return None;
        }
        let mut apart = Checker::new(self.program, self.evaluate, self.span);
        let Ok(Term::Value(result)) = compute(&mut apart) else { return None };
        let Number { dtype: DType::Float64, weak: true, python, .. } = result.number else { return None };
        let lambda = apart.finish(String::new(), vec![], &result.into(), vec![]);
        let bits = (self.evaluate)(&tree::Kernel { locals: apart.locals, lambda })?;
        // NumPy's float is float32 beside float32 data only because that changes no more than the rounding.
        let stays_double = !python && !self.in_prelude() && !form::fits_single(f64::from_bits(bits));
        Some(if stays_double { self.bits(DType::Float64, bits).into() } else { Const::Float { bits, python }.into() })
    }

    /// A lambda of some indices. Names that `item` binds stay inside it.
    fn lambda(
        &mut self,
        indices: usize,
        item: impl FnOnce(&mut Self, &[Operand]) -> Checked<Term>,
    ) -> Checked<(Rc<Lambda>, Operand)> {
        let first = Local(self.locals.len() as u32);
        let params: Vec<Operand> = (0..indices).map(|_| self.index()).collect();
        let outer = (self.body.names.clone(), self.body.lambda_start.replace(first));
        let (body, result) = self.nested(|this| item(this, &params).and_then(|term| this.operand(&term)));
        (self.body.names, self.body.lambda_start) = outer;
        let result = result?;
        self.refuse_prints(&body, "an element of an array")?;
        let mut captures = BTreeSet::from([result.local]);
        tree::walk(&body, &mut |stmt| captures.extend(stmt.operands()));
        let lambda = Lambda {
            name: String::new(),
            params: params.iter().map(|param| param.local).collect(),
            captures: captures.range(..first).copied().collect(),
            body,
            results: vec![result.local],
            joined: vec![],
            nesting: self.nesting,
        };
        Ok((Rc::new(lambda), result))
    }
}
