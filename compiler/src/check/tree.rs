//! The typed program. Every intermediate value has a name, every conversion is spelled out, and tuples, dtypes and
//! exact constants are gone. A local is assigned once, except where paths meet: those are assigned by [`StmtKind::Move`].

use std::cell::OnceCell;
use std::rc::Rc;

use kernelrt::DType;
use kernelrt::spec::FaultKind;

use crate::ir::{Binary, Level, Levels, Mark, Op, Order};
use crate::source::Span;
use crate::table::Table;

/// One loop of a kernel.
pub(crate) struct Kernel {
    pub locals: Vec<LocalInfo>,
    /// Takes each core dimension, each parameter and each array result, and gives the scalar results. A scalar `inout`
    /// is an array of one element.
    pub lambda: Lambda,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Local(pub u32);

pub(crate) struct LocalInfo {
    pub dtype: DType,
    /// 0 for a scalar.
    pub rank: usize,
    pub name: Option<String>,
    /// Some statement stores into it.
    pub written: bool,
}

/// A kernel's body, a helper for one list of argument types, or what gives the elements of an array.
pub(crate) struct Lambda {
    /// Empty unless it is a kernel or a helper.
    pub name: String,
    pub params: Vec<Local>,
    /// What it reads of the body around it.
    pub captures: Vec<Local>,
    pub body: Block,
    pub results: Vec<Local>,
    /// The results that `return` statements move into.
    pub joined: Vec<Local>,
    pub nesting: Nesting,
}

/// What the name of a rule of the prelude starts with.
pub(crate) const RULE: &str = "d_";

/// The derivatives around some code.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Nesting {
    pub depth: Level,
    /// Those that go through it, and not through a rule that stands for it.
    pub levels: Levels,
}

pub(crate) type Block = Vec<Stmt>;

pub(crate) struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

pub(crate) enum StmtKind {
    Let(Local, Expr),
    Call {
        callee: Rc<Lambda>,
        args: Vec<Local>,
        results: Vec<Local>,
    },
    /// Stretches arrays to one shape.
    Broadcast {
        operands: Vec<Local>,
        results: Vec<Local>,
    },
    /// `array[indices] = value`. If the value `may_overlap`, it reads the array.
    Store {
        array: Local,
        indices: Vec<Index>,
        value: Local,
        may_overlap: bool,
    },
    Assert {
        ok: Local,
        kind: FaultKind,
        message: String,
        details: Vec<Local>,
    },
    /// Hands the host a piece of a `print`: a text, and up to two int64. It is never in the lambda of an array.
    Print {
        text: String,
        details: Vec<Local>,
    },
    /// Requires two sizes to be equal.
    SameSize(Local, Local),
    If {
        condition: Local,
        then: Block,
        otherwise: Block,
        joined: Vec<Local>,
    },
    Loop(Box<Loop>),
    /// Assigns each `(target, source)`, all at once.
    Move(Vec<(Local, Local)>),
    /// The moves depend on the other paths to the same place, so they are filled in later.
    Leave(Exit, Rc<OnceCell<Block>>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Continue,
    Break,
    Return,
}

pub(crate) struct Loop {
    pub carried: Vec<Local>,
    /// Moves into `carried`, as the end of the body and each `continue` do.
    pub entry: Block,
    pub header: Header,
    pub body: Block,
    /// What `break` statements move into.
    pub joined: Vec<Local>,
    /// Runs when the loop ends without a `break`, and moves into `joined`.
    pub exhausted: Block,
}

pub(crate) enum Header {
    Count { index: Local, length: Local },
    While { test: Block, condition: Local },
}

pub(crate) enum Expr {
    /// The bits of a real scalar.
    Constant(u64),
    /// On real scalars. A half is its bits.
    Primitive(Op, Vec<Local>),
    Complex(Local, Local),
    Real(Local),
    Imaginary(Local),
    Size(Local, usize),
    /// One index for each axis, and any new axes.
    Subscript(Local, Vec<Index>),
    /// Each axis of the result is this axis of the array.
    Transpose(Local, Vec<usize>),
    /// The elements in C order, in a shape that holds as many. Nothing depends on whether it is a view or a copy.
    Reshape(Local, Vec<Local>),
    List(Vec<Local>),
    Table(Table),
    Fill {
        shape: Vec<Local>,
        value: Local,
        /// Whatever is read of it has been written first, so memory for it need not be filled.
        is_unread: bool,
    },
    /// The array whose item at some indices is what a lambda gives for them. If that is an array, there is one index.
    /// A `pointwise` lambda reads arrays only at those indices.
    Generate {
        shape: Vec<Local>,
        item: Rc<Lambda>,
        pointwise: bool,
    },
    /// Combines what a lambda gives for each index below `length`. If `fused`, products are added unrounded.
    Reduce {
        op: Binary,
        /// For a sum of floats.
        order: Order,
        length: Local,
        term: Rc<Lambda>,
        fused: bool,
    },
    /// On numbers, or on each element of arrays of one shape.
    Marked(Mark, Vec<Local>),
    /// An array as it is now. This is where it may be put in memory.
    Keep(Local),
}

#[derive(Clone, Copy)]
pub(crate) enum Index {
    Checked(Bound),
    /// In bounds by construction.
    Trusted(Local),
    Slice {
        start: Option<Bound>,
        stop: Option<Bound>,
        step: Option<Local>,
    },
    NewAxis,
}

#[derive(Clone, Copy)]
pub(crate) struct Bound {
    pub value: Local,
    /// It was written with a leading minus.
    pub from_end: bool,
}

impl Kernel {
    pub fn local(&self, local: Local) -> &LocalInfo {
        &self.locals[local.0 as usize]
    }
}

impl Index {
    pub const ALL: Index = Index::Slice { start: None, stop: None, step: None };

