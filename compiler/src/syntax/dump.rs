//! Syntax trees as text: statements nest by indentation, and expressions are in prefix form, like `(+ (* a x) y)`.

use std::fmt::{self, Display, Formatter};

use super::ast::*;

/// The tree of a module or of one kernel.
pub fn dump(node: &impl Dump) -> String {
    fmt::from_fn(|f| node.dump(f)).to_string()
}

pub trait Dump {
    fn dump(&self, f: &mut Formatter) -> fmt::Result;
}

impl Dump for Module {
    fn dump(&self, f: &mut Formatter) -> fmt::Result {
        for Import { module, names } in &self.imports {
            writeln!(f, "import {}{}", module.text, each(names.iter().map(tree)))?;
        }
        for Constant { name, value } in &self.constants {
            writeln!(f, "constant {} {}", name.text, tree(value))?;
        }
        for Helper { name, is_vectorised, parameters, body } in &self.helpers {
            let decorator = if *is_vectorised { " @vectorize" } else { "" };
            writeln!(f, "helper {}{decorator}{}", name.text, each(parameters.iter().map(tree)))?;
            block(f, body, 1)?;
        }
        self.kernels.iter().try_for_each(|kernel| kernel.dump(f))
    }
}

impl Dump for Imported {
    fn dump(&self, f: &mut Formatter) -> fmt::Result {
        match &self.name {
            Some(name) if name.text == self.alias.text => f.write_str(&name.text),
            Some(name) => write!(f, "({} as {})", name.text, self.alias.text),
            None => write!(f, "as {}", self.alias.text),
        }
    }
}

impl Dump for HelperParameter {
    fn dump(&self, f: &mut Formatter) -> fmt::Result {
        let mark = match self.passing {
            Passing::Position => "positional:",
            Passing::Either => "",
            Passing::Rest => "*",
            Passing::Keyword => "keyword:",
        };
        write!(f, "{mark}{}", self.name.text)?;
        self.default.iter().try_for_each(|default| write!(f, "={}", tree(default)))
    }
}

impl Dump for Kernel {
    fn dump(&self, f: &mut Formatter) -> fmt::Result {
        let decorators: String = self.decorators.iter().map(|it| format!(" @{}", it.name())).collect();
        writeln!(f, "kernel {}{decorators}", self.name.text)?;
        if !self.doc.is_empty() {
            writeln!(f, "  doc {:?}", self.doc)?;
        }
        for TypeVariable { name, choices } in &self.variables {
            writeln!(f, "  variable {}:{}", name.text, each(choices.iter().map(|name| &name.text)))?;
        }
        for Parameter { name, inout, shape, default } in &self.parameters {
            let default = each(default.iter().map(|value| format!("= {}", tree(value))));
            writeln!(f, "  {} {}: {}{default}", if *inout { "inout" } else { "parameter" }, name.text, tree(shape))?;
        }
        for shape in &self.results {
            writeln!(f, "  result {}", tree(shape))?;
        }
        writeln!(f, "  body")?;
        block(f, &self.body, 2)
    }
}

impl Dump for Datashape {
    fn dump(&self, f: &mut Formatter) -> fmt::Result {
        match &self.ellipsis {
            Some(Ellipsis::Broadcast) => write!(f, "... * ")?,
            Some(Ellipsis::Named(name)) => write!(f, "{}... * ", name.text)?,
            None => {}
        }
        self.core.iter().try_for_each(|size| write!(f, "{} * ", tree(size)))?;
        f.write_str(&self.dtype.text)
    }
}

fn block(f: &mut Formatter, statements: &[Stmt], depth: usize) -> fmt::Result {
    statements.iter().try_for_each(|one| {
        f.write_str(&"  ".repeat(depth))?;
        statement(f, one, depth)
    })
}

fn loop_body(f: &mut Formatter, body: &[Stmt], otherwise: &[Stmt], depth: usize) -> fmt::Result {
    block(f, body, depth + 1)?;
    if !otherwise.is_empty() {
        writeln!(f, "{}else", "  ".repeat(depth))?;
    }
    block(f, otherwise, depth + 1)
}

fn statement(f: &mut Formatter, one: &Stmt, depth: usize) -> fmt::Result {
    let indent = "  ".repeat(depth);
    match &one.kind {
        StmtKind::Assign { targets, value } => {
            writeln!(f, "assign{} = {}", each(targets.iter().map(tree)), tree(value))
        }
        StmtKind::Augment { target, op, value } => {
            writeln!(f, "assign {} {}= {}", tree(target), op.symbol(), tree(value))
        }
        StmtKind::If { condition, then, otherwise } => {
            writeln!(f, "if {}", tree(condition))?;
            block(f, then, depth + 1)?;
            match &otherwise[..] {
                [] => Ok(()),
                [next @ Stmt { kind: StmtKind::If { .. }, .. }] => {
                    write!(f, "{indent}else ").and_then(|()| statement(f, next, depth))
                }
                _ => writeln!(f, "{indent}else").and_then(|()| block(f, otherwise, depth + 1)),
            }
        }
        StmtKind::For { target, iterable, body, otherwise } => {
            writeln!(f, "for {} in {}", tree(target), tree(iterable))
                .and_then(|()| loop_body(f, body, otherwise, depth))
        }
        StmtKind::While { condition, body, otherwise } => {
            writeln!(f, "while {}", tree(condition)).and_then(|()| loop_body(f, body, otherwise, depth))
        }
        StmtKind::Assert { condition, message } => {
            writeln!(f, "assert {}{}", tree(condition), each(message.iter().map(|text| format!("{text:?}"))))
        }
        StmtKind::Raise { exception, message } => {
            writeln!(f, "raise {}{}", exception.text, each(message.iter().map(tree)))
        }
        StmtKind::Return(value) => writeln!(f, "return{}", each(value.iter().map(tree))),
        StmtKind::Break => writeln!(f, "break"),
        StmtKind::Continue => writeln!(f, "continue"),
        StmtKind::Pass => writeln!(f, "pass"),
        StmtKind::Expr(value) => writeln!(f, "evaluate {}", tree(value)),
    }
}

