//! The syntax tree. Parentheses leave no node, and `elif` is an `if` alone in an `else`.

use num_bigint::BigInt;

use crate::source::Span;

#[derive(Debug, Default)]
pub struct Module {
    pub imports: Vec<Import>,
    pub constants: Vec<Constant>,
    pub helpers: Vec<Helper>,
    pub kernels: Vec<Kernel>,
}

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Debug)]
pub struct Import {
    /// With its dots, like `numpy.linalg` or `..lib.filters`.
    pub module: Name,
    pub names: Vec<Imported>,
}

#[derive(Debug)]
pub struct Imported {
    /// None for the module itself.
    pub name: Option<Name>,
    /// What the importing file calls it.
    pub alias: Name,
}

#[derive(Debug)]
pub struct Constant {
    pub name: Name,
    pub value: Expr,
}

/// A `def`, a `lambda`, or the constructor of a named tuple.
#[derive(Debug)]
pub struct Helper {
    pub name: Name,
    /// It stands under `@vectorize`.
    pub is_vectorised: bool,
    pub parameters: Vec<HelperParameter>,
    /// Without its docstring.
    pub body: Vec<Stmt>,
}

#[derive(Debug)]
pub struct HelperParameter {
    pub name: Name,
    pub passing: Passing,
    pub default: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    /// It stands before a `/`.
    Position,
    Either,
    /// `*name`, a tuple of the positional arguments that are left.
    Rest,
    /// It stands after a `*`.
    Keyword,
}

#[derive(Debug)]
pub struct Kernel {
    pub name: Name,
    pub decorators: Vec<Decorator>,
    /// The parameters that `@differentiable` names, if it names any.
    pub varying: Vec<Name>,
    pub variables: Vec<TypeVariable>,
    pub parameters: Vec<Parameter>,
    pub results: Vec<Datashape>,
    pub doc: String,
    pub body: Vec<Stmt>,
}

impl Kernel {
    pub fn has(&self, decorator: Decorator) -> bool {
        self.decorators.contains(&decorator)
    }

    /// Its own, and then those of any derivatives: forward, then reverse.
    pub fn exported_names(&self) -> Vec<String> {
        let suffixes: &[&str] = if self.has(Decorator::Differentiable) { &["", "_jvp", "_vjp"] } else { &[""] };
        suffixes.iter().map(|suffix| format!("{}{suffix}", self.name.text)).collect()
    }
}

/// What may stand above a kernel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Decorator {
    Contract,
    Reassociate,
    Wraparound,
    Differentiable,
}

impl Decorator {
    pub const ALL: [Decorator; 4] =
        [Decorator::Contract, Decorator::Reassociate, Decorator::Wraparound, Decorator::Differentiable];

    pub fn name(self) -> &'static str {
        match self {
            Decorator::Contract => "contract",
            Decorator::Reassociate => "reassociate",
            Decorator::Differentiable => "differentiable",
            Decorator::Wraparound => "wraparound",
        }
    }
}

/// `T: float | int32`
#[derive(Debug)]
pub struct TypeVariable {
    pub name: Name,
    pub choices: Vec<Name>,
}

#[derive(Debug)]
pub struct Parameter {
    pub name: Name,
    pub inout: bool,
    pub shape: Datashape,
    /// An [`Expr::literal`].
    pub default: Option<Expr>,
}

/// `... * N * float32`
#[derive(Debug)]
pub struct Datashape {
    pub ellipsis: Option<Ellipsis>,
    /// Each is a name, an integer or a computed size.
    pub core: Vec<Expr>,
    pub dtype: Name,
    pub span: Span,
}

#[derive(Debug)]
pub enum Ellipsis {
    Broadcast,
    Named(Name),
}

#[derive(Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    /// For a compound statement, its header.
    pub span: Span,
}

