//! The text form of a typed kernel, with the helpers that it calls.

use std::fmt::{self, Display, Formatter};

use kernelrt::Kind;

use super::tree::*;
use crate::ir::{Op, Scalar};

impl Display for Kernel {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut printer = Printer { kernel: self, functions: vec![&self.lambda] };
        let mut next = 0;
        while let Some(&function) = printer.functions.get(next) {
            let (keyword, number) = if next == 0 { ("kernel", String::new()) } else { ("def", format!("#{next}")) };
            writeln!(f, "{keyword} {}{number}({}):", function.name, printer.declared(&function.params))?;
            printer.lambda(f, function, 1)?;
            next += 1;
        }
        Ok(())
    }
}

struct Printer<'a> {
    kernel: &'a Kernel,
    functions: Vec<&'a Lambda>,
}

impl<'a> Printer<'a> {
    fn name(&self, local: Local) -> String {
        format!("{}%{}", self.kernel.local(local).name.as_deref().unwrap_or(""), local.0)
    }

    fn names(&self, locals: &[Local]) -> String {
        locals.iter().map(|&local| self.name(local)).collect::<Vec<_>>().join(", ")
    }

    fn declared(&self, locals: &[Local]) -> String {
        let one = |&local| {
            let info = self.kernel.local(local);
            format!("{}: {}{}", self.name(local), "_ * ".repeat(info.rank), info.dtype)
        };
        locals.iter().map(one).collect::<Vec<_>>().join(", ")
    }

    fn lambda(&mut self, f: &mut Formatter<'_>, lambda: &'a Lambda, depth: usize) -> fmt::Result {
        self.block(f, &lambda.body, depth)?;
        writeln!(f, "{}give {}", "    ".repeat(depth), self.names(&lambda.results))
    }

    fn block(&mut self, f: &mut Formatter<'_>, block: &'a [Stmt], depth: usize) -> fmt::Result {
        let indent = "    ".repeat(depth);
        for stmt in block {
            match &stmt.kind {
                StmtKind::Leave(_, moves) => self.block(f, moves.get().map_or(&[], |moves| moves), depth)?,
                StmtKind::Loop(it) => self.block(f, &it.entry, depth)?,
                _ => {}
            }
            writeln!(f, "{indent}{}", self.first_line(stmt))?;
            let mut section = |this: &mut Self, title: &str, block: &'a Block| {
                if !title.is_empty() && !block.is_empty() {
                    writeln!(f, "{indent}{title}:")?;
                }
                this.block(f, block, depth + 1)
            };
            match &stmt.kind {
                StmtKind::If { then, otherwise, .. } => {
                    section(self, "", then)?;
                    section(self, "else", otherwise)?;
                }
                StmtKind::Loop(it) => {
                    if let Header::While { test, .. } = &it.header {
                        section(self, "", test)?;
                    }
                    section(self, if matches!(it.header, Header::While { .. }) { "do" } else { "" }, &it.body)?;
                    section(self, "else", &it.exhausted)?;
                }
                StmtKind::Let(_, Expr::Generate { item: lambda, .. } | Expr::Reduce { term: lambda, .. }) => {
                    self.lambda(f, lambda, depth + 1)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn first_line(&mut self, stmt: &'a Stmt) -> String {
        let operands = self.names(&stmt.operands());
        match &stmt.kind {
            StmtKind::Let(local, expr) => {
                format!("{} = {}", self.declared(&[*local]), self.expr(*local, expr, operands))
            }
            StmtKind::Call { callee, results, .. } => {
                let known = self.functions.iter().position(|&function| std::ptr::eq(function, &**callee));
                let number = known.unwrap_or(self.functions.len());
                self.functions.extend(known.is_none().then_some(&**callee));
                format!("{} = {}#{number}({operands})", self.declared(results), callee.name)
            }
            StmtKind::Broadcast { results, .. } => format!("{} = broadcast({operands})", self.declared(results)),
            StmtKind::Store { array, indices, value, .. } => {
                format!("{} = {}", self.subscript(*array, indices), self.name(*value))
            }
            StmtKind::Assert { ok, message, .. } => format!("assert {}, {message:?}", self.name(*ok)),
            StmtKind::Print { text, .. } => format!("print {text:?} {operands}"),
            StmtKind::SameSize(..) => format!("same size {operands}"),
            StmtKind::If { .. } => format!("if {operands}:"),
            StmtKind::Loop(it) => match it.header {
                Header::Count { index, .. } => format!("for {} below {operands}:", self.name(index)),
                Header::While { .. } => format!("while {operands}:"),
            },
            StmtKind::Move(moves) => {
                format!("{} <- {operands}", self.declared(&moves.iter().map(|pair| pair.0).collect::<Vec<_>>()))
            }
            StmtKind::Leave(exit, _) => format!("{exit:?}").to_lowercase(),
        }
    }

    fn expr(&self, local: Local, expr: &Expr, operands: String) -> String {
        let function = match expr {
            Expr::Constant(bits) => {
                let (dtype, scalar) = (self.kernel.local(local).dtype, Scalar::of(self.kernel.local(local).dtype));
                let is_float = dtype.kind() == Kind::Float && scalar.is_float();
                return if is_float { format!("{:?}", scalar.float(*bits)) } else { scalar.integer(*bits).to_string() };
            }
            Expr::Subscript(array, indices) => return self.subscript(*array, indices),
            Expr::Size(_, axis) => return format!("{operands}.shape[{axis}]"),
            Expr::Generate { shape, item, .. } => {
                return format!("for {} below {}:", self.names(&item.params), self.names(shape));
            }
            Expr::Reduce { op, length, term, .. } => {
                let op = Op::Binary(*op);
                return format!("{op} for {} below {}:", self.names(&term.params), self.name(*length));
            }
            Expr::Primitive(op, _) => &op.to_string(),
            Expr::Complex(..) => "complex",
            Expr::Real(_) => "real",
            Expr::Imaginary(_) => "imag",
            Expr::Transpose(_, order) => return format!("transpose({operands}, {order:?})"),
            Expr::Reshape(..) => "reshape",
            Expr::List(_) => "list",
            Expr::Table(table) => return format!("table of shape {:?}", table.shape),
            Expr::Fill { .. } => "full",
            Expr::Marked(mark, _) => &format!("{mark:?}").to_lowercase(),
            Expr::Keep(_) => "keep",
        };
        format!("{function}({operands})")
    }

    fn subscript(&self, array: Local, indices: &[Index]) -> String {
        let optional = |local: Option<Local>| local.map(|local| self.name(local)).unwrap_or_default();
        let one = |index: &Index| match *index {
            Index::Checked(Bound { value, .. }) | Index::Trusted(value) => self.name(value),
            Index::Slice { start, stop, step } => {
                [start.map(|b| b.value), stop.map(|b| b.value), step].map(optional).join(":")
            }
            Index::NewAxis => "None".into(),
        };
        format!("{}[{}]", self.name(array), indices.iter().map(one).collect::<Vec<_>>().join(", "))
    }
}