impl Dump for Expr {
    fn dump(&self, f: &mut Formatter) -> fmt::Result {
        match &self.kind {
            ExprKind::Name(name) => f.write_str(name),
            ExprKind::Bool(value) => f.write_str(if *value { "True" } else { "False" }),
            ExprKind::Int(value) => write!(f, "{value}"),
            ExprKind::Float(value) => write!(f, "{value:?}"),
            ExprKind::Imaginary(value) => write!(f, "{value:?}j"),
            ExprKind::String(text) => write!(f, "{text:?}"),
            ExprKind::Starred(items) => write!(f, "(star {})", tree(&**items)),
            ExprKind::Record(fields) => write!(f, "(record{})", each(fields.iter().map(|field| &field.text))),
            ExprKind::Function(helper) => {
                let body = fmt::from_fn(|f| block(f, &helper.body, 0)).to_string();
                write!(f, "(function{}: {})", each(helper.parameters.iter().map(tree)), body.trim().replace('\n', "; "))
            }
            ExprKind::None => f.write_str("None"),
            ExprKind::Ellipsis => f.write_str("..."),
            ExprKind::Unary(op, value) => {
                let symbol = match op {
                    UnaryOp::Plus => "+",
                    UnaryOp::Minus => "-",
                    UnaryOp::Invert => "~",
                    UnaryOp::Not => "not",
                };
                write!(f, "({symbol} {})", tree(&**value))
            }
            ExprKind::Binary(op, a, b) => write!(f, "({} {} {})", op.symbol(), tree(&**a), tree(&**b)),
            ExprKind::Logical(LogicalOp::And, a, b) => write!(f, "(and {} {})", tree(&**a), tree(&**b)),
            ExprKind::Logical(LogicalOp::Or, a, b) => write!(f, "(or {} {})", tree(&**a), tree(&**b)),
            ExprKind::Compare(first, links) => {
                write!(f, "(compare {}", tree(&**first))?;
                links.iter().try_for_each(|(op, value)| write!(f, " {} {}", op.symbol(), tree(value)))?;
                f.write_str(")")
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                write!(f, "(if {} {} {})", tree(&**condition), tree(&**then), tree(&**otherwise))
            }
            ExprKind::Call { callee, arguments, keywords } => {
                write!(f, "(call {}{}", tree(&**callee), each(arguments.iter().map(tree)))?;
                keywords.iter().try_for_each(|(name, value)| write!(f, " {}={}", name.text, tree(value)))?;
                f.write_str(")")
            }
            ExprKind::Attribute(value, name) => write!(f, "(.{} {})", name.text, tree(&**value)),
            ExprKind::Subscript(value, indices) => {
                write!(f, "(index {}{})", tree(&**value), each(indices.iter().map(tree)))
            }
            ExprKind::Slice { start, stop, step } => {
                f.write_str("(slice")?;
                [start, stop, step].into_iter().try_for_each(|bound| match bound {
                    Some(bound) => write!(f, " {}", tree(&**bound)),
                    None => f.write_str(" None"),
                })?;
                f.write_str(")")
            }
            ExprKind::Tuple(items) => write!(f, "(tuple{})", each(items.iter().map(tree))),
            ExprKind::List(items) => write!(f, "(list{})", each(items.iter().map(tree))),
            ExprKind::Comprehension(item, clauses) => {
                write!(f, "(comprehension {}{})", tree(&**item), each(clauses.iter().map(tree)))
            }
            ExprKind::Generator(item, clauses) => {
                write!(f, "(generator {}{})", tree(&**item), each(clauses.iter().map(tree)))
            }
        }
    }
}

impl Dump for Clause {
    fn dump(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "(for {} in {}", tree(&self.target), tree(&self.iterable))?;
        self.conditions.iter().try_for_each(|condition| write!(f, " if {}", tree(condition)))?;
        f.write_str(")")
    }
}

fn tree(node: &impl Dump) -> impl Display {
    fmt::from_fn(|f| node.dump(f))
}

/// Each item, after a space.
fn each(items: impl Iterator<Item: Display> + Clone) -> impl Display {
    fmt::from_fn(move |f| items.clone().try_for_each(|item| write!(f, " {item}")))
}
