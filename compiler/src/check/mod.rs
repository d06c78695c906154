//! Syntax trees to typed programs. A kernel is checked once for each of its loops, and a helper once for each list of
//! argument types. Checking an expression appends the statements that compute it, and gives a [`Term`].

mod array;
mod assign;
mod builtin;
mod constant;
mod convert;
mod expression;
mod flow;
mod helper;
mod infer;
mod iterate;
mod kernel;
mod lint;
mod maths;
mod number;
mod operator;
mod print;
mod reduce;
mod scan;
mod statement;
mod subscript;
mod table;
mod term;
pub(crate) mod tree;

use std::collections::BTreeSet;
use std::rc::Rc;

use kernelrt::DType;
use rustc_hash::FxHashMap;

pub use infer::infer_results;
pub(crate) use kernel::{check, check_constants};
pub(crate) use number::Floats;

use self::flow::{Names, Path};
use self::number::Number;
use self::term::{Operand, Origin, Term, Wrap};
use self::tree::{Block, Expr, Lambda, Local, LocalInfo, Stmt, StmtKind};
use crate::diagnostic::Diagnostic;
use crate::ir::Op;
use crate::program::Program;
use crate::source::Span;

struct Checker<'a> {
    program: &'a Program,
    locals: Vec<LocalInfo>,
    /// Helpers and constants, by where they are defined and their argument types.
    instances: FxHashMap<(Span, Term), Rc<helper::Instance>>,
    /// The helpers being checked, outermost first.
    calls: Vec<Span>,
    /// Counts [`Origin::Arrived`].
    arrivals: u32,
    signature_has_float64: bool,
    floats: Floats,
    /// The expression or statement being checked.
    span: Span,
    body: Body<'a>,
}

/// The state of one kernel's or helper's body.
#[derive(Default)]
struct Body<'a> {
    block: Block,
    names: Names<'a>,
    /// No path leads here.
    unreachable: bool,
    loops: Vec<LoopPaths<'a>>,
    /// For each `for` around here, what it goes through. It holds those arrays as a name would.
    iterated: Vec<Vec<Origin>>,
    /// What each loop carried when it was last checked, so that nested loops do not start over.
    loop_heads: FxHashMap<Span, Names<'a>>,
    returns: Vec<Path<'a>>,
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
    fn new(program: &'a Program, span: Span) -> Self {
        Checker {
            program,
            locals: Vec::new(),
            instances: FxHashMap::default(),
            calls: Vec::new(),
            arrivals: 0,
            signature_has_float64: true,
            floats: Floats::Double,
            span,
            body: Body::default(),
        }
    }

    fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.span, message)
    }

    fn refuse<T>(&self, message: impl Into<String>, help: impl Into<String>) -> Checked<T> {
        Err(self.error(message).help(help).into())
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
        Operand { local, number, rank, origins, wrap: Wrap::No, is_list: false }
    }

    fn push(&mut self, kind: StmtKind) {
        self.body.block.push(Stmt { kind, span: self.span });
    }

    fn emit(&mut self, number: impl Into<Number>, rank: usize, expr: Expr) -> Operand {
        let operand = self.fresh(number, rank);
        self.push(StmtKind::Let(operand.local, expr));
        operand
    }

    fn primitive(&mut self, number: impl Into<Number>, op: Op, args: &[&Operand]) -> Operand {
        self.emit(number, 0, Expr::Primitive(op, args.iter().map(|arg| arg.local).collect()))
    }

    fn bits(&mut self, dtype: DType, bits: u64) -> Operand {
        self.emit(dtype, 0, Expr::Constant(bits))
    }

    /// Collects the statements that `check` appends.
    fn nested<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> (Block, T) {
        let outer = std::mem::take(&mut self.body.block);
        let result = check(self);
        (std::mem::replace(&mut self.body.block, outer), result)
    }

    /// A lambda of some indices. Names that `item` binds stay inside it.
    fn lambda(
        &mut self,
        indices: usize,
        item: impl FnOnce(&mut Self, &[Operand]) -> Checked<Term>,
    ) -> Checked<(Rc<Lambda>, Operand)> {
        let first = Local(self.locals.len() as u32);
        let params: Vec<Operand> = (0..indices).map(|_| self.fresh(Number::INT, 0)).collect();
        let names = self.body.names.clone();
        let (body, result) = self.nested(|this| item(this, &params).and_then(|term| this.operand(&term)));
        self.body.names = names;
        let result = result?;
        let mut captures = BTreeSet::from([result.local]);
        tree::walk(&body, &mut |stmt| captures.extend(stmt.operands()));
        let lambda = Lambda {
            name: String::new(),
            params: params.iter().map(|param| param.local).collect(),
            captures: captures.range(..first).copied().collect(),
            cost: tree::cost(&body),
            body,
            results: vec![result.local],
            joined: vec![],
        };
        Ok((Rc::new(lambda), result))
    }
}