    /// Whether it leaves an axis in the result.
    pub fn keeps_axis(&self) -> bool {
        matches!(self, Index::Slice { .. } | Index::NewAxis)
    }

    /// The one position that it selects, if it is no slice.
    pub fn position(&self) -> Option<Local> {
        match *self {
            Index::Checked(Bound { value, .. }) | Index::Trusted(value) => Some(value),
            _ => None,
        }
    }

    fn operands(&self) -> impl Iterator<Item = Local> {
        let operands = match *self {
            Index::Checked(Bound { value, .. }) | Index::Trusted(value) => [Some(value), None, None],
            Index::Slice { start, stop, step } => [start.map(|b| b.value), stop.map(|b| b.value), step],
            Index::NewAxis => [None; 3],
        };
        operands.into_iter().flatten()
    }
}

/// Visits every statement, each before those in its blocks. It does not enter lambdas.
pub(crate) fn walk<'a>(block: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
    for stmt in block {
        visit(stmt);
        stmt.blocks().into_iter().for_each(|inner| walk(inner, visit));
    }
}

/// Whether a statement at any depth passes a test. It does not enter lambdas.
pub(crate) fn contains(block: &[Stmt], test: &impl Fn(&Stmt) -> bool) -> bool {
    block.iter().any(|stmt| test(stmt) || stmt.blocks().into_iter().any(|inner| contains(inner, test)))
}

impl Stmt {
    pub fn blocks(&self) -> Vec<&Block> {
        match &self.kind {
            StmtKind::If { then, otherwise, .. } => vec![then, otherwise],
            StmtKind::Loop(it) => match &it.header {
                Header::Count { .. } => vec![&it.entry, &it.body, &it.exhausted],
                Header::While { test, .. } => vec![&it.entry, test, &it.body, &it.exhausted],
            },
            StmtKind::Leave(_, moves) => moves.get().into_iter().collect(),
            _ => vec![],
        }
    }

    /// What it and its lambda read, apart from what its blocks do.
    pub fn operands(&self) -> Vec<Local> {
        let indexed = |first: &[Local], indices: &[Index]| {
            first.iter().copied().chain(indices.iter().flat_map(Index::operands)).collect()
        };
        match &self.kind {
            StmtKind::Let(_, expr) => match expr {
                Expr::Constant(_) | Expr::Table(_) => vec![],
                Expr::Primitive(_, operands) | Expr::Marked(_, operands) | Expr::List(operands) => operands.clone(),
                Expr::Complex(re, im) => vec![*re, *im],
                Expr::Real(a) | Expr::Imaginary(a) | Expr::Size(a, _) | Expr::Transpose(a, _) | Expr::Keep(a) => {
                    vec![*a]
                }
                Expr::Reshape(array, shape) => [&[*array][..], shape].concat(),
                Expr::Subscript(array, indices) => indexed(&[*array], indices),
                Expr::Fill { shape, value, .. } => [shape, &[*value][..]].concat(),
                Expr::Generate { shape, item, .. } => [&shape[..], &item.captures].concat(),
                Expr::Reduce { length, term, .. } => [&[*length][..], &term.captures].concat(),
            },
            StmtKind::Call { args: operands, .. } | StmtKind::Broadcast { operands, .. } => operands.clone(),
            StmtKind::Store { array, indices, value, .. } => indexed(&[*array, *value], indices),
            StmtKind::Assert { ok, details, .. } => [&[*ok][..], details].concat(),
            StmtKind::Print { details, .. } => details.clone(),
            StmtKind::SameSize(a, b) => vec![*a, *b],
            StmtKind::If { condition, .. } => vec![*condition],
            StmtKind::Loop(it) => match it.header {
                Header::Count { length: operand, .. } | Header::While { condition: operand, .. } => vec![operand],
            },
            StmtKind::Move(moves) => moves.iter().map(|&(_, source)| source).collect(),
            StmtKind::Leave(..) => vec![],
        }
    }
}
