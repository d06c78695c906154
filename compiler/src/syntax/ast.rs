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
    pub module: Name,
    pub names: Vec<Name>,
}

#[derive(Debug)]
pub struct Constant {
    pub name: Name,
    pub value: Expr,
}

#[derive(Debug)]
pub struct Helper {
    pub name: Name,
    pub parameters: Vec<Name>,
    /// Without its docstring.
    pub body: Vec<Stmt>,
}

#[derive(Debug)]
pub struct Kernel {
    pub name: Name,
    pub contract: bool,
    pub variables: Vec<TypeVariable>,
    pub parameters: Vec<Parameter>,
    pub results: Vec<Datashape>,
    pub doc: String,
    pub body: Vec<Stmt>,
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
    },
    While {
        condition: Expr,
        body: Vec<Stmt>,
    },
    Assert {
        condition: Expr,
        message: Option<String>,
    },
    Return(Option<Expr>),
    Break,
    Continue,
    Pass,
    /// An expression alone, which the checker refuses.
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
    None,
    Ellipsis,
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    Logical(LogicalOp, Box<Expr>, Box<Expr>),
    /// `a < b <= c`
    Compare(Box<Expr>, Vec<(CompareOp, Expr)>),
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