#[derive(Debug)]
pub enum StmtKind {
    /// `a = b = value` has two targets. A target is a name, a subscript, or a tuple of targets.
    Assign {
        targets: Vec<Expr>,
        value: Expr,
    },
    Augment {
        target: Expr,
        op: BinaryOp,
        value: Expr,
    },
    If {
        condition: Expr,
        then: Vec<Stmt>,
        otherwise: Vec<Stmt>,
    },
    For {
        target: Expr,
        iterable: Expr,
        body: Vec<Stmt>,
        otherwise: Vec<Stmt>,
    },
    While {
        condition: Expr,
        body: Vec<Stmt>,
        otherwise: Vec<Stmt>,
    },
    Assert {
        condition: Expr,
        message: Option<String>,
    },
    Raise {
        exception: Name,
        message: Option<Expr>,
    },
    Return(Option<Expr>),
    Break,
    Continue,
    Pass,
    /// An expression alone, which has a use only if it writes to an array or can fail.
    Expr(Expr),
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum ExprKind {
    Name(String),
    Bool(bool),
    Int(BigInt),
    Float(f64),
    Imaginary(f64),
    String(String),
    None,
    Ellipsis,
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    Logical(LogicalOp, Box<Expr>, Box<Expr>),
    /// `a < b <= c`
    Compare(Box<Expr>, Vec<(Relation, Expr)>),
    Conditional {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    Call {
        callee: Box<Expr>,
        arguments: Vec<Expr>,
        keywords: Vec<(Name, Expr)>,
    },
    Attribute(Box<Expr>, Name),
    Subscript(Box<Expr>, Vec<Expr>),
    /// Only directly inside a subscript.
    Slice {
        start: Option<Box<Expr>>,
        stop: Option<Box<Expr>>,
        step: Option<Box<Expr>>,
    },
    Tuple(Vec<Expr>),
    List(Vec<Expr>),
    Comprehension(Box<Expr>, Vec<Clause>),
    Generator(Box<Expr>, Vec<Clause>),
    /// `*items`, among arguments or in a tuple.
    Starred(Box<Expr>),
    /// A `lambda`. A `def` inside a function is an assignment of one.
    Function(Box<Helper>),
    /// The named tuple of these variables, which its constructor returns.
    Record(Vec<Name>),
}

/// `for target in iterable if condition ...`
#[derive(Debug)]
pub struct Clause {
    pub target: Expr,
    pub iterable: Expr,
    pub conditions: Vec<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Plus,
    Minus,
    Invert,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Modulo,
    Power,
    MatMul,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogicalOp {
    And,
    Or,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompareOp {
    Less,
    LessEqual,
    Equal,
    NotEqual,
    Greater,
    GreaterEqual,
}

/// A link in a chain of comparisons.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Compare(CompareOp),
    Is { negated: bool },
    In { negated: bool },
}

impl Expr {
    /// The value of a bool, a finite float or a 64-bit integer that is written out.
    pub fn literal(&self) -> Option<serde_json::Value> {
        let (sign, unsigned) =
            if let ExprKind::Unary(UnaryOp::Minus, inner) = &self.kind { (-1, &**inner) } else { (1, self) };
        match unsigned.kind {
            ExprKind::Bool(value) if sign > 0 => Some(value.into()),
            ExprKind::Int(ref value) => {
                serde_json::Number::from_i128(i128::try_from(value * sign).ok()?).map(Into::into)
            }
            ExprKind::Float(value) => serde_json::Number::from_f64(value * f64::from(sign)).map(Into::into),
            _ => None,
        }
    }
}

impl Relation {
    pub fn symbol(self) -> &'static str {
        match self {
            Relation::Compare(op) => op.symbol(),
            Relation::Is { negated } => ["is", "is not"][usize::from(negated)],
            Relation::In { negated } => ["in", "not in"][usize::from(negated)],
        }
    }
}

impl BinaryOp {
    pub fn symbol(self) -> &'static str {
        match self {
            BinaryOp::Add => "+",
            BinaryOp::Subtract => "-",
            BinaryOp::Multiply => "*",
            BinaryOp::Divide => "/",
            BinaryOp::FloorDivide => "//",
            BinaryOp::Modulo => "%",
            BinaryOp::Power => "**",
            BinaryOp::MatMul => "@",
            BinaryOp::And => "&",
            BinaryOp::Or => "|",
            BinaryOp::Xor => "^",
            BinaryOp::ShiftLeft => "<<",
            BinaryOp::ShiftRight => ">>",
        }
    }
}

impl CompareOp {
    pub fn symbol(self) -> &'static str {
        match self {
            CompareOp::Less => "<",
            CompareOp::LessEqual => "<=",
            CompareOp::Equal => "==",
            CompareOp::NotEqual => "!=",
            CompareOp::Greater => ">",
            CompareOp::GreaterEqual => ">=",
        }
    }
}
